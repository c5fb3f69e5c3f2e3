//! Which values are computed from some chosen ones. It follows data and not control, so it guides heuristics only.

use cranelift_entity::SecondaryMap;
use lanewright_ir::{Cfg, Function, Groups, Value};

use super::{bindings, instructions, table};

pub struct Dependence(SecondaryMap<Value, bool>);

impl Dependence {
    pub fn new(function: &Function, cfg: &Cfg, is_source: impl Fn(Value) -> bool) -> Dependence {
        let users = Groups::new(function.values.len(), || {
            let operands = instructions(function, cfg.order())
                .flat_map(|user| function[user].operands.iter().map(move |&operand| (operand, user)));
            operands.chain(bindings(function, cfg).map(|(param, argument)| (argument, param)))
        });
        let candidates = function.params().iter().copied().chain(instructions(function, cfg.order()));
        let mut pending: Vec<Value> = candidates.filter(|&value| is_source(value)).collect();
        let mut depends = table::<bool>(function);
        while let Some(value) = pending.pop() {
            if !std::mem::replace(&mut depends[value], true) {
                pending.extend(users.get(value));
            }
        }
        Dependence(depends)
    }

    pub fn includes(&self, value: Value) -> bool {
        self.0[value]
    }
}
