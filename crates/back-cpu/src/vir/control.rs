//! Structured control flow for the vector IR.

use lanewright_ir::{IntCondition, Op};

use super::{Builder, Ty, Vop};
use crate::graph::{Node, Nodes};

impl Builder {
    /// Runs one of two arms, and gives its results. `second_is_rare` moves that arm out of line.
    pub fn choose(
        &mut self,
        condition: Node,
        second_is_rare: bool,
        first: impl FnOnce(&mut Builder) -> Nodes,
        second: impl FnOnce(&mut Builder) -> Nodes,
    ) -> Nodes {
        match self.graph.constant(condition) {
            Some(0) => return second(self),
            Some(_) => return first(self),
            None => {}
        }
        let [holds, fails] = self.branch(condition);
        self.join(&[holds], false);
        let (from_first, first_end) = (first(self), self.jump());
        self.join(&[fails], second_is_rare);
        let (from_second, second_end) = (second(self), self.jump());
        let ends = [first_end, second_end];
        self.join(&ends, false);
        from_first.iter().zip(&from_second).map(|(&a, &b)| self.merge(&ends, &[a, b])).collect()
    }

    pub fn when(&mut self, condition: Node, arm: impl FnOnce(&mut Builder)) {
        let arm = |builder: &mut Builder| {
            arm(builder);
            Nodes::new()
        };
        self.choose(condition, false, arm, |_| Nodes::new());
    }

    /// Runs `body` at least once. It maps a state to the next, and to whether to go on. Gives the last state.
    pub fn repeat(&mut self, initial: &[Node], body: impl FnOnce(&mut Builder, &[Node]) -> (Nodes, Node)) -> Nodes {
        let (header, state) = self.begin_loop(initial);
        let (next, again) = body(self, &state);
        let [back, exit] = self.branch(again);
        self.connect(back, header, &next);
        self.end_loop();
        self.join(&[exit], false);
        next
    }

    /// Folds `body` over the lanes of `mask` in order, giving it the lane's number as a scalar `I64`.
    pub fn each_lane(
        &mut self,
        mask: Node,
        initial: &[Node],
        mut body: impl FnMut(&mut Builder, Node, &[Node]) -> Nodes,
    ) -> Nodes {
        if self.is_full(mask) && !self.is_cold() {
            return (0..self.target.lanes).fold(initial.into(), |state: Nodes, lane| {
                let lane = self.constant(Ty::I64, lane.into());
                body(self, lane, &state)
            });
        }
        let (any, bits) = (self.any(&[mask]), self.bits(mask));
        let visit = |builder: &mut Builder| {
            let state: Nodes = initial.iter().copied().chain([bits]).collect();
            let mut last = builder.repeat(&state, |builder, state| {
                let (state, left) = (&state[..initial.len()], state[initial.len()]);
                let lane = builder.add(Vop::TrailingZeros, Ty::I64, &[left]);
                let mut next = body(builder, lane, state);
                let below = builder.with_constant(Op::Add, left, -1);
                let left = builder.binary(Op::And, left, below);
                next.push(left);
                (next, builder.compare_constant(IntCondition::Ne, left, 0))
            });
            last.pop();
            last
        };
        self.choose(any, false, visit, |_| initial.into())
    }
}
