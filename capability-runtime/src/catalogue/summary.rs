//! The line in approvals and the audit.

use crate::schema::InputSchema;
use crate::{fields, text};

/// The longest value in a summary, which keeps payloads out of the audit.
const LONGEST_VALUE: usize = 100;

/// A contract's `summary`, split at its fields.
pub(crate) struct Summary(Vec<Piece>);

enum Piece {
    Literal(char),
    Field(String),
}

impl Summary {
    pub(crate) fn parse(line: &str, input: &InputSchema) -> Result<Self, String> {
        let mut pieces = Vec::new();
        let mut characters = line.chars().peekable();
        while let Some(character) = characters.next() {
            let doubled =
                matches!(character, '{' | '}') && characters.next_if_eq(&character).is_some();
            if character != '{' || doubled {
                pieces.push(Piece::Literal(character));
                continue;
            }
            let field: String = characters.by_ref().take_while(|&next| next != '}').collect();
            if input.property(&field).is_none() {
                return Err(format!(
                    "`summary` names `{field}`, which is not a property of the input"
                ));
            }
            pieces.push(Piece::Field(field));
        }
        Ok(Self(pieces))
    }

    /// `shown` is the arguments with their secrets masked.
    pub(crate) fn render(&self, shown: &str) -> String {
        let values = fields::all(shown);
        let mut line = String::new();
        for piece in &self.0 {
            match piece {
                Piece::Literal(character) => line.push(*character),
                Piece::Field(name) => {
                    let json = values.get(name).map_or("(not given)", |value| value.get());
                    let string = serde_json::from_str::<String>(json).ok();
                    line.push_str(&text::one_line(
                        string.as_deref().unwrap_or(json),
                        LONGEST_VALUE,
                    ));
                }
            }
        }
        line
    }
}
