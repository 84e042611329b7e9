//! Strings with a grammar of their own: ids and durations.

const LONGEST_ID: usize = 64;

/// Says how `id` departs from `[A-Za-z][A-Za-z0-9_-]{0,63}`, which every model provider accepts as a tool name.
pub fn check_id(id: &str) -> Result<(), String> {
    if !id.starts_with(|first: char| first.is_ascii_alphabetic()) {
        return Err(format!("the id {id:?} must start with a letter from A to Z"));
    }
    if let Some(bad) = id.chars().find(|c| !c.is_ascii_alphanumeric() && !matches!(c, '_' | '-')) {
        return Err(format!("the id {id:?} cannot hold {bad:?}: use A to Z, digits, `_` and `-`"));
    }
    if id.len() > LONGEST_ID {
        return Err(format!("the id has {} characters: shorten it to {LONGEST_ID}", id.len()));
    }
    Ok(())
}

/// Reads a duration such as `30s`.
pub fn milliseconds(text: &str) -> Result<u64, String> {
    const HOUR: u64 = 3_600_000;
    // Far above any real call, and far below where adding it to an instant would overflow.
    const YEAR: u64 = 365 * 24 * HOUR;

    let (digits, unit) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let scale = match unit {
        "ms" => Some(1),
        "s" => Some(1_000),
        "m" => Some(60_000),
        "h" => Some(HOUR),
        _ => None,
    };
    let Some(scale) = scale.filter(|_| !digits.is_empty()) else {
        return Err(format!(
            "{text:?} is not a duration; write a whole number and `ms`, `s`, `m` or `h`, as in \"30s\""
        ));
    };
    match digits.parse::<u64>().ok().and_then(|count| count.checked_mul(scale)) {
        Some(0) => Err("no call can finish in no time; write \"1ms\" or more".to_owned()),
        Some(total) if total <= YEAR => Ok(total),
        _ => Err(format!("{text:?} is more than a year; write \"8760h\" or less")),
    }
}
