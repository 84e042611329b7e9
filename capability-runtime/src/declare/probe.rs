//! Tells what a type is, however it is spelt.
//!
//! Generated code reads `<Probe<T>>::INJECTED` for a concrete `T`. An inherent constant wins where its impl
//! applies, and [`Otherwise`] answers for the rest. No answer is an error, so a type that lacks a derive is
//! reported once, where its bound is stated, and not wherever it is mentioned.

use std::marker::PhantomData;

use schemars::{JsonSchema, SchemaGenerator};

use super::parameter::Injected;
use crate::call::Rich;
use crate::schema::SchemaFn;

/// A question about `T`.
pub struct Probe<T: ?Sized>(PhantomData<T>);

/// The answers for an ordinary type.
pub trait Otherwise {
    /// Whether the runtime supplies a parameter of this type.
    const INJECTED: bool = false;
    /// 1 for a `Result`.
    const FALLIBLE: u8 = 0;
    /// 2 for a `Rich`, inside a `Result` or not.
    const RICH: u8 = 0;
    /// 1 if these plain parameters are one value that clearly has no fields. It only improves an error.
    const FIELDLESS: usize = 0;
}

impl<T: ?Sized> Otherwise for Probe<T> {}

impl<T: Injected> Probe<T> {
    pub const INJECTED: bool = true;
}

/// The answer for a type that has no schema.
pub trait NoSchema {
    const SCHEMA: Option<SchemaFn> = None;
}

impl<T: ?Sized> NoSchema for Probe<T> {}

impl<T: JsonSchema + ?Sized> Probe<T> {
    pub const SCHEMA: Option<SchemaFn> = Some(SchemaGenerator::subschema_for::<T>);
}

impl<T, E> Probe<Result<T, E>> {
    pub const FALLIBLE: u8 = 1;
}

impl<T> Probe<Rich<T>> {
    pub const RICH: u8 = 2;
}

impl<T, E> Probe<Result<Rich<T>, E>> {
    pub const RICH: u8 = 2;
}

macro_rules! fieldless {
    ($($ty:ty $(where $parameter:ident)?),+) => {
        $(impl$(<$parameter>)? Probe<($ty, ())> {
            pub const FIELDLESS: usize = 1;
        })+
    };
}

fieldless!(bool, char, f32, f64, i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize);
fieldless!(String, Option<T> where T, Vec<T> where T);
