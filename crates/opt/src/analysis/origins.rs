//! Which parameter or variable each pointer comes from, through offsets, casts, selects and block parameters.

use cranelift_entity::SecondaryMap;
use lanewright_ir::{Cfg, Function, Global, Groups, Op, Slot, Value};

use super::{bindings, instructions, table};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// The function's parameter of this index.
    Param(u32),
    Slot(Slot),
    Global(Global),
    /// Several origins, a null pointer, or one that came out of memory, an integer, an aggregate or a call.
    Unknown,
}

pub struct Origins(SecondaryMap<Value, Option<Origin>>);

impl Origins {
    pub fn new(function: &Function, cfg: &Cfg) -> Origins {
        let is_pointer = |value: Value| function[value].ty.address_space().is_some();
        let params = function.params().iter().zip(0..).filter(|&(&param, _)| is_pointer(param));
        let mut pending: Vec<_> = params.map(|(&param, index)| (param, Origin::Param(index))).collect();
        let mut flows: Vec<_> = bindings(function, cfg).filter(|&(param, _)| is_pointer(param)).collect();
        for value in instructions(function, cfg.order()).filter(|&value| is_pointer(value)) {
            match (function[value].op, &function[value].operands[..]) {
                (Op::Offset | Op::CastSpace | Op::AssumeUniform | Op::FirstActive, &[pointer, ..]) => {
                    flows.push((value, pointer))
                }
                (Op::Select, &[_, a, b]) => flows.extend([(value, a), (value, b)]),
                (Op::SlotAddress(slot), _) => pending.push((value, Origin::Slot(slot))),
                (Op::GlobalAddress(global), _) => pending.push((value, Origin::Global(global))),
                _ => pending.push((value, Origin::Unknown)),
            }
        }
        let from_constants = flows.iter().filter(|&&(_, source)| function.as_constant(source).is_some());
        pending.extend(from_constants.map(|&(value, _)| (value, Origin::Unknown)));

        let derived = Groups::new(function.values.len(), || flows.iter().map(|&(value, source)| (source, value)));
        let mut origins = table::<Option<Origin>>(function);
        while let Some((value, origin)) = pending.pop() {
            let joined = if origins[value].is_none_or(|known| known == origin) { origin } else { Origin::Unknown };
            if origins[value].replace(joined) != Some(joined) {
                pending.extend(derived.get(value).iter().map(|&user| (user, joined)));
            }
        }
        Origins(origins)
    }

    pub fn of(&self, pointer: Value) -> Origin {
        self.0[pointer].unwrap_or(Origin::Unknown)
    }
}
