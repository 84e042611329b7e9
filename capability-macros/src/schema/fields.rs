//! The code that goes through a value's fields, to run the `validator` and `garde` rules in them.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt as _;
use syn::{Data, DeriveInput, Field, Fields, parse_quote};

use super::attributes::{Attributes, Items};
use crate::{libraries, words};

pub enum Visit {
    HoldsNothing,
    /// The application has said not to check it.
    Skipped,
    /// With whether the holder's `Validate` goes into it, for `validator` and for `garde`.
    Checked([bool; 2]),
}

pub fn visit(field: &Field, holder: &Attributes) -> Visit {
    let Attributes { serde, validate, garde, .. } = Attributes::of(&field.attrs);
    if serde.has(&["skip"]) || words::is_plain(&field.ty) {
        Visit::HoldsNothing
    } else if validate.has(&["skip"]) || garde.has(&["skip"]) {
        Visit::Skipped
    } else {
        let is_nested = validate.has(&["nested"]) || holder.validate.has(&["nest_all_fields"]);
        Visit::Checked([is_nested, garde.has(&["dive"])])
    }
}

pub fn implement(item: &DeriveInput) -> TokenStream {
    let attributes = Attributes::of(&item.attrs);
    let arm = |path: TokenStream, fields: &Fields| {
        let (mut bindings, mut checks) = (Vec::new(), Vec::new());
        for (index, (field, member)) in fields.iter().zip(fields.members()).enumerate() {
            let Visit::Checked([by_validator, by_garde]) = visit(field, &attributes) else {
                continue;
            };
            let (value, rules) = (format_ident!("__field{index}"), libraries::rules(&field.ty));
            // A flattened field and a newtype's have no place of their own in JSON.
            let is_placed = !Attributes::of(&field.attrs).serde.has(&["flatten"]);
            let step = match &field.ident {
                Some(name) if is_placed && !attributes.is_transparent() => name.unraw().to_string(),
                None if fields.len() > 1 => index.to_string(),
                _ => String::new(),
            };
            bindings.push(quote!(#member: #value,));
            checks.push(
                quote!(const { #rules }.check_field(#step, [#by_validator, #by_garde], #value, __report);),
            );
        }
        (!checks.is_empty()).then(|| quote!(#path { #(#bindings)* .. } => { #(#checks)* }))
    };
    // A packed struct's fields cannot be borrowed.
    let is_packed = Items::of(&item.attrs, "repr").has(&["packed"]);
    let arms: Vec<_> = match &item.data {
        _ if is_packed => Vec::new(),
        Data::Struct(data) => arm(quote!(Self), &data.fields).into_iter().collect(),
        Data::Enum(data) => (data.variants.iter())
            .filter_map(|syn::Variant { ident, fields, .. }| arm(quote!(Self::#ident), fields))
            .collect(),
        Data::Union(_) => Vec::new(),
    };
    let own = libraries::library_rules(&quote!(Self));
    let has_fields = !arms.is_empty();
    let may_have_rules =
        own.as_ref().map_or(quote!(#has_fields), |own| quote!(#has_fields || #own.may_have_rules));
    let own = own.map(|rules| quote!(const { #rules }.check(self, __report);));

    // The fields that have no note of their own to say whether they can be gone through.
    let types: Vec<_> = item.generics.type_params().map(|it| &it.ident).collect();
    let unnoted =
        all_fields(item).filter(|field| matches!(visit(field, &attributes), Visit::Checked(_)));
    let unnoted = unnoted.filter(|field| {
        attributes.is_transparent()
            || Attributes::of(&field.attrs).serde.has(&["flatten"])
            || words::find(&field.ty, &|word| types.contains(&word)).is_some()
    });
    let unnoted = unnoted.map(|field| &field.ty);
    let is_seen = !is_packed && !attributes.schemars.has(&["with"]);
    let is_whole = quote! {
        #is_seen #(&& <#types as __private::Fields>::IS_WHOLE)* #(&& <__private::Probe<#unnoted>>::HAS_FIELDS)*
    };
    let allow = words::named(item, "deprecated").map(|_| quote!(#[allow(deprecated)]));

    let mut generics = item.generics.clone();
    for parameter in item.generics.type_params().map(|it| &it.ident) {
        generics.make_where_clause().predicates.push(parse_quote!(#parameter: __private::Fields));
    }
    let (name, (parameters, arguments, conditions)) = (&item.ident, generics.split_for_impl());
    quote! {
        #[automatically_derived]
        #allow
        impl #parameters __private::Fields for #name #arguments #conditions {
            const IS_WHOLE: bool = #is_whole;
            const MAY_HAVE_RULES: bool = #may_have_rules;

            #[inline]
            fn check(&self, __report: &mut __private::Report) {
                #own
                match self { #(#arms)* _ => {} }
            }
        }
    }
}

fn all_fields(item: &DeriveInput) -> Box<dyn Iterator<Item = &Field> + '_> {
    match &item.data {
        Data::Struct(data) => Box::new(data.fields.iter()),
        Data::Enum(data) => Box::new(data.variants.iter().flat_map(|variant| &variant.fields)),
        Data::Union(_) => Box::new(std::iter::empty()),
    }
}
