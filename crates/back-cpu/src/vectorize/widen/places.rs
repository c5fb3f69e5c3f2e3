//! Where the lanes of a vector read or write, and what they move.

use lanewright_ir::{Access, AddressSpace, IntCondition, Op, Type, Value};
use smallvec::SmallVec;

use super::Widener;
use crate::frame::Frame;
use crate::graph::{Node, Nodes};
use crate::vectorize::prepare::is_narrow_address;
use crate::vir::{Builder, Element, Ty, Vop};

/// A constant up to this size may be moved out of a narrow offset. `LaunchFacts::SMALL` leaves room for it.
const NARROW_MARGIN: u64 = 1 << 22;

/// The addresses of one vector's lanes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Places {
    /// `first + lane * stride`.
    Strided { first: Node, stride: i64 },
    /// `base + offsets[lane]`, with signed offsets.
    Scattered { base: Node, offsets: Node },
}

pub type GangPlaces = SmallVec<[Places; 4]>;

/// What an access moves for each lane: a row of elements, of at most 16 bytes.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub element: Element,
    /// The size of an element in memory.
    pub bytes: u32,
    pub count: u32,
    pub align: u32,
    /// The memory is in the frame: no other thread sees it, and there is room around it.
    pub owned: bool,
    pub frame: &'a Frame,
}

impl Row<'_> {
    pub fn total(self) -> u32 {
        self.bytes * self.count
    }

    /// How many vectors a transposition takes.
    pub fn side(self) -> u32 {
        16 / self.bytes
    }

    /// One of its elements.
    pub fn single(self) -> Self {
        Row { count: 1, align: self.align.min(self.bytes), ..self }
    }

    /// The same bytes as fewer integers: short elements as 32-bit words, and two words as one of 64 bits.
    pub fn fused(self) -> Self {
        let (element, bytes) = if self.bytes < 4 { (Element::I32, self.total().min(4)) } else { (Element::I64, 8) };
        Row { element, bytes, count: self.total() / bytes, ..self }
    }

    /// Whether the row's elements are best moved apart: each lane's row overlaps the next, they fill no whole words,
    /// or there is only one.
    pub fn is_split_at(self, places: Places) -> bool {
        self.count == 1
            || (self.bytes < 4 && self.count == 3)
            || matches!(places, Places::Strided { stride, .. } if stride.unsigned_abs() < self.total().into())
    }
}

impl Places {
    pub fn stride(self) -> Option<i64> {
        if let Places::Strided { stride, .. } = self { Some(stride) } else { None }
    }

    pub fn plus(self, builder: &mut Builder, bytes: u32) -> Places {
        match self {
            Places::Strided { first, stride } => {
                Places::Strided { first: builder.with_constant(Op::Add, first, bytes.into()), stride }
            }
            Places::Scattered { base, offsets } => {
                Places::Scattered { base: builder.with_constant(Op::Add, base, bytes.into()), offsets }
            }
        }
    }

    /// A base and a vector of offsets.
    pub fn scattered(self, builder: &mut Builder) -> (Node, Node) {
        match self {
            Places::Scattered { base, offsets } => (base, offsets),
            Places::Strided { first, stride } => {
                let element = if stride.unsigned_abs() < NARROW_MARGIN { Element::I32 } else { Element::I64 };
                (first, builder.add(Vop::Ramp { start: 0, step: stride }, Ty::Lanes(element), &[]))
            }
        }
    }

    /// For reaching the addresses one by one. It takes the first scratch vector.
    pub fn by_lane(self, builder: &mut Builder, frame: &Frame) -> LaneAddresses {
        match self {
            Places::Strided { first, stride } => {
                LaneAddresses { base: None, offsets: LaneValues::Affine { base: first, stride } }
            }
            Places::Scattered { base, offsets } => {
                LaneAddresses { base: Some(base), offsets: LaneValues::of_vector(builder, offsets, frame.scratch(0)) }
            }
        }
    }
}

pub struct LaneAddresses {
    base: Option<Node>,
    offsets: LaneValues,
}

impl LaneAddresses {
    pub fn get(&self, builder: &mut Builder, lane: Node) -> Node {
        let offset = self.offsets.get(builder, lane);
        self.base.map_or(offset, |base| offset_by(builder, base, offset))
    }
}

/// An address plus a signed scalar.
pub fn offset_by(builder: &mut Builder, base: Node, offset: Node) -> Node {
    if builder.ty(offset) == Ty::I64 {
        return builder.binary(Op::Add, base, offset);
    }
    let (base, term) = move_constant(builder, base, offset);
    let term = builder.convert(Op::SExt, Element::I64, term);
    builder.binary(Op::Add, base, term)
}

/// Moves a small constant from a narrow offset to its base, where it becomes a displacement.
fn move_constant(builder: &mut Builder, base: Node, offset: Node) -> (Node, Node) {
    match take_constant(builder, offset, 4) {
        (term, constant) if constant.unsigned_abs() < NARROW_MARGIN => {
            (builder.with_constant(Op::Add, base, constant), term)
        }
        _ => (base, offset),
    }
}

/// An integer as a term and a constant, which may lie under `depth` sums and shifts of vectors.
fn take_constant(builder: &mut Builder, node: Node, depth: u32) -> (Node, i64) {
    let (op, args) = (builder.graph[node].op, builder.graph[node].args.clone());
    let count = args.get(1).and_then(|&count| builder.graph.constant(count));
    match (op, count) {
        _ if depth == 0 || builder.ty(node).is_scalar() => builder.graph.split_constant(node),
        (Vop::Splat, _) => {
            let (term, constant) = builder.graph.split_constant(args[0]);
            (builder.splat(term), constant)
        }
        (Vop::Arith(Op::Add), None) => {
            let [(a, x), (b, y)] = [args[0], args[1]].map(|arg| take_constant(builder, arg, depth - 1));
            (if x | y == 0 { node } else { builder.binary(Op::Add, a, b) }, x.wrapping_add(y))
        }
        (Vop::Arith(Op::Shl), Some(count @ ..8)) => {
            let (term, constant) = take_constant(builder, args[0], depth - 1);
            (if constant == 0 { node } else { builder.binary(Op::Shl, term, args[1]) }, constant << count)
        }
        _ => builder.graph.split_constant(node),
    }
}

/// The row whose elements are those of the gang's vectors in turn, if they lie so. They do where the gang runs down
/// and the kernel reads or writes a column.
pub fn row_across_gang<'a>(builder: &mut Builder, row: Row<'a>, places: &[Places]) -> Option<Row<'a>> {
    let joined = Row { count: places.len() as u32, ..row };
    let is_far = places[0].stride().is_none_or(|stride| stride.unsigned_abs() > 16);
    let fits = row.count == 1 && joined.count > 1 && joined.total() <= 16 && is_far;
    (fits && (0..).zip(places).all(|(part, &own)| places[0].plus(builder, part * row.bytes) == own)).then_some(joined)
}

/// The lanes of a vector as scalar integers, for code that takes them one by one.
#[derive(Clone, Copy)]
pub enum LaneValues {
    Affine {
        base: Node,
        stride: i64,
    },
    /// At this offset in the frame.
    Stored {
        element: Element,
        offset: u32,
    },
}

impl LaneValues {
    pub fn of_vector(builder: &mut Builder, vector: Node, scratch: u32) -> LaneValues {
        let element = builder.ty(vector).element().integer();
        let vector = builder.bitcast(element, vector);
        if matches!(builder.graph[vector].op, Vop::Const(_) | Vop::Splat) {
            return LaneValues::Affine { base: builder.unsplat(vector), stride: 0 };
        }
        let address = builder.frame(scratch);
        builder.store_vector(address, vector);
        LaneValues::Stored { element, offset: scratch }
    }

    pub fn results(element: Element, scratch: u32) -> LaneResults {
        LaneResults { element, offset: scratch }
    }

    pub fn get(self, builder: &mut Builder, lane: Node) -> Node {
        match self {
            LaneValues::Affine { base, stride } => {
                let lane =
                    if builder.ty(base) == Ty::I64 { lane } else { builder.convert(Op::Trunc, Element::I32, lane) };
                let step = builder.with_constant(Op::Mul, lane, stride);
                builder.binary(Op::Add, base, step)
            }
            LaneValues::Stored { element, offset } => {
                let address = lane_address(builder, element, offset, lane);
                builder.load(Ty::Scalar(element), address)
            }
        }
    }
}

/// A vector that is put together from scalar integers.
#[derive(Clone, Copy)]
pub struct LaneResults {
    element: Element,
    offset: u32,
}

impl LaneResults {
    pub fn set(self, builder: &mut Builder, lane: Node, value: Node) {
        let address = lane_address(builder, self.element, self.offset, lane);
        builder.store(address, value);
    }

    pub fn vector(self, builder: &mut Builder) -> Node {
        let address = builder.frame(self.offset);
        builder.load_vector(self.element, address)
    }
}

fn lane_address(builder: &mut Builder, element: Element, offset: u32, lane: Node) -> Node {
    let (start, step) = (builder.frame(offset), builder.with_constant(Op::Mul, lane, element.bytes().into()));
    builder.binary(Op::Add, start, step)
}

impl<'a> Widener<'a> {
    pub(super) fn row(&self, pointer: Value, ty: Type, access: Access) -> Row<'a> {
        let (scalar, count) =
            if let Type::Vector(number, count) = ty { (number.into(), count.into()) } else { (ty, 1) };
        let space = self.region.function[pointer].ty.address_space();
        let owned = matches!(space, Some(AddressSpace::Local | AddressSpace::Private));
        Row {
            element: Element::of(scalar),
            bytes: scalar.bytes(),
            count,
            align: access.align(),
            owned,
            frame: &self.plan.frame,
        }
    }

    /// The places of the first `count` parts.
    pub(super) fn places(&mut self, pointer: Value, count: usize) -> GangPlaces {
        let function = &self.region.function;
        let stride = self.shape(pointer).exact_stride();
        let narrow = is_narrow_address(function, pointer)
            .then(|| (function[pointer].operands[0], function[pointer].operands[1]));
        let narrow = narrow.filter(|&(base, _)| self.shape(base).is_uniform());
        let lanes = u64::from(self.builder.target.lanes);
        let places = |part| match (narrow, stride) {
            // The first lane may be off, and its offset is then right only if it is near a valid one.
            (Some((base, offset)), Some(stride)) if stride.unsigned_abs() * lanes < NARROW_MARGIN => {
                let (base, offset) = (self.part(base, part), self.part(offset, part));
                Places::Strided { first: offset_by(self.builder, base, offset), stride }
            }
            (Some((base, offset)), _) => {
                let (base, offsets) = (self.part(base, part), self.lanes(offset, part));
                let (base, offsets) = move_constant(self.builder, base, offsets);
                Places::Scattered { base, offsets }
            }
            (None, Some(stride)) => Places::Strided { first: self.part(pointer, part), stride },
            (None, None) => {
                Places::Scattered { base: self.builder.constant(Ty::I64, 0), offsets: self.lanes(pointer, part) }
            }
        };
        (0..count).map(places).collect()
    }

    /// The stride that a varying address probably has, if that would make the access consecutive or uniform.
    pub(super) fn likely_stride(&self, pointer: Value, row: Row) -> Option<i64> {
        let shape = self.shape(pointer);
        shape
            .stride
            .filter(|&stride| shape.is_varying() && [0, row.bytes, row.total()].map(i64::from).contains(&stride))
    }
}

/// Whether every active lane is `stride` past the one before it, and the places for that case.
pub fn test_stride(builder: &mut Builder, places: &[Places], masks: &[Node], stride: i64) -> (Node, GangPlaces) {
    let (mut strays, mut strided) = (Nodes::new(), GangPlaces::new());
    for (&places, &mask) in places.iter().zip(masks) {
        let (base, offsets) = places.scattered(builder);
        let ty = builder.ty(offsets);
        let first = builder.add(Vop::First, Ty::Scalar(ty.element()), &[offsets]);
        let expected = builder.ramp(first, stride);
        let differs = builder.compare(IntCondition::Ne, offsets, expected);
        strays.push(builder.binary(Op::And, mask, differs));
        strided.push(Places::Strided { first: offset_by(builder, base, first), stride });
    }
    let in_line: Nodes = strays.iter().map(|&stray| builder.not(stray)).collect();
    (builder.all(&in_line), strided)
}

/// Runs `access` with full masks if all lanes are on, and otherwise with `masks`.
pub fn full_or_masked(builder: &mut Builder, masks: &[Node], access: impl Fn(&mut Builder, &[Node]) -> Nodes) -> Nodes {
    let (all, full) = (builder.all(masks), smallvec::smallvec![builder.full_mask(); masks.len()] as Nodes);
    builder.choose(all, false, |builder| access(builder, &full), |builder| access(builder, masks))
}

/// Turns vectors of rows into vectors of elements, or the reverse. In 16 bytes, it is a square's transposition.
pub fn transpose(builder: &mut Builder, vectors: &[Node]) -> Nodes {
    let ty = builder.ty(vectors[0]);
    let mut both = |piece: u8, a: Node, b: Node| {
        [false, true].map(|last| builder.add(Vop::Interleave { piece, last }, ty, &[a, b]))
    };
    match *vectors {
        [a, b, c, d] => {
            let ([ab_first, ab_last], [cd_first, cd_last]) = (both(4, a, b), both(4, c, d));
            [both(8, ab_first, cd_first), both(8, ab_last, cd_last)].into_iter().flatten().collect()
        }
        _ => both(8, vectors[0], vectors[1]).into_iter().collect(),
    }
}

/// The addresses of the rows in one of the vectors that `transpose` takes.
pub fn row_addresses(builder: &mut Builder, row: Row, addresses: &LaneAddresses, vector: u32) -> Nodes {
    let lanes = (vector..builder.target.lanes).step_by(row.side() as usize);
    let address = |lane: u32| {
        let lane = builder.constant(Ty::I64, lane.into());
        addresses.get(builder, lane)
    };
    lanes.map(address).collect()
}
