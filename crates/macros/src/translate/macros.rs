//! The macros that a kernel can invoke. A procedural macro cannot expand another, so each is translated by its name.

use proc_macro2::Span;
use quote::{ToTokens, quote};
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Error, Expr, ExprLit, Ident, Lit, LitStr, Macro, Result, Token, parse_quote_spanned};

use super::{Both, Translator, node};
use crate::bounds;

impl Translator<'_> {
    pub(super) fn invocation(&mut self, invocation: &Macro) -> Result<Both> {
        let (name, span, tokens) =
            (bounds::last(&invocation.path).ident.to_string(), invocation.span(), &invocation.tokens);
        let arguments =
            || invocation.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated).map(Vec::from_iter);
        let refusal = match name.as_str() {
            "panic" => return Ok(failure(span, message(&arguments()?, "explicit panic"))),
            "unreachable" => return Ok(failure(span, message(&arguments()?, "entered unreachable code"))),
            "todo" | "unimplemented" => return Ok(failure(span, message(&arguments()?, "not implemented"))),
            "assert" | "assert_eq" | "assert_ne" => return self.assertion(&name, span, &arguments()?),
            "debug_assert" | "debug_assert_eq" | "debug_assert_ne" => {
                let plain = Ident::new(&name["debug_".len()..], span);
                return self.expr(&parse_quote_spanned!(span=> if ::core::cfg!(debug_assertions) { #plain!(#tokens) }));
            }
            "matches" => return self.expr(&invocation.parse_body_with(|input: ParseStream| matches(input, span))?),
            "print" | "println" => return self.print(span, &arguments()?, name == "println"),
            "cfg" | "line" | "column" | "offset_of" => return Ok(self.constant(invocation)),
            "intrinsic" if self.options.is_library => return self.intrinsic(invocation),
            "vec" | "format" => {
                "a kernel cannot allocate on the heap; use an array such as `[0; 16]`, or a slice that the launch passes in".into()
            }
            "eprint" | "eprintln" | "dbg" | "write" | "writeln" => "a kernel prints only with `print!` and `println!`".into(),
            _ => format!("a kernel cannot see inside `{name}!`; write a `#[device]` function instead"),
        };
        Err(Error::new_spanned(invocation, refusal))
    }

    fn assertion(&mut self, name: &str, span: Span, arguments: &[Expr]) -> Result<Both> {
        let source = |expr: &Expr| expr.to_token_stream().to_string();
        let (condition, text, rest): (Expr, _, _) = match (name, arguments) {
            ("assert", [condition, rest @ ..]) => (condition.clone(), source(condition), rest),
            ("assert_eq", [a, b, rest @ ..]) => {
                (parse_quote_spanned!(span=> (#a) == (#b)), format!("{} == {}", source(a), source(b)), rest)
            }
            ("assert_ne", [a, b, rest @ ..]) => {
                (parse_quote_spanned!(span=> (#a) != (#b)), format!("{} != {}", source(a), source(b)), rest)
            }
            _ => return Err(Error::new(span, "this assertion lacks an argument")),
        };
        let (Both { twin, tree }, unit) = (self.expr(&condition)?, node(span, quote!(), quote!(Tuple(&[]))).tree);
        let broken = failure(span, message(rest, &format!("assertion failed: {text}"))).tree;
        Ok(node(span, quote!((if #twin {})), quote!(If(&#tree, &#unit, ::core::option::Option::Some(&#broken)))))
    }

    fn print(&mut self, span: Span, arguments: &[Expr], ends_line: bool) -> Result<Both> {
        let (format, arguments) = match arguments.split_first() {
            Some((Expr::Lit(ExprLit { lit: Lit::Str(format), .. }), rest)) => (format.clone(), rest),
            Some((other, _)) => return Err(Error::new_spanned(other, "a kernel's format is a string literal")),
            None => (LitStr::new("", span), arguments),
        };
        let (mut labels, mut values): (Vec<_>, Vec<_>) = arguments
            .iter()
            .map(|argument| match argument {
                Expr::Assign(named) => (named.left.to_token_stream().to_string(), (*named.right).clone()),
                _ => (String::new(), argument.clone()),
            })
            .unzip();
        let (mut pieces, mut next) = (Vec::new(), 0..);
        let text = format.value() + if ends_line { "\n" } else { "" };
        let mut rest = text.as_str();
        while let Some(brace) = rest.find(['{', '}']) {
            let is_escape = rest[brace + 1..].starts_with(&rest[brace..=brace]);
            let (before, after) = rest.split_at(brace + usize::from(is_escape));
            pieces.push(quote!(__t::Piece::Text(#before)));
            rest = &after[1..];
            if is_escape {
                continue;
            }
            let (inside, after) =
                rest.split_once('}').ok_or_else(|| Error::new(format.span(), "a brace is not closed"))?;
            let (label, specification) = inside.split_once(':').unwrap_or((inside, ""));
            if specification.contains(['$', '{']) || specification.contains(".*") {
                return Err(Error::new(format.span(), "in a kernel, write a width or a precision as a number"));
            }
            let label = label.trim();
            let index = if label.is_empty() { next.next() } else { label.parse().ok() };
            let index = match index.or_else(|| labels.iter().position(|known| known == label)) {
                Some(index) => index,
                None => {
                    values.push(LitStr::new(label, format.span()).parse()?);
                    labels.push(label.to_owned());
                    values.len() - 1
                }
            };
            pieces.push(quote!(__t::Piece::Argument(#index, #specification)));
            rest = after;
        }
        let (twins, trees) = self.exprs(&values)?;
        Ok(node(
            span,
            quote!(({ #(let _ = &#twins;)* })),
            quote!(Print(&[#(#pieces,)* __t::Piece::Text(#rest)], &[#(#trees),*])),
        ))
    }

    /// `intrinsic!(name(arguments) => what the host does)`.
    fn intrinsic(&mut self, invocation: &Macro) -> Result<Both> {
        let call = invocation.parse_body_with(|input: ParseStream| {
            let call: syn::ExprCall = input.parse()?;
            input.parse::<proc_macro2::TokenStream>().map(|_| call)
        })?;
        let ((twins, trees), name) = (self.exprs(&call.args)?, call.func.to_token_stream().to_string());
        let (twin, probe) = self.typed(quote!({ #(let _ = #twins;)* __p::Slot::new().value() }), invocation.span());
        Ok(node(invocation.span(), twin, quote!(Intrinsic(#name, &[#(#trees),*], #probe))))
    }
}

fn failure(span: Span, message: String) -> Both {
    node(span, quote!(__p::never()), quote!(Fail(#message)))
}

/// A failure carries no values, so a format stays as it is written.
fn message(arguments: &[Expr], otherwise: &str) -> String {
    if let Some(Expr::Lit(ExprLit { lit: Lit::Str(text), .. })) = arguments.first() {
        text.value()
    } else {
        otherwise.into()
    }
}

fn matches(input: ParseStream, span: Span) -> Result<Expr> {
    let (value, _) = (input.parse::<Expr>()?, input.parse::<Token![,]>()?);
    let pattern = syn::Pat::parse_multi_with_leading_vert(input)?;
    let guard =
        input.parse::<Option<Token![if]>>()?.map(|_| input.parse::<Expr>()).transpose()?.map(|it| quote!(if #it));
    input.parse::<Option<Token![,]>>()?;
    Ok(parse_quote_spanned!(span=> match #value { #pattern #guard => true, _ => false }))
}
