//! One method of a view.

use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};
use quote::{ToTokens, format_ident};
use syn::ext::IdentExt as _;
use syn::{FnArg, Meta, TraitItemFn};

use super::contract::View;
use super::mechanics;
use super::reference::Reference;
use crate::attribute::{Attribute, Key, Vocabulary, Word, check_id};
use crate::capability::contract::{Contract, RISKS};
use crate::capability::function::{Callable, Function, Parameter};
use crate::problems::Problems;

const ACTION_KEYS: &[Key] = &[
    ("side_effect", r#"side_effect = "local_state""#),
    ("idempotent", "idempotent"),
    ("risk", r#"risk = "low""#),
    ("description", r#"description = "What the model reads.""#),
    ("title", r#"title = "Sort the table""#),
    ("version", r#"version = "2""#),
    ("approval", r#"approval = "confirm""#),
    ("summary", r#"summary = "Sort by {column}""#),
    ("timeout", r#"timeout = "5s""#),
    ("max_output_bytes", "max_output_bytes = 65536"),
];
const OBSERVATION_KEYS: &[Key] = ACTION_KEYS.split_at(2).1;

const EFFECTS: Vocabulary =
    Vocabulary { noun: "a view action's effect", words: &["local_state", "navigation"] };
const ROLES: [&str; 3] = ["observation", "action", "reference"];

pub struct Method {
    /// Its signature without `self`.
    pub function: Function,
    pub role: Role,
}

pub enum Role {
    /// An observation or action.
    Own(Box<Contract>, Vec<Parameter>),
    Reference(Reference),
}

impl Method {
    /// Reads the method, and takes off it what only this macro understands.
    pub fn take(method: &mut TraitItemFn, view: &View, problems: &mut Problems) -> Option<Self> {
        let marked = take_role(method, problems);
        let mut function = Function {
            attributes: method.attrs.clone(),
            visibility: view.visibility.clone(),
            signature: method.sig.clone(),
            body: Group::new(Delimiter::Brace, TokenStream::new()).into(),
        };
        let inputs = std::mem::take(&mut function.signature.inputs).into_iter();
        function.signature.inputs = inputs.filter(|it| matches!(it, FnArg::Typed(_))).collect();
        for input in &mut method.sig.inputs {
            if let FnArg::Typed(input) = input {
                input.attrs.retain(|attribute| !crate::attribute::is_doc(attribute));
            }
        }

        let (role, keys) = marked?;
        check_shape(method, role, problems);
        let Callable::Yes(parameters) = function.check(problems) else { return None };
        let role = if role == "reference" {
            Role::Reference(Reference::read(keys, &function, problems)?)
        } else {
            refuse_mechanics(&function, &parameters, role, problems);
            Role::Own(Box::new(contract(keys, &function, role, view, problems)), parameters)
        };
        Some(Self { function, role })
    }

    pub fn name(&self) -> String {
        self.function.signature.ident.unraw().to_string()
    }
}

fn take_role(
    method: &mut TraitItemFn,
    problems: &mut Problems,
) -> Option<(&'static str, TokenStream)> {
    let mut marks = Vec::new();
    method.attrs.retain(|attribute| {
        let role = ROLES.into_iter().find(|role| attribute.path().is_ident(role));
        marks.extend(role.map(|role| (role, attribute.meta.clone())));
        role.is_none()
    });
    match marks.as_slice() {
        [(role, Meta::Path(_))] => Some((role, TokenStream::new())),
        [(role, Meta::List(list))] => Some((role, list.tokens.clone())),
        _ => {
            problems.at(
                &method.sig.ident,
                "each method of a view is declared once; give it one of `#[observation]`, `#[action(…)]` and `#[reference(…)]`",
            );
            None
        }
    }
}

fn check_shape(method: &TraitItemFn, role: &str, problems: &mut Problems) {
    let signature = &method.sig;
    let receiver = signature.receiver().map(|it| it.to_token_stream().to_string().replace(' ', ""));
    match (receiver.as_deref(), role) {
        (Some("&self"), _) | (Some("&mutself"), "action") => {}
        (_, "action") => problems.at(&signature.ident, "an action takes `&mut self` or `&self`"),
        _ => problems.at(&signature.ident, "only an action changes the view; take `&self`"),
    }
    if let Some(keyword) = signature.asyncness {
        problems.at(keyword, "a view's method runs on the UI's thread and cannot wait; remove `async`, and put slow work in a domain capability");
    }
    if let Some(body) = &method.default {
        problems.at(body, "a default body would hide a missing binding; write `;` in its place");
    }
    if let Some(cfg) = method.attrs.iter().find(|attribute| attribute.path().is_ident("cfg")) {
        problems.at(cfg, "a view has one contract; put `#[cfg]` on the whole trait");
    }
}

fn refuse_mechanics(
    function: &Function,
    parameters: &[Parameter],
    role: &str,
    problems: &mut Problems,
) {
    let name = &function.signature.ident;
    let find = if role == "action" { mechanics::in_verb } else { mechanics::in_noun };
    let in_name = find(&name.unraw().to_string()).map(|word| (name.to_token_stream(), word));
    let in_parameter = || {
        parameters.iter().find_map(|parameter| {
            let word = mechanics::in_noun(parameter.name.as_deref()?)?;
            Some((parameter.pattern.to_token_stream(), word))
        })
    };
    if let Some((place, word)) = in_name.or_else(in_parameter) {
        problems.at(place, mechanics::refusal(word));
    }
}

fn contract(
    keys: TokenStream,
    function: &Function,
    role: &str,
    view: &View,
    problems: &mut Problems,
) -> Contract {
    let method = &function.signature.ident;
    let known = if role == "action" { ACTION_KEYS } else { OBSERVATION_KEYS };
    let mut attribute = Attribute::parse(without_mechanics(keys, problems), known, problems);
    if role == "action" && attribute.lacks("side_effect") {
        let message = format!(
            "`side_effect` is required; add `side_effect = …` with {}",
            EFFECTS.choices("\"")
        );
        attribute.problems.at(method, message);
    }
    let side_effect = match role {
        "action" => attribute.parsed("side_effect", |text| effect(&text.value())),
        _ => Some(Word("read")),
    };
    let risk = attribute.word("risk", &RISKS).or(Some(Word("low")));
    let id = view.id.as_ref().map(|view| format!("view:{view}.{}", method.unraw()));
    if let Some(Err(fault)) = id.as_ref().map(|id| check_id(&id.replace([':', '.'], "_"))) {
        attribute
            .problems
            .at(method, format!("as a tool's name, {fault}; rename the method or the view"));
    }

    let mut contract = Contract::complete(attribute, function, id, side_effect, risk);
    contract.expose.clone_from(&view.expose);
    contract.handle = handle(&view.name, method);
    contract
}

fn effect(written: &str) -> Result<Word, String> {
    match written {
        "prepare" | "write" | "destructive" | "external" => Err(format!(
            "{written:?} is a domain effect, and a view action only changes the screen; write {}, or declare a `#[capability]` and offer it with `#[reference]`",
            EFFECTS.choices("\"")
        )),
        "none" | "read" => {
            Err("an action changes the screen; to read it, write `#[observation]`".to_owned())
        }
        _ => match mechanics::in_verb(written) {
            Some(word) => Err(mechanics::refusal(word)),
            None => EFFECTS.find(written, "\""),
        },
    }
}

/// Reports entries such as `selector = "#save"`, which would otherwise only be unknown keys.
fn without_mechanics(keys: TokenStream, problems: &mut Problems) -> TokenStream {
    let tokens: Vec<_> = keys.into_iter().collect();
    let is_comma = |token: &TokenTree| matches!(token, TokenTree::Punct(p) if p.as_char() == ',');
    let entries = tokens.split_inclusive(is_comma).filter(|entry| {
        let Some(TokenTree::Ident(key)) = entry.first() else { return true };
        let mechanic = mechanics::in_verb(&key.unraw().to_string());
        mechanic.map(|word| problems.at(key, mechanics::refusal(word))).is_none()
    });
    entries.flatten().cloned().collect()
}

/// `Pending` and `read_state` give `PendingReadState`.
fn handle(view: &Ident, method: &Ident) -> Ident {
    let mut name = view.unraw().to_string();
    for word in method.unraw().to_string().split('_') {
        let mut letters = word.chars();
        name.extend(letters.next().into_iter().flat_map(char::to_uppercase).chain(letters));
    }
    format_ident!("{name}", span = method.span())
}
