//! Reads, writes and queries of images.

use lanewright_front_clc::shared::{Overload, Parts, Scalar};
use lanewright_ir::{self as ir, ImageKind, IntCondition, Value};
use spirv::{ImageOperands, Op};

use super::values::{ONLY, Operand};
use super::{Body, Computation};
use crate::binary::{Id, Words};
use crate::fault::{Result, require};

// OpenCL C's numbers for what SPIR-V counts from zero.
const CLK_R: u64 = 0x10b0;
const CLK_SNORM_INT8: u64 = 0x10d0;
const CLK_UNSIGNED_INT8: u64 = 0x10da;

impl Body<'_, '_> {
    /// Images have one level of detail, so that operand does not matter.
    pub(super) fn image_read(&mut self, this: &Computation) -> Result<Parts> {
        let image = self.operand(this.operands.get(0)?)?;
        let (kind, element) = (image.ty.image_kind()?, this.ty.scalar(true)?);
        let mut args = image.parts;
        args.push(self.coordinates(this.operands.get(1)?, kind)?);
        let overload = Overload { image: kind, ..Overload::of(element, 1) };
        let texel = self.builtin(&format!("read_image{}", letter(element)), overload, &args)?;
        Ok(self.fitted(texel, this.ty.width()))
    }

    /// Integers saturate, so where the module does not say whether they are signed, the image's format does.
    pub(super) fn image_write(&mut self, operands: Words) -> Result<()> {
        let (image, texel) = (self.operand(operands.get(0)?)?, self.operand(operands.get(2)?)?);
        let (kind, signed) = (image.ty.image_kind()?, texel.ty.scalar(true)?);
        let channels = self.fitted(texel.parts, if kind.is_depth() { 1 } else { 4 });
        let args = [image.parts[0], self.coordinates(operands.get(1)?, kind)?, self.emit(|e| e.vector(&channels))];
        let write = |body: &mut Self, element: Scalar| {
            let overload = Overload { image: kind, ..Overload::of(element, 1) };
            body.builtin(&format!("write_image{}", letter(element)), overload, &args).map(drop)
        };
        let stated = ImageOperands::from_bits_retain(operands.get(3).unwrap_or(0));
        if signed != Scalar::Int || stated.contains(ImageOperands::SIGN_EXTEND) {
            return write(self, signed);
        }
        if stated.contains(ImageOperands::ZERO_EXTEND) {
            return write(self, Scalar::UInt);
        }
        let data_type = self.ask(&image, "get_image_channel_data_type")?;
        let [as_signed, as_unsigned, join] = [(); 3].map(|()| self.function.add_block());
        self.emit(|e| {
            let first_unsigned = e.constant(ir::Type::I32, CLK_UNSIGNED_INT8);
            let is_signed = e.icmp(IntCondition::UnsignedLt, data_type, first_unsigned);
            e.branch(is_signed, as_signed, as_unsigned);
        });
        for (block, element) in [(as_signed, Scalar::Int), (as_unsigned, Scalar::UInt)] {
            self.block = block;
            write(self, element)?;
            self.emit(|e| e.jump(join, &[]));
        }
        self.block = join;
        Ok(())
    }

    pub(super) fn image_query(&mut self, this: &Computation) -> Result<Parts> {
        let image = self.operand(this.operands.get(0)?)?;
        let (names, first): (&[&str], u64) = match (this.op, image.ty.image_kind()?) {
            (Op::ImageQueryFormat, _) => (&["channel_data_type"], CLK_SNORM_INT8),
            (Op::ImageQueryOrder, _) => (&["channel_order"], CLK_R),
            (_, ImageKind::D1 | ImageKind::D1Buffer) => (&["width"], 0),
            (_, ImageKind::D1Array) => (&["width", "array_size"], 0),
            (_, ImageKind::D2 | ImageKind::D2Depth) => (&["width", "height"], 0),
            (_, ImageKind::D2Array | ImageKind::D2ArrayDepth) => (&["width", "height", "array_size"], 0),
            (_, ImageKind::D3) => (&["width", "height", "depth"], 0),
        };
        let mut answers = Parts::new();
        for name in names {
            let answer = self.ask(&image, &format!("get_image_{name}"))?;
            answers.push(if first == 0 {
                answer
            } else {
                self.emit(|e| e.binary_constant(ir::Op::Sub, answer, first))
            });
        }
        let answers = self.fitted(answers, this.ty.width());
        self.adapted(answers, &this.ty)
    }

    fn ask(&mut self, image: &Operand, name: &str) -> Result<Value> {
        Ok(self.builtin(name, Overload { image: image.ty.image_kind()?, ..ONLY }, &image.parts[..1])?[0])
    }

    fn coordinates(&mut self, id: Id, kind: ImageKind) -> Result<Value> {
        let given = self.operand(id)?;
        require(given.ty.scalar(true)?.bytes() == 4, "coordinates have 32 bits")?;
        let parts = self.fitted(given.parts, kind.coordinates());
        Ok(self.emit(|e| e.vector(&parts)))
    }

    /// Drops components, or adds zeros.
    fn fitted(&mut self, mut parts: Parts, width: u8) -> Parts {
        let zero = self.function.constant(self.function[parts[0]].ty, 0);
        parts.resize(width.into(), zero);
        parts
    }
}

fn letter(element: Scalar) -> &'static str {
    match element {
        Scalar::Half => "h",
        Scalar::Int => "i",
        Scalar::UInt => "ui",
        _ => "f",
    }
}
