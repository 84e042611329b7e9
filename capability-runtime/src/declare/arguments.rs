//! A decoded input on its way into a function, one parameter at a time.

use std::any::Any;
use std::vec;

use super::input::Packing;
use super::parameter::mismatch;
use crate::handler::Input;
use crate::{Call, Result};

/// What comes after the last value. No parameter has this type, so asking for too many is a mismatch.
struct Exhausted;

/// The values for one run.
pub struct Arguments {
    pub(super) call: Call,
    /// Kept apart from `several` so that the usual case allocates nothing.
    lone: Option<Input>,
    several: vec::IntoIter<Input>,
}

impl Arguments {
    pub(super) fn new(input: Input, packing: Option<&Packing>, call: &Call) -> Result<Self> {
        let (lone, several) = match packing {
            None => (Some(input), Vec::new()),
            Some(packing) => (None, (packing.unpack)(input).ok_or_else(mismatch)?),
        };
        Ok(Self { call: call.clone(), lone, several: several.into_iter() })
    }

    pub(super) fn next(&mut self) -> Box<dyn Any> {
        self.lone.take().or_else(|| self.several.next()).unwrap_or_else(|| Box::new(Exhausted))
    }
}

/// The same values, borrowed for `validate` or `preview`.
pub struct Lent<'a> {
    pub(super) call: &'a Call,
    values: vec::IntoIter<&'a (dyn Any + Send + Sync)>,
}

impl<'a> Lent<'a> {
    pub(super) fn new(input: &'a Input, packing: Option<&Packing>, call: &'a Call) -> Result<Self> {
        let values = match packing {
            None => vec![&**input],
            Some(packing) => (packing.lend)(input).ok_or_else(mismatch)?,
        };
        Ok(Self { call, values: values.into_iter() })
    }

    pub(super) fn next(&mut self) -> &'a dyn Any {
        self.values.next().unwrap_or(&Exhausted)
    }
}
