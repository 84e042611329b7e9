//! How much strict schema each provider takes. Past a limit, it refuses the whole request.

use serde_json::Value;

use super::Obstacle;
use super::keywords::constants;
use crate::llm::Provider;

/// A strict schema, measured as the providers measure it.
#[derive(Default)]
pub(in crate::llm) struct Size {
    properties: usize,
    optional: usize,
    unions: usize,
    depth: usize,
    enum_values: usize,
    /// In property and definition names and in constants.
    characters: usize,
    /// In the longest enum of more than 250 values.
    long_enum_characters: usize,
}

impl Size {
    pub(super) fn of(schema: &Value) -> Self {
        let mut size = Self::default();
        size.add(schema, 0);
        size
    }

    fn add(&mut self, schema: &Value, above: usize) {
        let named = |keyword| schema.get(keyword).and_then(Value::as_object).into_iter().flatten();
        let listed =
            |keyword| schema.get(keyword).and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
        let nests = schema.get("properties").or_else(|| schema.get("items")).is_some();
        let depth = above + usize::from(nests);
        self.depth = self.depth.max(depth);
        self.unions += usize::from(schema["anyOf"].is_array() || schema["type"].is_array());

        let length =
            |value: &Value| value.as_str().map_or_else(|| value.to_string().len(), str::len);
        let characters = constants(schema).unwrap_or_default().iter().map(length).sum();
        self.characters += characters;
        self.enum_values += listed("enum").len();
        if listed("enum").len() > 250 {
            self.long_enum_characters = self.long_enum_characters.max(characters);
        }

        let properties = named("properties").count();
        self.properties += properties;
        self.optional += properties.saturating_sub(listed("required").len());
        for (name, child) in named("properties").chain(named("$defs")) {
            self.characters += name.len();
            self.add(child, depth);
        }
        listed("anyOf").iter().chain(schema.get("items")).for_each(|child| self.add(child, depth));
    }

    /// OpenAI's limits, which are on each schema alone.
    pub(super) fn fits_openai(&self) -> Result<(), Obstacle> {
        let limits = [
            (self.properties, 5_000, "properties"),
            (self.depth, 10, "levels of nesting"),
            (self.enum_values, 1_000, "enum values"),
            (self.characters, 120_000, "characters in names and constants"),
            (self.long_enum_characters, 15_000, "characters in an enum of over 250 values"),
        ];
        limits.into_iter().find(|(has, most, _)| has > most).map_or(Ok(()), |(has, most, what)| {
            Err(Obstacle::at(
                "",
                format!(
                    "the input has {has} {what}, and the limit is {most}; split the capability"
                ),
            ))
        })
    }
}

/// What is left of a limit that all the strict tools of one request share.
pub(in crate::llm) struct Allowance {
    tools: usize,
    optional: usize,
    unions: usize,
}

impl Allowance {
    pub fn of(provider: Provider) -> Option<Self> {
        (provider == Provider::Anthropic).then_some(Self { tools: 20, optional: 24, unions: 16 })
    }

    pub fn draw(&mut self, size: &Size) -> Result<(), &'static Obstacle> {
        static TOOLS: Obstacle =
            Obstacle::whole("a request may have 20 strict tools; list fewer at once with a scope");
        static OPTIONAL: Obstacle = Obstacle::whole(
            "a request's strict tools may have 24 optional fields in all; list fewer at once with a scope",
        );
        static UNIONS: Obstacle = Obstacle::whole(
            "a request's strict tools may have 16 unions and nullable fields in all; list fewer at once with a scope",
        );
        *self = Self {
            tools: self.tools.checked_sub(1).ok_or(&TOOLS)?,
            optional: self.optional.checked_sub(size.optional).ok_or(&OPTIONAL)?,
            unions: self.unions.checked_sub(size.unions).ok_or(&UNIONS)?,
        };
        Ok(())
    }
}
