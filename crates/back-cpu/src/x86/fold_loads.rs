//! Folds a load into the one instruction that uses it.
//!
//! ```text
//! a = vmovups [p]
//! b = vaddps a, c      =>      b = vaddps c, [p]
//! ```
//!
//! The load moves down to its use, which is safe because nothing that writes memory lies between them.

use cranelift_entity::SecondaryMap;

use super::mir::{Form, Inst, MachineProgram, Masking, Memory, Mop};
use super::opcodes;
use crate::graph::{Behavior, Node, Operation};

/// Moving a load further would keep its address in registers for too long.
const REACH: usize = 24;

pub fn fold_loads(program: &mut MachineProgram, uses: &SecondaryMap<Node, u32>) {
    let graph = &mut program.graph;
    let mut place = SecondaryMap::<Node, usize>::with_capacity(graph.nodes.len());
    let mut folded = SecondaryMap::<Node, bool>::with_capacity(graph.nodes.len());
    for label in graph.blocks.keys() {
        let mut nodes = std::mem::take(&mut graph[label].nodes);
        let mut after_last_write = 0;
        for (index, &node) in nodes.iter().enumerate() {
            place[node] = index;
            let Mop::Inst(mut user) = graph[node].op else { continue };
            if graph[node].op.behavior() == Behavior::Effect {
                after_last_write = index + 1;
            }
            let count = user.operand_count(graph[node].args.len());
            let found =
                (0..count).rev().filter(|operand| user.memory_operands() >> operand & 1 == 1).find_map(|operand| {
                    let load = graph[node].args[operand];
                    let Mop::Inst(inst) = graph[load].op else { return None };
                    let near =
                        graph[load].block == label && place[load] >= after_last_write && index - place[load] <= REACH;
                    Some((operand, load, as_operand(inst, user, program.evex).filter(|_| near && uses[load] == 1)?))
                });
            let Some((operand, load, memory)) = found else { continue };
            user.memory = Some(memory);
            if matches!(user.form, Form::Fma { .. }) && operand < 2 {
                user.form = Form::Fma { addend: 1 };
            }
            let address = graph[load].args.clone();
            let data = &mut graph[node];
            data.op = Mop::Inst(user);
            data.args.remove(operand);
            data.args.extend(address);
            folded[load] = true;
        }
        nodes.retain(|&node| !folded[node]);
        graph[label].nodes = nodes;
    }
}

/// The memory operand with which `user` reads the same bytes as `load`, if there is one.
fn as_operand(load: Inst, user: Inst, evex: bool) -> Option<Memory> {
    use opcodes::*;
    let read_size = if user.opcode == MOVSXD { 4 } else { user.size };
    let memory = load.memory.filter(|_| load.masking == Masking::None && load.size == read_size)?;
    let whole_vector = matches!(user.opcode.family, Family::Vector | Family::VexOnly | Family::EvexOnly)
        && !user.opcode.has(Traits::PART);
    let broadcasts = whole_vector && evex && !user.opcode.has(Traits::NO_BROADCAST);
    let wide = user.opcode.has(Traits::W1 | Traits::WIDE);
    match load.opcode {
        // A masked instruction would not read the lanes that are off, which is harmless.
        MOVUPS | MOVUPD if whole_vector => Some(memory),
        BROADCASTD | BROADCASTQ if broadcasts && wide == (load.opcode == BROADCASTQ) => {
            Some(Memory { broadcast: true, ..memory })
        }
        MOV if user.opcode == MOVSXD || matches!(user.form, Form::InPlace | Form::Compare(_) | Form::SetIf(_)) => {
            Some(memory)
        }
        _ => None,
    }
}
