//! From grants to entries of the catalogue.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Value, json};

use super::link::{Link, Origin};
use super::relay::Relay;
use super::{Grant, Pins, Provenance};
use crate::catalogue::Entry;
use crate::contract::{Route, Terms};
use crate::governance::{Attachment, Settings};
use crate::schema::{InputSchema, OutputSchema, SchemaError};
use crate::{BuildError, Contract, Gate, Governance, SideEffect};

/// Grants that share an executor.
pub(crate) struct Admission {
    source: Source,
    grants: Vec<Grant>,
}

enum Source {
    Pinned { origin: String, pins: Result<Pins, String> },
    Fallback(Route),
}

impl Governance {
    /// Admits chosen tools of another server, or of a page, under the name `origin`.
    ///
    /// `pins` is the committed file that `cargo capability pin` writes: pass it with `include_str!`. A tool is
    /// offered only while the origin is [connected](crate::Runtime::connect) and its live definition matches its pin.
    pub fn admit(
        mut self,
        origin: impl Into<String>,
        pins: &str,
        grants: impl IntoIterator<Item = Grant>,
    ) -> Self {
        let pins = Pins::read(pins.as_bytes()).map_err(|error| error.to_string());
        self.outside.push(Admission {
            source: Source::Pinned { origin: origin.into(), pins },
            grants: grants.into_iter().collect(),
        });
        self
    }

    /// Allows operations on the `dom` or `visual` route, which are otherwise all denied.
    pub fn grant_fallback(mut self, route: Route, grants: impl IntoIterator<Item = Grant>) -> Self {
        self.outside.push(Admission {
            source: Source::Fallback(route),
            grants: grants.into_iter().collect(),
        });
        self
    }
}

/// The entry for each grant, with the rules to attach to it. `origins` gets each source, by its name or route.
pub(crate) fn admit(
    admissions: Vec<Admission>,
    settings: &Settings,
    origins: &mut BTreeMap<String, Arc<Origin>>,
    problems: &mut BuildError,
) -> Vec<(Entry, Vec<Attachment>)> {
    let mut admitted = Vec::new();
    for Admission { source, grants } in admissions {
        let name = match source.name() {
            Ok(name) => name,
            Err(problem) => {
                problems.add(problem);
                continue;
            }
        };
        let origin = origins.entry(name.to_owned()).or_default();
        for Grant { name: tool, terms, attached } in grants {
            let entry = source.contract(&tool, terms).and_then(|contract| {
                let pin = contract.terms().outside.as_ref().map(|provenance| provenance.pin);
                let link = Arc::new(Link::new(origin, tool.clone(), pin));
                let relay = Relay::new(&link, contract.terms(), settings);
                Ok(Entry { link: Some(link), ..Entry::new(contract, Box::new(relay), settings)? })
            });
            match entry {
                Ok(entry) => admitted.push((entry, attached)),
                Err(problem) => problems.add(format!("`{tool}` of `{name}`: {problem}")),
            }
        }
    }
    admitted
}

impl Source {
    fn name(&self) -> Result<&str, String> {
        match self {
            Self::Fallback(Route::Structured) => {
                Err("`grant_fallback` takes `Route::Dom` or `Route::Visual`".into())
            }
            Self::Fallback(route) => Ok(route.as_str()),
            Self::Pinned { origin, .. } if origin.is_empty() || origin.parse::<Route>().is_ok() => {
                Err(format!("an origin cannot be called {origin:?}; name the server or page"))
            }
            Self::Pinned { origin, pins: Err(problem) } => {
                Err(format!("the file of pins for `{origin}` {problem}"))
            }
            Self::Pinned { origin, .. } => Ok(origin),
        }
    }

    fn contract(&self, name: &str, mut terms: Terms) -> Result<Contract, String> {
        if terms
            .ungated
            .as_ref()
            .is_some_and(|reason| reason.trim().is_empty() || terms.approval != Gate::None)
        {
            return Err("`ungated` needs a reason, and cannot go with `approval`".into());
        }
        if terms.max_output_bytes == Some(0) || terms.timeout.is_some_and(|it| it.is_zero()) {
            return Err("a `max_output_bytes` or `timeout` of zero lets no call succeed".into());
        }
        if matches!(terms.side_effect, SideEffect::LocalState | SideEffect::Navigation)
            && !matches!(self, Self::Fallback(_))
        {
            return Err(format!(
                "`{}` is the effect of a view's action; choose another",
                terms.side_effect
            ));
        }
        let (input, output) = match self {
            Self::Fallback(route) => {
                check_id(name)?;
                terms.id = format!("{route}:{name}");
                fill(&mut terms.description, || format!("{name}, on the {route} route."));
                // Only the host knows what describes its targets, so any object passes and policies judge it.
                (json!({"type": "object", "additionalProperties": {}}), None)
            }
            Self::Pinned { origin, pins } => {
                let pinned =
                    pins.as_ref().ok().and_then(|pins| pins.definition(name).zip(pins.pin(name)));
                let (definition, pin) = pinned
                    .ok_or("it is not pinned; run `cargo capability pin` with `--tool` for it")?;
                fill(&mut terms.id, || format!("{origin}_{name}"));
                check_id(&terms.id)
                    .map_err(|problem| format!("{problem}; set one with `Grant::id`"))?;
                fill(&mut terms.description, || {
                    definition["description"].as_str().unwrap_or_default().to_owned()
                });
                if terms.description.trim().is_empty() {
                    return Err("it has no description; give one with `Grant::description`".into());
                }
                let claim = |member| Some((member, definition.get(member)?.clone()));
                let mut claims: Value =
                    ["title", "description", "annotations"].into_iter().filter_map(claim).collect();
                claims.sort_all_objects();
                terms.outside =
                    Some(Provenance { origin: origin.clone(), name: name.to_owned(), pin, claims });
                (definition["inputSchema"].clone(), definition.get("outputSchema").cloned())
            }
        };
        let unusable = |side: &str, errors: Vec<SchemaError>| {
            format!(
                "{side} schema: {}",
                errors.iter().map(ToString::to_string).collect::<Vec<_>>().join("; ")
            )
        };
        let input = InputSchema::from_json(input).map_err(|errors| unusable("input", errors))?;
        let output = OutputSchema::from_json(output.unwrap_or_else(|| json!({})))
            .map_err(|errors| unusable("output", errors))?;
        Ok(Contract::new(terms, input, output))
    }
}

fn fill(text: &mut String, default: impl FnOnce() -> String) {
    if text.is_empty() {
        *text = default();
    }
}

fn check_id(id: &str) -> Result<(), String> {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
    if id.len() <= 64
        && id.starts_with(|first: char| first.is_ascii_alphabetic())
        && id.bytes().all(allowed)
    {
        return Ok(());
    }
    Err(format!(
        "{id:?} is not an id, which is a letter and then up to 63 letters, digits, `_` or `-`"
    ))
}
