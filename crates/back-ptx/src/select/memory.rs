//! Loads, stores, copies and atomics. PTX wants every access aligned to its whole size.

use lanewright_ir::{
    Access, AddressSpace, AtomicKind, MemoryOrder, Op, Ordering, Scope, SubGroupQuery, Type, Value, ValueData,
};

use super::Selector;
use super::address::{Address, StateSpace};
use super::integer::Sign;
use crate::code::{Class, Line, Operand};

/// The type by which a scalar is loaded and stored.
pub fn stored_as(ty: Type) -> &'static str {
    match ty {
        Type::I8 => "u8",
        Type::I16 => "u16",
        Type::F16 => "b16",
        Type::I32 => "u32",
        Type::F32 => "f32",
        Type::F64 => "f64",
        _ => "u64",
    }
}

/// One `ld` or `st`, but for its address.
struct Transfer<'a> {
    address: &'a Address,
    align: u32,
    is_volatile: bool,
    /// Nothing writes here during the launch, so the texture cache may serve.
    is_read_only: bool,
}

impl Transfer<'_> {
    fn new(address: &Address, access: Access) -> Transfer<'_> {
        let is_shared = matches!(address.space, StateSpace::Generic | StateSpace::Global | StateSpace::Shared);
        Transfer { address, align: access.align(), is_volatile: access.volatile && is_shared, is_read_only: false }
    }

    fn mnemonic(&self, verb: &str, ty: Type, count: usize) -> String {
        let volatile = if self.is_volatile { ".volatile" } else { "" };
        let is_cached = self.is_read_only && !self.is_volatile && self.address.space == StateSpace::Global;
        let (cache, shape) = (if is_cached { ".nc" } else { "" }, ["", "", ".v2", "", ".v4"][count]);
        [verb, volatile, self.address.space.suffix(), cache, shape, ".", stored_as(ty)].concat()
    }

    /// The widest aligned pieces of some elements, each as its first index and its length.
    fn pieces(&self, element: Type, count: usize) -> impl Iterator<Item = (usize, usize)> + use<> {
        let widest = (self.align.min(16) / element.bytes()).clamp(1, 4) as usize;
        let length = move |start: usize| 1 << widest.min(count - start).ilog2();
        let starts =
            std::iter::successors(Some(0), move |&start| Some(start + length(start)).filter(|&next| next < count));
        starts.map(move |start| (start, length(start)))
    }
}

fn elements(ty: Type) -> (Type, usize) {
    if let Type::Vector(number, count) = ty { (number.into(), count.into()) } else { (ty, 1) }
}

fn grouped(mut parts: Vec<Operand>) -> Operand {
    if parts.len() == 1 { parts.remove(0) } else { Operand::Vector(parts) }
}

impl Selector<'_, '_> {
    pub(super) fn load(&mut self, value: Value) {
        let data = &self.function[value];
        let ((element, count), pointer) = (elements(data.ty), data.operands[0]);
        let mut address = self.address(pointer);
        let is_read_only =
            self.function[pointer].ty == Type::Pointer(AddressSpace::Constant) || self.alias.place(value).is_read_only;
        let mut parts = Vec::with_capacity(count);
        if let Op::Load(access) = data.op {
            let transfer = Transfer { is_read_only, ..Transfer::new(&address, access) };
            for (start, length) in transfer.pieces(element, count) {
                parts.extend(self.read(&transfer, element, start as u32 * element.bytes(), length));
            }
        } else {
            let (lane, size) = (self.sub_group(SubGroupQuery::Lane), i64::from(element.bytes()));
            let mnemonic = if address.class() == Class::Word { "mad.lo.u32" } else { "mad.wide.u32" };
            let start = self.base_in_register(&address);
            address.base = self.compute(address.class(), mnemonic, [lane, size.into(), start]);
            let transfer = Transfer { is_read_only, ..Transfer::new(&address, Access::aligned(element.bytes())) };
            for row in 0..count as u32 {
                parts.extend(self.read(&transfer, element, row * self.warp.size * element.bytes(), 1));
            }
        }
        if data.ty.is_aggregate() {
            self.vectors.insert(value, parts);
        } else {
            self.define(value, parts.remove(0));
        }
    }

    fn read(&mut self, transfer: &Transfer, ty: Type, offset: u32, count: usize) -> Vec<Operand> {
        if transfer.align < ty.bytes() {
            return vec![self.read_misaligned(transfer, ty, offset)];
        }
        let parts: Vec<Operand> = (0..count).map(|_| self.code.registers.push(Class::of(ty)).into()).collect();
        let load = self.emit(
            transfer.mnemonic("ld", ty, count),
            Some(grouped(parts.clone())),
            [transfer.address.plus(offset)],
        );
        load.has_effect = transfer.is_volatile;
        parts
    }

    fn read_misaligned(&mut self, transfer: &Transfer, ty: Type, offset: u32) -> Operand {
        let (class, unit) = (packed_class(ty), unit_of(transfer.align));
        let mut whole = Operand::Integer(0);
        for start in (0..ty.bytes()).step_by(transfer.align as usize) {
            let mut part = self.read(transfer, unit, offset + start, 1).remove(0);
            if class == Class::Long {
                part = self.widen(part, Sign::Unsigned);
            }
            let placed = self.compute(class, format!("shl.{}", class.bits()), [part, i64::from(8 * start).into()]);
            whole = self.compute(class, format!("or.{}", class.bits()), [placed, whole]);
        }
        self.unpack(ty, whole)
    }

    pub(super) fn store(&mut self, access: Access, operands: &[Value]) {
        let ((element, count), address) = (elements(self.function[operands[1]].ty), self.address(operands[0]));
        let parts = self.vectors.get(&operands[1]).cloned().unwrap_or_else(|| vec![self.operand(operands[1])]);
        let transfer = Transfer::new(&address, access);
        for (start, length) in transfer.pieces(element, count) {
            self.write(&transfer, element, start as u32 * element.bytes(), &parts[start..][..length]);
        }
    }

    fn write(&mut self, transfer: &Transfer, ty: Type, offset: u32, parts: &[Operand]) {
        let parts: Vec<Operand> =
            parts.iter().map(|part| self.in_register(Class::of(ty), part.clone()).into()).collect();
        if transfer.align >= ty.bytes() {
            return self
                .perform(transfer.mnemonic("st", ty, parts.len()), [transfer.address.plus(offset), grouped(parts)]);
        }
        let (class, whole) = (packed_class(ty), self.pack(ty, parts[0].clone()));
        for start in (0..ty.bytes()).step_by(transfer.align as usize) {
            let mut part =
                self.compute(class, format!("shr.{}", class.bits()), [whole.clone(), i64::from(8 * start).into()]);
            if class == Class::Long {
                part = self.truncate(part);
            }
            self.write(transfer, unit_of(transfer.align), offset + start, &[part]);
        }
    }

    /// Copies from the second operand to the first, or clears the first, in a loop. Short ones are lowered already.
    pub(super) fn fill(&mut self, access: Access, size: u32, operands: &[Value]) {
        let step = access.align().min(16).min(1 << size.trailing_zeros().min(4));
        let (unit, count) = (unit_of(step.min(4)), step.div_ceil(4) as usize);
        let (left, mut cursors) = (self.in_register(Class::Word, i64::from(size / step).into()), Vec::new());
        for &pointer in operands {
            let address = self.address(pointer);
            let (cursor, start) = (self.code.registers.push(address.class()), self.base_in_register(&address));
            self.assign(cursor, start);
            cursors.push((cursor, Address { base: cursor.into(), ..address }));
        }
        let again = self.place_label();
        self.code.lines.push(Line::Text(".pragma \"nounroll\";".into()));
        let parts = match cursors.get(1) {
            Some((_, source)) => self.read(&Transfer::new(source, access), unit, 0, count),
            None => vec![0.into(); count],
        };
        self.write(&Transfer::new(&cursors[0].1, access), unit, 0, &parts);
        for (cursor, address) in cursors {
            let mnemonic = if address.class() == Class::Word { "add.s32" } else { "add.s64" };
            self.emit(mnemonic, Some(cursor.into()), [cursor.into(), i64::from(step).into()]);
        }
        self.emit("sub.s32", Some(left.into()), [left.into(), 1.into()]);
        let goes_on = self.compute(Class::Predicate, "setp.ne.s32", [left.into(), 0.into()]);
        self.emit("bra", None, [again]).guard = Some(goes_on);
    }

    fn base_in_register(&mut self, address: &Address) -> Operand {
        match &address.base {
            name @ Operand::Name(_) => self.compute(Class::Word, "mov.u32", [name.clone()]),
            register => register.clone(),
        }
    }

    pub(super) fn atomic(&mut self, data: &ValueData, ordering: Ordering) -> Operand {
        let (class, address) = (Class::of(data.ty), self.address(data.operands[0]));
        let mut operands: Vec<Operand> = data.operands[1..].iter().map(|&operand| self.operand(operand)).collect();
        let kind = if let Op::Atomic(kind, _) = data.op { Some(kind) } else { None };
        let (name, letter) = match kind {
            Some(AtomicKind::Add) => ("add", 'u'),
            Some(AtomicKind::Sub) => {
                operands[0] = self.compute(class, format!("neg.{}", Sign::Signed.on(data.ty)), [operands[0].clone()]);
                ("add", 'u')
            }
            Some(kind @ (AtomicKind::And | AtomicKind::Or | AtomicKind::Xor)) => (kind.name(), 'b'),
            Some(AtomicKind::SignedMin) => ("min", 's'),
            Some(AtomicKind::SignedMax) => ("max", 's'),
            Some(AtomicKind::UnsignedMin) => ("min", 'u'),
            Some(AtomicKind::UnsignedMax) => ("max", 'u'),
            Some(AtomicKind::Exchange) => ("exch", 'b'),
            None => ("cas", 'b'),
        };
        let operation = format!("{name}.{letter}{}", data.ty.bits());
        if address.space == StateSpace::Local {
            return self.update_alone(&address, data.ty, operation, operands);
        }
        let order = match ordering.order {
            MemoryOrder::SequentiallyConsistent => {
                self.fence(ordering);
                MemoryOrder::AcquireRelease
            }
            weaker => weaker,
        };
        let scope = if address.space == StateSpace::Shared { Scope::WorkGroup } else { ordering.scope };
        let mnemonic = format!("atom.{}.{}{}.{operation}", order.name(), scope_name(scope), address.space.suffix());
        let old = Operand::Register(self.code.registers.push(class));
        self.emit(mnemonic, Some(old.clone()), [address.plus(0)].into_iter().chain(operands));
        old
    }

    /// `atom` cannot reach private memory, and nobody else can either.
    fn update_alone(&mut self, address: &Address, ty: Type, operation: String, mut operands: Vec<Operand>) -> Operand {
        let (class, transfer) = (Class::of(ty), Transfer::new(address, Access::aligned(ty.bytes())));
        let (old, last) = (self.read(&transfer, ty, 0, 1).remove(0), operands.remove(operands.len() - 1));
        let new = match operands.pop() {
            Some(expected) => {
                let is_equal =
                    self.compute(Class::Predicate, format!("setp.eq.{}", class.bits()), [old.clone(), expected]);
                self.choose(class, &is_equal, last, old.clone())
            }
            None if operation.starts_with("exch") => last,
            None => self.compute(class, operation, [old.clone(), last]),
        };
        self.write(&transfer, ty, 0, &[new]);
        old
    }

    pub(super) fn fence(&mut self, ordering: Ordering) {
        let strength = if ordering.order == MemoryOrder::SequentiallyConsistent { "sc" } else { "acq_rel" };
        self.perform(format!("fence.{strength}.{}", scope_name(ordering.scope)), []);
    }
}

fn scope_name(scope: Scope) -> &'static str {
    match scope {
        Scope::SubGroup | Scope::WorkGroup => "cta",
        Scope::Device => "gpu",
        Scope::System => "sys",
    }
}

fn packed_class(ty: Type) -> Class {
    if ty.bits() == 64 { Class::Long } else { Class::Word }
}

fn unit_of(bytes: u32) -> Type {
    Type::integer(8 * bytes).expect("1, 2 or 4 bytes")
}
