//! Calls of device functions and of closures.

use std::rc::Rc;

use lanewright_ir::{self as ir, AddressSpace, Function, FunctionId, Inlining, Linkage, Op, Terminator};

use super::places::Purpose;
use super::{Body, Lowered, Lowerer, Stop, Typed, methods, reached};
use crate::tree::{self, Call, Inline, Role, Style};
use crate::types::{Leaf, RecordKind};
use crate::{Define, Definition, Fact, Type};

/// How deeply calls may nest. Only this ends a recursion that passes a closure on.
const MAX_DEPTH: usize = 256;
/// How many values a function may have before a further call is refused.
const MAX_VALUES: usize = 2_000_000;

impl Lowerer {
    pub(super) fn call(&mut self, call: &'static Call) -> Lowered<Typed> {
        let is_inherent = match call.style {
            Style::Free(_) => false,
            Style::Associated(probe) | Style::Method(probe) => matches!(self.fact(probe), Fact::IsPrimitive),
        };
        let device = self.user_operator(call.callee).or_else(|| self.user_operator(call.operator?));
        let wants_mutable = |this: &mut Self, define| {
            this.definition(define).function.params.first().is_some_and(|param| param.role == Role::MutableReceiver)
        };
        let (receiver, others) = match (call.style, call.arguments.split_first()) {
            (Style::Method(_), Some((first, others))) => {
                let is_mutable = device.map_or(methods::mutates(call.name), |define| wants_mutable(self, define));
                let is_constant = matches!(first.1, tree::Kind::Constant(_));
                (
                    Some(
                        self.place(first, if is_mutable && !is_constant { Purpose::Mutate } else { Purpose::Borrow })?,
                    ),
                    others,
                )
            }
            _ => (None, call.arguments),
        };
        let Some(receiver) = receiver else {
            let arguments = self.values(others)?;
            if (is_inherent || device.is_none())
                && let Some(result) = self.standard_function(call, &arguments)?
            {
                return Ok(result);
            }
            let define = device.ok_or_else(|| self.unknown_function(call.name, arguments.first().map(|it| &it.ty)))?;
            return self.call_device(define, arguments);
        };
        let mut arguments = None;
        if is_inherent || device.is_none() {
            // A number is read before the arguments are, which may change it.
            let mut subject = self.peel(receiver.clone())?;
            if subject.ty.scalar().is_some() && receiver.ty.depth() < 2 {
                let value = self.load(&subject);
                subject = self.keep("", &value);
            } else {
                subject = receiver.clone();
            }
            let values = arguments.insert(self.values(others)?);
            if let Some(result) = self.standard_method(call, subject, values)? {
                return Ok(result);
            }
        }
        let define = device.ok_or_else(|| self.unknown_function(call.name, Some(&receiver.ty)))?;
        let definition = self.definition(define);
        let depth = declared(&definition, 0).map_or(receiver.ty.depth(), Type::depth);
        let mut values = vec![match depth.checked_sub(1) {
            Some(inner) if receiver.ty.depth() < depth => {
                let place = self.peel_to(receiver, inner)?;
                self.borrow(&place)
            }
            _ => {
                let place = self.peel_to(receiver, depth)?;
                self.load(&place)
            }
        }];
        values.extend(arguments.map_or_else(|| self.values(others), Ok)?);
        self.call_device(define, values)
    }

    fn unknown_function(&self, name: &str, subject: Option<&Type>) -> Stop {
        let subject = subject.map(|ty| format!(" for `{ty}`")).unwrap_or_default();
        self.error(format!(
            "only the host has `{name}`{subject}; if it is yours, put `#[lanewright::device]` on it or its `impl` block"
        ))
    }

    fn definition(&mut self, define: Define) -> Rc<Definition> {
        self.definitions.entry(define as usize).or_insert_with(|| Rc::new(define())).clone()
    }

    pub(super) fn call_device(&mut self, define: Define, mut arguments: Vec<Typed>) -> Lowered<Typed> {
        let (definition, identity) = (self.definition(define), define as usize);
        let function = definition.function;
        // A closure's body is lowered within the function that calls it, and may call that function in turn.
        let takes_closure = arguments.iter().any(|it| it.ty.contains(&|ty| matches!(ty, Type::Closure(_))));
        if (self.active.contains(&identity) && !takes_closure) || self.active.len() >= MAX_DEPTH {
            let name = function.name;
            return Err(self.error(format!(
                "`{name}` calls itself, or calls nest more than {MAX_DEPTH} deep; a kernel has no stack, so write a loop"
            )));
        }
        if self.body.function.values.len() > MAX_VALUES {
            return Err(
                self.error(format!("the kernel has more than {MAX_VALUES} operations once its calls are expanded"))
            );
        }
        for (index, argument) in arguments.iter_mut().enumerate() {
            if let Some(ty) = declared(&definition, index) {
                *argument = self.coerce(argument.clone(), ty)?;
            }
        }
        let result = if let Fact::Type(ty) = &definition.facts[function.result] { Some(ty) } else { None };
        let is_expanded = function.inline == Inline::TrackingCaller
            || takes_closure
            // Each call that asks for shared memory gets its own.
            || arguments.iter().any(|it| it.ty.contains(&|ty| ty.kind() == Some(&RecordKind::Struct(super::kernel::GROUP))))
            // A reference may lead to a temporary that rustc promotes to a constant, which must outlive the call.
            || result.is_none_or(|ty| ty.contains(&|ty| ty.target().is_some()));
        self.active.push(identity);
        let outcome =
            if is_expanded { self.expand(definition, &arguments) } else { self.call_instance(define, &arguments) };
        self.active.pop();
        outcome
    }

    /// Lowers a function's body here.
    pub(super) fn expand(&mut self, definition: Rc<Definition>, arguments: &[Typed]) -> Lowered<Typed> {
        let (function, frame) = (definition.function, self.add_frame(definition));
        self.in_frame(frame, |this| {
            this.at(function.at, |this| {
                let value = this.returning(|this| {
                    function
                        .params
                        .iter()
                        .zip(arguments)
                        .try_for_each(|(it, value)| this.bind_pattern(&it.pattern, value))?;
                    this.value(&function.body)
                })?;
                this.type_if_known(function.result).map_or(Ok(value.clone()), |ty| this.coerce(value, &ty))
            })
        })
    }

    fn in_frame<T>(&mut self, frame: usize, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.frame, frame);
        let result = work(self);
        self.frame = outer;
        result
    }

    fn call_instance(&mut self, define: Define, arguments: &[Typed]) -> Lowered<Typed> {
        let key = (define as usize, arguments.iter().map(|argument| argument.ty.clone()).collect::<Vec<_>>());
        let (callee, result) = match self.instances.get(&key) {
            Some(known) => known.clone(),
            None => {
                let definition = self.definition(define);
                let instance = self.instantiate(definition, &key.1)?;
                self.instances.entry(key).or_insert(instance).clone()
            }
        };
        let mut operands: Vec<_> = arguments.iter().flat_map(|argument| &argument.leaves).copied().collect();
        let out = result.as_ref().filter(|ty| needs_memory(ty)).map(|ty| self.temporary("", ty.clone()));
        operands.extend(out.as_ref().map(|place| place.pointer));
        let returned = self.emit(Op::Call(callee), self.module.functions[callee].result, &operands);
        match (result, out) {
            (_, Some(place)) => Ok(self.load(&place)),
            (Some(ty), None) => Ok(Typed::new(ty.clone(), &[returned][..ty.leaf_count()])),
            (None, _) => {
                self.builder().terminate(Terminator::Unreachable);
                Err(Stop::Diverged)
            }
        }
    }

    /// An IR function that takes the leaves of its arguments, and perhaps the address for its result.
    fn instantiate(&mut self, definition: Rc<Definition>, types: &[Type]) -> Lowered<(FunctionId, Option<Type>)> {
        let function = definition.function;
        let outer = std::mem::replace(&mut self.body, Body::new(function.name));
        let param = |ty: &Type| {
            let leaves =
                ty.leaves().into_iter().map(|(_, leaf)| self.body.function.add_param(Function::ENTRY, leaf.ir()));
            Typed { ty: ty.clone(), leaves: leaves.collect() }
        };
        let arguments: Vec<Typed> = types.iter().map(param).collect();
        let result = reached(self.expand(definition, &arguments));
        if let Ok(Some(value)) = &result {
            let mut returned = value.leaves.first().copied();
            if needs_memory(&value.ty) {
                let pointer = self.body.function.add_param(Function::ENTRY, ir::Type::Pointer(AddressSpace::Private));
                let out = self.place_at(value.ty.clone(), pointer);
                self.store(&out, value);
                returned = None;
            }
            self.body.function.result = returned.map_or(ir::Type::Void, |value| self.type_of(value));
            self.builder().terminate(Terminator::Return(returned));
        }
        let mut instance = std::mem::replace(&mut self.body, outer).finish();
        instance.linkage = Linkage::Internal;
        instance.inlining = match function.inline {
            Inline::Always | Inline::TrackingCaller => Inlining::Always,
            Inline::Never => Inlining::Never,
            Inline::Unspecified => Inlining::Unspecified,
        };
        Ok((self.module.functions.push(instance), result?.map(|value| value.ty)))
    }

    pub(super) fn closure(&mut self, closure: &'static tree::Closure) -> Typed {
        let mut frame = self.frame;
        if !closure.moved.is_empty() {
            let mut own = self.frames[frame].clone();
            for &variable in closure.moved {
                let Some(place) = own.variables[variable].take() else { continue };
                let value = self.load(&place);
                own.variables[variable] = Some(self.keep(self.variable_name(variable), &value));
            }
            frame = self.frames.len();
            self.frames.push(own);
        }
        self.closures.push((closure, frame));
        Typed::new(Type::Closure(self.closures.len() - 1), &[])
    }

    pub(super) fn call_closure(&mut self, callee: &Type, arguments: Vec<Typed>) -> Lowered<Typed> {
        let (closure, frame) = match callee {
            Type::Reference(target) => return self.call_closure(target, arguments),
            Type::Closure(index) => self.closures[*index],
            _ => return Err(self.error(format!("a kernel cannot call a `{callee}`; pass a closure instead"))),
        };
        self.in_frame(frame, |this| {
            this.returning(|this| {
                for ((pattern, probe), mut value) in closure.params.iter().zip(arguments) {
                    if let Some(ty) = this.type_if_known(*probe) {
                        value = this.coerce(value, &ty)?;
                    }
                    this.bind_pattern(pattern, &value)?;
                }
                this.value(&closure.body)
            })
        })
    }
}

fn declared(definition: &Definition, index: usize) -> Option<&Type> {
    let Fact::Type(ty) = &definition.facts[definition.function.params.get(index)?.ty] else { return None };
    Some(ty)
}

fn needs_memory(result: &Type) -> bool {
    !matches!(result.leaves()[..], [] | [(_, Leaf::Scalar(_))])
}
