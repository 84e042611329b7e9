//! Decimal types, which take a string or a number. JSON Schema bounds only the number, and as a float.

use std::cmp::Ordering;

use jsonschema::json::{JsonTextNode, Node};
use serde_json::{Map, Value};

use super::build::list;
use super::text::{Decimal, number_text};

/// The patterns that schemars gives a decimal that is read, and one that is written.
pub(super) const READ: &str = r"^-?\d+(\.\d+)?([eE]\d+)?$";
pub(super) const WRITTEN: &str = r"^-?\d+(\.\d+)?$";
/// The pattern of a decimal that keeps any number of digits, as `BigDecimal` does.
pub(super) const UNLIMITED: &str = r"^-?\d+(\.\d+)?([eE][+-]?\d{1,4})?$";

/// Each bound, with the orders of a value against it that break it.
const BOUNDS: [(&str, &[Ordering]); 4] = [
    ("minimum", &[Ordering::Less]),
    ("maximum", &[Ordering::Greater]),
    ("exclusiveMinimum", &[Ordering::Less, Ordering::Equal]),
    ("exclusiveMaximum", &[Ordering::Greater, Ordering::Equal]),
];

pub(super) fn is_decimal(schema: &Value) -> bool {
    let has = |kind: &str| list(schema, "type").iter().any(|it| it == kind);
    // A field's own pattern replaces the type's.
    schema["pattern"].as_str().is_some_and(|pattern| {
        [READ, WRITTEN, UNLIMITED].contains(&pattern) || has("string") && has("number")
    })
}

/// What one decimal must satisfy, whichever way it is spelt.
pub(super) struct Amount {
    bounds: Vec<(&'static str, &'static [Ordering], Decimal)>,
    multiple_of: Option<Decimal>,
    is_input: bool,
    is_unlimited: bool,
    /// Whether it has a bound on its text, which a number would not be held to.
    bounds_text: bool,
}

/// Why a value is not a valid amount.
#[derive(PartialEq)]
pub(super) enum Fault {
    /// It breaks the bound with this keyword.
    Bound(&'static str),
    NotANumber,
    TooManyDigits,
    /// It is a number that only keeps its digits as a string.
    MustBeText,
}

impl Amount {
    /// The part of a decimal's `schema` that an amount is made from.
    pub fn terms(schema: &Value, is_input: bool) -> Value {
        let keywords = BOUNDS.map(|(keyword, _)| keyword).into_iter().chain(["multipleOf"]);
        let mut terms: Map<_, _> =
            keywords.filter_map(|it| Some((it.to_owned(), schema.get(it)?.clone()))).collect();
        let bounds_text =
            ["minLength", "maxLength", "allOf"].iter().any(|it| schema.get(it).is_some())
                || ![READ, WRITTEN, UNLIMITED].iter().any(|it| schema["pattern"] == *it);
        terms.insert("input".to_owned(), is_input.into());
        terms.insert("unlimited".to_owned(), (schema["pattern"] == UNLIMITED).into());
        terms.insert("text".to_owned(), bounds_text.into());
        terms.into()
    }

    pub fn new(terms: &Value) -> Self {
        let number = |keyword: &str| Decimal::new(&terms[keyword].as_number()?.to_string());
        let bounds = BOUNDS.into_iter();
        Self {
            bounds: bounds.filter_map(|(it, breaking)| Some((it, breaking, number(it)?))).collect(),
            multiple_of: number("multipleOf"),
            is_input: terms["input"] == true,
            is_unlimited: terms["unlimited"] == true,
            bounds_text: terms["text"] == true,
        }
    }

    pub fn is_bounded(&self) -> bool {
        !self.bounds.is_empty() || self.multiple_of.is_some()
    }

    pub fn fault(&self, node: JsonTextNode<'_>) -> Option<Fault> {
        let (string, number) = (node.as_string(), number_text(node));
        let text = string.as_deref().or(number)?;
        // A float keeps fifteen digits, so the usual amount needs no arithmetic.
        let is_short = text.len() <= 15 && !text.contains(['e', 'E']);
        if number.is_some() && self.is_input {
            let is_integer = is_short && !text.contains('.');
            let is_kept =
                if self.is_unlimited { is_integer } else { is_short || survives_float(text) };
            if self.bounds_text || !is_kept {
                return Some(Fault::MustBeText);
            }
        }
        if is_short && !self.is_bounded() {
            return None;
        }
        let Some(value) = Decimal::parse(text) else {
            return self.is_bounded().then_some(Fault::NotANumber);
        };
        let broken = self.bounds.iter().find(|(_, breaking, it)| breaking.contains(&value.cmp(it)));
        if let Some((keyword, ..)) = broken {
            Some(Fault::Bound(keyword))
        } else if self.multiple_of.as_ref().is_some_and(|step| !value.is_multiple_of(step)) {
            Some(Fault::Bound("multipleOf"))
        } else {
            (self.is_input && !self.is_unlimited && !fits_96_bits(text, &value))
                .then_some(Fault::TooManyDigits)
        }
    }
}

/// serde hands a decimal type a number as an `i64`, a `u64` or an `f64`.
fn survives_float(literal: &str) -> bool {
    literal.parse::<i64>().is_ok()
        || literal.parse::<u64>().is_ok()
        || literal
            .parse::<f64>()
            .is_ok_and(|it| Decimal::new(&format!("{it:e}")) == Decimal::new(literal))
}

/// rust_decimal rounds away the digits that do not fit in 96 bits, with at most 28 after the point.
fn fits_96_bits(text: &str, value: &Decimal) -> bool {
    let fits = |value: &Decimal| {
        value.scaled().is_some_and(|(digits, scale)| digits < 1 << 96 && scale <= 28)
    };
    // It rounds what stands before an exponent first.
    let mantissa = text.split(['e', 'E']).next().and_then(Decimal::new);
    fits(value) && mantissa.as_ref().is_some_and(fits)
}
