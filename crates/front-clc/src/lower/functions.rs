//! Signatures, parameters and calls.

use cranelift_entity::SecondaryMap;
use lanewright_ir::{
    self as ir, AddressSpace, Block, Builder, Cfg, Kernel, Linkage, Location, Module, Op, Terminator, Value,
};
use rustc_hash::FxHashMap;

use super::places::Place;
use super::{Instance, Unit};
use crate::context::{Fault, Purpose};
use crate::emitter::{Emitter, Parts, Provided};
use crate::source::Position;
use crate::tree::{ExprId, FunctionId, Label, LaunchAttributes, Program, VariableId};
use crate::types::Type;

/// The state of lowering one function.
pub(super) struct Lowering<'a, 'u> {
    pub unit: &'a mut Unit<'u>,
    pub program: &'u Program,
    pub emitter: Emitter<'a>,
    pub variables: FxHashMap<VariableId, Place>,
    pub labels: SecondaryMap<Label, Option<Block>>,
    /// Where a structure that is returned goes.
    pub result: Option<Place>,
    /// What `OldValue` and `Operand` stand for.
    pub update: Option<(Value, Value)>,
    /// Calls that could not be made. Like other compilers, we forgive one that a constant condition rules out.
    impossible_calls: Vec<(Block, Fault)>,
}

pub(super) fn declare(unit: &Unit, instance: Instance, name: String, linkage: Linkage) -> ir::Function {
    let program = unit.program;
    let function = &program.functions[instance.id];
    let parameter_type = |&ty: &Type| match is_passed_as_bytes(instance, ty) {
        true => ir::Type::Pointer(AddressSpace::Constant),
        false => program.types.ir(ty),
    };
    let result_address = Some(&function.result).filter(|result| result.is_aggregate());
    let parameters: Vec<ir::Type> =
        result_address.into_iter().chain(&function.parameter_types).map(parameter_type).collect();
    let result = if result_address.is_some() { ir::Type::Void } else { program.types.ir(function.result) };
    let mut declared = ir::Function::new(name, &parameters, result);
    declared.linkage = linkage;
    declared.inlining = function.inlining;
    declared.kernel = function.definition.as_ref().filter(|_| instance.is_launched).map(|definition| Kernel {
        allows_short_groups: unit.context.options.allows_short_groups(),
        attributes: spell(unit, function.launch),
        params: definition.kernel_parameters.clone(),
        required_group_size: function.launch.group_size,
        required_sub_group_size: function.launch.sub_group_size,
    });
    declared
}

/// A kernel's attributes, parted by spaces.
fn spell(unit: &Unit, attributes: LaunchAttributes) -> String {
    let spelled = [
        attributes.group_size.map(|[x, y, z]| format!("reqd_work_group_size({x},{y},{z})")),
        attributes.group_size_hint.map(|[x, y, z]| format!("work_group_size_hint({x},{y},{z})")),
        attributes.type_hint.map(|ty| format!("vec_type_hint({})", unit.program.types.describe(ty, unit.context))),
        attributes.sub_group_size.map(|size| format!("intel_reqd_sub_group_size({size})")),
    ];
    spelled.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

fn is_passed_as_bytes(instance: Instance, ty: Type) -> bool {
    instance.is_launched && (ty.is_vector() || ty.is_aggregate())
}

pub(super) fn define(
    unit: &mut Unit,
    module: &mut Module,
    provided: &mut Provided,
    instance: Instance,
    handle: ir::FunctionId,
) {
    let mut function = module.functions[handle].clone();
    let math = unit.context.options.math;
    let emitter = Emitter { builder: Builder::new(&mut function, ir::Function::ENTRY), module, provided, math };
    let mut lowering = Lowering {
        program: unit.program,
        unit,
        emitter,
        variables: FxHashMap::default(),
        labels: SecondaryMap::new(),
        result: None,
        update: None,
        impossible_calls: Vec::new(),
    };
    lowering.body(instance);
    lowering.report_impossible_calls();
    module.functions[handle] = function;
}

impl Lowering<'_, '_> {
    fn body(&mut self, instance: Instance) {
        let function = &self.program.functions[instance.id];
        let Some(definition) = &function.definition else { return };
        self.locate(function.position);
        let mut values = self.emitter.function.params().to_vec().into_iter();
        if function.result.is_aggregate() {
            self.result = values.next().map(|address| self.natural_place(address, function.result));
        }
        for (&variable, value) in definition.parameters.iter().zip(values) {
            self.receive(variable, value, instance);
        }
        self.statement(definition.body);
        let result = self.emitter.function.result;
        let value = (result != ir::Type::Void).then(|| self.emitter.function.undef(result));
        self.emitter.terminate(Terminator::Return(value));
    }

    fn report_impossible_calls(&mut self) {
        if self.unit.fault.is_none() && !self.impossible_calls.is_empty() {
            let cfg = Cfg::new(self.emitter.function);
            let reached = self.impossible_calls.drain(..).find(|&(block, _)| cfg.is_reachable(block));
            self.unit.fault = reached.map(|(_, fault)| fault);
        }
    }

    fn receive(&mut self, id: VariableId, value: Value, instance: Instance) {
        let variable = &self.program.variables[id];
        let ty = variable.ty.ty;
        let is_bytes = is_passed_as_bytes(instance, ty);
        if !is_bytes && !ty.is_aggregate() {
            let place = self.variable(id, variable.position);
            return self.store(place, value);
        }
        let given = self.natural_place(value, ty);
        // The host's bytes are shared by every work-item, so only a parameter that may change needs a copy.
        if is_bytes && variable.may_change {
            let place = self.variable(id, variable.position);
            self.copy(place, given, ty);
        } else {
            self.variables.insert(id, given);
        }
    }

    /// The result is the address of a structure if the function returns one.
    pub(super) fn call(&mut self, id: FunctionId, arguments: &[ExprId], position: Position) -> Option<Value> {
        let result = self.program.functions[id].result;
        let result_address = result.is_aggregate().then(|| self.temporary(result).address);
        let mut operands: Parts = result_address.into_iter().collect();
        for &argument in arguments {
            let is_aggregate = self.program[argument].ty.is_aggregate();
            operands.push(if is_aggregate { self.copy_to_temporary(argument).address } else { self.value(argument) });
        }
        let has_result = result != Type::Void;
        if let Some(fault) = self.unit.obstacle(id, position) {
            self.impossible_calls.push((self.emitter.block, fault));
            return has_result.then(|| self.emitter.function.undef(self.program.types.ir(result)));
        }
        let callee = self.unit.function(self.emitter.module, Instance { id, is_launched: false });
        let result_type = self.emitter.module.functions[callee].result;
        self.locate(position);
        let call = self.emitter.emit(Op::Call(callee), result_type, &operands);
        has_result.then(|| result_address.unwrap_or(call))
    }

    /// Gives the instructions that follow this place in the source.
    pub(super) fn locate(&mut self, position: Position) {
        self.emitter.location = match self.unit.context.purpose {
            Purpose::Kernels | Purpose::Object => self.unit.context.sources.location(position),
            Purpose::Library => Location::UNKNOWN,
        };
    }
}
