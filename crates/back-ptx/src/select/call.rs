//! Parameters, calls and returns.

use lanewright_ir::{FunctionId, ParamKind, Type, Value};

use super::address::StateSpace;
use super::{Selector, stored_as};
use crate::code::{Class, Line, Operand};
use crate::entry::{function_name, parameter_name, passed_as};

impl Selector<'_, '_> {
    pub(super) fn receive_arguments(&mut self) {
        for (index, &param) in self.function.params().iter().enumerate() {
            let (ty, name) = (self.function[param].ty, Operand::name(parameter_name(self.function, index)));
            match self.function.kernel.as_ref().map(|kernel| kernel.params[index].kind) {
                Some(ParamKind::Bytes(_)) if self.unit.layout.is_passed_by_value(self.id, index) => {
                    self.forms[param] = self.variable(StateSpace::Param, name);
                }
                Some(ParamKind::Local { .. }) => {
                    let offset = self.compute(Class::Word, "ld.param.u32", [name.at(0)]);
                    // The host aligns it, and this tells ptxas so.
                    let offset =
                        self.compute(Class::Word, "and.b32", [offset, (-(crate::Entry::ALIGNMENT as i64)).into()]);
                    self.forms[param] = self.in_dynamic_memory(offset);
                }
                Some(_) => {
                    let value = self.compute(Class::of(ty), format!("ld.param.{}", stored_as(ty)), [name.at(0)]);
                    self.define(param, value);
                }
                None => self.receive(param, name),
            }
        }
    }

    fn receive(&mut self, value: Value, name: Operand) {
        let ty = self.function[value].ty;
        let class = if Class::of(ty) == Class::Long { Class::Long } else { Class::Word };
        let packed = self.compute(class, format!("ld.param.{}", passed_as(ty)), [name.at(0)]);
        let unpacked = self.unpack(ty, packed);
        self.define(value, unpacked);
    }

    pub(super) fn give_back(&mut self, result: Option<Value>) {
        if let Some(result) = result {
            let (ty, packed) = self.packed(result);
            self.perform(format!("st.param.{ty}"), [Operand::name("$$result").at(0), packed]);
        }
        self.perform("ret", []);
    }

    pub(super) fn call(&mut self, callee: FunctionId, call: Value) {
        let data = &self.function[call];
        let mut arguments: Vec<_> = data.operands.iter().map(|&argument| self.packed(argument)).collect();
        arguments.extend(self.unit.extras[callee].clone().into_iter().map(|extra| ("b64", self.extra(extra))));
        self.code.lines.push(Line::Text("{".into()));
        let mut names = Vec::new();
        for (ty, argument) in arguments {
            let name = names.push_mut(format!("$$argument{}", names.len()));
            self.code.lines.push(Line::Text(format!(".param .{ty} {name};")));
            self.perform(format!("st.param.{ty}"), [Operand::name(&**name).at(0), argument]);
        }
        let target = format!("{}, ({})", function_name(&self.unit.module.functions[callee], callee), names.join(", "));
        if data.ty == Type::Void {
            self.perform("call", [Operand::name(target)]);
        } else {
            self.code.lines.push(Line::Text(format!(".param .{} $$returned;", passed_as(data.ty))));
            self.perform("call", [Operand::name(format!("($$returned), {target}"))]);
            self.receive(call, Operand::name("$$returned"));
        }
        self.code.lines.push(Line::Text("}".into()));
    }

    fn packed(&mut self, value: Value) -> (&'static str, Operand) {
        let (ty, operand) = (self.function[value].ty, self.operand(value));
        (passed_as(ty), self.pack(ty, operand))
    }
}
