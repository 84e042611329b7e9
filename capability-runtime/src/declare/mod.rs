//! What `#[capability]` leaves behind: a typed handle and a declaration that the linker collects.
//!
//! The generated code is compiled once per function, so it holds only what needs the function's types. The
//! rest is here, behind function pointers.

#![allow(
    missing_docs,
    reason = "apart from `Capability`, what is public here is for generated code"
)]

mod arguments;
mod check;
mod declaration;
mod finite;
mod input;
mod link;
mod output;
mod parameter;
mod probe;
mod rules;

pub use declaration::Declaration;
pub(crate) use input::encode;
pub(crate) use link::{Entry as Linked, Origin, linked};

/// The typed handle of an annotated function: a type with the function's name.
///
/// `#[capability]` implements it. Governance and typed calls name a capability by its handle, as in
/// `policy_for::<refund>(…)`, so that renaming the function is a compile error and not a lost gate.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a capability",
    note = "name a function that has `#[capability(…)]`, or the type given as its `handle`"
)]
pub trait Capability: 'static {
    /// What the caller supplies: `()` for no plain parameter, its type for one, and a tuple for several.
    type Input: Send + Sync + 'static;

    /// What a success holds, without any `Result` or `Rich` around it.
    type Output;

    #[doc(hidden)]
    fn declaration() -> &'static Declaration;
}

/// What generated code refers to. It is not part of the API, and changes with the macros.
#[doc(hidden)]
pub mod __private {
    #[cfg(not(feature = "linkme"))]
    pub use inventory;
    #[cfg(feature = "linkme")]
    pub use linkme;

    pub use super::arguments::{Arguments, Lent};
    pub use super::check::{Check, checked};
    pub use super::declaration::{Declaration, Run, Stated, boxed};
    pub use super::input::{Either, Parameters, Plain};
    #[cfg(feature = "linkme")]
    pub use super::link::CAPABILITY_RUNTIME_0_1;
    pub use super::link::{Entry, Origin};
    pub use super::output::{Responder, Returns, Shape};
    pub use super::parameter::Role;
    pub use super::probe::{NoSchema, Otherwise, Probe};
    pub use super::rules::{Fields, Here, Holds, Inside, NoRules, Report, Rules};
    pub use crate::handler::Output;
    pub use crate::registry::{Crate, Source, registry};
    pub use crate::schema::facts::{Fact, Limit, Note, Reach};
    pub use crate::view::declaration::{Declared, DeclaredReference, ViewDeclaration};
    pub use crate::{
        __libraries as libraries, __library_rules as library_rules, __register as register,
    };
    pub use capability_macros::erase;
}
