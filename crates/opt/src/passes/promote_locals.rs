//! `promote-locals`: turns private variables into values. `ssa-structures` first splits aggregate accesses, so that
//! those count too.
//!
//! ```text
//!     p = slot_address @pair
//!     store p, x                           y = bitcast x
//!     q = offset p, 4            =>
//!     store q, z
//!     y: f32 = load p
//! ```
//!
//! A variable is promoted if every access lies within it at a constant offset, and its address is used for nothing
//! else. It is cut into pieces wherever an access starts or ends, so structures, arrays and unions are all alike.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;
use lanewright_ir::{Block, Builder, Cfg, Field, Function, Groups, Location, Op, Slot, Type, Value};

use super::{lower_copies, lower_structures};
use crate::analysis::{instructions, table};
use crate::edit::{Substitution, Variable, Variables, reinterpret, rewrite_block};
use crate::pass::{Change, Context};
use crate::{Error, Remarker};

/// A larger copy or clearing keeps its variable in memory.
const MAX_COPY: u32 = 1024;
/// How many times the types of fields are passed along copies, forward and back.
const TYPE_ROUNDS: usize = 2;

const ESCAPES: &str = "its address escapes, or an access is volatile, atomic or a large copy";

pub fn run(function: &mut Function, context: &mut Context) -> Result<Change, Error> {
    if function.slots.is_empty() {
        return Ok(Change::Nothing);
    }
    let cfg = context.analyses.cfg(function);
    let mut survey = Survey::new(function, cfg);
    if context.remarks.is_on() {
        survey.explain(function, cfg, context.remarks);
    }
    if !survey.is_promotable.values().any(|&state| state == Some(true)) {
        return Ok(Change::Nothing);
    }
    if survey.expand_copies(function) {
        survey = Survey::new(function, cfg);
    }
    let mut variables = Variables::default();
    let pieces = survey.cut(function, &mut variables);
    let mut promoter = Promoter { survey, pieces, variables, substitution: Substitution::default() };
    for &block in cfg.order() {
        rewrite_block(function, block, |builder, value| promoter.instruction(builder, value));
    }
    promoter.variables.resolve(function, &context.analyses, promoter.substitution);
    Ok(Change::Values)
}

pub fn run_with_aggregates(function: &mut Function, context: &mut Context) -> Result<Change, Error> {
    if function.slots.is_empty() {
        return Ok(Change::Nothing);
    }
    // Splitting helps only a variable that is read or written whole.
    let moves_aggregate = |value: Value| match (function[value].op, &function[value].operands[..]) {
        (Op::Load(_), _) => function[value].ty.is_aggregate(),
        (Op::Store(_), &[_, stored]) => function[stored].ty.is_aggregate(),
        _ => false,
    };
    let must_split = instructions(function, context.analyses.cfg(function).order()).any(moves_aggregate);
    let split = if must_split { lower_structures::run_within(function, context)? } else { Change::Nothing };
    Ok(split.max(run(function, context)?))
}

/// How a function uses its variables.
struct Survey {
    addresses: SecondaryMap<Value, Option<(Slot, u32)>>,
    /// Nothing, for a variable whose address is never taken.
    is_promotable: SecondaryMap<Slot, Option<bool>>,
    /// The scalar loads and stores.
    accesses: Vec<(Slot, Field)>,
    copies: Vec<(Block, Value, u32)>,
    /// Where the survey is.
    location: Location,
    obstacles: Vec<(Slot, Location, &'static str)>,
}

impl Survey {
    fn new(function: &Function, cfg: &Cfg) -> Survey {
        let is_promotable = SecondaryMap::with_capacity(function.slots.len());
        let mut survey = Survey {
            addresses: table(function),
            is_promotable,
            accesses: Vec::new(),
            copies: Vec::new(),
            location: Location::UNKNOWN,
            obstacles: Vec::new(),
        };
        for &block in cfg.order() {
            instructions(function, &[block]).for_each(|value| survey.instruction(function, block, value));
            survey.location = function[block].location;
            function[block].terminator.uses().for_each(|value| survey.pin(value, ESCAPES));
        }
        survey
    }

    fn instruction(&mut self, function: &Function, block: Block, value: Value) {
        let data = &function[value];
        self.location = data.location;
        match (data.op, &data.operands[..]) {
            (Op::SlotAddress(slot), _) => {
                self.addresses[value] = Some((slot, 0));
                self.is_promotable[slot].get_or_insert(true);
            }
            (_, operands) if operands.iter().all(|&operand| self.addresses[operand].is_none()) => {}
            (Op::CastSpace, &[pointer]) => self.addresses[value] = self.addresses[pointer],
            (Op::Offset, &[pointer, bytes]) => {
                let moved = |(slot, offset): (Slot, u32)| {
                    Some((slot, offset.checked_add_signed(function.as_signed_constant(bytes)?.try_into().ok()?)?))
                };
                self.addresses[value] = self.addresses[pointer].and_then(moved);
                if self.addresses[value].is_none() {
                    self.pin(pointer, "an index is not a constant within it");
                }
            }
            (Op::Load(access), &[pointer]) if !access.volatile => self.access(function, pointer, data.ty),
            (Op::Store(access), &[pointer, stored]) if !access.volatile => {
                self.access(function, pointer, function[stored].ty);
                self.pin(stored, "its address is stored as data");
            }
            (Op::Copy(access, size) | Op::Zero(access, size), pointers) if !access.volatile && size <= MAX_COPY => {
                pointers.iter().for_each(|&pointer| self.check_bounds(function, pointer, size));
                self.copies.push((block, value, size));
            }
            (_, operands) => operands.iter().for_each(|&operand| self.pin(operand, ESCAPES)),
        }
    }

    /// Keeps the variable that this points into, if any, in memory.
    fn pin(&mut self, pointer: Value, reason: &'static str) {
        if let Some((slot, _)) = self.addresses[pointer]
            && self.is_promotable[slot].replace(false) != Some(false)
        {
            self.obstacles.push((slot, self.location, reason));
        }
    }

    fn explain(&self, function: &Function, cfg: &Cfg, remarks: Remarker) {
        for &(slot, location, reason) in &self.obstacles {
            remarks.declined(location, format_args!("`{}` stays in memory: {reason}", function.slots[slot].name));
        }
        let mut is_told = SecondaryMap::<Slot, bool>::new();
        for data in instructions(function, cfg.order()).map(|value| &function[value]) {
            if let Some((slot, _)) = data.operands.first().and_then(|&pointer| self.promoted(pointer))
                && !std::mem::replace(&mut is_told[slot], true)
            {
                remarks.did(data.location, format_args!("`{}` lives in values", function.slots[slot].name));
            }
        }
    }

    fn check_bounds(&mut self, function: &Function, pointer: Value, size: u32) {
        if self.addresses[pointer]
            .is_some_and(|(slot, offset)| u64::from(offset) + u64::from(size) > function.slots[slot].layout.size)
        {
            self.pin(pointer, "an access reaches past its end");
        }
    }

    fn access(&mut self, function: &Function, pointer: Value, ty: Type) {
        match self.addresses[pointer] {
            Some((slot, offset)) if !ty.is_aggregate() => {
                self.check_bounds(function, pointer, ty.bytes());
                self.accesses.push((slot, Field { offset: offset.into(), ty }));
            }
            _ => self.pin(pointer, "it is accessed as an aggregate"),
        }
    }

    fn promoted(&self, pointer: Value) -> Option<(Slot, u64)> {
        let (slot, offset) = self.addresses[pointer]?;
        (self.is_promotable[slot] == Some(true)).then_some((slot, offset.into()))
    }

    /// Turns the copies and clearings of promotable variables into scalar accesses. They take the types of the other
    /// accesses where those are known, so that a `double` or a pointer stays whole.
    fn expand_copies(&mut self, function: &mut Function) -> bool {
        let mut copies = std::mem::take(&mut self.copies);
        copies.retain(|&(_, copy, _)| function[copy].operands.iter().any(|&pointer| self.promoted(pointer).is_some()));
        if copies.is_empty() {
            return false;
        }
        let mut known =
            FieldTypes(self.accesses.iter().map(|&(slot, field)| ((slot, field.offset), field.ty)).collect());
        let ends = |function: &Function, copy: Value| -> Vec<_> {
            function[copy].operands.iter().filter_map(|&pointer| self.promoted(pointer)).collect()
        };
        for &(_, copy, size) in (0..TYPE_ROUNDS).flat_map(|_| copies.iter().chain(copies.iter().rev())) {
            known.share(&ends(function, copy), size.into());
        }
        for group in copies.chunk_by(|a, b| a.0 == b.0) {
            let mut group = group.iter().peekable();
            let Some(&&(block, ..)) = group.peek() else { continue };
            rewrite_block(function, block, |builder, value| {
                let (Op::Copy(access, size) | Op::Zero(access, size)) = builder.function[value].op else { return true };
                if group.next_if(|copy| copy.1 == value).is_none() {
                    return true;
                }
                let (mut fields, mut covered) = (Vec::new(), 0);
                for field in known.within(ends(builder.function, value)[0], size.into()) {
                    if field.offset >= covered {
                        fields.extend(lower_copies::words(covered, field.offset, access).chain([field]));
                        covered = field.offset + u64::from(field.ty.bytes());
                    }
                }
                fields.extend(lower_copies::words(covered, size.into(), access));
                lower_copies::expand(builder, value, access, &fields);
                false
            });
        }
        true
    }

    /// The pieces of each promotable variable, in order.
    fn cut(&mut self, function: &Function, variables: &mut Variables) -> Groups<Slot, Piece> {
        let mut accesses = std::mem::take(&mut self.accesses);
        accesses.retain(|&(slot, _)| self.is_promotable[slot] == Some(true));
        accesses.sort_unstable_by_key(|&(slot, field)| (slot, field.offset, field.ty));
        accesses.dedup();
        let (mut pieces, mut cuts) = (Vec::with_capacity(accesses.len()), Vec::new());
        for of_slot in accesses.chunk_by(|a, b| a.0 == b.0) {
            let end = |field: &Field| field.offset + u64::from(field.ty.bytes());
            cuts.clear();
            cuts.extend(of_slot.iter().flat_map(|(_, field)| [field.offset, end(field)]));
            cuts.sort_unstable();
            let mut covered = 0;
            for &(slot, field) in of_slot {
                let mut offset = covered.max(field.offset);
                while offset < end(&field) {
                    let room = cuts[cuts.partition_point(|&cut| cut <= offset)] - offset;
                    let ty = if room == field.ty.bytes().into() { field.ty } else { integer_of(1 << room.ilog2()) };
                    pieces.push((slot, Piece { offset, ty, variable: variables.declare(ty) }));
                    offset += u64::from(ty.bytes());
                }
                covered = offset;
            }
        }
        Groups::new(function.slots.len(), || pieces.iter().copied())
    }
}

fn integer_of(bytes: u32) -> Type {
    Type::integer(bytes * 8).unwrap_or(Type::I64)
}

/// A type with which each variable is accessed at an offset.
struct FieldTypes(BTreeMap<(Slot, u64), Type>);

impl FieldTypes {
    /// The fields that lie wholly in the `size` bytes from a place on, with offsets from there.
    fn within(&self, (slot, start): (Slot, u64), size: u64) -> impl Iterator<Item = Field> {
        let fields = self
            .0
            .range((slot, start)..(slot, start + size))
            .map(move |(&(_, at), &ty)| Field { offset: at - start, ty });
        fields.filter(move |field| field.offset + u64::from(field.ty.bytes()) <= size)
    }

    /// Gives each end of a copy the fields of the other.
    fn share(&mut self, ends: &[(Slot, u64)], size: u64) {
        let &[a, b] = ends else { return };
        for (from, (slot, start)) in [(a, b), (b, a)] {
            for field in self.within(from, size).collect::<Vec<_>>() {
                self.0.entry((slot, start + field.offset)).or_insert(field.ty);
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Piece {
    offset: u64,
    ty: Type,
    variable: Variable,
}

struct Promoter {
    survey: Survey,
    pieces: Groups<Slot, Piece>,
    variables: Variables,
    substitution: Substitution,
}

impl Promoter {
    /// Whether the instruction stays.
    fn instruction(&mut self, builder: &mut Builder, value: Value) -> bool {
        let data = &builder.function[value];
        let (Op::Load(_) | Op::Store(_)) = data.op else { return self.survey.promoted(value).is_none() };
        let Some((slot, start)) = self.survey.promoted(data.operands[0]) else { return true };
        let stored = data.operands.get(1).copied();
        let ty = builder.ty(stored.unwrap_or(value));
        let pieces = self.pieces.get(slot);
        let index = |offset: u64| pieces.partition_point(|piece| piece.offset < offset);
        match (&pieces[index(start)..index(start + u64::from(ty.bytes()))], stored) {
            (&[piece], None) if piece.ty == ty => self.variables.read(builder.block, piece.variable, value),
            (&[piece], Some(stored)) if piece.ty == ty => self.variables.write(builder.block, piece.variable, stored),
            (pieces, None) => {
                let joined = join(builder, &mut self.variables, pieces, integer_of(ty.bytes()));
                self.substitution.replace(value, reinterpret(builder, joined, ty));
            }
            (pieces, Some(stored)) => split(builder, &mut self.variables, pieces, stored),
        }
        false
    }
}

/// Reads neighbouring pieces as one integer.
fn join(builder: &mut Builder, variables: &mut Variables, pieces: &[Piece], ty: Type) -> Value {
    let mut joined = builder.constant(ty, 0);
    for piece in pieces {
        let part = variables.read_new(builder.function, builder.block, piece.variable);
        let part = reinterpret(builder, part, integer_of(piece.ty.bytes()));
        let part = builder.resize(part, ty, Op::ZExt);
        if piece.offset == pieces[0].offset {
            joined = part;
        } else {
            let part = builder.binary_constant(Op::Shl, part, (piece.offset - pieces[0].offset) * 8);
            joined = builder.binary(Op::Or, joined, part);
        }
    }
    joined
}

/// Writes a value's bytes to neighbouring pieces.
fn split(builder: &mut Builder, variables: &mut Variables, pieces: &[Piece], value: Value) {
    let whole = reinterpret(builder, value, integer_of(builder.ty(value).bytes()));
    for piece in pieces {
        let shift = (piece.offset - pieces[0].offset) * 8;
        let part = if shift == 0 { whole } else { builder.binary_constant(Op::LShr, whole, shift) };
        let part = builder.resize(part, integer_of(piece.ty.bytes()), Op::ZExt);
        let part = reinterpret(builder, part, piece.ty);
        variables.write(builder.block, piece.variable, part);
    }
}
