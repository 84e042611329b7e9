//! Times and ages, as an operator writes and reads them.

use std::time::Duration;

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};

/// An instant, a date in UTC, or an age such as `90d`.
pub fn parse(text: &str) -> Result<Timestamp, &'static str> {
    let date = || {
        // A date would also be read from the front of a time that lacks its offset.
        let date = text.parse::<Date>().ok().filter(|date| date.to_string() == text)?;
        date.to_zoned_datetime(TimeZone::UTC).ok()
    };
    let age = || {
        let age = text.parse::<Span>().ok()?.abs();
        Timestamp::now().to_zoned_datetime(TimeZone::UTC).checked_sub(age).ok()
    };
    let time = text.parse().ok().or_else(|| Some(date().or_else(age)?.timestamp()));
    time.ok_or("write an age such as 90d or 2h, a date such as 2027-01-31, or 2027-01-31T09:00:00Z")
}

/// A time to prune to. A slip here would remove the whole audit, so what is likely to be one is refused.
pub fn cutoff(text: &str) -> Result<Timestamp, &'static str> {
    let unit =
        text.trim_end_matches(" ago").trim_start_matches(|c: char| c.is_ascii_digit() || c == ' ');
    if unit == "m" {
        return Err("`m` could be minutes or months; write `min` or `mo`");
    }
    Some(parse(text)?)
        .filter(|&time| time <= Timestamp::now())
        .ok_or("it is in the future; `0s` means now")
}

/// To the second, in UTC.
pub fn instant(time: Timestamp) -> String {
    format!("{time:.0}")
}

/// In the two largest units that it has.
pub fn age(age: Duration) -> String {
    match age.as_secs() {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m {}s", seconds / 60, seconds % 60),
        seconds @ ..86_400 => format!("{}h {}m", seconds / 3600, seconds % 3600 / 60),
        seconds => format!("{}d {}h", seconds / 86_400, seconds % 86_400 / 3600),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_is_an_instant_a_date_or_an_age() {
        assert_eq!(instant(parse("2027-01-31T09:00:00.5+01:00").unwrap()), "2027-01-31T08:00:00Z");
        assert_eq!(instant(parse("2027-01-31").unwrap()), "2027-01-31T00:00:00Z");
        for text in ["90d", "90 days ago"] {
            let then = parse(text).unwrap();
            assert_eq!(Timestamp::now().duration_since(then).as_hours(), 90 * 24);
        }
        for text in ["", "90", "soon", "2027-01-31T09:00", "19998y"] {
            assert!(parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_cutoff_is_neither_in_the_future_nor_in_a_unit_with_two_meanings() {
        let taken = ["0s", "6min", "6mo", "2001-01-31", "6m", "6 m ago", "9027-01-31"].map(cutoff);
        assert_eq!(taken.map(|it| it.is_ok()), [true, true, true, true, false, false, false]);
    }

    #[test]
    fn an_age_shows_its_two_largest_units() {
        let ages = [59, 61, 3660, 90_000].map(|seconds| age(Duration::from_secs(seconds)));
        assert_eq!(ages, ["59s", "1m 1s", "1h 1m", "1d 1h"]);
    }
}
