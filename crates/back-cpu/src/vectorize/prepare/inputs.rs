//! Replaces parameters, work-item queries and the addresses of variables by arithmetic on inputs.
//!
//! ```text
//! work_item global_id 0      =>      offset + tile * granule + position
//! slot_address s             =>      storage + (vector * lanes + lane) * size
//! ```

use std::collections::hash_map::Entry;
use std::ops::Range;

use cranelift_entity::SecondaryMap;
use lanewright_ir::{
    AddressSpace, Builder, Cfg, Edge, Function, Global, IntCondition, LaunchFacts, Module, Op, ParamKind, Query, Slot,
    SubGroupQuery, Terminator, Type, Value,
};
use lanewright_opt::analysis::instructions;
use rustc_hash::FxHashMap;

use super::narrow::{Allocation, Notes};
use super::private::ElementSize;
use super::{Input, Prepared};
use crate::Error;
use crate::frame::{ALIGNMENT, Frame, Word};
use crate::vectorize::tiling::{MAX_GANG, Tiling};

/// A larger private variable would crowd the cache if it were padded.
const MOST_PADDED_BYTES: u64 = 512;

pub fn lower(
    module: &Module,
    mut function: Function,
    facts: &LaunchFacts,
    tiling: &Tiling,
    interleaved: &SecondaryMap<Slot, ElementSize>,
) -> Result<(Prepared, Notes), Error> {
    let kernel = function.kernel.take().unwrap_or_default();
    let (kinds, sub_group_size) = (kernel.params.iter().map(|param| param.kind), kernel.sub_group_size());
    // The entry block is kept for the new code, which so dominates every use.
    let (params, body) = (function.params().to_vec(), function.add_block());
    function[body] = std::mem::take(&mut function[Function::ENTRY]);
    function[body].params.clear();
    function[Function::ENTRY].terminator = Terminator::Jump(Edge::new(body, &[]));
    let cfg = Cfg::new(&function);
    let operations = || instructions(&function, cfg.order()).map(|value| function[value].op);
    let has_barrier = operations().any(|op| op == Op::Barrier);
    let slots: Vec<Slot> =
        operations().filter_map(|op| if let Op::SlotAddress(slot) = op { Some(slot) } else { None }).collect();
    let mut lowering = Lowering {
        frame: Frame::new(params.len(), module.globals.len()),
        builder: Builder::new(&mut function, Function::ENTRY),
        module,
        facts,
        tiling,
        vectors: if has_barrier { tiling.vectors_per_group() } else { MAX_GANG.min(tiling.lanes) },
        inputs: Vec::new(),
        notes: Notes::default(),
    };

    let mut replacements = SecondaryMap::<Value, Option<Value>>::new();
    for (index, (&param, kind)) in params.iter().zip(kinds).enumerate() {
        replacements[param] = Some(lowering.argument(index, kind, lowering.builder.ty(param)));
    }
    let mut lowered = FxHashMap::<Op, Value>::default();
    let private_start = lowering.frame.size;
    for slot in slots {
        if let Entry::Vacant(entry) = lowered.entry(Op::SlotAddress(slot)) {
            entry.insert(lowering.private(slot, interleaved[slot].bytes())?);
        }
    }
    // The address just past the last variable is private too.
    let private = private_start..lowering.frame.reserve(1, 1)? + 1;
    for &block in &cfg.order()[1..] {
        for value in std::mem::take(&mut lowering.builder.function[block].instructions) {
            let op = lowering.builder.function[value].op;
            let replacement = match op {
                _ if lowered.contains_key(&op) => lowered[&op],
                Op::WorkItem(query, axis) => lowering.query(query, axis.into()),
                Op::GlobalAddress(variable) => lowering.variable(variable)?,
                Op::SubGroup(query) => lowering.sub_group_query(query, sub_group_size),
                Op::IsInSpace(space) => {
                    lowering.builder.block = block;
                    replacements[value] = Some(lowering.test_space(value, space, private.clone()));
                    lowering.builder.block = Function::ENTRY;
                    continue;
                }
                _ => {
                    lowering.builder.function[block].instructions.push(value);
                    continue;
                }
            };
            lowered.insert(op, replacement);
            replacements[value] = Some(replacement);
        }
    }
    let Lowering { inputs, frame, notes, .. } = lowering;
    function.replace_uses(|value| replacements[value].unwrap_or(value));
    function.slots.clear();
    Ok((Prepared { function, inputs, frame }, notes))
}

struct Lowering<'a> {
    builder: Builder<'a>,
    module: &'a Module,
    facts: &'a LaunchFacts,
    tiling: &'a Tiling,
    /// How many vectors have private variables at once.
    vectors: u32,
    inputs: Vec<Input>,
    frame: Frame,
    notes: Notes,
}

impl Lowering<'_> {
    /// A parameter that other queries may share.
    fn input(&mut self, input: Input, ty: Type) -> Value {
        match self.inputs.iter().position(|&known| known == input) {
            Some(index) => self.builder.function.params()[index],
            None => self.new_input(input, ty),
        }
    }

    fn new_input(&mut self, input: Input, ty: Type) -> Value {
        self.inputs.push(input);
        self.builder.function.add_param(Function::ENTRY, ty)
    }

    fn allocation(&mut self, input: Input, ty: Type, allocation: Allocation) -> Value {
        let address = self.new_input(input, ty);
        self.notes.allocations[address] = allocation;
        address
    }

    fn word(&mut self, word: Word) -> Value {
        self.input(Input::Word { word, size: None }, Type::I64)
    }

    fn argument(&mut self, index: usize, kind: ParamKind, ty: Type) -> Value {
        let input = |size| Input::Word { word: Word::Argument(index), size };
        match kind {
            ParamKind::Scalar | ParamKind::Image(..) | ParamKind::Sampler => self.new_input(input(None), ty),
            ParamKind::Bytes(layout) => self.allocation(input(layout.size.try_into().ok()), ty, Allocation::Small),
            ParamKind::Buffer { .. } => self.allocation(
                input(None),
                ty,
                if self.facts.small_buffers { Allocation::Small } else { Allocation::Any },
            ),
            ParamKind::Local { .. } => {
                let frame = self.allocation(Input::Storage { offset: 0, size: None }, ty, Allocation::Small);
                let offset = self.word(Word::Argument(index));
                self.builder.binary(Op::Offset, frame, offset)
            }
        }
    }

    fn variable(&mut self, variable: Global) -> Result<Value, Error> {
        let data = &self.module.globals[variable];
        let size = u32::try_from(data.layout.size).ok().filter(|&size| u64::from(size) <= LaunchFacts::SMALL);
        let input = match data.space {
            AddressSpace::Local => {
                Input::Storage { offset: self.frame.reserve(data.layout.size, data.layout.align.max(64))?, size }
            }
            _ => Input::Word { word: Word::Variable(variable), size },
        };
        Ok(self.allocation(
            input,
            Type::Pointer(data.space),
            if size.is_some() { Allocation::Small } else { Allocation::Any },
        ))
    }

    fn private(&mut self, slot: Slot, element: Option<u32>) -> Result<Value, Error> {
        let (layout, lanes) = (self.builder.function.slots[slot].layout, u64::from(self.tiling.lanes));
        let size = layout.size.next_multiple_of(element.unwrap_or(1).max(layout.align).into());
        // Short elements take a word each, since only words can be gathered and scattered.
        let padding = element.filter(|_| size <= MOST_PADDED_BYTES).map_or(1, |bytes| (4 / bytes).max(1));
        let (size, element) = (size * u64::from(padding), element.map(|bytes| bytes * padding));
        let offset = self.frame.reserve(size * lanes * u64::from(self.vectors), layout.align.max(ALIGNMENT))?;
        let (vector, lane) = (self.input(Input::Vector, Type::I32), self.input(Input::Lane, Type::I32));
        let vector_start = self.builder.binary_constant(Op::Mul, vector, size * lanes);
        let lane_start = self.builder.binary_constant(Op::Mul, lane, element.map_or(size, u64::from));
        let start = self.builder.binary(Op::Add, vector_start, lane_start);
        let (storage, ty) = (Input::Storage { offset, size: None }, Type::Pointer(AddressSpace::Private));
        if element.is_some() {
            let (spread, is_padded) = (self.tiling.lanes * padding, padding > 1);
            return Ok(self.allocation(storage, ty, Allocation::Interleaved { start, spread, is_padded }));
        }
        let (storage, start) =
            (self.allocation(storage, ty, Allocation::Small), self.builder.emit(Op::SExt, Type::I64, &[start]));
        Ok(self.builder.binary(Op::Offset, storage, start))
    }

    fn query(&mut self, query: Query, axis: usize) -> Value {
        let (local, grouped) = (u64::from(self.facts.local[axis]), self.tiling.group.is_some());
        let enqueued = self.facts.enqueued.map_or(local, |sizes| sizes[axis].into());
        let value = match query {
            Query::GlobalId => {
                let (mut start, id) = (self.query(Query::GlobalOffset, axis), self.id_from_offset(axis));
                if local != enqueued {
                    let group = self.query(Query::GroupId, axis);
                    let whole_groups = self.builder.binary_constant(Op::Mul, group, enqueued);
                    start = self.builder.binary(Op::Add, start, whole_groups);
                }
                self.builder.binary(Op::Add, start, id)
            }
            // A short group is the last.
            Query::GroupId if local != enqueued => {
                let count = self.word(Word::GroupCount(axis));
                self.builder.binary_constant(Op::Sub, count, 1)
            }
            Query::EnqueuedLocalSize => self.builder.constant(Type::I64, enqueued),
            Query::LocalId if grouped => self.position(axis),
            Query::GroupId if grouped => self.word(Word::Tile(axis)),
            Query::LocalId | Query::GroupId => {
                let id = self.id_from_offset(axis);
                self.builder.binary_constant(if query == Query::LocalId { Op::URem } else { Op::UDiv }, id, local)
            }
            Query::LocalSize => self.builder.constant(Type::I64, local),
            Query::GlobalOffset if self.facts.zero_offset => self.builder.constant(Type::I64, 0),
            Query::GlobalOffset => self.word(Word::GlobalOffset(axis)),
            Query::GlobalSize => self.word(Word::GlobalSize(axis)),
            Query::GroupCount => self.word(Word::GroupCount(axis)),
            Query::Dimensions => self.word(Word::Dimensions),
        };
        self.bounded(value, if query == Query::LocalId { Some(local - 1) } else { None })
    }

    fn sub_group_query(&mut self, query: SubGroupQuery, size: u32) -> Value {
        let op = match query {
            SubGroupQuery::Size => return self.builder.constant(Type::I32, size.into()),
            SubGroupQuery::Count => {
                let count = self.facts.local.iter().product::<u32>().div_ceil(size);
                return self.builder.constant(Type::I32, count.into());
            }
            SubGroupQuery::Lane => Op::URem,
            SubGroupQuery::Id => Op::UDiv,
        };
        let place = if self.tiling.folds_layers {
            self.input(Input::Position(0), Type::I64)
        } else {
            let zero = self.builder.constant(Type::I64, 0);
            (0..3).rev().filter(|&axis| self.facts.local[axis] > 1).fold(zero, |outer, axis| {
                let before = self.builder.binary_constant(Op::Mul, outer, self.facts.local[axis].into());
                let id = self.query(Query::LocalId, axis);
                self.builder.binary(Op::Add, before, id)
            })
        };
        let place = self.builder.emit(Op::Trunc, Type::I32, &[place]);
        self.builder.binary_constant(op, place, size.into())
    }

    /// Private variables lie together in the frame, and all other addresses in it are local.
    fn test_space(&mut self, test: Value, space: AddressSpace, private: Range<u32>) -> Value {
        let frame = self.input(Input::Storage { offset: 0, size: Some(0) }, Type::Pointer(AddressSpace::Local));
        let (frame_size, pointer) = (self.word(Word::FrameSize), self.builder.function[test].operands[0]);
        let builder = &mut self.builder;
        let [address, frame] = [pointer, frame].map(|pointer| builder.emit(Op::PointerToInt, Type::I64, &[pointer]));
        let offset = builder.binary(Op::Sub, address, frame);
        let (in_private, length) = (
            builder.binary_constant(Op::Sub, offset, private.start.into()),
            builder.constant(Type::I64, private.len() as u64),
        );
        let is_private = builder.icmp(IntCondition::UnsignedLt, in_private, length);
        let is_in_frame = builder.icmp(IntCondition::UnsignedLt, offset, frame_size);
        match space {
            AddressSpace::Private => is_private,
            AddressSpace::Local => builder.binary(Op::Xor, is_in_frame, is_private),
            _ => builder.binary_constant(Op::Xor, is_in_frame, 1),
        }
    }

    /// Notes that a fact about the launch is at most `bound`, or is small if the whole range is.
    fn bounded(&mut self, value: Value, bound: Option<u64>) -> Value {
        self.notes
            .bounds
            .extend(bound.or(self.facts.small_range.then_some(LaunchFacts::SMALL)).map(|bound| (value, bound)));
        value
    }

    fn id_from_offset(&mut self, axis: usize) -> Value {
        let (tile, position) = (self.word(Word::Tile(axis)), self.position(axis));
        let start = self.builder.binary_constant(Op::Mul, tile, self.tiling.granule()[axis].into());
        let id = self.builder.binary(Op::Add, start, position);
        self.bounded(id, None)
    }

    /// How far the work-item is from its tile's corner.
    fn position(&mut self, axis: usize) -> Value {
        let Some(row) = self.tiling.folded_row.filter(|_| axis < 2 || self.tiling.folds_layers) else {
            return self.input(Input::Position(axis), Type::I64);
        };
        let along_rows = self.input(Input::Position(0), Type::I64);
        let along_rows = self.builder.emit(Op::Trunc, Type::I32, &[along_rows]);
        let mut position =
            self.builder.binary_constant(if axis == 0 { Op::URem } else { Op::UDiv }, along_rows, row.into());
        if axis > 0 && self.tiling.folds_layers {
            let op = if axis == 1 { Op::URem } else { Op::UDiv };
            position = self.builder.binary_constant(op, position, self.facts.local[1].into());
        }
        self.builder.emit(Op::ZExt, Type::I64, &[position])
    }
}
