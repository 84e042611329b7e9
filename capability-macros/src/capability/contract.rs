//! The keys of `#[capability]`, and the rules between them.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt as _;
use syn::{ExprPath, LitStr};

use super::fields::{Field, Summary};
use super::function::Function;
use crate::attribute::{Attribute, Docs, Key, Vocabulary, Word, check_id, milliseconds};
use crate::problems::Problems;

const KEYS: &[Key] = &[
    ("side_effect", r#"side_effect = "read""#),
    ("risk", r#"risk = "low""#),
    ("description", r#"description = "What the model reads.""#),
    ("expose", "expose(mcp, direct)"),
    ("id", r#"id = "write_off_invoice""#),
    ("title", r#"title = "Write off an invoice""#),
    ("version", r#"version = "2""#),
    ("tags", r#"tags("billing", "reports")"#),
    ("scope", r#"scope = "invoices""#),
    ("network", r#"network = "forbidden""#),
    ("approval", r#"approval = "confirm""#),
    ("ungated", r#"ungated = "why no one needs to be asked""#),
    ("summary", r#"summary = "Write off invoice {id}""#),
    ("validate", "validate = check_invoice"),
    ("preview", "preview = describe_invoice"),
    ("timeout", r#"timeout = "30s""#),
    ("idempotent", "idempotent"),
    ("idempotency_key", r#"idempotency_key = "request_id""#),
    ("retry", "retry = 2"),
    ("max_output_bytes", "max_output_bytes = 65536"),
    ("handle", "handle = WriteOff"),
];

const SIDE_EFFECTS: Vocabulary = Vocabulary {
    noun: "a side effect",
    words: &["none", "read", "prepare", "write", "destructive", "external"],
};
pub const RISKS: Vocabulary =
    Vocabulary { noun: "a risk", words: &["low", "medium", "high", "critical"] };
const SURFACES: Vocabulary = Vocabulary {
    noun: "a surface",
    words: &["direct", "ai_sdk", "mcp", "webmcp", "contextual", "test"],
};
const NETWORKS: Vocabulary =
    Vocabulary { noun: "a network setting", words: &["forbidden", "allowed"] };
const GATES: Vocabulary = Vocabulary { noun: "an approval", words: &["confirm", "review"] };

/// The usable values of an attribute. A required one is absent only if a problem was reported.
pub struct Contract {
    id: Option<String>,
    title: Option<LitStr>,
    version: Option<LitStr>,
    description: Option<TokenStream>,
    side_effect: Option<Word>,
    risk: Option<Word>,
    pub expose: Vec<Word>,
    tags: Vec<String>,
    scope: Option<LitStr>,
    network: Option<Word>,
    approval: Option<Word>,
    ungated: Option<LitStr>,
    summary: Option<Summary>,
    timeout_ms: Option<u64>,
    idempotent: Option<bool>,
    idempotency_key: Option<Field>,
    retry: Option<u32>,
    max_output_bytes: Option<u32>,
    pub validate: Option<ExprPath>,
    pub preview: Option<ExprPath>,
    pub handle: Ident,
}

impl Contract {
    pub fn read(tokens: TokenStream, function: &Function, problems: &mut Problems) -> Self {
        let mut attribute = Attribute::parse(tokens, KEYS, problems);
        let side_effect = required(&mut attribute, "side_effect", &SIDE_EFFECTS);
        let risk = required(&mut attribute, "risk", &RISKS);
        let id = id(&mut attribute, &function.signature.ident);
        Self::complete(attribute, function, id, side_effect, risk)
    }

    /// Reads the keys that mean the same on a function and on a view's method.
    pub fn complete(
        mut attribute: Attribute<'_>,
        function: &Function,
        id: Option<String>,
        side_effect: Option<Word>,
        risk: Option<Word>,
    ) -> Self {
        let contract = Self {
            side_effect,
            risk,
            id,
            title: attribute.string("title"),
            version: attribute.string("version"),
            description: description(&mut attribute, function),
            expose: attribute.words("expose", &SURFACES),
            tags: attribute.strings("tags"),
            scope: attribute.string("scope"),
            network: attribute.word("network", &NETWORKS),
            approval: attribute.word("approval", &GATES),
            ungated: attribute.string("ungated"),
            summary: attribute.parsed("summary", Summary::parse),
            timeout_ms: attribute.parsed("timeout", |text| milliseconds(&text.value())),
            idempotent: attribute.flag("idempotent"),
            idempotency_key: attribute
                .parsed("idempotency_key", |text| Field::parse(&text.value(), text.span())),
            retry: attribute.integer("retry", 0..=u32::MAX),
            max_output_bytes: attribute.integer("max_output_bytes", 1..=u32::MAX),
            validate: attribute.path("validate"),
            preview: attribute.path("preview"),
            handle: attribute.name("handle").unwrap_or_else(|| function.signature.ident.clone()),
        };
        contract.check_agreement(&mut attribute);
        contract
    }

    fn check_agreement(&self, attribute: &mut Attribute<'_>) {
        let repeats_safely = self.idempotent.unwrap_or(!attribute.lacks("idempotent"));
        let mut refuse = |key, message: &str| {
            let entry = attribute.written(key);
            attribute.problems.at(entry, message);
        };
        if let Some(Word(effect)) = self.side_effect
            && !matches!(effect, "none" | "read")
            && self.retry.is_some_and(|retries| retries > 0)
            && !repeats_safely
        {
            let advice = "add `idempotent` if running it twice is safe, or remove `retry`";
            refuse("retry", &format!("a retry could repeat this {effect:?} effect; {advice}"));
        }
        if (self.side_effect, self.network) == (Some(Word("external")), Some(Word("forbidden"))) {
            refuse(
                "network",
                "an \"external\" effect reaches another system; remove `network` or change `side_effect`",
            );
        }
        if self.ungated.is_some() && self.approval.is_some() {
            refuse(
                "ungated",
                "`ungated` waives the gate that `approval` raises; remove one of them",
            );
        }
    }

    /// The input fields that it names.
    pub fn fields(&self) -> impl Iterator<Item = &Field> {
        self.summary.iter().flat_map(|summary| &summary.fields).chain(&self.idempotency_key)
    }

    /// An expression for the runtime's `Stated`.
    pub fn stated(&self, runtime: &Ident) -> TokenStream {
        fn bare(value: Option<impl ToTokens>) -> Option<TokenStream> {
            value.map(ToTokens::into_token_stream)
        }
        fn some(value: Option<impl ToTokens>) -> Option<TokenStream> {
            value.map(|value| quote!(::core::option::Option::Some(#value)))
        }
        let member = |kind: &str, word: Word| {
            let (kind, variant) = (Ident::new(kind, Span::call_site()), word.variant());
            quote!(::#runtime::contract::#kind::#variant)
        };
        let surfaces = self.expose.iter().map(|word| member("Surface", *word));
        let tags = &self.tags;

        let fields = [
            ("id", bare(self.id.as_ref())),
            ("title", some(self.title.as_ref())),
            ("version", some(self.version.as_ref())),
            ("description", self.description.clone()),
            ("side_effect", self.side_effect.map(|word| member("SideEffect", word))),
            ("risk", self.risk.map(|word| member("Risk", word))),
            ("expose", Some(quote!(&[#(#surfaces),*]))),
            ("tags", Some(quote!(&[#(#tags),*]))),
            ("scope", some(self.scope.as_ref())),
            ("network", self.network.map(|word| member("Network", word))),
            ("approval", self.approval.map(|word| member("Gate", word))),
            ("ungated", some(self.ungated.as_ref())),
            ("summary", some(self.summary.as_ref().map(|summary| &summary.template))),
            ("timeout_ms", some(self.timeout_ms)),
            ("idempotent", bare(self.idempotent)),
            ("idempotency_key", some(self.idempotency_key.as_ref().map(|field| &field.property))),
            ("retry", bare(self.retry)),
            ("max_output_bytes", some(self.max_output_bytes.map(|bytes| bytes as usize))),
        ];
        let fields = fields.into_iter().filter_map(|(name, value)| {
            let name = Ident::new(name, Span::call_site());
            value.map(|value| quote!(#name: #value))
        });
        quote!(::#runtime::__private::Stated { #(#fields,)* ..::#runtime::__private::Stated::ABSENT })
    }
}

fn required(attribute: &mut Attribute<'_>, key: &str, vocabulary: &Vocabulary) -> Option<Word> {
    if attribute.lacks(key) {
        let message =
            format!("`{key}` is required; add `{key} = …` with {}", vocabulary.choices("\""));
        attribute.problems.push(syn::Error::new(Span::call_site(), message));
    }
    attribute.word(key, vocabulary)
}

fn id(attribute: &mut Attribute<'_>, function: &Ident) -> Option<String> {
    if !attribute.lacks("id") {
        return attribute.parsed("id", |text| check_id(&text.value()).map(|()| text.value()));
    }
    let name = function.unraw().to_string();
    if let Err(fault) = check_id(&name) {
        attribute
            .problems
            .at(function, format!("{fault}; rename the function or add `id = \"…\"`"));
    }
    Some(name)
}

fn description(attribute: &mut Attribute<'_>, function: &Function) -> Option<TokenStream> {
    if !attribute.lacks("description") {
        return attribute.string("description").map(ToTokens::into_token_stream);
    }
    let docs = Docs::of(&function.attributes);
    if docs.is_none() {
        attribute.problems.at(
            &function.signature.ident,
            "a capability needs a description for the model; add a doc comment or `description = \"…\"`",
        );
    }
    docs.map(ToTokens::into_token_stream)
}
