//! The keys of `#[reference]`.

use proc_macro2::TokenStream;
use syn::Path;

use crate::attribute::{Attribute, Docs, Key, check_id};
use crate::capability::function::Function;
use crate::problems::Problems;

const KEYS: &[Key] = &[
    ("capability", "capability = update_collection_status"),
    ("bind", r#"bind("invoice_id")"#),
    ("tool", r#"tool = "chase_open_invoice""#),
];

pub struct Reference {
    pub capability: Path,
    pub keys: Vec<String>,
    pub tool: Option<String>,
    /// Added to the capability's own description.
    pub docs: Option<Docs>,
}

impl Reference {
    pub fn read(tokens: TokenStream, method: &Function, problems: &mut Problems) -> Option<Self> {
        let signature = &method.signature;
        if !signature.inputs.is_empty() {
            problems.at(
                &signature.inputs,
                "a reference's method only returns the bound values; remove its parameters",
            );
        }
        let mut attribute = Attribute::parse(tokens, KEYS, problems);
        if attribute.lacks("capability") {
            let message =
                "`capability` is required; add `capability = …` with the path of a `#[capability]`";
            attribute.problems.at(&signature.ident, message);
        }
        // A forgotten `bind` would hand the model every key.
        if attribute.lacks("bind") {
            let message = r#"`bind` is required; add `bind("…")` with the keys that the screen supplies, or `bind()` for none"#;
            attribute.problems.at(&signature.ident, message);
        }
        let keys = attribute.strings("bind");
        let tool = attribute.parsed("tool", |text| check_id(&text.value()).map(|()| text.value()));
        let capability = attribute.type_name("capability")?;
        Some(Self { capability, keys, tool, docs: Docs::of(&method.attributes) })
    }
}
