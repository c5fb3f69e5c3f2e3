//! Emits IR in the terms that the lowering and the built-in functions share: C's scalars, and vectors as components.

use std::ops::{Deref, DerefMut};

use lanewright_ir::{
    self as ir, Access, Builder, Flags, FloatCondition, Function, GlobalData, IntCondition, Layout, Linkage, Module,
    Op, SlotData, Value,
};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::types::Scalar;

/// Starts the name of every `Linkage::Builtin` function, so that none clashes with a program's own.
pub const BUILTIN_PREFIX: &str = "builtin.";

/// The components of a vector; a scalar is its own only one.
pub type Parts = SmallVec<[Value; 16]>;

/// What the module has declared for others to provide.
#[derive(Default)]
pub struct Provided {
    library: FxHashMap<String, ir::FunctionId>,
    print_log: Option<ir::Global>,
}

pub struct Emitter<'a> {
    pub builder: Builder<'a>,
    pub module: &'a mut Module,
    pub provided: &'a mut Provided,
    /// The liberties that the build options grant for every float operation.
    pub math: Flags,
}

impl<'a> Deref for Emitter<'a> {
    type Target = Builder<'a>;

    fn deref(&self) -> &Builder<'a> {
        &self.builder
    }
}

impl DerefMut for Emitter<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.builder
    }
}

impl Emitter<'_> {
    /// A pure scalar operation, folded if its operands are constant.
    pub fn apply(&mut self, op: Op, mut flags: Flags, result: ir::Type, operands: &[Value]) -> Value {
        let operand_type = self.ty(operands[0]);
        let constants: Option<SmallVec<[u64; 4]>> =
            operands.iter().map(|&value| self.function.as_constant(value)).collect();
        if let Some(bits) = constants.and_then(|constants| ir::evaluate(op, result, operand_type, &constants)) {
            return self.constant(result, bits);
        }
        if operand_type.is_float() && op.info().rule != ir::TypeRule::Convert {
            flags |= self.math;
        }
        self.emit_with(op, flags, result, operands)
    }

    /// An operation whose result has its operands' type.
    pub fn op(&mut self, op: Op, operands: &[Value]) -> Value {
        self.apply(op, Flags::empty(), self.ty(operands[0]), operands)
    }

    /// A float operation that may fuse with its neighbours.
    pub fn fusible(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.apply(op, Flags::CONTRACT, self.ty(a), &[a, b])
    }

    pub fn compare(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.apply(op, Flags::empty(), ir::Type::Bool, &[a, b])
    }

    /// An operation that changes the type of its one operand.
    pub fn cast(&mut self, op: Op, value: Value, to: ir::Type) -> Value {
        if self.ty(value) == to { value } else { self.apply(op, Flags::empty(), to, &[value]) }
    }

    /// Like the builder's, but folded.
    pub fn binary_constant(&mut self, op: Op, value: Value, bits: u64) -> Value {
        let ty = self.ty(value);
        let constant = self.constant(ty, bits);
        self.op(op, &[value, constant])
    }

    /// Like the builder's, but folded.
    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        match self.function.as_constant(condition) {
            Some(0) => if_false,
            Some(_) => if_true,
            None => self.builder.select(condition, if_true, if_false),
        }
    }

    pub fn number(&mut self, scalar: Scalar, value: f64) -> Value {
        self.constant(scalar.ir(), scalar.bits_of(value))
    }

    pub fn convert(&mut self, value: Value, from: Scalar, to: Scalar) -> Value {
        let step = |value, (op, result)| match result {
            ir::Type::Bool => self.is_nonzero(value),
            _ => self.cast(op, value, result),
        };
        conversion_steps(from, to).into_iter().fold(value, step)
    }

    pub fn is_nonzero(&mut self, value: Value) -> Value {
        let ty = self.ty(value);
        let zero = self.constant(ty, 0);
        self.compare(nonzero_test(ty), value, zero)
    }

    /// Whether an integer is zero.
    pub fn is_zero(&mut self, value: Value) -> Value {
        let ty = self.ty(value);
        let zero = self.constant(ty, 0);
        self.compare(Op::ICmp(IntCondition::Eq), value, zero)
    }

    pub fn is_in_space(&mut self, pointer: Value, space: ir::AddressSpace) -> Value {
        match self.ty(pointer).address_space() {
            Some(ir::AddressSpace::Generic) => self.emit(Op::IsInSpace(space), ir::Type::Bool, &[pointer]),
            known => self.constant(ir::Type::Bool, (known == Some(space)).into()),
        }
    }

    /// Whether the top bit of an integer or a float is set.
    pub fn is_negative(&mut self, value: Value) -> Value {
        let bits = self.bits_of(value);
        let ty = self.ty(bits);
        let zero = self.constant(ty, 0);
        self.compare(Op::ICmp(IntCondition::SignedLt), bits, zero)
    }

    pub fn bits_of(&mut self, value: Value) -> Value {
        self.cast(Op::Bitcast, value, integer_type(self.ty(value).bits()))
    }

    /// The same bits as `width` components of `element`. The padding after three components is zero.
    pub fn reinterpret(&mut self, value: Value, element: Scalar, width: u8) -> Value {
        let parts = self.parts(value);
        let (from, to) = (self.ty(parts[0]).bits(), element.ir().bits());
        let integers: Parts = parts.into_iter().map(|part| self.bits_of(part)).collect();
        let component = |index: u32| {
            let pieces = (index * to..(index + 1) * to).step_by(from as usize);
            let mut sum = None;
            for (bit, &source) in pieces.filter_map(|bit| Some((bit, integers.get((bit / from) as usize)?))) {
                let piece = self.shift(Op::LShr, source, bit % from);
                let piece = self.resize(piece, integer_type(to), Op::ZExt);
                let piece = self.shift(Op::Shl, piece, bit % to);
                sum = Some(sum.map_or(piece, |sum| self.op(Op::Or, &[sum, piece])));
            }
            let sum = sum.unwrap_or_else(|| self.constant(integer_type(to), 0));
            self.cast(Op::Bitcast, sum, element.ir())
        };
        let components: Parts = (0..width.into()).map(component).collect();
        self.vector(&components)
    }

    pub fn shift(&mut self, op: Op, value: Value, count: u32) -> Value {
        if count == 0 { value } else { self.binary_constant(op, value, count.into()) }
    }

    pub fn parts(&mut self, value: Value) -> Parts {
        let ir::Type::Vector(_, width) = self.ty(value) else { return smallvec![value] };
        (0..width).map(|index| self.part(value, index)).collect()
    }

    /// A component of a vector. A scalar is all of its own components.
    pub fn part(&mut self, value: Value, index: u8) -> Value {
        match self.ty(value) {
            ir::Type::Vector(number, width) if index >= width => self.constant(number.into(), 0),
            ir::Type::Vector(..) if self.function[value].op == Op::Aggregate => {
                self.function[value].operands[usize::from(index)]
            }
            ir::Type::Vector(number, _) => self.emit(Op::Extract(index.into()), number.into(), &[value]),
            _ => value,
        }
    }

    /// The inverse of [`Self::parts`].
    pub fn vector(&mut self, parts: &[Value]) -> Value {
        match self.ty(parts[0]).number() {
            Some(number) if parts.len() > 1 => {
                self.emit(Op::Aggregate, ir::Type::Vector(number, parts.len() as u8), parts)
            }
            _ => parts[0],
        }
    }

    /// Applies `work` to the operands' first components, then to their second, and so on.
    pub fn map(&mut self, width: u8, operands: &[Value], mut work: impl FnMut(&mut Self, &[Value]) -> Value) -> Value {
        let component = |index| {
            let parts: SmallVec<[Value; 4]> = operands.iter().map(|&operand| self.part(operand, index)).collect();
            work(self, &parts)
        };
        let parts: Parts = (0..width).map(component).collect();
        self.vector(&parts)
    }

    /// A truth value as C has it: an `int` that is 1, or a component of a vector that is all ones.
    pub fn widen_truth(&mut self, truth: Value, element: Scalar, width: u8) -> Value {
        match width {
            1 => self.cast(Op::ZExt, truth, ir::Type::I32),
            _ => self.cast(Op::SExt, truth, integer_type(element.ir().bits())),
        }
    }

    /// The pointer moved by `index * stride` bytes.
    pub fn advance(&mut self, pointer: Value, index: Value, stride: i64) -> Value {
        let factor = self.constant(ir::Type::I64, stride as u64);
        let bytes = match stride {
            1 => index,
            _ => self.apply(Op::Mul, Flags::NO_SIGNED_WRAP, ir::Type::I64, &[index, factor]),
        };
        match self.function.as_constant(bytes) {
            Some(bytes) => self.offset_by(pointer, bytes),
            None => self.binary(Op::Offset, pointer, bytes),
        }
    }

    /// The address of a new private variable, which may be used anywhere in the function.
    pub fn slot(&mut self, name: &str, layout: Layout) -> Value {
        let slot = self.function.slots.push(SlotData { name: name.to_owned(), layout });
        self.emit_in_entry(Op::SlotAddress(slot), ir::AddressSpace::Private)
    }

    pub fn emit_in_entry(&mut self, address: Op, space: ir::AddressSpace) -> Value {
        let current = std::mem::replace(&mut self.block, Function::ENTRY);
        let value = self.emit(address, ir::Type::Pointer(space), &[]);
        self.block = current;
        value
    }

    pub fn load_aligned(&mut self, ty: ir::Type, pointer: Value, align: u32) -> Value {
        self.load(ty, pointer, Access::aligned(align))
    }

    pub fn only_if(&mut self, condition: Value, body: impl FnOnce(&mut Self)) {
        let [taken, join] = [(); 2].map(|()| self.function.add_block());
        self.branch(condition, taken, join);
        self.block = taken;
        body(self);
        self.jump(join, &[]);
        self.block = join;
    }

    /// A loop whose unsigned index goes from `first` by `step`, while it is below `end`.
    pub fn count(&mut self, first: Value, end: Value, step: Value, body: impl FnOnce(&mut Self, Value)) {
        let [header, inside, exit] = [(); 3].map(|()| self.function.add_block());
        let ty = self.ty(first);
        let index = self.function.add_param(header, ty);
        self.jump(header, &[first]);
        self.block = header;
        let goes_on = self.icmp(IntCondition::UnsignedLt, index, end);
        self.branch(goes_on, inside, exit);
        self.block = inside;
        body(self, index);
        let next = self.op(Op::Add, &[index, step]);
        self.jump(header, &[next]);
        self.block = exit;
    }

    /// The address of the log that `printf` appends to. Only its header is declared, since a launch brings its own.
    pub fn print_log(&mut self) -> Value {
        let log = *self.provided.print_log.get_or_insert_with(|| {
            self.module.globals.push(GlobalData {
                name: ir::PRINT_LOG.to_owned(),
                linkage: Linkage::Internal,
                space: ir::AddressSpace::Global,
                layout: Layout { size: 16, align: 8 },
                contents: Vec::new(),
                relocations: Vec::new(),
            })
        });
        self.emit(Op::GlobalAddress(log), ir::Type::Pointer(ir::AddressSpace::Global), &[])
    }

    /// Calls the library's function of this name, which is linked later.
    pub fn call_library(&mut self, name: &str, result: ir::Type, arguments: &[Value]) -> Value {
        let callee = self.provided.library.get(name).copied().unwrap_or_else(|| {
            let parameters: SmallVec<[ir::Type; 4]> = arguments.iter().map(|&argument| self.ty(argument)).collect();
            let mut declaration = Function::new([BUILTIN_PREFIX, name].concat(), &parameters, result);
            declaration.linkage = Linkage::Builtin;
            *self.provided.library.entry(name.to_owned()).or_insert(self.module.functions.push(declaration))
        });
        self.emit(Op::Call(callee), result, arguments)
    }
}

/// The bits that `compute` gives, if every operation in it folds.
pub fn fold(compute: impl FnOnce(&mut Emitter) -> Option<Value>) -> Option<u64> {
    let mut function = Function::new("", &[], ir::Type::Void);
    let (module, provided) = (&mut Module::default(), &mut Provided::default());
    let builder = Builder::new(&mut function, Function::ENTRY);
    let value = compute(&mut Emitter { builder, module, provided, math: Flags::empty() })?;
    function.as_constant(value)
}

/// The operations that convert one scalar to another, each with its result's type. A comparison is with zero.
pub fn conversion_steps(from: Scalar, to: Scalar) -> SmallVec<[(Op, ir::Type); 2]> {
    let resize = |from: Scalar, to: Scalar| match from.bytes().cmp(&to.bytes()) {
        std::cmp::Ordering::Less => Some((if from.is_signed() { Op::SExt } else { Op::ZExt }, to.ir())),
        std::cmp::Ordering::Equal => None,
        std::cmp::Ordering::Greater => Some((Op::Trunc, to.ir())),
    };
    // Floats convert to and from 32 or 64 bits only, so narrower integers go by way of `int`.
    let steps = match (from.is_float(), to.is_float()) {
        _ if from == to => [None, None],
        _ if to == Scalar::Bool => [Some((nonzero_test(from.ir()), ir::Type::Bool)), Some((Op::ZExt, to.ir()))],
        (false, false) => [resize(from, to), None],
        (true, true) => [Some((Op::FConvert, to.ir())), None],
        (false, true) => {
            let op = if from.promoted().is_signed() { Op::SignedToFloat } else { Op::UnsignedToFloat };
            [resize(from, from.promoted()), Some((op, to.ir()))]
        }
        (true, false) => {
            let op = if to.promoted().is_signed() { Op::FloatToSigned } else { Op::FloatToUnsigned };
            [Some((op, to.promoted().ir())), resize(to.promoted(), to)]
        }
    };
    steps.into_iter().flatten().collect()
}

fn nonzero_test(ty: ir::Type) -> Op {
    if ty.is_float() { Op::FCmp(FloatCondition::Ne) } else { Op::ICmp(IntCondition::Ne) }
}

fn integer_type(bits: u32) -> ir::Type {
    ir::Type::integer(bits).expect("every scalar is as wide as some integer")
}
