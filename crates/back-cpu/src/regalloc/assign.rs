//! Gives registers to the operands and the result of each instruction.

use cranelift_entity::{PrimaryMap, SecondaryMap, packed_option::PackedOption};
use smallvec::SmallVec;

use super::liveness::{Liveness, Position};
use super::{BlockCode, Class, Home, Instruction, Machine, Move, Place, Register, Step, members};
use crate::graph::{Graph, Label, Node};

/// What the registers hold at one point. A live value that is in none is in its slot.
#[derive(Clone)]
pub struct State {
    values: [PackedOption<Node>; 64],
    pub occupied: u64,
    /// The registers whose value is not also in its slot or home.
    pub dirty: u64,
}

impl State {
    pub fn empty() -> State {
        State { values: [PackedOption::default(); 64], occupied: 0, dirty: 0 }
    }

    pub fn put(&mut self, register: Register, node: Node, dirty: bool) {
        self.values[usize::from(register)] = node.into();
        self.occupied |= 1 << register;
        self.dirty = self.dirty & !(1 << register) | u64::from(dirty) << register;
    }

    pub fn free(&mut self, register: Register) {
        self.values[usize::from(register)] = None.into();
        self.occupied &= !(1 << register);
        self.dirty &= !(1 << register);
    }

    pub fn is_dirty(&self, register: Register) -> bool {
        self.dirty >> register & 1 == 1
    }

    pub fn find(&self, node: Node) -> Option<Register> {
        self.values.iter().position(|&value| value == node.into()).map(|register| register as Register)
    }

    /// The occupied ones among `registers`, with their values.
    pub fn held(&self, registers: u64) -> impl Iterator<Item = (Register, Node)> + '_ {
        members(self.occupied & registers).map(|register| (register, self.values[usize::from(register)].unwrap()))
    }
}

pub struct Assigner<'a, O: Instruction> {
    pub graph: &'a Graph<O>,
    pub machine: &'a Machine,
    pub liveness: &'a Liveness,
    pub entry_states: PrimaryMap<Label, State>,
    pub exit_states: PrimaryMap<Label, State>,
    /// The register that a parameter has, or that one of its arguments had.
    pub preferred: SecondaryMap<Node, Option<Register>>,
    /// The parameter that a value flows into.
    destination: SecondaryMap<Node, PackedOption<Node>>,
    /// Where each value last was. It is still there if the state agrees.
    last_register: SecondaryMap<Node, Register>,
    /// The registers of the current loop's parameters, which others take last.
    reserved: u64,
    state: State,
    steps: Vec<Step>,
    block: Label,
    position: Position,
}

impl<'a, O: Instruction> Assigner<'a, O> {
    pub fn new(graph: &'a Graph<O>, machine: &'a Machine, liveness: &'a Liveness) -> Self {
        Assigner {
            graph,
            machine,
            liveness,
            entry_states: PrimaryMap::with_capacity(graph.blocks.len()),
            exit_states: PrimaryMap::with_capacity(graph.blocks.len()),
            preferred: SecondaryMap::with_capacity(graph.nodes.len()),
            destination: destinations(graph, liveness),
            last_register: SecondaryMap::with_capacity(graph.nodes.len()),
            reserved: 0,
            state: State::empty(),
            steps: Vec::new(),
            block: Label::from_u32(0),
            position: 0,
        }
    }

    pub fn run(mut self) -> PrimaryMap<Label, BlockCode> {
        let mut code: PrimaryMap<Label, BlockCode> =
            self.graph.blocks.keys().map(|label| self.assign_block(label)).collect();
        for (label, block) in &self.graph.blocks {
            for index in 0..block.exit.edges().len() {
                code[label].edge_moves[index] = self.edge_moves((label, index));
            }
        }
        code
    }

    fn assign_block(&mut self, label: Label) -> BlockCode {
        let graph = self.graph;
        (self.block, self.position) = (label, self.liveness.span[label].start);
        self.state = self.entry_state(label);
        self.entry_states.push(self.state.clone());
        for (register, node) in self.state.held(u64::MAX) {
            self.last_register[node] = register;
            if graph[node].block == label && graph[node].op == O::PARAM {
                self.preferred[node] = Some(register);
            }
        }
        let loop_params = graph[label].innermost.map_or(&[][..], |id| &graph[graph.loops[id].header].params);
        self.reserved = loop_params.iter().filter_map(|&param| self.preferred[param]).fold(0, |set, r| set | 1 << r);
        self.steps.reserve(graph[label].nodes.len());
        for &node in &graph[label].nodes {
            self.position += 1;
            self.assign_instruction(node);
        }
        self.exit_states.push(self.state.clone());
        BlockCode { steps: std::mem::take(&mut self.steps), edge_moves: Default::default() }
    }

    fn register_of(&self, node: Node) -> Option<Register> {
        let register = self.last_register[node];
        match self.graph[node].op.home() {
            Some(Home::Register(fixed)) => Some(fixed),
            Some(Home::Anywhere) => Some(self.machine.scratch[self.graph[node].ty as usize]),
            _ => (self.state.values[usize::from(register)] == node.into()).then_some(register),
        }
    }

    /// Where a value is when it is in no register.
    pub fn memory_of(&self, node: Node) -> Place {
        if self.graph.is_leaf(node) { Place::Home(node) } else { Place::Slot(node.as_u32()) }
    }

    fn assign_instruction(&mut self, node: Node) {
        let data = &self.graph[node];
        let constraints = data.op.constraints(data.args.len());
        let (operands, in_use) = self.fetch_operands(&data.args, constraints.memory);
        let registers_of = |set: u8| {
            members(set.into()).fold(0u64, |registers, index| match operands.get(usize::from(index)) {
                Some(&Place::Register(register)) => registers | 1 << register,
                _ => registers,
            })
        };
        let dying = registers_of(self.liveness.dying[node]);
        let reusable = dying & !registers_of(constraints.late);
        members(reusable).for_each(|register| self.state.free(register));
        let result = (data.ty != Class::None).then(|| {
            let destination = self.destination[node].expand();
            let preferred = destination.and_then(|param| self.preferred[param]).map_or(0, |register| 1 << register);
            let register = self.take_register(data.ty, in_use & !reusable, [preferred, registers_of(constraints.tied)]);
            if let Some(param) = destination {
                self.preferred[param].get_or_insert(register);
            }
            register
        });
        members(dying).for_each(|register| self.state.free(register));
        if let Some(register) = result.filter(|_| !self.liveness.uses(node).is_empty()) {
            self.hold(register, node, true);
        }
        self.steps.push(Step::Run { node, result, operands });
    }

    /// Brings all operands into registers, but for one that may stay in memory. Gives their places and registers.
    fn fetch_operands(&mut self, args: &[Node], may_stay: u8) -> (SmallVec<[Place; 5]>, u64) {
        let mut in_use =
            args.iter().filter_map(|&arg| self.register_of(arg)).fold(0, |set, register| set | 1 << register);
        let stays = (0..args.len()).rev().find(|&index| {
            let arg = args[index];
            may_stay >> index & 1 == 1
                && self.register_of(arg).is_none()
                && self.graph[arg].op.home() != Some(Home::Immediate)
                && args.iter().filter(|&&other| other == arg).count() == 1
        });
        let mut places = SmallVec::new();
        for (index, &arg) in args.iter().enumerate() {
            places.push(match self.register_of(arg) {
                Some(register) => Place::Register(register),
                None if stays == Some(index) => self.memory_of(arg),
                None => {
                    let class = self.graph[arg].ty;
                    let register = self.take_register(class, in_use, [0, 0]);
                    self.steps.push(Step::Move(Move {
                        class,
                        from: self.memory_of(arg),
                        to: Place::Register(register),
                    }));
                    self.hold(register, arg, false);
                    in_use |= 1 << register;
                    Place::Register(register)
                }
            });
        }
        (places, in_use)
    }

    fn hold(&mut self, register: Register, node: Node, dirty: bool) {
        self.state.put(register, node, dirty);
        self.last_register[node] = register;
    }

    /// A free register outside `excluded`, from the first of `wishes` that has one. Evicts a value if none is free.
    fn take_register(&mut self, class: Class, excluded: u64, wishes: [u64; 2]) -> Register {
        let candidates = self.machine.allocatable[class as usize] & !excluded;
        let free = candidates & !self.state.occupied;
        if let Some(set) = wishes.into_iter().chain([!self.reserved, !0]).map(|wish| wish & free).find(|&set| set != 0)
        {
            return set.trailing_zeros() as Register;
        }
        // A value that need not be stored is the cheaper one to lose.
        let loss = |&(register, node): &(Register, Node)| {
            u64::from(self.distance_to_use(node, self.block, self.position))
                << u32::from(!self.state.is_dirty(register))
        };
        let (register, victim) = self.state.held(candidates).max_by_key(loss).expect("more registers than operands");
        if self.state.is_dirty(register) {
            self.steps.push(Step::Move(Move { class, from: Place::Register(register), to: self.memory_of(victim) }));
        }
        self.state.free(register);
        register
    }

    /// How far it is to the next use that matters. Leaving the innermost loop counts as very far.
    pub fn distance_to_use(&self, node: Node, block: Label, position: Position) -> u32 {
        const BEYOND_LOOP: u32 = 1 << 28;
        let (graph, uses) = (self.graph, self.liveness.uses(node));
        let matters = |&&(_, label): &&(Position, Label)| label == block || !graph[label].cold;
        let next_from = |from: Position| {
            uses[uses.partition_point(|&(at, _)| at < from)..].iter().take(8).find(matters).map(|&(at, _)| at)
        };
        let ahead = next_from(position);
        let Some(data) = graph[block].innermost.map(|id| graph.loops[id]) else {
            return ahead.map_or(2 * BEYOND_LOOP, |at| at - position);
        };
        let (start, end) = (self.liveness.span[data.header].start, self.liveness.span[data.last].end);
        let next_trip = || next_from(start).filter(|&at| at < end && graph[node].block < data.header);
        match ahead {
            Some(at) if at < end => at - position,
            _ => next_trip()
                .map(|at| end - position + at - start)
                .or(ahead.map(|at| BEYOND_LOOP + at))
                .unwrap_or(2 * BEYOND_LOOP),
        }
    }
}

/// The parameter that each value flows into, directly or through instructions that overwrite it.
fn destinations<O: Instruction>(graph: &Graph<O>, liveness: &Liveness) -> SecondaryMap<Node, PackedOption<Node>> {
    let mut destination = SecondaryMap::<Node, PackedOption<Node>>::with_capacity(graph.nodes.len());
    for (label, block) in graph.blocks.iter().rev() {
        for edge in block.exit.edges() {
            for (&arg, &param) in edge.args.iter().zip(&graph[edge.target].params) {
                if edge.target <= label {
                    destination[arg] = param.into();
                } else if destination[arg].is_none() {
                    destination[arg] = destination[param].expand().unwrap_or(param).into();
                }
            }
        }
        for &node in block.nodes.iter().rev() {
            let args = &graph[node].args;
            let overwritten = graph[node].op.constraints(args.len()).tied & liveness.dying[node];
            if overwritten.count_ones() == 1 && destination[args[overwritten.ilog2() as usize]].is_none() {
                destination[args[overwritten.ilog2() as usize]] = destination[node];
            }
        }
    }
    destination
}
