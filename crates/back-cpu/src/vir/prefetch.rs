//! Fetches ahead for a loop that walks a row whose start it has loaded, as over a sparse matrix or a graph.
//!
//! ```text
//!                                            for line in 0..4: prefetch &edges[start[id]] + 2048 + 64 * line
//! for e in start[id]..: load edges[e]   =>   for e in start[id]..: load edges[e]
//! ```
//!
//! Such rows lie one after another, so later work-items will want what follows. The processor finds that out by itself
//! only if few rows are skipped. A prefetch of any address is harmless.

use lanewright_ir::Op;

use super::{Builder, Ty, Vop};
use crate::graph::{Label, LoopData, Node};

const AHEAD: i64 = 2048;
const LINES: i64 = 4;
const LINE_BYTES: i64 = 64;
/// In one loop.
const MOST_ROWS: usize = 2;
/// How many operations deep an address is taken apart.
const MOST_DEPTH: u32 = 6;

impl Builder {
    pub(super) fn prefetch_rows(&mut self) {
        let loops: Vec<LoopData> = self.graph.loops.values().copied().collect();
        for LoopData { preheader, header, .. } in loops {
            let loads = self.graph[header].nodes.iter().filter(|&&node| matches!(self.graph[node].op, Vop::Load(_)));
            let mut rows: Vec<Node> =
                loads.map(|&load| self.graph.split_constant(self.graph[load].args[0]).0).collect();
            rows.retain(|&row| {
                self.graph[row].block == header && self.follows_loaded_start(row, preheader, MOST_DEPTH)
            });
            rows.dedup();
            for &row in rows.iter().take(MOST_ROWS) {
                self.switch_to(preheader);
                let first = self.on_first_trip(row, preheader);
                for line in 0..LINES {
                    let address = self.with_constant(Op::Add, first, AHEAD + line * LINE_BYTES);
                    self.add(Vop::Prefetch, Ty::Void, &[address]);
                }
            }
        }
    }

    /// Whether `node` is made of invariants and of parameters of the header that start as a loaded value.
    fn follows_loaded_start(&self, node: Node, preheader: Label, depth: u32) -> bool {
        let data = &self.graph[node];
        match data.op {
            _ if data.block <= preheader => true,
            Vop::Param => matches!(self.graph[self.initial(node, preheader)].op, Vop::Load(_)),
            Vop::Arith(Op::Add | Op::Mul | Op::Shl | Op::SExt | Op::ZExt) if depth > 0 => {
                data.args.iter().all(|&arg| self.follows_loaded_start(arg, preheader, depth - 1))
            }
            _ => false,
        }
    }

    fn initial(&self, param: Node, preheader: Label) -> Node {
        let entry = self.graph.edge((preheader, 0));
        let index = self.graph[entry.target].params.iter().position(|&other| other == param);
        entry.args[index.expect("only the header's parameters reach its instructions")]
    }

    fn on_first_trip(&mut self, node: Node, preheader: Label) -> Node {
        let (op, ty, mut args) = (self.graph[node].op, self.graph[node].ty, self.graph[node].args.clone());
        match op {
            _ if self.graph[node].block <= preheader => node,
            Vop::Param => self.initial(node, preheader),
            _ => {
                args.iter_mut().for_each(|arg| *arg = self.on_first_trip(*arg, preheader));
                self.add(op, ty, &args)
            }
        }
    }
}
