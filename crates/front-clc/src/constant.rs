//! Evaluates constant expressions, with the IR's own arithmetic.

use lanewright_ir::{self as ir, AddressSpace, Op};
use smallvec::{SmallVec, smallvec};

use crate::builtins::Call;
use crate::emitter::{self, Emitter, Parts, conversion_steps};
use crate::limits;
use crate::source::Position;
use crate::tree::{ExprId, ExprKind, Program, Store, VariableId};
use crate::types::{Scalar, Type};

/// A variable's initial contents.
#[derive(Default)]
pub struct Image {
    /// The first bytes; the rest are zero.
    pub bytes: Vec<u8>,
    /// Offsets of pointers, each with the variable whose address is added to it.
    pub pointers: Vec<(u64, VariableId)>,
}

pub struct Constant {
    /// The bits of each component.
    components: SmallVec<[u64; 4]>,
    /// For an address: the variable that it is relative to.
    base: Option<VariableId>,
}

impl Constant {
    fn scalar(bits: u64) -> Constant {
        Constant { components: smallvec![bits], base: None }
    }

    fn collect(components: impl Iterator<Item = Option<u64>>) -> Option<Constant> {
        Some(Constant { components: components.collect::<Option<_>>()?, base: None })
    }

    fn moved(mut self, bytes: u64) -> Constant {
        self.components[0] = self.components[0].wrapping_add(bytes);
        self
    }
}

impl Image {
    fn write(&mut self, offset: u64, bytes: &[u8]) {
        let range = offset as usize..offset as usize + bytes.len();
        self.bytes.resize(self.bytes.len().max(range.end), 0);
        self.bytes[range].copy_from_slice(bytes);
    }

    fn clear(&mut self, offset: u64, size: u64) {
        if offset < self.bytes.len() as u64 {
            self.bytes.iter_mut().skip(offset as usize).take(size as usize).for_each(|byte| *byte = 0);
            self.pointers.retain(|&(at, _)| at + 8 <= offset || offset + size <= at);
        }
    }

    fn read(&self, offset: u64, size: u32) -> u64 {
        let bytes = self.bytes.iter().skip(offset as usize).take(size as usize);
        bytes.rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
    }
}

impl Program {
    /// The value of an integer expression, if it is constant.
    pub fn integer(&self, expr: ExprId) -> Option<i128> {
        let scalar = self[expr].ty.element().filter(|_| self[expr].ty.is_integer())?;
        self.bits(expr).map(|bits| scalar.value_of(bits))
    }

    /// The bits of a scalar expression, if it is constant.
    pub fn bits(&self, expr: ExprId) -> Option<u64> {
        self.numbers(expr).map(|components| components[0])
    }

    /// What the stores leave in memory, or the position of a value that is not constant.
    pub fn image(&self, stores: &[Store]) -> Result<Image, Position> {
        let mut image = Image::default();
        for &store in stores {
            match store {
                Store::Clear { offset, size } => image.clear(offset, size),
                Store::Value { offset, value } => self.write(&mut image, offset, value).ok_or(self[value].position)?,
            }
        }
        Ok(image)
    }

    fn write(&self, image: &mut Image, offset: u64, value: ExprId) -> Option<()> {
        let size = self.types.size(self[value].ty);
        image.clear(offset, size);
        if let (Type::Record(_), ExprKind::Load(place)) = (self[value].ty, self[value].kind) {
            let (source, start) = self.unchanging(place)?;
            let bytes = source.bytes.get(start as usize..).unwrap_or_default();
            image.write(offset, &bytes[..bytes.len().min(size as usize)]);
            let within = source.pointers.iter().filter(|(at, _)| (start..start + size).contains(at));
            image.pointers.extend(within.map(|&(at, target)| (at - start + offset, target)));
            return Some(());
        }
        let constant = self.evaluate(value)?;
        let bytes = self.element(value).bytes() as usize;
        for (index, bits) in constant.components.iter().enumerate() {
            image.write(offset + (index * bytes) as u64, &bits.to_le_bytes()[..bytes]);
        }
        image.pointers.extend(constant.base.map(|target| (offset, target)));
        Some(())
    }

    /// The element of a number or a vector. A pointer counts as a `ulong`.
    pub fn element(&self, expr: ExprId) -> Scalar {
        self[expr].ty.element().unwrap_or(Scalar::ULong)
    }

    /// The bits of each component, if the expression is constant.
    pub fn numbers(&self, expr: ExprId) -> Option<SmallVec<[u64; 4]>> {
        self.evaluate(expr).filter(|constant| constant.base.is_none()).map(|constant| constant.components)
    }

    fn evaluate(&self, expr: ExprId) -> Option<Constant> {
        limits::with_stack(|| match self[expr].kind {
            _ if self[expr].ty == Type::Void || self[expr].ty.is_aggregate() => None,
            ExprKind::Constant(bits) => Some(Constant::scalar(bits)),
            ExprKind::Load(place) => self.load(place),
            ExprKind::AddressOf(place) => self.address(place).filter(|address| {
                address.base.is_none_or(|base| {
                    matches!(self.variables[base].ty.qualifiers.space(), AddressSpace::Constant | AddressSpace::Global)
                })
            }),
            ExprKind::Convert(operand) => self.convert(operand, self[expr].ty),
            ExprKind::Reinterpret(operand) if self[operand].ty.width() == self[expr].ty.width() => {
                self.evaluate(operand)
            }
            ExprKind::Reinterpret(operand) => self.regroup(operand, expr),
            ExprKind::Builtin(call, arguments) if call.is_constant_expression() && call.width == 1 => {
                self.fold(call, arguments.as_slice(&self.expr_lists)).map(Constant::scalar)
            }
            ExprKind::Expect(operand, _) => self.evaluate(operand),
            ExprKind::Swizzle(vector, chosen) => {
                let components = self.numbers(vector)?;
                Constant::collect(
                    (0..self[expr].ty.width()).map(|at| components.get(usize::from(chosen.get(at))).copied()),
                )
            }
            ExprKind::Vector(parts) => {
                let parts = parts.as_slice(&self.expr_lists).iter().map(|&part| self.numbers(part));
                Constant::collect(parts.collect::<Option<Vec<_>>>()?.into_iter().flatten().map(Some))
            }
            ExprKind::Negate(operand) => {
                let ty = self.element(expr).ir();
                Constant::collect(self.numbers(operand)?.iter().map(|&bits| ir::evaluate(Op::FNeg, ty, ty, &[bits])))
            }
            ExprKind::Binary(op, _, left, right) | ExprKind::Compare(op, left, right) => {
                self.binary(expr, op, left, right)
            }
            ExprKind::Advance(pointer, index, stride) => {
                Some(self.evaluate(pointer)?.moved(self.bits(index)?.wrapping_mul(stride as u64)))
            }
            ExprKind::ShortCircuit { decided_by, left, right } => {
                let holds = if (self.bits(left)? != 0) == decided_by { decided_by } else { self.bits(right)? != 0 };
                Some(Constant::scalar(holds.into()))
            }
            ExprKind::Conditional(condition, if_true, if_false) if !self[condition].ty.is_vector() => {
                self.evaluate(if self.bits(condition)? != 0 { if_true } else { if_false })
            }
            ExprKind::Conditional(condition, if_true, if_false) => {
                let (tests, arms) = (self.numbers(condition)?, [self.numbers(if_false)?, self.numbers(if_true)?]);
                let is_set = |test: u64| self.element(condition).ir().sign_extend(test) < 0;
                Constant::collect(tests.iter().enumerate().map(|(at, &test)| Some(arms[usize::from(is_set(test))][at])))
            }
            _ => None,
        })
    }

    /// The bytes of `operand`, as the components of `result`.
    fn regroup(&self, operand: ExprId, result: ExprId) -> Option<Constant> {
        let mut image = Image::default();
        self.write(&mut image, 0, operand).filter(|()| image.pointers.is_empty())?;
        let bytes = self.element(result).bytes();
        let read = |index: u8| Some(image.read(u64::from(index) * u64::from(bytes), bytes));
        Constant::collect((0..self[result].ty.width()).map(read))
    }

    fn fold(&self, call: Call, arguments: &[ExprId]) -> Option<u64> {
        let constant =
            |emitter: &mut Emitter, argument| Some(emitter.constant(call.element.ir(), self.bits(argument)?));
        emitter::fold(|emitter| {
            let operands: Parts =
                arguments.iter().map(|&argument| constant(emitter, argument)).collect::<Option<_>>()?;
            call.expand(emitter, &operands)
        })
    }

    /// The text that a pointer to characters points to, if it is known.
    pub fn text(&self, pointer: ExprId) -> Option<String> {
        let address = self.evaluate(pointer)?;
        let bytes = self.variables[address.base?].image.as_ref()?.bytes.get(address.components[0] as usize..)?;
        Some(String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next()?).into_owned())
    }

    fn binary(&self, expr: ExprId, op: Op, left: ExprId, right: ExprId) -> Option<Constant> {
        let operand_type = self.element(left).ir();
        // Chains lean to the left, so the right operand is the quicker to show that it is not constant.
        let (right, left) = (self.numbers(right)?, self.numbers(left)?);
        let truth = if self[expr].ty.is_vector() { self.element(expr).ir().all_ones() } else { 1 };
        Constant::collect(left.iter().zip(&right).map(|(&a, &b)| match op {
            Op::SDiv | Op::UDiv | Op::SRem | Op::URem if b == 0 => None,
            Op::ICmp(_) | Op::FCmp(_) => ir::evaluate(op, ir::Type::Bool, operand_type, &[a, b]).map(|bit| bit * truth),
            _ => ir::evaluate(op, operand_type, operand_type, &[a, b]),
        }))
    }

    fn convert(&self, operand: ExprId, to: Type) -> Option<Constant> {
        let constant = self.evaluate(operand)?;
        let (from, element) = (self.element(operand), to.element().unwrap_or(Scalar::ULong));
        if constant.base.is_some() {
            return matches!(element, Scalar::Long | Scalar::ULong).then_some(constant).filter(|_| !to.is_vector());
        }
        let step = |(bits, ty), (op, result)| {
            let operands = if result == ir::Type::Bool { &[bits, 0][..] } else { &[bits] };
            Some((ir::evaluate(op, result, ty, operands)?, result))
        };
        let convert = |&bits| Some(conversion_steps(from, element).into_iter().try_fold((bits, from.ir()), step)?.0);
        Constant::collect(constant.components.iter().cycle().take(to.width().into()).map(convert))
    }

    fn load(&self, place: ExprId) -> Option<Constant> {
        let (object, chosen) = match self[place].kind {
            ExprKind::Swizzle(vector, chosen) => (vector, chosen),
            _ => (place, (0..16).collect()),
        };
        let (image, offset) = self.unchanging(object)?;
        let bytes = self.element(place).bytes();
        let read = |index| Some(image.read(offset + u64::from(chosen.get(index)) * u64::from(bytes), bytes));
        let constant = Constant::collect((0..self[place].ty.width()).map(read))?;
        let end = offset + self.types.size(self[object].ty);
        match image.pointers.iter().find(|&&(at, _)| at < end && offset < at + 8) {
            None => Some(constant),
            Some(&(at, base)) if at == offset && self[place].ty.is_pointer() => {
                Some(Constant { base: Some(base), ..constant })
            }
            Some(_) => None,
        }
    }

    /// The contents of the variable that holds `place`, and its offset there, if they are known and never change.
    fn unchanging(&self, place: ExprId) -> Option<(&Image, u64)> {
        let address = self.address(place).filter(|_| !self[place].qualifiers.is_volatile)?;
        let variable = &self.variables[address.base?];
        let offset = address.components[0];
        let is_inside = offset.checked_add(self.types.size(self[place].ty))? <= self.types.size(variable.ty.ty);
        variable.image.as_ref().filter(|_| is_inside && variable.ty.qualifiers.is_read_only()).zip(Some(offset))
    }

    fn address(&self, place: ExprId) -> Option<Constant> {
        limits::with_stack(|| match self[place].kind {
            ExprKind::Variable(variable) | ExprKind::CompoundLiteral(variable) => {
                Some(Constant { base: Some(variable), ..Constant::scalar(0) })
            }
            ExprKind::Dereference(pointer) => self.evaluate(pointer),
            ExprKind::Member(record, offset) => Some(self.address(record)?.moved(offset)),
            ExprKind::Element(array, index) => {
                Some(self.address(array)?.moved(self.bits(index)?.wrapping_mul(self.types.size(self[place].ty))))
            }
            _ => None,
        })
    }
}
