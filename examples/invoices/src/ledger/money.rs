//! Money, which is never a float.

use std::fmt;
use std::ops::{Add, Sub};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// An amount in euro cents.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
pub struct Cents(#[schemars(range(min = 0, max = Cents::MAX.0))] i64);

impl Cents {
    /// Nothing.
    pub const ZERO: Self = Self(0);
    /// The most that any JSON reader holds exactly.
    const MAX: Self = Self((1 << 53) - 1);

    /// That many cents.
    pub const fn new(cents: i64) -> Self {
        Self(cents)
    }

    /// That many whole euros.
    pub const fn euros(euros: u32) -> Self {
        Self(euros as i64 * 100)
    }

    /// The number of cents.
    pub const fn get(self) -> i64 {
        self.0
    }
}

// Saturating puts a sum outside the schema's range, so it is withheld rather than reported wrong.
impl Add for Cents {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Sub for Cents {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

/// As in `12,400.00 EUR`.
impl fmt::Display for Cents {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (sign, cents) = (if self.0 < 0 { "-" } else { "" }, self.0.unsigned_abs());
        let mut euros = (cents / 100).to_string();
        for at in (1..euros.len()).rev().skip(2).step_by(3) {
            euros.insert(at, ',');
        }
        write!(f, "{sign}{euros}.{:02} EUR", cents % 100)
    }
}
