//! The two roles of a parameter: supplied by the runtime, or by the caller.

use std::any::{Any, type_name};

use schemars::{JsonSchema, SchemaGenerator};
use serde::de::DeserializeOwned;

use super::arguments::{Arguments, Lent};
use super::rules::{Erased, Rules};
use crate::handler::Input;
use crate::schema::Parameter;
use crate::state::StateType;
use crate::{Actor, Call, Error, Result, State};

/// A type that the runtime supplies, and that therefore never comes from arguments.
pub trait Injected: Sized {
    /// The state that `build()` must find for it.
    const STATE: Option<fn() -> StateType> = None;

    /// Its value for `call`.
    fn inject(call: &Call) -> Result<Self>;
}

impl<T: Any + Send + Sync> Injected for State<T> {
    const STATE: Option<fn() -> StateType> = Some(StateType::of::<T>);

    fn inject(call: &Call) -> Result<Self> {
        call.state().ok_or_else(|| {
            Error::private(format!("the runtime has no state of type {}", type_name::<T>()))
        })
    }
}

impl Injected for Actor {
    fn inject(call: &Call) -> Result<Self> {
        Ok(call.actor().clone())
    }
}

impl Injected for Call {
    fn inject(call: &Call) -> Result<Self> {
        Ok(call.clone())
    }
}

/// A type that a caller can supply.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a capability's input",
    label = "needs `Deserialize` and `JsonSchema`",
    note = "add `#[derive(serde::Deserialize, schemars::JsonSchema)]` to the type",
    note = "if it is the application's state, write `State<T>`, where `T` is `Send` and `Sync`"
)]
pub trait InputType: DeserializeOwned + JsonSchema + Any + Send + Sync {}

#[diagnostic::do_not_recommend]
impl<T: DeserializeOwned + JsonSchema + Any + Send + Sync> InputType for T {}

/// One parameter, with its type erased.
pub enum Slot {
    /// The runtime supplies it, from this state if any.
    Injected(Option<fn() -> StateType>),
    /// The caller supplies it.
    Plain(Supplied),
}

/// A parameter that the caller supplies.
pub struct Supplied {
    pub(super) parameter: Parameter,
    pub(super) decode: Decode,
    pub(super) rules: Erased,
}

type Decode = fn(&str) -> serde_json::Result<Input>;

/// The role of a parameter. Both roles have the same functions, so generated code need not know which it has.
pub struct Role<const INJECTED: bool>;

impl Role<true> {
    pub const PLAIN: usize = 0;

    pub const fn slot<T: Injected>(_: &str, _doc: Option<&str>, _: &Rules<T>) -> Slot {
        Slot::Injected(T::STATE)
    }

    pub fn take<T: Injected>(arguments: &mut Arguments) -> Result<T> {
        T::inject(&arguments.call)
    }

    pub fn lend<T: Injected>(lent: &mut Lent<'_>) -> Result<T> {
        T::inject(lent.call)
    }

    pub fn borrow<T>(held: &T) -> &T {
        held
    }
}

impl Role<false> {
    pub const PLAIN: usize = 1;

    pub const fn slot<T: InputType>(
        name: &'static str,
        description: Option<&'static str>,
        rules: &'static Rules<T>,
    ) -> Slot {
        let schema = SchemaGenerator::subschema_for::<T>;
        let parameter = Parameter { name, description, schema, reach: rules.reach() };
        Slot::Plain(Supplied { parameter, decode: decode::<T>, rules: rules.erased() })
    }

    pub fn take<T: Any>(arguments: &mut Arguments) -> Result<T> {
        match arguments.next().downcast() {
            Ok(value) => Ok(*value),
            Err(_) => Err(mismatch()),
        }
    }

    pub fn lend<'a, T: Any>(lent: &mut Lent<'a>) -> Result<&'a T> {
        lent.next().downcast_ref().ok_or_else(mismatch)
    }

    pub fn borrow<'a, T>(held: &&'a T) -> &'a T {
        held
    }
}

// Here and in `take`, a `match` in place of `?` or `map` saves instantiating those for every input type.
fn decode<T: InputType>(text: &str) -> serde_json::Result<Input> {
    match serde_json::from_str::<T>(text) {
        Ok(value) => Ok(Box::new(value)),
        Err(error) => Err(error),
    }
}

pub(super) fn mismatch() -> Error {
    Error::private("the input was decoded for another capability")
}
