//! The ways in which one schema can take a value that another refuses.

/// A reason to think that our schema takes a value which theirs refuses.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Gap {
    /// Where, from the schemas compared: `.rows[].id`.
    pub(super) path: String,
    pub(super) subject: Subject,
    /// What each side says about the subject.
    pub(super) ours: String,
    pub(super) theirs: String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Subject {
    /// Whether a field is absent, optional or required.
    Presence,
    Type,
    /// The members of an enum.
    Values,
    /// A variant of a union, by its label.
    Variant(String),
    /// Theirs is marked secret and ours is not.
    Secret,
    /// A bound or another restriction.
    Keyword(String),
    /// Something whose effect cannot be worked out.
    Unanalysed(String),
}

pub(super) const ABSENT: &str = "absent";
pub(super) const OPTIONAL: &str = "optional";
pub(super) const REQUIRED: &str = "required";
pub(super) const MARKED: &str = "secret";
pub(super) const UNMARKED: &str = "not secret";
pub(super) const UNSET: &str = "unset";

impl Gap {
    pub(super) fn new(
        subject: Subject,
        ours: impl Into<String>,
        theirs: impl Into<String>,
    ) -> Self {
        Self { path: String::new(), subject, ours: ours.into(), theirs: theirs.into() }
    }

    /// A gap with nothing to show for either side.
    pub(super) fn unanalysed(what: &str) -> Self {
        Self::new(Subject::Unanalysed(what.into()), "", "")
    }

    pub(super) fn too_complex() -> Self {
        Self::unanalysed("a schema that is malformed, too complex or has a $ref that leads nowhere")
    }

    pub(super) fn under(mut self, step: &str) -> Self {
        self.path.insert_str(0, step);
        self
    }
}
