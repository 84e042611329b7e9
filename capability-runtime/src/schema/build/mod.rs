//! Turns what schemars or an outside tool wrote into the schema that is advertised and enforced.
//!
//! Each file is one pass over a [`Bundle`]. This one holds their order.

mod backtracking;
mod bounds;
mod bundle;
mod close;
mod describe;
mod inline;
mod merge;
mod outside;
mod portable;
mod restore;
mod root;
mod rules;
mod secrets;
mod stable;
mod subschemas;
mod trial;
mod unlisted;
mod untagged;

pub(super) use bundle::{Bundle, constants};
pub(super) use rules::Ruled;
use schemars::generate::Contract;
pub(super) use secrets::{Holders, is_marked};
use serde_json::Value;
pub(super) use subschemas::{list, properties, required, set, take};

use super::facts::{Fact, Facts, Reach, is_mark};
use super::{Decoder, Layout, Parameter, SchemaError, SchemaFn};

type Built<T> = Result<T, Vec<SchemaError>>;

fn none_of(errors: Vec<SchemaError>) -> Built<()> {
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}

impl Bundle {
    /// `validates` says that the capability has a function of its own, in which to run rules that need a context.
    pub fn of_parameters(
        parameters: &[Parameter],
        validates: bool,
        decode: Decoder<'_>,
    ) -> Built<(Self, Layout, Ruled)> {
        let (object, mut bundle, mut facts) =
            describe::describe(Contract::Deserialize, &|it| root::object_of(parameters, it))?;
        let is_named_type =
            parameters.iter().all(|it| object["properties"][it.name].get("$ref").is_some());
        root::note_reach(&mut bundle, parameters, &mut facts);
        let layout = root::lay_out(&mut bundle, parameters, is_named_type);
        bundle.apply_bounds(&mut facts)?;
        let ruled = rules::check(&bundle, &facts, validates)?;
        none_of(
            [
                root::check(&bundle, &facts),
                untagged::check(&bundle, &facts),
                backtracking::check(&bundle),
                bounds::broken_defaults(&bundle),
            ]
            .concat(),
        )?;
        trial::run(&mut bundle, &|arguments| decode(arguments, layout))?;
        bundle.finish_derived(&ruled);
        root::complete(&mut bundle);
        Ok((bundle, layout, ruled))
    }

    pub fn of_result(schema: SchemaFn, reach: Reach) -> Built<(Self, Ruled)> {
        let (_, mut bundle, mut facts) =
            describe::describe(Contract::Serialize, &|it| schema(it).to_value())?;
        secrets::refuse_results(&bundle)?;
        bundle.unfold_root();
        facts.add(&mut bundle.root, "the result", Fact::Field(reach));
        bundle.apply_bounds(&mut facts)?;
        if facts.any(|it| matches!(it, Fact::Rewritten)) {
            bounds::widen_rewritten(&mut bundle, &facts);
        }
        let ruled = rules::check(&bundle, &facts, false)?;
        bundle.finish_derived(&ruled);
        Ok((bundle, ruled))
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

    fn apply_bounds(&mut self, facts: &mut Facts) -> Built<()> {
        let misplaced = bounds::misplaced(self);
        self.merge()?;
        self.prune();
        let unfit = bounds::apply(self, facts);
        // The noted bound has the better error, since it knows its field.
        none_of(if unfit.is_empty() { misplaced } else { unfit })
    }

    fn finish_derived(&mut self, ruled: &Ruled) {
        let is_kept = |key: &str| !is_mark(key) || ruled.unreached.contains_key(key);
        self.change(|schema| subschemas::retain(schema, is_kept));
        self.make_portable();
        self.close();
        self.spread_marks();
    }
}
