//! The source's names for values. A variable is gone once it is promoted, but what was stored in it keeps its location
//! through every pass, and so can be recognized.

use cranelift_entity::SecondaryMap;
use lanewright_ir::{Cfg, Function, Location, Module, Op, Type, Value};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct SourceNames(FxHashMap<(Location, Type), String>);

impl SourceNames {
    /// From a module that no pass has changed.
    pub fn of(module: &Module) -> SourceNames {
        let mut names = FxHashMap::default();
        for function in module.functions.values() {
            for store in function.values.values().filter(|data| matches!(data.op, Op::Store(_))) {
                let (address, stored) = (&function[store.operands[0]], &function[store.operands[1]]);
                if let Op::SlotAddress(slot) = address.op
                    && stored.location.is_known()
                    && !function.slots[slot].name.is_empty()
                {
                    let scalar = if let Type::Vector(number, _) = stored.ty { number.into() } else { stored.ty };
                    names.entry((stored.location, scalar)).or_insert_with(|| function.slots[slot].name.clone());
                }
            }
        }
        SourceNames(names)
    }

    /// A value gets a name unless it is only a step toward another of the same place. A block's parameter is named after
    /// what it is given.
    pub fn for_values<'a>(&'a self, function: &'a Function, cfg: &Cfg) -> SecondaryMap<Value, Option<&'a str>> {
        let mut names = SecondaryMap::<Value, Option<&str>>::new();
        let mut has_other_use = SecondaryMap::<Value, bool>::new();
        for &block in cfg.order() {
            for data in function[block].instructions.iter().map(|&value| &function[value]) {
                let elsewhere = data.operands.iter().filter(|&&operand| function[operand].location != data.location);
                elsewhere.for_each(|&operand| has_other_use[operand] = true);
            }
            function[block].terminator.uses().for_each(|value| has_other_use[value] = true);
        }
        for &value in cfg.order().iter().flat_map(|&block| &function[block].instructions) {
            let data = &function[value];
            names[value] = self.0.get(&(data.location, data.ty)).filter(|_| has_other_use[value]).map(String::as_str);
        }
        // A name spreads through selections and parameters, which only the parameters keep. Backward too, since an
        // outer loop's variable is given an inner loop's.
        let mut spread = names.clone();
        for &block in cfg.order().iter().chain(cfg.order().iter().rev()).chain(cfg.order()) {
            for &value in function[block].instructions.iter().filter(|&&value| function[value].op == Op::Select) {
                spread[value] = spread[value].or(function[value].operands[1..].iter().find_map(|&arm| spread[arm]));
            }
            for edge in function[block].terminator.edges() {
                for (&param, &argument) in function[edge.target].params.iter().zip(&edge.args) {
                    spread[param] = spread[param].or(spread[argument]);
                    names[param] = spread[param];
                }
            }
        }
        for (&param, record) in function.params().iter().zip(function.kernel.iter().flat_map(|kernel| &kernel.params)) {
            names[param] = Some(&record.name);
        }
        names
    }
}
