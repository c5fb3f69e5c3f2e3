//! Calls: of the module's own functions, and of OpenCL C's for work-items, sub-groups, math and images.

use lanewright_back_opencl::{Native, Span};
use lanewright_ir::{FunctionId, ImageKind, Number, Op, ParamKind, Query, Shuffle, SubGroupQuery, Type, Value};

use crate::Writer;
use crate::spelling::{Expression, string_literal};

const ALL_MEMORY: &str = "CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE";

impl Writer<'_, '_> {
    pub(crate) fn is_callable(&self, callee: FunctionId) -> bool {
        let callee = &self.unit.fitted.module.functions[callee];
        callee.is_defined() || Native::of(callee).is_some()
    }

    /// Functions pass one another unsigned integers, and pointers to bytes.
    pub(crate) fn passed_type(&self, ty: Type) -> String {
        ty.address_space().map_or_else(|| self.unit.type_name(ty, false), |space| format!("{space} uchar *"))
    }

    pub(crate) fn argument(&self, value: Value) -> Expression {
        match self.function[value].ty {
            Type::Pointer(_) => self.pointer_to(value, "uchar"),
            _ => self.operand(value, Some(false)),
        }
    }

    pub(crate) fn call(&self, value: Value) -> Expression {
        let data = &self.function[value];
        let with_flags = || [Expression::primary(ALL_MEMORY)];
        match data.op {
            Op::WorkItem(query, axis) => self.work_item(query, axis),
            Op::Barrier => Expression::call("barrier", with_flags()),
            Op::Fence(_) => Expression::call("mem_fence", with_flags()),
            Op::SubGroupBarrier => self.of_sub_group("sub_group_barrier", with_flags()),
            Op::SubGroup(SubGroupQuery::Size) => self.of_sub_group("get_max_sub_group_size", []),
            Op::SubGroup(SubGroupQuery::Lane) => self.of_sub_group("get_sub_group_local_id", []),
            Op::SubGroup(SubGroupQuery::Id) => self.of_sub_group("get_sub_group_id", []),
            Op::SubGroup(SubGroupQuery::Count) => self.of_sub_group("get_num_sub_groups", []),
            Op::FirstActive => self.of_sub_group("sub_group_broadcast_first", [self.argument(data.operands[0])]),
            Op::Ballot => {
                let words = self.of_sub_group("sub_group_ballot", [self.operand(data.operands[0], None)]);
                Expression::call("as_ulong", [words.suffixed(".xy")])
            }
            Op::Shuffle(kind) => {
                let [moved, number] = [0, 1].map(|index| self.argument(data.operands[index]));
                let own = || self.of_sub_group("get_sub_group_local_id", []);
                // Fewer devices have the relative shuffles.
                match kind {
                    Shuffle::Absolute => self.of_sub_group("sub_group_shuffle", [moved, number]),
                    Shuffle::Xor => self.of_sub_group("sub_group_shuffle_xor", [moved, number]),
                    Shuffle::Up => self.of_sub_group("sub_group_shuffle", [moved, own().binary("-", number)]),
                    Shuffle::Down => self.of_sub_group("sub_group_shuffle", [moved, own().binary("+", number)]),
                }
            }
            Op::Print => Expression::call("printf", data.operands.iter().map(|&operand| self.printed(operand))),
            Op::Call(callee) => match Native::of(&self.unit.fitted.module.functions[callee]) {
                Some(native) => self.native(value, native),
                None => {
                    let arguments = data.operands.iter().map(|&operand| self.argument(operand));
                    let result = Expression::call(&self.unit.functions[callee], arguments);
                    if data.ty.address_space().is_some() { result.cast(&self.type_of(value)) } else { result }
                }
            },
            other => unreachable!("`{}` has been refused", other.info().name),
        }
    }

    fn work_item(&self, query: Query, axis: u8) -> Expression {
        let name = match query {
            Query::Dimensions => return Expression::call("get_work_dim", []).cast("ulong"),
            Query::GroupCount => "num_groups",
            other => other.name(),
        };
        self.unit.needs_version_2.set(self.unit.needs_version_2.get() || query == Query::EnqueuedLocalSize);
        let answer = Expression::primary(format!("get_{name}({axis})"));
        if self.unit.fitted.settings.pointer_bits == 64 { answer } else { answer.cast("ulong") }
    }

    fn of_sub_group(&self, name: &str, arguments: impl IntoIterator<Item = Expression>) -> Expression {
        self.unit.needs_version_2.set(true);
        Expression::call(name, arguments)
    }

    fn printed(&self, value: Value) -> Expression {
        let Op::GlobalAddress(id) = self.function[value].op else { return self.operand(value, None) };
        let contents = &self.unit.fitted.module.globals[id].contents;
        Expression::primary(string_literal(contents.split(|&byte| byte == 0).next().unwrap_or_default()))
    }

    fn native(&self, value: Value, native: Native) -> Expression {
        let (ty, operands) = (self.function[value].ty, &self.function[value].operands);
        let first = || self.operand(operands[0], None);
        let at_half = |bits| [Expression::primary("0"), self.pointer_to(bits, "half")];
        match native {
            Native::Math { name, is_approximate } => {
                let second_result = if matches!(name, "frexp" | "lgamma_r" | "remquo") { Type::I32 } else { ty };
                let argument = |&operand: &Value| match self.function[operand].ty {
                    Type::Pointer(_) => self.pointer_to(operand, &self.unit.type_name(second_result, true)),
                    _ => self.operand(operand, Some(name != "nan")),
                };
                let name = format!("{}{name}", if is_approximate { "native_" } else { "" });
                Expression::call(&name, operands.iter().map(argument)).signed(true)
            }
            Native::Collective(collective) => {
                let size =
                    operands.get(1).filter(|_| collective.span == Span::Cluster).map(|&size| self.argument(size));
                let arguments = [self.operand(operands[0], Some(collective.is_signed))].into_iter().chain(size);
                let result = self.of_sub_group(collective.name, arguments).signed(collective.is_signed);
                // Without the extension for narrow types, an `int` would come back.
                if matches!(ty, Type::I8 | Type::I16) {
                    result.cast(&self.unit.type_name(ty, collective.is_signed))
                } else {
                    result
                }
            }
            Native::LoadHalf => Expression::call("vload_half", at_half(operands[0])),
            Native::StoreHalf => Expression::call("vstore_half", [first()].into_iter().chain(at_half(operands[1]))),
            Native::ReadImage => self.read_image(value),
            Native::WriteImage { is_signed } => {
                let (kind, is_float) =
                    (self.kind_of(operands[0]), self.function[operands[3]].ty == Type::Vector(Number::F32, 4));
                if kind == ImageKind::D3 {
                    self.unit.enable("cl_khr_3d_image_writes");
                }
                let name =
                    if is_float { "write_imagef" } else { ["write_imageui", "write_imagei"][usize::from(is_signed)] };
                let texel = self.first_components(operands[3], if kind.is_depth() { 1 } else { 4 }, is_signed);
                Expression::call(name, [first(), self.first_components(operands[2], kind.coordinates(), true), texel])
            }
            Native::QueryImage("layers") => Expression::call("get_image_array_size", [first()]).cast("uint"),
            Native::QueryImage(what @ ("order" | "data_type")) => {
                Expression::call(&format!("get_image_channel_{what}"), [first()]).signed(true)
            }
            Native::QueryImage(what) => Expression::call(&format!("get_image_{what}"), [first()]).signed(true),
        }
    }

    /// Of an image, which is one of the kernel's arguments.
    fn kind_of(&self, image: Value) -> ImageKind {
        let index = self.function.params().iter().position(|&param| param == image);
        match self.function.kernel.as_ref().zip(index).map(|(kernel, index)| kernel.params[index].kind) {
            Some(ParamKind::Image(kind, _)) => kind,
            _ => unreachable!("the fitting refuses any other image"),
        }
    }

    /// The first of four components, as a vector or alone.
    fn first_components(&self, vector: Value, count: u8, is_signed: bool) -> Expression {
        let (data, Type::Vector(number, _)) = (&self.function[vector], self.function[vector].ty) else {
            unreachable!("no vector")
        };
        let part = |index: usize| self.operand(data.operands[index], Some(is_signed));
        match (count, data.op == Op::Aggregate && self.plan.is_inline[vector]) {
            (1, true) => part(0),
            (2, true) => {
                Expression::call("", [part(0), part(1)]).cast(&self.unit.type_name(Type::Vector(number, 2), is_signed))
            }
            (1 | 2, false) => self.operand(vector, Some(is_signed)).suffixed(&".xy"[..=count.into()]),
            _ => self.operand(vector, Some(is_signed)),
        }
    }

    /// Our library reads signed and unsigned integers alike, where OpenCL C must ask the format.
    fn read_image(&self, value: Value) -> Expression {
        let operands = &self.function[value].operands;
        let (image, kind) = (self.operand(operands[0], None), self.kind_of(operands[0]));
        let sampler = (operands.len() == 4).then(|| self.sampler(operands[2]));
        let at = self.first_components(operands[operands.len() - 1], kind.coordinates(), true);
        let read =
            |name| Expression::call(name, [image.clone()].into_iter().chain(sampler.clone()).chain([at.clone()]));
        if self.function[value].ty == Type::Vector(Number::F32, 4) {
            return if kind.is_depth() { read("read_imagef").cast("float4") } else { read("read_imagef") };
        }
        let data_type = Expression::call("get_image_channel_data_type", [image.clone()]);
        let is_unsigned = data_type.binary(">=", Expression::primary("CLK_UNSIGNED_INT8"));
        is_unsigned.choose(read("read_imageui"), Expression::call("as_uint4", [read("read_imagei")]))
    }

    fn sampler(&self, value: Value) -> Expression {
        let Some(bits) = self.function.as_constant(value) else { return Expression::primary(&self.variables[value]) };
        let addressing =
            ["NONE", "CLAMP_TO_EDGE", "CLAMP", "REPEAT", "MIRRORED_REPEAT"][(bits as usize >> 1 & 7).min(4)];
        let (normalized, filter) =
            (["FALSE", "TRUE"][bits as usize & 1], ["NEAREST", "LINEAR"][bits as usize >> 5 & 1]);
        Expression::primary(format!(
            "CLK_NORMALIZED_COORDS_{normalized} | CLK_ADDRESS_{addressing} | CLK_FILTER_{filter}"
        ))
    }
}
