//! Lays out the blocks, the jumps between them and the constant pool, as a function of the System V ABI whose one
//! argument is the address of the frame.

use cranelift_entity::{EntityRef, SecondaryMap};

use super::Code;
use super::emit::Emitter;
use super::mir::{ConditionCode, Form, Inst, MachineProgram, Mop};
use crate::graph::{EdgeId, Exit, Label};
use crate::regalloc::{Allocation, Machine, Step};

/// Pushes rbx, rbp and r12 to r15, then `mov rbx, rdi`.
const PROLOGUE: &[u8] = &[0x53, 0x55, 0x41, 0x54, 0x41, 0x55, 0x41, 0x56, 0x41, 0x57, 0x48, 0x89, 0xfb];
/// `vzeroupper`, the pops, and `ret`.
const EPILOGUE: &[u8] = &[0xc5, 0xf8, 0x77, 0x41, 0x5f, 0x41, 0x5e, 0x41, 0x5d, 0x41, 0x5c, 0x5d, 0x5b, 0xc3];
const LOOP_ALIGNMENT: usize = 32;
const POOL_ALIGNMENT: usize = 64;

pub fn assemble(program: &MachineProgram, machine: &Machine, allocation: &Allocation) -> Code {
    let spill_bytes = allocation.spill_bytes.next_multiple_of(64);
    let mut assembler = Assembler {
        emitter: Emitter::new(program, machine, spill_bytes),
        allocation,
        offsets: SecondaryMap::new(),
        forward_jumps: Vec::new(),
        detours: Vec::new(),
    };
    assembler.emitter.out.bytes(PROLOGUE);
    assembler.blocks();

    let Emitter { mut out, locations, .. } = assembler.emitter;
    for (at, target) in assembler.forward_jumps {
        out.patch(at, assembler.offsets[target].expect("every target is emitted"));
    }
    let instruction_bytes = out.code.len();
    out.align(POOL_ALIGNMENT);
    for at in std::mem::take(&mut out.pool_references) {
        out.patch(at, out.code.len());
    }
    out.bytes(&program.pool);
    Code { bytes: out.code, instruction_bytes, spill_bytes, spills: Vec::new(), locations }
}

struct Assembler<'a> {
    emitter: Emitter<'a>,
    allocation: &'a Allocation,
    offsets: SecondaryMap<Label, Option<usize>>,
    forward_jumps: Vec<(usize, Label)>,
    /// Taken edges that have moves. Each gets a label beyond the blocks', and its code comes last.
    detours: Vec<EdgeId>,
}

impl Assembler<'_> {
    fn blocks(&mut self) {
        let graph = &self.emitter.program.graph;
        let mut order: Vec<Label> = graph.blocks.keys().filter(|&label| self.skip_empty(label) == label).collect();
        order.sort_by_key(|&label| graph[label].cold);
        let mut has_inner_loop = SecondaryMap::new();
        graph.loops.values().filter_map(|data| data.parent).for_each(|outer| has_inner_loop[outer] = true);
        for (index, &label) in order.iter().enumerate() {
            if !graph[label].cold && graph.headed_by(label).is_some_and(|id| !has_inner_loop[id]) {
                self.emitter.out.align(LOOP_ALIGNMENT);
            }
            self.offsets[label] = Some(self.emitter.out.code.len());
            for step in &self.allocation.blocks[label].steps {
                match step {
                    Step::Move(step) => self.emitter.emit_move(*step),
                    Step::Run { node, result, operands } => self.emitter.emit_instruction(*node, *result, operands),
                }
            }
            self.exit(label, order.get(index + 1).copied());
        }
        for (index, edge) in std::mem::take(&mut self.detours).into_iter().enumerate() {
            self.offsets[Label::new(graph.blocks.len() + index)] = Some(self.emitter.out.code.len());
            self.follow(edge, None);
        }
    }

    /// The first block from `label` on that has any code. One that may start a cycle counts as having some.
    fn skip_empty(&self, mut label: Label) -> Label {
        let graph = &self.emitter.program.graph;
        loop {
            let code = &self.allocation.blocks[label];
            let starts_cycle = graph[label].parent.is_none() || graph.headed_by(label).is_some();
            match &graph[label].exit {
                Exit::Jump(edge) if !starts_cycle && code.steps.is_empty() && code.edge_moves[0].is_empty() => {
                    label = edge.target
                }
                _ => return label,
            }
        }
    }

    fn target(&self, edge: EdgeId) -> Label {
        self.skip_empty(self.emitter.program.graph.edge(edge).target)
    }

    fn exit(&mut self, label: Label, next: Option<Label>) {
        let graph = &self.emitter.program.graph;
        let condition = match graph[label].exit {
            Exit::Return => return self.emitter.out.bytes(EPILOGUE),
            Exit::Jump(_) => return self.follow((label, 0), next),
            Exit::Branch(condition, _) => condition,
        };
        let Mop::Inst(Inst { form: Form::Compare(code), .. }) = graph[condition].op else {
            unreachable!("a branch follows a comparison")
        };
        let has_moves = |index: usize| !self.allocation.blocks[label].edge_moves[index].is_empty();
        // Fall through to the moves of a back edge, or else to the next block, or else to any moves.
        let in_line = (0..2).max_by_key(|&index| {
            let target = self.target((label, index));
            (has_moves(index) && target <= label, Some(target) == next, !graph[target].cold, has_moves(index))
        });
        let in_line = in_line.unwrap_or(0);
        let taken = (label, 1 - in_line);
        let target = if has_moves(taken.1) {
            self.detours.push(taken);
            Label::new(graph.blocks.len() + self.detours.len() - 1)
        } else {
            self.target(taken)
        };
        self.jump(Some(code ^ taken.1 as u8), target);
        self.follow((label, in_line), next);
    }

    fn follow(&mut self, edge: EdgeId, next: Option<Label>) {
        for &step in &self.allocation.blocks[edge.0].edge_moves[edge.1] {
            self.emitter.emit_move(step);
        }
        if Some(self.target(edge)) != next {
            self.jump(None, self.target(edge));
        }
    }

    fn jump(&mut self, condition: Option<ConditionCode>, target: Label) {
        let out = &mut self.emitter.out;
        let short =
            self.offsets[target].and_then(|offset| i8::try_from(offset as i64 - out.code.len() as i64 - 2).ok());
        match (condition, short) {
            (Some(code), Some(distance)) => return out.bytes(&[0x70 | code, distance as u8]),
            (None, Some(distance)) => return out.bytes(&[0xeb, distance as u8]),
            (Some(code), None) => out.bytes(&[0x0f, 0x80 | code]),
            (None, None) => out.bytes(&[0xe9]),
        }
        self.forward_jumps.push((out.code.len(), target));
        out.bytes(&(-(out.code.len() as i32) - 4).to_le_bytes());
    }
}
