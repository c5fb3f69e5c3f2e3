//! The scalars of an aggregate type, and the instructions that lead from the one to the others and back.

use std::ops::Range;

use lanewright_ir::{Builder, Field, Function, Op, Type, TypeTable, Value};
use smallvec::SmallVec;

use crate::Error;

/// The most fields, at all depths, in one aggregate value.
const MAX_FIELDS: usize = 4096;

pub type Scalars = SmallVec<[Value; 16]>;

/// An aggregate type, flattened.
pub struct Shape {
    /// The type itself, then its fields at all depths, each before its own.
    nodes: Vec<Node>,
    pub scalars: Vec<Field>,
    /// Where each of the type's own fields starts among the scalars, and where the last ends.
    bounds: Vec<usize>,
}

#[derive(Clone, Copy)]
struct Node {
    ty: Type,
    field_count: u32,
    /// The node that this is a field of, and which field.
    parent: Option<(usize, u32)>,
}

impl Shape {
    /// The shape of a value of this function.
    pub fn of(types: &TypeTable, ty: Type, function: &Function) -> Result<Shape, Error> {
        Shape::flatten(types, ty)
            .ok_or_else(|| Error::Limit(format!("`{}` has a value of more than {MAX_FIELDS} fields", function.name)))
    }

    fn flatten(types: &TypeTable, ty: Type) -> Option<Shape> {
        let mut shape = Shape { nodes: Vec::new(), scalars: Vec::new(), bounds: Vec::new() };
        let mut pending = vec![(Field { offset: 0, ty }, None)];
        while let Some((field, parent)) = pending.pop() {
            let (node, field_count) = (shape.nodes.len(), types.field_count(field.ty));
            if node + pending.len() + field_count as usize > MAX_FIELDS {
                return None;
            }
            shape.nodes.push(Node { ty: field.ty, field_count, parent });
            if matches!(parent, Some((0, _))) {
                shape.bounds.push(shape.scalars.len());
            }
            if !field.ty.is_aggregate() {
                shape.scalars.push(field);
            }
            for index in (0..field_count).rev() {
                let inner = types.field(field.ty, index)?;
                pending.push((Field { offset: field.offset + inner.offset, ty: inner.ty }, Some((node, index))));
            }
        }
        shape.bounds.push(shape.scalars.len());
        Some(shape)
    }

    pub fn field(&self, index: u32) -> Range<usize> {
        self.bounds[index as usize]..self.bounds[index as usize + 1]
    }

    pub fn take_apart(&self, builder: &mut Builder, whole: Value) -> Scalars {
        let mut values = vec![whole];
        for (ty, (parent, index)) in self.nodes.iter().filter_map(|node| Some((node.ty, node.parent?))) {
            values.push(builder.emit(Op::Extract(index), ty, &[values[parent]]));
        }
        values.into_iter().filter(|&value| !builder.ty(value).is_aggregate()).collect()
    }

    pub fn put_together(&self, builder: &mut Builder, mut scalars: Scalars) -> Value {
        let mut stack = Vec::new();
        for node in self.nodes.iter().rev() {
            if node.ty.is_aggregate() {
                let fields: Scalars = stack.drain(stack.len() - node.field_count as usize..).rev().collect();
                stack.push(builder.emit(Op::Aggregate, node.ty, &fields));
            } else {
                stack.extend(scalars.pop());
            }
        }
        stack[0]
    }
}
