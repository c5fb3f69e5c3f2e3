//! The text for a value.
//!
//! The IR's integers have no sign and wrap, where C's signed ones must not. So an operation is signed only if it needs
//! to be or is known not to overflow, and its operands are cast to fit.

use lanewright_back_opencl::instructions;
use lanewright_ir::{Flags, FloatCondition, IntCondition, Op, Rounding, Type, Value, ValueData};

use crate::Writer;
use crate::spelling::{Expression, digits};

impl Writer<'_, '_> {
    /// Refuses the operations that [`Self::compute`] has no text for.
    pub(crate) fn check(&self) -> Result<(), String> {
        use Op::*;
        let is_left_over = |op: &Op| match *op {
            Add | Sub | Mul | SMulHigh | UMulHigh | SDiv | UDiv | SRem | URem | SMin | SMax | UMin | UMax | Abs
            | And | Or | Xor | Shl | LShr | AShr | RotateLeft | LeadingZeros | CountOnes | ICmp(_) | FAdd | FSub
            | FMul | FDiv | Fma | Sqrt | FNeg | FAbs | FMin | FMax | Round(_) | FCmp(_) | Trunc | ZExt | SExt
            | FConvert | FloatToSigned | FloatToUnsigned | SignedToFloat | UnsignedToFloat | Bitcast | PointerToInt
            | IntToPointer | Select | Aggregate | Extract(_) | SlotAddress(_) | GlobalAddress(_) | Offset | Load(_)
            | Store(_) | Atomic(..) | CompareExchange(_) | Fence(_) | Barrier | SubGroup(_) | FirstActive
            | Shuffle(_) | Ballot | SubGroupBarrier | Print | WorkItem(..) => false,
            Call(callee) => !self.is_callable(callee),
            // The backend stage and the fitting leave none of these.
            Const(_) | Undef | Param | Insert(_) | CastSpace | IsInSpace(_) | ViewElement | SubView | ViewCast
            | ViewCastSpace | ViewHead(_) | ViewTail(_) | NewArray | ArrayElement | ArrayExtent(_) | Copy(..)
            | Zero(..) | ImageFormat | ImageSample | ImageWrite | AssumeUniform | BlockRead | Assert(_)
            | TargetKind | WarpSize | Estimate(_) => true,
        };
        match instructions(self.function).into_iter().map(|value| self.function[value].op).find(is_left_over) {
            Some(op) => Err(format!("`{}` cannot be written as OpenCL C", op.info().name)),
            None => Ok(()),
        }
    }

    /// Of a value's variable.
    pub(crate) fn type_of(&self, value: Value) -> String {
        match self.function[value].ty {
            Type::Pointer(space) => self.unit.pointer_name(space, self.pointee(value)),
            ty => self.unit.type_name(ty, self.plan.is_signed[value] == Some(true)),
        }
    }

    /// A value where it is used. An integer is cast to the sign that is asked for, if one is.
    pub(crate) fn operand(&self, value: Value, is_signed: Option<bool>) -> Expression {
        let expression = self.preferably(value, is_signed);
        is_signed.map_or(expression.clone(), |is_signed| self.with_sign(expression, self.function[value].ty, is_signed))
    }

    /// With this sign if that takes no further cast.
    pub(crate) fn preferably(&self, value: Value, is_signed: Option<bool>) -> Expression {
        let ValueData { op, ty, .. } = self.function[value];
        match (op, ty) {
            (Op::Const(_) | Op::Undef, Type::Pointer(_)) => self.pointer_like(value, value),
            (Op::Const(bits), _) => {
                self.unit.literal(ty, bits, is_signed.unwrap_or(ty.sign_extend(bits).unsigned_abs() < 1 << 16))
            }
            // The interpreter takes zero, and so no undefined bit spreads.
            (Op::Undef, Type::Vector(..)) => Expression::primary("(0)").cast(&self.unit.type_name(ty, false)),
            (Op::Undef, _) => self.unit.literal(ty, 0, is_signed.unwrap_or(true)),
            _ if self.plan.is_inline[value] => self.compute(value, is_signed),
            _ => Expression::primary(&self.variables[value]).signed(self.plan.is_signed[value] == Some(true)),
        }
    }

    pub(crate) fn with_sign(&self, expression: Expression, ty: Type, is_signed: bool) -> Expression {
        match ty {
            _ if expression.is_signed == is_signed => expression,
            Type::Vector(number, _) if Type::from(number).is_integer() => {
                Expression::call(&format!("as_{}", self.unit.type_name(ty, is_signed)), [expression]).signed(is_signed)
            }
            _ if ty.is_integer() => expression.cast(&self.unit.type_name(ty, is_signed)).signed(is_signed),
            _ => expression,
        }
    }

    /// A constant that is the same number in any type, without a suffix. Beside another operand it takes that one's type.
    pub(crate) fn small(&self, value: Value, ty: Type) -> Option<Expression> {
        let most = ty.all_ones().min(u32::MAX.into()) >> 1;
        let bits = self.function.as_constant(value).filter(|&bits| ty.is_integer() && bits <= most)?;
        Some(digits(Type::I64, bits, bits < 1 << 16, "").signed(true))
    }

    /// Two operands with one sign. If none is asked for, they keep the sign that they share.
    fn alike(&self, a: Value, b: Value, is_signed: Option<bool>) -> [Expression; 2] {
        let ty = self.function[a].ty;
        let is_constant = |value| self.function.as_constant(value).is_some();
        let [first, second] = [a, b].map(|value| (!is_constant(value)).then(|| self.preferably(value, is_signed)));
        let is_signed = is_signed.unwrap_or([&first, &second].into_iter().flatten().all(|operand| operand.is_signed));
        let fitted = |value, own: Option<Expression>, other| match own {
            Some(own) => self.with_sign(own, ty, is_signed),
            None => self
                .small(value, ty)
                .filter(|_| !is_constant(other))
                .unwrap_or_else(|| self.operand(value, Some(is_signed))),
        };
        [fitted(a, first, b).signed(is_signed), fitted(b, second, a).signed(is_signed)]
    }

    /// An instruction's result, with the sign that is preferred if that is free.
    pub(crate) fn compute(&self, value: Value, preferred: Option<bool>) -> Expression {
        let ValueData { op, ty, ref operands, .. } = self.function[value];
        let plain = |index: usize| self.operand(operands[index], None);
        let function = |name: &str, takes_signed: bool, gives_signed: bool| {
            Expression::call(name, operands.iter().map(|&operand| self.operand(operand, Some(takes_signed))))
                .signed(gives_signed)
        };
        match op {
            Op::And if ty == Type::Bool => plain(0).binary("&&", plain(1)),
            Op::Or if ty == Type::Bool => plain(0).binary("||", plain(1)),
            Op::Xor if ty == Type::Bool && self.function.as_constant(operands[1]) == Some(1) => {
                self.negation(operands[0])
            }
            Op::Xor if ty == Type::Bool => plain(0).cast("bool").binary("!=", plain(1).cast("bool")),
            Op::Add | Op::Sub | Op::Mul | Op::SDiv | Op::UDiv | Op::SRem | Op::URem => self.integer(value),
            Op::And | Op::Or | Op::Xor | Op::Shl | Op::LShr | Op::AShr => self.integer(value),
            Op::SMulHigh | Op::UMulHigh => function("mul_hi", op == Op::SMulHigh, op == Op::SMulHigh),
            Op::SMin | Op::UMin => function("min", op == Op::SMin, op == Op::SMin),
            Op::SMax | Op::UMax => function("max", op == Op::SMax, op == Op::SMax),
            Op::Abs => function("abs", true, false),
            Op::RotateLeft => function("rotate", false, false),
            Op::LeadingZeros => function("clz", false, false),
            Op::CountOnes => function("popcount", false, false),
            Op::ICmp(condition) => self.comparison(condition, operands[0], operands[1]),
            Op::FAdd => plain(0).binary("+", plain(1)),
            Op::FSub => plain(0).binary("-", plain(1)),
            Op::FMul => plain(0).binary("*", plain(1)),
            Op::FDiv => plain(0).binary("/", plain(1)),
            Op::FNeg => plain(0).prefixed("-"),
            Op::Fma | Op::Sqrt | Op::FAbs | Op::FMin | Op::FMax => function(op.info().name, true, true),
            Op::Round(Rounding::NearestEven) => function("rint", true, true),
            Op::Round(Rounding::Down) => function("floor", true, true),
            Op::Round(Rounding::Up) => function("ceil", true, true),
            Op::Round(Rounding::TowardZero) => function("trunc", true, true),
            Op::FCmp(FloatCondition::Unordered) if operands[0] == operands[1] => Expression::call("isnan", [plain(0)]),
            Op::FCmp(FloatCondition::Unordered) => function("isunordered", true, true),
            Op::FCmp(FloatCondition::Ordered) => function("isordered", true, true),
            Op::FCmp(condition) => plain(0).binary(operator(condition.name()), plain(1)),
            Op::Select => {
                let [a, b] = match ty {
                    Type::Pointer(_) => [1, 2].map(|arm| self.pointer_like(operands[arm], value)),
                    _ => self.alike(operands[1], operands[2], None),
                };
                self.narrowed(plain(0).choose(a, b), ty)
            }
            Op::Aggregate => {
                let is_signed = preferred.unwrap_or(false);
                let parts = operands.iter().map(|&part| self.operand(part, Some(is_signed)));
                Expression::call("", parts).cast(&self.unit.type_name(ty, is_signed)).signed(is_signed)
            }
            Op::Extract(index) => match self.function[operands[0]].ty {
                Type::Vector(_, ..=4) => plain(0).suffixed([".x", ".y", ".z", ".w"][index as usize]),
                _ => plain(0).suffixed(&format!(".s{index:x}")),
            },
            Op::SlotAddress(_) | Op::GlobalAddress(_) | Op::Offset => self.address(value),
            Op::Load(access) => self.load(value, access),
            Op::Atomic(..) | Op::CompareExchange(_) => self.atomic(value),
            _ if op.info().rule == lanewright_ir::TypeRule::Convert => self.conversion(value, preferred),
            _ => self.call(value),
        }
    }

    fn integer(&self, value: Value) -> Expression {
        let ValueData { op, ty, flags, ref operands, .. } = self.function[value];
        let (a, b, is_narrow) = (operands[0], operands[1], ty.bits() < 32);
        let unless_it_wraps = Some(flags.contains(Flags::NO_SIGNED_WRAP) && !is_narrow);
        let constant = self.function.as_signed_constant(b);
        let (operator, is_signed) = match op {
            Op::Add if constant.is_some_and(|number| (-0xffff..0).contains(&number)) => {
                let distance = Expression::primary(constant.unwrap_or(0).unsigned_abs().to_string());
                return self.narrowed(self.operand(a, unless_it_wraps).binary("-", distance), ty);
            }
            Op::Sub if self.function.as_constant(a) == Some(0) => {
                return self.narrowed(self.operand(b, unless_it_wraps).prefixed("-"), ty);
            }
            Op::Xor if constant == Some(-1) => return self.narrowed(self.operand(a, None).prefixed("~"), ty),
            Op::Shl | Op::LShr | Op::AShr => {
                // OpenCL C takes the count modulo the width of what an operand is promoted to.
                let mask = u64::from(ty.bits() - 1);
                let count = match self.function.as_constant(b) {
                    Some(count) => Expression::primary((count & mask).to_string()),
                    None if is_narrow => self.operand(b, None).binary("&", Expression::primary(mask.to_string())),
                    None => self.operand(b, None),
                };
                let shifted = self.operand(a, Some(op == Op::AShr));
                return self.narrowed(shifted.binary(if op == Op::Shl { "<<" } else { ">>" }, count), ty);
            }
            Op::Add => ("+", unless_it_wraps),
            Op::Sub => ("-", unless_it_wraps),
            Op::Mul => ("*", unless_it_wraps),
            Op::SDiv | Op::UDiv => ("/", Some(op == Op::SDiv)),
            Op::SRem | Op::URem => ("%", Some(op == Op::SRem)),
            Op::And => ("&", None),
            Op::Or => ("|", None),
            _ => ("^", None),
        };
        let [left, right] = self.alike(a, b, is_signed);
        // A product of two `ushort`s may overflow the `int` that they are promoted to.
        let left = if op == Op::Mul && ty == Type::I16 { left.cast("uint") } else { left };
        self.narrowed(left.binary(operator, right), ty)
    }

    /// C computes with no integer narrower than an `int`.
    fn narrowed(&self, result: Expression, ty: Type) -> Expression {
        let is_signed = result.is_signed;
        if matches!(ty, Type::I8 | Type::I16) { result.cast(&self.unit.type_name(ty, is_signed)) } else { result }
    }

    fn comparison(&self, condition: IntCondition, a: Value, b: Value) -> Expression {
        let is_signed = (!matches!(condition, IntCondition::Eq | IntCondition::Ne)).then(|| condition.is_signed());
        let [left, right] = self.alike(a, b, is_signed);
        left.binary(operator(condition.name()), right)
    }

    pub(crate) fn negation(&self, truth: Value) -> Expression {
        let ValueData { op, ref operands, .. } = self.function[truth];
        match op {
            Op::ICmp(condition) if self.plan.is_inline[truth] => {
                self.comparison(condition.inverted(), operands[0], operands[1])
            }
            Op::Xor if self.plan.is_inline[truth] && self.function.as_constant(operands[1]) == Some(1) => {
                self.operand(operands[0], None)
            }
            _ => self.operand(truth, None).prefixed("!"),
        }
    }

    fn conversion(&self, value: Value, preferred: Option<bool>) -> Expression {
        let ValueData { op, ty, ref operands, .. } = self.function[value];
        let (from_signed, is_signed) = match op {
            Op::IntToPointer => {
                return self.operand(operands[0], Some(false)).cast("size_t").cast(&self.type_of(value));
            }
            Op::SExt | Op::SignedToFloat => (Some(true), preferred.unwrap_or(true)),
            Op::ZExt | Op::UnsignedToFloat => (Some(false), preferred.unwrap_or(false)),
            Op::FloatToSigned | Op::FloatToUnsigned => (None, op == Op::FloatToSigned),
            _ => (None, preferred.unwrap_or(false)),
        };
        let (operand, name) = (self.operand(operands[0], from_signed), self.unit.type_name(ty, is_signed));
        let converted = match op {
            Op::Bitcast => Expression::call(&format!("as_{name}"), [operand]),
            Op::PointerToInt => operand.cast("size_t").cast(&name),
            Op::SExt if self.function[operands[0]].ty == Type::Bool => operand.cast("int").prefixed("-").cast(&name),
            _ => operand.cast(&name),
        };
        converted.signed(is_signed)
    }
}

/// From the name of an integer's or a float's condition.
fn operator(condition: &str) -> &'static str {
    match condition.trim_start_matches(['s', 'u']) {
        "eq" => "==",
        "ne" => "!=",
        "lt" => "<",
        "le" => "<=",
        "gt" => ">",
        _ => ">=",
    }
}
