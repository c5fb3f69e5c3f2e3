//! Internal to Lanewright: the SPIR-V back end, for the Kernel execution model.
//!
//! A module declares the capabilities that it uses and no others, and has the lowest version that can say what it does.

#![forbid(unsafe_code)]

mod arithmetic;
mod assembler;
mod control;
mod device;
mod memory;
mod native;
mod signature;
mod variables;

use cranelift_entity::SecondaryMap;
use lanewright_back_opencl::{Entry, Fitted};
use lanewright_ir::{self as ir, Block, File, Function, FunctionId, Global, Location, Slot, Type, Value};
use rustc_hash::FxHashMap;

use assembler::{Assembler, Id};

pub struct Output {
    pub words: Vec<u32>,
    pub kernels: Vec<Entry>,
}

/// The error says what the module needs and cannot have.
pub fn write(fitted: &Fitted) -> Result<Output, String> {
    let mut unit = Unit {
        fitted,
        assembler: Assembler::new(fitted.settings),
        functions: SecondaryMap::new(),
        variables: SecondaryMap::new(),
        files: FxHashMap::default(),
    };
    unit.declare_variables()?;
    for &id in &fitted.order {
        Writer::new(&mut unit, id).function()?;
    }
    let kernels = fitted.module.kernels().map(|(id, function, _)| fitted.entry(id, &function.name)).collect();
    let has_short_groups = fitted.module.kernels().any(|(_, _, kernel)| kernel.allows_short_groups);
    Ok(Output { words: unit.assembler.finish(has_short_groups)?, kernels })
}

/// What the functions share.
struct Unit<'a> {
    fitted: &'a Fitted,
    assembler: Assembler,
    functions: SecondaryMap<FunctionId, Id>,
    variables: SecondaryMap<Global, Id>,
    files: FxHashMap<File, Id>,
}

/// Writes one function.
struct Writer<'u, 'a> {
    unit: &'u mut Unit<'a>,
    fitted: &'a Fitted,
    id: FunctionId,
    function: &'a Function,
    values: SecondaryMap<Value, Id>,
    labels: SecondaryMap<Block, Id>,
    slots: SecondaryMap<Slot, Id>,
    location: Location,
}

impl<'u, 'a> Writer<'u, 'a> {
    fn new(unit: &'u mut Unit<'a>, id: FunctionId) -> Self {
        let (fitted, location) = (unit.fitted, Location::UNKNOWN);
        let (values, labels, slots) = Default::default();
        Writer { unit, fitted, id, function: &fitted.module.functions[id], values, labels, slots, location }
    }

    fn out(&mut self) -> &mut Assembler {
        &mut self.unit.assembler
    }

    /// Gives the instruction's result, or 0 if it has none.
    fn instruction(&mut self, value: Value) -> Result<Id, String> {
        use ir::Op::*;
        let data = &self.function[value];
        Ok(match data.op {
            Add | Sub | Mul | SMulHigh | UMulHigh | SDiv | UDiv | SRem | URem | SMin | SMax | UMin | UMax | Abs => {
                self.arithmetic(value)
            }
            And | Or | Xor | Shl | LShr | AShr | RotateLeft | LeadingZeros | CountOnes => self.arithmetic(value),
            FAdd | FSub | FMul | FDiv | Fma | Sqrt | FNeg | FAbs | FMin | FMax | Round(_) => self.arithmetic(value),
            Trunc | ZExt | SExt | FConvert | Bitcast | PointerToInt | IntToPointer => self.conversion(value),
            FloatToSigned | FloatToUnsigned | SignedToFloat | UnsignedToFloat => self.conversion(value),
            ICmp(_) | FCmp(_) | Select | Aggregate | Extract(_) | Insert(_) => self.choice(value),
            SlotAddress(_) | GlobalAddress(_) | Offset => self.address(value),
            Load(access) => self.load(value, access),
            Store(access) => self.store(value, access),
            Atomic(..) | CompareExchange(_) => self.atomic(value),
            Fence(_) | Barrier | SubGroupBarrier => self.synchronize(data.op),
            WorkItem(..) | SubGroup(_) => self.query(data.op),
            FirstActive | Shuffle(_) | Ballot => self.across_lanes(value),
            Print => self.print(value),
            Call(callee) => self.call(value, callee)?,
            // The backend stage and the fitting leave none of these.
            Const(_) | Undef | Param | CastSpace | IsInSpace(_) | ViewElement | SubView | ViewCast | ViewCastSpace
            | ViewHead(_) | ViewTail(_) | NewArray | ArrayElement | ArrayExtent(_) | Copy(..) | Zero(..)
            | ImageFormat | ImageSample | ImageWrite | AssumeUniform | BlockRead | Assert(_) | TargetKind
            | WarpSize | Estimate(_) => {
                return Err(format!("`{}` cannot be written as SPIR-V", data.op.info().name));
            }
        })
    }

    /// The type of a value, which for a pointer has its pointee.
    fn type_of(&mut self, value: Value) -> Id {
        match self.function[value].ty {
            Type::Pointer(space) => {
                let pointee = self.fitted.pointees.of(self.id, value).ty;
                self.out().pointer_to_number(space, pointee)
            }
            ty => self.out().ty(ty),
        }
    }

    fn operand(&mut self, value: Value) -> Id {
        self.operand_like(value, value)
    }

    /// A constant pointer has no pointee of its own, and takes that of `model`.
    fn operand_like(&mut self, value: Value, model: Value) -> Id {
        let ty = self.function[value].ty;
        match self.function[value].op {
            ir::Op::Const(bits) if ty.address_space().is_none() => self.out().constant(ty, bits),
            ir::Op::Const(bits) => {
                let pointer = self.type_of(model);
                self.out().constant_pointer(pointer, bits)
            }
            // The interpreter takes zero, and so no undefined bit spreads.
            ir::Op::Undef => {
                let ty = self.type_of(model);
                self.out().null(ty)
            }
            _ => self.values[value],
        }
    }

    fn operands(&mut self, value: Value) -> Vec<Id> {
        self.function[value].operands.iter().map(|&operand| self.operand(operand)).collect()
    }

    /// An instruction whose result has the type of `value`.
    fn emit_as(&mut self, value: Value, op: spirv::Op, operands: &[u32]) -> Id {
        let ty = self.type_of(value);
        self.out().compute(op, ty, operands)
    }

    fn emit(&mut self, ty: Type, op: spirv::Op, operands: &[u32]) -> Id {
        let ty = self.out().ty(ty);
        self.out().compute(op, ty, operands)
    }
}
