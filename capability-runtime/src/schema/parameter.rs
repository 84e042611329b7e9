//! How a function's plain parameters become one JSON object.

/// Describes one Rust type. It is always `|generator| generator.subschema_for::<T>()`.
pub type SchemaFn = fn(&mut schemars::SchemaGenerator) -> schemars::Schema;

/// Decodes arguments as a function's parameters, and gives serde's words if it cannot.
pub type Decoder<'a> = &'a dyn Fn(&str, Layout) -> Result<(), String>;

/// A parameter that the caller supplies.
#[derive(Debug, Clone, Copy)]
pub struct Parameter {
    /// The name of its property, unless it is the whole input.
    pub name: &'static str,
    /// What the model reads about it.
    pub description: Option<&'static str>,
    /// Its type.
    pub schema: SchemaFn,
    /// How the `validator` and `garde` rules in its type are run.
    pub reach: super::Reach,
}

/// Where the parameters are found in the arguments.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    /// The lone struct parameter is the whole input.
    Whole,
    /// Each parameter is a property named after it. An absent one decodes from `null`.
    Named,
}
