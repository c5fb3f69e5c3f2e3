//! Objects in memory: finding, reading, writing and copying them.

use lanewright_ir::{self as ir, Access, Op, Value};
use smallvec::SmallVec;

use super::functions::Lowering;
use crate::emitter::Parts;
use crate::limits;
use crate::tree::{Components, ExprId, ExprKind};
use crate::types::Type;

/// A structure with up to this many parts is copied part by part, which lets each become a value of its own.
const MOST_PARTS_COPIED_SINGLY: usize = 48;

/// An address, which may be in constant memory where the source says private if nothing can tell the difference.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub address: Value,
    access: Access,
    /// The object is these components of the vector at the address.
    components: Option<Components>,
}

impl Place {
    pub fn new(address: Value, align: u32, volatile: bool) -> Place {
        Place { address, access: Access { volatile, ..Access::aligned(align) }, components: None }
    }

    /// A place at some multiple of `step` bytes from this one.
    fn stepped(self, address: Value, step: u64) -> Place {
        let align_log2 = self.access.align_log2.min(step.trailing_zeros() as u8);
        Place { address, access: Access { align_log2, ..self.access }, components: None }
    }
}

impl Lowering<'_, '_> {
    /// Where an expression's value is. One that is not in memory is put there.
    pub(super) fn place(&mut self, expr: ExprId) -> Place {
        let mut place = limits::with_stack(|| self.find_place(expr));
        let qualifiers = self.program[expr].qualifiers;
        place.access.volatile |= qualifiers.is_volatile || qualifiers.is_atomic;
        place
    }

    fn find_place(&mut self, expr: ExprId) -> Place {
        let node = &self.program[expr];
        match node.kind {
            ExprKind::Variable(variable) => self.variable(variable, node.position),
            ExprKind::CompoundLiteral(variable) => {
                self.initialize(variable);
                self.variable(variable, node.position)
            }
            ExprKind::Dereference(pointer) => {
                Place::new(self.value(pointer), self.program.types.align(node.qualified()), false)
            }
            ExprKind::Member(record, offset) => {
                let record = self.place(record);
                self.locate(node.position);
                self.part(record, offset)
            }
            ExprKind::Element(array, index) => {
                let (array, index, stride) = (self.place(array), self.value(index), self.program.types.size(node.ty));
                self.locate(node.position);
                array.stepped(self.emitter.advance(array.address, index, stride as i64), stride)
            }
            ExprKind::Swizzle(vector, components) if node.is_place() => {
                Place { components: Some(components), ..self.place(vector) }
            }
            _ if node.ty.is_aggregate() => self.aggregate(expr),
            _ => self.copy_to_temporary(expr),
        }
    }

    pub(super) fn natural_place(&self, address: Value, ty: Type) -> Place {
        Place::new(address, self.program.types.align(ty.unqualified()), false)
    }

    pub(super) fn temporary(&mut self, ty: Type) -> Place {
        let layout = self.program.types.layout(ty).expect("a value's type is complete");
        Place::new(self.emitter.slot("", layout), layout.align, false)
    }

    pub(super) fn copy_to_temporary(&mut self, expr: ExprId) -> Place {
        let place = self.temporary(self.program[expr].ty);
        self.store_expression(place, expr);
        place
    }

    pub(super) fn part(&mut self, whole: Place, offset: u64) -> Place {
        whole.stepped(self.emitter.offset_by(whole.address, offset), offset)
    }

    pub(super) fn load(&mut self, place: Place, ty: Type) -> Value {
        let (Some(components), Some(element)) = (place.components, ty.element()) else {
            return self.emitter.load(self.program.types.ir(ty), place.address, place.access);
        };
        let load = |index| {
            let part = self.part(place, u64::from(components.get(index)) * u64::from(element.bytes()));
            self.emitter.load(element.ir(), part.address, part.access)
        };
        let parts: Parts = (0..ty.width()).map(load).collect();
        self.emitter.vector(&parts)
    }

    /// Writes only the components that the place names, since other work-items may own the rest.
    pub(super) fn store(&mut self, place: Place, value: Value) {
        let Some(components) = place.components else { return self.emitter.store(place.address, value, place.access) };
        for (index, component) in (0..).zip(self.emitter.parts(value)) {
            let part =
                self.part(place, u64::from(components.get(index)) * u64::from(self.emitter.ty(component).bytes()));
            self.emitter.store(part.address, component, part.access);
        }
    }

    pub(super) fn store_expression(&mut self, place: Place, expr: ExprId) {
        let ty = self.program[expr].ty;
        if ty.is_aggregate() {
            let source = self.place(expr);
            self.copy(place, source, ty);
        } else {
            let value = self.value(expr);
            self.store(place, value);
        }
    }

    pub(super) fn clear(&mut self, place: Place, size: u64) {
        self.emitter.emit(Op::Zero(place.access, size as u32), ir::Type::Void, &[place.address]);
    }

    pub(super) fn copy(&mut self, target: Place, source: Place, ty: Type) {
        let Some(parts) = self.small_parts(ty) else {
            let access = Access {
                align_log2: target.access.align_log2.min(source.access.align_log2),
                volatile: target.access.volatile || source.access.volatile,
            };
            let copy = Op::Copy(access, self.program.types.size(ty) as u32);
            self.emitter.emit(copy, ir::Type::Void, &[target.address, source.address]);
            return;
        };
        for (offset, ty) in parts {
            let (to, from) = (self.part(target, offset), self.part(source, offset));
            let value = self.load(from, ty);
            self.store(to, value);
        }
    }

    /// The numbers, vectors and pointers that make up a type, with their offsets, if they are few and do not overlap.
    fn small_parts(&self, ty: Type) -> Option<SmallVec<[(u64, Type); 8]>> {
        let types = &self.program.types;
        let mut parts = SmallVec::<[(u64, Type); 8]>::new();
        let mut pending = SmallVec::<[(u64, Type); 8]>::from_elem((0, ty), 1);
        for _ in 0..=MOST_PARTS_COPIED_SINGLY {
            let Some((offset, ty)) = pending.pop() else { return Some(parts) };
            match ty {
                Type::Record(record) if !types.records[record].is_union => {
                    let members = types.records[record].members.iter().take(MOST_PARTS_COPIED_SINGLY + 1);
                    pending.extend(members.rev().map(|member| (offset + member.offset, member.ty.ty)));
                }
                Type::Array(element, Some(length)) if length as usize <= MOST_PARTS_COPIED_SINGLY => {
                    let element = types.get(element).ty;
                    pending.extend(
                        (0..u64::from(length)).rev().map(|index| (offset + index * types.size(element), element)),
                    );
                }
                _ if ty.is_aggregate() => return None,
                _ => parts.push((offset, ty)),
            }
        }
        None
    }
}
