//! Blocks, statements, branches and loops.

use proc_macro2::TokenStream;
use quote::quote;
use syn::spanned::Spanned;
use syn::{Attribute, Error, Expr, Item, Result, Stmt, parse_quote};

use super::{Both, Translator, node, optional, split};
use crate::device;

pub(super) struct Label {
    name: Option<syn::Ident>,
    number: usize,
    is_loop: bool,
}

impl Translator<'_> {
    pub(super) fn control(&mut self, expr: &Expr) -> Result<Both> {
        let span = expr.span();
        Ok(match expr {
            Expr::Block(block) => self.block(&block.block, block.label.as_ref())?,
            Expr::Unsafe(syn::ExprUnsafe { block, .. }) => {
                let outer = std::mem::replace(&mut self.is_unsafe, true);
                let Both { twin, tree } = self.block(block, None)?;
                self.is_unsafe = outer;
                Both { twin: quote!(unsafe #twin), tree }
            }
            Expr::If(syn::ExprIf { cond, then_branch, else_branch, .. }) => {
                let (test, then) =
                    self.scoped(|this| Ok::<_, Error>((this.condition(cond)?, this.block(then_branch, None)?)))?;
                let (other, otherwise) = self.child(else_branch.as_ref().map(|branch| &*branch.1))?;
                let ([test, test_tree], [then, then_tree]) = ([test.twin, test.tree], [then.twin, then.tree]);
                let other = other.map(|other| quote!(else { #other }));
                node(span, quote!(if #test #then #other), quote!(If(&#test_tree, &#then_tree, #otherwise)))
            }
            Expr::Match(syn::ExprMatch { expr, arms, .. }) => {
                let Both { twin, tree } = self.expr(expr)?;
                let (twins, trees) =
                    split(arms.iter().map(|arm| self.scoped(|this| this.arm(arm))).collect::<Result<_>>()?);
                node(span, quote!(match #twin { #(#twins)* }), quote!(Match(&#tree, &[#(#trees),*])))
            }
            Expr::Loop(syn::ExprLoop { attrs, label, body, loop_token }) => {
                let (Both { twin, tree }, number) =
                    self.labelled(label.as_ref(), true, |this| this.block(body, None))?;
                let unroll = unroll(attrs)?;
                node(
                    loop_token.span,
                    quote!(#label loop #twin),
                    quote!(Loop { label: #number, unroll: #unroll, body: &#tree }),
                )
            }
            Expr::While(whole) => self.while_loop(whole)?,
            Expr::ForLoop(whole) => self.for_loop(whole)?,
            Expr::Break(syn::ExprBreak { label, expr: value, .. }) => {
                let (number, (twin, tree)) = (self.target(label.as_ref(), expr)?, self.child(value.as_deref())?);
                node(span, quote!(break #label #twin), quote!(Break(#number, #tree)))
            }
            Expr::Continue(syn::ExprContinue { label, .. }) => {
                let number = self.target(label.as_ref(), expr)?;
                node(span, quote!(continue #label), quote!(Continue(#number)))
            }
            Expr::Return(syn::ExprReturn { expr, .. }) => {
                let (twin, tree) = self.child(expr.as_deref())?;
                node(span, quote!(return #twin), quote!(Return(#tree)))
            }
            Expr::Try(syn::ExprTry { expr, question_token, .. }) => {
                let (Both { twin, tree }, returned) = (self.expr(expr)?, self.type_if_known(&self.result.clone()));
                node(question_token.span, quote!(#twin #question_token), quote!(Try(&#tree, #returned)))
            }
            Expr::Async(_) | Expr::Await(_) => {
                return Err(Error::new_spanned(expr, "a kernel cannot wait; launch it on a `Stream`"));
            }
            Expr::RawAddr(_) => {
                return Err(Error::new_spanned(expr, "a kernel cannot use a raw pointer; use a reference"));
            }
            _ => return Err(Error::new_spanned(expr, "a kernel cannot have this expression")),
        })
    }

    /// What its `let`s bind stays in scope.
    fn condition(&mut self, expr: &Expr) -> Result<Both> {
        match expr {
            Expr::Let(syn::ExprLet { let_token, pat, expr: value, .. }) => {
                let (Both { twin, tree }, (constants, pattern)) = (self.expr(value)?, self.refutable(pat)?);
                let (pattern_twin, pattern_tree) = (pattern.twin, pattern.tree);
                let twin = beside(twin, &constants);
                Ok(node(expr.span(), quote!(#let_token #pattern_twin = #twin), quote!(Let(&#pattern_tree, &#tree))))
            }
            Expr::Binary(syn::ExprBinary { left, op: op @ syn::BinOp::And(_), right, .. }) => {
                let (Both { twin: a, tree: x }, Both { twin: b, tree: y }) =
                    (self.condition(left)?, self.condition(right)?);
                Ok(node(op.span(), quote!(#a #op #b), quote!(And(&#x, &#y))))
            }
            _ => self.expr(expr),
        }
    }

    fn arm(&mut self, syn::Arm { pat, guard, body, .. }: &syn::Arm) -> Result<Both> {
        let (constants, Both { twin: pattern_twin, tree: pattern }) = self.refutable(pat)?;
        if guard.is_some() {
            super::patterns::refuse_nested_choices(pat)?;
        }
        let (guard_twin, guard) =
            guard.as_ref().map(|guard| self.condition(&guard.1)).transpose()?.map(|it| (it.twin, it.tree)).unzip();
        let (Both { twin, tree }, guard_twin, guard) =
            (self.expr(body)?, guard_twin.map(|guard| quote!(if #guard)), optional(guard));
        Ok(Both {
            twin: quote!(#pattern_twin #guard_twin => { #constants #twin }),
            tree: quote!(__t::Arm { pattern: #pattern, guard: #guard, body: #tree }),
        })
    }

    fn while_loop(
        &mut self,
        syn::ExprWhile { attrs, label, while_token, cond, body }: &syn::ExprWhile,
    ) -> Result<Both> {
        let parts = |this: &mut Self| this.scoped(|this| Ok((this.condition(cond)?, this.block(body, None)?)));
        let ((Both { twin: test_twin, tree: test }, Both { twin, tree }), number) =
            self.labelled(label.as_ref(), true, parts)?;
        let leave = node(while_token.span, quote!(), quote!(Break(#number, ::core::option::Option::None))).tree;
        let trip =
            node(while_token.span, quote!(), quote!(If(&#test, &#tree, ::core::option::Option::Some(&#leave)))).tree;
        let unroll = unroll(attrs)?;
        Ok(node(
            while_token.span,
            quote!(#label while #test_twin #twin),
            quote!(Loop { label: #number, unroll: #unroll, body: &#trip }),
        ))
    }

    fn for_loop(
        &mut self,
        syn::ExprForLoop { attrs, label, for_token, pat, expr, body, .. }: &syn::ExprForLoop,
    ) -> Result<Both> {
        let (Both { twin: source_twin, tree: source }, unroll) = (self.expr(expr)?, unroll(attrs)?);
        let parts = |this: &mut Self| this.scoped(|this| Ok((this.pattern(pat, false)?, this.block(body, None)?)));
        let ((Both { twin: pattern_twin, tree: pattern }, Both { twin, tree }), number) =
            self.labelled(label.as_ref(), true, parts)?;
        let kind = quote!(For { label: #number, unroll: #unroll, pattern: &#pattern, source: &#source, body: &#tree });
        Ok(node(for_token.span, quote!(#label for #pattern_twin in #source_twin #twin), kind))
    }

    fn labelled<T>(
        &mut self,
        label: Option<&syn::Label>,
        is_loop: bool,
        contents: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(T, usize)> {
        self.label_count += 1;
        let number = self.label_count;
        self.labels.push(Label { name: label.map(|label| label.name.ident.clone()), number, is_loop });
        let result = contents(self);
        self.labels.pop();
        Ok((result?, number))
    }

    fn target(&self, name: Option<&syn::Lifetime>, jump: &Expr) -> Result<usize> {
        let is_meant = |label: &&Label| name.map_or(label.is_loop, |name| label.name.as_ref() == Some(&name.ident));
        let label = self.labels.iter().rev().find(is_meant);
        label.map(|label| label.number).ok_or_else(|| Error::new_spanned(jump, "this is not inside such a loop"))
    }

    pub(super) fn block(&mut self, block: &syn::Block, label: Option<&syn::Label>) -> Result<Both> {
        let contents = |this: &mut Self| {
            let (mut twins, mut statements, mut tail) = (Vec::new(), Vec::new(), None);
            for (index, statement) in block.stmts.iter().enumerate() {
                let (Both { twin, tree }, semicolon) = match statement {
                    Stmt::Item(item) => {
                        twins.push(this.item(item)?);
                        continue;
                    }
                    Stmt::Local(local) => {
                        let Both { twin, tree } = this.local(local)?;
                        twins.push(twin);
                        statements.push(tree);
                        continue;
                    }
                    Stmt::Expr(expr, semicolon) => (this.expr(expr)?, semicolon),
                    Stmt::Macro(statement) => (this.invocation(&statement.mac)?, &statement.semi_token),
                };
                if semicolon.is_none() && index + 1 == block.stmts.len() {
                    twins.push(twin);
                    tail = Some(quote!(&#tree));
                } else {
                    twins.push(if semicolon.is_some() { quote!(#twin;) } else { quote!(let () = #twin;) });
                    statements.push(quote!(__t::Statement::Expr(#tree)));
                }
            }
            Ok((quote!(#label { #(#twins)* }), statements, optional(tail)))
        };
        let ((twin, statements, tail), number) = self.labelled(label, false, |this| this.scoped(contents))?;
        let label = optional(label.map(|_| number));
        Ok(node(
            block.brace_token.span.open(),
            twin,
            quote!(Block { label: #label, statements: &[#(#statements),*], tail: #tail }),
        ))
    }

    /// The twin has its own copy of an item. A function inside a device function is one too.
    fn item(&mut self, item: &Item) -> Result<TokenStream> {
        self.has_items |= !matches!(item, Item::Const(_) | Item::Static(_));
        match item {
            Item::Fn(function) if !device::is_marked(item) => {
                // It is in scope before its line, and hides the variables of its name from outer blocks.
                let name = crate::names::text(&function.sig.ident);
                if self.scope.iter().any(|&variable| self.variables[variable] == name) {
                    return Err(Error::new_spanned(
                        &function.sig.ident,
                        "a variable has this name too; rename one of them",
                    ));
                }
                let attribute: Attribute = parse_quote!(#[::lanewright::device]);
                Ok(quote!(#attribute #item))
            }
            _ => Ok(quote!(#item)),
        }
    }

    fn local(&mut self, syn::Local { pat, init, .. }: &syn::Local) -> Result<Both> {
        let (pat, ty) = if let syn::Pat::Type(typed) = pat { (&*typed.pat, Some(&typed.ty)) } else { (pat, None) };
        let mut child = |expr: Option<&Expr>| {
            Ok::<_, Error>(expr.map(|it| self.expr(it)).transpose()?.map(|it| (it.twin, it.tree)).unzip())
        };
        let (value_twin, value) = child(init.as_ref().map(|init| &*init.expr))?;
        let (otherwise_twin, otherwise) = child(init.as_ref().and_then(|init| Some(&*init.diverge.as_ref()?.1)))?;
        let (constants, Both { twin, tree }) =
            if otherwise.is_some() { self.refutable(pat)? } else { (quote!(), self.pattern(pat, false)?) };
        let slot = ty.map(|ty| self.slot(ty.span()));
        let probe = optional(slot.as_ref().map(|slot| self.type_if_known(slot)));
        // What a written type leaves to inference is tied to the slot through the value, or through the variable.
        let (value_twin, tie) = match (&slot, value_twin) {
            (Some(slot), Some(value)) => (Some(quote!(#slot.is({ let __value: #ty = #value; __value }))), None),
            (Some(slot), None) => (None, Some(quote!(= { let __value: #ty = #slot.value(); __value }))),
            (None, value) => (value, None),
        };
        let (value_twin, otherwise_twin) =
            (value_twin.map(|it| quote!(= #it)), otherwise_twin.map(|it| quote!(else { #it })));
        let (value, otherwise) = (optional(value), optional(otherwise));
        Ok(Both {
            twin: quote!(#constants let #twin #value_twin #tie #otherwise_twin;),
            tree: quote!(__t::Statement::Let { pattern: #tree, ty: #probe, value: #value, otherwise: #otherwise }),
        })
    }
}

/// An expression with statements beside it.
fn beside(expr: TokenStream, statements: &TokenStream) -> TokenStream {
    if statements.is_empty() { expr } else { quote!((*__p::first(&#expr, { #statements }))) }
}

fn unroll(attributes: &[Attribute]) -> Result<TokenStream> {
    Ok(match attributes.iter().find(|attribute| attribute.path().is_ident("unroll")) {
        None => quote!(__t::Unroll::Unspecified),
        Some(Attribute { meta: syn::Meta::Path(_), .. }) => quote!(__t::Unroll::Fully),
        Some(attribute) => match attribute.parse_args::<syn::LitInt>().and_then(|count| count.base10_parse::<u32>()) {
            Ok(count @ 1..) => quote!(__t::Unroll::Times(#count)),
            _ => {
                return Err(Error::new_spanned(
                    attribute,
                    "write `#[unroll]`, or a count from 1, as in `#[unroll(4)]`",
                ));
            }
        },
    })
}
