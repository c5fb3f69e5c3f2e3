//! Builds SSA form from reads and writes of variables, with block parameters at iterated dominance frontiers
//! (Cytron and others, 1991). Only the parameters that some read needs are added.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use lanewright_ir::{Block, Cfg, Dominators, Function, Groups, Location, Op, Type, Value};

use super::Substitution;
use crate::analysis::{Analyses, defining_blocks, table};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Variable(u32);
entity_impl!(Variable, "variable");

#[derive(Clone, Copy)]
enum Event {
    /// The value stands for what the variable holds, and will be replaced.
    Read(Variable, Value),
    Write(Variable, Value),
}

/// Within a block, reads and writes must be noted in their order.
#[derive(Default)]
pub struct Variables {
    types: PrimaryMap<Variable, Type>,
    events: Vec<(Block, Event)>,
}

impl Variables {
    pub fn declare(&mut self, ty: Type) -> Variable {
        self.types.push(ty)
    }

    pub fn is_empty(&self) -> bool {
        self.types.is_empty()
    }

    /// Every use of `stand_in`, which no block may list, will get the variable's value at this point.
    pub fn read(&mut self, block: Block, variable: Variable, stand_in: Value) {
        self.events.push((block, Event::Read(variable, stand_in)));
    }

    /// Like [`Self::read`], with a new stand-in.
    pub fn read_new(&mut self, function: &mut Function, block: Block, variable: Variable) -> Value {
        let stand_in = function.add_value(Op::Param, self.types[variable], &[], Location::UNKNOWN);
        self.read(block, variable, stand_in);
        stand_in
    }

    pub fn write(&mut self, block: Block, variable: Variable, value: Value) {
        self.events.push((block, Event::Write(variable, value)));
    }

    /// Replaces the stand-ins, and applies `substitution` in the same sweep.
    pub fn resolve(self, function: &mut Function, analyses: &Analyses, mut substitution: Substitution) {
        let (cfg, dominators) = (analyses.cfg(function), analyses.dominators(function));
        let events = Groups::new(function.blocks.len(), || self.events.iter().copied());
        let params = self.place_params(function, cfg, dominators, &events);
        let incoming = self.rename(function, dominators, &events, &params, &mut substitution);

        let mut is_needed = table::<bool>(function);
        let reads = self
            .events
            .iter()
            .filter_map(|&(_, event)| if let Event::Read(_, value) = event { Some(value) } else { None });
        let mut pending: Vec<Value> = reads.collect();
        while let Some(value) = pending.pop() {
            let value = substitution.resolve(value);
            if !std::mem::replace(&mut is_needed[value], true) {
                pending.extend(incoming.get(value).iter().map(|&(_, _, argument)| argument));
            }
        }
        for &block in cfg.order() {
            for &(_, param) in params.get(block).iter().filter(|&&(_, param)| is_needed[param]) {
                function[block].params.push(param);
                for &(from, edge, argument) in incoming.get(param) {
                    function[from].terminator.edges_mut()[usize::from(edge)].args.push(argument);
                }
            }
        }
        substitution.apply(function);
    }

    /// The parameters that each block may need. No block lists them yet.
    fn place_params(
        &self,
        function: &mut Function,
        cfg: &Cfg,
        dominators: &Dominators,
        events: &Groups<Block, Event>,
    ) -> Groups<Block, (Variable, Value)> {
        // The blocks that write each variable, and those that read it without having written it.
        let (mut writers, mut readers) = (Vec::new(), Vec::new());
        let mut last_writer = SecondaryMap::<Variable, PackedOption<Block>>::with_capacity(self.types.len());
        for (block, event) in
            cfg.order().iter().flat_map(|&block| events.get(block).iter().map(move |&event| (block, event)))
        {
            match event {
                Event::Read(variable, _) | Event::Write(variable, _) if last_writer[variable] == block.into() => {}
                Event::Read(variable, _) => readers.push((variable, block)),
                Event::Write(variable, _) => {
                    last_writer[variable] = block.into();
                    writers.push((variable, block));
                }
            }
        }
        let [writers, readers] =
            [writers, readers].map(|pairs| Groups::new(self.types.len(), || pairs.iter().copied()));

        let frontiers = frontiers(function, cfg, dominators);
        let mut placed = SecondaryMap::<Block, PackedOption<Variable>>::with_capacity(function.blocks.len());
        let (mut params, mut pending) = (Vec::new(), Vec::new());
        for (variable, &ty) in self.types.iter().filter(|&(variable, _)| !readers.get(variable).is_empty()) {
            // Where the first write dominates all reads, the variable is dead outside the blocks below it.
            let Some(&first) = writers.get(variable).first() else { continue };
            let is_below = |block: Block| block != first && dominators.dominates(first, block);
            let is_scoped = readers.get(variable).iter().all(|&reader| is_below(reader));
            pending.extend(writers.get(variable));
            while let Some(block) = pending.pop() {
                for &join in frontiers.get(block) {
                    if placed[join] != variable.into() && (!is_scoped || is_below(join)) {
                        placed[join] = variable.into();
                        params.push((join, (variable, function.add_value(Op::Param, ty, &[], Location::UNKNOWN))));
                        pending.push(join);
                    }
                }
            }
        }
        Groups::new(function.blocks.len(), || params.iter().copied())
    }

    /// Finds what each read sees, and gives what each edge (a block, and which of its edges) passes to each parameter.
    fn rename(
        &self,
        function: &mut Function,
        dominators: &Dominators,
        events: &Groups<Block, Event>,
        params: &Groups<Block, (Variable, Value)>,
        substitution: &mut Substitution,
    ) -> Groups<Value, (Block, u8, Value)> {
        let mut current = SecondaryMap::<Variable, Option<Value>>::with_capacity(self.types.len());
        let mut undo: Vec<(Block, Variable, Option<Value>)> = Vec::with_capacity(self.events.len());
        let mut incoming = Vec::new();
        for block in dominators.preorder() {
            while let Some((_, variable, earlier)) = undo.pop_if(|(writer, ..)| !dominators.dominates(*writer, block)) {
                current[variable] = earlier;
            }
            let arrivals = params.get(block).iter().map(|&(variable, param)| Event::Write(variable, param));
            for event in arrivals.chain(events.get(block).iter().copied()) {
                match event {
                    Event::Write(variable, value) => undo.push((block, variable, current[variable].replace(value))),
                    Event::Read(variable, stand_in) => {
                        substitution.replace(
                            stand_in,
                            current[variable].unwrap_or_else(|| function.undef(self.types[variable])),
                        );
                    }
                }
            }
            for edge in 0..function[block].terminator.edges().len() {
                for &(variable, param) in params.get(function[block].terminator.edges()[edge].target) {
                    let argument = current[variable].unwrap_or_else(|| function.undef(self.types[variable]));
                    incoming.push((param, (block, edge as u8, argument)));
                }
            }
        }
        Groups::new(function.values.len(), || incoming.iter().copied())
    }
}

/// For each block, the joins where its dominance ends.
fn frontiers(function: &Function, cfg: &Cfg, dominators: &Dominators) -> Groups<Block, Block> {
    let mut latest = SecondaryMap::<Block, PackedOption<Block>>::with_capacity(function.blocks.len());
    let mut pairs = Vec::new();
    for &join in cfg.order() {
        for &predecessor in cfg.predecessors(join) {
            let mut runner = Some(predecessor);
            while let Some(block) =
                runner.filter(|&block| runner != dominators.parent(join) && latest[block] != join.into())
            {
                latest[block] = join.into();
                pairs.push((block, join));
                runner = dominators.parent(block);
            }
        }
    }
    Groups::new(function.blocks.len(), || pairs.iter().copied())
}

/// Restores SSA form after blocks were copied or edges moved. `versions` pairs a value with itself and with each of
/// its copies. Every use of the value outside its own block then gets the version that was computed last.
pub fn repair_ssa(function: &mut Function, analyses: &Analyses, versions: &[(Value, Value)]) {
    let mut variables = Variables::default();
    let mut variable_of = table::<Option<Variable>>(function);
    for &(original, _) in versions {
        variable_of[original].get_or_insert_with(|| variables.declare(function[original].ty));
    }
    repair_ssa_through(function, analyses, versions, variables, &variable_of);
}

/// Like [`repair_ssa`], with a variable given for each value. Values that are never live together may share one.
pub fn repair_ssa_through(
    function: &mut Function,
    analyses: &Analyses,
    versions: &[(Value, Value)],
    mut variables: Variables,
    variable_of: &SecondaryMap<Value, Option<Variable>>,
) {
    let cfg = analyses.cfg(function);
    let homes = defining_blocks(function, cfg);
    for &block in cfg.order() {
        let mut reach = |function: &mut Function, value: Value| match variable_of[value] {
            Some(variable) if homes[value] != Some(block) => variables.read_new(function, block, variable),
            _ => value,
        };
        for index in 0..function[block].instructions.len() {
            let user = function[block].instructions[index];
            for position in 0..function[user].operands.len() {
                function[user].operands[position] = reach(function, function[user].operands[position]);
            }
        }
        let mut terminator = std::mem::take(&mut function[block].terminator);
        terminator.uses_mut().for_each(|value| *value = reach(function, *value));
        function[block].terminator = terminator;
    }
    for &(original, version) in versions {
        if let (Some(variable), Some(home)) = (variable_of[original], homes[version]) {
            variables.write(home, variable, version);
        }
    }
    variables.resolve(function, analyses, Substitution::default());
}
