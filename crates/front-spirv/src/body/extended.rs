//! The instructions of OpenCL.std, which are OpenCL C's functions under nearly the same names.

use lanewright_front_clc::shared::{Parts, Scalar};
use lanewright_ir::{self as ir, AddressSpace};
use spirv::OpenclStd100Op::{self as Std, *};

use super::integers::resize;
use super::values::overload;
use super::{Body, Computation};
use crate::annotations::{rounding, rounding_suffix};
use crate::binary::Words;
use crate::fault::{Result, malformed, require};
use crate::types::Kind;

impl Body<'_, '_> {
    pub(super) fn extended(&mut self, this: &Computation) -> Result<Parts> {
        let (op, operands) = (this.operands.named(1, "OpenCL.std instruction", Std::from_u32)?, this.operands.from(2));
        let name = match op {
            prefetch => return Ok(Parts::new()),
            printf => return self.print(operands),
            vloadn => return self.load_elements("vload", operands, this),
            vload_half | vload_halfn => return self.load_elements("vload_half", operands, this),
            vloada_halfn => return self.load_elements("vloada_half", operands, this),
            vstoren => return self.store_elements("vstore", operands),
            vstore_half | vstore_half_r | vstore_halfn | vstore_halfn_r => {
                return self.store_elements("vstore_half", operands);
            }
            vstorea_halfn | vstorea_halfn_r => return self.store_elements("vstorea_half", operands),
            fclamp => "clamp".to_owned(),
            fmax_common => "max".to_owned(),
            fmin_common => "min".to_owned(),
            _ => format!("{op:?}"),
        };
        let stem = name.strip_prefix("s_").or(name.strip_prefix("u_")).unwrap_or(&name);
        let first = self.operand(operands.get(0)?)?;
        // Clang counts the bits of odd integers too.
        if let (clz | ctz | popcount, Kind::Int(bits @ ..64)) = (op, &first.ty.kind)
            && first.ty.scalar(false).is_err()
        {
            return self.count_in_odd_integer(op, first.parts[0], *bits, this);
        }
        let args = self.wholes(operands)?;
        self.builtin(stem, overload(&first.ty, name.starts_with("s_"))?, &args)
    }

    fn count_in_odd_integer(&mut self, op: Std, value: ir::Value, bits: u32, this: &Computation) -> Result<Parts> {
        // A bit that is set just past the end stops the count there.
        let word = self.emit(|e| {
            let word = e.cast(ir::Op::ZExt, value, ir::Type::I64);
            let (shift, stop) = match op {
                clz => (64 - bits, 1 << (63 - bits)),
                ctz => (0, 1 << bits),
                _ => (0, 0),
            };
            let placed = e.shift(ir::Op::Shl, word, shift);
            e.binary_constant(ir::Op::Or, placed, stop)
        });
        let picked = lanewright_front_clc::shared::Overload::of(Scalar::ULong, 1);
        let count = self.builtin(&format!("{op:?}"), picked, &[word])?;
        self.adapted(count, &this.ty)
    }

    fn load_elements(&mut self, stem: &str, operands: Words, this: &Computation) -> Result<Parts> {
        let args = [self.integer_as(operands.get(0)?, Scalar::ULong)?, self.pointer(operands.get(1)?)?.0];
        self.builtin(&with_width(stem, this.ty.width()), overload(&this.ty, false)?, &args)
    }

    fn store_elements(&mut self, stem: &str, operands: Words) -> Result<Parts> {
        let data = self.operand(operands.get(0)?)?;
        let (index, (pointer, _)) =
            (self.integer_as(operands.get(1)?, Scalar::ULong)?, self.pointer(operands.get(2)?)?);
        let mode = operands.get(3).ok().map(|_| operands.named(3, "rounding mode", rounding)).transpose()?;
        let (name, value) = (with_width(stem, data.ty.width()) + rounding_suffix(mode), self.whole(&data)?);
        self.builtin(&name, overload(&data.ty, false)?, &[value, index, pointer])
    }

    /// The format says how many of an integer's bits count, so it does not matter how one is widened.
    fn print(&mut self, operands: Words) -> Result<Parts> {
        let (format, _) = self.pointer(operands.get(0)?)?;
        let is_constant = self.function[format].ty == ir::Type::Pointer(AddressSpace::Constant);
        require(is_constant, "the format of `printf` is not in constant memory")?;
        let mut args = Parts::from_slice(&[format]);
        for &id in operands.from(1).0 {
            let given = self.operand(id)?;
            for part in given.parts {
                args.push(match given.ty.component().kind {
                    Kind::Int(bits @ ..=64) => self.emit(|e| resize(e, part, bits, true, ir::Type::I64)),
                    Kind::Float(scalar) => self.emit(|e| e.convert(part, scalar, Scalar::Double)),
                    Kind::Pointer(..) => part,
                    _ => return malformed("`printf` takes numbers and pointers"),
                });
            }
        }
        Ok(self.emit(|e| e.print(&args)).into_iter().collect())
    }
}

fn with_width(stem: &str, width: u8) -> String {
    if width == 1 { stem.to_owned() } else { format!("{stem}{width}") }
}
