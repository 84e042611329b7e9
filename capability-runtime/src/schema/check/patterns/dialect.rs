//! Respells what JavaScript or Python accepts in a pattern, so that fancy-regex's parser reads it the same way.
//!
//! Where the two languages differ, JavaScript decides, as JSON Schema says.

use std::str::Chars;

const DIGIT: &str = "0-9";
const WORD: &str = "0-9A-Za-z_";
const SPACE: &str =
    r"\t-\r\x20\x{a0}\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}\x{feff}";
const ANY: &str = r"\x{0}-\x{10ffff}";

enum Atom {
    /// It may be half of a surrogate pair, which no text has.
    Code(u32),
    /// Written so that it can stand alone or in a class.
    Set(String),
}

pub(super) fn respell(pattern: &str) -> Result<String, &'static str> {
    let (mut out, mut rest) = (String::new(), pattern.chars());
    while let Some(next) = rest.next() {
        match (next, rest.as_str().as_bytes()) {
            ('[', _) => out += &class(&mut rest)?,
            ('\\', [b'A' | b'z' | b'b' | b'B' | b'1'..=b'9', ..] | [b'k', b'<', ..]) => {
                out.push(next);
                out.extend(rest.next());
            }
            // Python's end of the text.
            ('\\', [b'Z', ..]) => out.extend(rest.next().map(|_| r"\z")),
            ('\\', _) => out += &escape(&mut rest)?.written(),
            _ => out.push(next),
        }
    }
    Ok(out)
}

/// Reads a class from after its `[`. A `-` beside a set such as `\w` is itself.
fn class(rest: &mut Chars<'_>) -> Result<String, &'static str> {
    let atom = |rest: &mut Chars<'_>| match rest.next().ok_or("a `[` is never closed")? {
        '\\' => escape(rest),
        plain => Ok(Atom::Code(plain.into())),
    };
    let (negation, mut items) = (if skip(rest, "^") { "^" } else { "" }, String::new());
    while !skip(rest, "]") {
        let first = atom(rest)?;
        if rest.as_str().starts_with("-]") || !skip(rest, "-") {
            items += &first.written();
            continue;
        }
        items += &match (first, atom(rest)?) {
            (Atom::Code(low), Atom::Code(high)) if low > high => {
                return Err("a range runs backwards");
            }
            (Atom::Code(low), Atom::Code(high)) => range(low, high),
            (first, second) => first.written() + r"\x2d" + &second.written(),
        };
    }
    Ok(format!("[{negation}{items}[^{ANY}]]"))
}

/// Reads an escape from after its backslash. One with no meaning stands for the character itself.
fn escape(rest: &mut Chars<'_>) -> Result<Atom, &'static str> {
    let letter = rest.next().ok_or("it ends with a backslash")?;
    let set = |items| {
        let negation = if letter.is_ascii_uppercase() { "^" } else { "" };
        Ok(Atom::Set(format!("[{negation}{items}]")))
    };
    let code = match letter {
        'd' | 'D' => return set(DIGIT),
        'w' | 'W' => return set(WORD),
        's' | 'S' => return set(SPACE),
        'p' | 'P' if let Some(name) = braced(rest) => return set(&format!(r"\p{{{name}}}")),
        'a' => Some(7),
        'b' => Some(8),
        't' => Some(9),
        'n' => Some(10),
        'v' => Some(11),
        'f' => Some(12),
        'r' => Some(13),
        'c' if rest.as_str().starts_with(|it: char| it.is_ascii_alphabetic()) => {
            rest.next().map(|it| u32::from(it) % 32)
        }
        '0'..='7' => {
            let more = [2, 1].into_iter().find_map(|count| Some((count, digits(rest, count, 8)?)));
            let (count, low) = more.unwrap_or_default();
            letter.to_digit(8).map(|high| high << (3 * count) | low)
        }
        'x' | 'u' if let Some(hex) = braced(rest) => {
            Some(u32::from_str_radix(hex, 16).map_err(|_| "a code point is not hexadecimal")?)
        }
        'x' => digits(rest, 2, 16),
        'u' => digits(rest, 4, 16).map(|unit| joined(unit, rest)),
        'U' => digits(rest, 8, 16),
        _ => None,
    };
    Ok(Atom::Code(code.unwrap_or(letter.into())))
}

/// The character that starts with the UTF-16 `unit`, whose other half may follow.
fn joined(unit: u32, rest: &mut Chars<'_>) -> u32 {
    let mut after = rest.clone();
    match (unit, skip(&mut after, r"\u").then(|| digits(&mut after, 4, 16)).flatten()) {
        (0xD800..=0xDBFF, Some(low @ 0xDC00..=0xDFFF)) => {
            *rest = after;
            0x10000 + ((unit - 0xD800) << 10) + (low - 0xDC00)
        }
        _ => unit,
    }
}

fn skip(rest: &mut Chars<'_>, prefix: &str) -> bool {
    rest.as_str().strip_prefix(prefix).map(|after| *rest = after.chars()).is_some()
}

fn braced<'a>(rest: &mut Chars<'a>) -> Option<&'a str> {
    let (inside, after) = rest.as_str().strip_prefix('{')?.split_once('}')?;
    *rest = after.chars();
    Some(inside)
}

fn digits(rest: &mut Chars<'_>, count: usize, radix: u32) -> Option<u32> {
    let (digits, after) = rest.as_str().split_at_checked(count)?;
    let number = digits.chars().try_fold(0, |sum, it| Some(sum * radix + it.to_digit(radix)?))?;
    *rest = after.chars();
    Some(number)
}

/// The characters from `low` to `high`, as a class.
fn range(low: u32, high: u32) -> String {
    let is_surrogate = |code| (0xD800..=0xDFFF).contains(&code);
    let low = if is_surrogate(low) { 0xE000 } else { low };
    let high = if is_surrogate(high) { 0xD7FF } else { high };
    if low > high { format!("[^{ANY}]") } else { format!(r"[\x{{{low:x}}}-\x{{{high:x}}}]") }
}

impl Atom {
    fn written(self) -> String {
        match self {
            Self::Code(code) => range(code, code),
            Self::Set(set) => set,
        }
    }
}
