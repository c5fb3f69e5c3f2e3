//! Calls of the built-in functions whose rules no row of the table can state.

use lanewright_ir::AddressSpace;
use smallvec::SmallVec;

use super::Checker;
use crate::builtins::{self, Builtin, Call, Conversion, Special};
use crate::context::{Result, Symbol, fail};
use crate::source::Position;
use crate::tree::{ExprId, ExprKind};
use crate::types::{Qualified, Qualifiers, Scalar, Type, is_vector_width};

impl Checker<'_, '_> {
    pub(super) fn call_special(
        &mut self,
        name: Symbol,
        special: Special,
        arguments: &[ExprId],
        at: Position,
    ) -> Result<ExprId> {
        match (special, arguments) {
            (Special::Reinterpret(to), &[value]) => self.reinterpret(value, to, at),
            (Special::ToSpace(space), &[pointer]) => self.narrow_pointer(pointer, space, at),
            (Special::Print, &[format, ref rest @ ..]) => self.print(format, rest, at),
            (Special::Expect, &[value, expected] | &[value, expected, _]) => self.expect(value, expected, at),
            (Special::Assume, [_]) => {
                let nothing = self.constant(Type::INT, 0, at);
                self.cast(Type::Void, nothing, at)
            }
            (Special::AssumeAligned, &[pointer, _] | &[pointer, _, _]) => {
                let pointee = Qualified { ty: Type::Void, ..self.pointee_of(pointer)? };
                let untyped = self.program.types.pointer_to(pointee, AddressSpace::Private);
                Ok(self.convert(pointer, untyped))
            }
            (Special::IsConstant, &[value]) => {
                Ok(self.constant(Type::INT, self.program.bits(value).is_some().into(), at))
            }
            (Special::Choose, &[condition, first, second]) => {
                Ok(if self.integer_constant(condition, "the condition")? != 0 { first } else { second })
            }
            (Special::ShuffleVector, &[first, second, ref indices @ ..]) => self.pick([first, second], indices, at),
            (Special::Overflow(builtin), &[a, b, result]) => self.overflow(builtin, [a, b], result, at),
            (Special::Load, &[pointer]) => self.dereference(pointer, at).and_then(|place| self.value(place)),
            (Special::Store, &[value, pointer]) => {
                let place = self.dereference(pointer, at)?;
                self.assign(place, value, at).and_then(|stored| self.cast(Type::Void, stored, at))
            }
            (Special::Choose | Special::Overflow(_), _) => Err(self.wrong_count(name, 3, arguments.len(), at)),
            (Special::Expect | Special::AssumeAligned | Special::ShuffleVector | Special::Store, _) => {
                Err(self.wrong_count(name, 2, arguments.len(), at))
            }
            _ => Err(self.wrong_count(name, 1, arguments.len(), at)),
        }
    }

    /// `as_T`
    pub fn reinterpret(&mut self, value: ExprId, to: Type, position: Position) -> Result<ExprId> {
        let mut value = self.value(value)?;
        if self.ty(value).is_pointer() {
            value = self.convert(value, Type::SIZE);
        }
        let (from, types) = (self.ty(value), &self.program.types);
        if from.element().is_none() || to.element().is_none() || types.size(from) != types.size(to) {
            let message = format!("the bits of `{}` do not make a `{}`", self.describe(from), self.describe(to));
            return fail(position, message, "`as_` needs numbers of the same total size; `convert_` keeps the value");
        }
        Ok(self.node(ExprKind::Reinterpret(value), to, position))
    }

    /// `__builtin_convertvector`
    pub fn convert_vector(&mut self, vector: ExprId, to: Type, position: Position) -> Result<ExprId> {
        let vector = self.value(vector)?;
        if !to.is_vector() || self.ty(vector).width() != to.width() {
            let message = format!("cannot convert `{}` to `{}`", self.describe(self.ty(vector)), self.describe(to));
            return fail(position, message, "use two vector types with as many components");
        }
        Ok(self.node(ExprKind::Convert(vector), to, position))
    }

    /// An expected value that is not constant says nothing.
    fn expect(&mut self, value: ExprId, expected: ExprId, position: Position) -> Result<ExprId> {
        let value = self.assigned(value, Type::LONG)?;
        Ok(match self.program.integer(expected) {
            Some(expected) => self.node(ExprKind::Expect(value, expected != 0), Type::LONG, position),
            None => value,
        })
    }

    fn pointee_of(&self, pointer: ExprId) -> Result<Qualified> {
        let not_pointer = || {
            let message = format!("`{}` is not a pointer", self.describe(self.ty(pointer)));
            fail(self.position(pointer), message, "take an address with `&`")
        };
        self.program.types.pointee(self.ty(pointer)).map_or_else(not_pointer, Ok)
    }

    /// `to_global` and its kin.
    fn narrow_pointer(&mut self, pointer: ExprId, space: AddressSpace, position: Position) -> Result<ExprId> {
        let pointee = self.pointee_of(pointer)?;
        if pointee.qualifiers.space() == AddressSpace::Constant {
            return fail(position, "a pointer to `constant` memory is never generic", "use it as it is");
        }
        let qualifiers = Qualifiers { space: None, ..pointee.qualifiers };
        let narrowed = self.program.types.pointer_to(Qualified { qualifiers, ..pointee }, space);
        let arguments = [pointer, self.constant(narrowed, 0, position)];
        Ok(self.builtin_node(Call::new(&builtins::TO_SPACE), &arguments, narrowed, position))
    }

    /// `__builtin_shufflevector`. An index of -1 leaves its component open.
    fn pick(&mut self, vectors: [ExprId; 2], indices: &[ExprId], position: Position) -> Result<ExprId> {
        let [(first, first_again), (second, second_again)] =
            [self.evaluated_once(vectors[0], position)?, self.evaluated_once(vectors[1], position)?];
        let (Type::Vector(element, width), true) = (self.ty(first), self.ty(first) == self.ty(second)) else {
            return fail(position, "this shuffle needs two vectors of one type", "give the same vector twice");
        };
        if !is_vector_width(indices.len()) {
            return fail(
                position,
                format!("no vector has {} components", indices.len()),
                "give 2, 3, 4, 8 or 16 indices",
            );
        }
        let mut parts = SmallVec::<[ExprId; 16]>::new();
        for &index in indices {
            let value = self.integer_constant(index, "an index")?;
            let Some(at) = u8::try_from(value.max(0)).ok().filter(|&at| at < 2 * width && value >= -1) else {
                return fail(self.position(index), format!("there is no component {value}"), "count from 0");
            };
            let vector = self.value(if at < width { first_again } else { second_again })?;
            let part = ExprKind::Swizzle(vector, [at % width].into_iter().collect());
            parts.push(self.node(part, Type::Scalar(element), position));
        }
        let picked = self.vector_of_parts(Type::Vector(element, parts.len() as u8), &parts, position)?;
        let operands = self.comma(first, second, position)?;
        if self.surroundings.function.is_some() { self.comma(operands, picked, position) } else { Ok(picked) }
    }

    fn overflow(
        &mut self,
        builtin: &'static Builtin,
        operands: [ExprId; 2],
        result: ExprId,
        at: Position,
    ) -> Result<ExprId> {
        let pointee = self.pointee_of(result)?;
        let are_integers = operands.iter().all(|&operand| self.ty(operand).is_integer()) && pointee.ty.is_integer();
        let is_writable = !pointee.qualifiers.is_read_only() && pointee.ty != Type::BOOL;
        let Some(element) = pointee.ty.element().filter(|_| are_integers && is_writable) else {
            return fail(at, "a test for overflow needs two integers and the address of a third", "use integers");
        };
        let mut arguments = SmallVec::<[ExprId; 5]>::new();
        for operand in operands {
            let is_signed = self.program.element(operand).is_signed();
            arguments.extend([self.convert(operand, Type::LONG), self.constant(Type::INT, is_signed.into(), at)]);
        }
        arguments.push(result);
        Ok(self.builtin_node(Call::new(builtin).with_element(element), &arguments, Type::BOOL, at))
    }

    fn print(&mut self, format: ExprId, values: &[ExprId], position: Position) -> Result<ExprId> {
        if !self.is_text(self.ty(format)) {
            let message = format!("`{}` cannot be the format of `printf`", self.describe(self.ty(format)));
            return fail(self.position(format), message, "give a string literal");
        }
        let mut arguments = SmallVec::<[ExprId; 8]>::from_slice(&[format]);
        for &value in values {
            arguments.push(self.printed(value)?);
        }
        if let Some(text) = self.program.text(format) {
            self.compare_with_format(&text, values, self.position(format));
        }
        Ok(self.builtin_node(Call::new(&builtins::PRINT), &arguments, Type::INT, position))
    }

    /// An argument of `printf`, with each of its numbers widened to 64 bits.
    fn printed(&mut self, value: ExprId) -> Result<ExprId> {
        let ty = self.ty(value);
        match ty.element() {
            Some(element) => {
                let wide = if element.is_float() { Scalar::Double } else { Scalar::Long };
                Ok(self.node(ExprKind::Convert(value), Type::numbers(wide, ty.width()), self.position(value)))
            }
            None if ty.is_pointer() => Ok(value),
            None => {
                fail(self.position(value), format!("`printf` cannot print `{}`", self.describe(ty)), "print its parts")
            }
        }
    }

    /// What does not match is undefined but harmless, and other compilers only warn of it.
    fn compare_with_format(&mut self, format: &str, values: &[ExprId], position: Position) {
        let Some(conversions) = builtins::conversions(format) else {
            return self.context.warn(position, "this format has a malformed conversion", "write `%%` for a `%`");
        };
        if conversions.len() != values.len() {
            let message = format!("this format prints {} values, but {} are given", conversions.len(), values.len());
            self.context.warn(position, message, "give one for each conversion");
        }
        for (conversion, &value) in conversions.into_iter().zip(values) {
            let ty = self.ty(value);
            let is_float = ty.element().map(Scalar::is_float);
            let fits = match conversion {
                Conversion::Integers(count) => is_float == Some(false) && ty.width() == count,
                Conversion::Floats(count) => is_float == Some(true) && ty.width() == count,
                Conversion::Text => self.is_text(ty),
                Conversion::Pointer => ty.is_pointer(),
            };
            if !fits {
                let message = format!("the format prints {} here, not `{}`", conversion.describe(), self.describe(ty));
                self.context.warn(self.position(value), message, "change the conversion, or cast the value");
            }
        }
    }

    fn is_text(&self, ty: Type) -> bool {
        self.program.types.pointee(ty).is_some_and(|pointee| {
            pointee.qualifiers.space() == AddressSpace::Constant && self.program.types.size(pointee.ty) == 1
        })
    }
}
