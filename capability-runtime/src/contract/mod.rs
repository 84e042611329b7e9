//! What a capability promises: its terms, its schemas and the hash of both.

mod terms;
mod vocabulary;

pub use terms::Terms;
pub use vocabulary::{Gate, Network, Risk, Route, SideEffect, Surface, Surfaces};

use std::sync::Arc;

use serde_json::Value;

use crate::Digest;
use crate::schema::{InputSchema, OutputSchema};

/// The declared behaviour of one capability.
#[derive(Debug)]
pub struct Contract {
    terms: Terms,
    input: InputSchema,
    output: Arc<OutputSchema>,
    hash: Digest,
    tool_name: String,
    view: Option<String>,
    route: Route,
}

/// The view in the id of an observation or action, such as `view:invoices.pending.sort`.
pub(crate) fn view_of(id: &str) -> Option<&str> {
    Some(id.strip_prefix("view:")?.rsplit_once('.')?.0)
}

impl Contract {
    pub(crate) fn new(terms: Terms, input: InputSchema, output: OutputSchema) -> Self {
        let hash = definition_hash(&terms, input.stable(), output.stable());
        let view = view_of(&terms.id).map(str::to_owned);
        let tool_name =
            if view.is_some() { terms.id.replace([':', '.'], "_") } else { terms.id.clone() };
        Self {
            route: Route::of(&terms.id),
            terms,
            input,
            output: Arc::new(output),
            hash,
            tool_name,
            view,
        }
    }

    /// This capability as `view` shows it to a model.
    pub(crate) fn offered(
        &self,
        view: &str,
        tool_name: &str,
        terms: Terms,
        input: InputSchema,
    ) -> Self {
        // Two views may offer one capability under different names, and surfaces cache definitions by hash.
        let definition = definition_hash(&terms, input.stable(), self.output.stable());
        Self {
            hash: Digest::of(format!("{tool_name} {definition}").as_bytes()),
            terms,
            input,
            output: Arc::clone(&self.output),
            tool_name: tool_name.to_owned(),
            view: Some(view.to_owned()),
            route: self.route,
        }
    }

    /// The audit identity, manifest key and policy key.
    pub fn id(&self) -> &str {
        &self.terms.id
    }

    /// The name under which models see it.
    pub fn tool_name(&self) -> &str {
        &self.tool_name
    }

    /// The id of the view that must be mounted to reach it. A domain capability has none.
    pub fn view(&self) -> Option<&str> {
        self.view.as_deref()
    }

    /// Whether it is a declared contract, or an operation that is granted on a fallback route.
    pub fn route(&self) -> Route {
        self.route
    }

    /// What a call does to the world.
    pub fn side_effect(&self) -> SideEffect {
        self.terms.side_effect
    }

    /// How much harm a wrong call can do.
    pub fn risk(&self) -> Risk {
        self.terms.risk
    }

    /// Whether it carries `tag`.
    pub fn has_tag(&self, tag: &str) -> bool {
        self.terms.tags.iter().any(|own| own == tag)
    }

    /// Whether it lists `surface`.
    pub fn is_exposed_on(&self, surface: Surface) -> bool {
        self.terms.expose.contains(&surface)
    }

    /// Everything else that its declaration says.
    pub fn terms(&self) -> &Terms {
        &self.terms
    }

    /// What it accepts.
    pub fn input(&self) -> &InputSchema {
        &self.input
    }

    /// What it returns.
    pub fn output(&self) -> &OutputSchema {
        &self.output
    }

    /// The hash of the terms and both schemas. An approval covers one such definition.
    pub fn hash(&self) -> Digest {
        self.hash
    }
}

pub(crate) fn definition_hash(terms: &Terms, input: &Value, output: &Value) -> Digest {
    // No `..`: a new term does not compile until the hash covers it.
    let Terms {
        id,
        title,
        version,
        description,
        side_effect,
        risk,
        expose,
        tags,
        scope,
        network,
        approval,
        ungated,
        summary,
        validates,
        previews,
        timeout,
        idempotent,
        idempotency_key,
        retry,
        max_output_bytes,
        outside,
    } = terms;
    let mut definition = serde_json::json!({
        "id": id, "title": title, "version": version, "description": description, "side_effect": side_effect,
        "risk": risk, "expose": expose, "tags": tags, "scope": scope, "network": network, "approval": approval,
        "ungated": ungated, "summary": summary, "validates": validates, "previews": previews,
        "timeout_ms": timeout.map(|timeout| timeout.as_millis().to_string()), "idempotent": idempotent,
        "idempotency_key": idempotency_key, "retry": retry, "max_output_bytes": max_output_bytes,
        "input": input, "output": output,
    });
    if let Some(outside) = outside {
        definition["outside"] = serde_json::json!(outside);
    }
    // Key order would otherwise depend on whether any dependency turns on serde_json's `preserve_order`.
    definition.sort_all_objects();
    Digest::of(definition.to_string().as_bytes())
}
