//! Makes sure that each `validator` and `garde` rule in a type is one that will run.

use std::collections::{BTreeMap, HashSet};

use serde_json::Value;

use super::bundle::Bundle;
use super::subschemas::{Step, children, properties, retain, walk_mut};
use super::unlisted::anywhere;
use super::{Built, none_of};
use crate::schema::SchemaError;
use crate::schema::facts::{CheckJson, Fact, Facts, Note, Reach, is_mark};

const UNREACHED: &str = "would never run, because the type is a map's key, or is generic or has no `Deserialize` and \
                         nothing leads to it; hold it in a list, or in a type that derives `JsonSchema` from \
                         `capability_runtime::prelude`";

/// What is needed to run a type's rules, and to say where one is broken.
#[derive(Debug, Default)]
pub(in crate::schema) struct Ruled {
    /// Whether any are known of. A transparent or flattened type without the prelude's derive may have more.
    pub has_rules: bool,
    /// Each field that serde renames, with its name in JSON. The libraries know only the first.
    pub renamed: Vec<(&'static str, String)>,
    /// The marks of the types that no decoded value leads to, such as the source of a `try_from`. Each such value is
    /// decoded once more, by itself.
    pub unreached: BTreeMap<String, CheckJson>,
}

impl Ruled {
    /// Takes those marks out of a schema that is shown.
    pub fn unmark(&self, mut document: Value) -> Value {
        let mut unmark = |schema: &mut Value| retain(schema, |key| !is_mark(key));
        if !self.unreached.is_empty() {
            walk_mut(&mut document, &mut unmark);
            let definitions = document.get_mut("$defs").and_then(Value::as_object_mut);
            definitions.into_iter().flatten().for_each(|(_, it)| walk_mut(it, &mut unmark));
        }
        document
    }
}

/// `validates` says that the application has a function in which to run rules that need a context.
pub(super) fn check(bundle: &Bundle, facts: &Facts, validates: bool) -> Built<Ruled> {
    if !facts
        .any(|it| is_rule(it) || matches!(it, Fact::Field(Reach::NeedsContext) | Fact::Renamed(_)))
    {
        return Ok(Ruled::default());
    }
    let (ruled, errors, followed) = Default::default();
    let mut search = Search { bundle, facts, validates, ruled, errors, followed };
    search.visit(&bundle.root, Reach::Fields, false, &mut String::new());
    search.errors.dedup();
    none_of(search.errors).map(|()| search.ruled)
}

fn is_rule(fact: &Fact) -> bool {
    matches!(fact, Fact::Derived(Reach::Library, _) | Fact::Field(Reach::Library) | Fact::Rule(..))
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
    fn visit(&mut self, schema: &'a Value, mut reach: Reach, is_key: bool, path: &mut String) {
        let mut is_whole = true;
        for note in self.facts.on(schema) {
            if let (Fact::Derived(_, Some((check, inner))), Reach::Nothing, false) =
                (&note.fact, reach, is_key)
                && anywhere(self.bundle, schema, &|it| self.facts.has(it, is_rule))
            {
                self.ruled.unreached.insert(self.facts.mark_of(note), *check);
                (reach, is_whole) = (Reach::Fields, *inner == Reach::Fields);
            }
            let problem = self.problem(note, &mut reach);
            self.errors.extend(problem.map(|problem| SchemaError::new(path, problem)));
        }
        if !is_whole {
            reach = Reach::Nothing;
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
            self.visit(target, reach, is_key, path);
        }
        let length = path.len();
        for (step, child) in children(schema) {
            step.extend(path);
            // Nothing goes through a map's keys.
            let is_key = step == Step::Probe;
            self.visit(child, if is_key { Reach::Nothing } else { reach }, is_key, path);
            path.truncate(length);
        }
    }

    fn problem(&mut self, Note { site, fact }: &Note, reach: &mut Reach) -> Option<String> {
        self.ruled.has_rules |= is_rule(fact);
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
            (Fact::Derived(Reach::Library, _), Reach::Nothing) => {
                *reach = Reach::Library;
                Some(format!("the rules of `{site}` {UNREACHED}"))
            }
            (Fact::Rule(rule, _), Reach::Nothing) => {
                Some(format!("`{rule}` on `{site}` {UNREACHED}"))
            }
            _ => None,
        }
    }
}
