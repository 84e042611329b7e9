//! The formats that must take more than their standards do, because real types write more.
//!
//! Each is brought to its standard's form and handed to jsonschema's own check, so that only the difference is here.

use std::net::IpAddr;

use jiff::fmt::temporal::SpanParser;
use jsonschema::formats::{
    is_valid_date, is_valid_datetime, is_valid_duration, is_valid_email, is_valid_hostname,
    is_valid_uri,
};

use super::rule::Options;

pub(super) fn register(options: Options) -> Options {
    options
        .with_format("ip", |address| address.parse::<IpAddr>().is_ok())
        .with_format("uri", |it| is_valid_uri(it) || is_web_url(it))
        .with_format("date", |it| with_any_year(it, is_valid_date))
        .with_format("date-time", |it| with_any_year(it, is_valid_datetime))
        .with_format("duration", |it| is_valid_duration(it) || is_iso_duration(it))
        .with_format("email", |it| in_any_script(it, is_valid_email))
        .with_format("idn-email", |it| in_any_script(it, is_valid_email))
        .with_format("idn-hostname", |it| in_any_script(it, is_valid_hostname))
}

/// chrono and jiff give a year a sign, and more digits, outside 0 to 9999.
fn with_any_year(text: &str, is_valid: fn(&str) -> bool) -> bool {
    let Some((year, rest)) = text.strip_prefix(['+', '-']).and_then(|it| it.split_once('-')) else {
        return is_valid(text);
    };
    // The calendar repeats every 400 years, and is the same on both sides of year 0.
    let is_year = (4..=6).contains(&year.len()) && year.bytes().all(|it| it.is_ascii_digit());
    is_year && year.parse::<u32>().is_ok_and(|it| is_valid(&format!("{}-{rest}", 2000 + it % 400)))
}

/// Takes any script's letters where ASCII ones may stand. IDNA's tables are not consulted.
fn in_any_script(text: &str, is_valid: fn(&str) -> bool) -> bool {
    if text.is_ascii() {
        return is_valid(text);
    }
    // The marks are those that combine with a letter, which `is_alphanumeric` leaves out.
    let is_letter = |it: char| {
        it.is_alphanumeric() || matches!(it, '\u{300}'..='\u{36f}' | '\u{900}'..='\u{eff}')
    };
    is_valid(&text.replace(|it: char| !it.is_ascii() && is_letter(it), "a"))
}

/// ISO 8601 has signs, fractions and gaps between units, and RFC 3339's grammar has none.
fn is_iso_duration(text: &str) -> bool {
    static PARSER: SpanParser = SpanParser::new();
    PARSER.parse_span(text).is_ok() || PARSER.parse_duration(text).is_ok()
}

/// Browsers and the `url` crate leave characters bare that RFC 3986 wants escaped, such as those of `?ids[]=1`.
fn is_web_url(text: &str) -> bool {
    let Some((scheme, rest)) = text.split_once(':') else { return false };
    let (start, authority, rest) = match rest.strip_prefix("//") {
        Some(rest) => {
            let (authority, rest) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
            ("//", authority, rest)
        }
        None => ("", "", rest),
    };
    // Only a URL such as `data:…`, which has no segments, keeps its spaces.
    let has_segments = !start.is_empty() || rest.starts_with('/');
    let is_bare = |it: char| !it.is_control() && (it != ' ' || !has_segments);
    let authority = authority.replace(['%', '"', '`', '{', '}'], "_");
    rest.chars().all(is_bare) && is_valid_uri(&format!("{scheme}:{start}{authority}/"))
}
