//! How a function's plain parameters become one `Input`, and that one JSON object.

use std::any::Any;
use std::fmt;

use serde::de::{Deserializer as _, Error as _, MapAccess, Visitor};
use serde::{Serialize, Serializer as _};
use serde_json::value::RawValue;

use super::Declaration;
use super::parameter::{Role, Supplied};
use crate::handler::Input;
use crate::schema::Layout;

/// A function's parameters, written as `(Role, Type, (Role, Type, ()))`.
pub trait Parameters {
    /// The plain ones, written as `(Type, (Type, ()))`.
    type Plain;
}

impl Parameters for () {
    type Plain = ();
}

impl<T, Rest: Parameters> Parameters for (Role<true>, T, Rest) {
    type Plain = Rest::Plain;
}

impl<T, Rest: Parameters> Parameters for (Role<false>, T, Rest) {
    type Plain = (T, Rest::Plain);
}

/// A function's plain parameters.
pub trait Plain {
    /// The handle's `Input`.
    type Input;
    /// `None` for a lone parameter, which is the input as it stands.
    const PACKING: Option<Packing>;
}

/// Moves several values into a tuple and out again. Each function gives `None` for values of other types.
pub struct Packing {
    pack: fn(Vec<Input>) -> Option<Input>,
    pub(super) unpack: fn(Input) -> Option<Vec<Input>>,
    pub(super) lend: fn(&Input) -> Option<Vec<&(dyn Any + Send + Sync)>>,
}

impl Plain for () {
    type Input = ();
    const PACKING: Option<Packing> = Some(Packing {
        pack: |_| Some(Box::new(())),
        unpack: |_| Some(Vec::new()),
        lend: |_| Some(Vec::new()),
    });
}

impl<T> Plain for (T, ()) {
    type Input = T;
    const PACKING: Option<Packing> = None;
}

macro_rules! nested {
    () => { () };
    ($first:ident $($rest:ident)*) => { ($first, nested!($($rest)*)) };
}

macro_rules! tuples {
    ($last:ident $value:ident) => {};
    ($first:ident $one:ident $($rest:ident $others:ident)+) => {
        tuples!(@impl $first $one $($rest $others)+);
        tuples!($($rest $others)+);
    };
    (@impl $($ty:ident $value:ident)+) => {
        impl<$($ty: Any + Send + Sync),+> Plain for nested!($($ty)+) {
            type Input = ($($ty),+);
            const PACKING: Option<Packing> = Some(Packing {
                pack: |values| {
                    let mut values = values.into_iter();
                    Some(Box::new(($(*values.next()?.downcast::<$ty>().ok()?),+)))
                },
                unpack: |input| {
                    let ($($value),+) = *input.downcast::<Self::Input>().ok()?;
                    Some(vec![$(Box::new($value)),+])
                },
                lend: |input| {
                    let ($($value),+) = input.downcast_ref::<Self::Input>()?;
                    Some(vec![$($value),+])
                },
            });
        }
    };
}

// The macro refuses a function with more parameters than this.
tuples!(A a B b C c D d E e F f G g H h I i J j K k L l M m N n O o P p);

/// Picks a type by a parameter's role, for the check that a summary names a field.
pub trait Either<IfPlain, IfInjected> {
    /// The one picked.
    type Picked;
}

impl<P, I> Either<P, I> for Role<false> {
    type Picked = P;
}

impl<P, I> Either<P, I> for Role<true> {
    type Picked = I;
}

/// Arguments text to the handle's `Input`.
pub(super) fn decode(
    text: &str,
    declaration: &Declaration,
    layout: Layout,
) -> serde_json::Result<Input> {
    if let (Layout::Whole, Some(whole)) = (layout, declaration.plain().next()) {
        return (whole.decode)(text);
    }
    let mut reader = serde_json::Deserializer::from_str(text);
    let properties = reader.deserialize_map(Properties(declaration))?;
    reader.end()?;

    let mut values = Vec::with_capacity(properties.len());
    for (Supplied { parameter, decode, .. }, property) in declaration.plain().zip(properties) {
        let value = decode(property.map_or("null", RawValue::get));
        values.push(value.map_err(|error| match property {
            Some(_) => serde_json::Error::custom(format_args!("`{}`: {error}", parameter.name)),
            None => serde_json::Error::missing_field(parameter.name),
        })?);
    }
    let input = match &declaration.packing {
        Some(packing) => (packing.pack)(values),
        None => values.pop(),
    };
    input.ok_or_else(|| serde_json::Error::custom("the declaration contradicts its parameters"))
}

/// Finds the text of each plain parameter, in the function's order.
struct Properties<'a>(&'a Declaration);

impl<'de> Visitor<'de> for Properties<'_> {
    type Value = Vec<Option<&'de RawValue>>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        /// Borrows the key unless it has an escape.
        #[derive(serde::Deserialize)]
        struct Key<'a>(#[serde(borrow)] std::borrow::Cow<'a, str>);

        let mut found = vec![None; self.0.plain().count()];
        while let Some(Key(key)) = map.next_key()? {
            let (Supplied { parameter, .. }, text) = (self.0.plain().zip(&mut found))
                .find(|(supplied, _)| supplied.parameter.name == key)
                .ok_or_else(|| A::Error::custom(format_args!("unknown field `{key}`")))?;
            if text.replace(map.next_value()?).is_some() {
                return Err(A::Error::duplicate_field(parameter.name));
            }
        }
        Ok(found)
    }
}

/// The handle's `Input` to arguments text, for a typed call.
pub(crate) fn encode<I: Serialize>(
    input: &I,
    declaration: &Declaration,
    layout: Layout,
) -> serde_json::Result<String> {
    let text = super::finite::to_string(input)?;
    match layout {
        Layout::Whole => Ok(text),
        Layout::Named => name_values(&text, declaration),
    }
}

fn name_values(input: &str, declaration: &Declaration) -> serde_json::Result<String> {
    let values: Vec<&RawValue> = match declaration.plain().count() {
        0 => Vec::new(),
        1 => vec![serde_json::from_str(input)?],
        _ => serde_json::from_str(input)?,
    };
    let names = declaration.plain().map(|supplied| supplied.parameter.name);
    let mut object = Vec::with_capacity(input.len());
    serde_json::Serializer::new(&mut object).collect_map(names.zip(values))?;
    String::from_utf8(object).map_err(serde_json::Error::custom)
}
