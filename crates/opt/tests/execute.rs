//! Runs every exported function of a module in the interpreter, on made-up arguments.
//!
//! A kernel gets two groups of 16 work-items. Any other function is called by one work-item of a kernel made for it.
//! Each pointer has 4 KiB of small integers. The last trial gives all of a plain function's global pointers one buffer.

use lanewright_interp::{Input, run_on_bytes};
use lanewright_ir::*;

pub const RANGE: NdRange = NdRange { dimensions: 1, offset: [0; 3], global: [32, 1, 1], local: [16, 1, 1] };

/// What a specialized argument is in every trial.
pub const SPECIALIZED: u64 = 3;

const BYTES: usize = 4096;
/// A function's nth number takes the nth of a trial's. As floats they multiply and add exactly.
const TRIALS: [[i64; 3]; 6] = [[0, 0, 0], [1, 2, 0], [2, 1, 7], [7, 12, 3], [12, -3, 6], [5, 9, 1]];

/// A failure's message, or what the buffers hold afterwards.
type Outcome = Result<Vec<Vec<u8>>, String>;

pub struct Behaviour(Vec<(String, Vec<Outcome>)>);

impl Behaviour {
    pub fn of(module: &Module) -> Behaviour {
        let exported = module.functions.iter().filter(|(_, function)| function.linkage == Linkage::Exported);
        let trials = |id| (0..TRIALS.len()).map(|trial| execute(module, id, trial)).collect();
        Behaviour(exported.map(|(id, function)| (function.name.clone(), trials(id))).collect())
    }

    /// A trial that strayed outside its memory before has no meaning to keep, but each function needs one that has.
    pub fn assert_kept_by(&self, module: &Module, what: &str) {
        let after = Behaviour::of(module);
        assert_eq!(self.0.len(), after.0.len(), "{what}");
        for ((name, before), (_, after)) in self.0.iter().zip(&after.0) {
            assert!(
                before.iter().any(Result::is_ok),
                "{what}: `{name}` never ends well: {:?}",
                before[1].as_ref().err()
            );
            for (trial, (before, after)) in before.iter().zip(after).enumerate() {
                let strayed = before.as_ref().is_err_and(|message| message.starts_with("out-of-bounds"));
                let failure = after.as_ref().err();
                assert!(strayed || before == after, "{what}: `{name}` differs in trial {trial}: {failure:?}\n{module}");
            }
        }
    }
}

fn execute(module: &Module, id: FunctionId, trial: usize) -> Outcome {
    let mut module = module.clone();
    let (id, range) = match module.functions[id].kernel {
        Some(_) => (id, RANGE),
        None => (add_caller(&mut module, id, trial), NdRange { global: [1; 3], local: [1; 3], ..RANGE }),
    };
    let function = &module.functions[id];
    let mut buffers: Vec<Vec<u8>> = (0..function.params().len()).map(|index| contents(index + trial)).collect();
    let mut numbers = TRIALS[trial].into_iter().cycle();
    let mut inputs = Vec::new();
    for ((&param, index), buffer) in function.params().iter().zip(0..).zip(&mut buffers) {
        let is_specialized = function.kernel.as_ref().is_some_and(|kernel| kernel.params[index].is_specialized);
        inputs.push(match function[param].ty {
            Type::Pointer(AddressSpace::Local) => Input::Local(BYTES as u64),
            Type::Pointer(_) | Type::Image => Input::Bytes(buffer),
            _ if is_specialized => Input::Scalar(SPECIALIZED),
            ty => Input::Scalar(bits(ty, numbers.next().unwrap())),
        });
    }
    run_on_bytes(&module, id, &range, &mut inputs).map_err(|failure| failure.message)?;
    Ok(buffers)
}

/// From 1 to 13, so that they also make an image's extents.
fn contents(seed: usize) -> Vec<u8> {
    (0..BYTES / 4).flat_map(|index| (((index * 5 + seed * 3) % 13 + 1) as u32).to_le_bytes()).collect()
}

fn bits(ty: Type, number: i64) -> u64 {
    if ty.is_float() { float_bits(ty, number as f64) } else { number as u64 & ty.all_ones() }
}

/// The caller's first parameter receives the result.
fn add_caller(module: &mut Module, id: FunctionId, trial: usize) -> FunctionId {
    let callee = &module.functions[id];
    let mut function = Function::new("caller", &[Type::Pointer(AddressSpace::Global)], Type::Void);
    let out = function.params()[0];
    let mut caller = Caller {
        builder: Builder::new(&mut function, Function::ENTRY),
        types: &module.types,
        trial,
        numbers: 0,
        shared: None,
    };
    let arguments: Vec<Value> = callee.params().iter().map(|&param| caller.argument(callee[param].ty)).collect();
    let builder = &mut caller.builder;
    let result = builder.emit(Op::Call(id), callee.result, &arguments);
    if callee.result != Type::Void {
        let stored = if callee.result == Type::Bool { builder.emit(Op::ZExt, Type::I8, &[result]) } else { result };
        builder.store(out, stored, Access::aligned(1));
    }
    builder.terminate(Terminator::Return(None));
    module.functions.push(function)
}

struct Caller<'a> {
    builder: Builder<'a>,
    types: &'a TypeTable,
    trial: usize,
    /// How many have been handed out.
    numbers: usize,
    shared: Option<Value>,
}

impl Caller<'_> {
    fn argument(&mut self, ty: Type) -> Value {
        let function = &mut *self.builder.function;
        match ty {
            Type::Pointer(AddressSpace::Private) => {
                let layout = Layout { size: BYTES as u64, align: 16 };
                let slot = function.slots.push(SlotData { name: "argument".into(), layout });
                self.builder.emit(Op::SlotAddress(slot), ty, &[])
            }
            Type::Pointer(AddressSpace::Global) if self.trial == TRIALS.len() - 1 => {
                *self.shared.get_or_insert_with(|| function.add_param(Function::ENTRY, ty))
            }
            Type::Pointer(_) | Type::Image => function.add_param(Function::ENTRY, ty),
            _ if ty.is_aggregate() => {
                let fields = (0..).map_while(|index| self.types.field(ty, index));
                let fields: Vec<Value> = fields.map(|field| self.argument(field.ty)).collect();
                self.builder.emit(Op::Aggregate, ty, &fields)
            }
            _ => {
                self.numbers += 1;
                function.constant(ty, bits(ty, TRIALS[self.trial][(self.numbers - 1) % 3]))
            }
        }
    }
}
