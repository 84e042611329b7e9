//! Makes sure that each `validator` and `garde` rule in a type is one that will run.

use std::collections::HashSet;

use serde_json::Value;

use super::bundle::Bundle;
use super::subschemas::{Step, children, properties};
use super::{Built, none_of};
use crate::schema::SchemaError;
use crate::schema::facts::{Fact, Facts, Note, Reach};

/// What is needed to run a type's rules, and to say where one is broken.
#[derive(Debug, Default)]
pub(in crate::schema) struct Ruled {
    /// Whether any are known of. A transparent or flattened type without the prelude's derive may have more.
    pub has_rules: bool,
    /// Each field that serde renames, with its name in JSON. The libraries know only the first.
    pub renamed: Vec<(&'static str, String)>,
}

/// `validates` says that the application has a function in which to run rules that need a context.
pub(super) fn check(bundle: &Bundle, facts: &Facts, validates: bool) -> Built<Ruled> {
    let (ruled, errors, followed) = Default::default();
    let mut search = Search { bundle, facts, validates, ruled, errors, followed };
    search.visit(&bundle.root, Reach::Fields, &mut String::new());
    search.errors.dedup();
    none_of(search.errors).map(|()| search.ruled)
}

struct Search<'a> {
    bundle: &'a Bundle,
    facts: &'a Facts,
    validates: bool,
    ruled: Ruled,
    errors: Vec<SchemaError>,
    followed: HashSet<(&'a str, Reach)>,
}

impl<'a> Search<'a> {
    /// `reach` is how the rules in what holds `schema` are reached.
    fn visit(&mut self, schema: &'a Value, mut reach: Reach, path: &mut String) {
        for note in self.facts.on(schema) {
            let problem = self.problem(note, &mut reach);
            self.errors.extend(problem.map(|problem| SchemaError::new(path, problem)));
        }
        for (name, field) in properties(schema) {
            for note in self.facts.on(field) {
                if let Fact::Renamed(in_rust) = note.fact {
                    self.ruled.renamed.push((in_rust, name.clone()));
                }
            }
        }
        if let Some((name, target)) = Bundle::reference(schema).zip(self.bundle.target(schema))
            && self.followed.insert((name, reach))
        {
            self.visit(target, reach, path);
        }
        let length = path.len();
        for (step, child) in children(schema) {
            step.extend(path);
            // Nothing goes through a map's keys.
            self.visit(child, if step == Step::Probe { Reach::Nothing } else { reach }, path);
            path.truncate(length);
        }
    }

    fn problem(&mut self, Note { site, fact }: &Note, reach: &mut Reach) -> Option<String> {
        if let Fact::Derived(Reach::Library) | Fact::Field(Reach::Library) | Fact::Rule(..) = fact {
            self.ruled.has_rules = true;
        }
        let needs_context = || {
            (!self.validates).then(|| {
                format!(
                    "the rules of `{site}` need a context that only the application has; give the \
                     context a `Default`, or for an input run them in a `validate` function"
                )
            })
        };
        match (fact, *reach) {
            (Fact::Field(Reach::NeedsContext), Reach::Fields) => {
                *reach = Reach::Library;
                needs_context()
            }
            (Fact::Field(inner), Reach::Fields) => {
                *reach = *inner;
                None
            }
            (Fact::Rule(rule, Reach::Nothing), _) => Some(format!(
                "`{rule}` on `{site}` would never run; derive `Validate` for the type"
            )),
            (Fact::Rule(..), Reach::Library) => None,
            (Fact::Rule(_, Reach::NeedsContext), _) => needs_context(),
            (Fact::Rule(rule, _), Reach::Nothing) => Some(format!(
                "`{rule}` on `{site}` would never run, because nothing goes through the type that \
                 holds it; derive that type's `JsonSchema` from `capability_runtime::prelude`, or \
                 implement `Validate` for it"
            )),
            _ => None,
        }
    }
}
