//! Packs, whose members hold the vectors of a span of memory in turn. See `regions::packs`.

use lanewright_ir::{IntCondition, Op, Value};
use smallvec::SmallVec;

use super::Widener;
use super::loads::{load_gang, load_row};
use super::places::{Places, Row};
use super::spans::shift_each;
use super::stores::store_gang;
use crate::graph::{Node, Nodes};
use crate::vectorize::regions::{Pack, PackKind};
use crate::vir::{Element, Ty};

impl<'a> Widener<'a> {
    /// All parts of a value, as it is passed to a parameter.
    pub fn argument(&mut self, value: Value, param: Value) -> Nodes {
        match self.region.packs.of(param).and(self.packed.get(&value)) {
            Some(parts) => parts.clone(),
            None => self.parts_as(value, self.shape(param)),
        }
    }

    pub fn define_params(&mut self, params: &[Value], args: Vec<Nodes>) {
        let packs = &self.region.packs;
        for (&param, parts) in params.iter().zip(args) {
            if packs.of(param).is_some() {
                self.packed.insert(param, parts);
            } else {
                self.define(param, parts);
            }
        }
        let first_of_pack = |&param: &Value| packs.of(param).filter(|pack| pack.site == param);
        params.iter().filter_map(first_of_pack).for_each(|pack| self.pack(pack));
    }

    pub(super) fn pack(&mut self, pack: &Pack) {
        for (index, &member) in pack.members.iter().enumerate() {
            let parts = match pack.kind {
                PackKind::Load(lowest) => {
                    let (row, places, masks) = self.piece(pack, lowest, index);
                    load_gang(self.builder, row, &places, &masks)
                }
                PackKind::Store(lowest) => {
                    let (row, places, masks) = self.piece(pack, lowest, index);
                    let rows: SmallVec<[Nodes; 4]> = self.packed[&member].chunks(1).map(Nodes::from).collect();
                    store_gang(self.builder, row, &places, &rows, &masks);
                    continue;
                }
                PackKind::Params => break,
                PackKind::Arithmetic => {
                    (0..self.gang.size()).map(|part| self.packed_arithmetic(member, part)).collect()
                }
            };
            self.packed.insert(member, parts);
        }
        if pack.escapes {
            self.unpack(pack);
        }
    }

    /// What a member moves for each part, where, and for which of its lanes.
    fn piece(&mut self, pack: &Pack, lowest: Value, index: usize) -> (Row<'a>, SmallVec<[Places; 4]>, Nodes) {
        let data = &self.region.function[lowest];
        let (Op::Load(access) | Op::Store(access)) = data.op else { unreachable!("a span is of loads or stores") };
        let row = self.row(data.operands[0], self.region.function[pack.members[0]].ty, access).single();
        let (lanes, count) = (self.builder.target.lanes as usize, pack.members.len());
        let mut places = self.places(data.operands[0], self.gang.size());
        for places in &mut places {
            let (first, _) = places.plus(self.builder, (index * lanes) as u32 * row.bytes).scattered(self.builder);
            *places = Places::Strided { first, stride: row.bytes.into() };
        }
        let builder = &mut *self.builder;
        let stretch = |&mask: &Node| {
            if builder.is_full(mask) {
                return mask;
            }
            let bits = builder.bits(mask);
            let bits = builder.splat(bits);
            let owners = shift_each(builder, Op::LShr, bits, |lane| (index * lanes + lane) / count);
            let is_on = builder.with_constant(Op::And, owners, 1);
            builder.compare_constant(IntCondition::Ne, is_on, 0)
        };
        (row, places, self.mask.parts.iter().map(stretch).collect())
    }

    fn packed_arithmetic(&mut self, member: Value, part: usize) -> Node {
        let operands = &self.region.function[member].operands;
        let arg = |operand: &Value| match self.packed.get(operand) {
            Some(parts) => parts[part],
            None => self.lanes(*operand, part),
        };
        let args: Nodes = operands.iter().map(arg).collect();
        self.compute(member, part, &args)
    }

    /// Gives the members their own lanes, by writing the span to the frame and reading it as rows.
    fn unpack(&mut self, pack: &Pack) {
        let (frame, count) = (&self.plan.frame, pack.members.len() as u32);
        let element = Element::of(self.region.function[pack.members[0]].ty);
        let (bytes, full) = (element.bytes(), self.builder.constant(Ty::Mask, -1));
        let mut columns = vec![Nodes::new(); pack.members.len()];
        for part in 0..self.gang.size() {
            for (index, member) in (0..).zip(&pack.members) {
                let address = self.builder.frame(frame.scratch(0) + index * self.builder.target.lanes * bytes);
                self.builder.store_vector(address, self.packed[member][part]);
            }
            for (start, columns) in (0..).step_by(16).zip(columns.chunks_mut(16 / bytes as usize)) {
                let row = Row { element, bytes, count: columns.len() as u32, align: bytes, owned: true, frame };
                let first = self.builder.frame(frame.scratch(0) + start);
                let loaded =
                    load_row(self.builder, row, Places::Strided { first, stride: (count * bytes).into() }, full);
                columns.iter_mut().zip(loaded).for_each(|(column, vector)| column.push(vector));
            }
        }
        pack.members.iter().zip(columns).for_each(|(&member, parts)| self.define(member, parts));
    }
}
