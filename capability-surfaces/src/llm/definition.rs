//! Tool definitions: one prepared for each contract, and the list that a request carries.

use std::borrow::Borrow;

use capability_runtime::Contract;
use serde_json::value::{RawValue, to_raw_value};

use super::projection::{self, Allowance, Inverse, Obstacle, Ordered, Size};
use super::{Provider, wire};

/// A contract as one provider is shown it.
pub(super) struct Definition {
    has_effect: bool,
    loose: Box<RawValue>,
    /// `None` for a provider that has no strict mode.
    strict: Option<Result<Strict, Obstacle>>,
}

struct Strict {
    json: Box<RawValue>,
    size: Size,
    inverse: Option<Inverse>,
}

impl Definition {
    pub fn new(provider: Provider, contract: &Contract) -> Self {
        // The stable schema is the manifest's, and has no default that differs between processes.
        let schema = contract.input().stable();
        let has_effect = !contract.side_effect().is_read_only();
        let write = |schema, strict| {
            let (name, description) = (contract.tool_name(), &contract.terms().description);
            raw(&Ordered::new(&wire::definition(provider, name, description, schema, strict)))
        };
        let strict = projection::strict(provider, schema, has_effect).map(|projected| {
            projected.map(|projection::Strict { schema, size, inverse }| Strict {
                json: write(schema, true),
                size,
                inverse,
            })
        });
        Self { has_effect, loose: write(projection::loose(provider, schema), false), strict }
    }

    /// What takes the provider's arguments back to the contract's, where they differ.
    ///
    /// Only OpenAI's projection has one, and there a tool is strict or not whatever is listed beside it.
    pub fn inverse(&self) -> Option<&Inverse> {
        self.strict.as_ref()?.as_ref().ok()?.inverse.as_ref()
    }
}

/// The JSON array of these definitions.
pub(super) fn list(provider: Provider, tools: &[impl Borrow<Definition>]) -> Box<RawValue> {
    let chosen = tools.iter().zip(choose(provider, tools)).map(|(tool, strict)| {
        strict.and_then(Result::ok).map_or(&tool.borrow().loose, |strict| &strict.json)
    });
    raw(&chosen.collect::<Vec<_>>())
}

/// Which tools of one request are strict. Those with an effect draw first on the provider's allowance.
fn choose(
    provider: Provider,
    tools: &[impl Borrow<Definition>],
) -> Vec<Option<Result<&Strict, &Obstacle>>> {
    let mut chosen: Vec<_> =
        tools.iter().map(|tool| tool.borrow().strict.as_ref().map(Result::as_ref)).collect();
    let Some(mut allowance) = Allowance::of(provider) else { return chosen };
    for has_effect in [true, false] {
        for (tool, choice) in tools.iter().zip(&mut chosen) {
            if let Some(Ok(strict)) = choice
                && tool.borrow().has_effect == has_effect
                && let Err(spent) = allowance.draw(&strict.size)
            {
                *choice = Some(Err(spent));
            }
        }
    }
    chosen
}

fn raw(json: &impl serde::Serialize) -> Box<RawValue> {
    // JSON values always serialize.
    to_raw_value(json).unwrap_or_default()
}

/// The JSON array that [`Conversation::tools`](super::Conversation::tools) gives for these contracts.
pub fn definitions<'a>(
    provider: Provider,
    contracts: impl IntoIterator<Item = &'a Contract>,
) -> Box<RawValue> {
    let tools: Vec<_> = contracts.into_iter().map(|it| Definition::new(provider, it)).collect();
    list(provider, &tools)
}

/// Why a provider is not asked to hold the model to a tool's schema. Its calls are validated all the same.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NotStrict {
    /// The capability's id.
    pub capability: String,
    /// The part of the input at fault, such as `/lines/*/meta`. It is empty for the input as a whole.
    pub path: String,
    /// What is in the way, and what to write instead.
    pub reason: String,
}

/// The tools that are not strict when these contracts are listed together. Gemini has no strict mode, and so none.
pub fn not_strict<'a>(
    provider: Provider,
    contracts: impl IntoIterator<Item = &'a Contract>,
) -> Vec<NotStrict> {
    let (ids, tools): (Vec<_>, Vec<_>) =
        contracts.into_iter().map(|it| (it.id(), Definition::new(provider, it))).unzip();
    let findings = ids.into_iter().zip(choose(provider, &tools)).filter_map(|(id, choice)| {
        let Obstacle { path, reason } = choice?.err()?;
        Some(NotStrict {
            capability: id.to_owned(),
            path: path.clone(),
            reason: reason.to_string(),
        })
    });
    findings.collect()
}
