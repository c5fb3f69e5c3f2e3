//! The rules of OpenCL C. The parser hands over each construct, and gets back a node of the typed tree or a fault.

mod access;
mod builtin_calls;
mod calls;
mod conversions;
mod declarations;
mod functions;
mod initializer;
mod kernels;
mod operators;
mod records;
mod scope;
mod special_calls;
mod statements;

use cranelift_entity::EntityList;
use lanewright_ir::{AddressSpace, Layout};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::context::{Context, Result, Symbol, fail};
use crate::source::Position;
use crate::tree::{Expr, ExprId, ExprKind, FunctionId, Label, Program, VariableId};
use crate::types::{Qualifiers, Type};
pub use declarations::{Attributes, Declaration, Derivation, Storage, VectorSize};
pub use initializer::{Cursor, Initializer, Part};
pub use records::RecordBuilder;
use scope::Namespace;
pub use scope::{Binding, Tag};

pub struct Checker<'a, 'c> {
    pub context: &'a mut Context<'c>,
    pub program: Program,
    pub surroundings: Surroundings,
    /// The setting of `#pragma pack`.
    pub packing: Option<u8>,
    names: Namespace<Binding>,
    tags: Namespace<Tag>,
    /// Functions belong to the whole file wherever they are declared, and several may share a name.
    overloads: FxHashMap<Symbol, SmallVec<[FunctionId; 2]>>,
    /// Variables that other files can name are the same wherever they are declared.
    externals: FxHashMap<Symbol, VariableId>,
    body: statements::Body,
    /// The size of all variables outside private memory.
    static_bytes: u64,
}

/// What a construct inherits from those around it. A change lasts to the end of the scope.
#[derive(Clone, Copy, Default)]
pub struct Surroundings {
    pub function: Option<FunctionId>,
    pub may_contract: bool,
    /// Where `break` and `continue` go.
    pub exit: Option<Label>,
    pub next: Option<Label>,
    /// The index of the `switch` that a `case` belongs to.
    pub switch: Option<usize>,
    pub in_statement_expression: bool,
}

impl<'a, 'c> Checker<'a, 'c> {
    pub fn new(context: &'a mut Context<'c>) -> Checker<'a, 'c> {
        Checker {
            surroundings: Surroundings { may_contract: !context.options.no_contraction, ..Surroundings::default() },
            context,
            program: Program::default(),
            packing: None,
            names: Namespace::default(),
            tags: Namespace::default(),
            overloads: FxHashMap::default(),
            externals: FxHashMap::default(),
            body: statements::Body::default(),
            static_bytes: 0,
        }
    }

    /// Reports the fault, if there is one. One that only names what is not supported waits until its function is used.
    pub fn accept<T>(&mut self, result: Result<T>) -> Option<T> {
        let may_wait = self.surroundings.function.is_some_and(|function| !self.program.functions[function].is_kernel);
        match result {
            Err(fault) if may_wait && fault.is_unsupported() => {
                self.body.refusal.get_or_insert(fault);
                None
            }
            _ => self.context.accept(result),
        }
    }

    pub fn ty(&self, expr: ExprId) -> Type {
        self.program[expr].ty
    }

    pub fn position(&self, expr: ExprId) -> Position {
        self.program[expr].position
    }

    pub fn node(&mut self, kind: ExprKind, ty: Type, position: Position) -> ExprId {
        self.program.exprs.push(Expr { kind, ty, qualifiers: Qualifiers::default(), position })
    }

    pub fn constant(&mut self, ty: Type, bits: u64, position: Position) -> ExprId {
        self.node(ExprKind::Constant(bits), ty, position)
    }

    /// The value of an expression that must be an integer constant. `what` names it for the message.
    pub fn integer_constant(&mut self, expr: ExprId, what: &str) -> Result<i128> {
        let value = self.value(expr)?;
        let help = "use only integer literals, macros, enumerators and `const` variables made of them";
        let not_constant = || fail(self.position(expr), format!("{what} must be an integer constant"), help);
        self.program.integer(value).map_or_else(not_constant, Ok)
    }

    pub fn layout(&self, ty: Type, position: Position) -> Result<Layout> {
        let incomplete = || {
            let message = format!("the size of `{}` is not known", self.describe(ty));
            fail(position, message, "use a complete type: define it first, or give the array a length")
        };
        self.program.types.layout(ty).map_or_else(incomplete, Ok)
    }

    pub fn describe(&self, ty: Type) -> String {
        self.program.types.describe(ty, self.context)
    }

    /// Where a pointer points when its declaration does not say.
    fn default_pointee_space(&self) -> AddressSpace {
        if self.context.options.has_generic_space() { AddressSpace::Generic } else { AddressSpace::Private }
    }

    fn list(&mut self, exprs: &[ExprId]) -> EntityList<ExprId> {
        EntityList::from_slice(exprs, &mut self.program.expr_lists)
    }
}
