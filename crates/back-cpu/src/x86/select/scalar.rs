//! Integer arithmetic in general registers. The upper half of a register that holds an `I32` is anything.

use lanewright_ir::{IntCondition, Op};

use super::Selector;
use crate::graph::{Node, Nodes};
use crate::regalloc::Class;
use crate::vir::Vop;
use crate::x86::mir::{ConditionCode, Form, Inst, Mop, RAX, RDX};
use crate::x86::opcodes::*;

impl Selector<'_> {
    pub(super) fn scalar_arithmetic(&mut self, op: Op, node: Node) -> Node {
        let (args, size) = (&self.vir[node].args[..], self.vir[node].ty.element().bytes() as u8);
        let (form, opcode, with_immediate) = match op {
            Op::Trunc => return self.value(args[0]),
            Op::ICmp(_) => return self.on_condition(node, Form::SetIf, &[]),
            Op::Select => return self.on_condition(args[0], Form::MoveIf, &args[1..]),
            Op::ZExt if self.clears_upper_half(args[0]) => return self.value(args[0]),
            Op::And if let Some((whole, field)) = self.bit_field(node) => {
                let args = [self.value(whole), self.out.add(Mop::Immediate(field), Class::General, &[])];
                return self.emit(Inst::new(Form::Reversed, BEXTR, size), Class::General, &args);
            }
            Op::And if self.vir.constant(args[1]) == Some(0xff) => {
                return self.on_values(Inst::new(Form::Unary, MOVZX8, 4), &args[..1]);
            }
            Op::ZExt => return self.on_values(Inst::new(Form::Unary, MOV, 4), args),
            Op::Sub if self.vir.constant(args[0]) == Some(0) => {
                return self.on_values(Inst::new(Form::InPlaceUnary, NEG, size), &args[1..]);
            }
            Op::SExt => (Form::Unary, MOVSXD, None),
            Op::LeadingZeros => (Form::Unary, LZCNT, None),
            Op::CountOnes => (Form::Unary, POPCNT, None),
            Op::Add => (Form::InPlace, ADD, Some(ADD_IMM)),
            Op::Sub => (Form::InPlace, SUB, None),
            Op::And => (Form::InPlace, AND, Some(AND_IMM)),
            Op::Or => (Form::InPlace, OR, Some(OR_IMM)),
            Op::Xor => (Form::InPlace, XOR, Some(XOR_IMM)),
            Op::Mul => (Form::InPlace, IMUL, Some(IMUL_IMM)),
            Op::Shl => (Form::Reversed, SHLX, Some(SHL_IMM)),
            Op::LShr => (Form::Reversed, SHRX, Some(SHR_IMM)),
            Op::AShr => (Form::Reversed, SARX, Some(SAR_IMM)),
            Op::RotateLeft => (Form::InPlaceUnary, ROL_IMM, Some(ROL_IMM)),
            Op::SMulHigh => (Form::Wide(RDX), IMUL_WIDE, None),
            Op::UMulHigh => (Form::Wide(RDX), MUL_WIDE, None),
            Op::SDiv => (Form::Wide(RAX), IDIV, None),
            Op::UDiv => (Form::Wide(RAX), DIV, None),
            _ => unreachable!("{op:?} is not a scalar operation of the vector IR"),
        };
        let immediate = with_immediate.and_then(|opcode| {
            let constant = self.vir.signed_constant(args[1])?;
            Some((opcode, i32::try_from(if opcode.has(Traits::IMM8) { constant & 63 } else { constant }).ok()?))
        });
        match immediate {
            Some((opcode, immediate)) => {
                let form = if opcode == IMUL_IMM { Form::Unary } else { Form::InPlaceUnary };
                self.on_values(Inst::new(form, opcode, size).with_immediate(immediate), &args[..1])
            }
            None => self.on_values(Inst::new(form, opcode, size), args),
        }
    }

    /// For `x >> start & low_bits`: `x`, and the start and length of the field as `bextr` takes them.
    fn bit_field(&self, and: Node) -> Option<(Node, i64)> {
        let (shifted, mask) = (self.vir[and].args[0], self.vir.constant(self.vir[and].args[1])?);
        let shift = &self.vir[shifted];
        let is_field = shift.op == Vop::Arith(Op::LShr) && self.is_fusable(shifted, and);
        if !is_field || mask.trailing_ones() != mask.count_ones() {
            return None;
        }
        let start = self.vir.constant(shift.args[1])? % u64::from(8 * shift.ty.element().bytes());
        Some((shift.args[0], start as i64 | i64::from(mask.count_ones()) << 8))
    }

    /// Whether an `I32` is the result of one 32-bit instruction.
    fn clears_upper_half(&self, node: Node) -> bool {
        matches!(
            self.vir[node].op,
            Vop::Load(_) | Vop::Arith(Op::And | Op::Or | Op::Xor | Op::LShr | Op::Shl | Op::Add)
        )
    }

    pub(super) fn trailing_zeros(&mut self, bits: Node) -> Node {
        self.on_values(Inst::new(Form::Unary, TZCNT, 4), &[bits])
    }

    pub(super) fn branch_condition(&mut self, condition: Node) -> Node {
        self.on_condition(condition, Form::Compare, &[])
    }

    fn on_values(&mut self, inst: Inst, operands: &[Node]) -> Node {
        let args: Nodes = operands.iter().map(|&operand| self.value(operand)).collect();
        self.emit(inst, if matches!(inst.form, Form::Compare(_)) { Class::None } else { Class::General }, &args)
    }

    pub(super) fn scalar_with(&mut self, opcode: Opcode, value: Node, immediate: Option<i32>) -> Node {
        let inst = Inst { immediate, ..Inst::new(Form::InPlaceUnary, opcode, 4) };
        self.out.add(Mop::Inst(inst), Class::General, &[value])
    }

    /// An instruction that sets the flags from a truth value, by repeating its comparison if it is one.
    fn on_condition(&mut self, truth: Node, form: fn(ConditionCode) -> Form, choices: &[Node]) -> Node {
        let data = &self.vir[truth];
        let (condition, compared) = match data.op {
            Vop::Arith(Op::ICmp(condition)) => (condition, &data.args[..]),
            _ => (IntCondition::Ne, std::slice::from_ref(&truth)),
        };
        let constant = compared.get(1).map_or(Some(0), |&b| self.vir.signed_constant(b));
        let size = self.vir[compared[0]].ty.element().bytes() as u8;
        let inst = |opcode| Inst::new(form(condition_code(condition)), opcode, size);
        let (inst, compared) = match constant.and_then(|constant| i32::try_from(constant).ok()) {
            Some(0) => (inst(TEST), &compared[..1]),
            Some(immediate) => (inst(CMP_IMM).with_immediate(immediate), &compared[..1]),
            None => (inst(CMP), compared),
        };
        self.on_values(inst, &choices.iter().chain(compared).copied().collect::<Nodes>())
    }
}

fn condition_code(condition: IntCondition) -> ConditionCode {
    match condition {
        IntCondition::UnsignedLt => 0x2,
        IntCondition::UnsignedGe => 0x3,
        IntCondition::Eq => 0x4,
        IntCondition::Ne => 0x5,
        IntCondition::UnsignedLe => 0x6,
        IntCondition::UnsignedGt => 0x7,
        IntCondition::SignedLt => 0xc,
        IntCondition::SignedGe => 0xd,
        IntCondition::SignedLe => 0xe,
        IntCondition::SignedGt => 0xf,
    }
}
