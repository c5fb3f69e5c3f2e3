//! How often a loop runs, found by running its counters through the evaluator. So the count is right at any width,
//! for any step and any test.

use lanewright_ir::{Block, Cfg, Dominators, Function, Op, Value, evaluate};
use smallvec::SmallVec;

use super::{Loop, Loops};

/// The most values that a loop's test may depend on.
const MAX_VALUES: usize = 32;
/// How many of a loop's exits are tried.
const MAX_EXITS: usize = 8;

/// An exit that every trip passes. Others may be taken sooner.
#[derive(Clone, Copy, Debug)]
pub struct TripCount {
    pub block: Block,
    pub edge: usize,
    /// How many times the loop goes past the exit before it takes it.
    pub count: u32,
}

impl TripCount {
    /// The earliest such exit within `limit` trips, for a loop with one way in and one way back.
    pub fn of(
        function: &Function,
        (cfg, dominators, loops): (&Cfg, &Dominators, &Loops),
        current: Loop,
        limit: u32,
    ) -> Option<TripCount> {
        let header = loops.header(current);
        let &[entry, latch] = cfg.predecessors(header) else { return None };
        let arguments = |from: Block| super::passed(function, from, header);
        let (params, first, next) = (&function[header].params[..], arguments(entry)?, arguments(latch)?);
        let on_every_trip =
            |&block: &Block| loops.innermost(block) == Some(current) && dominators.dominates(block, latch);
        let exits = loops.blocks(current).iter().copied().filter(on_every_trip);
        let exits = exits.filter_map(|block| Some((block, loops.exit_edge(current, function, block)?)));
        let counts = exits.take(MAX_EXITS).filter_map(|(block, edge)| {
            let mut slice = Slice { function, params, first, next, nodes: Vec::new(), counters: Vec::new() };
            let count = slice.trips_until(function[block].terminator.operand()?, edge == 0, limit)?;
            Some(TripCount { block, edge, count })
        });
        counts.min_by_key(|trips| trips.count)
    }
}

/// The values that a test depends on, each after its operands.
struct Slice<'a> {
    function: &'a Function,
    params: &'a [Value],
    first: &'a [Value],
    next: &'a [Value],
    nodes: Vec<Node>,
    /// The header's parameters among the nodes, and the value that each takes on the next trip.
    counters: Vec<(usize, Value)>,
}

struct Node {
    value: Value,
    operands: SmallVec<[usize; 3]>,
    bits: u64,
}

impl Slice<'_> {
    fn trips_until(&mut self, test: Value, outcome: bool, limit: u32) -> Option<u32> {
        let test = self.include(test, 0)?;
        let mut updates = SmallVec::<[(usize, usize); 4]>::new();
        while let Some((counter, next)) = self.counters.pop() {
            updates.push((counter, self.include(next, 0)?));
        }
        for trip in 0..=limit {
            self.evaluate()?;
            if self.nodes[test].bits == u64::from(outcome) {
                return Some(trip);
            }
            let next: SmallVec<[_; 4]> =
                updates.iter().map(|&(counter, next)| (counter, self.nodes[next].bits)).collect();
            next.into_iter().for_each(|(counter, bits)| self.nodes[counter].bits = bits);
        }
        None
    }

    fn include(&mut self, value: Value, depth: usize) -> Option<usize> {
        if let Some(index) = self.nodes.iter().position(|node| node.value == value) {
            return Some(index);
        }
        if depth.max(self.nodes.len()) >= MAX_VALUES {
            return None;
        }
        let data = &self.function[value];
        let operands = data.operands.iter().map(|&operand| self.include(operand, depth + 1)).collect::<Option<_>>()?;
        let mut bits = 0;
        if data.op == Op::Param {
            let index = self.params.iter().position(|&param| param == value)?;
            bits = self.function.as_constant(self.first[index])?;
            self.counters.push((self.nodes.len(), self.next[index]));
        }
        self.nodes.push(Node { value, operands, bits });
        Some(self.nodes.len() - 1)
    }

    /// Fails at an operation that the evaluator does not know.
    fn evaluate(&mut self) -> Option<()> {
        for index in 0..self.nodes.len() {
            let data = &self.function[self.nodes[index].value];
            if data.op != Op::Param {
                let operands: SmallVec<[u64; 3]> =
                    self.nodes[index].operands.iter().map(|&at| self.nodes[at].bits).collect();
                let operand_type = data.operands.first().map_or(data.ty, |&first| self.function[first].ty);
                self.nodes[index].bits = evaluate(data.op, data.ty, operand_type, &operands)?;
            }
        }
        Some(())
    }
}
