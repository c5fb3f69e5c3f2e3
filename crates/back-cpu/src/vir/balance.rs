//! Regroups sums of integers so that the term which is ready last is added last.
//!
//! ```text
//! ((late + a) + b) + c      =>      ((a + b) + c) + late
//! ```
//!
//! A round of a hash is such a sum, and waits for the round before. The nodes of a sum are reused in their places, so
//! the count of instructions stays the same.

use cranelift_entity::SecondaryMap;
use lanewright_ir::Op;
use smallvec::{SmallVec, smallvec};

use super::{Ty, Vop};
use crate::graph::{Graph, Label, Node, Nodes};

/// The terms of a sum all live until its end.
const MOST_TERMS: usize = 8;

impl Graph<Vop> {
    pub(super) fn balance_sums(&mut self, uses: &SecondaryMap<Node, u32>) {
        let mut balancer = Balancer {
            uses,
            ready: SecondaryMap::with_capacity(self.nodes.len()),
            place: SecondaryMap::with_capacity(self.nodes.len()),
            is_taken: SecondaryMap::with_capacity(self.nodes.len()),
            graph: self,
        };
        balancer.graph.blocks.keys().for_each(|label| balancer.block(label));
    }
}

struct Balancer<'a> {
    graph: &'a mut Graph<Vop>,
    uses: &'a SecondaryMap<Node, u32>,
    /// The length of the longest chain of operations that leads to each node.
    ready: SecondaryMap<Node, u32>,
    /// Where each node of the current block goes in it. Equal places keep their order.
    place: SecondaryMap<Node, usize>,
    /// The node is a partial sum of a later one.
    is_taken: SecondaryMap<Node, bool>,
}

impl Balancer<'_> {
    fn block(&mut self, label: Label) {
        let mut nodes = std::mem::take(&mut self.graph[label].nodes);
        let mut sums = Vec::new();
        for &node in nodes.iter().rev() {
            sums.extend(self.take_apart(node));
        }
        for (index, &node) in nodes.iter().enumerate() {
            self.place[node] = index;
            if let Some(sum) = sums.pop_if(|sum| sum.additions[0] == node) {
                self.regroup(sum);
            }
            self.ready[node] = self.ready_after(&self.graph[node].args);
        }
        nodes.sort_by_key(|&node| self.place[node]);
        self.graph[label].nodes = nodes;
    }

    fn ready_after(&self, args: &[Node]) -> u32 {
        1 + args.iter().map(|&arg| self.ready[arg]).max().unwrap_or(0)
    }

    /// The sum of three terms or more that ends in `root`.
    fn take_apart(&mut self, root: Node) -> Option<Sum> {
        let data = &self.graph[root];
        // Scalar additions are mostly addresses, which are grouped to suit the addressing modes.
        let is_sum = matches!(
            (data.op, data.ty),
            (Vop::Arith(Op::Add), Ty::Lanes(_)) | (Vop::Arith(Op::Xor), Ty::Lanes(_) | Ty::Scalar(_))
        );
        if self.is_taken[root] || !is_sum {
            return None;
        }
        let mut sum = Sum { additions: smallvec![root], terms: data.args.iter().copied().collect() };
        let is_partial = |&term: &Node| {
            self.uses[term] == 1 && (self.graph[term].op, self.graph[term].block) == (data.op, data.block)
        };
        while let Some(index) = sum.terms.iter().position(is_partial).filter(|_| sum.terms.len() < MOST_TERMS) {
            let partial = sum.terms.remove(index);
            sum.terms.extend_from_slice(&self.graph[partial].args);
            sum.additions.push(partial);
            self.is_taken[partial] = true;
        }
        (sum.terms.len() > 2).then_some(sum)
    }

    fn regroup(&mut self, Sum { mut additions, mut terms }: Sum) {
        let root = additions[0];
        terms.sort_by_key(|&term| self.ready[term]);
        let in_order = terms[1..].iter().fold(self.ready[terms[0]], |sum, &term| 1 + sum.max(self.ready[term]));
        if in_order >= self.ready_after(&self.graph[root].args) {
            return;
        }
        // They keep their order when they all move to the root's place.
        additions.sort_by_key(|&addition| self.place[addition]);
        let mut sum = terms[0];
        for (addition, &term) in additions.into_iter().zip(&terms[1..]) {
            self.graph[addition].args = Nodes::from_slice(&[sum, term]);
            (self.ready[addition], self.place[addition]) = (self.ready_after(&[sum, term]), self.place[root]);
            sum = addition;
        }
    }
}

struct Sum {
    /// The last comes first.
    additions: SmallVec<[Node; MOST_TERMS]>,
    terms: SmallVec<[Node; MOST_TERMS]>,
}
