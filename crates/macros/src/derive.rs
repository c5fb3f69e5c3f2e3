//! `#[derive(DeviceType)]`.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::visit::Visit;
use syn::{Data, DeriveInput, Error, Fields, Result, parse_quote};

use crate::translate::member_name;

pub fn expand(input: &DeriveInput) -> Result<TokenStream> {
    let name = &input.ident;
    let is_pod = check(input)?;
    let mut generics = input.generics.clone();
    generics.type_params_mut().for_each(|param| param.bounds.push(parse_quote!(::lanewright::DeviceType)));
    let (describe, datum, sample, extras) = match &input.data {
        Data::Struct(data) => {
            let Shape { names, members, types, variables } = Shape::of(&data.fields);
            let fields = quote!(::std::vec![#((#names, ::core::mem::offset_of!(Self, #members), #types)),*]);
            (
                quote!(__p::Type::structure(::core::stringify!(#name), ::core::alloc::Layout::new::<Self>(), #fields)),
                quote! {
                    let Self { #(#members: #variables),* } = self;
                    __p::Datum::Parts(::std::vec![#(::lanewright::DeviceType::datum(#variables, _references)),*])
                },
                sample_of(quote!(Self), &data.fields),
                element(name, &generics, &data.fields, is_pod),
            )
        }
        Data::Enum(data) => enumeration(name, data),
        Data::Union(data) => return Err(Error::new(data.union_token.span, "a kernel cannot use a union; use an enum")),
    };
    let (parameters, arguments, clause) = generics.split_for_impl();
    Ok(quote! {
        const _: () = {
            use ::lanewright::__private as __p;

            #[automatically_derived]
            unsafe impl #parameters ::lanewright::DeviceType for #name #arguments #clause {
                fn describe() -> __p::Type {
                    const { ::core::assert!(!::core::mem::needs_drop::<Self>(), "a kernel cannot run `Drop`") };
                    #describe
                }

                fn datum(&self, _references: __p::References) -> __p::Datum {
                    #datum
                }

                fn sample(_sampler: &mut __p::Sampler) -> ::core::option::Option<Self> {
                    ::core::option::Option::Some(#sample)
                }
            }

            #extras
        };
    })
}

/// Refuses what has no layout on a device, and says whether the type has `#[device_type(pod)]`.
fn check(input: &DeriveInput) -> Result<bool> {
    let mut is_pod = false;
    for attribute in &input.attrs {
        if attribute.path().is_ident("repr") && attribute.meta.to_token_stream().to_string().contains("packed") {
            return Err(Error::new_spanned(attribute, "a kernel cannot use a packed structure; remove `packed`"));
        }
        if attribute.path().is_ident("device_type") {
            attribute.parse_nested_meta(|meta| {
                is_pod = meta.path.is_ident("pod");
                if is_pod { Ok(()) } else { Err(meta.error("the only option is `pod`")) }
            })?;
        }
    }
    let mut finder = FindSelf { name: &input.ident, found: None };
    finder.visit_data(&input.data);
    match (finder.found, &input.data) {
        (Some(span), _) => Err(Error::new(span, "a kernel's type cannot refer to itself; use an index into a slice")),
        (_, Data::Enum(data)) if data.variants.is_empty() => {
            Err(Error::new(input.ident.span(), "this enum has no values"))
        }
        _ => Ok(is_pod),
    }
}

struct FindSelf<'a> {
    name: &'a syn::Ident,
    found: Option<proc_macro2::Span>,
}

impl Visit<'_> for FindSelf<'_> {
    fn visit_type_path(&mut self, ty: &syn::TypePath) {
        if let [only] = ty.path.segments.iter().collect::<Vec<_>>()[..]
            && (only.ident == *self.name || only.ident == "Self")
        {
            self.found = Some(only.ident.span());
        }
        syn::visit::visit_type_path(self, ty);
    }
}

struct Shape {
    names: Vec<String>,
    members: Vec<syn::Member>,
    /// The description of each field.
    types: Vec<TokenStream>,
    variables: Vec<syn::Ident>,
}

impl Shape {
    fn of(fields: &Fields) -> Shape {
        Shape {
            names: fields.members().map(|member| member_name(&member)).collect(),
            members: fields.members().collect(),
            types: fields
                .iter()
                .map(|syn::Field { ty, .. }| quote!(<#ty as ::lanewright::DeviceType>::describe()))
                .collect(),
            variables: (0..fields.len()).map(|index| format_ident!("__{index}")).collect(),
        }
    }
}

fn sample_of(path: TokenStream, fields: &Fields) -> TokenStream {
    let (members, types) = (fields.members(), fields.iter().map(|field| &field.ty));
    quote!(#path { #(#members: <#types as ::lanewright::DeviceType>::sample(_sampler)?),* })
}

fn enumeration(name: &syn::Ident, data: &syn::DataEnum) -> (TokenStream, TokenStream, TokenStream, TokenStream) {
    let (mut variants, mut data_arms, mut samples, mut discriminants) = (vec![], vec![], vec![], vec![]);
    let is_fieldless = data.variants.iter().all(|variant| matches!(variant.fields, Fields::Unit));
    for (syn::Variant { ident, fields, .. }, index) in data.variants.iter().zip(0u32..) {
        let (Shape { names, members, types, variables }, text) = (Shape::of(fields), crate::names::text(ident));
        variants.push(quote!((#text, ::std::vec![#((#names, #types)),*])));
        data_arms.push(quote! {
            Self::#ident { #(#members: #variables),* } => {
                __p::Datum::Variant(#index, ::std::vec![#(::lanewright::DeviceType::datum(#variables, _references)),*])
            }
        });
        let sample = sample_of(quote!(Self::#ident), fields);
        samples.push(quote!(#index => #sample,));
        discriminants.extend(is_fieldless.then(|| quote!(Self::#ident as i128)));
    }
    // The prefix keeps a user's `Option` apart from the standard one.
    let (name, count) =
        (quote!(::core::concat!(::core::module_path!(), "::", ::core::stringify!(#name))), samples.len() as u32);
    (
        quote!(__p::Type::enumeration(#name, ::std::vec![#(#discriminants),*], ::std::vec![#(#variants),*])),
        quote!(match self { #(#data_arms)* }),
        quote!(match _sampler.next() % #count { #(#samples)* _ => return ::core::option::Option::None }),
        quote!(),
    )
}

/// A structure is an element if its fields are. The `for` defers each bound, which may well be false.
fn element(name: &syn::Ident, generics: &syn::Generics, fields: &Fields, is_pod: bool) -> TokenStream {
    let (parameters, arguments, clause) = generics.split_for_impl();
    let (given, types): (Vec<_>, Vec<_>) =
        (clause.iter().flat_map(|it| &it.predicates).collect(), fields.iter().map(|field| &field.ty).collect());
    let storable = (!is_pod).then(|| {
        quote! {
            #[automatically_derived]
            unsafe impl #parameters ::lanewright::Storable for #name #arguments
            where #(#given,)* for<'__any> Self: ::lanewright::Element + ::core::marker::Copy {}
        }
    });
    quote! {
        #[automatically_derived]
        unsafe impl #parameters ::lanewright::Element for #name #arguments
        where #(#given,)* #(for<'__any> #types: ::lanewright::Element,)*
        {
            const USED_BYTES: usize = 0 #(+ <#types as ::lanewright::Element>::USED_BYTES)*;
        }

        #storable
    }
}
