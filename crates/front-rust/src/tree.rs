//! A function's syntax, as the macros write it. Names of variables and labels are resolved, and `while` is a `loop`.

/// An index into a definition's facts.
pub type Probe = usize;
/// An index into a function's variables.
pub type Variable = usize;
/// A loop or a labelled block.
pub type Label = usize;
pub type Child = &'static Expr;

pub struct Function {
    pub name: &'static str,
    pub file: &'static str,
    pub at: Position,
    pub params: &'static [Param],
    pub result: Probe,
    pub body: Expr,
    /// Their names.
    pub variables: &'static [&'static str],
    pub inline: Inline,
    /// One of Lanewright's own.
    pub is_library: bool,
    /// Only a kernel's own setting counts, and it holds for all that the kernel calls.
    pub checks_bounds: bool,
    pub warp_size: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Inline {
    Unspecified,
    Always,
    Never,
    /// Always, and its code has the location of the call.
    TrackingCaller,
}

pub struct Param {
    pub name: &'static str,
    pub type_name: &'static str,
    pub pattern: Pattern,
    pub ty: Probe,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Plain,
    /// `&mut self`.
    MutableReceiver,
    Specialized,
    /// A slice of the group's shared memory, whose length the launch gives.
    Shared,
}

/// A line and a column, both from 1.
#[derive(Clone, Copy)]
pub struct Position(pub u32, pub u32);

pub struct Expr(pub Position, pub Kind);

pub enum Kind {
    Literal(Literal, Probe),
    /// A number that is the operand of a cast to this type, and takes that type if it can.
    CastLiteral(Literal, Probe),
    /// A string, which only a message can use.
    Text(&'static str),
    Variable(Variable),
    Constant(Probe),
    /// `_`, on the left of an assignment.
    Ignored,

    /// The probe of an operator finds the user's implementation of it, if there is one.
    Negate(Child, Probe),
    Not(Child, Probe),
    Binary(Operator, Child, Child, Probe),
    And(Child, Child),
    Or(Child, Child),
    Assign(Child, Child),
    Update(Operator, Child, Child, Probe),
    Cast(Child, Probe),

    Borrow {
        operand: Child,
        is_mutable: bool,
    },
    Deref(Child),
    Field(Child, &'static str),
    Index {
        base: Child,
        index: Child,
        shared: Probe,
        mutable: Probe,
    },

    Tuple(&'static [Expr]),
    Array(&'static [Expr], Probe),
    Repeat(Child, Probe),
    /// A structure, or the variant of this name.
    Construct {
        name: &'static str,
        fields: &'static [(&'static str, Expr)],
        rest: Option<Child>,
        ty: Probe,
    },
    Range {
        start: Option<Child>,
        end: Option<Child>,
        is_inclusive: bool,
    },

    Block {
        label: Option<Label>,
        statements: &'static [Statement],
        tail: Option<Child>,
    },
    If(Child, Child, Option<Child>),
    /// Only in a condition.
    Let(&'static Pattern, Child),
    Match(Child, &'static [Arm]),
    Loop {
        label: Label,
        unroll: Unroll,
        body: Child,
    },
    For {
        label: Label,
        unroll: Unroll,
        pattern: &'static Pattern,
        source: Child,
        body: Child,
    },
    Break(Label, Option<Child>),
    Continue(Label),
    Return(Option<Child>),
    /// The probe has the type that is returned.
    Try(Child, Probe),

    Call(&'static Call),
    Closure(&'static Closure),
    CallClosure(Child, &'static [Expr]),
    /// What only the library's own functions can say. The probe has the result's type.
    Intrinsic(&'static str, &'static [Expr], Probe),
    Print(&'static [Piece], &'static [Expr]),
    Fail(&'static str),
}

#[derive(Clone, Copy)]
pub enum Literal {
    /// Also a truth value or a character.
    Integer(i128),
    /// Each is rounded from the digits, since rounding twice can differ.
    Float(f32, f64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    Shr,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl Operator {
    pub fn is_comparison(self) -> bool {
        use Operator::*;
        matches!(self, Eq | Ne | Lt | Le | Gt | Ge)
    }
}

pub use lanewright_ir::Unroll;

pub enum Statement {
    Let { pattern: Pattern, ty: Option<Probe>, value: Option<Expr>, otherwise: Option<Expr> },
    Expr(Expr),
}

pub struct Arm {
    pub pattern: Pattern,
    pub guard: Option<Expr>,
    pub body: Expr,
}

pub enum Pattern {
    Any,
    Bind {
        variable: Variable,
        is_reference: bool,
        inner: &'static Pattern,
    },
    Equal(Bound),
    Range {
        start: Option<Bound>,
        end: Option<Bound>,
        is_inclusive: bool,
    },
    /// A tuple, a structure or a variant. If there is a `..`, `after` are the last fields.
    Record {
        name: &'static str,
        fields: &'static [(&'static str, Pattern)],
        after: &'static [Pattern],
    },
    /// An array or a slice.
    Elements {
        before: &'static [Pattern],
        rest: Option<&'static Pattern>,
        after: &'static [Pattern],
    },
    Deref(&'static Pattern),
    Or(&'static [Pattern]),
}

#[derive(Clone, Copy)]
pub enum Bound {
    Literal(Literal),
    Constant(Probe),
}

pub struct Call {
    pub name: &'static str,
    pub style: Style,
    /// A method's receiver comes first.
    pub arguments: &'static [Expr],
    /// The device function of this name, if there is one.
    pub callee: Probe,
    pub result: Probe,
    /// Where the name is also that of an operator trait's method, as `add` and `into` are.
    pub operator: Option<Probe>,
}

#[derive(Clone, Copy)]
pub enum Style {
    /// The probe has the function's whole path.
    Free(Probe),
    /// The probe says whether the type is known to be one of Rust's own, whose inherent methods go before a trait's.
    Associated(Probe),
    Method(Probe),
}

pub struct Closure {
    /// Each with its type.
    pub params: &'static [(Pattern, Probe)],
    pub body: Expr,
    /// What a `move` closure takes with it.
    pub moved: &'static [Variable],
}

pub enum Piece {
    Text(&'static str),
    /// An argument's index, and what follows the colon.
    Argument(usize, &'static str),
}
