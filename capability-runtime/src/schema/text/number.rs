//! JSON numbers, exactly: digits and a power of ten, never a float.

use std::cmp::Ordering;
use std::fmt;

/// The digits in the widest Rust integer. A number with more zeros keeps its exponent, so that
/// `1e999999` is never written out.
const INTEGER_DIGITS: i64 = 39;

/// `digits` × 10^`exponent`, with no zero at either end of `digits`.
#[derive(PartialEq, Eq)]
pub(in crate::schema) struct Decimal {
    negative: bool,
    digits: String,
    exponent: i64,
}

impl Decimal {
    /// Reads a well-formed JSON number. `None` if its exponent is past the range of `i32`.
    pub fn new(literal: &str) -> Option<Self> {
        let unsigned = literal.trim_start_matches('-');
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let all = [whole, fraction].concat();
        let digits = all.trim_matches('0');
        if digits.is_empty() {
            return Some(Self { negative: false, digits: "0".to_owned(), exponent: 0 });
        }
        let zeros = all.len() - all.trim_end_matches('0').len();
        let exponent =
            i64::from(exponent.parse::<i32>().ok()?) + zeros as i64 - fraction.len() as i64;
        Some(Self { negative: literal.starts_with('-'), digits: digits.to_owned(), exponent })
    }

    /// Reads any text that is a number, with or without leading zeros.
    pub fn parse(text: &str) -> Option<Self> {
        let is_digits = |it: &str| !it.is_empty() && it.bytes().all(|byte| byte.is_ascii_digit());
        let mantissa = text.strip_prefix('-').unwrap_or(text).split(['e', 'E']).next()?;
        mantissa.splitn(2, '.').all(is_digits).then(|| Self::new(text))?
    }

    pub fn is_whole(&self) -> bool {
        self.exponent >= 0
    }

    /// Its size as an integer, and how many of that integer's digits stand after the point.
    pub fn scaled(&self) -> Option<(u128, u64)> {
        let zeros = 10_u128.checked_pow(self.exponent.max(0).try_into().ok()?)?;
        Some((
            self.digits.parse::<u128>().ok()?.checked_mul(zeros)?,
            self.exponent.min(0).unsigned_abs(),
        ))
    }

    pub fn is_multiple_of(&self, step: &Self) -> bool {
        let Ok(divisor @ 1..) = step.digits.parse::<u64>().map(u128::from) else { return false };
        // Neither's digits end in a zero. Past 64, more zeros add no factor that a `u64` could need.
        let Ok(zeros) = usize::try_from(self.exponent - step.exponent) else {
            return self.digits == "0";
        };
        let digits = self.digits.bytes().chain(std::iter::repeat_n(b'0', zeros.min(64)));
        digits.fold(0, |rest, digit| (rest * 10 + u128::from(digit - b'0')) % divisor) == 0
    }
}

impl Ord for Decimal {
    fn cmp(&self, other: &Self) -> Ordering {
        fn size(it: &Decimal) -> (bool, i64, &str) {
            (it.digits != "0", it.digits.len() as i64 + it.exponent, &it.digits)
        }
        match (self.negative, other.negative) {
            (false, false) => size(self).cmp(&size(other)),
            (true, true) => size(other).cmp(&size(self)),
            (ours, theirs) => theirs.cmp(&ours),
        }
    }
}

impl PartialOrd for Decimal {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { negative, digits, exponent } = self;
        let sign = if *negative { "-" } else { "" };
        let point = digits.len() as i64 + exponent;
        if (0..=INTEGER_DIGITS).contains(exponent) {
            write!(f, "{sign}{digits}{:0<zeros$}", "", zeros = *exponent as usize)
        } else if !self.is_whole() && point > 0 {
            let (whole, fraction) = digits.split_at(point as usize);
            write!(f, "{sign}{whole}.{fraction}")
        } else if !self.is_whole() && point > -INTEGER_DIGITS {
            write!(f, "{sign}0.{:0<zeros$}{digits}", "", zeros = -point as usize)
        } else {
            write!(f, "{sign}{digits}e{exponent}")
        }
    }
}

/// Whether a validator that reads `literal` as an `i64`, a `u64` or an `f64` agrees with serde
/// about which integer it is, if any. False for `5.0`, `5e0`, `-0` and numbers with many digits.
pub(in crate::schema) fn is_plain(literal: &str) -> bool {
    let mut fraction = None;
    for byte in literal.bytes() {
        match (byte, fraction) {
            (b'e' | b'E', _) => return has_visible_fraction(literal),
            (b'.', _) => fraction = Some(false),
            (b'1'..=b'9', Some(_)) => fraction = Some(true),
            _ => {}
        }
    }
    match fraction {
        None if literal.len() <= 18 => literal != "-0",
        None => literal.parse::<i64>().is_ok() || literal.parse::<u64>().is_ok(),
        // An `f64` keeps fifteen digits.
        Some(nonzero) => nonzero && (literal.len() <= 16 || has_visible_fraction(literal)),
    }
}

fn has_visible_fraction(literal: &str) -> bool {
    literal.parse::<f64>().is_ok_and(|number| number.is_finite() && number.fract() != 0.0)
}
