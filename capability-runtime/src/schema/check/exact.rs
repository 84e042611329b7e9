//! The checks that Rust types need and JSON Schema lacks, as keywords that only the validator sees.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::net::IpAddr;

use jiff::Timestamp;
use jsonschema::json::{JsonTextNode, Node};
use jsonschema::{Keyword, ValidationError};
use serde_json::Value;
use uuid::Uuid;

use super::rule::Options;
use crate::schema::build::{Bundle, set, take};
use crate::schema::decimal::{Amount, is_decimal};
use crate::schema::text::{Decimal, elements, members, number_text};

/// Holds a decimal to its bounds and its digits.
pub(super) const AMOUNT: &str = "x-exact-amount";
/// Refuses two spellings of one item of a set or one key of a map, of which decoding would keep only one.
pub(super) const DISTINCT: &str = "x-exact-distinct";

/// Adds the keywords to a derived schema. False if it needs none.
pub(super) fn annotate(bundle: &mut Bundle, is_input: bool) -> bool {
    let mut any = false;
    bundle.change(|schema| {
        let terms = is_decimal(schema).then(|| Amount::terms(schema, is_input));
        if let Some(terms) = terms.filter(|it| is_input || Amount::new(it).is_bounded()) {
            set(schema, AMOUNT, terms);
            any = true;
        }
        let items = &schema["items"];
        let spelt_as = if schema.get("additionalProperties").is_some_and(|it| *it != false) {
            // schemars does not say what type a map's keys have.
            Some("any")
        } else if schema["uniqueItems"] != true {
            None
        } else if is_decimal(items) {
            Some("decimal")
        } else {
            let is_parsed = |it: &str| matches!(it, "uuid" | "ip" | "ipv6" | "date-time");
            items["format"].as_str().is_some_and(is_parsed).then_some("any")
        };
        if let Some(spelt_as) = spelt_as.filter(|_| is_input) {
            set(schema, DISTINCT, spelt_as);
            any = true;
        }
    });
    any
}

/// Removes the keywords from someone else's schema, where they would be annotations.
pub(super) fn disown(bundle: &mut Bundle) -> bool {
    let mut any = false;
    bundle.change(|it| any |= take(it, AMOUNT).is_some() | take(it, DISTINCT).is_some());
    any
}

pub(super) fn register(options: Options) -> Options {
    options
        .with_keyword(AMOUNT, |_, terms: &Value, _| Ok(Box::new(Exact::Amount(Amount::new(terms)))))
        .with_keyword(DISTINCT, |_, spelt_as: &Value, _| {
            Ok(Box::new(Exact::Distinct { of_decimals: spelt_as == "decimal" }))
        })
}

enum Exact {
    Amount(Amount),
    Distinct { of_decimals: bool },
}

impl<'i> Keyword<'i, jsonschema::json::JsonText> for Exact {
    fn is_valid(&self, node: JsonTextNode<'i>) -> bool {
        let items =
            || elements(node).filter_map(|it| it.as_string().or(number_text(it).map(Cow::from)));
        match self {
            Self::Amount(amount) => amount.fault(node).is_none(),
            Self::Distinct { of_decimals: true } => {
                are_distinct(items().filter_map(|it| Some(Decimal::parse(&it)?.to_string())))
            }
            Self::Distinct { of_decimals: false } if node.as_array().is_some() => {
                are_distinct(items().filter_map(|it| one_spelling(&it)))
            }
            Self::Distinct { of_decimals: false } => {
                are_distinct(members(node).filter_map(|(key, _)| one_spelling(&key)))
            }
        }
    }

    fn validate(&self, node: JsonTextNode<'i>) -> Result<(), ValidationError<'i>> {
        self.is_valid(node).then_some(()).ok_or_else(|| ValidationError::custom("not exact"))
    }
}

fn are_distinct(mut spellings: impl Iterator<Item = String>) -> bool {
    let mut seen = BTreeSet::new();
    spellings.all(|it| seen.insert(it))
}

/// The usual spelling of `text`, if it is a UUID, an instant or an IPv6 address.
fn one_spelling(text: &str) -> Option<String> {
    if text.len() < 32 && !text.contains(':') {
        return None;
    }
    (Uuid::try_parse(text).map(|it| it.to_string()).ok())
        .or_else(|| text.parse::<IpAddr>().map(|it| it.to_string()).ok())
        .or_else(|| text.parse::<Timestamp>().map(|it| it.to_string()).ok())
}
