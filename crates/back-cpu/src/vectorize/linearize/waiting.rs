//! The lanes that wait at a stop, and how they are combined.

use lanewright_ir::{Op, Value};
use smallvec::SmallVec;

use crate::graph::{Node, Nodes, OpenEdge};
use crate::vectorize::order::Stop;
use crate::vectorize::widen::{Mask, Widener};
use crate::vir::{Builder, Ty};

#[derive(Clone)]
pub struct Waiting {
    pub stop: Stop,
    pub mask: Mask,
    /// The parts of each of the target's parameters.
    pub args: Vec<Nodes>,
}

/// An edge of the emitted code, and the stops that it has yet to visit, in order.
pub struct Path {
    pub edge: OpenEdge,
    pub waiting: Vec<Waiting>,
}

impl Waiting {
    /// Adds lanes that arrive from the widener's current block. `params` are the target's. `twice` tells that the
    /// block's other edge leads here too.
    pub fn absorb(&mut self, widener: &mut Widener, params: &[Value], arriving: Waiting, twice: bool) {
        for ((old, new), &param) in self.args.iter_mut().zip(&arriving.args).zip(params) {
            let (shape, masks) = (widener.shape(param), &arriving.mask.parts);
            for part in 0..old.len() {
                let takes_new = match shape.is_varying() {
                    // The block's other lanes come later and overwrite this, or never come.
                    true if !twice => widener.mask.parts[part],
                    true => masks[part],
                    false => widener.builder.any(&masks[widener.peers(shape, part)]),
                };
                old[part] = widener.builder.select(takes_new, new[part], old[part]);
            }
        }
        for (old, &new) in self.mask.parts.iter_mut().zip(&arriving.mask.parts) {
            *old = widener.builder.binary(Op::Or, *old, new);
        }
        self.mask.non_empty |= arriving.mask.non_empty;
        self.mask.only_guards &= arriving.mask.only_guards;
    }
}

/// Continues where `paths` meet, and gives what waits on any of them.
pub fn merge(builder: &mut Builder, paths: Vec<Path>) -> Vec<Waiting> {
    let (edges, mut lists): (Vec<OpenEdge>, Vec<Vec<Waiting>>) =
        paths.into_iter().map(|path| (path.edge, path.waiting)).unzip();
    builder.join(&edges, false);
    if lists.len() == 1 {
        return lists.remove(0);
    }
    let mut merger = Merger { builder, edges: &edges, merged: Vec::new() };
    let mut stops: Vec<&Waiting> = lists.iter().flatten().collect();
    stops.sort_by_key(|entry| entry.stop);
    stops.dedup_by_key(|entry| entry.stop);
    let merge_stop = |model: &Waiting| {
        let entries: SmallVec<[Option<&Waiting>; 4]> =
            lists.iter().map(|list| list.iter().find(|entry| entry.stop == model.stop)).collect();
        let no_lanes = merger.builder.constant(Ty::Mask, 0);
        let mask_part = |part: usize| {
            merger.merge(entries.iter().map(|entry| entry.map_or(no_lanes, |entry| entry.mask.parts[part])).collect())
        };
        let mask = Mask {
            parts: (0..model.mask.parts.len()).map(mask_part).collect(),
            non_empty: entries.iter().all(|entry| entry.is_some_and(|entry| entry.mask.non_empty)),
            only_guards: entries.iter().flatten().all(|entry| entry.mask.only_guards),
        };
        let merge_arg = |(index, parts): (usize, &Nodes)| {
            let ty = merger.builder.ty(parts[0]);
            let nothing = merger.builder.undef(ty);
            let arg_part = |part: usize| {
                merger
                    .merge(entries.iter().map(|entry| entry.map_or(nothing, |entry| entry.args[index][part])).collect())
            };
            (0..parts.len()).map(arg_part).collect()
        };
        Waiting { stop: model.stop, mask, args: model.args.iter().enumerate().map(merge_arg).collect() }
    };
    stops.into_iter().map(merge_stop).collect()
}

struct Merger<'a> {
    builder: &'a mut Builder,
    edges: &'a [OpenEdge],
    /// The parameters that were made last, and their arguments. Equal parts of a value must stay equal.
    merged: Vec<(Nodes, Node)>,
}

impl Merger<'_> {
    fn merge(&mut self, args: Nodes) -> Node {
        let mut defined = args.iter().copied().filter(|&arg| !self.builder.is_undef(arg));
        let first = defined.next().unwrap_or(args[0]);
        if defined.all(|arg| arg == first) && self.builder.is_available(first) {
            return first;
        }
        if let Some(&(_, param)) = self.merged.iter().rev().take(8).find(|(known, _)| *known == args) {
            return param;
        }
        let param = self.builder.merge(self.edges, &args);
        self.merged.push((args, param));
        param
    }
}
