//! Blocks, phis, branches, the hints of loops, and source lines.

use cranelift_entity::SecondaryMap;
use lanewright_ir::{
    AddressSpace, Block, Cfg, Dominators, Edge, Function, Location, Loops, Terminator, Type, Unroll, Value,
};
use spirv::{Decoration, LoopControl, Op, StorageClass};

use crate::Writer;
use crate::assembler::{Id, MOST_OPERANDS};

impl Writer<'_, '_> {
    pub(crate) fn function(&mut self) -> Result<(), String> {
        let (function, cfg) = (self.function, Cfg::new(self.function));
        let loops = Loops::new(function, &cfg, &Dominators::new(function, &cfg));
        let names = self.fitted.names.for_values(function, &cfg);
        let mut to_cast = self.signature();
        cfg.order().iter().for_each(|&block| self.labels[block] = self.unit.assembler.id());
        // Where each phi's operands start. Some are known only once the whole function has been written.
        let mut phis = SecondaryMap::<Value, usize>::new();
        for &block in cfg.order() {
            self.start(self.labels[block]);
            if block == Function::ENTRY {
                self.declare_slots();
                to_cast
                    .drain(..)
                    .for_each(|param| self.values[param] = self.emit_as(param, Op::Bitcast, &[self.values[param]]));
            }
            let (params, words) = (&function[block].params, 2 * cfg.predecessors(block).len());
            for &param in params.iter().filter(|_| block != Function::ENTRY) {
                if words > MOST_OPERANDS - 2 {
                    return Err(format!("too many branches of `{}` meet for SPIR-V", function.name));
                }
                self.values[param] = self.emit_as(param, Op::Phi, &vec![0; words]);
                phis[param] = self.out().code.0.len() - words;
                names[param].into_iter().for_each(|name| self.unit.assembler.name(self.values[param], name));
            }
            for &value in &function[block].instructions {
                self.locate(function[value].location);
                self.values[value] = self.instruction(value)?;
                names[value].into_iter().for_each(|name| self.unit.assembler.name(self.values[value], name));
            }
            self.terminator(block, &cfg, &loops);
        }
        self.out().code.add(Op::FunctionEnd, &[]);
        for &from in cfg.order() {
            for Edge { target, args } in function[from].terminator.edges() {
                for (&param, &argument) in function[*target].params.iter().zip(args) {
                    let pair = [self.operand_like(argument, param), self.labels[from]];
                    self.out().code.0[phis[param]..][..2].copy_from_slice(&pair);
                    phis[param] += 2;
                }
            }
        }
        Ok(())
    }

    fn start(&mut self, label: Id) {
        self.out().code.add(Op::Label, &[label]);
        self.location = Location::UNKNOWN;
    }

    fn declare_slots(&mut self) {
        for value in lanewright_back_opencl::instructions(self.function) {
            if let lanewright_ir::Op::SlotAddress(slot) = self.function[value].op
                && self.slots[slot] == 0
            {
                let (data, element) = (&self.function.slots[slot], self.fitted.pointees.of_slot(self.id, slot).ty);
                let out = &mut self.unit.assembler;
                let ty = match (out.ty(element), data.layout.size.div_ceil(element.bytes().into())) {
                    (element, ..=1) => element,
                    (element, length) => out.array(element, length),
                };
                let pointer = out.pointer_to(AddressSpace::Private, ty);
                self.slots[slot] = out.compute(Op::Variable, pointer, &[StorageClass::Function as u32]);
                out.name(self.slots[slot], &data.name);
                out.decorate(self.slots[slot], Decoration::Alignment, &[data.layout.align.max(element.bytes())]);
            }
        }
    }

    fn locate(&mut self, location: Location) {
        if location.is_known() && location != self.location {
            let (out, name) = (&mut self.unit.assembler, self.fitted.module.files.get(location.file));
            let file =
                *self.unit.files.entry(location.file).or_insert_with(|| out.text(name.map_or("", String::as_str)));
            out.code.add(Op::Line, &[file, location.line, location.column]);
            self.location = location;
        }
    }

    fn terminator(&mut self, block: Block, cfg: &Cfg, loops: &Loops) {
        let (op, operands) = match &self.function[block].terminator {
            Terminator::Jump(edge) => (Op::Branch, vec![self.labels[edge.target]]),
            Terminator::Branch(condition, [a, b]) => {
                (Op::BranchConditional, vec![self.operand(*condition), self.labels[a.target], self.labels[b.target]])
            }
            Terminator::Return(None) => (Op::Return, Vec::new()),
            Terminator::Return(Some(value)) => (Op::ReturnValue, vec![self.passed(*value)]),
            Terminator::Fail(_) | Terminator::Unreachable => (Op::Unreachable, Vec::new()),
        };
        let latch = loops.headed_by(block).and_then(|headed| loops.latches(headed, cfg).last());
        let Some((latch, hint)) = latch.and_then(|latch| Some((latch, self.unroll_hint(block)?))) else {
            return self.out().code.add(op, &operands);
        };
        // A kernel's control flow need not be structured, so the merge block that a hint must name is one of its own.
        let (merge, latch) = (self.out().id(), self.labels[latch]);
        self.out().code.add(Op::LoopMerge, &[vec![merge, latch], hint].concat());
        self.out().code.add(op, &operands);
        self.start(merge);
        self.out().code.add(Op::Unreachable, &[]);
    }

    /// A count is left out for a target that cannot be told one, since it might then unroll without bound.
    fn unroll_hint(&mut self, header: Block) -> Option<Vec<u32>> {
        Some(match self.function[header].unroll {
            Unroll::Unspecified => return None,
            Unroll::Fully => vec![LoopControl::UNROLL.bits()],
            Unroll::Times(..=1) => vec![LoopControl::DONT_UNROLL.bits()],
            Unroll::Times(_) if self.fitted.settings.newest_spirv < 4 => return None,
            Unroll::Times(count) => {
                self.out().require_version(4, "an unroll count");
                vec![LoopControl::PARTIAL_COUNT.bits(), count]
            }
        })
    }

    /// A value as a function takes or returns it.
    pub(crate) fn passed(&mut self, value: Value) -> Id {
        match self.function[value].ty {
            Type::Pointer(_) => self.pointer_to(value, Type::I8),
            _ => self.operand(value),
        }
    }
}
