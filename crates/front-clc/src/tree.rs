//! The checked program. Every name is resolved, every conversion is a node, and operators are the IR's.

use std::ops::Index;

use cranelift_entity::{EntityList, ListPool, PrimaryMap, entity_impl};
use lanewright_ir::{self as ir, Flags, Inlining, Op, Unroll};

use crate::builtins;
use crate::constant::Image;
use crate::context::{Fault, Purpose, Symbol};
use crate::source::Position;
use crate::types::{Qualified, Qualifiers, Type, Types};

macro_rules! handles {
    ($($handle:ident = $prefix:literal),*) => {$(
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub struct $handle(u32);
        entity_impl!($handle, $prefix);
    )*};
}

handles!(ExprId = "expr", StmtId = "stmt", VariableId = "variable", FunctionId = "function", Label = "label");

#[derive(Default)]
pub struct Program {
    pub types: Types,
    pub exprs: PrimaryMap<ExprId, Expr>,
    pub expr_lists: ListPool<ExprId>,
    pub stmts: PrimaryMap<StmtId, Stmt>,
    pub stmt_lists: ListPool<StmtId>,
    pub variables: PrimaryMap<VariableId, Variable>,
    pub functions: PrimaryMap<FunctionId, Function>,
}

impl Index<ExprId> for Program {
    type Output = Expr;

    fn index(&self, id: ExprId) -> &Expr {
        &self.exprs[id]
    }
}

#[derive(Clone, Copy)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
    /// Those of the object, if the expression names one. Only then do they hold an address space.
    pub qualifiers: Qualifiers,
    pub position: Position,
}

impl Expr {
    /// Whether it is what C calls an lvalue.
    pub fn is_place(&self) -> bool {
        self.qualifiers.space.is_some()
    }

    pub fn qualified(&self) -> Qualified {
        Qualified { ty: self.ty, qualifiers: self.qualifiers }
    }
}

/// An operation on vectors applies to each component. Offsets are in bytes, and indices are `long`.
#[derive(Clone, Copy)]
pub enum ExprKind {
    Variable(VariableId),
    /// Initializes a variable that has no name, and then stands for it.
    CompoundLiteral(VariableId),
    Dereference(ExprId),
    Member(ExprId, u64),
    /// An element of an array or a vector.
    Element(ExprId, ExprId),
    Swizzle(ExprId, Components),

    /// A scalar's bits.
    Constant(u64),
    /// What a place holds.
    Load(ExprId),
    AddressOf(ExprId),
    /// To the node's type: among numbers and pointers, from a scalar to a vector of the same, or to `void`.
    Convert(ExprId),
    /// The same bits as the node's type.
    Reinterpret(ExprId),
    /// A vector made of scalars and shorter vectors.
    Vector(EntityList<ExprId>),
    /// Flips the sign of a float.
    Negate(ExprId),
    Binary(Op, Flags, ExprId, ExprId),
    /// Gives 1 for scalars, and all ones for vectors.
    Compare(Op, ExprId, ExprId),
    /// A pointer, moved by an index times a number of bytes.
    Advance(ExprId, ExprId, i64),
    /// The second operand is evaluated only if the first one's truth differs from `decided_by`.
    ShortCircuit {
        decided_by: bool,
        left: ExprId,
        right: ExprId,
    },
    /// With a vector condition both arms are evaluated, and each component's top bit chooses.
    Conditional(ExprId, ExprId, ExprId),
    /// The operand, whose truth is most often this.
    Expect(ExprId, bool),
    Assign(ExprId, ExprId),
    /// Stores `value`, in which `OldValue` stands for what the place held and `Operand` for `operand`.
    Update {
        place: ExprId,
        operand: ExprId,
        value: ExprId,
        gives_old: bool,
    },
    OldValue,
    Operand,
    Comma(ExprId, ExprId),
    Call(FunctionId, EntityList<ExprId>),
    Builtin(builtins::Call, EntityList<ExprId>),
    /// `({ ... })`, and the expression that ends it.
    Statements(StmtId, Option<ExprId>),
}

/// Indices into a vector, four bits each. The type of the swizzle says how many there are.
#[derive(Clone, Copy)]
pub struct Components(u64);

impl Components {
    pub fn get(self, index: u8) -> u8 {
        (self.0 >> (4 * index)) as u8 & 15
    }
}

impl FromIterator<u8> for Components {
    fn from_iter<I: IntoIterator<Item = u8>>(indices: I) -> Components {
        Components(indices.into_iter().zip(0..16).map(|(index, place)| u64::from(index) << (4 * place)).sum())
    }
}

pub struct Stmt {
    pub kind: StmtKind,
    pub position: Position,
}

/// `break`, `continue` and `case` are jumps and labels.
pub enum StmtKind {
    Block(EntityList<StmtId>),
    Expr(ExprId),
    Initialize(VariableId),
    /// Runs the statement of the first condition that holds. A further statement is the last `else`.
    If(EntityList<ExprId>, EntityList<StmtId>),
    Loop(Loop),
    Switch(Switch),
    Label(Label),
    Goto(Label),
    Return(Option<ExprId>),
}

pub struct Loop {
    pub condition: Option<ExprId>,
    pub tests_first: bool,
    pub body: StmtId,
    pub step: Option<ExprId>,
    pub next: Label,
    pub exit: Label,
    pub unroll: Unroll,
}

pub struct Switch {
    pub value: ExprId,
    pub body: StmtId,
    /// In ascending order.
    pub cases: Vec<Case>,
    pub default: Label,
    pub exit: Label,
}

/// The values from `first` to `last`, which are most often the same.
#[derive(Clone, Copy)]
pub struct Case {
    pub first: i128,
    pub last: i128,
    pub label: Label,
}

pub struct Variable {
    pub name: Option<Symbol>,
    /// Always has an address space. A private variable lives as long as a call, and any other as long as the program.
    pub ty: Qualified,
    pub align: u32,
    pub position: Position,
    /// What the initializer stores, in order. All else is zero.
    pub initializer: Option<Vec<Store>>,
    /// The initial bytes of a variable outside private memory, or of a `const` one, if they are known.
    pub image: Option<Image>,
    /// False while there has only been an `extern` declaration.
    pub is_defined: bool,
    /// Other parts of the program can name it.
    pub is_external: bool,
    /// It is assigned to, or its address is taken.
    pub may_change: bool,
}

#[derive(Clone, Copy)]
pub enum Store {
    Value {
        offset: u64,
        value: ExprId,
    },
    /// Undoes earlier stores to a part that is initialized again.
    Clear {
        offset: u64,
        size: u64,
    },
}

pub struct Function {
    pub name: Symbol,
    pub position: Position,
    pub result: Type,
    pub parameter_types: Vec<Type>,
    pub is_static: bool,
    /// Every declaration says `inline` and none `extern`, so that the definition is for this file alone.
    pub is_only_inline: bool,
    pub is_kernel: bool,
    pub is_overloadable: bool,
    pub inlining: Inlining,
    pub launch: LaunchAttributes,
    pub definition: Option<Definition>,
}

impl Function {
    pub fn is_external(&self) -> bool {
        let is_inline_definition = self.is_only_inline && self.definition.is_some() && !self.is_kernel;
        !self.is_static && !is_inline_definition
    }

    /// Whether the function is wanted even if nothing calls it.
    pub fn is_root(&self, purpose: Purpose) -> bool {
        let is_usable = self.definition.as_ref().is_some_and(|definition| definition.refusal.is_none());
        is_usable && (self.is_kernel || (purpose != Purpose::Kernels && self.is_external()))
    }
}

/// What a kernel's attributes say about its launches.
#[derive(Clone, Copy, Default)]
pub struct LaunchAttributes {
    pub group_size: Option<[u32; 3]>,
    pub group_size_hint: Option<[u32; 3]>,
    pub sub_group_size: Option<u32>,
    pub type_hint: Option<Type>,
}

impl LaunchAttributes {
    /// Where both have an attribute, `self` wins.
    pub fn union(self, other: LaunchAttributes) -> LaunchAttributes {
        LaunchAttributes {
            group_size: self.group_size.or(other.group_size),
            group_size_hint: self.group_size_hint.or(other.group_size_hint),
            sub_group_size: self.sub_group_size.or(other.sub_group_size),
            type_hint: self.type_hint.or(other.type_hint),
        }
    }
}

pub struct Definition {
    pub parameters: Vec<VariableId>,
    /// Empty unless the function is a kernel.
    pub kernel_parameters: Vec<ir::KernelParam>,
    pub body: StmtId,
    pub calls: Vec<(FunctionId, Position)>,
    /// The body uses what is not supported, and so is not whole.
    pub refusal: Option<Fault>,
}
