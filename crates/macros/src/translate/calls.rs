//! Calls and closures.
//!
//! Beside each call the twin has one of the callee's sibling, with values of the same types. A stand-in of the
//! sibling's name is declared there too, which rustc takes only if there is no sibling. It says that the standard
//! library is meant, or has a bound that cannot hold and explains why.

use proc_macro2::{Group, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, Expr, Ident, PathArguments, Result, parse_quote_spanned};

use super::expressions::{operator, peeled};
use super::{Both, Translator, node, optional, split};
use crate::{bounds, names};

/// A call's arguments.
#[derive(Default)]
struct Arguments {
    twins: Vec<TokenStream>,
    trees: Vec<TokenStream>,
    /// What the sibling is given.
    likenesses: Vec<TokenStream>,
    /// A closure has none.
    slots: Vec<Option<Ident>>,
}

/// What is known of a call once its sibling has been named.
struct Site<'a> {
    name: &'a Ident,
    /// The call itself, and that of its sibling, with the declarations that this needs.
    real: TokenStream,
    sibling: TokenStream,
    declarations: TokenStream,
    style: TokenStream,
    trees: Vec<TokenStream>,
    result: Ident,
    operator: Option<TokenStream>,
}

impl Translator<'_> {
    pub(super) fn call(&mut self, call @ syn::ExprCall { func, args, .. }: &syn::ExprCall) -> Result<Both> {
        let mut callee = &**func;
        while let Expr::Group(group) = callee {
            callee = &group.expr;
        }
        let path = match callee {
            Expr::Path(path) if path.path.get_ident().is_none_or(|name| self.lookup(name).is_none()) => path,
            _ => {
                let (Both { twin, tree }, (twins, trees)) = (self.expr(callee)?, self.exprs(args)?);
                return Ok(node(call.span(), quote!(#twin(#(#twins),*)), quote!(CallClosure(&#tree, &[#(#trees),*]))));
            }
        };
        let name = names::text(&bounds::last(&path.path).ident);
        if names::is_capitalized(&name) {
            let ((twins, trees), labels) = (self.exprs(args)?, (0..args.len()).map(|index| index.to_string()));
            let ((twin, probe), none) = (self.typed(quote!(#path(#(#twins),*)), path.span()), optional(None::<bool>));
            let kind = quote!(Construct { name: #name, fields: &[#((#labels, #trees)),*], rest: #none, ty: #probe });
            return Ok(node(call.span(), twin, kind));
        }
        if args.is_empty() && ["default", "size_of", "align_of"].contains(&name.as_str()) {
            return Ok(self.constant(call));
        }
        let arguments = self.arguments(&name, args)?;
        let owner = path.path.segments.iter().rev().nth(1).map(|segment| segment.ident.to_string());
        let site = match owner {
            _ if path.qself.is_some() => self.associated(path, "", arguments)?,
            Some(owner) if names::is_type(&owner) => self.associated(path, &owner, arguments)?,
            _ => self.free(&path.path, arguments)?,
        };
        Ok(self.finish_call(site))
    }

    fn free<'s>(&mut self, path: &'s syn::Path, arguments: Arguments) -> Result<Site<'s>> {
        let syn::PathSegment { ident: name, arguments: generics } = bounds::last(path);
        let mut import = path.clone();
        import.segments.iter_mut().for_each(|segment| segment.arguments = PathArguments::None);
        if import.is_ident(&self.signature.ident) && self.options.is_free {
            return Err(recursion(path));
        }
        let is_standard = names::is_free(&names::text(name));
        let bound = (!is_standard).then(|| quote!(DeviceFunction));
        let generics = Some(generics).filter(|_| !is_standard);
        let sibling = Ident::new("__lanewright_call", name.span());
        let stand_in = stand_in(&sibling, quote!(), generics, arguments.twins.len(), bound);
        let (Arguments { twins, trees, likenesses, .. }, function) = (arguments, self.slot(path.span()));
        let (owner, probe) = (Ident::new("__Callee", name.span()), self.fact(quote!(#function.path())));
        self.callees.push(import.clone());
        Ok(Site {
            name,
            real: quote!(#function.is(#path)(#(#twins),*)),
            sibling: quote!({ use #import as #owner; #owner::#sibling #generics(#(#likenesses),*) }),
            declarations: quote!(struct #owner {} trait __StandIn { #stand_in } impl __StandIn for #owner {}),
            style: quote!(Free(#probe)),
            trees,
            result: self.slot(path.span()),
            operator: None,
        })
    }

    /// `Type::function(..)`.
    fn associated<'s>(&mut self, path: &'s syn::ExprPath, owner: &str, arguments: Arguments) -> Result<Site<'s>> {
        let syn::PathSegment { ident: name, arguments: generics } = bounds::last(&path.path);
        if owner == "Self" && self.options.is_inherent && *name == self.signature.ident {
            return Err(recursion(path));
        }
        let (subject, result) = (self.slot(path.span()), self.slot(path.span()));
        let first = arguments.slots.first().cloned().flatten();
        let ty = match (&path.qself, owner, &first) {
            (Some(syn::QSelf { ty, .. }), ..) => quote!(__p::Slot::<#ty>::new()),
            _ if name == "from" || owner == "TryFrom" || names::allocates(owner) => quote!(#result),
            (_, "Ord" | "Into" | "Clone", Some(first)) => peeled(first),
            (_, _, Some(first)) if names::is_operator(owner) => peeled(first),
            _ => {
                let (colons, segments) =
                    (path.path.leading_colon, path.path.segments.iter().take(path.path.segments.len() - 1));
                quote!(#colons #(#segments::)* __lanewright_slot())
            }
        };
        let sibling = names::sibling(name, true, arguments.twins.len());
        let (generics, declarations) = method_stand_in(name, &sibling, owner, Some(generics), arguments.twins.len());
        let user = user_operator(name, first.map(|first| (peeled(&first), first)), arguments.slots.get(1), &result);
        let (Arguments { twins, trees, likenesses, .. }, probe) =
            (arguments, self.fact(quote!((&#subject).is_primitive())));
        Ok(Site {
            name,
            real: quote!(#path(#(#twins),*)),
            sibling: on_receiver(
                name,
                quote!(#subject.is((#ty).value())),
                quote!(#sibling #generics(#(#likenesses),*)),
            ),
            declarations,
            style: quote!(Associated(#probe)),
            trees,
            result,
            operator: user,
        })
    }

    pub(super) fn method_call(&mut self, call: &syn::ExprMethodCall) -> Result<Both> {
        let syn::ExprMethodCall { receiver, method: name, turbofish, args, .. } = call;
        let is_on_self = matches!(&**receiver, Expr::Path(path) if path.path.is_ident("self"));
        if is_on_self && self.options.is_inherent && *name == self.signature.ident {
            return Err(recursion(name));
        }
        let (Both { twin, tree }, slot) = self.witnessed_place(receiver)?;
        let (arguments, result) = (self.arguments(&names::text(name), args)?, self.slot(name.span()));
        let (sibling, subject) = (names::sibling(name, false, args.len()), peeled(&slot));
        let generics = turbofish.clone().map(PathArguments::AngleBracketed);
        let (generics, declarations) = method_stand_in(name, &sibling, "", generics.as_ref(), args.len());
        let user = user_operator(name, Some((subject.clone(), quote!(#slot.peel()))), arguments.slots.first(), &result);
        let (Arguments { twins, trees, likenesses, .. }, probe) =
            (arguments, self.fact(quote!((&#subject).is_primitive())));
        Ok(self.finish_call(Site {
            name,
            real: quote!(#twin.#name #turbofish(#(#twins),*)),
            sibling: on_receiver(name, quote!(#subject.value()), quote!(#sibling #generics(#(#likenesses),*))),
            declarations,
            style: quote!(Method(#probe)),
            trees: [tree].into_iter().chain(trees).collect(),
            result,
            operator: user,
        }))
    }

    fn finish_call(
        &mut self,
        Site { name, real, sibling, declarations, style, trees, result, operator }: Site,
    ) -> Both {
        let (slot, text) = (self.slot(name.span()), names::text(name));
        let (callee, result_probe) = (self.fact(quote!(#slot.callee())), self.type_if_known(&result));
        let operator = optional(operator.map(|fact| self.fact(fact)));
        let call = quote!(name: #text, style: __t::Style::#style, arguments: &[#(#trees),*], callee: #callee, result: #result_probe);
        let (declarations, sibling) = (located_at(declarations, name.span()), located_at(sibling, name.span()));
        node(
            name.span(),
            quote!(__p::first(#result.is(#real), { #declarations #slot.calls(#sibling, #result) })),
            quote!(Call(&__t::Call { #call, operator: #operator })),
        )
    }

    fn arguments<'e>(&mut self, callee: &str, exprs: impl IntoIterator<Item = &'e Expr>) -> Result<Arguments> {
        let (mut arguments, mut exprs) = (Arguments::default(), exprs.into_iter().peekable());
        while let Some(expr) = exprs.next() {
            let arity = names::closure_arity(callee).filter(|_| exprs.peek().is_none());
            let wrapped = arity.and_then(|arity| self.as_closure(expr, arity));
            let (both, likeness, slot) = match wrapped.as_ref().unwrap_or(expr) {
                // A probe around a closure would keep rustc from finding its parameters' types.
                Expr::Closure(closure) => self.closure(closure).map(|(both, likeness)| (both, likeness, None))?,
                _ => self.witnessed(expr).map(|(both, slot)| (both, quote!(#slot.value()), Some(slot)))?,
            };
            arguments.twins.push(both.twin);
            arguments.trees.push(both.tree);
            arguments.likenesses.push(likeness);
            arguments.slots.push(slot);
        }
        Ok(arguments)
    }

    /// A closure in place of a function's name, as in `fold(0.0, f32::max)`.
    fn as_closure(&mut self, expr: &Expr, arity: usize) -> Option<Expr> {
        let Expr::Path(path) = expr else { return None };
        let name = names::text(&bounds::last(&path.path).ident);
        let is_variable = path.path.get_ident().is_some_and(|name| self.lookup(name).is_some());
        let params: Vec<_> =
            (0..arity).map(|index| format_ident!("argument{index}", span = Span::mixed_site())).collect();
        (!is_variable && (name == "Some" || !names::is_capitalized(&name)))
            .then(|| parse_quote_spanned!(expr.span()=> |#(#params),*| #path(#(#params),*)))
    }

    /// With a closure of the same signature and no body.
    pub(super) fn closure(&mut self, closure: &syn::ExprClosure) -> Result<(Both, TokenStream)> {
        let (first_variable, first_use) = (self.variables.len(), self.uses.len());
        let result = self.slot(closure.span());
        let outer = (std::mem::replace(&mut self.result, result.clone()), std::mem::take(&mut self.labels));
        let (mut declared, mut ties) = (Vec::new(), Vec::new());
        let parts = self.scoped(|this| {
            let mut params = Vec::new();
            for (index, input) in closure.inputs.iter().enumerate() {
                let (pattern, ty) =
                    if let syn::Pat::Type(it) = input { (&*it.pat, Some(&it.ty)) } else { (input, None) };
                let (name, slot, ty) =
                    (format_ident!("__input{index}"), this.slot(input.span()), ty.map(|ty| quote!(: #ty)));
                let (Both { twin, tree }, probe) = (this.pattern(pattern, false)?, this.type_if_known(&slot));
                params.push(Both { twin: quote!(let #twin = #slot.is(#name);), tree: quote!((#tree, #probe)) });
                declared.push(quote!(#name #ty));
                ties.push(quote!(#slot.is(#name);));
            }
            Ok::<_, Error>((split(params), this.expr(&closure.body)?))
        });
        (self.result, self.labels) = outer;
        let ((bindings, params), Both { twin, tree }) = parts?;
        let mut moved: Vec<usize> = self.uses[first_use..].iter().copied().filter(|&it| it < first_variable).collect();
        moved.retain(|_| closure.capture.is_some());
        moved.sort_unstable();
        moved.dedup();
        let output = &closure.output;
        let head = quote_spanned!(Span::call_site().located_at(closure.span())=> |#(#declared),*| #output);
        let both = node(
            closure.span(),
            quote!(#head { __p::never(); #(#bindings)* #result.is(#twin) }),
            quote!(Closure(&__t::Closure { params: &[#(#params),*], body: #tree, moved: &[#(#moved),*] })),
        );
        Ok((both, quote!(#head { __p::never(); #(#ties)* #result.value() })))
    }
}

/// rustc blames the receiver for a bound that fails. As one token, that can have the span of the user's call.
fn on_receiver(name: &Ident, receiver: TokenStream, call: TokenStream) -> TokenStream {
    quote_spanned!(name.span()=> { let mut __receiver = #receiver; __receiver.#call })
}

/// Makes rustc's complaints about these tokens point at a place in the user's code.
fn located_at(tokens: TokenStream, place: Span) -> TokenStream {
    let relocate = |mut token: TokenTree| {
        let span = token.span().located_at(place);
        if let TokenTree::Group(group) = &token {
            token = Group::new(group.delimiter(), located_at(group.stream(), place)).into();
        }
        token.set_span(span);
        token
    };
    tokens.into_iter().map(relocate).collect()
}

fn recursion(call: impl ToTokens) -> Error {
    Error::new_spanned(
        call,
        "a kernel has no stack, so a function cannot call itself; write a loop, with an array for a stack",
    )
}

/// The fact of the operator trait whose method has this name. `first` has the first operand's slot with all of its
/// references peeled off, and as it is.
fn user_operator(
    name: &Ident,
    first: Option<(TokenStream, impl ToTokens)>,
    second: Option<&Option<Ident>>,
    result: &Ident,
) -> Option<TokenStream> {
    let (name, (subject, first)) = (names::operator_of(&names::text(name))?, first?);
    Some(match (name, second) {
        ("From", None) => operator(name, result, &first),
        ("PartialEq" | "PartialOrd", Some(second)) => operator(name, &subject, &peeled(second.as_ref()?)),
        (_, Some(second)) => operator(name, &subject, second.as_ref()?),
        (_, None) => operator(name, &subject, &quote!(__p::Slot::<()>::new())),
    })
}

/// The generic arguments to give the sibling, and the stand-in for it. That takes `&mut self` where the sibling takes
/// `&self`, so rustc tries it later.
fn method_stand_in<'g>(
    name: &Ident,
    sibling: &Ident,
    owner: &str,
    generics: Option<&'g PathArguments>,
    arity: usize,
) -> (Option<&'g PathArguments>, TokenStream) {
    let name = names::text(name);
    let (bound, is_standard) = match () {
        _ if names::allocates(&name) || names::allocates(owner) => (Some(quote!(HeapAllocation)), false),
        _ if names::is_of_trait(&name) => (None, true),
        _ if names::is_inherent(&name) => (Some(quote!(HasMethods)), true),
        _ => (Some(quote!(DeviceFunction)), false),
    };
    let generics = generics.filter(|_| !is_standard);
    let function = stand_in(sibling, quote!(&mut self,), generics, arity, bound);
    (generics, quote!(trait __StandIn { #function } impl<__T> __StandIn for __T {}))
}

fn stand_in(
    name: &Ident,
    receiver: TokenStream,
    generics: Option<&PathArguments>,
    arity: usize,
    bound: Option<TokenStream>,
) -> TokenStream {
    let given = if let Some(PathArguments::AngleBracketed(list)) = generics { list.args.len() } else { 0 };
    // A turbofish must name all of the parameters, so then the result's type cannot be one.
    let (parameters, result): (Vec<_>, _) = match given {
        0 => (vec![format_ident!("__R")], quote!(__R)),
        _ => ((0..given).map(|index| format_ident!("__G{index}")).collect(), quote!(())),
    };
    let (inputs, bound) =
        ((0..arity).map(|_| quote!(_: impl Sized)), bound.map(|bound| quote!(where Self: __p::#bound)));
    quote! {
        fn #name<#(#parameters),*>(#receiver #(#inputs),*) -> __p::Callee<#result, __p::Undefined> #bound {
            __p::undefined()
        }
    }
}
