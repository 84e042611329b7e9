//! JSON numbers and values, compared exactly.

use std::cmp::Ordering;
use std::fmt;

use serde_json::Value;

/// A number in which `1` and `1.0` are one value, and 64-bit integers keep every digit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Number {
    Whole(i128),
    /// Has a fraction, or is too large to be `Whole`.
    Float(f64),
}

impl Number {
    pub(super) fn of(value: &Value) -> Option<Self> {
        let number = value.as_number()?;
        number.as_i128().map(Self::Whole).or_else(|| number.as_f64().map(Self::from_float))
    }

    fn from_float(float: f64) -> Self {
        if float.fract() == 0.0 && float.abs() < 1e38 {
            Self::Whole(float as i128)
        } else {
            Self::Float(float)
        }
    }

    pub(super) fn is_integer(self) -> bool {
        self.as_float().fract() == 0.0
    }

    fn as_float(self) -> f64 {
        match self {
            Self::Whole(whole) => whole as f64,
            Self::Float(float) => float,
        }
    }

    pub(super) fn negated(self) -> Self {
        match self {
            Self::Whole(whole) => Self::Whole(-whole),
            Self::Float(float) => Self::Float(-float),
        }
    }

    fn compare(self, other: Self) -> Ordering {
        match (self, other) {
            (Self::Whole(a), Self::Whole(b)) => a.cmp(&b),
            // A `Float` is below 2^53 or beyond every `Whole`, so rounding cannot swap the two.
            _ => self.as_float().total_cmp(&other.as_float()),
        }
    }
}

/// An upper bound. A lower bound is the ceiling of the negated number, so one comparison serves both.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Ceiling {
    pub(super) at: Number,
    pub(super) exclusive: bool,
}

impl Ceiling {
    /// Whether everything under this ceiling is under `other`.
    pub(super) fn is_within(self, other: Self) -> bool {
        self.at.compare(other.at).then(other.exclusive.cmp(&self.exclusive)).is_le()
    }

    /// The same ceiling over integers, where "under 5" and "at most 4.5" are both "at most 4".
    pub(super) fn over_integers(self) -> Self {
        match self.at {
            Number::Whole(whole) => {
                Self { at: Number::Whole(whole - i128::from(self.exclusive)), exclusive: false }
            }
            at if at.is_integer() => self,
            Number::Float(float) => {
                Self { at: Number::from_float(float.floor()), exclusive: false }
            }
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Whole(whole) => write!(f, "{whole}"),
            Self::Float(float) => write!(f, "{float:?}"),
        }
    }
}

/// JSON text that is equal exactly when JSON Schema calls the values equal.
pub(in crate::manifest) fn spell(value: &Value) -> String {
    match value {
        Value::Array(items) => {
            format!("[{}]", items.iter().map(spell).collect::<Vec<_>>().join(", "))
        }
        Value::Object(members) => {
            let member = |(name, value): (&String, _)| {
                format!("{}: {}", Value::from(name.as_str()), spell(value))
            };
            let mut members: Vec<_> = members.iter().map(member).collect();
            members.sort();
            format!("{{{}}}", members.join(", "))
        }
        scalar => {
            Number::of(scalar).map_or_else(|| scalar.to_string(), |number| number.to_string())
        }
    }
}
