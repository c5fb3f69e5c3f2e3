//! Grows packs forward from spans, and keeps each family of them that saves transpositions.

use cranelift_entity::SecondaryMap;
use lanewright_ir::{Block, Edge, Op, Operands, Type, Value};
use rustc_hash::FxHashMap;

use super::spans::Span;
use super::{Members, Pack, PackKind};
use crate::vectorize::cost::frequency;
use crate::vectorize::regions::Region;

/// `spans` has an entry for each block, in order. Gives each pack with the values that it stands in for.
pub fn grow(region: &Region, spans: &[Vec<Span>]) -> Vec<(Pack, Vec<Value>)> {
    let mut grower = Grower {
        region,
        block: 0,
        computed: FxHashMap::default(),
        accumulated: FxHashMap::default(),
        positions: SecondaryMap::new(),
        incoming: SecondaryMap::new(),
        found: Vec::new(),
        places: FxHashMap::default(),
    };
    for edge in region.order.steps.iter().flat_map(|step| region.function[step.block].terminator.edges()) {
        grower.incoming[edge.target].push(edge);
    }
    spans.iter().enumerate().for_each(|(index, spans)| grower.visit(index, spans));
    grower.keep_what_pays()
}

struct Grower<'a> {
    region: &'a Region,
    block: usize,
    /// The block's pure instructions, by what they compute.
    computed: FxHashMap<(Op, Type, Operands), Value>,
    /// For an operation and one of its operands, the block's parameter that is its last other operand.
    accumulated: FxHashMap<(Op, Value), Value>,
    /// Of instructions and parameters, in their lists.
    positions: SecondaryMap<Value, usize>,
    incoming: SecondaryMap<Block, Vec<&'a Edge>>,
    found: Vec<Found>,
    /// A member's pack, and its index there.
    places: FxHashMap<Value, (usize, usize)>,
}

struct Found {
    pack: Pack,
    values: Vec<Value>,
    block: usize,
    /// An earlier pack that this one stands or falls with, or itself.
    relative: usize,
}

impl<'a> Grower<'a> {
    fn visit(&mut self, index: usize, spans: &[Span]) {
        let function = &self.region.function;
        let id = self.region.order.steps[index].block;
        let block = &function[id];
        (self.block, self.computed, self.accumulated) = (index, FxHashMap::default(), FxHashMap::default());
        for (position, &value) in block.params.iter().enumerate().chain(block.instructions.iter().enumerate()) {
            self.positions[value] = position;
            let data = &function[value];
            self.computed.extend(data.op.is_pure().then(|| ((data.op, data.ty, data.operands.clone()), value)));
            if let Some(&param) = data.operands.iter().rfind(|&&operand| self.is_param(operand)) {
                self.accumulated.extend(data.operands.iter().map(|&operand| ((data.op, operand), param)));
            }
        }
        for edge in self.incoming[id].clone() {
            edge.args.iter().for_each(|&arg| _ = self.add_passed(edge, arg));
        }
        let is_load = |span: &&Span| matches!(function[span.accesses[0]].op, Op::Load(_));
        spans.iter().filter(is_load).for_each(|span| _ = self.add_load(span));
        for &value in &block.instructions {
            self.add_accumulator(value);
            self.add_arithmetic(value);
        }
        spans.iter().filter(|span| !is_load(span)).for_each(|span| _ = self.add_store(span));
    }

    fn params(&self, block: usize) -> &'a [Value] {
        &self.region.function[self.region.order.steps[block].block].params
    }

    fn is_param(&self, value: Value) -> bool {
        self.block > 0 && self.params(self.block).get(self.positions[value]) == Some(&value)
    }

    /// The pack whose first member this is.
    fn led_by(&self, value: Value) -> Option<usize> {
        self.places.get(&value).filter(|place| place.1 == 0).map(|place| place.0)
    }

    fn members(&self, pack: usize) -> &Members {
        &self.found[pack].pack.members
    }

    fn add(&mut self, members: Members, kind: PackKind, values: Vec<Value>) -> Option<()> {
        let (id, in_order) = (self.found.len(), values.iter().map(|&value| (self.positions[value], value)));
        let (_, site) = if let PackKind::Store(_) = kind { in_order.max()? } else { in_order.min()? };
        if !matches!(kind, PackKind::Store(_)) {
            let is_new = |(index, member): (usize, &Value)| {
                !self.places.contains_key(member) && !members[..index].contains(member)
            };
            members.iter().enumerate().all(is_new).then_some(())?;
            self.places.extend(members.iter().enumerate().map(|(index, &member)| (member, (id, index))));
        }
        let pack = Pack { members, kind, site, escapes: false };
        self.found.push(Found { pack, values, block: self.block, relative: id });
        Some(())
    }

    fn add_load(&mut self, span: &Span) -> Option<()> {
        let mut members = Members::new();
        for &load in &span.accesses {
            let Type::Vector(_, count) = self.region.function[load].ty else { return None };
            for index in 0..count.into() {
                members.push(*self.computed.get(&(Op::Extract(index), span.element, [load][..].into()))?);
            }
            (self.region.uses[load] == count.into()).then_some(())?;
        }
        // The lowest address must be known where the first load stands.
        let lowest = span.accesses[0];
        span.accesses.iter().all(|&load| self.positions[load] >= self.positions[lowest]).then_some(())?;
        let values = span.accesses.iter().chain(&members).copied().collect();
        self.add(members, PackKind::Load(lowest), values)
    }

    fn add_store(&mut self, span: &Span) -> Option<()> {
        let function = &self.region.function;
        let rows = || span.accesses.iter().map(|&store| function[store].operands[1]);
        let members: Members = rows().flat_map(|row| function[row].operands.iter().copied()).collect();
        (*self.members(self.led_by(members[0])?) == members).then_some(())?;
        self.add(members, PackKind::Store(span.accesses[0]), rows().chain(span.accesses.iter().copied()).collect())
    }

    /// Makes a pack that starts with `first`, if each operand starts a pack or is the same in all lanes.
    fn add_arithmetic(&mut self, first: Value) -> Option<()> {
        let data = &self.region.function[first];
        let count = self.members(data.operands.iter().find_map(|&operand| self.led_by(operand))?).len();
        // A 64-bit division may go lane by lane, under the mask.
        let is_lane_by_lane = matches!(data.op, Op::SDiv | Op::UDiv | Op::SRem | Op::URem) && data.ty == Type::I64;
        let is_number = data.ty.number().is_some() || data.ty == Type::Bool;
        if data.op.is_convergent() || is_lane_by_lane || !is_number {
            return None;
        }
        let member = |index: usize| {
            let operand = |&operand: &Value| match self.led_by(operand).map(|pack| self.members(pack)) {
                Some(members) => (members.len() == count).then(|| members[index]),
                None => self.region.shapes.of(operand).is_uniform().then_some(operand),
            };
            let mut key = (data.op, data.ty, data.operands.iter().map(operand).collect::<Option<Operands>>()?);
            if data.op.info().commutative && !self.computed.contains_key(&key) {
                key.2.swap(0, 1);
            }
            self.computed.get(&key).copied().filter(|&found| self.region.function[found].flags == data.flags)
        };
        let members: Members = (0..count).map(member).collect::<Option<_>>()?;
        let values = members.to_vec();
        self.add(members, PackKind::Arithmetic, values)
    }

    /// Makes a pack of the parameters to which an edge passes one.
    fn add_passed(&mut self, edge: &Edge, arg: Value) -> Option<()> {
        let param = |member: &Value| Some(self.params(self.block)[edge.args.iter().position(|arg| arg == member)?]);
        self.add_params(self.members(self.led_by(arg)?).iter().map(param).collect::<Option<_>>()?)
    }

    /// Makes a pack of the parameters with which `first` and its like combine one, in the hope that the loop passes
    /// packs to them.
    fn add_accumulator(&mut self, first: Value) -> Option<()> {
        let data = &self.region.function[first];
        let pack = data.operands.iter().find_map(|&operand| self.led_by(operand))?;
        let param = |&member: &Value| self.accumulated.get(&(data.op, member)).copied();
        let params: Members = self.members(pack).iter().map(param).collect::<Option<_>>()?;
        data.operands.contains(&params[0]).then_some(())?;
        self.add_params(params)
    }

    /// Lanes that arrive apart would be merged under masks, which are not in a pack's order.
    fn add_params(&mut self, params: Members) -> Option<()> {
        let (shapes, function) = (&self.region.shapes, &self.region.function);
        let arrive_together = (shapes.divergence.joins[self.block] | shapes.divergence.loops[self.block]).is_empty();
        let is_alike = |&param: &Value| shapes.of(param).is_varying() && function[param].ty == function[params[0]].ty;
        (arrive_together && params.iter().all(is_alike)).then_some(())?;
        let values = params.to_vec();
        self.add(params, PackKind::Params, values)
    }

    /// What a pack takes in. For parameters that is nothing, unless each edge passes a pack or one uniform value.
    fn inputs(&self, found: &Found) -> Option<Vec<Value>> {
        if found.pack.kind != PackKind::Params {
            return Some(
                found.values.iter().flat_map(|&value| &self.region.function[value].operands).copied().collect(),
            );
        }
        let mut inputs = Vec::new();
        for edge in &self.incoming[self.region.order.steps[found.block].block] {
            let args: Members = found.values.iter().map(|&param| edge.args[self.positions[param]]).collect();
            let is_one = args.iter().all(|&arg| arg == args[0]) && self.region.shapes.of(args[0]).is_uniform();
            (is_one || *self.members(self.led_by(args[0])?) == args).then_some(())?;
            inputs.extend(args);
        }
        Some(inputs)
    }

    fn eldest(&mut self, mut pack: usize) -> usize {
        while self.found[pack].relative != pack {
            self.found[pack].relative = self.found[self.found[pack].relative].relative;
            pack = self.found[pack].relative;
        }
        pack
    }

    fn keep_what_pays(mut self) -> Vec<(Pack, Vec<Value>)> {
        let (mut packed_uses, mut unsound) = (SecondaryMap::<Value, u32>::new(), Vec::new());
        for pack in 0..self.found.len() {
            let inputs = self.inputs(&self.found[pack]);
            unsound.extend(inputs.is_none().then_some(pack));
            for input in inputs.into_iter().flatten() {
                packed_uses[input] += 1;
                if let Some(&(source, _)) = self.places.get(&input) {
                    let [a, b] = [source, pack].map(|pack| self.eldest(pack));
                    self.found[a.max(b)].relative = a.min(b);
                }
            }
        }
        let families: Vec<usize> = (0..self.found.len()).map(|pack| self.eldest(pack)).collect();
        let mut gains = vec![0.0; families.len()];
        unsound.into_iter().for_each(|pack| gains[families[pack]] = f32::NEG_INFINITY);
        for (Found { pack, block, .. }, &family) in self.found.iter_mut().zip(&families) {
            let is_stored = matches!(pack.kind, PackKind::Store(_));
            pack.escapes =
                !is_stored && pack.members.iter().any(|&member| self.region.uses[member] > packed_uses[member]);
            let saved = f32::from(is_stored || matches!(pack.kind, PackKind::Load(_)));
            // Going through the frame costs more than the transposition of a load. Masks cannot go that way.
            let lost = match (pack.escapes, self.region.function[pack.members[0]].ty) {
                (false, _) => 0.0,
                (true, Type::Bool) => f32::INFINITY,
                (true, _) => 2.0,
            };
            gains[family] += (saved - lost) * frequency(self.region.order.steps[*block].depth);
        }
        let kept = self.found.into_iter().zip(families).filter(|&(_, family)| gains[family] > 0.0);
        kept.map(|(found, _)| (found.pack, found.values)).collect()
    }
}
