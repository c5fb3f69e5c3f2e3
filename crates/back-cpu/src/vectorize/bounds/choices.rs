//! Follows the pointers that lead into one of several objects, as when two buffers swap roles in a loop. Beside each
//! runs a number that says which.

use cranelift_entity::SecondaryMap;
use lanewright_ir::{Cfg, Function, Op, Type, Value};
use lanewright_opt::analysis::{Origin, Origins, bindings, instructions};
use lanewright_opt::rewrite_block;

/// The number of no object, and its bit in a set of them.
const UNTRACED: u32 = 63;

pub struct Choices {
    /// A bit for each object that a pointer of unknown origin may lead into.
    candidates: SecondaryMap<Value, u64>,
    numbers: SecondaryMap<Value, Option<Value>>,
}

impl Choices {
    /// The numbers that no check uses are dead code.
    pub fn trace(function: &mut Function, cfg: &Cfg, origins: &Origins, objects: &[Origin]) -> Choices {
        let place_of = |pointer: Value| {
            objects
                .iter()
                .take(UNTRACED as usize)
                .position(|&it| it == origins.of(pointer))
                .map_or(UNTRACED, |it| it as u32)
        };
        let is_open = |function: &Function, value: Value| {
            function[value].ty.address_space().is_some() && origins.of(value) == Origin::Unknown
        };
        let mut flows: Vec<(Value, Value)> = bindings(function, cfg).collect();
        flows.extend(
            instructions(function, cfg.order())
                .flat_map(|value| sources(function, value).iter().map(move |&it| (value, it))),
        );
        flows.retain(|&(value, _)| is_open(function, value));
        let mut is_derived = SecondaryMap::<Value, bool>::new();
        flows.iter().for_each(|&(value, _)| is_derived[value] = true);

        let (mut candidates, mut has_grown) = (SecondaryMap::<Value, u64>::new(), true);
        while std::mem::take(&mut has_grown) {
            for &(value, source) in &flows {
                let more = if is_derived[source] { candidates[source] } else { 1 << place_of(source) };
                has_grown |= more & !candidates[value] != 0;
                candidates[value] |= more;
            }
        }

        let mut numbers = SecondaryMap::<Value, Option<Value>>::new();
        let mut joined = SecondaryMap::<_, Vec<usize>>::new();
        let number_of = |function: &mut Function, numbers: &SecondaryMap<Value, Option<Value>>, pointer: Value| {
            numbers[pointer].unwrap_or_else(|| function.constant(Type::I32, place_of(pointer).into()))
        };
        for &block in cfg.order() {
            for (index, param) in
                function[block].params.clone().into_iter().enumerate().filter(|&(_, it)| is_derived[it])
            {
                numbers[param] = Some(function.add_param(block, Type::I32));
                joined[block].push(index);
            }
            rewrite_block(function, block, |builder, value| {
                if is_derived[value] {
                    let sources = sources(builder.function, value).to_vec();
                    let theirs: Vec<Value> =
                        sources.into_iter().map(|it| number_of(builder.function, &numbers, it)).collect();
                    numbers[value] = Some(match theirs[..] {
                        [a, b] => builder.emit(Op::Select, Type::I32, &[builder.function[value].operands[0], a, b]),
                        _ => theirs[0],
                    });
                }
                true
            });
        }
        for &block in cfg.order() {
            for side in 0..function[block].terminator.edges().len() {
                let edge = function[block].terminator.edges()[side].clone();
                for &index in &joined[edge.target] {
                    let number = number_of(function, &numbers, edge.args[index]);
                    function[block].terminator.edges_mut()[side].args.push(number);
                }
            }
        }
        Choices { candidates, numbers }
    }

    /// The pointer's number, and the indices of the objects that it may be. `None` unless all its sources are known.
    pub fn of(&self, pointer: Value) -> Option<(Value, Vec<usize>)> {
        let candidates = Some(self.candidates[pointer]).filter(|bits| bits >> UNTRACED == 0)?;
        Some((self.numbers[pointer]?, (0..UNTRACED as usize).filter(|index| candidates >> index & 1 == 1).collect()))
    }
}

fn sources(function: &Function, value: Value) -> &[Value] {
    match function[value].op {
        Op::Offset | Op::CastSpace | Op::AssumeUniform | Op::FirstActive => &function[value].operands[..1],
        Op::Select => &function[value].operands[1..],
        _ => &[],
    }
}
