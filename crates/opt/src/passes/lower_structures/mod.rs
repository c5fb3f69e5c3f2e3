//! `lower-structures`: splits each vector, structure, array and view value into one value for each scalar in it.
//!
//! ```text
//!     v = load align 8 p                   x = load align 8 p
//!     w = insert 1 v, y          =>        q = offset p, 4
//!     jump next(w)                         unused = load align 4 q
//!                                          jump next(x, y)
//! ```
//!
//! An internal function takes the scalars as its parameters; `signatures` does that first. For the signature of an
//! exported one, and for an operation on whole vectors, an aggregate is put together just before and taken apart after.

mod shape;
mod signatures;

use std::collections::hash_map::Entry;
use std::rc::Rc;

use cranelift_entity::SecondaryMap;
use lanewright_ir::{Block, Builder, Field, Function, Module, Op, Operands, Terminator, Type, Value};
use rustc_hash::FxHashMap;
use shape::{Scalars, Shape};

use crate::Error;
use crate::edit::{Substitution, access_at, rewrite_block};
use crate::pass::{Change, Context, ModuleContext};

pub fn run(module: &mut Module, context: &ModuleContext) -> Result<Change, Error> {
    Ok(signatures::split(module, context)?.max(context.on_each_function(module, run_within)?))
}

pub fn run_within(function: &mut Function, context: &mut Context) -> Result<Change, Error> {
    let mut shapes = FxHashMap::default();
    for data in function.values.values().filter(|data| data.ty.is_aggregate()) {
        if let Entry::Vacant(entry) = shapes.entry(data.ty) {
            entry.insert(Rc::new(Shape::of(&context.module.types, data.ty, function)?));
        }
    }
    if shapes.is_empty() {
        return Ok(Change::Nothing);
    }
    let mut lowering =
        Lowering { shapes, pool: Vec::new(), parts: SecondaryMap::new(), substitution: Substitution::default() };
    let prologue = lowering.function_params(function);
    for &block in context.analyses.cfg(function).order() {
        lowering.params(function, block);
        rewrite_block(function, block, |builder, value| {
            let stays = lowering.instruction(builder, value);
            if !stays {
                context.remarks.did(builder.location, "split an aggregate into scalars");
            }
            stays
        });
        lowering.terminator(function, block);
    }
    function[Function::ENTRY].instructions.splice(..0, prologue);
    lowering.substitution.apply(function);
    Ok(Change::Values)
}

struct Lowering {
    shapes: FxHashMap<Type, Rc<Shape>>,
    pool: Vec<Value>,
    /// Where each aggregate's scalars start in the pool.
    parts: SecondaryMap<Value, u32>,
    substitution: Substitution,
}

impl Lowering {
    fn shape(&self, ty: Type) -> Rc<Shape> {
        Rc::clone(&self.shapes[&ty])
    }

    fn define(&mut self, function: &Function, value: Value, scalars: &[Value]) {
        if function[value].ty.is_aggregate() {
            self.parts[value] = self.pool.len() as u32;
            self.pool.extend(scalars);
        } else {
            self.substitution.replace(value, scalars[0]);
        }
    }

    fn scalars(&self, function: &mut Function, value: Value) -> Scalars {
        let ty = function[value].ty;
        if !ty.is_aggregate() {
            return Scalars::from_slice(&[value]);
        }
        let fields = &self.shapes[&ty].scalars;
        if function[value].op == Op::Undef {
            return fields.iter().map(|field| function.undef(field.ty)).collect();
        }
        self.pool[self.parts[value] as usize..][..fields.len()].into()
    }

    fn flatten(&self, function: &mut Function, values: &[Value]) -> Scalars {
        values.iter().flat_map(|&value| self.scalars(function, value)).collect()
    }

    fn whole(&self, builder: &mut Builder, value: Value) -> Value {
        if !builder.ty(value).is_aggregate() {
            return value;
        }
        let scalars = self.scalars(builder.function, value);
        self.shapes[&builder.ty(value)].put_together(builder, scalars)
    }

    fn params(&mut self, function: &mut Function, block: Block) {
        if block == Function::ENTRY {
            return;
        }
        for param in std::mem::take(&mut function[block].params) {
            if function[param].ty.is_aggregate() {
                let shape = self.shape(function[param].ty);
                let scalars: Scalars = shape.scalars.iter().map(|field| function.add_param(block, field.ty)).collect();
                self.define(function, param, &scalars);
            } else {
                function[block].params.push(param);
            }
        }
    }

    /// Gives the instructions that take apart the function's parameters.
    fn function_params(&mut self, function: &mut Function) -> Vec<Value> {
        let body = std::mem::take(&mut function[Function::ENTRY].instructions);
        let mut builder = Builder::new(function, Function::ENTRY);
        for param in builder.function.params().to_vec() {
            self.receive(&mut builder, param);
        }
        std::mem::replace(&mut function[Function::ENTRY].instructions, body)
    }

    fn receive(&mut self, builder: &mut Builder, value: Value) {
        if builder.ty(value).is_aggregate() {
            let scalars = self.shapes[&builder.ty(value)].take_apart(builder, value);
            self.define(builder.function, value, &scalars);
        }
    }

    fn instruction(&mut self, builder: &mut Builder, value: Value) -> bool {
        let data = &builder.function[value];
        if !data.ty.is_aggregate() && !data.operands.iter().any(|&operand| builder.ty(operand).is_aggregate()) {
            return true;
        }
        let (op, ty, operands) = (data.op, data.ty, data.operands.clone());
        let scalars = match (op, &operands[..]) {
            (Op::Aggregate, fields) => self.flatten(builder.function, fields),
            (Op::Extract(index), &[a]) => {
                self.scalars(builder.function, a)[self.shape(builder.ty(a)).field(index)].into()
            }
            (Op::Insert(index), &[a, b]) => {
                let mut scalars = self.scalars(builder.function, a);
                scalars[self.shape(ty).field(index)].copy_from_slice(&self.scalars(builder.function, b));
                scalars
            }
            (Op::Select, &[condition, a, b]) => {
                let pairs = self.scalars(builder.function, a).into_iter().zip(self.scalars(builder.function, b));
                pairs.map(|(a, b)| builder.select(condition, a, b)).collect()
            }
            (Op::Load(access), &[pointer]) => {
                let load = |field: &Field| {
                    let address = builder.offset_by(pointer, field.offset);
                    builder.load(field.ty, address, access_at(access, field.offset))
                };
                self.shapes[&ty].scalars.iter().map(load).collect()
            }
            (Op::Store(access), &[pointer, stored]) => {
                for (field, scalar) in
                    self.shape(builder.ty(stored)).scalars.iter().zip(self.scalars(builder.function, stored))
                {
                    let address = builder.offset_by(pointer, field.offset);
                    builder.store(address, scalar, access_at(access, field.offset));
                }
                return false;
            }
            _ => {
                builder.function[value].operands =
                    operands.iter().map(|&operand| self.whole(builder, operand)).collect();
                builder.function[builder.block].instructions.push(value);
                self.receive(builder, value);
                return false;
            }
        };
        self.define(builder.function, value, &scalars);
        false
    }

    fn terminator(&self, function: &mut Function, block: Block) {
        let mut terminator = std::mem::take(&mut function[block].terminator);
        if let Terminator::Return(Some(result)) = &mut terminator {
            let location = function[block].location;
            *result = self.whole(&mut Builder { function, block, location }, *result);
        }
        for edge in terminator.edges_mut() {
            edge.args = Operands::from_slice(&self.flatten(function, &edge.args));
        }
        function[block].terminator = terminator;
    }
}
