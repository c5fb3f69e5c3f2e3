//! Keeps the copying of blocks into regions linear.
//!
//! After `if (a) barrier; if (b) barrier; ...`, every region would have a copy of all that follows it. So a block
//! that more than two regions reach gets a barrier of its own, if it is certain that the whole group comes there.

use cranelift_entity::SecondaryMap;
use lanewright_ir::{Block, Cfg, Function, Op, Terminator, Type};
use smallvec::{SmallVec, smallvec};

use crate::vectorize::order::Order;
use crate::vectorize::shapes::{Shape, Shapes};

const MOST_COPIES: usize = 2;
/// With no more barriers than this, copying everything is cheaper than finding out where to stop.
const FEW_BARRIERS: usize = 8;

pub fn insert(kernel: &mut Function, inputs: &[Shape], lanes: u32) {
    let cfg = Cfg::new(kernel);
    let has_barrier = |kernel: &Function, block: Block| {
        kernel[block].instructions.iter().any(|&value| kernel[value].op == Op::Barrier)
    };
    if cfg.order().iter().filter(|&&block| has_barrier(kernel, block)).count() <= FEW_BARRIERS {
        return;
    }
    let convergent = convergent_blocks(kernel.clone(), inputs, lanes);
    // Some of the regions that run each block's end, named by the block that they start in.
    let mut regions = SecondaryMap::<Block, SmallVec<[Block; 4]>>::new();
    for &block in cfg.order() {
        let mut reaching: SmallVec<[Block; 4]> =
            cfg.predecessors(block).iter().flat_map(|&source| regions[source].clone()).collect();
        reaching.sort_unstable();
        reaching.dedup();
        reaching.truncate(MOST_COPIES + 1);
        if reaching.len() > MOST_COPIES && convergent[block] {
            let barrier = kernel.add_value(Op::Barrier, Type::Void, &[], kernel[block].location);
            kernel[block].instructions.insert(0, barrier);
        }
        regions[block] =
            if block == Function::ENTRY || has_barrier(kernel, block) { smallvec![block] } else { reaching };
    }
}

/// The blocks that all unfinished work-items of a group run together.
fn convergent_blocks(mut kernel: Function, inputs: &[Shape], lanes: u32) -> SecondaryMap<Block, bool> {
    // A work-item that has finished counts as arrived, so a branch to the end parts nobody.
    let finishes = |block: Block| kernel[block].terminator.edges().is_empty() && kernel[block].instructions.is_empty();
    let staying = |block: Block| match &kernel[block].terminator {
        Terminator::Branch(_, [a, b]) if finishes(a.target) != finishes(b.target) => {
            Some((block, if finishes(a.target) { b } else { a }.clone()))
        }
        _ => None,
    };
    for (block, edge) in kernel.blocks.keys().filter_map(staying).collect::<Vec<_>>() {
        kernel[block].terminator = Terminator::Jump(edge);
    }
    let order = Order::new(&mut kernel);
    let in_order = Shapes::new(&kernel, &order, inputs, lanes).divergence.convergent_blocks(&kernel, &order);
    let mut convergent = SecondaryMap::new();
    order.steps.iter().zip(in_order).for_each(|(step, is_convergent)| convergent[step.block] = is_convergent);
    convergent
}
