//! `if-convert`: turns short arms into selects, and a chain of tests with a common target into one test.
//!
//! ```text
//!     branch c, arm, join(x)               y = add x, 1
//! arm:                           =>        z = select c, y, x
//!     y = add x, 1                         jump join(z)
//!     jump join(y)
//! ```
//!
//! Only pure instructions run early, and they lose their no-wrap flags. A cold block never does. A test that is the
//! same for all work-items stays apart from one that is not, since it alone can be a plain branch.

use cranelift_entity::SecondaryMap;
use lanewright_ir::{
    AddressSpace, Block, Builder, Cfg, Edge, Function, Op, Operands, Query, SubGroupQuery, Terminator, Type, Value,
};

use crate::Error;
use crate::analysis::Dependence;
use crate::edit::{Substitution, absorb_successor, drop_no_wrap};
use crate::pass::{Change, Context};

/// The most that may run needlessly, selects included, in about the time of one addition each.
const BUDGET: usize = 16;

pub fn run(function: &mut Function, context: &mut Context) -> Result<Change, Error> {
    let cfg = context.analyses.cfg(function);
    if cfg.order().len() == 1 {
        return Ok(Change::Nothing);
    }
    let mut converter = Converter::new(function, cfg);
    let mut changed = false;
    // Inner constructs come first, so that what they leave can be an arm of the next.
    for &block in cfg.order().iter().rev() {
        while let Some(message) = converter.convert(function, block) {
            context.remarks.did(function[block].location, message);
            changed = true;
        }
        if let Terminator::Branch(..) = function[block].terminator {
            let reason = "its arms are long, cold or have effects, or only one of its tests is uniform";
            context.remarks.declined(function[block].location, format_args!("kept a branch: {reason}"));
        }
    }
    converter.substitution.apply(function);
    Ok(Change::ControlFlow.when(changed))
}

struct Converter {
    edges_in: SecondaryMap<Block, usize>,
    /// Whether the block's branch may differ between work-items.
    test_varies: SecondaryMap<Block, bool>,
    substitution: Substitution,
}

impl Converter {
    fn new(function: &Function, cfg: &Cfg) -> Converter {
        let varying = Dependence::new(function, cfg, |value| match function[value].op {
            Op::WorkItem(query, _) => matches!(query, Query::GlobalId | Query::LocalId),
            Op::SubGroup(query) => query == SubGroupQuery::Lane,
            Op::Param => function.kernel.is_none(),
            Op::Load(_) => matches!(
                function[function[value].operands[0]].ty,
                Type::Pointer(AddressSpace::Private | AddressSpace::Generic)
            ),
            op => !op.is_pure(),
        });
        let (edges_in, test_varies, substitution) = Default::default();
        let mut converter = Converter { edges_in, test_varies, substitution };
        for &block in cfg.order() {
            converter.edges_in[block] = cfg.predecessors(block).len();
            converter.test_varies[block] =
                function[block].terminator.operand().is_some_and(|test| varying.includes(test));
        }
        converter
    }

    /// Says what it did.
    fn convert(&mut self, function: &mut Function, block: Block) -> Option<&'static str> {
        let converted = self.convert_arms(function, block).map(|()| "turned a branch into selects");
        converted.or_else(|| self.join_tests(function, block).map(|()| "joined two tests into one"))
    }

    /// What it costs to run a block early, if it is short, safe and has only one way in.
    fn cost(&self, function: &Function, block: Block) -> Option<usize> {
        let data = &function[block];
        if self.edges_in[block] != 1 || data.cold || data.instructions.len() > BUDGET {
            return None;
        }
        let cost = |&value: &Value| match function[value].op {
            Op::SDiv | Op::UDiv | Op::SRem | Op::URem | Op::FDiv | Op::Sqrt => Some(BUDGET / 2 + 1),
            op => op.is_pure().then_some(1),
        };
        data.instructions.iter().map(cost).sum()
    }

    /// Both edges reach one block, each directly or through an arm.
    fn convert_arms(&mut self, function: &mut Function, block: Block) -> Option<()> {
        let Terminator::Branch(condition, edges) = &function[block].terminator else { return None };
        // For each edge and way: the cost, and the edge that arrives.
        let way = |index: usize, through_arm: bool| match &function[edges[index].target].terminator {
            _ if !through_arm => Some((0, &edges[index])),
            Terminator::Jump(onward) => Some((self.cost(function, edges[index].target)?, onward)),
            _ => None,
        };
        let (arms, first, second) =
            [[false, false], [true, false], [false, true], [true, true]].into_iter().find_map(|arms| {
                let ((first_cost, first), (second_cost, second)) = (way(0, arms[0])?, way(1, arms[1])?);
                let fits =
                    first.target == second.target && first_cost + second_cost + selects_needed(first, second) <= BUDGET;
                fits.then(|| (arms, first.clone(), second.clone()))
            })?;
        let (condition, edges) = (*condition, edges.clone());
        for (edge, _) in edges.iter().zip(arms).filter(|&(_, through_arm)| through_arm) {
            self.run_early(function, block, edge);
        }
        let location = function[block].location;
        let joined = self.join_edges(&mut Builder { function, block, location }, condition, &first, &second);
        let join = joined.target;
        function[block].terminator = Terminator::Jump(joined);
        // A long block could be no arm, and to move it again and again would take quadratic time.
        if self.edges_in[join] == 1 && function[join].instructions.len() <= BUDGET {
            self.test_varies[block] = self.test_varies[join];
            absorb_successor(function, block, &mut self.substitution);
        }
        Some(())
    }

    /// One edge leads to a second test, which shares a target with the first.
    fn join_tests(&mut self, function: &mut Function, block: Block) -> Option<()> {
        let Terminator::Branch(first, outer) = &function[block].terminator else { return None };
        let (to_test, to_end, second, inner) =
            [(0, 0), (0, 1), (1, 0), (1, 1)].into_iter().find_map(|(to_test, to_end)| {
                let test = outer[to_test].target;
                let Terminator::Branch(second, inner) = &function[test].terminator else { return None };
                let (early, late) = (&outer[1 - to_test], &inner[1 - to_end]);
                let fits = early.target == late.target
                    && self.test_varies[test] == self.test_varies[block]
                    && self.cost(function, test)? + selects_needed(early, late) <= BUDGET;
                fits.then(|| (to_test, to_end, *second, inner.clone()))
            })?;
        let (first, outer) = (*first, outer.clone());
        self.run_early(function, block, &outer[to_test]);
        let location = function[block].location;
        let mut builder = Builder { function, block, location };
        let [first, second] = [(first, to_test), (second, to_end)]
            .map(|(test, edge)| if edge == 0 { test } else { builder.binary_constant(Op::Xor, test, 1) });
        let both = builder.binary(Op::And, first, second);
        let otherwise = self.join_edges(&mut builder, first, &inner[1 - to_end], &outer[1 - to_test]);
        builder.terminate(Terminator::Branch(both, [inner[to_end].clone(), otherwise]));
        Some(())
    }

    /// Moves the instructions of an edge's target to the end of `block`.
    fn run_early(&mut self, function: &mut Function, block: Block, edge: &Edge) {
        let arm = std::mem::take(&mut function[edge.target]);
        arm.params.iter().zip(&edge.args).for_each(|(&param, &argument)| self.substitution.replace(param, argument));
        arm.instructions.iter().for_each(|&value| drop_no_wrap(function, value));
        function[block].instructions.extend(arm.instructions);
    }

    fn join_edges(&mut self, builder: &mut Builder, condition: Value, if_true: &Edge, if_false: &Edge) -> Edge {
        self.edges_in[if_true.target] -= 1;
        let pairs = if_true.args.iter().zip(&if_false.args);
        let args: Operands = pairs.map(|(&a, &b)| if a == b { a } else { builder.select(condition, a, b) }).collect();
        Edge { target: if_true.target, args }
    }
}

fn selects_needed(a: &Edge, b: &Edge) -> usize {
    a.args.iter().zip(&b.args).filter(|(a, b)| a != b).count()
}
