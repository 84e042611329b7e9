//! What the source says of a type, and schemars leaves out of its schema.
//!
//! The prelude's `JsonSchema` derive gives schemars a [`Note`] as a transform for each such thing. While the runtime
//! describes a type, a note marks its schema and is kept for the passes that build on it. For anyone else it does
//! nothing, so the type has the same schema as under schemars' own derive.

use std::cell::RefCell;

use schemars::Schema;
use schemars::transform::Transform;
use serde_json::Value;

use super::{Broken, SchemaFn};

/// How a mark starts. The rest is its note's index, so that schemars never takes two marks for one keyword.
const MARK: &str = "x-note-";

thread_local! {
    /// The notes so far, while the runtime describes a type on this thread.
    static NOTES: RefCell<Option<Vec<Note>>> = const { RefCell::new(None) };
}

/// Decodes one value, and gives the rules that it breaks.
pub type CheckJson = fn(&str) -> Vec<Broken>;

/// One fact, with where it is written.
#[derive(Clone)]
pub struct Note {
    /// A type or a field, such as `shop::Order.lines`.
    pub site: &'static str,
    /// What is written there.
    pub fact: Fact,
}

/// Something that the source says of a type or a field.
#[derive(Clone)]
pub enum Fact {
    /// The type has the prelude's derive, so nothing about it is unknown. Its own rules are reached so. If nothing
    /// leads to its value, this checks its JSON, and the rules inside it are then reached so.
    Derived(Reach, Option<(CheckJson, Reach)>),
    /// The field has this bound, this many `inner(…)` deep. With a reach, a library's rule says the same.
    Bound(Limit, usize, Option<Reach>),
    /// The field has a bound, in a place where schemars may never look at it.
    Expects,
    /// The type has this `validator` or `garde` rule, which no schema can state.
    Rule(&'static str, Reach),
    /// How the rules of the field's own type are reached.
    Field(Reach),
    /// The field has this name in Rust, and another in JSON.
    Renamed(&'static str),
    /// serde writes this key and value into the struct.
    Tag(&'static str, &'static str),
    /// serde takes a name that the schema does not list: this alias, or else something that is skipped.
    Unlisted(Option<&'static str>),
    /// The application's own code decodes it, and may refuse what its schema accepts.
    MayRefuse,
    /// Its constraints are only stated, and its decoder knows nothing of them.
    Stated,
    /// The application's own code writes it, and its schema is still that of its type.
    Rewritten,
    /// Its schema is another type's. It visibly holds a `Secret`, or its real type has this schema.
    Described(bool, Option<SchemaFn>),
    /// It is a flattened `Option`, with this schema.
    FlattenedOption(Option<SchemaFn>),
    /// It is `required`, and serde has a default for it.
    RequiredWithDefault,
    /// The type might be a map's key, and had this schema before it was made to look like a pattern.
    Key(Value),
}

/// A bound, as an attribute states it.
#[derive(Clone)]
#[allow(missing_docs, reason = "each is named after its attribute")]
pub enum Limit {
    MinLength(Value),
    MaxLength(Value),
    Minimum(Value),
    Maximum(Value),
    Pattern(String),
    Contains(String),
    Format(&'static str),
}

impl Limit {
    /// The attribute that states it.
    pub(super) fn name(&self) -> &'static str {
        match self {
            Self::MinLength(_) | Self::MaxLength(_) => "length",
            Self::Minimum(_) | Self::Maximum(_) => "range",
            Self::Pattern(_) => "regex",
            Self::Contains(_) => "contains",
            Self::Format("uri") => "url",
            Self::Format(format) => format,
        }
    }
}

/// How the `validator` and `garde` rules in a value get run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reach {
    /// Its type has the prelude's derive, which goes through its fields.
    Fields,
    /// Its type's `Validate` decides what to look at.
    Library,
    /// Its type's `Validate` needs a context that only the application has.
    NeedsContext,
    /// They do not.
    Nothing,
}

impl Transform for Note {
    fn transform(&mut self, schema: &mut Schema) {
        NOTES.with_borrow_mut(|notes| {
            let Some(notes) = notes else { return };
            let is_noted = schema.as_object().is_some_and(|it| it.keys().any(|key| is_mark(key)));
            let is_validated = matches!(self.fact, Fact::Derived(Reach::Library, _));
            schema.insert(keep(notes, self.clone()), true.into());
            if matches!(self.fact, Fact::Derived(..))
                && (is_noted || is_validated)
                && may_be_key(schema)
            {
                // Of a key's schema, schemars keeps only the pattern. This one leads back to the rest.
                let key = Note { site: self.site, fact: Fact::Key(schema.as_value().clone()) };
                let mark = keep(notes, key);
                schema.insert(mark.clone(), true.into());
                if schema.get("type").is_some_and(|it| it == "string") {
                    schema.insert("pattern".to_owned(), mark.into());
                }
            }
        });
    }
}

fn may_be_key(schema: &Schema) -> bool {
    let is_scalar = schema.get("type").is_some_and(|it| it == "string" || it == "integer");
    (is_scalar || schema.get("$ref").is_some()) && schema.get("enum").is_none()
}

fn keep(notes: &mut Vec<Note>, note: Note) -> String {
    notes.push(note);
    format!("{MARK}{}", notes.len() - 1)
}

pub(super) fn is_mark(keyword: &str) -> bool {
    keyword.starts_with(MARK)
}

/// The notes that the marks in one schema stand for.
pub(super) struct Facts(Vec<Note>);

impl Facts {
    /// Keeps the notes that `describe` leaves.
    pub fn gather<T>(describe: impl FnOnce() -> T) -> (T, Self) {
        struct Stop;
        impl Drop for Stop {
            fn drop(&mut self) {
                NOTES.set(None);
            }
        }
        let _even_on_a_panic = Stop;
        NOTES.set(Some(Vec::new()));
        (describe(), Self(NOTES.take().unwrap_or_default()))
    }

    /// The notes that are wanted, each with its mark.
    pub fn all(&self, is_wanted: fn(&Fact) -> bool) -> impl Iterator<Item = (String, &Note)> {
        let wanted = self.0.iter().enumerate().filter(move |(_, note)| is_wanted(&note.fact));
        wanted.map(|(index, note)| (format!("{MARK}{index}"), note))
    }

    /// Most types need few of the passes, and each is a walk over the whole schema.
    pub fn any(&self, is_wanted: fn(&Fact) -> bool) -> bool {
        self.0.iter().any(|note| is_wanted(&note.fact))
    }

    pub fn mark_of(&self, note: &Note) -> String {
        format!("{MARK}{}", self.0.element_offset(note).unwrap_or(usize::MAX))
    }

    pub fn get(&self, mark: &str) -> Option<&Note> {
        self.0.get(index(mark)?)
    }

    /// The notes on `schema`. A field's come before those of its type.
    pub fn on(&self, schema: &Value) -> impl Iterator<Item = &Note> + use<'_> {
        let keywords = schema.as_object().into_iter().flat_map(|it| it.keys());
        let mut indices: Vec<_> = keywords.filter_map(|keyword| index(keyword)).collect();
        indices.sort_unstable();
        indices.into_iter().rev().filter_map(|index| self.0.get(index))
    }

    pub fn has(&self, schema: &Value, is_wanted: impl Fn(&Fact) -> bool) -> bool {
        self.on(schema).any(|note| is_wanted(&note.fact))
    }

    pub fn add(&mut self, schema: &mut Value, site: &'static str, fact: Fact) {
        if let Some(keywords) = schema.as_object_mut() {
            keywords.insert(keep(&mut self.0, Note { site, fact }), true.into());
        }
    }
}

fn index(mark: &str) -> Option<usize> {
    mark.strip_prefix(MARK)?.parse().ok()
}
