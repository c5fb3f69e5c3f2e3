//! Patterns. Whether a name binds a variable is decided by Rust's conventions, and the twin holds rustc to that.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::visit::Visit;
use syn::{Error, Expr, Pat, Result};

use super::expressions::literal;
use super::{Both, Translator, member_name, optional, split, twin_name};
use crate::{bounds, names};

struct Context {
    is_refutable: bool,
    /// Variables from here on belong to this pattern, and its alternatives share them.
    first_variable: usize,
    /// Statements that probe the pattern's constants.
    constants: TokenStream,
}

impl Translator<'_> {
    /// Its variables come into scope.
    pub(super) fn pattern(&mut self, pattern: &Pat, is_refutable: bool) -> Result<Both> {
        self.part(pattern, &mut Context { is_refutable, first_variable: self.variables.len(), constants: quote!() })
    }

    /// With statements for the twin, which probe its constants.
    pub(super) fn refutable(&mut self, pattern: &Pat) -> Result<(TokenStream, Both)> {
        let mut context = Context { is_refutable: true, first_variable: self.variables.len(), constants: quote!() };
        let both = self.part(pattern, &mut context)?;
        Ok((context.constants, both))
    }

    fn parts<'p>(
        &mut self,
        patterns: impl IntoIterator<Item = &'p Pat>,
        context: &mut Context,
    ) -> Result<(Vec<TokenStream>, Vec<TokenStream>)> {
        patterns.into_iter().map(|pattern| self.part(pattern, context)).collect::<Result<_>>().map(split)
    }

    fn part(&mut self, pattern: &Pat, context: &mut Context) -> Result<Both> {
        let same = |tree| Both { twin: pattern.to_token_stream(), tree };
        Ok(match pattern {
            Pat::Wild(_) | Pat::Rest(_) => same(quote!(__P::Any)),
            Pat::Paren(inner) => {
                let Both { twin, tree } = self.part(&inner.pat, context)?;
                Both { twin: quote!((#twin)), tree }
            }
            Pat::Ident(it @ syn::PatIdent { by_ref: None, mutability: None, subpat: None, ident, .. })
                if context.is_refutable && names::is_capitalized(&names::text(ident)) =>
            {
                same(self.named(&ident.clone().into(), it, context))
            }
            Pat::Ident(binding) => self.binding(binding, context)?,
            Pat::Path(path) => same(self.named(&path.path, path, context)),
            Pat::Lit(lit) => {
                let bound = self.bound(&Expr::Lit(lit.clone()), context)?;
                same(quote!(__P::Equal(#bound)))
            }
            Pat::Range(syn::ExprRange { start, limits, end, .. }) => {
                let [start, end] =
                    [start, end].map(|it| it.as_ref().map(|it| self.bound(it, context)).transpose().map(optional));
                let (start, end, is_inclusive) = (start?, end?, matches!(limits, syn::RangeLimits::Closed(_)));
                same(quote!(__P::Range { start: #start, end: #end, is_inclusive: #is_inclusive }))
            }
            Pat::Reference(syn::PatReference { mutability, pat, .. }) => {
                let Both { twin, tree } = self.part(pat, context)?;
                Both { twin: quote!(&#mutability (#twin)), tree: quote!(__P::Deref(&#tree)) }
            }
            Pat::Or(choice) => {
                let (twins, trees) = self.parts(&choice.cases, context)?;
                Both { twin: quote!((#(#twins)|*)), tree: quote!(__P::Or(&[#(#trees),*])) }
            }
            Pat::Tuple(syn::PatTuple { elems, .. }) | Pat::TupleStruct(syn::PatTupleStruct { elems, .. }) => {
                let path = if let Pat::TupleStruct(named) = pattern { Some(&named.path) } else { None };
                let (twins, trees) = self.parts(elems, context)?;
                let rest = elems.iter().position(is_rest).unwrap_or(elems.len());
                let (before, after) = (&trees[..rest], trees.iter().skip(rest + 1));
                let (name, labels) =
                    (path.map(last_name).unwrap_or_default(), (0..rest).map(|index| index.to_string()));
                let tree =
                    quote!(__P::Record { name: #name, fields: &[#((#labels, #before)),*], after: &[#(#after),*] });
                Both { twin: quote!(#path(#(#twins,)*)), tree }
            }
            Pat::Struct(syn::PatStruct { path, fields, rest, .. }) => {
                let (twins, trees) = self.parts(fields.iter().map(|field| &*field.pat), context)?;
                let (name, members) = (last_name(path), fields.iter().map(|field| &field.member));
                let labels = members.clone().map(member_name);
                let tree = quote!(__P::Record { name: #name, fields: &[#((#labels, #trees)),*], after: &[] });
                Both { twin: quote!(#path { #(#members: #twins,)* #rest }), tree }
            }
            Pat::Slice(syn::PatSlice { elems, .. }) => {
                let (twins, trees) = self.parts(elems, context)?;
                let at = elems.iter().position(is_rest).unwrap_or(elems.len());
                let (before, rest, after) =
                    (&trees[..at], optional(trees.get(at).map(|it| quote!(&#it))), trees.iter().skip(at + 1));
                Both {
                    twin: quote!([#(#twins),*]),
                    tree: quote!(__P::Elements { before: &[#(#before),*], rest: #rest, after: &[#(#after),*] }),
                }
            }
            _ => return Err(Error::new_spanned(pattern, "a kernel cannot have this pattern")),
        })
    }

    fn binding(
        &mut self,
        syn::PatIdent { by_ref, mutability, ident, subpat, .. }: &syn::PatIdent,
        context: &mut Context,
    ) -> Result<Both> {
        let name = names::text(ident);
        let known = (context.first_variable..self.variables.len()).find(|&variable| self.variables[variable] == name);
        let variable = known.unwrap_or_else(|| {
            self.variables.push(name);
            self.scope.push(self.variables.len() - 1);
            self.variables.len() - 1
        });
        let (inner_twin, inner) = match subpat {
            Some((_, inner)) => self.part(inner, context).map(|Both { twin, tree }| (quote!(@ #twin), tree))?,
            // rustc refuses `name @ _` if the name is a constant's.
            None => (if context.is_refutable { quote!(@ _) } else { quote!() }, quote!(__P::Any)),
        };
        let (ident, is_reference) = (twin_name(ident), by_ref.is_some());
        Ok(Both {
            twin: quote!(#by_ref #mutability #ident #inner_twin),
            tree: quote!(__P::Bind { variable: #variable, is_reference: #is_reference, inner: &#inner }),
        })
    }

    /// A constant if its name has no small letter, and otherwise a variant or a structure with no fields.
    fn named(&mut self, path: &syn::Path, whole: &impl ToTokens, context: &mut Context) -> TokenStream {
        let name = last_name(path);
        if !context.is_refutable || (names::is_capitalized(&name) && name.contains(char::is_lowercase)) {
            return quote!(__P::Record { name: #name, fields: &[], after: &[] });
        }
        let bound = self.constant_bound(whole, context);
        quote!(__P::Equal(#bound))
    }

    fn bound(&mut self, expr: &Expr, context: &mut Context) -> Result<TokenStream> {
        Ok(literal(expr)?
            .map_or_else(|| self.constant_bound(expr, context), |literal| quote!(__t::Bound::Literal(#literal))))
    }

    fn constant_bound(&mut self, expr: &impl ToTokens, context: &mut Context) -> TokenStream {
        let (twin, probe) = self.constant_probe(expr);
        context.constants.extend(quote!(#twin;));
        quote!(__t::Bound::Constant(#probe))
    }
}

fn is_rest(pattern: &Pat) -> bool {
    match pattern {
        Pat::Ident(syn::PatIdent { subpat: Some((_, inner)), .. }) => is_rest(inner),
        _ => matches!(pattern, Pat::Rest(_)),
    }
}

fn last_name(path: &syn::Path) -> String {
    names::text(&bounds::last(path).ident)
}

/// Rust tries a guard with the variables of each alternative. The lowering does so only for the outermost `|`.
pub(super) fn refuse_nested_choices(pattern: &Pat) -> Result<()> {
    struct Finder {
        depth: usize,
        found: Option<Error>,
    }
    impl Visit<'_> for Finder {
        fn visit_pat_or(&mut self, choice: &syn::PatOr) {
            self.depth += 1;
            syn::visit::visit_pat_or(self, choice);
            self.depth -= 1;
        }

        fn visit_pat_ident(&mut self, binding: &syn::PatIdent) {
            if self.depth > 0 && !names::is_capitalized(&names::text(&binding.ident)) {
                let message =
                    "with a guard, a kernel binds variables only in the outermost `|`; write the alternatives out";
                self.found = Some(Error::new_spanned(binding, message));
            }
            syn::visit::visit_pat_ident(self, binding);
        }
    }
    let mut finder = Finder { depth: 0, found: None };
    match pattern {
        Pat::Or(choice) => choice.cases.iter().for_each(|case| finder.visit_pat(case)),
        _ => finder.visit_pat(pattern),
    }
    finder.found.map_or(Ok(()), Err)
}
