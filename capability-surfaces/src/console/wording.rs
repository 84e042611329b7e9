//! Times, amounts and other people's text, as a page shows them.

use capability_runtime::{Timestamp, text};

/// One line of someone else's text, with nothing in it that could hide or reorder what is beside it.
pub(super) fn plain(text: &str) -> String {
    text::one_line(text, usize::MAX)
}

/// The same, for text whose line breaks are meant.
pub(super) fn prose(text: &str) -> String {
    text.lines().map(plain).collect::<Vec<_>>().join("\n")
}

/// To the second.
pub(super) fn moment(at: Timestamp) -> String {
    format!("{at:.0}").replace('T', " ").replace('Z', " UTC")
}

/// To the millisecond.
pub(super) fn instant(at: Timestamp) -> String {
    format!("{at:.3}").replace('T', " ").replace('Z', " UTC")
}

/// The time of day in UTC, after the date unless that is today's.
pub(super) fn clock(at: Timestamp, now: Timestamp) -> String {
    let (at, now) = (format!("{at:.0}"), now.to_string());
    let (date, time) = at.trim_end_matches('Z').split_once('T').unwrap_or_default();
    if now.starts_with(date) { time.to_owned() } else { format!("{date} {time}") }
}

/// How long it is from one time to another.
pub(super) fn between(from: Timestamp, to: Timestamp) -> String {
    span(to.as_microsecond() - from.as_microsecond())
}

pub(super) fn span(micros: i64) -> String {
    const SECOND: i64 = 1_000_000;
    const MINUTE: i64 = 60 * SECOND;
    const HOUR: i64 = 60 * MINUTE;
    match micros.max(0) {
        micros @ ..1_000 => format!("{micros} µs"),
        micros @ ..10_000 => format!("{:.1} ms", micros as f64 / 1e3),
        micros @ ..SECOND => format!("{} ms", micros / 1_000),
        micros if micros < 2 * MINUTE => format!("{} s", micros / SECOND),
        micros if micros < 2 * HOUR => format!("{} min", micros / MINUTE),
        micros if micros < 48 * HOUR => format!("{} h", micros / HOUR),
        micros => format!("{} days", micros / (24 * HOUR)),
    }
}

pub(super) fn millis(millis: u64) -> String {
    text::Span::millis(millis).to_string()
}

/// As in "1 call" and "2 calls".
pub(super) fn count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
