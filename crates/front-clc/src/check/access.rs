//! Expressions that name objects and their parts, and the literals that make them.

use lanewright_ir::AddressSpace;
use smallvec::SmallVec;

use super::{Binding, Checker};
use crate::builtins;
use crate::context::{Result, Symbol, fail};
use crate::source::Position;
use crate::tree::{Components, Expr, ExprId, ExprKind, VariableId};
use crate::types::{Qualified, Qualifiers, Scalar, Type, is_vector_width};

impl Checker<'_, '_> {
    pub fn name(&mut self, name: Symbol, position: Position) -> Result<ExprId> {
        match self.binding(name) {
            Some(Binding::Variable(variable)) => Ok(self.variable(variable, position)),
            Some(Binding::Enumerator(scalar, bits)) => Ok(self.constant(Type::Scalar(scalar), bits, position)),
            Some(Binding::Function) => {
                let message = format!("the function `{}` is not called", self.context.name(name));
                fail(position, message, "add its arguments; OpenCL C has no function pointers")
            }
            None => self.provided_name(name, position),
            Some(_) => Err(self.unknown(name, "variable", position)),
        }
    }

    /// A name that the program has not declared.
    fn provided_name(&mut self, name: Symbol, position: Position) -> Result<ExprId> {
        let text = self.context.name(name);
        if let Some((scalar, bits)) = builtins::enumerator(text) {
            return Ok(self.constant(Type::Scalar(scalar), bits, position));
        }
        match (text, self.surroundings.function) {
            ("__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__", Some(function)) => {
                let text = self.context.name(self.program.functions[function].name).to_owned();
                self.string(text.as_bytes(), position)
            }
            _ => Err(self.unknown(name, "variable", position)),
        }
    }

    pub fn dereference(&mut self, pointer: ExprId, position: Position) -> Result<ExprId> {
        let pointer = self.value(pointer)?;
        let Some(pointee) = self.program.types.pointee(self.ty(pointer)) else {
            let message = format!("`{}` is not a pointer", self.describe(self.ty(pointer)));
            return fail(position, message, "`*`, `[]` and `->` need a pointer or an array; use `.` on a structure");
        };
        Ok(self.place(ExprKind::Dereference(pointer), pointee, position))
    }

    pub fn address_of(&mut self, place: ExprId, position: Position) -> Result<ExprId> {
        let node = self.program[place];
        if matches!(node.kind, ExprKind::Swizzle(..)) {
            return fail(position, "a vector's component has no address", "copy it to a variable first");
        }
        if !node.is_place() {
            return fail(position, "this value has no address", "put it in a variable first");
        }
        self.mark_as_changing(place);
        let pointer = self.program.types.pointer_to(node.qualified(), AddressSpace::Private);
        Ok(self.node(ExprKind::AddressOf(place), pointer, position))
    }

    pub fn subscript(&mut self, base: ExprId, index: ExprId, position: Position) -> Result<ExprId> {
        let is_reversed = self.ty(base).is_integer() && !self.ty(index).is_integer();
        let (mut base, index) = if is_reversed { (index, base) } else { (base, index) };
        let element = match self.ty(base) {
            Type::Array(element, _) => self.program.types.get(element).ty,
            Type::Vector(element, _) => Type::Scalar(element),
            _ => {
                let pointer = self.value(base)?;
                let moved =
                    if self.ty(pointer).is_pointer() { self.advance(pointer, index, 1, position)? } else { pointer };
                return self.dereference(moved, position);
            }
        };
        if matches!(self.program[base].kind, ExprKind::Swizzle(..)) {
            base = self.value(base)?;
        }
        let index = self.index(index)?;
        let qualifiers = self.program[base].qualifiers;
        Ok(self.place(ExprKind::Element(base, index), Qualified { ty: element, qualifiers }, position))
    }

    /// A pointer value, moved forward by `index` elements if `direction` is 1, and back if it is -1.
    pub(super) fn advance(&mut self, pointer: ExprId, index: ExprId, direction: i64, at: Position) -> Result<ExprId> {
        let stride = self.stride(self.ty(pointer), at)?;
        let index = self.index(index)?;
        Ok(self.node(ExprKind::Advance(pointer, index, direction * stride as i64), self.ty(pointer), at))
    }

    /// The size of what a pointer points to. `void *` steps by bytes.
    pub(super) fn stride(&self, pointer: Type, position: Position) -> Result<u64> {
        match self.program.types.pointee(pointer).filter(|pointee| pointee.ty != Type::Void) {
            Some(pointee) => Ok(self.layout(pointee.ty, position)?.size),
            None => Ok(1),
        }
    }

    pub fn member(&mut self, base: ExprId, name: Symbol, position: Position) -> Result<ExprId> {
        if let Type::Vector(element, width) = self.ty(base) {
            return self.swizzle(base, element, width, name, position);
        }
        let mut expr = base;
        loop {
            let (record, index) = self.find_member(self.ty(expr), name, position)?;
            let member = self.program.types.records[record].members[index as usize];
            let inherited = Qualifiers { align: None, ..self.program[expr].qualifiers };
            let ty = Qualified { ty: member.ty.ty, qualifiers: inherited.union(member.ty.qualifiers) };
            expr = self.place(ExprKind::Member(expr, member.offset), ty, position);
            if member.name.is_some() {
                return Ok(expr);
            }
        }
    }

    fn swizzle(&mut self, base: ExprId, element: Scalar, width: u8, name: Symbol, at: Position) -> Result<ExprId> {
        let text = self.context.name(name);
        let Some(mut indices) = parse_swizzle(text, width) else {
            let message = format!("`{}` has no component `{text}`", self.describe(self.ty(base)));
            return fail(at, message, "name 1, 2, 3, 4, 8 or 16 that it has, as in `.xy`, `.s01`, `.lo` or `.even`");
        };
        let ty = Qualified { ty: Type::numbers(element, indices.len() as u8), ..self.program[base].qualified() };
        let mut vector = base;
        if let ExprKind::Swizzle(inner, earlier) = self.program[base].kind {
            // The padding after three components is a component of no swizzle, so it has no place further in.
            if indices.contains(&width) {
                let value = self.value(base)?;
                return Ok(self.node(ExprKind::Swizzle(value, indices.into_iter().collect()), ty.ty, at));
            }
            indices.iter_mut().for_each(|index| *index = earlier.get(*index));
            vector = inner;
        }
        Ok(self.place(ExprKind::Swizzle(vector, indices.into_iter().collect()), ty, at))
    }

    /// `(float4)(a, b.xy, c)`, or `(float4)(a)` for four copies.
    pub fn vector_literal(&mut self, ty: Type, parts: &[ExprId], position: Position) -> Result<ExprId> {
        let &[mut only] = parts else { return self.vector_of_parts(ty, parts, position) };
        // Here true is 1, as it is among several parts. Only a conversion makes it all ones.
        if self.ty(only) == Type::BOOL {
            only = self.assigned(only, Type::INT)?;
        }
        self.cast(ty, only, position)
    }

    pub fn vector_of_parts(&mut self, ty: Type, parts: &[ExprId], position: Position) -> Result<ExprId> {
        let element = ty.element().expect("the type is a vector");
        let converted = parts.iter().map(|&part| self.assigned(part, Type::numbers(element, self.ty(part).width())));
        let converted: SmallVec<[ExprId; 16]> = converted.collect::<Result<_>>()?;
        let count: usize = converted.iter().map(|&part| usize::from(self.ty(part).width())).sum();
        if count != ty.width().into() {
            let message = format!("`{}` has {} components, but {count} are given", self.describe(ty), ty.width());
            return fail(position, message, "give them all, or one scalar in parentheses for all of them");
        }
        let list = self.list(&converted);
        Ok(self.node(ExprKind::Vector(list), ty, position))
    }

    /// Refuses a place that cannot be assigned to.
    pub(super) fn check_assignable(&mut self, place: ExprId, position: Position) -> Result<()> {
        let node = self.program[place];
        if !node.is_place() || matches!(node.ty, Type::Array(..) | Type::Void) {
            return fail(position, "this cannot be assigned to", "assign to a variable, an element or a member");
        }
        if node.qualifiers.is_read_only() {
            let help = "remove `const` or `constant` from its declaration, or work on a copy";
            return fail(position, "this is read-only, so it cannot be assigned to", help);
        }
        if matches!(node.kind, ExprKind::Swizzle(_, components) if has_repeats(components, node.ty.width())) {
            return fail(position, "this assigns to one component twice", "name each component once");
        }
        if node.qualifiers.is_atomic {
            return fail(position, "no operator can change an atomic variable", "use `atomic_store` or its kin");
        }
        self.mark_as_changing(place);
        self.layout(node.ty, position).map(drop)
    }

    pub(super) fn mark_as_changing(&mut self, mut place: ExprId) {
        while let ExprKind::Member(base, _)
        | ExprKind::Element(base, _)
        | ExprKind::Swizzle(base, _)
        | ExprKind::Load(base) = self.program[place].kind
        {
            place = base;
        }
        if let ExprKind::Variable(variable) | ExprKind::CompoundLiteral(variable) = self.program[place].kind {
            self.program.variables[variable].may_change = true;
        }
    }

    pub(super) fn variable(&mut self, variable: VariableId, position: Position) -> ExprId {
        self.place(ExprKind::Variable(variable), self.program.variables[variable].ty, position)
    }

    /// A node that is a place if the qualifiers hold an address space.
    pub(super) fn place(&mut self, kind: ExprKind, ty: Qualified, position: Position) -> ExprId {
        self.program.exprs.push(Expr { kind, ty: ty.ty, qualifiers: ty.qualifiers, position })
    }

    fn index(&mut self, index: ExprId) -> Result<ExprId> {
        let index = self.value(index)?;
        if !self.ty(index).is_integer() {
            let message = format!("`{}` cannot be an index", self.describe(self.ty(index)));
            return fail(self.position(index), message, "use an integer");
        }
        Ok(self.convert(index, Type::LONG))
    }
}

/// The indices that a name such as `xy`, `s0F` or `hi` picks. For halves, three components count as four.
fn parse_swizzle(name: &str, width: u8) -> Option<SmallVec<[u8; 16]>> {
    let half = width.next_power_of_two() / 2;
    let by_letter = |letters: &str| name.chars().map(|letter| Some(letters.find(letter)? as u8)).collect();
    let indices: Option<SmallVec<[u8; 16]>> = match name {
        "lo" => return Some((0..half).collect()),
        "hi" => return Some((half..2 * half).collect()),
        "even" => return Some((0..2 * half).step_by(2).collect()),
        "odd" => return Some((1..2 * half).step_by(2).collect()),
        _ if name.starts_with(['s', 'S']) => name[1..].chars().map(|digit| Some(digit.to_digit(16)? as u8)).collect(),
        _ if name.starts_with(['x', 'y', 'z', 'w']) => by_letter("xyzw"),
        _ => by_letter("rgba"),
    };
    let fits = |indices: &[u8]| indices.len() == 1 || is_vector_width(indices.len());
    indices.filter(|indices| fits(indices) && indices.iter().all(|&index| index < width))
}

fn has_repeats(components: Components, count: u8) -> bool {
    (0..count).fold(0u16, |seen, index| seen | 1 << components.get(index)).count_ones() < count.into()
}
