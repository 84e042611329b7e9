//! Turns what schemars or an outside tool wrote into the schema that is advertised and enforced.
//!
//! Each file is one pass over a [`Bundle`]. This one holds their order.

mod bundle;
mod close;
pub(super) mod dropped;
mod inline;
mod merge;
mod outside;
mod portable;
mod root;
mod secrets;
mod stable;
mod subschemas;
mod untagged;

pub(super) use bundle::{Bundle, constants};
use schemars::generate::SchemaSettings;
pub(super) use secrets::{Holders, is_marked};
use serde_json::{Map, Value, json};
pub(super) use subschemas::{list, properties, required};

use super::{Layout, Parameter, SchemaError, SchemaFn};

type Built<T> = Result<T, Vec<SchemaError>>;

impl Bundle {
    pub fn of_parameters(parameters: &[Parameter]) -> Built<(Self, Layout)> {
        let mut generator = SchemaSettings::draft2020_12().for_deserialize().into_generator();
        let object = root::object_of(parameters, &mut generator);
        let is_named_type =
            parameters.iter().all(|it| object["properties"][it.name].get("$ref").is_some());
        let mut bundle = Self::derived(object, generator.take_definitions(false))?;
        let layout = root::lay_out(&mut bundle, parameters, is_named_type);
        bundle.merge()?;
        let errors = [root::check(&bundle), untagged::check(&bundle)].concat();
        if !errors.is_empty() {
            return Err(errors);
        }
        bundle.finish_derived();
        root::complete(&mut bundle);
        Ok((bundle, layout))
    }

    pub fn of_result(schema: SchemaFn) -> Built<Self> {
        let mut generator = SchemaSettings::draft2020_12().for_serialize().into_generator();
        let root = schema(&mut generator).to_value();
        let mut bundle = Self::derived(root, generator.take_definitions(false))?;
        secrets::refuse_results(&bundle)?;
        bundle.unfold_root();
        bundle.merge()?;
        bundle.finish_derived();
        Ok(bundle)
    }

    pub fn of_outside_input(schema: Value) -> Built<Self> {
        let mut bundle = Self::of_outside_result(schema)?;
        outside::require_object(&mut bundle)?;
        bundle.close_outside();
        root::complete(&mut bundle);
        Ok(bundle)
    }

    pub fn of_outside_result(schema: Value) -> Built<Self> {
        let schema = outside::admit(schema)?;
        let mut bundle = inline::inline(schema.clone(), &schema)?;
        bundle.unfold_root();
        outside::upgrade(&mut bundle)?;
        bundle.prune();
        bundle.spread_marks();
        Ok(bundle)
    }

    fn derived(root: Value, definitions: Map<String, Value>) -> Built<Self> {
        let mut source = json!({});
        source["$defs"] = Value::Object(definitions);
        Ok(inline::inline(root, &source)?)
    }

    fn finish_derived(&mut self) {
        self.prune();
        self.make_portable();
        self.close();
        self.spread_marks();
    }
}
