//! Calls: of the module's own functions, and of those that the device has.

use lanewright_back_opencl::{Collective, Native, Span};
use lanewright_ir::{FunctionId, ImageKind, Number, ParamKind, Type, Value};
use spirv::{Capability, GroupOperation, ImageOperands, Op, OpenclStd100Op as Std, Scope};

use crate::Writer;
use crate::assembler::Id;

// OpenCL C's numbers for what SPIR-V counts from zero.
const CLK_R: u32 = 0x10b0;
const CLK_SNORM_INT8: u32 = 0x10d0;

impl Writer<'_, '_> {
    pub(crate) fn call(&mut self, value: Value, callee: FunctionId) -> Result<Id, String> {
        let (data, declaration) = (&self.function[value], &self.fitted.module.functions[callee]);
        Ok(match Native::of(declaration) {
            Some(Native::Math { name, is_approximate }) => self.math(value, name, is_approximate),
            Some(Native::Collective(collective)) => self.collective(value, collective),
            Some(Native::ReadImage) => self.read_image(value),
            Some(Native::WriteImage { .. }) => self.write_image(value),
            Some(Native::QueryImage(what)) => self.query_image(value, what),
            Some(native @ (Native::LoadHalf | Native::StoreHalf)) => {
                let (mut operands, half) = (self.operands(value), self.out().pointer_to_stored_half());
                let bits = operands.split_off(operands.len() - 1);
                operands.extend([self.first_index(), self.out().compute(Op::Bitcast, half, &bits)]);
                let ty = self.type_of(value);
                self.out().extended(
                    if native == Native::LoadHalf { Std::vload_half } else { Std::vstore_half },
                    ty,
                    &operands,
                )
            }
            None if !declaration.is_defined() => return Err(format!("`{}` is not defined", declaration.name)),
            None => {
                let mut operands = vec![self.unit.functions[callee]];
                operands.extend(data.operands.iter().map(|&operand| self.passed(operand)));
                let ty = self.passed_type(data.ty);
                let result = self.out().compute(Op::FunctionCall, ty, &operands);
                if ty == self.type_of(value) { result } else { self.emit_as(value, Op::Bitcast, &[result]) }
            }
        })
    }

    pub(crate) fn print(&mut self, value: Value) -> Id {
        let (operands, ty) = (self.operands(value), self.out().ty(Type::I32));
        self.out().extended(Std::printf, ty, &operands)
    }

    fn math(&mut self, value: Value, name: &str, is_approximate: bool) -> Id {
        let wanted = if is_approximate { format!("native_{name}") } else { name.to_owned() };
        let mut known = (0..=Std::fast_normalize as u32).filter_map(Std::from_u32);
        let op = known.find(|op| format!("{op:?}") == wanted).expect("OpenCL.std has each native function");
        let data = &self.function[value];
        let second_result = if matches!(op, Std::frexp | Std::lgamma_r | Std::remquo) { Type::I32 } else { data.ty };
        let operand = |&operand: &Value| match self.function[operand].ty {
            Type::Pointer(_) => self.pointer_to(operand, second_result),
            _ => self.operand(operand),
        };
        let operands: Vec<Id> = data.operands.iter().map(operand).collect();
        let ty = self.type_of(value);
        self.out().extended(op, ty, &operands)
    }

    fn collective(&mut self, value: Value, Collective { span, operation, operator, is_signed, .. }: Collective) -> Id {
        let (scope, operation) = match (span, operation) {
            (Span::Cluster, _) => {
                (self.active_lanes(Capability::GroupNonUniformClustered), GroupOperation::ClusteredReduce)
            }
            (_, "scan_inclusive") => (self.scope_of(span), GroupOperation::InclusiveScan),
            (_, "scan_exclusive") => (self.scope_of(span), GroupOperation::ExclusiveScan),
            _ => (self.scope_of(span), GroupOperation::Reduce),
        };
        let ops = combiners(span, operator);
        let op = ops[if self.function[value].ty.is_float() { 0 } else { 2 - usize::from(is_signed) }];
        let operands = [vec![scope, operation as u32], self.operands(value)].concat();
        self.emit_as(value, op, &operands)
    }

    fn scope_of(&mut self, span: Span) -> Id {
        if span == Span::ActiveLanes {
            return self.active_lanes(Capability::GroupNonUniformArithmetic);
        }
        self.out().require(Capability::Groups);
        self.out().word(if span == Span::WorkGroup { Scope::Workgroup } else { Scope::Subgroup } as u32)
    }

    /// The kind and the type of the image that a call is given first, which is one of the kernel's arguments.
    fn image_of(&mut self, call: Value) -> (ImageKind, Id) {
        let image = self.function[call].operands[0];
        let index = self.function.params().iter().position(|&param| param == image);
        match self.function.kernel.as_ref().zip(index).map(|(kernel, index)| kernel.params[index].kind) {
            Some(ParamKind::Image(kind, access)) => (kind, self.out().image(kind, access)),
            _ => unreachable!("the fitting refuses any other image"),
        }
    }

    /// The first of four components, as a vector or alone.
    fn first_components(&mut self, vector: Value, count: u8) -> Id {
        let (id, Type::Vector(number, _)) = (self.operand(vector), self.function[vector].ty) else {
            unreachable!("no vector")
        };
        match count {
            1 => self.emit(number.into(), Op::CompositeExtract, &[id, 0]),
            2 => self.emit(Type::Vector(number, 2), Op::VectorShuffle, &[id, id, 0, 1]),
            _ => id,
        }
    }

    fn read_image(&mut self, value: Value) -> Id {
        let (operands, (kind, image_type)) = (&self.function[value].operands, self.image_of(value));
        let (image, at) =
            (self.operand(operands[0]), self.first_components(operands[operands.len() - 1], kind.coordinates()));
        let ty = if kind.is_depth() { Type::F32 } else { self.function[value].ty };
        let texel = if let &[_, _, sampler, _] = &operands[..] {
            let (sampler, out) = (self.operand(sampler), self.out());
            let (sampled_type, level) =
                (out.declare(Op::TypeSampledImage, None, &[image_type]), out.constant(Type::F32, 0));
            let sampled = out.compute(Op::SampledImage, sampled_type, &[image, sampler]);
            self.emit(ty, Op::ImageSampleExplicitLod, &[sampled, at, ImageOperands::LOD.bits(), level])
        } else {
            self.emit(ty, Op::ImageRead, &[image, at])
        };
        if kind.is_depth() { self.emit_as(value, Op::CompositeConstruct, &[texel; 4]) } else { texel }
    }

    fn write_image(&mut self, value: Value) -> Id {
        let (operands, (kind, _)) = (&self.function[value].operands, self.image_of(value));
        let texel = self.first_components(operands[3], if kind.is_depth() { 1 } else { 4 });
        let operands = [self.operand(operands[0]), self.first_components(operands[2], kind.coordinates()), texel];
        self.out().code.add(Op::ImageWrite, &operands);
        0
    }

    fn query_image(&mut self, value: Value, what: &str) -> Id {
        use ImageKind::*;
        let (image, (kind, _)) = (self.operand(self.function[value].operands[0]), self.image_of(value));
        if let "order" | "data_type" = what {
            let (op, first) =
                if what == "order" { (Op::ImageQueryOrder, CLK_R) } else { (Op::ImageQueryFormat, CLK_SNORM_INT8) };
            let operands = [self.emit_as(value, op, &[image]), self.out().word(first)];
            return self.emit_as(value, Op::IAdd, &operands);
        }
        let level = self.out().word(0);
        let count = match kind {
            D1Buffer => return self.emit_as(value, Op::ImageQuerySize, &[image]),
            D1 => return self.emit_as(value, Op::ImageQuerySizeLod, &[image, level]),
            D1Array | D2 | D2Depth => 2,
            D2Array | D2ArrayDepth | D3 => 3,
        };
        let extents = self.emit(Type::Vector(Number::I32, count), Op::ImageQuerySizeLod, &[image, level]);
        let index = ["width", "height"].iter().position(|&name| name == what).unwrap_or(usize::from(count) - 1);
        self.emit_as(value, Op::CompositeExtract, &[extents, index as u32])
    }
}

/// For floats, signed integers and unsigned ones.
fn combiners(span: Span, operator: &str) -> [Op; 3] {
    use Op::*;
    match (matches!(span, Span::WorkGroup | Span::SubGroup), operator) {
        (true, "add") => [GroupFAdd, GroupIAdd, GroupIAdd],
        (true, "min") => [GroupFMin, GroupSMin, GroupUMin],
        (true, _) => [GroupFMax, GroupSMax, GroupUMax],
        (_, "add") => [GroupNonUniformFAdd, GroupNonUniformIAdd, GroupNonUniformIAdd],
        (_, "mul") => [GroupNonUniformFMul, GroupNonUniformIMul, GroupNonUniformIMul],
        (_, "min") => [GroupNonUniformFMin, GroupNonUniformSMin, GroupNonUniformUMin],
        (_, "max") => [GroupNonUniformFMax, GroupNonUniformSMax, GroupNonUniformUMax],
        (_, "and") => [GroupNonUniformBitwiseAnd; 3],
        (_, "or") => [GroupNonUniformBitwiseOr; 3],
        _ => [GroupNonUniformBitwiseXor; 3],
    }
}
