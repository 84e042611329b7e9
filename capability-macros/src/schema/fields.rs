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
    /// The `Validate` of the type that holds it goes into it.
    Validated,
    Unvalidated,
}

pub fn visit(field: &Field, holder: &Attributes) -> Visit {
    let Attributes { serde, validate, garde, .. } = Attributes::of(&field.attrs);
    if serde.has(&["skip"]) || words::is_plain(&field.ty) {
        Visit::HoldsNothing
    } else if validate.has(&["skip"]) || garde.has(&["skip"]) {
        Visit::Skipped
    } else if validate.has(&["nested"])
        || garde.has(&["dive"])
        || holder.validate.has(&["nest_all_fields"])
    {
        Visit::Validated
    } else {
        Visit::Unvalidated
    }
}

pub fn implement(item: &DeriveInput) -> TokenStream {
    let attributes = Attributes::of(&item.attrs);
    let arm = |path: TokenStream, fields: &Fields| {
        let (mut bindings, mut checks) = (Vec::new(), Vec::new());
        for (index, (field, member)) in fields.iter().zip(fields.members()).enumerate() {
            let is_validated = match visit(field, &attributes) {
                Visit::HoldsNothing | Visit::Skipped => continue,
                Visit::Validated => true,
                Visit::Unvalidated => false,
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
                quote!(const { #rules }.check_field(#step, #is_validated, #value, __report);),
            );
        }
        (!checks.is_empty()).then(|| quote!(#path { #(#bindings)* .. } => { #(#checks)* }))
    };
    let arms: Vec<_> = match &item.data {
        // A packed struct's fields cannot be borrowed.
        _ if Items::of(&item.attrs, "repr").has(&["packed"]) => Vec::new(),
        Data::Struct(data) => arm(quote!(Self), &data.fields).into_iter().collect(),
        Data::Enum(data) => (data.variants.iter())
            .filter_map(|syn::Variant { ident, fields, .. }| arm(quote!(Self::#ident), fields))
            .collect(),
        Data::Union(_) => Vec::new(),
    };
    let own = libraries::library_rules(&quote!(Self))
        .map(|rules| quote!(const { #rules }.check(self, __report);));

    let mut generics = item.generics.clone();
    for parameter in item.generics.type_params().map(|it| &it.ident) {
        generics.make_where_clause().predicates.push(parse_quote!(#parameter: __private::Fields));
    }
    let (name, (parameters, arguments, conditions)) = (&item.ident, generics.split_for_impl());
    quote! {
        #[automatically_derived]
        #[allow(deprecated, unreachable_patterns)]
        impl #parameters __private::Fields for #name #arguments #conditions {
            #[inline]
            fn check(&self, __report: &mut __private::Report) {
                #own
                match self { #(#arms)* _ => {} }
            }
        }
    }
}
