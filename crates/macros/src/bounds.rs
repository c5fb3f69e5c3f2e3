//! Adds the bounds through which generic code finds the descriptions of its types and their operators.

use proc_macro2::TokenStream;
use quote::quote;
use syn::punctuated::Punctuated;
use syn::{GenericArgument, Generics, PathArguments, Token, TypeParamBound, WherePredicate, parse_quote};

use crate::names;

pub type Bounds = Punctuated<TypeParamBound, Token![+]>;

pub fn with_device_bounds(generics: &Generics) -> Generics {
    let mut generics = generics.clone();
    let mut bounded: Vec<(syn::Type, Bounds)> = Vec::new();
    for syn::TypeParam { ident, bounds, .. } in generics.type_params() {
        bounded.push((parse_quote!(#ident), bounds.clone()));
    }
    let parameters = bounded.len();
    for predicate in generics.where_clause.iter().flat_map(|clause| &clause.predicates) {
        if let WherePredicate::Type(syn::PredicateType { lifetimes: None, bounded_ty, bounds, .. }) = predicate {
            let is_same = |known: &syn::Type| quote!(#known).to_string() == quote!(#bounded_ty).to_string();
            match bounded.iter_mut().find(|known| is_same(&known.0)) {
                Some(known) => known.1.extend(bounds.clone()),
                None => bounded.push((bounded_ty.clone(), bounds.clone())),
            }
        }
    }
    for (index, (ty, bounds)) in bounded.iter().enumerate() {
        let mut added = operator_bounds(bounds, &quote!(#ty));
        added.extend((index < parameters).then(|| data_bound(bounds)).flatten());
        generics.make_where_clause().predicates.push(parse_quote!(#ty: #added));
    }
    generics
}

/// `DeviceType`, unless the bounds are those of a closure, an iterator or a slice.
pub fn data_bound(bounds: &Bounds) -> Option<TypeParamBound> {
    let is_code = |name: &str| name.starts_with("Fn") && name.len() <= 6 || name.ends_with("Iterator");
    let is_other = |bound: &syn::TraitBound| {
        matches!(bound.modifier, syn::TraitBoundModifier::Maybe(_)) || is_code(&last(&bound.path).ident.to_string())
    };
    (!traits(bounds).any(is_other)).then(|| parse_quote!(::lanewright::DeviceType))
}

/// A bound on `probe::Operator` for each on an operator that cannot be derived.
pub fn operator_bounds(bounds: &Bounds, ty: &TokenStream) -> Bounds {
    let is_derivable =
        |path: &syn::Path| ["PartialEq", "PartialOrd", "Clone", "From"].iter().any(|it| last(path).ident == it);
    let paths = traits(bounds).map(|bound| &bound.path).filter(|path| !is_derivable(path));
    paths.filter_map(|path| operator(path, ty)).map(|operator| -> TypeParamBound { parse_quote!(#operator) }).collect()
}

/// The form of `probe::Operator` that stands for a standard trait of the type `ty`.
pub fn operator(path: &syn::Path, ty: &TokenStream) -> Option<TokenStream> {
    let syn::PathSegment { ident, arguments } = last(path);
    let right = match arguments {
        _ if ["Neg", "Not", "Clone"].iter().any(|unary| ident == unary) => quote!(()),
        PathArguments::AngleBracketed(list) if let Some(GenericArgument::Type(right)) = list.args.first() => {
            quote!(#right)
        }
        _ => ty.clone(),
    };
    let probe = quote!(::lanewright::__private::probe);
    names::is_operator(&ident.to_string()).then(|| quote!(#probe::Operator<#probe::operators::#ident, #right>))
}

fn traits(bounds: &Bounds) -> impl Iterator<Item = &syn::TraitBound> {
    bounds.iter().filter_map(|bound| if let TypeParamBound::Trait(bound) = bound { Some(bound) } else { None })
}

pub fn last(path: &syn::Path) -> &syn::PathSegment {
    path.segments.last().expect("a path has a segment")
}
