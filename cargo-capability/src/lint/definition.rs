//! What the rules need to know, whether it comes from a manifest or from another server's tool list.

use capability_runtime::manifest::{Entry, Listing, Tool};
use capability_runtime::{SideEffect, Surface};
use serde_json::Value;

/// A capability or an MCP tool.
pub struct Definition<'a> {
    pub name: &'a str,
    pub title: Option<&'a str>,
    pub description: &'a str,
    pub input: &'a Value,
    pub output: &'a Value,
    pub surfaces: Vec<Surface>,
    pub read_only: bool,
    /// Whether it says that its effect cannot be undone.
    pub irreversible: bool,
    /// Whether it sets its own limit on the size of results.
    pub caps_output: bool,
}

impl<'a> Definition<'a> {
    pub fn all(listing: &'a Listing) -> Vec<Self> {
        match listing {
            Listing::Manifest(manifest) => {
                manifest.capabilities.iter().map(Self::of_entry).collect()
            }
            Listing::Tools(list) => list.tools.iter().map(Self::of_tool).collect(),
        }
    }

    fn of_entry(entry: &'a Entry) -> Self {
        Self {
            name: &entry.id,
            title: entry.title.as_deref(),
            description: &entry.description,
            input: &entry.input,
            output: &entry.output,
            surfaces: entry.expose.iter().copied().collect(),
            read_only: entry.side_effect.is_read_only(),
            irreversible: matches!(
                entry.side_effect,
                SideEffect::Destructive | SideEffect::External
            ),
            caps_output: entry.max_output_bytes.is_some(),
        }
    }

    fn of_tool(tool: &'a Tool) -> Self {
        let read_only = tool.hint("readOnlyHint") == Some(true);
        Self {
            name: &tool.name,
            title: tool
                .title
                .as_deref()
                .or_else(|| tool.annotations.as_ref()?.get("title")?.as_str()),
            description: tool.description.as_deref().unwrap_or_default(),
            input: &tool.input_schema,
            output: tool.output_schema.as_ref().unwrap_or(&Value::Null),
            surfaces: vec![Surface::Mcp],
            read_only,
            irreversible: !read_only && tool.hint("destructiveHint") == Some(true),
            caps_output: false,
        }
    }
}

/// The words of a name in any case style, in lower case.
pub fn words(name: &str) -> Vec<String> {
    let mut spaced = String::with_capacity(name.len());
    for character in name.chars() {
        if character.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(if character.is_alphanumeric() { character } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}
