//! `#[device]`, on a function, an `impl` block or a trait.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::visit_mut::VisitMut;
use syn::{Error, FnArg, ImplItem, Item, ItemFn, ItemImpl, ItemTrait, Result, Signature, TraitItem, parse_quote};

use crate::bounds::{self, with_device_bounds};
use crate::names;
use crate::translate::{Options, Translated, translate};

/// Gives what stands beside the item. A trait and its implementations get their siblings inside.
pub fn expand(options: TokenStream, item: &mut Item) -> Result<TokenStream> {
    let is_library = options.to_string() == "library";
    if !options.is_empty() && !is_library {
        return Err(Error::new_spanned(options, "`#[device]` takes no options"));
    }
    let options = Options { is_library, ..Options::default() };
    match item {
        Item::Fn(function) if function.sig.receiver().is_some() => {
            Err(Error::new_spanned(&function.sig, "put `#[device]` on the `impl` block, and not on its methods"))
        }
        Item::Fn(function) => {
            let Translated { definition, captures, callees } =
                translate(&function.attrs, &function.sig, &function.block, Options { is_free: true, ..options })?;
            let sibling = free_sibling(function, &quote!({ #captures __p::Callee::new(move || #definition) }));
            Ok(namesake(function, quote!(#[doc(hidden)]), sibling, &callees))
        }
        Item::Impl(block) if block.trait_.is_none() => inherent(block, options),
        Item::Impl(block) => implementation(block, options),
        Item::Trait(declaration) => declare(declaration, options).map(|()| quote!()),
        _ => Err(Error::new_spanned(
            item,
            "`#[device]` goes on a function, an `impl` block or a trait; for a type, use `#[derive(DeviceType)]`",
        )),
    }
}

pub fn is_marked(item: &Item) -> bool {
    let attributes = match item {
        Item::Fn(ItemFn { attrs, .. }) | Item::Impl(ItemImpl { attrs, .. }) | Item::Trait(ItemTrait { attrs, .. }) => {
            attrs
        }
        _ => return false,
    };
    attributes
        .iter()
        .any(|attribute| ["device", "kernel"].iter().any(|name| bounds::last(attribute.path()).ident == name))
}

/// For generated code, about which the user can do nothing.
pub fn quiet() -> TokenStream {
    quote!(#[allow(warnings, unused, unreachable_code, refining_impl_trait, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)])
}

/// The structure of a free function's name. Its constant depends on those of the callees, so recursion is a cycle.
pub fn namesake(
    function: &ItemFn,
    documentation: TokenStream,
    items: TokenStream,
    callees: &[syn::Path],
) -> TokenStream {
    let (name, visibility, quiet) = (&function.sig.ident, &function.vis, quiet());
    let guard = syn::Ident::new("A_KERNEL_CANNOT_RECURSE_SO_WRITE_A_LOOP", name.span());
    let declaration = quote::quote_spanned!(name.span()=> pub const #guard: ());
    quote! {
        #documentation
        #[allow(non_camel_case_types, dead_code, missing_debug_implementations, missing_copy_implementations)]
        #visibility struct #name {}

        #quiet
        const _: () = {
            use ::lanewright::__private::probe as __p;

            impl #name {
                #[doc(hidden)]
                #declaration = {
                    struct __Callee {}
                    impl __Callee {
                        const #guard: () = ();
                    }
                    #({
                        use #callees as __Callee;
                        __Callee::#guard
                    })*
                };

                #items
            }

            #name::#guard
        };
    }
}

pub fn free_sibling(function: &ItemFn, body: &TokenStream) -> TokenStream {
    let (visibility, signature) =
        (&function.vis, sibling_signature(&function.sig, format_ident!("__lanewright_call"), None));
    quote!(#[doc(hidden)] #visibility #signature #body)
}

/// `has_subject` is present for a sibling that is found by a method call on the type. It says whether the function's
/// own receiver is passed as an argument too.
fn sibling_signature(signature: &Signature, name: syn::Ident, has_subject: Option<bool>) -> Signature {
    let params = signature.inputs.iter().enumerate().filter_map(|(index, input)| {
        let name = format_ident!("__argument{index}");
        match input {
            FnArg::Receiver(syn::Receiver { ty, .. }) => (has_subject == Some(true)).then(|| quote!(#name: #ty)),
            FnArg::Typed(syn::PatType { ty, .. }) => {
                let mut ty = ty.clone();
                BoundImplTraits.visit_type_mut(&mut ty);
                Some(quote!(#name: #ty))
            }
        }
    });
    let result = match &signature.output {
        syn::ReturnType::Type(_, ty) => ty.to_token_stream(),
        syn::ReturnType::Default => quote!(()),
    };
    let (subject, probe) = (has_subject.map(|_| quote!(&self,)), quote!(::lanewright::__private::probe));
    let sibling = parse_quote!(fn #name(#subject #(#params),*) -> #probe::Callee<#result, impl #probe::Describe>);
    Signature { generics: with_device_bounds(&signature.generics), ..sibling }
}

struct BoundImplTraits;

impl VisitMut for BoundImplTraits {
    fn visit_type_impl_trait_mut(&mut self, ty: &mut syn::TypeImplTrait) {
        ty.bounds.extend(bounds::data_bound(&ty.bounds));
    }
}

/// One for `Type::function(..)`, which has the definition, and for a method one for `value.method(..)`.
fn siblings(
    attributes: &[syn::Attribute],
    signature: &Signature,
    body: Option<&syn::Block>,
    options: Options,
) -> Result<Vec<syn::TraitItemFn>> {
    let (name, arity) = (&signature.ident, signature.inputs.len());
    let by_path = names::sibling(name, true, arity);
    let mut bodies = vec![None; 2];
    if let Some(body) = body {
        let Translated { definition, captures, .. } = translate(attributes, signature, body, options)?;
        let generics = signature.generics.params.iter().filter_map(generic_argument);
        let arguments = (1..arity).map(|index| format_ident!("__argument{index}"));
        let probe = quote!(::lanewright::__private::probe);
        bodies = vec![
            Some(quote!({ use #probe as __p; #captures __p::Callee::new(move || #definition) })),
            Some(quote!({ Self::#by_path::<#(#generics),*>(self, #probe::never(), #(#arguments),*) })),
        ];
    }
    let by_method =
        signature.receiver().map(|_| sibling_signature(signature, names::sibling(name, false, arity - 1), Some(false)));
    let signatures = [sibling_signature(signature, by_path, Some(true))].into_iter().chain(by_method);
    let (conditions, quiet): (Vec<_>, _) =
        (attributes.iter().filter(|it| it.path().is_ident("cfg")).collect(), quiet());
    let item = |(sig, body): (Signature, Option<TokenStream>)| syn::TraitItemFn {
        attrs: [parse_quote!(#[doc(hidden)]), parse_quote!(#quiet)]
            .into_iter()
            .chain(conditions.iter().copied().cloned())
            .collect(),
        sig,
        semi_token: body.is_none().then(Default::default),
        // The body has been checked, and parsing it again would only take time.
        default: body.map(|body| syn::Block {
            brace_token: Default::default(),
            stmts: vec![syn::Stmt::Expr(syn::Expr::Verbatim(body), None)],
        }),
    };
    Ok(signatures.zip(bodies).map(item).collect())
}

pub fn generic_argument(param: &syn::GenericParam) -> Option<&syn::Ident> {
    match param {
        syn::GenericParam::Type(param) => Some(&param.ident),
        syn::GenericParam::Const(param) => Some(&param.ident),
        syn::GenericParam::Lifetime(_) => None,
    }
}

fn methods(block: &ItemImpl) -> impl Iterator<Item = &syn::ImplItemFn> {
    block.items.iter().filter_map(|item| if let ImplItem::Fn(method) = item { Some(method) } else { None })
}

fn impl_siblings(block: &ItemImpl, options: Options) -> Result<Vec<ImplItem>> {
    let mut items = Vec::new();
    for method in methods(block) {
        for syn::TraitItemFn { attrs, sig, default, .. } in
            siblings(&method.attrs, &method.sig, Some(&method.block), options)?
        {
            let function = |block| syn::ImplItemFn { attrs, vis: method.vis.clone(), defaultness: None, sig, block };
            items.extend(default.map(function).map(ImplItem::Fn));
        }
    }
    Ok(items)
}

fn inherent(block: &ItemImpl, options: Options) -> Result<TokenStream> {
    let items = impl_siblings(block, Options { is_inherent: true, ..options })?;
    let (generics, ty) = (with_device_bounds(&block.generics), &block.self_ty);
    let (parameters, _, clause) = generics.split_for_impl();
    let quiet = quiet();
    Ok(quote!(#quiet impl #parameters #ty #clause { #(#items)* }))
}

fn implementation(block: &mut ItemImpl, options: Options) -> Result<TokenStream> {
    let (path, ty) = (block.trait_.as_ref().expect("the caller has checked").1.clone(), &block.self_ty);
    let generics = with_device_bounds(&block.generics);
    let name = bounds::last(&path).ident.to_string();
    if let Some(operator) = bounds::operator(&path, &quote!(#ty)) {
        let is_main = |method: &&syn::ImplItemFn| names::operator_of(&method.sig.ident.to_string()) == Some(&name);
        if let Some(other) = methods(block).find(|method| !is_main(method)) {
            return Err(Error::new_spanned(
                &other.sig.ident,
                "a kernel would use the trait's own form of this; remove it",
            ));
        }
        let Some(mut method) = methods(block).next().cloned() else { return Ok(quote!()) };
        NameOutput(&path).visit_impl_item_fn_mut(&mut method);
        let definition = translate(&method.attrs, &method.sig, &method.block, options)?.definition;
        let ((parameters, _, clause), quiet) = (generics.split_for_impl(), quiet());
        return Ok(quote! {
            #quiet
            impl #parameters #operator for #ty #clause {
                fn define() -> ::core::option::Option<::lanewright::__private::Define> {
                    use ::lanewright::__private::probe as __p;
                    ::core::option::Option::Some(|| #definition)
                }
            }
        });
    }
    match name.as_str() {
        // The host computes a default, like any constant.
        "Default" | "Copy" | "Eq" => {}
        "Debug" | "Deref" | "DerefMut" | "Display" | "Drop" | "Hash" | "Into" | "IntoIterator" | "Iterator" | "Ord" => {
            return Err(Error::new_spanned(
                path,
                format!("a kernel cannot use your `{name}`; write an inherent method instead"),
            ));
        }
        _ => {
            let siblings = impl_siblings(block, options)?;
            block.generics = generics;
            block.items.extend(siblings);
            block.items.push(parse_quote!(
                fn __put_the_device_attribute_on_this_impl() {}
            ));
        }
    }
    Ok(quote!())
}

/// Spells out `Self::Output`, which is ambiguous outside the trait's own implementation.
struct NameOutput<'a>(&'a syn::Path);

impl VisitMut for NameOutput<'_> {
    fn visit_type_path_mut(&mut self, ty: &mut syn::TypePath) {
        if ty.qself.is_none() && ty.path.segments.iter().map(|segment| segment.ident.to_string()).eq(["Self", "Output"])
        {
            let syn::PathSegment { ident, arguments } = bounds::last(self.0);
            let owner =
                if ident == "IndexMut" { quote!(::core::ops::Index #arguments) } else { self.0.to_token_stream() };
            *ty = parse_quote!(<Self as #owner>::Output);
        }
        syn::visit_mut::visit_type_path_mut(self, ty);
    }
}

fn declare(declaration: &mut ItemTrait, options: Options) -> Result<()> {
    let mut added = Vec::new();
    for item in &mut declaration.items {
        match item {
            TraitItem::Fn(method) => {
                added.extend(siblings(&method.attrs, &method.sig, method.default.as_ref(), options)?)
            }
            TraitItem::Type(syn::TraitItemType { ident, bounds: given, colon_token, .. }) => {
                given.extend(
                    bounds::operator_bounds(given, &quote!(Self::#ident)).into_iter().chain(bounds::data_bound(given)),
                );
                *colon_token = Some(Default::default());
            }
            _ => {}
        }
    }
    let mut outer = with_device_bounds(&declaration.generics);
    outer.make_where_clause().predicates.push(parse_quote!(Self: ::lanewright::DeviceType));
    for sibling in &mut added {
        sibling.sig.generics.make_where_clause().predicates.extend(outer.make_where_clause().predicates.clone());
    }
    declaration.items.extend(added.into_iter().map(TraitItem::Fn));
    // Without this, an implementation could replace a provided method on the host alone.
    declaration.items.push(parse_quote!(
        #[doc(hidden)]
        fn __put_the_device_attribute_on_this_impl()
        where
            Self: Sized;
    ));
    declaration.supertraits.extend(bounds::operator_bounds(&declaration.supertraits, &quote!(Self)));
    Ok(())
}
