//! How what a function returns becomes a result.

use std::any::Any;
use std::convert::Infallible;

use schemars::{JsonSchema, SchemaGenerator};
use serde::Serialize;

use super::finite;
use super::rules::{self, Erased, Rules};
use crate::call::Rich;
use crate::handler::Output;
use crate::schema::{Reach, SchemaFn};
use crate::{Content, Error, Result, log};

/// A type that a capability can give its caller.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a capability's output",
    label = "needs `Serialize` and `JsonSchema`",
    note = "add `#[derive(serde::Serialize, schemars::JsonSchema)]` to the type"
)]
pub trait OutputType: Serialize + JsonSchema {}

#[diagnostic::do_not_recommend]
impl<T: Serialize + JsonSchema> OutputType for T {}

/// A type that a capability can fail with.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a capability's error",
    label = "the error must convert into `capability_runtime::Error`",
    note = "implement `std::error::Error` for it and keep it `Send` and `Sync`, or return `capability_runtime::Result<T>`"
)]
pub trait ErrorType: Into<Error> {}

#[diagnostic::do_not_recommend]
impl<E: Into<Error>> ErrorType for E {}

/// The wrappers around an output: the sum of `Probe`'s `FALLIBLE` and `RICH`.
///
/// A trait alone cannot choose, since a `Result` may itself be `Serialize`, which would show its error.
pub struct Shape<const WRAPPERS: u8>;

/// Takes the wrappers off an `R`.
pub trait Returns<R> {
    /// The handle's `Output`.
    type Output: Any;
    /// What it can fail with.
    type Error;

    /// Separates the output from its content.
    fn open(returned: R) -> Result<(Self::Output, Vec<Content>), Self::Error>;
}

impl<T: Any> Returns<T> for Shape<0> {
    type Output = T;
    type Error = Infallible;

    fn open(value: T) -> Result<(T, Vec<Content>), Infallible> {
        Ok((value, Vec::new()))
    }
}

impl<T: Any, E> Returns<Result<T, E>> for Shape<1> {
    type Output = T;
    type Error = E;

    // A `match` saves instantiating `map` and a closure for every output type.
    fn open(returned: Result<T, E>) -> Result<(T, Vec<Content>), E> {
        match returned {
            Ok(value) => Ok((value, Vec::new())),
            Err(error) => Err(error),
        }
    }
}

impl<T: Any> Returns<Rich<T>> for Shape<2> {
    type Output = T;
    type Error = Infallible;

    fn open(rich: Rich<T>) -> Result<(T, Vec<Content>), Infallible> {
        Ok((rich.value, rich.content))
    }
}

impl<T: Any, E> Returns<Result<Rich<T>, E>> for Shape<3> {
    type Output = T;
    type Error = E;

    fn open(returned: Result<Rich<T>, E>) -> Result<(T, Vec<Content>), E> {
        returned.map(|rich| (rich.value, rich.content))
    }
}

/// All that is needed of a return type, so that its bounds are stated, and reported, once.
pub struct Responder<R> {
    pub schema: (SchemaFn, Reach),
    respond: fn(R, Erased) -> Result<Output>,
    rules: Erased,
}

impl<R> Responder<R> {
    pub const fn new<S>() -> Self
    where
        S: Returns<R, Output: OutputType, Error: ErrorType>,
    {
        let schema = SchemaGenerator::subschema_for::<S::Output>;
        Self { schema: (schema, Reach::Nothing), respond: respond::<S, R>, rules: None }
    }

    /// Holds the output to its type's `rules` too.
    pub const fn with<T: Any>(self, rules: &'static Rules<T>) -> Self {
        Self { schema: (self.schema.0, rules.reach()), rules: rules.erased(), ..self }
    }

    pub fn respond(&self, returned: R) -> Result<Output> {
        (self.respond)(returned, self.rules)
    }
}

fn respond<S, R>(returned: R, rules: Erased) -> Result<Output>
where
    S: Returns<R, Output: OutputType, Error: ErrorType>,
{
    match S::open(returned) {
        Ok((value, content)) => finish(finite::to_string(&value), &value, rules, content),
        Err(error) => Err(error.into()),
    }
}

/// A value that cannot be serialized is not a failed run, which might be retried. It becomes text that no
/// schema accepts, so that it is withheld and reported as executed like any other broken result.
fn finish(
    json: serde_json::Result<String>,
    value: &dyn Any,
    rules: Erased,
    content: Vec<Content>,
) -> Result<Output> {
    let json = json.unwrap_or_else(|error| {
        log::error(format_args!("a result cannot be serialized: {error}"));
        String::new()
    });
    Ok(Output { json, content, broken: rules::broken(rules, value) })
}
