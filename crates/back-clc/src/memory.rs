//! Addresses, loads, stores and atomics.
//!
//! An access that has the type of its pointer's elements is an index. Any other goes through a type that may alias.

use lanewright_back_opencl::Pointee;
use lanewright_ir::{Access, AddressSpace, AtomicKind, MemoryOrder, Op, Type, Value};

use crate::Writer;
use crate::spelling::{Expression, digits};

const FENCE: &str = "mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);";

impl Writer<'_, '_> {
    pub(crate) fn pointee(&self, pointer: Value) -> Pointee {
        self.unit.fitted.pointees.of(self.id, pointer)
    }

    fn space_of(&self, pointer: Value) -> AddressSpace {
        self.function[pointer].ty.address_space().expect("an address is a pointer")
    }

    /// A constant pointer has no pointee of its own, and takes that of `model`.
    pub(crate) fn pointer_like(&self, pointer: Value, model: Value) -> Expression {
        match self.function[pointer].op {
            Op::Const(0) | Op::Undef => Expression::primary("0").cast(&self.type_of(model)),
            Op::Const(address) => {
                self.unit.literal(Type::I64, address, false).cast("size_t").cast(&self.type_of(model))
            }
            _ => self.operand(pointer, None),
        }
    }

    /// A pointer as one to the type `element`, which may have qualifiers.
    pub(crate) fn pointer_to(&self, pointer: Value, element: &str) -> Expression {
        let (wanted, own) = (format!("{} {element} *", self.space_of(pointer)), self.operand(pointer, None));
        if wanted == self.type_of(pointer) { own } else { own.cast(&wanted) }
    }

    pub(crate) fn address(&self, value: Value) -> Expression {
        let (fitted, data) = (self.unit.fitted, &self.function[value]);
        let (name, element, size) = match data.op {
            Op::SlotAddress(slot) => (&self.slots[slot], self.pointee(value).ty, self.function.slots[slot].layout.size),
            Op::GlobalAddress(id) => {
                let variable = &fitted.module.globals[id];
                (&self.unit.variables[id], fitted.pointees.element_of(id, variable), variable.layout.size)
            }
            _ if fitted.pointees.counts_elements(self.id, value) => {
                return self.pointer_like(data.operands[0], value).binary("+", self.index(data.operands[1]));
            }
            _ => {
                let bytes = self.pointer_to(data.operands[0], "uchar");
                return bytes.binary("+", self.index(data.operands[1])).cast(&self.type_of(value));
            }
        };
        let start = if size > element.bytes().into() {
            Expression::primary(name)
        } else {
            Expression::primary(name).prefixed("&")
        };
        if self.pointee(value).is_exact { start } else { start.cast(&self.type_of(value)) }
    }

    /// C widens an index itself.
    fn index(&self, value: Value) -> Expression {
        let data = &self.function[value];
        match data.op {
            Op::Const(bits) => digits(Type::I64, bits, true, ""),
            Op::SExt | Op::ZExt if self.plan.is_inline[value] && self.function[data.operands[0]].ty == Type::I32 => {
                self.operand(data.operands[0], Some(data.op == Op::SExt))
            }
            _ => self.operand(value, None),
        }
    }

    /// Whether an access to elements of this type needs no cast.
    fn is_plain(&self, pointer: Value, element: Type, access: Access) -> bool {
        self.pointee(pointer).ty == element && access.align() >= element.bytes() && !access.volatile
    }

    /// The number at a pointer, or the one `component` places further on.
    fn place(&self, pointer: Value, ty: Type, access: Access, component: Option<u8>) -> Expression {
        let (data, pointee) = (&self.function[pointer], self.pointee(pointer));
        let is_plain = self.is_plain(pointer, ty, access);
        let start = if is_plain {
            let is_index = self.plan.is_inline[pointer] && self.unit.fitted.pointees.counts_elements(self.id, pointer);
            if is_index && component.is_none() {
                let index = format!("[{}]", self.index(data.operands[1]));
                return self.pointer_like(data.operands[0], pointer).suffixed(&index).signed(pointee.is_signed);
            }
            self.operand(pointer, None)
        } else {
            let element = self.unit.loose_type_name(ty, false, access.align() < ty.bytes());
            self.pointer_to(pointer, &format!("{}{element}", if access.volatile { "volatile " } else { "" }))
        };
        let place = match component {
            Some(index) => start.suffixed(&format!("[{index}]")),
            None => start.dereferenced(),
        };
        place.signed(is_plain && pointee.is_signed)
    }

    /// The vector at a pointer, if it is aligned as one and has no padding. C lets a vector alias anything.
    fn vector_place(&self, pointer: Value, ty: Type, access: Access) -> Option<Expression> {
        let Type::Vector(number, width) = ty else { return None };
        let is_signed = self.pointee(pointer).is_signed;
        let is_whole =
            width != 3 && access.align() >= Type::from(number).bytes() * u32::from(width) && !access.volatile;
        is_whole.then(|| self.pointer_to(pointer, &self.unit.type_name(ty, is_signed)).dereferenced().signed(is_signed))
    }

    pub(crate) fn load(&self, value: Value, access: Access) -> Expression {
        let (ty, pointer) = (self.function[value].ty, self.function[value].operands[0]);
        let Type::Vector(number, width) = ty else { return self.place(pointer, ty, access, None) };
        let Pointee { is_signed, is_exact, .. } = self.pointee(pointer);
        self.vector_place(pointer, ty, access).unwrap_or_else(|| {
            if is_exact && self.is_plain(pointer, number.into(), access) {
                let arguments = [Expression::primary("0"), self.operand(pointer, None)];
                return Expression::call(&format!("vload{width}"), arguments).signed(is_signed);
            }
            let parts = (0..width).map(|index| self.place(pointer, number.into(), access, Some(index)));
            Expression::call("", parts).cast(&self.unit.type_name(ty, false))
        })
    }

    pub(crate) fn store(&mut self, store: Value, access: Access) -> Vec<String> {
        let (pointer, value) = (self.function[store].operands[0], self.function[store].operands[1]);
        let ty = self.function[value].ty;
        let Type::Vector(number, width) = ty else {
            let place = self.place(pointer, ty, access, None);
            let stored = self.small(value, ty).unwrap_or_else(|| self.preferably(value, Some(place.is_signed)));
            return vec![format!("{place} = {stored};")];
        };
        let Pointee { is_signed, is_exact, .. } = self.pointee(pointer);
        let stored = self.operand(value, Some(is_signed));
        if let Some(place) = self.vector_place(pointer, ty, access) {
            return vec![format!("{place} = {stored};")];
        }
        if is_exact && self.is_plain(pointer, number.into(), access) {
            return vec![format!("vstore{width}({stored}, 0, {});", self.operand(pointer, None))];
        }
        // The address and the value may read what is about to be written, so both are taken first.
        let element = self.unit.loose_type_name(number.into(), false, access.align() < Type::from(number).bytes());
        let element = format!("{}{element}", if access.volatile { "volatile " } else { "" });
        let [parts, target] = ["parts", "target"].map(|wish| self.names.fresh(wish));
        let mut lines = vec![
            format!("{} {parts} = {stored};", self.unit.type_name(ty, is_signed)),
            format!("{} {element} *{target} = {};", self.space_of(pointer), self.pointer_to(pointer, &element)),
        ];
        lines.extend((0..width).map(|index| format!("{target}[{index}] = {parts}.s{index:x};")));
        lines
    }

    pub(crate) fn atomic(&self, value: Value) -> Expression {
        let data = &self.function[value];
        let kind = if let Op::Atomic(kind, _) = data.op { Some(kind) } else { None };
        let (name, is_signed) = match kind {
            None => ("cmpxchg", None),
            Some(AtomicKind::Exchange) => ("xchg", None),
            Some(kind @ (AtomicKind::SignedMin | AtomicKind::SignedMax)) => (&kind.name()[1..], Some(true)),
            Some(kind @ (AtomicKind::UnsignedMin | AtomicKind::UnsignedMax)) => (&kind.name()[1..], Some(false)),
            Some(kind) => (kind.name(), None),
        };
        let is_signed = is_signed.unwrap_or(self.pointee(data.operands[0]).is_signed);
        if data.ty == Type::I64 {
            let is_basic = matches!(name, "add" | "sub" | "xchg" | "cmpxchg");
            self.unit.enable(if is_basic { "cl_khr_int64_base_atomics" } else { "cl_khr_int64_extended_atomics" });
        }
        let pointer = self.pointer_to(data.operands[0], &self.unit.type_name(data.ty, is_signed));
        let operands = data.operands[1..].iter().map(|&operand| self.operand(operand, Some(is_signed)));
        let name = format!("{}_{name}", if data.ty == Type::I64 { "atom" } else { "atomic" });
        Expression::call(&name, [pointer].into_iter().chain(operands)).signed(is_signed)
    }

    /// The atomics of OpenCL C 1.2 order nothing, so one that must has a fence before it, after it, or both.
    pub(crate) fn fences_around(&self, op: Op) -> (Option<&'static str>, Option<&'static str>) {
        let (Op::Atomic(_, ordering) | Op::CompareExchange(ordering)) = op else { return (None, None) };
        let unless = |spared| (![MemoryOrder::Relaxed, spared].contains(&ordering.order)).then_some(FENCE);
        (unless(MemoryOrder::Acquire), unless(MemoryOrder::Release))
    }
}
