//! How a type's scalars are spread over registers and over memory.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use lanewright_ir::{Composite, CompositeId, Field, Type, TypeTable};
use rustc_hash::FxHashMap;

use crate::code::Leaf;

pub(super) struct Shapes<'a> {
    types: &'a TypeTable,
    widths: SecondaryMap<CompositeId, usize>,
    known_leaves: FxHashMap<Type, Range<usize>>,
}

impl<'a> Shapes<'a> {
    pub fn new(types: &'a TypeTable) -> Self {
        let mut shapes = Shapes { types, widths: SecondaryMap::new(), known_leaves: FxHashMap::default() };
        for (id, _) in types.iter() {
            let ty = Type::Composite(id);
            shapes.widths[id] = shapes.position(ty, types.field_count(ty));
        }
        shapes
    }

    /// How many registers a value takes.
    pub fn width(&self, ty: Type) -> usize {
        match ty {
            Type::Void => 0,
            Type::Vector(_, length) => length.into(),
            Type::Composite(id) => self.widths[id],
            _ => 1,
        }
    }

    /// How many of an aggregate's registers come before one of its fields.
    pub fn position(&self, aggregate: Type, index: u32) -> usize {
        let index = index as usize;
        let Type::Composite(id) = aggregate else { return index };
        match self.types.get(id) {
            Composite::Struct { fields, .. } => {
                fields[..index].iter().fold(0, |sum: usize, field| sum.saturating_add(self.width(field.ty)))
            }
            Composite::Array { element, .. } => self.width(*element).saturating_mul(index),
            Composite::View { .. } | Composite::NdArray { .. } => index,
        }
    }

    /// The part of `table` that lists a type's scalars, which is added the first time that it is asked for.
    pub fn leaves(&mut self, ty: Type, table: &mut Vec<Leaf>) -> Range<usize> {
        if let Some(known) = self.known_leaves.get(&ty) {
            return known.clone();
        }
        let start = table.len();
        self.flatten(Field { offset: 0, ty }, table);
        self.known_leaves.insert(ty, start..table.len());
        start..table.len()
    }

    fn flatten(&self, Field { offset, ty }: Field, table: &mut Vec<Leaf>) {
        if !ty.is_aggregate() {
            table.push(offset as usize..offset as usize + ty.bytes() as usize);
        } else if self.width(ty) > 0 {
            for field in (0..).map_while(|index| self.types.field(ty, index)) {
                self.flatten(Field { offset: offset + field.offset, ..field }, table);
            }
        }
    }
}
