//! Loads. A gather is the last resort.
//!
//! | Addresses                        | Code                                             |
//! |----------------------------------|--------------------------------------------------|
//! | uniform                          | a scalar load                                    |
//! | consecutive                      | one load                                         |
//! | probably one of those two        | a test, then one load or a gather                |
//! | a few elements apart             | a few loads and permutes                         |
//! | probably close together          | a test, then two loads and a permute, or a gather |
//! | anywhere in a small table        | permutes of the table                            |
//! | anywhere, for a row of elements  | a 16-byte load for each lane, then a transposition |
//!
//! No byte is read that could fault: only those of active lanes, those between them, and those in the same word.

use lanewright_ir::{IntCondition, Number, Op, Type, Value};
use smallvec::{SmallVec, smallvec};

use super::places::{LaneValues, Places, Row, full_or_masked, row_across_gang, row_addresses, test_stride, transpose};
use super::{Widener, spans, tables, windows};
use crate::frame::Word;
use crate::graph::{Node, Nodes};
use crate::vectorize::regions::Table;
use crate::vir::{Builder, Element, Ty, Vop};

impl Widener<'_> {
    pub(super) fn load(&mut self, value: Value) {
        let data = &self.region.function[value];
        let (Op::Load(access), pointer) = (data.op, data.operands[0]) else { return };
        let row = self.row(pointer, data.ty, access);
        // Each part's elements, one part after another.
        let loaded = if self.shape(pointer).is_uniform() {
            self.load_uniform(value, row)
        } else if let Some(&table) = self.region.tables.get(&value) {
            self.look_up(pointer, row, table)
        } else {
            self.load_lanes(pointer, row, self.region.gentle_loads.contains(&value))
        };
        let count = row.count as usize;
        let parts = |element: usize| {
            (0..self.gang.size()).map(|part| loaded[(part * count + element) % loaded.len()]).collect()
        };
        let mut elements: SmallVec<[Nodes; 4]> = (0..count).map(parts).collect();
        if data.ty.is_aggregate() {
            self.elements.insert(value, elements);
        } else {
            self.define(value, elements.remove(0));
        }
    }

    fn load_uniform(&mut self, value: Value, row: Row) -> Nodes {
        let (shape, pointer) = (self.shape(value), self.region.function[value].operands[0]);
        let count = self.distinct_parts(shape);
        let is_half = matches!(self.region.function[value].ty, Type::F16 | Type::Vector(Number::F16, _));
        let mut loaded = Nodes::new();
        for (part, places) in self.places(pointer, count).into_iter().enumerate() {
            let (active, (first, _)) = (self.is_active(self.peers(shape, part)), places.scattered(self.builder));
            for element in load_scalars(self.builder, row, first, active) {
                loaded.push(if shape.is_varying() || is_half { self.builder.splat(element) } else { element });
            }
        }
        loaded
    }

    fn look_up(&mut self, pointer: Value, row: Row, table: Table) -> Nodes {
        let operands = &self.region.function[pointer].operands;
        let base = self.part(operands[0], 0);
        let offsets: Nodes = (0..self.gang.size()).map(|part| self.lanes(operands[1], part)).collect();
        let permute = |builder: &mut Builder| {
            offsets.iter().map(|&offsets| tables::look_up(builder, row, table, base, offsets)).collect()
        };
        let Some(argument) = table.in_argument else { return permute(self.builder) };
        let size = self.builder.add(Vop::Word(row.frame.offset(Word::ArgumentSize(argument))), Ty::I64, &[]);
        let end = i64::from(table.start) + 4 * i64::from(table.words);
        let is_whole = self.builder.compare_constant(IntCondition::UnsignedGe, size, end);
        let places = self.places(pointer, offsets.len());
        self.builder.choose(is_whole, true, permute, |builder| load_gang(builder, row, &places, &self.mask.parts))
    }

    fn load_lanes(&mut self, pointer: Value, row: Row, is_gentle: bool) -> Nodes {
        let (places, likely) = (self.places(pointer, self.gang.size()), self.likely_stride(pointer, row));
        let masks = &self.mask.parts;
        let gather = |builder: &mut Builder| load_gang(builder, row, &places, masks);
        // Lanes that are probably consecutive stray only at an edge. Those of a quotient may do so all along.
        let has_windows = is_gentle && windows::suit(row) && likely.unwrap_or(0) == 0;
        let scattered = |builder: &mut Builder| {
            if has_windows { windows::load(builder, row, &places, masks, gather) } else { gather(builder) }
        };
        let Some(stride) = likely else { return scattered(self.builder) };
        let (holds, strided) = test_stride(self.builder, &places, masks, stride);
        self.builder.choose(holds, true, |builder| load_gang(builder, row, &strided, masks), scattered)
    }
}

/// The row at one address. A vector with no lane `active` may have any address, so it reads the frame instead.
fn load_scalars(builder: &mut Builder, row: Row, first: Node, active: Node) -> Nodes {
    let ty = if row.element.is_float() { Ty::Lanes(row.element) } else { Ty::Scalar(row.element) };
    let harmless = builder.frame(0);
    let first = builder.select(active, first, harmless);
    let load = |index: u32| {
        let address = builder.with_constant(Op::Add, first, (index * row.bytes).into());
        builder.add(Vop::Load(row.bytes as u8), ty, &[address])
    };
    (0..row.count).map(load).collect()
}

pub fn load_gang(builder: &mut Builder, row: Row, places: &[Places], masks: &[Node]) -> Nodes {
    let joined = row_across_gang(builder, row, places);
    let load_parts = |builder: &mut Builder, masks: &[Node]| {
        if let Some(joined) = joined.filter(|_| masks.iter().all(|&mask| mask == masks[0])) {
            return load_row(builder, joined, places[0], masks[0]);
        }
        let mut loaded = Nodes::new();
        for part in 0..places.len() {
            // Vectors of different rows often read the same addresses.
            let elements = match (0..part).find(|&other| (places[other], masks[other]) == (places[part], masks[part])) {
                Some(same) => loaded[same * row.count as usize..][..row.count as usize].into(),
                None => load_row(builder, row, places[part], masks[part]),
            };
            loaded.extend(elements);
        }
        loaded
    };
    if gains_from_full_mask(builder, joined.unwrap_or(row), places[0]) {
        full_or_masked(builder, masks, load_parts)
    } else {
        load_parts(builder, masks)
    }
}

fn gains_from_full_mask(builder: &Builder, row: Row, places: Places) -> bool {
    let consecutive = places.stride() == Some(row.total().into());
    if places.stride() == Some(0) {
        return false;
    }
    if row.is_split_at(places) {
        let short = row.bytes < 4 && places.stride() == Some(row.bytes.into());
        return spans::can_load(builder.target, row, places) || (short && !builder.target.native_masks);
    }
    let is_fused = row.bytes < 4 || (row.total() == 8 && consecutive);
    !is_fused || gains_from_full_mask(builder, row.fused(), places)
}

pub fn load_row(builder: &mut Builder, row: Row, places: Places, mask: Node) -> Nodes {
    let (whole, full) = (!row.is_split_at(places), builder.is_full(mask));
    if builder.is_empty(mask) {
        smallvec![builder.constant(Ty::Lanes(row.element), 0); row.count as usize]
    } else if let Places::Strided { first, stride: 0 } = places {
        let any = builder.any(&[mask]);
        load_scalars(builder, row, first, any).into_iter().map(|element| builder.splat(element)).collect()
    } else if whole && row.bytes < 4 {
        let words = load_row(builder, row.fused(), places, mask);
        let starts = (0..row.total()).step_by(row.bytes as usize);
        starts.map(|start| builder.with_constant(Op::LShr, words[start as usize / 4], (start % 4 * 8).into())).collect()
    } else if let Places::Strided { first, stride } = places
        && full
        && spans::can_load(builder.target, row, places)
    {
        spans::load(builder, row, first, stride)
    } else if whole && row.total() == 8 && (places.stride() == Some(8) || !full) {
        let fused = load_element(builder, row.fused(), places, mask);
        let (low, high) = builder.halves(fused);
        smallvec![builder.bitcast(row.element, low), builder.bitcast(row.element, high)]
    } else if whole && full {
        let addresses = places.by_lane(builder, row.frame);
        let load = |vector: u32| {
            let rows = row_addresses(builder, row, &addresses, vector);
            builder.add(Vop::LoadRows(row.total() as u8), Ty::Lanes(row.element), &rows)
        };
        let vectors: Nodes = (0..row.side()).map(load).collect();
        transpose(builder, &vectors)[..row.count as usize].into()
    } else {
        let load = |index: u32| {
            let places = places.plus(builder, index * row.bytes);
            load_element(builder, row.single(), places, mask)
        };
        (0..row.count).map(load).collect()
    }
}

fn load_element(builder: &mut Builder, row: Row, places: Places, mask: Node) -> Node {
    let (ty, full) = (Ty::Lanes(row.element), builder.is_full(mask));
    match places {
        Places::Strided { first, stride }
            if stride == row.bytes.into() && (row.bytes >= 4 || full || builder.target.native_masks) =>
        {
            builder.add(Vop::LoadLanes(row.bytes as u8), ty, &[first, mask])
        }
        Places::Strided { first, stride } if full && spans::can_load(builder.target, row, places) => {
            spans::load(builder, row, first, stride)[0]
        }
        _ if row.bytes >= 4 => {
            let (base, offsets) = places.scattered(builder);
            builder.add(Vop::Gather, ty, &[base, offsets, mask])
        }
        _ if row.align >= row.bytes => gather_from_words(builder, row, places, mask),
        _ => {
            let (addresses, results) =
                (places.by_lane(builder, row.frame), LaneValues::results(Element::I32, row.frame.scratch(1)));
            builder.each_lane(mask, &[], |builder, lane, _| {
                let address = addresses.get(builder, lane);
                let loaded = builder.add(Vop::Load(row.bytes as u8), Ty::I32, &[address]);
                results.set(builder, lane, loaded);
                Nodes::new()
            });
            results.vector(builder)
        }
    }
}

/// There is no gather of bytes, so this gathers the aligned words that hold them. Those cannot cross a page.
fn gather_from_words(builder: &mut Builder, row: Row, places: Places, mask: Node) -> Node {
    let (base, offsets) = places.scattered(builder);
    let (base, offsets) = windows::from_aligned_base(builder, base, offsets);
    let word_offsets = builder.with_constant(Op::And, offsets, !3);
    let words = builder.add(Vop::Gather, Ty::Lanes(Element::I32), &[base, word_offsets, mask]);
    let is_wide = builder.ty(offsets).element().is_wide();
    let offsets = if is_wide { builder.convert(Op::Trunc, Element::I32, offsets) } else { offsets };
    windows::element_in(builder, row, words, offsets)
}
