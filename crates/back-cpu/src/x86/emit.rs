//! Writes the machine code for one allocated instruction, or one move.

use lanewright_ir::Location;

use super::encode::{Address, Encoder, Fields, Operand};
use super::mir::{FRAME, Form, Inst, MachineProgram, Masking, Mop, RAX, RDX, number};
use super::opcodes::*;
use crate::graph::Node;
use crate::regalloc::{Class, Machine, Move, Place, Register};

const LOCK: u8 = 0xf0;

pub struct Emitter<'a> {
    pub program: &'a MachineProgram,
    pub out: Encoder,
    /// Where the code for each run of one source location starts.
    pub locations: Vec<(u32, Location)>,
    machine: &'a Machine,
    spill_bytes: u32,
}

/// An instruction's arguments, where the allocator put them.
struct Arguments {
    result: u8,
    /// The form's operands, with the address as the last if there is one.
    operands: smallvec::SmallVec<[Operand; 4]>,
    mask: u8,
}

impl Arguments {
    fn register(&self, index: usize) -> u8 {
        register_in(self.operands[index])
    }

    fn last(&self) -> Operand {
        self.operands[self.operands.len() - 1]
    }
}

fn register_in(operand: Operand) -> u8 {
    match operand {
        Operand::Register(register) => register,
        _ => unreachable!("the allocator keeps to the operand's constraints"),
    }
}

impl<'a> Emitter<'a> {
    pub fn new(program: &'a MachineProgram, machine: &'a Machine, spill_bytes: u32) -> Self {
        Emitter { program, out: Encoder::new(program.evex), locations: Vec::new(), machine, spill_bytes }
    }

    fn operand(&self, place: Place) -> Operand {
        match place {
            Place::Register(register) => Operand::Register(number(register)),
            Place::Slot(offset) => Operand::Memory(Address::at(FRAME, offset as i32 - self.spill_bytes as i32)),
            Place::Home(leaf) => match self.program.graph[leaf].op {
                Mop::Word(offset) => Operand::Memory(Address::at(FRAME, offset as i32)),
                Mop::Pooled(offset) => Operand::Pool(offset),
                _ => unreachable!("other leaves are not in memory"),
            },
        }
    }

    pub fn emit_move(&mut self, Move { class, from, to }: Move) {
        if let Place::Home(leaf) = from
            && let Mop::Immediate(value) = self.program.graph[leaf].op
        {
            return self.out.move_immediate(register_in(self.operand(to)), value);
        }
        match (self.operand(from), self.operand(to)) {
            (from, Operand::Register(to)) => self.copy(class, to, from),
            (from, to) => {
                let (opcode, size) = match class {
                    Class::Vector => (MOVUPS_STORE, self.program.vector_bytes),
                    Class::Mask => (KMOV_STORE, 0),
                    _ => (MOV_STORE, 8),
                };
                self.out.encode(Fields::new(opcode, size, register_in(from), to));
            }
        }
    }

    fn copy(&mut self, class: Class, to: u8, from: Operand) {
        let (opcode, size) = match class {
            Class::Vector => (MOVAPS, self.program.vector_bytes),
            Class::Mask => (KMOV, 0),
            _ => (MOV, 8),
        };
        if from != Operand::Register(to) {
            self.out.encode(Fields::new(opcode, size, to, from));
        }
    }

    pub fn emit_instruction(&mut self, node: Node, result: Option<Register>, places: &[Place]) {
        let data = &self.program.graph[node];
        let Mop::Inst(inst) = data.op else { unreachable!("blocks list only instructions") };
        if data.location.is_known() && self.locations.last().is_none_or(|&(_, last)| last.line != data.location.line) {
            self.locations.push((self.out.code.len() as u32, data.location));
        }
        let (own, rest) = places.split_at(inst.operand_count(places.len()));
        let mut operands: smallvec::SmallVec<_> = own.iter().map(|&place| self.operand(place)).collect();
        let mut rest = rest.iter().map(|&place| register_in(self.operand(place)));
        let mask = if inst.masking == Masking::None { None } else { rest.next() };
        operands.extend(inst.memory.zip(rest.next()).map(|(memory, base)| {
            let index = rest.next().zip(memory.scale);
            Operand::Memory(Address { base, index, displacement: memory.displacement, broadcast: memory.broadcast })
        }));
        self.emit_form(inst, &Arguments { result: result.map_or(0, number), operands, mask: mask.unwrap_or(0) });
    }

    fn emit_form(&mut self, inst: Inst, args: &Arguments) {
        let Inst { opcode, size, immediate, .. } = inst;
        let (result, operands) = (args.result, &args.operands[..]);
        let zeroing = inst.masking == Masking::Zeroing;
        let fields = |reg, vvvv, rm| Fields { opcode, size, reg, vvvv, rm, immediate, mask: args.mask, zeroing };
        let last = match inst.form {
            Form::Unary => fields(result, 0, operands[0]),
            Form::Binary => match operands[0] {
                Operand::Register(first) => fields(result, first, operands[1]),
                in_memory => fields(result, args.register(1), in_memory),
            },
            Form::Reversed => fields(result, args.register(1), operands[0]),
            Form::InPlace | Form::InPlaceUnary => self.in_place(inst, args),
            Form::Shift => fields(opcode.digit, result, operands[0]),
            Form::Extract => fields(args.register(0), 0, Operand::Register(result)),
            Form::Blend => Fields {
                immediate: Some(i32::from(args.register(0)) << 4),
                ..fields(result, args.register(1), operands[2])
            },
            Form::Fma { addend } => self.fma(inst, addend.into(), args),
            Form::Ternary => {
                self.copy(Class::Vector, result, operands[0]);
                fields(result, args.register(1), operands[2])
            }
            Form::Store => fields(args.register(0), 0, args.last()),
            Form::Hint => fields(inst.opcode.digit, 0, args.last()),
            Form::MaskedStore => fields(args.register(1), args.register(0), args.last()),
            Form::Gather => {
                // The old contents would otherwise be an input.
                self.out.encode(Fields { vvvv: result, ..Fields::new(PXOR, 16, result, Operand::Register(result)) });
                self.with_disposable_mask(fields(result, 0, args.last()), operands[0])
            }
            Form::Scatter => self.with_disposable_mask(fields(args.register(0), 0, args.last()), operands[1]),
            Form::Compare(_) => comparison(inst, operands),
            Form::SetIf(code) => {
                self.out.encode(comparison(inst, operands));
                self.out.encode(Fields::new(SETCC.plus(code), 4, 0, Operand::Register(RAX)));
                Fields::new(MOVZX8, 4, result, Operand::Register(RAX))
            }
            Form::MoveIf(code) => {
                self.out.encode(comparison(inst, &operands[2..]));
                let (kept, moved, code) = if args.register(0) == result { (0, 1, code ^ 1) } else { (1, 0, code) };
                self.copy(Class::General, result, operands[kept]);
                Fields::new(CMOVCC.plus(code), 8, result, operands[moved])
            }
            Form::Wide(half) => {
                self.copy(Class::General, RAX, operands[0]);
                match opcode {
                    DIV => self.out.encode(Fields::new(XOR, 4, RDX, Operand::Register(RDX))),
                    IDIV => self.out.bytes(if size == 8 { &[0x48, 0x99] } else { &[0x99] }),
                    _ => {}
                }
                self.out.encode(Fields::extended(opcode, size, operands[1], None));
                Fields::new(MOV, size, result, Operand::Register(half))
            }
            Form::Exchange => {
                self.copy(Class::General, result, operands[0]);
                self.out.bytes(&[LOCK]);
                fields(result, 0, args.last())
            }
            Form::CompareExchange => {
                self.copy(Class::General, RAX, operands[0]);
                self.out.bytes(&[LOCK]);
                self.out.encode(fields(args.register(1), 0, args.last()));
                Fields::new(MOV, size, result, Operand::Register(RAX))
            }
            Form::Fence => return self.out.bytes(&[0x0f, 0xae, 0xf0]),
            Form::KeepOrder => return,
        };
        self.out.encode(last);
    }

    /// Gathers and scatters clear their mask as they go, so they get a copy.
    fn with_disposable_mask(&mut self, fields: Fields, mask: Operand) -> Fields {
        let class = if self.program.evex { Class::Mask } else { Class::Vector };
        let scratch = number(self.machine.scratch[class as usize]);
        self.copy(class, scratch, mask);
        if self.program.evex { Fields { mask: scratch, ..fields } } else { Fields { vvvv: scratch, ..fields } }
    }

    fn in_place(&mut self, inst: Inst, args: &Arguments) -> Fields {
        let Inst { opcode, size, immediate, .. } = inst;
        let result = Operand::Register(args.result);
        let (mut first, mut second) = (args.operands[0], args.operands.get(1).copied());
        if let Some(second) = second.as_mut().filter(|second| **second == result && opcode.has(Traits::SWAP)) {
            std::mem::swap(&mut first, second);
        }
        // A sum into a third register needs no move.
        let sum = match (opcode, first, second) {
            _ if first == result => None,
            (ADD, Operand::Register(a), Some(Operand::Register(b))) => {
                Some(Address { index: Some((b, 0)), ..Address::at(a, 0) })
            }
            (ADD_IMM, Operand::Register(a), _) => immediate.map(|addend| Address::at(a, addend)),
            _ => None,
        };
        if let Some(sum) = sum {
            return Fields::new(LEA, size, args.result, Operand::Memory(sum));
        }
        self.copy(Class::General, args.result, first);
        match second {
            Some(second) => Fields::new(opcode, size, args.result, second),
            None => Fields::extended(opcode, size, result, immediate),
        }
    }

    /// Picks the operand order that overwrites the operand in the result's register, and reads memory last.
    fn fma(&mut self, inst: Inst, addend: usize, args: &Arguments) -> Fields {
        const ORDER_213: u8 = 0x10;
        const ORDER_231: u8 = 0x20;
        let result = Operand::Register(args.result);
        let is_register = |operand| matches!(operand, Operand::Register(_));
        let (mut a, mut b, mut c) = (args.operands[0], args.operands[3 - addend], args.operands[addend]);
        if b == result || !is_register(a) {
            std::mem::swap(&mut a, &mut b);
        }
        if a != result && c != result {
            let overwritten = if is_register(c) { &mut c } else { &mut a };
            self.copy(Class::Vector, args.result, std::mem::replace(overwritten, result));
        }
        let (order, vvvv, rm) = match (c == result, is_register(b)) {
            (true, _) => (ORDER_231, a, b),
            (false, true) => (ORDER_213, b, c),
            (false, false) => (0, c, b),
        };
        Fields { vvvv: register_in(vvvv), ..Fields::new(inst.opcode.plus(order), inst.size, args.result, rm) }
    }
}

fn comparison(inst: Inst, operands: &[Operand]) -> Fields {
    match inst.opcode {
        CMP_IMM => Fields::extended(CMP_IMM, inst.size, operands[0], inst.immediate),
        opcode => Fields::new(opcode, inst.size, register_in(operands[0]), operands[operands.len() - 1]),
    }
}
