//! Translates a function's body into its tree and its twin, side by side.

mod calls;
mod control;
mod expressions;
mod macros;
mod patterns;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::{Attribute, Error, FnArg, Ident, Result, Signature};

use crate::names;

#[derive(Clone, Copy, Default)]
pub struct Options {
    /// One of Lanewright's own functions: it may use `intrinsic!`, and its code has the location of the call.
    pub is_library: bool,
    pub is_kernel: bool,
    /// Outside any `impl` block or trait.
    pub is_free: bool,
    /// A method of an `impl` block with no trait.
    pub is_inherent: bool,
    pub is_unchecked: bool,
    pub warp_size: Option<u32>,
}

pub struct Translated {
    /// An expression that gives the `Definition`, where `__p` is the module of probes.
    pub definition: TokenStream,
    /// Statements that must precede it in a sibling. They make slots of the parameters whose types have no names.
    pub captures: TokenStream,
    /// The free functions that are called, as far as they can be named from outside the body.
    pub callees: Vec<syn::Path>,
}

/// The two forms of a piece of the body.
struct Both {
    twin: TokenStream,
    tree: TokenStream,
}

struct Translator<'a> {
    options: Options,
    signature: &'a Signature,
    slots: Vec<Ident>,
    facts: Vec<TokenStream>,
    variables: Vec<String>,
    /// The variables in scope, the innermost last.
    scope: Vec<usize>,
    /// Each use of a variable so far.
    uses: Vec<usize>,
    labels: Vec<control::Label>,
    label_count: usize,
    /// The slot of the result of the innermost closure, or of the function.
    result: Ident,
    callees: Vec<syn::Path>,
    has_items: bool,
    is_unsafe: bool,
}

pub fn translate(
    attributes: &[Attribute],
    signature: &Signature,
    body: &syn::Block,
    options: Options,
) -> Result<Translated> {
    check_types(signature, body)?;
    let mut translator = Translator {
        options,
        signature,
        slots: Vec::new(),
        facts: Vec::new(),
        variables: Vec::new(),
        scope: Vec::new(),
        uses: Vec::new(),
        labels: Vec::new(),
        label_count: 0,
        result: format_ident!("__result"),
        callees: Vec::new(),
        has_items: false,
        is_unsafe: signature.unsafety.is_some(),
    };
    let (mut captures, mut typed_slots, mut params) = (quote!(), quote!(), Vec::new());
    for (index, input) in signature.inputs.iter().enumerate() {
        let (slot, argument) = (format_ident!("__param{index}"), format_ident!("__argument{index}"));
        let (FnArg::Receiver(syn::Receiver { ty, .. }) | FnArg::Typed(syn::PatType { ty, .. })) = input;
        if has_impl_trait(ty) {
            captures.extend(quote!(let #slot = __p::Slot::of(&#argument);));
        } else {
            typed_slots.extend(quote!(let #slot = __p::Slot::<#ty>::new();));
        }
        params.push(translator.param(input, &slot, ty)?);
    }
    let result_type = match &signature.output {
        syn::ReturnType::Type(_, ty) => ty.to_token_stream(),
        syn::ReturnType::Default => quote!(()),
    };
    let result = translator.type_if_known(&translator.result.clone());
    let Both { twin, tree } = translator.block(body, None)?;
    let Translator { slots, facts, variables, callees, has_items, .. } = translator;
    let (bindings, params) = split(params);
    let (name, at, file) = (names::text(&signature.ident), position(signature.ident.span()), file_of(body));
    let (inline, checks_bounds, unsafety) =
        (inline_mode(attributes, options), !options.is_unchecked, signature.unsafety);
    let (warp_size, is_library) = (optional(options.warp_size), options.is_library);
    // Intrinsics check nothing, so no other crate may claim to be the library.
    let proof = is_library.then(|| quote!(let () = ::lanewright::IS_LIBRARY;));
    let definition = quote!({
        use __p::{KnownEquality as _, KnownOperator as _, KnownOrder as _, KnownPrimitive as _, KnownType as _, Named as _};
        use __p::{Otherwise as _, Peel as _, Peeled as _};
        #proof
        #typed_slots
        let __result = __p::Slot::<#result_type>::new();
        #(let #slots = __p::Slot::new();)*
        let _ = || -> #result_type {
            __p::never();
            #(#bindings)*
            #unsafety { #twin }
        };
        ::lanewright::__private::Definition {
            function: {
                use ::lanewright::__private::tree::{self as __t, Expr as __E, Kind as __K, Pattern as __P, Position as __At};
                static __FUNCTION: __t::Function = __t::Function {
                    name: #name,
                    file: #file,
                    at: #at,
                    params: &[#(#params),*],
                    result: #result,
                    body: #tree,
                    variables: &[#(#variables),*],
                    inline: __t::Inline::#inline,
                    is_library: #is_library,
                    checks_bounds: #checks_bounds,
                    warp_size: #warp_size,
                };
                &__FUNCTION
            },
            facts: ::std::vec![#(#facts),*],
        }
    });
    Ok(Translated { definition, captures, callees: if has_items { Vec::new() } else { callees } })
}

impl Translator<'_> {
    fn param(&mut self, input: &FnArg, slot: &Ident, ty: &syn::Type) -> Result<Both> {
        let (pattern, role) = match input {
            FnArg::Receiver(receiver) => {
                let is_mutable = matches!(ty, syn::Type::Reference(reference) if reference.mutability.is_some());
                let name = Ident::new("self", receiver.self_token.span);
                let pattern =
                    syn::PatIdent { attrs: Vec::new(), by_ref: None, mutability: None, ident: name, subpat: None };
                (syn::Pat::Ident(pattern), if is_mutable { "MutableReceiver" } else { "Plain" })
            }
            FnArg::Typed(syn::PatType { attrs, pat, .. }) => {
                let roles = [("specialize", "Specialized"), ("shared", "Shared")];
                let role = roles.into_iter().find(|role| has_attribute(attrs, role.0));
                if let Some((name, _)) = role.filter(|_| !self.options.is_kernel) {
                    return Err(Error::new_spanned(input, format!("only a kernel's parameter can be `#[{name}]`")));
                }
                ((**pat).clone(), role.map_or("Plain", |role| role.1))
            }
        };
        let name = if let syn::Pat::Ident(it) = &pattern { names::text(&it.ident) } else { "argument".into() };
        let probe = if self.options.is_kernel {
            self.fact(quote::quote_spanned!(ty.span()=> #slot.ty()))
        } else {
            self.type_if_known(slot)
        };
        let (Both { twin, tree }, role) = (self.pattern(&pattern, false)?, format_ident!("{role}"));
        let type_name = ty.span().source_text().unwrap_or_else(|| quote!(#ty).to_string());
        Ok(Both {
            twin: quote!(let #twin = #slot.value();),
            tree: quote!(__t::Param { name: #name, type_name: #type_name, pattern: #tree, ty: #probe, role: __t::Role::#role }),
        })
    }

    /// A slot's name has the place of the code that it is for, so that rustc's complaints point there.
    fn slot(&mut self, span: Span) -> Ident {
        self.slots.push(format_ident!("__slot{}", self.slots.len(), span = Span::call_site().located_at(span)));
        self.slots[self.slots.len() - 1].clone()
    }

    fn fact(&mut self, fact: TokenStream) -> usize {
        self.facts.push(fact);
        self.facts.len() - 1
    }

    fn type_if_known(&mut self, slot: &Ident) -> usize {
        self.fact(quote!((&#slot).type_if_known()))
    }

    /// The twin with a probe around it, and the probe, for an expression that must have a device type.
    fn typed(&mut self, twin: TokenStream, span: Span) -> (TokenStream, usize) {
        let slot = self.slot(span);
        (quote!(#slot.is(#twin)), self.fact(quote::quote_spanned!(span=> #slot.ty())))
    }

    fn lookup(&mut self, name: &Ident) -> Option<usize> {
        let name = names::text(name);
        let variable = self.scope.iter().rev().copied().find(|&variable| self.variables[variable] == name)?;
        self.uses.push(variable);
        Some(variable)
    }

    fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let depth = self.scope.len();
        let result = work(self);
        self.scope.truncate(depth);
        result
    }
}

fn node(span: Span, twin: TokenStream, kind: TokenStream) -> Both {
    let at = position(span);
    Both { twin, tree: quote!(__E(#at, __K::#kind)) }
}

fn position(span: Span) -> TokenStream {
    let (line, column) = (span.unwrap().line() as u32, span.unwrap().column() as u32);
    quote!(__At(#line, #column))
}

/// Where a declarative macro has put a user's code into a function, that code is the last statement.
fn file_of(body: &syn::Block) -> String {
    let mut tokens = body.stmts.last().to_token_stream().into_iter();
    let mut span = body.span();
    while let Some(token) = tokens.next() {
        span = token.span();
        match token {
            proc_macro2::TokenTree::Group(group) => tokens = group.stream().into_iter(),
            _ => break,
        }
    }
    span.unwrap().file()
}

fn split(parts: Vec<Both>) -> (Vec<TokenStream>, Vec<TokenStream>) {
    parts.into_iter().map(|both| (both.twin, both.tree)).unzip()
}

fn optional(value: Option<impl ToTokens>) -> TokenStream {
    value.map_or(quote!(::core::option::Option::None), |value| quote!(::core::option::Option::Some(#value)))
}

/// A twin cannot bind `self`.
fn twin_name(name: &Ident) -> Ident {
    if name == "self" { format_ident!("__self") } else { name.clone() }
}

pub fn member_name(member: &syn::Member) -> String {
    match member {
        syn::Member::Named(name) => names::text(name),
        syn::Member::Unnamed(index) => index.index.to_string(),
    }
}

pub fn has_attribute(attributes: &[Attribute], name: &str) -> bool {
    attributes.iter().any(|attribute| attribute.path().is_ident(name))
}

fn inline_mode(attributes: &[Attribute], options: Options) -> Ident {
    let inline = attributes.iter().find(|attribute| attribute.path().is_ident("inline"));
    format_ident!(
        "{}",
        match inline.map(|attribute| attribute.parse_args::<Ident>()) {
            _ if options.is_library || has_attribute(attributes, "track_caller") => "TrackingCaller",
            Some(Ok(word)) if word == "never" => "Never",
            Some(_) => "Always",
            None => "Unspecified",
        }
    )
}

fn has_impl_trait(ty: &syn::Type) -> bool {
    struct Finder(bool);
    impl Visit<'_> for Finder {
        fn visit_type_impl_trait(&mut self, _: &syn::TypeImplTrait) {
            self.0 = true;
        }
    }
    let mut finder = Finder(false);
    finder.visit_type(ty);
    finder.0
}

fn check_types(signature: &Signature, body: &syn::Block) -> Result<()> {
    if let Some(keyword) = signature.asyncness {
        return Err(Error::new(keyword.span, "a kernel cannot wait; remove `async`, and launch it on a `Stream`"));
    }
    if let syn::ReturnType::Type(_, ty) = &signature.output
        && (has_impl_trait(ty) || matches!(**ty, syn::Type::Never(_)))
    {
        return Err(Error::new_spanned(ty, "a device function cannot return this; name a type that has values"));
    }
    let mut checker = Checker(Ok(()));
    checker.visit_signature(signature);
    checker.visit_block(body);
    checker.0
}

/// Holds the first type or attribute that kernels cannot have.
struct Checker(Result<()>);

impl Visit<'_> for Checker {
    fn visit_type(&mut self, ty: &syn::Type) {
        let message = match ty {
            syn::Type::TraitObject(_) => {
                "a kernel cannot use a trait object; use a type parameter, or an enum and `match`"
            }
            syn::Type::Ptr(_) => "a kernel cannot use a raw pointer; use a reference, a slice or an index",
            syn::Type::BareFn(_) => "a kernel cannot use a function pointer; take `impl Fn`, and pass a closure",
            _ => return syn::visit::visit_type(self, ty),
        };
        self.0 = self.0.clone().and(Err(Error::new_spanned(ty, message)));
    }

    fn visit_attribute(&mut self, attribute: &Attribute) {
        if attribute.path().is_ident("cfg") {
            let message = "a kernel cannot have `#[cfg]` inside; use `if cfg!(..)`, or put it on a whole function";
            self.0 = self.0.clone().and(Err(Error::new_spanned(attribute, message)));
        }
    }

    fn visit_item(&mut self, _: &syn::Item) {}
}
