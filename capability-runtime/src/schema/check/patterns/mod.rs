//! An outside tool's patterns that the linear engine does not take, such as those with look-around.
//!
//! They are matched by backtracking, on an allowance of steps for the whole value. A match that is cut short is
//! not a failed match, which `not` would turn into a pass: the whole value is refused. jsonschema's own
//! backtracking engine limits only one match, and does not count the time spent in look-around.

mod dialect;
mod machine;
mod program;

use std::cell::Cell;
use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock, Weak};

use jsonschema::json::{Json, JsonText, JsonTextNode, Node};
use jsonschema::{Keyword, ValidationError, Validator};
use jsonschema_value::LazyInstance;
use serde_json::{Map, Value, json};

use self::program::Program;
use super::rule;
use crate::schema::SchemaError;
use crate::schema::build::{Bundle, properties};
use crate::schema::text::members;
use crate::text::clip;

/// Enough to go over a megabyte of text several times.
const STEPS: usize = 10_000_000;

/// What stands in for a `pattern`, and for a `patternProperties` with its `additionalProperties`. Each holds an index.
const PATTERN: &str = "x-backtracking-pattern";
const MEMBERS: &str = "x-backtracking-members";

thread_local! {
    /// The steps that are left, or `None` once they have run out. A keyword is given nothing but its value.
    static ALLOWANCE: Cell<Option<usize>> = const { Cell::new(None) };
}

/// Runs `check`, unless its patterns need more than the allowance between them.
pub(super) fn bounded<T>(check: impl FnOnce() -> T) -> Option<T> {
    ALLOWANCE.set(Some(STEPS));
    let verdict = check();
    ALLOWANCE.take().map(|_| verdict)
}

/// Compiles a bundle's `document`. Only the patterns that need it are matched by backtracking, within [`bounded`].
pub(super) fn compile(document: &Value) -> Result<Validator<JsonText>, SchemaError> {
    let definitions = document["$defs"].as_object().cloned().into_iter().flatten().collect();
    // Wherever a part is made a document again, these definitions replace the root's.
    let mut bundle = Bundle { root: document.clone(), definitions };
    let mut found = Found::default();
    bundle.change(|schema| found.take_from(schema));
    if let Some(problem) = found.problem {
        return Err(SchemaError::new("", problem));
    }
    if !found.members.is_empty() && found.has_unevaluated {
        let problem =
            "`unevaluatedProperties` cannot go with a `patternProperties` that needs backtracking";
        return Err(SchemaError::new("", problem));
    }

    let shared = Arc::new(Shared {
        programs: found.programs,
        members: found.members,
        parts: OnceLock::new(),
    });
    let build = |schema, owner: Option<Arc<Shared>>| {
        let with = |options: rule::Options, keyword| {
            let (shared, owner) = (Arc::downgrade(&shared), owner.clone());
            options.with_keyword(keyword, move |_, index, _| {
                let index = index.as_u64().and_then(|it| it.try_into().ok()).unwrap_or(usize::MAX);
                Ok(Box::new(StandIn {
                    keyword,
                    index,
                    shared: shared.clone(),
                    _owner: owner.clone(),
                }))
            })
        };
        let options = with(with(rule::options(), PATTERN), MEMBERS);
        options.build(&bundle.document(schema)).map_err(|error| rule::invalid(&error))
    };
    let parts = found.parts.into_iter().map(|part| build(part, None)).collect::<Result<_, _>>()?;
    shared.parts.get_or_init(|| parts);
    build(bundle.root.clone(), Some(Arc::clone(&shared)))
}

/// What has been taken out of a schema.
#[derive(Default)]
struct Found {
    programs: Vec<Program>,
    members: Vec<Members>,
    /// The schemas that `members` refer to.
    parts: Vec<Value>,
    has_unevaluated: bool,
    problem: Option<String>,
}

/// Which of the parts apply to which members of an object.
struct Members {
    listed: BTreeSet<String>,
    /// The part for a key, and the one for its value if the key fits.
    patterned: Vec<(usize, usize)>,
    additional: Option<usize>,
}

impl Found {
    fn take_from(&mut self, schema: &mut Value) {
        let listed: BTreeSet<_> = properties(schema).map(|(name, _)| name.clone()).collect();
        let Value::Object(schema) = schema else { return };
        schema.retain(|keyword, _| keyword != PATTERN && keyword != MEMBERS);
        self.has_unevaluated |= schema.contains_key("unevaluatedProperties");
        self.take_pattern(schema);

        let is_linear =
            |key: &String| rule::compile(&json!({"patternProperties": {key: {}}})).is_ok();
        let keys = schema.get("patternProperties").and_then(Value::as_object);
        if keys.is_some_and(|keys| !keys.keys().all(is_linear))
            && let Some(Value::Object(keys)) = schema.remove("patternProperties")
        {
            let patterned = keys.into_iter().map(|(pattern, value)| {
                let mut key = Map::from_iter([("pattern".to_owned(), pattern.into())]);
                self.take_pattern(&mut key);
                (self.part(key.into()), self.part(value))
            });
            let patterned = patterned.collect();
            let additional = schema.remove("additionalProperties").map(|it| self.part(it));
            schema.insert(MEMBERS.to_owned(), self.members.len().into());
            self.members.push(Members { listed, patterned, additional });
        }
    }

    fn take_pattern(&mut self, schema: &mut Map<String, Value>) {
        let Some(pattern) = schema.get("pattern").and_then(Value::as_str) else { return };
        if rule::compile(&json!({"pattern": pattern})).is_ok() {
            return;
        }
        match Program::of(pattern) {
            Ok(program) => {
                schema.remove("pattern");
                schema.insert(PATTERN.to_owned(), self.programs.len().into());
                self.programs.push(program);
            }
            Err(cause) => {
                let pattern = clip(pattern, 200);
                self.problem = Some(format!("the pattern `{pattern}` cannot be read: {cause}"));
            }
        }
    }

    fn part(&mut self, schema: Value) -> usize {
        self.parts.push(schema);
        self.parts.len() - 1
    }
}

/// One for a schema and all its parts, since a recursive part would otherwise be compiled again at each depth.
struct Shared {
    programs: Vec<Program>,
    members: Vec<Members>,
    parts: OnceLock<Vec<Validator<JsonText>>>,
}

struct StandIn {
    keyword: &'static str,
    index: usize,
    shared: Weak<Shared>,
    /// Only the whole schema's keywords keep it alive. It owns those of the parts.
    _owner: Option<Arc<Shared>>,
}

impl StandIn {
    /// `None` if the allowance runs out.
    fn judge(&self, node: JsonTextNode<'_>) -> Option<bool> {
        let shared = self.shared.upgrade()?;
        let mut steps = ALLOWANCE.get()?;
        if self.keyword == PATTERN {
            let Some(text) = node.as_string() else { return Some(true) };
            let is_match = machine::is_match(shared.programs.get(self.index)?, &text, &mut steps)?;
            ALLOWANCE.set(Some(steps));
            return Some(is_match);
        }

        // Parts do not share what jsonschema remembers of a recursive schema, so they may see one value many times.
        let LazyInstance::Deferred { bytes, .. } = node.lazy_value() else { return None };
        ALLOWANCE.set(Some(steps.checked_sub(16 + bytes.len() / 8)?));
        let (rules, parts) = (shared.members.get(self.index)?, shared.parts.get()?);
        let mut buffer = Default::default();
        Some(members(node).all(|(key, value)| {
            let mut is_known = rules.listed.contains(&*key);
            rules.patterned.iter().all(|&(of_key, of_value)| {
                let fits = JsonText::with_string_node(&mut buffer, &key, |key| {
                    parts[of_key].is_valid(key)
                });
                is_known |= fits;
                !fits || parts[of_value].is_valid(value)
            }) && (is_known || rules.additional.is_none_or(|part| parts[part].is_valid(value)))
        }))
    }
}

impl<'i> Keyword<'i, JsonText> for StandIn {
    fn is_valid(&self, node: JsonTextNode<'i>) -> bool {
        self.judge(node).unwrap_or_else(|| {
            ALLOWANCE.set(None);
            false
        })
    }

    fn validate(&self, node: JsonTextNode<'i>) -> Result<(), ValidationError<'i>> {
        self.is_valid(node).then_some(()).ok_or_else(|| ValidationError::custom(self.keyword))
    }
}
