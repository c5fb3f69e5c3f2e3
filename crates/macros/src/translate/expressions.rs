//! Expressions that are neither control flow nor calls.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{BinOp, Error, Expr, Ident, Lit, Result, UnOp};

use super::{Both, Translator, member_name, node, optional, split, twin_name};
use crate::{bounds, names};

impl Translator<'_> {
    /// The twin needs no parentheses around it.
    pub(super) fn expr(&mut self, expr: &Expr) -> Result<Both> {
        let Both { twin, tree } = self.bare(expr)?;
        Ok(Both { twin: quote_spanned!(Span::call_site().located_at(expr.span())=> (#twin)), tree })
    }

    pub(super) fn exprs<'e>(
        &mut self,
        exprs: impl IntoIterator<Item = &'e Expr>,
    ) -> Result<(Vec<TokenStream>, Vec<TokenStream>)> {
        exprs.into_iter().map(|expr| self.expr(expr)).collect::<Result<_>>().map(split)
    }

    /// The twin if there is one, and an `Option` of a reference to the tree.
    pub(super) fn child(&mut self, expr: Option<&Expr>) -> Result<(Option<TokenStream>, TokenStream)> {
        let (twin, tree) = expr.map(|expr| self.expr(expr)).transpose()?.map(|it| (it.twin, it.tree)).unzip();
        Ok((twin, optional(tree.map(|tree| quote!(&#tree)))))
    }

    pub(super) fn bare(&mut self, expr: &Expr) -> Result<Both> {
        let span = expr.span();
        if let Some(literal) = literal(expr)? {
            let (twin, probe) = self.typed(expr.to_token_stream(), span);
            return Ok(node(span, twin, quote!(Literal(#literal, #probe))));
        }
        Ok(match expr {
            Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Group(syn::ExprGroup { expr, .. }) => self.expr(expr)?,
            Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) => node(span, quote!(#text), quote!(Text(#text))),
            Expr::Path(path) => {
                match path.path.get_ident().and_then(|name| Some((twin_name(name), self.lookup(name)?))) {
                    Some((name, variable)) => node(span, quote!(#name), quote!(Variable(#variable))),
                    None if self.is_unsafe => self.constant(&unless_static_mut(expr)),
                    None => self.constant(expr),
                }
            }
            Expr::Const(_) | Expr::Lit(_) => self.constant(expr),
            Expr::Unary(unary) => self.unary(unary)?,
            Expr::Binary(binary) => self.binary(binary)?,
            Expr::Assign(assign) => {
                let (Both { twin: target, tree: left }, Both { twin, tree }) =
                    (self.assignee(&assign.left)?, self.expr(&assign.right)?);
                node(span, quote!(#target = #twin), quote!(Assign(&#left, &#tree)))
            }
            Expr::Cast(cast) => self.cast(cast)?,
            Expr::Reference(syn::ExprReference { expr, mutability, .. }) => {
                let (Both { twin, tree }, is_mutable) = (self.expr(expr)?, mutability.is_some());
                node(span, quote!(&#mutability #twin), quote!(Borrow { operand: &#tree, is_mutable: #is_mutable }))
            }
            Expr::Field(syn::ExprField { base, member, .. }) => {
                let (Both { twin, tree }, name) = (self.expr(base)?, member_name(member));
                node(span, quote!(#twin.#member), quote!(Field(&#tree, #name)))
            }
            Expr::Index(index) => self.index(index)?,
            Expr::Tuple(tuple) => {
                let (twins, trees) = self.exprs(&tuple.elems)?;
                node(span, quote!((#(#twins,)*)), quote!(Tuple(&[#(#trees),*])))
            }
            Expr::Array(array) => {
                let (twins, trees) = self.exprs(&array.elems)?;
                let (twin, probe) = self.typed(quote!([#(#twins),*]), span);
                node(span, twin, quote!(Array(&[#(#trees),*], #probe)))
            }
            Expr::Repeat(syn::ExprRepeat { expr, len, .. }) => {
                let Both { twin, tree } = self.expr(expr)?;
                let (twin, probe) = self.typed(quote!([#twin; #len]), span);
                node(span, twin, quote!(Repeat(&#tree, #probe)))
            }
            Expr::Struct(literal) => self.structure(literal)?,
            Expr::Range(syn::ExprRange { start, limits, end, .. }) => {
                let ((first, start), (last, end)) = (self.child(start.as_deref())?, self.child(end.as_deref())?);
                let is_inclusive = matches!(limits, syn::RangeLimits::Closed(_));
                node(
                    span,
                    quote!(#first #limits #last),
                    quote!(Range { start: #start, end: #end, is_inclusive: #is_inclusive }),
                )
            }
            Expr::Call(call) => self.call(call)?,
            Expr::MethodCall(call) => self.method_call(call)?,
            Expr::Closure(closure) => self.closure(closure)?.0,
            Expr::Macro(invocation) => self.invocation(&invocation.mac)?,
            _ => self.control(expr)?,
        })
    }

    /// The host computes it.
    pub(super) fn constant(&mut self, expr: &impl ToTokens) -> Both {
        let (twin, probe) = self.constant_probe(expr);
        node(expr.span(), twin, quote!(Constant(#probe)))
    }

    pub(super) fn constant_probe(&mut self, expr: &impl ToTokens) -> (TokenStream, usize) {
        let slot = self.slot(expr.span());
        (
            quote!(#slot.constant(#expr, |__reader: __p::Reader<_>| __reader.take(#expr))),
            self.fact(quote!(#slot.read())),
        )
    }

    fn assignee(&mut self, expr: &Expr) -> Result<Both> {
        let mut parts = |elements: &syn::punctuated::Punctuated<Expr, _>| {
            elements.iter().map(|element| self.assignee(element)).collect::<Result<_>>().map(split)
        };
        Ok(match expr {
            Expr::Infer(_) => node(expr.span(), quote!(_), quote!(Ignored)),
            Expr::Tuple(tuple) => {
                let (twins, trees) = parts(&tuple.elems)?;
                node(expr.span(), quote!((#(#twins,)*)), quote!(Tuple(&[#(#trees),*])))
            }
            Expr::Array(array) => {
                let (twins, trees) = parts(&array.elems)?;
                node(expr.span(), quote!([#(#twins),*]), quote!(Array(&[#(#trees),*], 0)))
            }
            Expr::Range(_) | Expr::Struct(_) | Expr::Call(_) => {
                return Err(Error::new_spanned(
                    expr,
                    "a kernel cannot assign to this; take the value apart with `let` first",
                ));
            }
            _ => self.expr(expr)?,
        })
    }

    /// An operand with a slot of its type.
    pub(super) fn witnessed(&mut self, expr: &Expr) -> Result<(Both, Ident)> {
        let (Both { twin, tree }, slot) = (self.bare(expr)?, self.slot(expr.span()));
        Ok((Both { twin: quote!(#slot.is(#twin)), tree }, slot))
    }

    /// An operand that stays a place. Its slot has the type of a reference to it.
    pub(super) fn witnessed_place(&mut self, expr: &Expr) -> Result<(Both, Ident)> {
        let (Both { twin, tree }, slot) = (self.expr(expr)?, self.slot(expr.span()));
        Ok((Both { twin: quote_spanned!(Span::call_site().located_at(expr.span())=> (*#slot.is(&#twin))), tree }, slot))
    }

    fn unary(&mut self, syn::ExprUnary { op, expr, .. }: &syn::ExprUnary) -> Result<Both> {
        if let UnOp::Deref(_) = op {
            let Both { twin, tree } = self.expr(expr)?;
            return Ok(node(op.span(), quote!(#op #twin), quote!(Deref(&#tree))));
        }
        // rustc passes the type that it expects on to the operand as a hint, which a plain probe would make a demand.
        let (Both { twin, tree }, slot) = self.witnessed_place(expr)?;
        let (name, kind) = if let UnOp::Neg(_) = op { ("Neg", quote!(Negate)) } else { ("Not", quote!(Not)) };
        let probe = self.fact(operator(name, &quote!(#slot.peel()), &quote!(__p::Slot::<()>::new())));
        Ok(node(op.span(), quote!(#op #twin), quote!(#kind(&#tree, #probe))))
    }

    fn binary(&mut self, syn::ExprBinary { left, op, right, .. }: &syn::ExprBinary) -> Result<Both> {
        let (left, right, kind) = match (op, operator_name(op)) {
            (BinOp::And(_) | BinOp::Or(_), _) => {
                let (left, right) = (self.expr(left)?, self.expr(right)?);
                let (a, b, kind) =
                    (&left.tree, &right.tree, if let BinOp::And(_) = op { quote!(And) } else { quote!(Or) });
                let kind = quote!(#kind(&#a, &#b));
                (left, right, kind)
            }
            (_, Some((name, class))) => {
                let (left, a) =
                    if class == Class::Arithmetic { self.witnessed(left)? } else { self.witnessed_place(left)? };
                let (right, b) =
                    if class == Class::Comparison { self.witnessed_place(right)? } else { self.witnessed(right)? };
                let probe = self.fact(match (class, name) {
                    (Class::Arithmetic, _) => operator(name, &a, &b),
                    (Class::Update, _) => operator(&format!("{name}Assign"), &quote!(#a.peel()), &b),
                    (_, "Eq" | "Ne") => {
                        let (user, subject) = (operator("PartialEq", &peeled(&a), &peeled(&b)), peeled(&a));
                        quote!(#user.or_else(|| (&#subject).equality()))
                    }
                    _ => {
                        let (user, subject) = (operator("PartialOrd", &peeled(&a), &peeled(&b)), peeled(&a));
                        quote!(#user.or_else(|| (&#subject).order()))
                    }
                });
                let (x, y, name) = (&left.tree, &right.tree, format_ident!("{name}"));
                let kind = if class == Class::Update { quote!(Update) } else { quote!(Binary) };
                let kind = quote!(#kind(__t::Operator::#name, &#x, &#y, #probe));
                (left, right, kind)
            }
            _ => return Err(Error::new_spanned(op, "a kernel cannot use this operator")),
        };
        let (left, right) = (left.twin, right.twin);
        Ok(node(op.span(), quote!(#left #op #right), kind))
    }

    fn cast(&mut self, cast @ syn::ExprCast { expr, ty, .. }: &syn::ExprCast) -> Result<Both> {
        let span = cast.span();
        if let Some(literal) = literal(expr)?.filter(|_| is_unsuffixed(expr)) {
            let (twin, probe) = self.typed(cast.to_token_stream(), span);
            let tree = node(span, quote!(), quote!(CastLiteral(#literal, #probe))).tree;
            return Ok(node(span, twin, quote!(Cast(&#tree, #probe))));
        }
        let Both { twin, tree } = self.expr(expr)?;
        let (twin, probe) = self.typed(quote!(#twin as #ty), ty.span());
        Ok(node(span, twin, quote!(Cast(&#tree, #probe))))
    }

    fn index(&mut self, whole @ syn::ExprIndex { expr, index, .. }: &syn::ExprIndex) -> Result<Both> {
        let ((Both { twin: base_twin, tree: base }, a), (Both { twin, tree }, b)) =
            (self.witnessed_place(expr)?, self.witnessed(index)?);
        let [shared, mutable] = ["Index", "IndexMut"].map(|name| self.fact(operator(name, &peeled(&a), &b)));
        let kind = quote!(Index { base: &#base, index: &#tree, shared: #shared, mutable: #mutable });
        Ok(node(whole.span(), quote!(#base_twin[#twin]), kind))
    }

    fn structure(&mut self, whole @ syn::ExprStruct { path, fields, rest, .. }: &syn::ExprStruct) -> Result<Both> {
        let (twins, trees) = self.exprs(fields.iter().map(|field| &field.expr))?;
        let (members, (base, rest)) = (fields.iter().map(|field| &field.member), self.child(rest.as_deref())?);
        let (labels, base) = (members.clone().map(member_name), base.map(|base| quote!(..#base)));
        let (twin, probe) = self.typed(quote!(#path { #(#members: #twins,)* #base }), path.span());
        let name = names::text(&bounds::last(path).ident);
        Ok(node(
            whole.span(),
            twin,
            quote!(Construct { name: #name, fields: &[#((#labels, #trees)),*], rest: #rest, ty: #probe }),
        ))
    }
}

/// The fact of the user's implementation of an operator trait for the types of two slots.
pub(super) fn operator(name: &str, left: &impl ToTokens, right: &impl ToTokens) -> TokenStream {
    let name = format_ident!("{name}");
    quote!((&__p::operands(__p::operators::#name, #left, #right)).operator())
}

/// The slot of what lies behind a few references.
pub(super) fn peeled(slot: &Ident) -> TokenStream {
    quote!(#slot.peel().peel().peel().peel())
}

/// A `static mut` would be read only once. The lint says so at once, and where lints are capped, as in a dependency,
/// the constant fails to build.
fn unless_static_mut(path: &Expr) -> TokenStream {
    quote_spanned!(path.span()=> {
        #[deny(static_mut_refs, reason = "a kernel cannot use a `static mut`; pass the value as an argument")]
        let __slot = __p::Slot::of(&#path);
        __slot.is(const { #path })
    })
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Arithmetic,
    Update,
    Comparison,
}

fn operator_name(op: &BinOp) -> Option<(&'static str, Class)> {
    let arithmetic = [("+", "Add"), ("-", "Sub"), ("*", "Mul"), ("/", "Div"), ("%", "Rem")];
    let bitwise = [("&", "BitAnd"), ("|", "BitOr"), ("^", "BitXor"), ("<<", "Shl"), (">>", "Shr")];
    let comparisons = [("==", "Eq"), ("!=", "Ne"), ("<", "Lt"), ("<=", "Le"), (">", "Gt"), (">=", "Ge")];
    let spelling = op.to_token_stream().to_string();
    let find = |text: &str| arithmetic.into_iter().chain(bitwise).find(|row| row.0 == text).map(|row| row.1);
    let comparison = comparisons.into_iter().find(|row| row.0 == spelling).map(|row| (row.1, Class::Comparison));
    comparison
        .or_else(|| Some((find(&spelling)?, Class::Arithmetic)))
        .or_else(|| Some((find(spelling.strip_suffix('=')?)?, Class::Update)))
}

/// The tree's form of a number, a character or a truth value, with its sign.
pub(super) fn literal(expr: &Expr) -> Result<Option<TokenStream>> {
    let Some((lit, is_negative)) = signed_literal(expr) else { return Ok(None) };
    let sign = if is_negative { "-" } else { "" };
    let float = |digits: &str| -> Result<TokenStream> {
        let (text, fault) = (format!("{sign}{digits}"), |_| Error::new_spanned(lit, "this is not a number"));
        let (single, double) =
            (text.parse::<f32>().map_err(fault)?.to_bits(), text.parse::<f64>().map_err(fault)?.to_bits());
        Ok(quote!(__t::Literal::Float(f32::from_bits(#single), f64::from_bits(#double))))
    };
    let integer: i128 = match lit {
        Lit::Float(number) => return float(number.base10_digits()).map(Some),
        Lit::Int(number) if number.suffix().starts_with('f') => return float(number.base10_digits()).map(Some),
        Lit::Int(number) => number.base10_parse()?,
        Lit::Bool(truth) => truth.value.into(),
        Lit::Byte(byte) => byte.value().into(),
        Lit::Char(letter) => u32::from(letter.value()).into(),
        _ => return Ok(None),
    };
    let integer = if is_negative { -integer } else { integer };
    Ok(Some(quote!(__t::Literal::Integer(#integer))))
}

fn signed_literal(expr: &Expr) -> Option<(&Lit, bool)> {
    match expr {
        Expr::Lit(literal) => Some((&literal.lit, false)),
        Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Group(syn::ExprGroup { expr, .. }) => signed_literal(expr),
        Expr::Unary(syn::ExprUnary { op: UnOp::Neg(_), expr, .. }) => {
            signed_literal(expr).filter(|&(_, is_negative)| !is_negative).map(|(literal, _)| (literal, true))
        }
        _ => None,
    }
}

fn is_unsuffixed(expr: &Expr) -> bool {
    signed_literal(expr).is_some_and(|(lit, _)| matches!(lit, Lit::Int(_) | Lit::Float(_)) && lit.suffix().is_empty())
}
