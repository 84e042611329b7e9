//! The wrapper that marks a field secret.

use std::borrow::Cow;
use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, Serialize, de};

/// The keyword that marks a schema secret.
pub(super) const MARK: &str = "x-secret";

/// What is shown in place of a secret.
pub(crate) const MASK: &str = "[secret]";

/// A value that is masked wherever arguments are shown, and left out of the results that a model sees.
///
/// It reads and writes the same JSON as `T`. `#[schemars(extend("x-secret" = true))]` marks a field
/// in the same way without changing its type.
///
/// ```
/// use capability_runtime::Secret;
///
/// let password = Secret::new("hunter2");
/// assert_eq!(format!("{password:?}"), "[secret]");
/// assert_eq!(*password.expose(), "hunter2");
/// ```
// Neither `Hash` nor `Ord`: a schema cannot mark a map's keys, so a secret must not become one.
#[derive(Clone, Default, PartialEq, Eq, Serialize)]
#[serde(transparent)]
pub struct Secret<T>(T);

impl<T> Secret<T> {
    /// Marks `value` secret.
    pub const fn new(value: T) -> Self {
        Self(value)
    }

    /// Borrows the value.
    pub const fn expose(&self) -> &T {
        &self.0
    }

    /// Takes the value.
    pub fn into_inner(self) -> T {
        self.0
    }
}

impl<T> From<T> for Secret<T> {
    fn from(value: T) -> Self {
        Self(value)
    }
}

impl<T> fmt::Debug for Secret<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(MASK)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Secret<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // serde's own errors quote the value.
        T::deserialize(deserializer).map(Self).map_err(|error| {
            de::Error::custom(match super::input::is_mismatch(&error.to_string()) {
                true => "invalid type: a secret value is missing or has another shape",
                false => "a secret value is invalid",
            })
        })
    }
}

impl<T: JsonSchema> JsonSchema for Secret<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("Secret_{}", T::schema_name()).into()
    }

    fn schema_id() -> Cow<'static, str> {
        format!("capability_runtime::Secret<{}>", T::schema_id()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut schema = generator.subschema_for::<T>();
        schema.insert(MARK.to_owned(), true.into());
        schema
    }
}
