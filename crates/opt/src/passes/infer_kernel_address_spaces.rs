//! `infer-kernel-address-spaces`: a kernel's generic pointers come from the host, so they are global. That spreads
//! through calls, to a copy of each callee for each combination of spaces that it is called with.
//!
//! ```text
//! kernel k(p: ptr.generic):                     kernel k(p: ptr.global):
//!     call f(p)                        =>           call f.global(p)
//!     call f(cast_space tile)                       call f.local(tile)
//! ```
//!
//! Pointers among the bytes of a structure argument are global too. A kernel that is also called keeps its signature.

use lanewright_ir::{
    AddressSpace, Builder, Cfg, Function, FunctionId, Linkage, Module, Op, ParamKind, Terminator, Type, Value,
};
use rustc_hash::FxHashMap;

use crate::analysis::{GENERIC, Origin, Origins, Spaces, instructions};
use crate::edit::{coerce, redefine, respace, rewrite_block};
use crate::pass::{Change, ModuleContext};
use crate::{Error, Remarker};

/// Past these, calls keep their generic pointers.
const MOST_COPIES: usize = 1024;
const MOST_DEPTH: u32 = 64;

pub fn run(module: &mut Module, context: &ModuleContext) -> Result<Change, Error> {
    let called: Vec<FunctionId> = module.functions.values().flat_map(Function::callees).collect();
    let kernels: Vec<FunctionId> = module.kernels().map(|(id, ..)| id).filter(|id| !called.contains(id)).collect();
    let mut inference =
        Inference { module, remarks: context.remarks, copies: FxHashMap::default(), change: Change::Nothing };
    for id in kernels {
        let kernel = &inference.module.functions[id];
        if kernel.is_defined() && kernel.values.values().any(|data| data.ty == GENERIC) {
            let mut kernel = kernel.clone();
            let global = |&param: &Value| {
                if kernel[param].ty == GENERIC { Type::Pointer(AddressSpace::Global) } else { kernel[param].ty }
            };
            let signature: Vec<Type> = kernel.params().iter().map(global).collect();
            inference.specialize(&mut kernel, &signature, MOST_DEPTH);
            inference.module.functions[id] = kernel;
        }
    }
    Ok(inference.change)
}

struct Inference<'a> {
    module: &'a mut Module,
    remarks: Remarker<'a>,
    copies: FxHashMap<(FunctionId, Vec<Type>), FunctionId>,
    change: Change,
}

impl Inference<'_> {
    /// Gives `function` these parameter types, and all that follows from them.
    fn specialize(&mut self, function: &mut Function, signature: &[Type], depth: u32) {
        for (index, &ty) in signature.iter().enumerate() {
            let param = function.params()[index];
            if function[param].ty != ty {
                function[Function::ENTRY].params[index] = retype(function, param, ty);
                function[Function::ENTRY].instructions.insert(0, param);
                self.change = Change::Values;
            }
        }
        let cfg = Cfg::new(function);
        // A copy's result may be specific, which tells the space of the arguments of later calls.
        let mut spaces = self.spaces(function, &cfg);
        for _ in 0..MOST_DEPTH {
            if !self.redirect_calls(function, &cfg, &spaces, depth) {
                break;
            }
            spaces = self.spaces(function, &cfg);
        }
        let returned = cfg.order().iter().filter_map(|&block| match function[block].terminator {
            Terminator::Return(Some(value)) if function.result == GENERIC => Some(spaces.of(value)),
            _ => None,
        });
        if let Some(Some(space)) = returned.reduce(|a, b| a.filter(|_| a == b)) {
            function.result = Type::Pointer(space);
        }
        self.change = self.change.max(respace(function, &cfg, self.remarks, |value| spaces.of(value)));
    }

    fn spaces(&self, function: &Function, cfg: &Cfg) -> Spaces {
        let origins = Origins::new(function, cfg);
        let is_argument_bytes = |address: Value| match (origins.of(address), &function.kernel) {
            (Origin::Param(index), Some(kernel)) => matches!(kernel.params[index as usize].kind, ParamKind::Bytes(_)),
            _ => false,
        };
        let from_host =
            |value: Value| matches!(function[value].op, Op::Load(_)) && is_argument_bytes(function[value].operands[0]);
        Spaces::new(function, &self.module.types, cfg, |value| from_host(value).then_some(AddressSpace::Global))
    }

    /// Tells whether a call's result became specific.
    fn redirect_calls(&mut self, function: &mut Function, cfg: &Cfg, spaces: &Spaces, depth: u32) -> bool {
        let calls: Vec<Value> =
            instructions(function, cfg.order()).filter(|&value| matches!(function[value].op, Op::Call(_))).collect();
        let copies: FxHashMap<Value, FunctionId> =
            calls.into_iter().filter_map(|call| Some((call, self.copy_for(function, call, spaces, depth)?))).collect();
        let mut learned = false;
        for &block in cfg.order().iter().filter(|_| !copies.is_empty()) {
            rewrite_block(function, block, |builder, call| {
                if let Some(&copy) = copies.get(&call) {
                    learned |= redirect(builder, call, copy, &self.module.functions[copy]);
                }
                true
            });
        }
        learned
    }

    fn copy_for(&mut self, function: &Function, call: Value, spaces: &Spaces, depth: u32) -> Option<FunctionId> {
        let data = &function[call];
        let Op::Call(callee) = data.op else { return None };
        let signature: Vec<Type> =
            data.operands.iter().map(|&arg| spaces.of(arg).map_or(function[arg].ty, Type::Pointer)).collect();
        let original = &self.module.functions[callee];
        if !original.is_defined() || data.operands.iter().all(|&arg| spaces.of(arg).is_none()) {
            return None;
        }
        if let Some(&copy) = self.copies.get(&(callee, signature.clone())) {
            return Some(copy);
        }
        if depth == 0 || self.copies.len() >= MOST_COPIES {
            self.remarks.declined(data.location, "too many functions have been copied, or too deep a chain of them");
            return None;
        }
        let suffix: String = signature
            .iter()
            .filter_map(|ty| ty.address_space())
            .map(|space| format!(".{space:?}").to_lowercase())
            .collect();
        let mut copy = original.clone();
        (copy.name, copy.linkage, copy.kernel) = (copy.name + &suffix, Linkage::Internal, None);
        self.remarks.did(data.location, format_args!("calls `{}`, a copy for these address spaces", copy.name));
        self.specialize(&mut copy, &signature, depth - 1);
        let copy = self.module.functions.push(copy);
        self.copies.insert((callee, signature), copy);
        Some(copy)
    }
}

/// Makes `value` a generic cast of a new value, which is what `value` was but with the type `ty`. Gives the new one.
fn retype(function: &mut Function, value: Value, ty: Type) -> Value {
    let specific = function.values.push(function[value].clone());
    function[specific].ty = ty;
    redefine(function, value, Op::CastSpace, &[specific]);
    specific
}

/// Tells whether the result became specific.
fn redirect(builder: &mut Builder, call: Value, id: FunctionId, callee: &Function) -> bool {
    for (index, &param) in callee.params().iter().enumerate() {
        builder.function[call].operands[index] =
            coerce(builder, builder.function[call].operands[index], callee[param].ty);
    }
    builder.function[call].op = Op::Call(id);
    let is_specific = callee.result != builder.ty(call);
    if is_specific {
        let specific = retype(builder.function, call, callee.result);
        builder.function[builder.block].instructions.push(specific);
    }
    is_specific
}
