//! Internal to Lanewright: the macros that `lanewright` exports and documents.
//!
//! `lanewright-front-rust` explains the tree and the twin that they write. A caller reaches a function's definition
//! through its *sibling*, which has the same parameters, so that rustc infers the same generic arguments for it. A
//! method's sibling is another method. A free function's belongs to a structure of the function's name, which the same
//! `use` imports.

#![forbid(unsafe_code)]

mod bounds;
mod derive;
mod device;
mod kernel;
mod names;
mod translate;

use proc_macro::TokenStream;
use quote::{ToTokens, quote};
use syn::parse_macro_input;
use syn::visit_mut::VisitMut;

#[proc_macro_attribute]
pub fn kernel(options: TokenStream, item: TokenStream) -> TokenStream {
    let mut function = parse_macro_input!(item as syn::ItemFn);
    let additions = kernel::expand(options.into(), &function);
    StripHints.visit_item_fn_mut(&mut function);
    // The host need not call a kernel for it to be of use.
    function.attrs.push(syn::parse_quote!(#[allow(dead_code)]));
    with_additions(function, additions)
}

#[proc_macro_attribute]
pub fn device(options: TokenStream, item: TokenStream) -> TokenStream {
    let mut item = parse_macro_input!(item as syn::Item);
    let additions = device::expand(options.into(), &mut item);
    StripHints.visit_item_mut(&mut item);
    with_additions(item, additions)
}

#[proc_macro_derive(DeviceType, attributes(device_type))]
pub fn derive_device_type(item: TokenStream) -> TokenStream {
    derive::expand(&parse_macro_input!(item)).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// The item stays even if it is refused, so that an editor still understands it.
fn with_additions(item: impl ToTokens, additions: syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    let additions = additions.unwrap_or_else(syn::Error::into_compile_error);
    quote!(#item #additions).into()
}

/// Removes the attributes that only these macros know.
struct StripHints;

impl VisitMut for StripHints {
    fn visit_attributes_mut(&mut self, attributes: &mut Vec<syn::Attribute>) {
        attributes.retain(|it| !["unroll", "specialize", "shared"].iter().any(|name| it.path().is_ident(name)));
    }

    /// rustc forgets that a declarative macro's `$expression` is one whole, and the printer adds parentheses only
    /// where it sees what is inside.
    fn visit_expr_mut(&mut self, expr: &mut syn::Expr) {
        while let syn::Expr::Group(group) = expr {
            *expr = (*group.expr).clone();
        }
        syn::visit_mut::visit_expr_mut(self, expr);
    }

    fn visit_stmt_mut(&mut self, statement: &mut syn::Stmt) {
        // A nested item with one of our attributes has its own turn.
        if !matches!(statement, syn::Stmt::Item(item) if device::is_marked(item)) {
            syn::visit_mut::visit_stmt_mut(self, statement);
        }
    }
}
