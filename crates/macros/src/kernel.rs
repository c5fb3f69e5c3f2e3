//! `#[kernel]`: a device function, with the functions that launch it.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::parse::Parser;
use syn::{Error, FnArg, ItemFn, PatType, Result, ReturnType, Type};

use crate::bounds::with_device_bounds;
use crate::device::{free_sibling, generic_argument, namesake};
use crate::translate::{Options, Translated, has_attribute, translate};

pub fn expand(options: TokenStream, function: &ItemFn) -> Result<TokenStream> {
    let options = parse_options(options, function)?;
    let (position, params) = check_signature(function)?;
    let Translated { definition, captures, callees } =
        translate(&function.attrs, &function.sig, &function.block, options)?;
    if !captures.is_empty() {
        return Err(Error::new_spanned(
            &function.sig.inputs,
            "a kernel cannot take `impl Trait`; name a type parameter",
        ));
    }
    let (declarations, data): (Vec<_>, Vec<_>) =
        params.iter().enumerate().map(argument).collect::<Result<Vec<_>>>()?.into_iter().unzip();
    let (name, visibility, unsafety) = (&function.sig.ident, &function.vis, &function.sig.unsafety);
    let generics = with_device_bounds(&function.sig.generics);
    let (parameters, _, clause) = generics.split_for_impl();
    let arguments = generics.params.iter().filter_map(generic_argument);
    let define = quote!(#name::__lanewright_define::<#(#arguments),*>);
    let range = quote::quote_spanned!(syn::spanned::Spanned::span(position)=> <#position as ::lanewright::Position>);
    // These names cannot clash with those of the kernel's parameters.
    let [device, stream, range_name] =
        ["device", "stream", "range"].map(|name| syn::Ident::new(name, proc_macro2::Span::mixed_site()));
    let launch = quote!(::lanewright::__private::Launch { define: #define, shape: #range::shape(#range_name), arguments: &[#(#data),*] });
    let sibling = free_sibling(function, &quote!({ __p::Callee::new(|| #define()) }));
    let items = quote! {
        /// Runs the kernel on a device, and returns when it has finished.
        #visibility #unsafety fn launch #parameters(
            #device: &::lanewright::Device,
            #range_name: #range::Range,
            #(#declarations),*
        ) -> ::core::result::Result<(), ::lanewright::Error> #clause {
            let __launch = #launch;
            unsafe { __launch.run(#device) }
        }

        /// Adds a launch to a stream, and returns at once. Its slices and views must be those of buffers.
        #visibility #unsafety fn enqueue #parameters(
            #stream: &::lanewright::Stream,
            #range_name: #range::Range,
            #(#declarations),*
        ) -> ::core::result::Result<::lanewright::Event, ::lanewright::Error> #clause {
            let __launch = #launch;
            unsafe { __launch.enqueue(#stream) }
        }

        /// The kernel's code for a target, which this machine need not have.
        #visibility fn code #parameters(
            target: ::lanewright::Target,
        ) -> ::core::result::Result<::lanewright::Code, ::lanewright::Error> #clause {
            ::lanewright::__private::code(#define, target)
        }

        #[doc(hidden)]
        fn __lanewright_define #parameters() -> ::lanewright::__private::Definition #clause {
            #definition
        }

        #sibling
    };
    let documentation = format!("Launches the kernel `{name}`.");
    Ok(namesake(function, quote!(#[doc = #documentation]), items, &callees))
}

fn parse_options(tokens: TokenStream, function: &ItemFn) -> Result<Options> {
    let mut options = Options { is_kernel: true, is_free: true, ..Options::default() };
    let parser = syn::meta::parser(|meta| {
        if meta.path.is_ident("unchecked") {
            options.is_unchecked = true;
            let message = "a kernel with no bounds checks must be an `unsafe fn`";
            return function.sig.unsafety.map(drop).ok_or_else(|| meta.error(message));
        }
        if meta.path.is_ident("warp_size") {
            let size: u32 = meta.value()?.parse::<syn::LitInt>()?.base10_parse()?;
            options.warp_size = Some(size);
            return if size.is_power_of_two() && size <= 64 {
                Ok(())
            } else {
                Err(meta.error("use a power of two up to 64"))
            };
        }
        Err(meta.error("the options are `unchecked` and `warp_size = N`"))
    });
    parser.parse2(tokens)?;
    Ok(options)
}

/// The type of the first parameter, and the other parameters.
fn check_signature(function: &ItemFn) -> Result<(&Type, Vec<&PatType>)> {
    if let ReturnType::Type(_, ty) = &function.sig.output {
        return Err(Error::new_spanned(ty, "a kernel returns nothing; write its results to a `&mut` slice"));
    }
    let typed = function.sig.inputs.iter().map(|input| match input {
        FnArg::Typed(param) => Ok(param),
        FnArg::Receiver(_) => {
            Err(Error::new_spanned(input, "a kernel is a free function; pass the value as an argument"))
        }
    });
    let mut params = typed.collect::<Result<Vec<_>>>()?;
    if params.is_empty() {
        let message = "a kernel's first parameter is its index, such as `i: usize`, or its `Group`";
        return Err(Error::new_spanned(&function.sig, message));
    }
    Ok((&params.remove(0).ty, params))
}

/// How `launch` declares a parameter, and the datum that it makes of it.
fn argument((index, param): (usize, &&PatType)) -> Result<(TokenStream, TokenStream)> {
    let name = match &*param.pat {
        syn::Pat::Ident(pattern) => pattern.ident.clone(),
        _ => format_ident!("argument{index}"),
    };
    let (ty, private) = (&param.ty, quote!(::lanewright::__private));
    let datum = |value: TokenStream| quote!(::lanewright::DeviceType::datum(&#value, #private::References::Shared));
    Ok(match (slice_of(ty), has_attribute(&param.attrs, "shared")) {
        (Some(_), true) => (quote!(#name: usize), datum(quote!(#name))),
        (None, true) => return Err(Error::new_spanned(ty, "shared memory is a slice, such as `&mut [f32]`")),
        (Some((element, false)), _) => (
            quote!(#name: &(impl ::lanewright::AsSpan<#element> + ?::core::marker::Sized)),
            quote!(#private::span(#name)),
        ),
        (Some((element, true)), _) => (
            quote!(#name: &mut (impl ::lanewright::AsSpanMut<#element> + ?::core::marker::Sized)),
            quote!(#private::span_mut(#name)),
        ),
        (None, false) => (quote!(#name: #ty), datum(quote!(#name))),
    })
}

/// The element of a reference to a slice, and whether the reference is mutable.
fn slice_of(ty: &Type) -> Option<(&Type, bool)> {
    match ty {
        Type::Group(group) => slice_of(&group.elem),
        Type::Reference(syn::TypeReference { elem, mutability, .. }) if let Type::Slice(slice) = &**elem => {
            Some((&slice.elem, mutability.is_some()))
        }
        _ => None,
    }
}
