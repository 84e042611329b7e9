//! The formats that must take more than their standards do, because real types write more.
//!
//! Each is brought to its standard's form and handed to jsonschema's own check, so that only the difference is here.

use std::net::IpAddr;
use std::sync::OnceLock;

use jiff::fmt::temporal::SpanParser;
use jsonschema::json::{Json, JsonText};
use jsonschema::{Draft, Validator};
use serde_json::json;

use super::rule::Options;

pub(super) fn register(options: Options) -> Options {
    options
        .with_format("ip", |address| address.parse::<IpAddr>().is_ok())
        .with_format("uri", |it| URI.accepts(it) || is_web_url(it))
        .with_format("date", |it| DATE.accepts_with_any_year(it))
        .with_format("date-time", |it| DATE_TIME.accepts_with_any_year(it))
        .with_format("duration", |it| DURATION.accepts(it) || is_iso_duration(it))
        .with_format("email", |it| EMAIL.accepts_in_any_script(it))
        .with_format("idn-email", |it| EMAIL.accepts_in_any_script(it))
        .with_format("idn-hostname", |it| HOSTNAME.accepts_in_any_script(it))
}

/// A format as jsonschema checks it.
struct Standard(&'static str, OnceLock<Option<Validator<JsonText>>>);

static URI: Standard = Standard("uri", OnceLock::new());
static DATE: Standard = Standard("date", OnceLock::new());
static DATE_TIME: Standard = Standard("date-time", OnceLock::new());
static DURATION: Standard = Standard("duration", OnceLock::new());
static EMAIL: Standard = Standard("email", OnceLock::new());
static HOSTNAME: Standard = Standard("hostname", OnceLock::new());

impl Standard {
    fn accepts(&self, text: &str) -> bool {
        let validator = self.1.get_or_init(|| {
            let options = jsonschema::options_for::<JsonText>().with_draft(Draft::Draft202012);
            options.offline().should_validate_formats(true).build(&json!({ "format": self.0 })).ok()
        });
        validator.as_ref().is_some_and(|validator| {
            JsonText::with_string_node(&mut Default::default(), text, |it| validator.is_valid(it))
        })
    }

    /// chrono and jiff give a year a sign, and more digits, outside 0 to 9999.
    fn accepts_with_any_year(&self, text: &str) -> bool {
        let Some((year, rest)) = text.strip_prefix(['+', '-']).and_then(|it| it.split_once('-'))
        else {
            return self.accepts(text);
        };
        // The calendar repeats every 400 years, and is the same on both sides of year 0.
        let is_year = (4..=6).contains(&year.len()) && year.bytes().all(|it| it.is_ascii_digit());
        is_year
            && year
                .parse::<u32>()
                .is_ok_and(|it| self.accepts(&format!("{}-{rest}", 2000 + it % 400)))
    }

    /// Takes any script's letters where ASCII ones may stand. IDNA's tables are not consulted.
    fn accepts_in_any_script(&self, text: &str) -> bool {
        if text.is_ascii() {
            return self.accepts(text);
        }
        // The marks are those that combine with a letter, which `is_alphanumeric` leaves out.
        let is_letter = |it: char| {
            it.is_alphanumeric() || matches!(it, '\u{300}'..='\u{36f}' | '\u{900}'..='\u{eff}')
        };
        self.accepts(&text.replace(|it: char| !it.is_ascii() && is_letter(it), "a"))
    }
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
    rest.chars().all(is_bare) && URI.accepts(&format!("{scheme}:{start}{authority}/"))
}
