//! Turns a panic in the application's code into a private error.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use futures_util::FutureExt as _;

use crate::error::Fault;
use crate::{Error, Result};

pub(crate) fn now<T>(code: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(code)).unwrap_or_else(|payload| Err(panicked(&*payload)))
}

pub(crate) fn later<T>(code: impl Future<Output = Result<T>>) -> impl Future<Output = Result<T>> {
    AssertUnwindSafe(code)
        .catch_unwind()
        .map(|ended| ended.unwrap_or_else(|payload| Err(panicked(&*payload))))
}

fn panicked(payload: &(dyn Any + Send)) -> Error {
    let text = payload
        .downcast_ref::<&str>()
        .copied()
        .or_else(|| payload.downcast_ref::<String>().map(String::as_str));
    Error(Fault::Panic(text.unwrap_or("no message").to_owned()))
}
