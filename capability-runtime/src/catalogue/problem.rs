//! Everything that stops a runtime from being built.

use std::fmt;

/// Every mistake that was found in the declarations and the governance, before any call.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct BuildError {
    problems: Vec<String>,
}

impl BuildError {
    /// Each mistake: where it is, what is wrong and what to write.
    pub fn problems(&self) -> &[String] {
        &self.problems
    }

    pub(crate) fn add(&mut self, problem: impl Into<String>) {
        self.problems.push(problem.into());
    }

    pub(crate) fn or<T>(self, built: T) -> Result<T, Self> {
        if self.problems.is_empty() { Ok(built) } else { Err(self) }
    }
}

impl fmt::Display for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the capabilities cannot be served:")?;
        self.problems.iter().try_for_each(|problem| write!(f, "\n  - {problem}"))
    }
}

// `main` prints the error that it returns with `Debug`.
impl fmt::Debug for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for BuildError {}
