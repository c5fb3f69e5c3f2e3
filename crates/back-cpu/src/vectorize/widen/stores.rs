//! Stores. No byte that another thread can see is written unless the kernel writes it.

use lanewright_ir::{Op, Value};
use smallvec::SmallVec;

use super::places::{LaneValues, Places, Row, full_or_masked, row_across_gang, row_addresses, test_stride, transpose};
use super::{Widener, spans};
use crate::graph::{Node, Nodes};
use crate::vir::{Builder, Element, Ty, Vop};

impl Widener<'_> {
    pub(super) fn store(&mut self, value: Value) {
        let function = &self.region.function;
        let (Op::Store(access), &[pointer, stored]) = (function[value].op, &function[value].operands[..]) else {
            return;
        };
        let row = self.row(pointer, function[stored].ty, access);
        let elements = if function[stored].op == Op::Aggregate { &function[stored].operands[..] } else { &[stored] };
        if self.shape(value).is_uniform() {
            return self.store_uniform(value, row, elements);
        }
        let rows: SmallVec<[Nodes; 4]> = (0..self.gang.size())
            .map(|part| elements.iter().map(|&element| self.lanes(element, part)).collect())
            .collect();
        let (places, likely) =
            (self.places(pointer, rows.len()), self.likely_stride(pointer, row).filter(|&stride| stride != 0));
        let masks = &self.mask.parts;
        let store = |builder: &mut Builder, places: &[Places]| store_gang(builder, row, places, &rows, masks);
        match likely {
            Some(stride) => {
                let (holds, strided) = test_stride(self.builder, &places, masks, stride);
                self.builder.choose(holds, false, |builder| store(builder, &strided), |builder| store(builder, &places))
            }
            None => store(self.builder, &places),
        };
    }

    fn store_uniform(&mut self, store: Value, row: Row, elements: &[Value]) {
        let count = self.distinct_parts(self.shape(store));
        for (part, places) in self.places(self.region.function[store].operands[0], count).into_iter().enumerate() {
            let active = self.is_active(if count == 1 { 0..self.gang.size() } else { part..part + 1 });
            let values: Nodes = elements.iter().map(|&element| self.part(element, part)).collect();
            let (first, _) = places.scattered(self.builder);
            self.builder.when(active, |builder| store_scalars(builder, row, first, &values));
        }
    }
}

fn store_scalars(builder: &mut Builder, row: Row, first: Node, values: &[Node]) {
    for (index, &value) in (0..).zip(values) {
        let address = builder.with_constant(Op::Add, first, (index * row.bytes).into());
        let value = if row.bytes < 4 && !builder.ty(value).is_scalar() { builder.unsplat(value) } else { value };
        builder.add(Vop::Store(row.bytes as u8), Ty::Void, &[address, value]);
    }
}

pub fn store_gang(builder: &mut Builder, row: Row, places: &[Places], rows: &[Nodes], masks: &[Node]) -> Nodes {
    let joined = row_across_gang(builder, row, places);
    let store_parts = |builder: &mut Builder, masks: &[Node]| {
        match joined.filter(|_| masks.iter().all(|&mask| mask == masks[0])) {
            Some(joined) => {
                store_row(builder, joined, places[0], &Nodes::from_iter(rows.iter().map(|row| row[0])), masks[0])
            }
            None => (0..places.len()).for_each(|part| store_row(builder, row, places[part], &rows[part], masks[part])),
        }
        Nodes::new()
    };
    let consecutive = places[0].stride() == Some(row.total().into()) && row.total() <= 8;
    let masks_are_cheap = if builder.target.native_masks {
        consecutive || row.total() == row.bytes.max(4)
    } else {
        consecutive && row.owned
    };
    if (masks_are_cheap && joined.is_none()) || places[0].stride() == Some(0) {
        store_parts(builder, masks)
    } else {
        full_or_masked(builder, masks, store_parts)
    }
}

fn store_row(builder: &mut Builder, row: Row, places: Places, values: &[Node], mask: Node) {
    let (whole, full) = (!row.is_split_at(places), builder.is_full(mask));
    match places {
        _ if builder.is_empty(mask) => return,
        Places::Strided { first, stride: 0 } => return store_last(builder, row, first, values, mask),
        Places::Strided { first, .. } if full && spans::can_store(builder.target, row, places) => {
            let fused = (row.bytes < 4).then(|| [fuse(builder, row, values)]);
            return spans::store(builder, row, first, fused.as_ref().map_or(values, |fused| fused));
        }
        _ => {}
    }
    if whole && (row.bytes < 4 || (row.total() == 8 && (places.stride() == Some(8) || !full))) {
        let pieces = values.chunks((row.count / row.fused().count) as usize);
        let fused: Nodes = pieces.map(|piece| fuse(builder, row, piece)).collect();
        return store_row(builder, row.fused(), places, &fused, mask);
    }
    if !whole && row.count > 1 {
        for (index, &value) in (0..).zip(values) {
            let places = places.plus(builder, index * row.bytes);
            store_row(builder, row.single(), places, &[value], mask);
        }
        return;
    }
    if whole && full {
        let square: Nodes = values.iter().copied().cycle().take(row.side() as usize).collect();
        let addresses = places.by_lane(builder, row.frame);
        for (index, vector) in (0..).zip(transpose(builder, &square)) {
            let args: Nodes = [vector].into_iter().chain(row_addresses(builder, row, &addresses, index)).collect();
            builder.add(Vop::StoreRows(row.total() as u8), Ty::Void, &args);
        }
        return;
    }
    match places {
        Places::Strided { first, stride }
            if row.count == 1
                && stride == row.bytes.into()
                && (row.bytes >= 4 || full || row.owned || builder.target.native_masks) =>
        {
            store_consecutive(builder, row, first, values[0], mask);
        }
        _ if builder.target.native_masks && row.bytes >= 4 => {
            for (index, &value) in (0..).zip(values) {
                let (base, offsets) = places.plus(builder, index * row.bytes).scattered(builder);
                builder.add(Vop::Scatter, Ty::Void, &[base, offsets, mask, value]);
            }
        }
        _ => {
            let addresses = places.by_lane(builder, row.frame);
            let values: SmallVec<[LaneValues; 4]> = (1..)
                .zip(values)
                .map(|(index, &value)| LaneValues::of_vector(builder, value, row.frame.scratch(index)))
                .collect();
            builder.each_lane(mask, &[], |builder, lane, _| {
                let (address, values): (_, Nodes) =
                    (addresses.get(builder, lane), values.iter().map(|values| values.get(builder, lane)).collect());
                store_scalars(builder, row, address, &values);
                Nodes::new()
            });
        }
    }
}

/// Of the lanes that write to one address, only the last leaves anything there.
fn store_last(builder: &mut Builder, row: Row, first: Node, values: &[Node], mask: Node) {
    let (any, bits) = (builder.any(&[mask]), builder.bits(mask));
    builder.when(any, |builder| {
        let zeros = builder.compute(Op::LeadingZeros, &[bits]);
        let lane = builder.with_constant(Op::Xor, zeros, 31);
        let lane = builder.convert(Op::ZExt, Element::I64, lane);
        let last = |&value: &Node| LaneValues::of_vector(builder, value, row.frame.scratch(0)).get(builder, lane);
        let values: Nodes = values.iter().map(last).collect();
        store_scalars(builder, row, first, &values);
    });
}

fn store_consecutive(builder: &mut Builder, row: Row, first: Node, value: Node, mask: Node) {
    let store = |builder: &mut Builder, value: Node, mask: Node| {
        builder.add(Vop::StoreLanes(row.bytes as u8), Ty::Void, &[first, value, mask]);
    };
    if builder.is_full(mask) || builder.target.native_masks {
        return store(builder, value, mask);
    }
    // Without native masks, a masked store is slow even if no lane is on.
    let any = builder.any(&[mask]);
    builder.when(any, |builder| {
        if !row.owned {
            full_or_masked(builder, &[mask], |builder, masks| {
                store(builder, value, masks[0]);
                Nodes::new()
            });
            return;
        }
        let (full, ty) = (builder.full_mask(), builder.ty(value));
        let old = builder.add(Vop::LoadLanes(row.bytes as u8), ty, &[first, full]);
        let merged = builder.select(mask, value, old);
        store(builder, merged, full);
    });
}

/// Neighbouring elements of a row as one integer.
fn fuse(builder: &mut Builder, row: Row, values: &[Node]) -> Node {
    let integers: Nodes = values.iter().map(|&value| builder.bitcast(Element::I32, value)).collect();
    if row.bytes == 4 {
        return builder.add(Vop::Pair, Ty::Lanes(Element::I64), &integers);
    }
    let nothing = builder.constant(Ty::Lanes(Element::I32), 0);
    (0..).zip(integers).fold(nothing, |fused, (index, value): (u32, Node)| {
        let clean = builder.with_constant(Op::And, value, (1 << (8 * row.bytes)) - 1);
        let placed = builder.with_constant(Op::Shl, clean, (8 * row.bytes * index).into());
        builder.binary(Op::Or, fused, placed)
    })
}
