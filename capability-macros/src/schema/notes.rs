//! Gives a type and its fields the notes that tell the runtime what schemars leaves out.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt as _;
use syn::{Attribute, Data, DeriveInput, Field, Fields, Ident, parse_quote};

use super::attributes::{Attributes, Item, Items, is_option};
use super::bounds::{Declared, is_misread};
use super::fields::{self, Visit};
use crate::{libraries, words};

const DECODERS: [&str; 4] = ["deserialize_with", "with", "try_from", "remote"];

pub fn add(item: &mut DeriveInput) {
    let attributes = Attributes::of(&item.attrs);
    let own_reach = libraries::library_rules(&quote!(Self))
        .map_or_else(|| quote!(__private::Reach::Nothing), |rules| quote!(#rules.reach()));
    let mut notes = Notes {
        name: item.ident.unraw().to_string(),
        parameters: item.generics.type_params().map(|it| it.ident.clone()).collect(),
        own_reach,
        on_type: Vec::new(),
    };
    if attributes.serde.has(&["from", "try_from", "into"]) {
        // The value of the type that describes it is gone by the time that rules are run.
        notes.on_type(quote!(Field(__private::Reach::Nothing)));
    }
    notes.rules(&notes.name.clone(), &attributes);
    match &mut item.data {
        Data::Struct(data) => {
            notes.fields("", &mut data.fields, &attributes, true);
            if let Some(tag) = attributes.serde.get("tag").and_then(|it| it.text()) {
                let rename = attributes.serde.get("rename");
                let written = rename
                    .and_then(|it| it.text().or_else(|| it.inside().get("serialize")?.text()));
                let name = written.unwrap_or_else(|| notes.name.clone());
                notes.on_type(quote!(Tag(#tag, #name)));
            }
        }
        Data::Enum(data) => {
            for variant in &mut data.variants {
                let mut own = Attributes::of(&variant.attrs);
                notes.unlisted(&own);
                notes.rules(&format!("{}::{}", notes.name, variant.ident), &own);
                if own.serde.has(&DECODERS) {
                    notes.on_type(quote!(MayRefuse));
                }
                // The fields are out of the schema if either the variant or the enum says so.
                own.serde.0.extend(Items::of(&item.attrs, "serde").0);
                own.schemars.0.extend(Items::of(&item.attrs, "schemars").0);
                notes.fields(&format!("::{}", variant.ident), &mut variant.fields, &own, false);
            }
        }
        Data::Union(_) => {}
    }
    if attributes.serde.has(&DECODERS) {
        notes.on_type(quote!(MayRefuse));
    }
    if attributes.schemars.has(&["extend", "transform"]) {
        notes.on_type(quote!(Stated));
    }
    // A note would make schemars name a type that it otherwise writes in place.
    let has_notes = |field: &Field| field.attrs.iter().any(|it| it.path().is_ident("schemars"));
    let is_in_place = match &item.data {
        Data::Struct(data) if attributes.is_transparent() => !data.fields.iter().any(has_notes),
        _ => attributes.schemars.has(&["with"]),
    };
    if !(is_in_place && notes.on_type.is_empty()) {
        let reach = notes.own_reach.clone();
        let check = match libraries::library_rules(&quote!(Self)) {
            Some(_) => quote!(<__private::Probe<Self>>::CHECK_JSON),
            None => quote!(::core::option::Option::None),
        };
        notes.on_type(quote!(Derived(#reach, #check)));
    }
    item.attrs.extend(notes.on_type);
}

struct Notes {
    name: String,
    parameters: Vec<Ident>,
    /// How the type's own rules are run.
    own_reach: TokenStream,
    on_type: Vec<Attribute>,
}

fn note(site: &str, fact: &TokenStream) -> Attribute {
    parse_quote! {
        #[schemars(transform = __private::Note {
            site: ::core::concat!(::core::module_path!(), "::", #site),
            fact: __private::Fact::#fact,
        })]
    }
}

impl Notes {
    fn on_type(&mut self, fact: TokenStream) {
        self.on_type.push(note(&self.name, &fact));
    }

    fn rule(&mut self, site: &str, name: &str) {
        let reach = &self.own_reach;
        self.on_type.push(note(site, &quote!(Rule(#name, #reach))));
    }

    /// No schema states what is written on a type or a variant.
    fn rules(&mut self, site: &str, attributes: &Attributes) {
        for Declared { bounds, rules } in
            [&attributes.validate, &attributes.garde].map(Declared::read)
        {
            for name in bounds.into_iter().map(|(.., name)| name).chain(rules) {
                self.rule(site, &name);
            }
        }
    }

    fn unlisted(&mut self, attributes: &Attributes) {
        for alias in
            attributes.serde.0.iter().filter(|it| it.name == "alias").filter_map(|it| it.text())
        {
            self.on_type(quote!(Unlisted(::core::option::Option::Some(#alias))));
        }
        let skips = ["skip", "skip_deserializing"];
        if attributes.schemars.has(&skips) && !attributes.serde.has(&skips) {
            self.on_type(quote!(Unlisted(::core::option::Option::None)));
        }
    }

    fn fields(&mut self, variant: &str, fields: &mut Fields, holder: &Attributes, is_struct: bool) {
        let is_newtype =
            is_struct && matches!(fields, Fields::Unnamed(it) if it.unnamed.len() == 1);
        for (index, field) in fields.iter_mut().enumerate() {
            let name =
                field.ident.as_ref().map_or_else(|| index.to_string(), |it| it.unraw().to_string());
            let site = format!("{}{variant}.{name}", self.name);
            let misread = drop_misread(field);
            misread.iter().for_each(|rule| self.rule(&site, rule));
            let own = Attributes::of(&field.attrs);
            self.unlisted(&own);
            if own.serde.has(&["skip"]) || holder.serde.has(&["skip"]) {
                continue;
            }
            let is_flattened = own.serde.has(&["flatten"]);
            let is_hidden = holder.is_described_by_another();
            let facts = self.bounds(&site, &own, is_flattened || is_hidden && !is_newtype);
            // A newtype has the JSON of whatever describes it, so its bounds can go there.
            let mut target =
                if is_hidden && is_newtype { &mut self.on_type } else { &mut field.attrs };
            target.extend(facts.iter().map(|fact| note(&site, fact)));

            let facts = facts_of(field, &name, &own, holder, &self.parameters);
            target = if is_flattened { &mut self.on_type } else { &mut field.attrs };
            target.extend(facts.iter().map(|fact| note(&site, fact)));
            if is_hidden && !own.serde.has(&["skip_serializing"]) && holds_secret(field, &own) {
                self.on_type(quote!(Described(true, ::core::option::Option::None)));
            }
        }
    }

    /// The field's bounds as facts. Its rules are noted on the type, whose `Validate` runs them.
    fn bounds(&mut self, site: &str, own: &Attributes, may_be_unread: bool) -> Vec<TokenStream> {
        let stated = Declared::read(&own.schemars).bounds;
        let is_extended = own.serde.has(&["flatten"]) && own.schemars.has(&["extend", "transform"]);
        if may_be_unread && !stated.is_empty() || is_extended {
            self.on_type.push(note(site, &quote!(Expects)));
        }
        let mut facts: Vec<_> = (stated.into_iter())
            .map(|(limit, depth, _)| quote!(Bound(#limit, #depth, ::core::option::Option::None)))
            .collect();
        for items in [&own.validate, &own.garde] {
            let Declared { bounds, mut rules } = Declared::read(items);
            let reach = self.own_reach.clone();
            for (limit, depth, name) in bounds {
                facts.push(quote!(Bound(#limit, #depth, ::core::option::Option::Some(#reach))));
                rules.extend(may_be_unread.then_some(name));
            }
            let is_optional = may_be_unread || own.serde.has(&["default"]);
            rules.extend((items.has(&["required"]) && is_optional).then(|| "required".to_owned()));
            rules.iter().for_each(|rule| self.rule(site, rule));
        }
        facts
    }
}

/// Takes from schemars the garde rules that it would misread, and gives their names.
fn drop_misread(field: &mut Field) -> Vec<String> {
    let (misread, kept): (Vec<_>, Vec<_>) = Items::of(&field.attrs, "garde")
        .0
        .into_iter()
        .partition(|it| is_misread(it, is_option(&field.ty)));
    if !misread.is_empty() {
        let kept = kept.iter().map(|item| &item.written);
        field.attrs.retain(|attribute| !attribute.path().is_ident("garde"));
        field.attrs.push(parse_quote!(#[garde(#(#kept),*)]));
    }
    misread.into_iter().map(|item| item.name).collect()
}

fn holds_secret(field: &Field, own: &Attributes) -> bool {
    let is_marked =
        |it: &Item| it.name == "extend" && it.value.to_string().contains("\"x-secret\"");
    words::named(&field.ty, "Secret").is_some() || own.schemars.0.iter().any(is_marked)
}

/// What else a field's attributes say.
fn facts_of(
    field: &Field,
    name: &str,
    own: &Attributes,
    holder: &Attributes,
    parameters: &[Ident],
) -> Vec<TokenStream> {
    let (ty, is_flattened) = (&field.ty, own.serde.has(&["flatten"]));
    let mut facts = Vec::new();
    let mut when = |holds: bool, fact: TokenStream| facts.extend(holds.then_some(fact));
    when(own.serde.has(&DECODERS) || own.schemars.has(&["with", "schema_with"]), quote!(MayRefuse));
    if is_flattened {
        let is_optional = !own.schemars.has(&["required"]) && is_option(ty);
        when(is_optional, quote!(FlattenedOption(<__private::Probe<#ty>>::SCHEMA)));
        return facts;
    }
    let has_default = own.serde.has(&["default"]) || holder.serde.has(&["default"]);
    when(own.schemars.has(&["required"]) && has_default, quote!(RequiredWithDefault));
    when(own.serde.has(&["rename"]), quote!(Renamed(#name)));
    when(own.schemars.has(&["extend", "transform", "schema_with"]), quote!(Stated));
    let is_described = own.is_described_by_another();
    when(own.serde.has(&["serialize_with"]) && !is_described, quote!(Rewritten));
    let is_secret = words::named(ty, "Secret").is_some();
    when(is_described, quote!(Described(#is_secret, <__private::Probe<#ty>>::SCHEMA)));

    // Where a field's type is generic, it is the whole type that can be gone through or not.
    let is_generic = words::find(ty, &|word| parameters.contains(word)).is_some();
    let rules = libraries::rules(ty);
    match fields::visit(field, holder) {
        // What stands in the schema is not what the field holds.
        Visit::HoldsNothing | Visit::Checked([false, false]) if is_described => {
            when(true, quote!(Field(__private::Reach::Nothing)))
        }
        Visit::HoldsNothing => {}
        _ if holder.is_transparent() => {}
        Visit::Checked([false, false]) => when(!is_generic, quote!(Field(#rules.reach()))),
        Visit::Skipped | Visit::Checked(_) => when(true, quote!(Field(__private::Reach::Library))),
    }
    facts
}
