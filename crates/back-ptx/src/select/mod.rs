//! Instruction selection: one walk over a function, which gives each value a register or an immediate.

mod address;
mod call;
mod control;
mod convert;
mod float;
mod ids;
mod integer;
mod memory;
mod warp;

use cranelift_entity::SecondaryMap;
use lanewright_ir::{Block, Function, FunctionId, Location, Op, Type, Value, ValueData};
use lanewright_opt::analysis::{Alias, Analyses, Origins, Range, Ranges};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub use memory::stored_as;

use crate::code::{Class, Code, Instruction, Line, Mnemonic, Operand, Register};
use crate::{Error, Extra, Unit, entry};

/// A function's body, and what it takes after its own parameters.
pub(crate) fn function(unit: &mut Unit, id: FunctionId) -> Result<(Code, Vec<Extra>), Error> {
    let (function, analyses) = (&unit.module.functions[id], Analyses::default());
    entry::check(unit, function)?;
    let cfg = analyses.cfg(function);
    let launch = unit.options.launch.filter(|_| function.kernel.is_some());
    let mut selector = Selector {
        ranges: Ranges::new(function, cfg, launch),
        origins: Origins::new(function, cfg),
        alias: Alias::new(unit.module, function, cfg, function.kernel.is_some()),
        warp: warp::Plan::new(unit, function, &analyses),
        unit,
        id,
        function,
        analyses: &analyses,
        code: Code::default(),
        block: Function::ENTRY,
        location: Location::UNKNOWN,
        forms: SecondaryMap::new(),
        incoming: SecondaryMap::new(),
        vectors: FxHashMap::default(),
        extras: Vec::new(),
        labels: 0,
    };
    selector.body()?;
    selector.code.remove_dead_instructions();
    Ok((selector.code, selector.extras))
}

struct Selector<'a, 'm> {
    unit: &'a mut Unit<'m>,
    id: FunctionId,
    function: &'m Function,
    analyses: &'a Analyses,
    ranges: Ranges,
    origins: Origins,
    alias: Alias,
    warp: warp::Plan,
    code: Code,
    block: Block,
    location: Location,
    forms: SecondaryMap<Value, Forms>,
    /// Where edges leave the arguments of each block parameter.
    incoming: SecondaryMap<Value, Forms>,
    /// The elements of each vector. Only accesses to memory still have vectors.
    vectors: FxHashMap<Value, Vec<Operand>>,
    extras: Vec<Extra>,
    /// How many labels have been made that are no block's.
    labels: u32,
}

/// The ways in which a value is held.
#[derive(Clone, Default)]
struct Forms {
    /// The value itself. For a pointer, its generic address.
    whole: Option<Operand>,
    /// For a pointer into any memory but global, its 32-bit address in that state space.
    window: Option<Operand>,
}

impl Selector<'_, '_> {
    fn instruction(&mut self, value: Value) -> Result<(), Error> {
        let data = &self.function[value];
        let operands = &data.operands[..];
        match data.op {
            Op::Select => self.select(value),
            Op::SlotAddress(_) | Op::GlobalAddress(_) | Op::Offset => self.pointer(value),
            Op::Aggregate if matches!(data.ty, Type::Vector(..)) => {
                let elements = operands.iter().map(|&element| self.operand(element)).collect();
                self.vectors.insert(value, elements);
            }
            Op::Load(_) | Op::BlockRead => self.load(value),
            Op::Store(access) => self.store(access, operands),
            Op::Copy(access, size) | Op::Zero(access, size) => self.fill(access, size, operands),
            Op::Fence(ordering) => self.fence(ordering),
            Op::Barrier => self.perform("bar.sync", [0.into()]),
            Op::SubGroupBarrier => self.warp_barrier(),
            Op::Call(callee) => self.call(callee, value),
            _ => {
                let whole = self.scalar(data)?;
                self.define(value, whole);
            }
        }
        Ok(())
    }

    /// For an operation that gives one value, in one form.
    fn scalar(&mut self, data: &ValueData) -> Result<Operand, Error> {
        let (op, ty, operands) = (data.op, data.ty, &data.operands[..]);
        Ok(match op {
            Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor => self.wrapping(op, ty, operands),
            Op::SMulHigh | Op::UMulHigh | Op::SMin | Op::SMax | Op::UMin | Op::UMax | Op::Abs => {
                self.extending(op, ty, operands)
            }
            Op::SDiv | Op::UDiv | Op::SRem | Op::URem => self.divide(op, ty, operands),
            Op::Shl | Op::LShr | Op::AShr | Op::RotateLeft => self.shift(op, ty, operands),
            Op::LeadingZeros | Op::CountOnes => self.count_bits(op, ty, operands[0]),
            Op::ICmp(condition) => self.compare_integers(condition, operands),
            Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::Fma | Op::Sqrt | Op::Round(_) => self.arithmetic(data),
            Op::FNeg | Op::FAbs => self.change_sign(op, ty, operands[0]),
            Op::FMin | Op::FMax => self.extreme(op, ty, operands),
            Op::Estimate(function) => self.estimate(function, ty, operands[0])?,
            Op::FCmp(condition) => self.compare_floats(condition, operands),
            Op::Trunc | Op::ZExt | Op::SExt | Op::PointerToInt | Op::IntToPointer => self.resize(op, ty, operands[0]),
            Op::FConvert | Op::SignedToFloat | Op::UnsignedToFloat => self.convert_to_float(op, ty, operands[0]),
            Op::FloatToSigned | Op::FloatToUnsigned => self.convert_to_integer(op, ty, operands[0]),
            Op::Bitcast => self.reinterpret(ty, operands[0]),
            Op::CastSpace | Op::AssumeUniform => self.operand(operands[0]),
            Op::IsInSpace(space) => self.is_in_space(space, operands[0]),
            Op::Extract(index) if self.vectors.contains_key(&operands[0]) => {
                self.vectors[&operands[0]][index as usize].clone()
            }
            Op::Atomic(_, ordering) | Op::CompareExchange(ordering) => self.atomic(data, ordering),
            Op::SubGroup(query) => self.sub_group(query),
            Op::FirstActive | Op::Shuffle(_) => self.shuffle(op, ty, operands),
            Op::Ballot => self.ballot(operands[0]),
            Op::WorkItem(query, axis) => self.work_item(query, axis),
            Op::ImageFormat | Op::ImageSample | Op::ImageWrite => return Err(self.unsupported("an image")),
            _ => unreachable!("the backend stage leaves no `{}`", op.info().name),
        })
    }

    fn define(&mut self, value: Value, whole: Operand) {
        let window = self.window_of_generic(value, &whole);
        self.forms[value] = Forms { whole: Some(whole), window };
    }

    fn select(&mut self, value: Value) {
        let (ty, &[condition, a, b]) = (self.function[value].ty, &self.function[value].operands[..]) else { return };
        let [condition, x, y] = [condition, a, b].map(|operand| self.operand(operand));
        let window = self.has_window(value).then(|| {
            let [x, y] = [a, b].map(|pointer| self.window(pointer));
            self.choose(Class::Word, &condition, x, y)
        });
        self.forms[value] = Forms { whole: Some(self.choose(Class::of(ty), &condition, x, y)), window };
    }

    fn choose(&mut self, class: Class, condition: &Operand, if_true: Operand, if_false: Operand) -> Operand {
        if class != Class::Predicate {
            return self.compute(class, format!("selp.{}", class.bits()), [if_true, if_false, condition.clone()]);
        }
        let differ = self.compute(class, "xor.pred", [if_true, if_false.clone()]);
        let flips = self.compute(class, "and.pred", [differ, condition.clone()]);
        self.compute(class, "xor.pred", [flips, if_false])
    }

    /// A value's whole form. Predicates and halves have no immediates.
    fn operand(&mut self, value: Value) -> Operand {
        let ty = self.function[value].ty;
        let bits = match self.function[value].op {
            Op::Const(bits) => bits,
            Op::Undef => 0,
            _ => return self.forms[value].whole.clone().expect("a value is defined before its uses"),
        };
        match ty {
            Type::Bool => self.compute(Class::Predicate, "mov.pred", [(bits as i64).into()]),
            Type::F16 => self.compute(Class::Half, "mov.b16", [(bits as i64).into()]),
            Type::F32 => Operand::Single(bits as u32),
            Type::F64 => Operand::Double(bits),
            _ => ty.sign_extend(bits).into(),
        }
    }

    fn in_register(&mut self, class: Class, operand: Operand) -> Register {
        match operand {
            Operand::Register(register) => register,
            other => {
                let register = self.code.registers.push(class);
                self.assign(register, other);
                register
            }
        }
    }

    fn range(&self, value: Value) -> Range {
        self.ranges.of(self.function, value)
    }

    /// An instruction that only gives a result, in a new register.
    fn compute(
        &mut self,
        class: Class,
        mnemonic: impl Into<Mnemonic>,
        operands: impl IntoIterator<Item = Operand>,
    ) -> Operand {
        let result = Operand::Register(self.code.registers.push(class));
        self.emit(mnemonic, Some(result.clone()), operands).has_effect = false;
        result
    }

    /// An instruction with an effect and no result.
    fn perform(&mut self, mnemonic: impl Into<Mnemonic>, operands: impl IntoIterator<Item = Operand>) {
        self.emit(mnemonic, None, operands);
    }

    fn assign(&mut self, register: Register, source: Operand) -> &mut Instruction {
        let mnemonic = ["mov.pred", "mov.b16", "mov.b32", "mov.b64"][self.code.registers[register] as usize];
        let instruction = self.emit(mnemonic, Some(register.into()), [source]);
        instruction.has_effect = false;
        instruction
    }

    fn emit(
        &mut self,
        mnemonic: impl Into<Mnemonic>,
        result: Option<Operand>,
        operands: impl IntoIterator<Item = Operand>,
    ) -> &mut Instruction {
        let (mnemonic, operands, location) = (mnemonic.into(), SmallVec::from_iter(operands), self.location);
        let instruction = Instruction { guard: None, mnemonic, result, operands, has_effect: true, location };
        let Line::Instruction(pushed) = self.code.lines.push_mut(Line::Instruction(instruction)) else {
            unreachable!()
        };
        pushed
    }

    fn extra(&mut self, extra: Extra) -> Operand {
        if !self.extras.contains(&extra) {
            self.extras.push(extra);
        }
        self.compute(Class::Long, "ld.param.u64", [Operand::name(extra.name()).at(0)])
    }

    fn unsupported(&self, what: &str) -> Error {
        let (name, place) = (&self.function.name, self.unit.module.describe(self.location));
        Error::Unsupported(format!("`{name}` uses {what} at {place}, which is not supported in PTX"))
    }
}
