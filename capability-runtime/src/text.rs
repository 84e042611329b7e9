//! Untrusted text, made fit to show to a person.

/// At most `most` characters of `text`, with line breaks, terminal escapes and invisible characters spelt out.
pub fn one_line(text: &str, most: usize) -> String {
    let mut line = String::with_capacity(text.len().min(most));
    for (count, character) in text.chars().enumerate() {
        if count == most {
            line.push('…');
            break;
        }
        let reorders_or_hides = matches!(
            character,
            '\u{ad}' | '\u{115f}' | '\u{1160}' | '\u{180e}' | '\u{3164}' | '\u{ffa0}' | '\u{e0100}'..='\u{e01ef}' | '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}'
        );
        if character.is_control() || reorders_or_hides {
            line.extend(character.escape_default());
        } else {
            line.push(character);
        }
    }
    line
}
