//! Branches on whether masks are full. A comparison of ids is tested on scalars, at the two ends of the gang.
//!
//! ```text
//! all(x + [0..16) < n) and all(x + [16..32) < n)      =>      x + 31 < n, in 64 bits
//! ```

use lanewright_ir::{IntCondition, Op};
use smallvec::{SmallVec, smallvec};

use super::{Builder, Element, Ty, Vop};
use crate::graph::{Node, Nodes, OpenEdge};

/// With more terms than this, testing the vectors is cheaper.
const MOST_TERMS: usize = 32;

/// `term + offset`, modulo 2^32, stands in the relation `condition` to `bound` for every offset in `least..=most`.
struct Comparison {
    condition: IntCondition,
    term: Node,
    bound: Node,
    least: i64,
    most: i64,
}

/// What must all hold.
#[derive(Default)]
struct Terms {
    truths: Nodes,
    comparisons: SmallVec<[Comparison; 4]>,
    masks: Nodes,
    count: usize,
}

impl Builder {
    /// Goes on if all lanes of `masks` are on, and gives the edges that are taken otherwise. One of those may also
    /// be taken with all lanes on, where ids come close to wrapping.
    pub fn leave_unless_full(&mut self, masks: &[Node]) -> Vec<OpenEdge> {
        let mut terms = Terms::default();
        masks.iter().for_each(|&mask| self.take_apart(&mut terms, mask, true));
        let mut truths = terms.truths;
        terms.comparisons.iter().for_each(|comparison| truths.extend(self.test_ends(comparison)));
        if !terms.masks.is_empty() {
            truths.push(self.all(&terms.masks));
        }
        truths.retain(|truth| self.graph.constant(*truth) != Some(1));
        let leave_unless = |truth: Node| {
            let [holds, fails] = self.branch(truth);
            self.join(&[holds], false);
            fails
        };
        truths.into_iter().map(leave_unless).collect()
    }

    /// Adds what makes every lane of `mask` equal to `wanted`.
    fn take_apart(&mut self, terms: &mut Terms, mask: Node, wanted: bool) {
        let (op, args) = (self.graph[mask].op, self.graph[mask].args.clone());
        terms.count += 1;
        let is_taken_apart = terms.count < 4 * MOST_TERMS
            && match (op, wanted) {
                (Vop::Arith(Op::And), true) | (Vop::Arith(Op::Or), false) => {
                    return args.iter().for_each(|&part| self.take_apart(terms, part, wanted));
                }
                (Vop::Arith(Op::Xor), _) if self.is_full(args[1]) => return self.take_apart(terms, args[0], !wanted),
                (Vop::Splat, _) => {
                    self.take_truth_apart(terms, args[0], wanted);
                    true
                }
                (Vop::Arith(Op::ICmp(condition)), _) => {
                    let condition = if wanted { condition } else { condition.inverted() };
                    self.add_comparison(terms, condition, [args[0], args[1]]).is_some()
                }
                _ => false,
            };
        if !is_taken_apart {
            terms.masks.push(if wanted { mask } else { self.not(mask) });
        }
    }

    fn take_truth_apart(&mut self, terms: &mut Terms, truth: Node, wanted: bool) {
        let (op, args) = (self.graph[truth].op, self.graph[truth].args.clone());
        terms.count += 1;
        let truth = match (op, wanted) {
            (Vop::Arith(Op::And), true) | (Vop::Arith(Op::Or), false) if terms.count < MOST_TERMS => {
                return args.iter().for_each(|&part| self.take_truth_apart(terms, part, wanted));
            }
            (Vop::Arith(Op::ICmp(condition)), _) => {
                let condition = if wanted { condition } else { condition.inverted() };
                if self.add_comparison(terms, condition, [args[0], args[1]]).is_some() {
                    return;
                }
                self.compare(condition, args[0], args[1])
            }
            (_, true) => truth,
            (_, false) => self.compare_constant(IntCondition::Eq, truth, 0),
        };
        if !terms.truths.contains(&truth) {
            terms.truths.push(truth);
        }
    }

    fn add_comparison(&mut self, terms: &mut Terms, condition: IntCondition, operands: [Node; 2]) -> Option<()> {
        let [a, b] = [self.as_ramp(operands[0])?, self.as_ramp(operands[1])?];
        let (condition, (term, start, step), (bound, addend, _)) = match (a.2, b.2) {
            (_, 0) => (condition, a, b),
            (0, _) => (condition.swapped(), b, a),
            _ => return None,
        };
        let last = start + step * i64::from(self.target.lanes - 1);
        let (bound, least, most) = (self.with_constant(Op::Add, bound, addend), start.min(last), start.max(last));
        let is_alike = |known: &&mut Comparison| (known.condition, known.term, known.bound) == (condition, term, bound);
        // Every offset between two is tested with them, so only the near ones of a gang are joined.
        let is_near = |known: &&mut Comparison| {
            least <= known.most + step.abs().max(1) && known.least <= most + step.abs().max(1)
        };
        match terms.comparisons.iter_mut().filter(is_alike).find(is_near) {
            Some(known) => (known.least, known.most) = (known.least.min(least), known.most.max(most)),
            None => terms.comparisons.push(Comparison { condition, term, bound, least, most }),
        }
        Some(())
    }

    /// 32-bit integers as a scalar, a constant, and a step from lane to lane.
    fn as_ramp(&mut self, node: Node) -> Option<(Node, i64, i64)> {
        let (op, ty, args) = (self.graph[node].op, self.ty(node), self.graph[node].args.clone());
        let small = |number: i64| i32::try_from(number).ok().map(i64::from);
        Some(match op {
            _ if ty.element() != Element::I32 => return None,
            Vop::Const(bits) => (self.constant(Ty::I32, bits as i64), 0, 0),
            _ if ty.is_scalar() => {
                let (term, constant) = self.graph.split_constant(node);
                (term, constant, 0)
            }
            Vop::Splat => self.as_ramp(args[0])?,
            Vop::Ramp { start, step } => (self.constant(Ty::I32, 0), small(start)?, small(step)?),
            Vop::Arith(Op::Add) if self.graph[args[0]].op == Vop::Splat => {
                let Vop::Ramp { start, step } = self.graph[args[1]].op else { return None };
                (self.graph[args[0]].args[0], small(start)?, small(step)?)
            }
            _ => return None,
        })
    }

    /// Truth values that together imply the comparison.
    fn test_ends(&mut self, &Comparison { condition, term, bound, least, most }: &Comparison) -> Nodes {
        use IntCondition::*;
        let (first, span) = (self.with_constant(Op::Add, term, least), most - least);
        let (extend, greatest) = if condition.is_signed() { (Op::SExt, u32::MAX >> 1) } else { (Op::ZExt, u32::MAX) };
        match condition {
            _ if span == 0 => smallvec![self.compare(condition, first, bound)],
            _ if span > i32::MAX.into() => smallvec![self.constant(Ty::I32, 0)],
            Eq => smallvec![self.constant(Ty::I32, 0)],
            Ne => {
                let distance = self.binary(Op::Sub, bound, first);
                smallvec![self.compare_constant(UnsignedGt, distance, span)]
            }
            SignedLt | SignedLe | UnsignedLt | UnsignedLe => {
                let [first, bound] = [first, bound].map(|narrow| self.convert(extend, Element::I64, narrow));
                let limit = self.with_constant(Op::Sub, bound, span);
                let wide = if matches!(condition, SignedLt | UnsignedLt) { SignedLt } else { SignedLe };
                smallvec![self.compare(wide, first, limit)]
            }
            SignedGt | SignedGe | UnsignedGt | UnsignedGe => {
                let at_most = if condition.is_signed() { SignedLe } else { UnsignedLe };
                let stays_whole = self.compare_constant(at_most, first, i64::from(greatest) - span);
                smallvec![self.compare(condition, first, bound), stays_whole]
            }
        }
    }
}
