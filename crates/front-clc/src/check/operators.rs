//! Unary, binary, conditional and assignment operators.

use lanewright_ir::{Flags, FloatCondition, IntCondition, Op};

use super::Checker;
use crate::context::{Fault, Result, fail};
use crate::source::Position;
use crate::token::Kind;
use crate::tree::{ExprId, ExprKind};
use crate::types::{Scalar, Type};

impl Checker<'_, '_> {
    /// `+`, `-`, `~` or `!`.
    pub fn unary(&mut self, operator: Kind, operand: ExprId, position: Position) -> Result<ExprId> {
        let operand = self.value(operand)?;
        let value = self.promoted(operand);
        let ty = self.ty(value);
        let mut small = |bits: u64| self.constant(Type::Scalar(Scalar::Char), bits, position);
        match (operator, ty.element().map(Scalar::is_float)) {
            (Kind::Plus, Some(_)) => Ok(value),
            (Kind::Minus, Some(true)) => Ok(self.node(ExprKind::Negate(value), ty, position)),
            (Kind::Minus, Some(false)) => {
                let zero = small(0);
                self.binary(Kind::Minus, zero, value, position)
            }
            (Kind::Tilde, Some(false)) => {
                let all_ones = small(0xff);
                self.binary(Kind::Caret, value, all_ones, position)
            }
            (Kind::Bang, element) if element.is_some() || ty.is_pointer() => {
                let zero = small(0);
                self.binary(Kind::Equal, value, zero, position)
            }
            _ => {
                let message = format!("`{}` cannot be applied to `{}`", operator.spelling(), self.describe(ty));
                fail(position, message, if operator == Kind::Tilde { "use an integer" } else { "use a number" })
            }
        }
    }

    pub fn binary(&mut self, operator: Kind, left: ExprId, right: ExprId, position: Position) -> Result<ExprId> {
        let (left, right) = (self.value(left)?, self.value(right)?);
        let (a, b) = (self.ty(left), self.ty(right));
        let result = match operator {
            Kind::LogicalAnd | Kind::LogicalOr => return self.logical(operator, left, right, position),
            Kind::Plus if b.is_pointer() && a.is_integer() => return self.advance(right, left, 1, position),
            Kind::Plus if a.is_pointer() && b.is_integer() => return self.advance(left, right, 1, position),
            Kind::Minus if a.is_pointer() && b.is_integer() => return self.advance(left, right, -1, position),
            Kind::Minus if a.is_pointer() && b.is_pointer() => self.difference(left, right, position)?,
            Kind::ShiftLeft | Kind::ShiftRight => self.shift(operator, left, right, position),
            _ => {
                let ty = self.common_type(left, right).or_else(|| self.common_pointer(left, right));
                let ty = ty.or_else(|| self.pointer_against_integer(operator, a, b, position));
                ty.and_then(|ty| self.operation(operator, ty, left, right, position))
            }
        };
        result.ok_or_else(|| self.mismatch(operator.spelling(), a, b, position))
    }

    /// Other compilers let the two be compared, with a warning.
    fn pointer_against_integer(&mut self, operator: Kind, a: Type, b: Type, position: Position) -> Option<Type> {
        comparison(operator, Scalar::ULong)?;
        let (pointer, _) = [(a, b), (b, a)].into_iter().find(|(a, b)| a.is_pointer() && b.is_integer())?;
        self.context.warn(position, "a pointer is compared with an integer", "add a cast if that is meant");
        Some(pointer)
    }

    /// Converts both operands to `ty`, and applies the operator if that type has it.
    fn operation(&mut self, operator: Kind, ty: Type, left: ExprId, right: ExprId, at: Position) -> Option<ExprId> {
        let element = ty.element().unwrap_or(Scalar::ULong);
        let (left, right) = (self.convert(left, ty), self.convert(right, ty));
        if let Some(op) = comparison(operator, element) {
            return Some(self.node(ExprKind::Compare(op, left, right), ty.truth(), at));
        }
        let op = arithmetic(operator, ty.element()?)?;
        let flags = match op {
            // Programs count on vectors to wrap, as they do with other compilers.
            Op::Add | Op::Sub | Op::Mul if element.is_signed() && !ty.is_vector() => Flags::NO_SIGNED_WRAP,
            Op::FAdd | Op::FSub if self.surroundings.may_contract => {
                [left, right].into_iter().for_each(|term| self.offer_to_fuse(term));
                Flags::CONTRACT
            }
            Op::FMul if self.surroundings.may_contract && self.context.options.math.contains(Flags::UNSAFE_MATH) => {
                Flags::CONTRACT
            }
            _ => Flags::empty(),
        };
        Some(self.node(ExprKind::Binary(op, flags, left, right), ty, at))
    }

    /// Lets a term of a sum fuse with it, if the term is a product. C contracts only within one expression, and
    /// compensated arithmetic counts on a product in a variable being rounded.
    fn offer_to_fuse(&mut self, mut term: ExprId) {
        while let ExprKind::Negate(inner) | ExprKind::Convert(inner) = self.program[term].kind {
            term = inner;
        }
        if let ExprKind::Binary(Op::FMul, flags, ..) = &mut self.program.exprs[term].kind {
            *flags |= Flags::CONTRACT;
        }
    }

    /// The count takes the left operand's type, which keeps all the bits of it that matter.
    fn shift(&mut self, operator: Kind, left: ExprId, mut count: ExprId, position: Position) -> Option<ExprId> {
        let left = self.promoted(left);
        let ty = self.ty(left);
        match self.ty(count) {
            Type::Vector(element, width) if width == ty.width() && !element.is_float() && ty.element().is_some() => {
                count = self.node(ExprKind::Convert(count), ty, position);
            }
            other if other.is_integer() => {}
            _ => return None,
        }
        self.operation(operator, ty, left, count, position)
    }

    fn difference(&mut self, left: ExprId, right: ExprId, position: Position) -> Result<Option<ExprId>> {
        let pointee = |value| self.program.types.pointee(self.ty(value)).map(|pointee| pointee.ty);
        if pointee(left) != pointee(right) || self.common_pointer(left, right).is_none() {
            return Ok(None);
        }
        let stride = self.stride(self.ty(left), position)?.max(1);
        let (operator, amount) = match stride.is_power_of_two() {
            true => (Kind::ShiftRight, stride.ilog2().into()),
            false => (Kind::Slash, stride),
        };
        let amount = self.constant(Type::LONG, amount, position);
        let bytes = self.operation(Kind::Minus, Type::LONG, left, right, position);
        Ok(bytes.and_then(|bytes| self.operation(operator, Type::LONG, bytes, amount, position)))
    }

    fn logical(&mut self, operator: Kind, left: ExprId, right: ExprId, position: Position) -> Result<ExprId> {
        let decided_by = operator == Kind::LogicalOr;
        let (a, b) = (self.ty(left), self.ty(right));
        if !a.is_vector() && !b.is_vector() {
            let (left, right) = (self.condition(left)?, self.condition(right)?);
            return Ok(self.node(ExprKind::ShortCircuit { decided_by, left, right }, Type::INT, position));
        }
        let ty = self.common_type(left, right).ok_or_else(|| self.mismatch(operator.spelling(), a, b, position))?;
        let mut truth = |value| {
            let (value, zero) = (self.convert(value, ty), self.constant(Type::INT, 0, position));
            self.binary(Kind::NotEqual, value, zero, position)
        };
        let (left, right) = (truth(left)?, truth(right)?);
        self.binary(if decided_by { Kind::Bar } else { Kind::Ampersand }, left, right, position)
    }

    pub fn conditional(&mut self, condition: ExprId, arms: [ExprId; 2], position: Position) -> Result<ExprId> {
        let (if_true, if_false) = (self.discarded(arms[0])?, self.discarded(arms[1])?);
        let (a, b) = (self.ty(if_true), self.ty(if_false));
        let common = match (a, b) {
            (Type::Void, _) | (_, Type::Void) => Some(Type::Void),
            (Type::Record(_) | Type::Opaque(_), _) if a == b => Some(a),
            _ => self.common_type(if_true, if_false).or_else(|| self.common_pointer(if_true, if_false)),
        };
        let mut ty = common.ok_or_else(|| self.mismatch("?:", a, b, position))?;
        let condition = if let Type::Vector(chooser, width) = self.ty(condition) {
            // Scalars are not promoted here.
            let element =
                if ty.is_vector() { ty.element() } else { a.element().zip(b.element()).map(|(a, b)| a.max(b)) };
            let fits = |element: &Scalar| element.bytes() == chooser.bytes() && *element != Scalar::Bool;
            match element.filter(fits).filter(|_| !chooser.is_float() && [1, width].contains(&ty.width())) {
                Some(element) => ty = Type::Vector(element, width),
                None => {
                    let (chooser, chosen) = (self.describe(self.ty(condition)), self.describe(ty));
                    let help = "the condition needs integer components of the same number and size as the result's";
                    return fail(position, format!("`{chooser}` cannot choose between values of `{chosen}`"), help);
                }
            }
            self.value(condition)?
        } else {
            self.condition(condition)?
        };
        let (if_true, if_false) = (self.convert(if_true, ty), self.convert(if_false, ty));
        Ok(self.node(ExprKind::Conditional(condition, if_true, if_false), ty, position))
    }

    pub fn comma(&mut self, left: ExprId, right: ExprId, position: Position) -> Result<ExprId> {
        let (left, right) = (self.discarded(left)?, self.discarded(right)?);
        Ok(self.node(ExprKind::Comma(left, right), self.ty(right), position))
    }

    pub fn assign(&mut self, place: ExprId, value: ExprId, position: Position) -> Result<ExprId> {
        self.check_assignable(place, position)?;
        let value = self.assigned(value, self.ty(place))?;
        Ok(self.node(ExprKind::Assign(place, value), self.ty(place), position))
    }

    /// `place += operand` and its kin. `operator` is the `+`.
    pub fn compound_assign(&mut self, operator: Kind, place: ExprId, operand: ExprId, at: Position) -> Result<ExprId> {
        self.update(operator, place, operand, false, at)
    }

    /// `++` or `--`.
    pub fn step(&mut self, operator: Kind, place: ExprId, is_postfix: bool, position: Position) -> Result<ExprId> {
        let one = self.constant(Type::INT, 1, position);
        self.update(
            if operator == Kind::Increment { Kind::Plus } else { Kind::Minus },
            place,
            one,
            is_postfix,
            position,
        )
    }

    fn update(
        &mut self,
        operator: Kind,
        place: ExprId,
        operand: ExprId,
        gives_old: bool,
        at: Position,
    ) -> Result<ExprId> {
        self.check_assignable(place, at)?;
        let ty = self.ty(place);
        let operand = self.value(operand)?;
        if matches!(operator, Kind::Plus | Kind::Minus) && self.surroundings.may_contract {
            self.offer_to_fuse(operand);
        }
        let old = self.node(ExprKind::OldValue, ty, at);
        // A constant stands for itself, since the rules for vectors are kinder to it.
        let is_constant = ty.is_vector() && self.program.bits(operand).is_some();
        let stand_in = if is_constant { operand } else { self.node(ExprKind::Operand, self.ty(operand), at) };
        let result = self.binary(operator, old, stand_in, at)?;
        let value = self.assigned(result, ty)?;
        Ok(self.node(ExprKind::Update { place, operand, value, gives_old }, ty, at))
    }

    fn mismatch(&self, operator: &str, left: Type, right: Type, position: Position) -> Fault {
        let help = match (left, right) {
            (Type::Vector(..), Type::Vector(..)) if left != right => "give both one type, with `convert_` or a swizzle",
            (Type::Vector(..), Type::Scalar(_)) | (Type::Scalar(_), Type::Vector(..))
                if left.element() != right.element() =>
            {
                "cast the scalar to the vector's element type, or widen the vector with `convert_`"
            }
            (Type::Pointer(_), Type::Pointer(_)) => "pointers can be compared or subtracted, within one address space",
            _ if left.element().is_none() || right.element().is_none() => "use numbers, or a pointer and an integer",
            _ if operator == "%" => "use `fmod` for floats",
            _ => "this operator needs integers",
        };
        let message = format!("`{operator}` cannot combine `{}` and `{}`", self.describe(left), self.describe(right));
        Fault::new(position, message, help)
    }
}

fn arithmetic(operator: Kind, element: Scalar) -> Option<Op> {
    let (signed, unsigned, float) = match operator {
        Kind::Plus => (Op::Add, Op::Add, Some(Op::FAdd)),
        Kind::Minus => (Op::Sub, Op::Sub, Some(Op::FSub)),
        Kind::Star => (Op::Mul, Op::Mul, Some(Op::FMul)),
        Kind::Slash => (Op::SDiv, Op::UDiv, Some(Op::FDiv)),
        Kind::Percent => (Op::SRem, Op::URem, None),
        Kind::Ampersand => (Op::And, Op::And, None),
        Kind::Bar => (Op::Or, Op::Or, None),
        Kind::Caret => (Op::Xor, Op::Xor, None),
        Kind::ShiftLeft => (Op::Shl, Op::Shl, None),
        Kind::ShiftRight => (Op::AShr, Op::LShr, None),
        _ => return None,
    };
    if element.is_float() { float } else { Some(if element.is_signed() { signed } else { unsigned }) }
}

fn comparison(operator: Kind, element: Scalar) -> Option<Op> {
    use IntCondition::*;
    let (signed, unsigned, float) = match operator {
        Kind::Equal => (Eq, Eq, FloatCondition::Eq),
        Kind::NotEqual => (Ne, Ne, FloatCondition::Ne),
        Kind::Less => (SignedLt, UnsignedLt, FloatCondition::Lt),
        Kind::LessEqual => (SignedLe, UnsignedLe, FloatCondition::Le),
        Kind::Greater => (SignedGt, UnsignedGt, FloatCondition::Gt),
        Kind::GreaterEqual => (SignedGe, UnsignedGe, FloatCondition::Ge),
        _ => return None,
    };
    Some(if element.is_float() {
        Op::FCmp(float)
    } else {
        Op::ICmp(if element.is_signed() { signed } else { unsigned })
    })
}
