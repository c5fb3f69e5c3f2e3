//! The function that the host launches: it gathers the arguments from their leaves, and guards the edge of the range.

use std::rc::Rc;

use lanewright_ir::{
    self as ir, AddressSpace, Function, IntCondition, KernelParam, LaunchFacts, Module, Op, ParamKind, Query,
    Terminator, Value,
};

use super::{Body, Lowered, Lowerer, Stop, Typed, reached};
use crate::entry::{Hint, SMALL, Variant, pointee};
use crate::tree::Role;
use crate::types::RecordKind;
use crate::{Definition, Error, Scalar, Type};

/// The name of the type that an explicitly grouped kernel takes first.
pub const GROUP: &str = "lanewright::Group";

pub fn kernel(definition: Rc<Definition>, types: &[Type], variant: &Variant) -> Result<Module, Error> {
    let function = definition.function;
    let mut lowerer = Lowerer::new(Body::new(function.name), function.checks_bounds);
    lowerer.add_frame(definition.clone());
    let mut signature = Signature { variant, params: Vec::new(), role: Role::Plain };
    if let Err(Stop::Error(error)) = lowerer.at(function.at, |this| this.entry(definition, types, &mut signature)) {
        return Err(*error);
    }
    let mut kernel = lowerer.body.finish();
    kernel.kernel = Some(ir::Kernel {
        params: signature.params,
        required_sub_group_size: function.warp_size,
        ..Default::default()
    });
    lowerer.module.functions.push(kernel);
    Ok(lowerer.module)
}

/// The IR's parameters so far. `Entry::bind` walks the arguments in the same order.
struct Signature<'a> {
    variant: &'a Variant,
    params: Vec<KernelParam>,
    role: Role,
}

impl Lowerer {
    fn entry(&mut self, definition: Rc<Definition>, types: &[Type], signature: &mut Signature) -> Lowered<()> {
        let done = self.new_block();
        let mut arguments = vec![self.position(&types[0], signature, done)];
        for (param, ty) in definition.function.params.iter().zip(types).skip(1) {
            signature.role = param.role;
            arguments.push(self.argument(param.name, ty, signature));
        }
        let most = LaunchFacts::MAX_SPECIALIZED;
        if signature.params.iter().filter(|param| param.is_specialized).count() > most {
            return Err(self.error(format!("a kernel can be specialized on at most {most} numbers")));
        }
        if reached(self.expand(definition, &arguments))?.is_some() {
            self.jump(done);
        }
        self.body.block = done;
        self.builder().terminate(Terminator::Return(None));
        Ok(())
    }

    /// The first argument. Work-items beyond the extent of an implicit launch leave for `done`.
    fn position(&mut self, ty: &Type, signature: &mut Signature, done: ir::Block) -> Typed {
        if ty.kind() == Some(&RecordKind::Struct(GROUP)) {
            return Typed::new(ty.clone(), &[]);
        }
        let (index, mut is_inside) = (self.query(Query::GlobalId, ty), self.truth(true));
        for (axis, &id) in index.leaves.iter().enumerate() {
            let extent = self.scalar_param(&format!("extent.{axis}"), Scalar::Usize, signature);
            let is_below = self.icmp(IntCondition::UnsignedLt, id, extent);
            is_inside = self.binary(Op::And, is_inside, is_below);
        }
        // The guard puts a mask on all that follows, which costs a long kernel dearly.
        if signature.variant.has_edge {
            self.require(is_inside, done);
        }
        index
    }

    /// A `usize`, or an array of them. The last axis is the IR's first, along which neighbours are lanes.
    pub(super) fn query(&mut self, query: Query, ty: &Type) -> Typed {
        let axes = (0..ty.leaf_count() as u8).rev();
        Typed {
            ty: ty.clone(),
            leaves: axes.map(|axis| self.emit(Op::WorkItem(query, axis), ir::Type::I64, &[])).collect(),
        }
    }

    fn argument(&mut self, name: &str, ty: &Type, signature: &mut Signature) -> Typed {
        let parts: Vec<Typed> = match ty {
            Type::Scalar(scalar) => return Typed::new(ty.clone(), &[self.scalar_param(name, *scalar, signature)]),
            Type::Reference(target) => {
                let element_size = pointee(ty).layout().size.max(1);
                let (kind, space) = match signature.role {
                    Role::Shared => (ParamKind::Local { element_size }, AddressSpace::Local),
                    _ => (ParamKind::Buffer { element_size }, AddressSpace::Global),
                };
                let pointer = self.param(name, pointee(ty), kind, ir::Type::Pointer(space), signature);
                let mut place = self.place_at((**target).clone(), pointer);
                if let Type::Slice(_) = **target {
                    place.length = Some(self.scalar_param(&format!("{name}.len"), Scalar::Usize, signature));
                }
                return self.borrow(&place);
            }
            Type::Array(..) if ty.is_bulk() => {
                let kind = ParamKind::Bytes(ir::Layout { size: ty.layout().size.max(1), ..ty.layout() });
                let pointer = self.param(name, ty, kind, ir::Type::Pointer(AddressSpace::Constant), signature);
                let place = self.place_at(ty.clone(), pointer);
                return self.load(&place);
            }
            Type::Array(element, length) => {
                (0..*length).map(|index| self.argument(&format!("{name}.{index}"), element, signature)).collect()
            }
            _ => {
                let join = |field: &str| if field.is_empty() { name.to_owned() } else { format!("{name}.{field}") };
                ty.fields().iter().map(|field| self.argument(&join(&field.name), &field.ty, signature)).collect()
            }
        };
        Typed::of_parts(ty.clone(), &parts)
    }

    fn scalar_param(&mut self, name: &str, scalar: Scalar, signature: &mut Signature) -> Value {
        let hint = signature.hint();
        let value = self.param(name, &Type::Scalar(scalar), ParamKind::Scalar, scalar.in_memory(), signature);
        match scalar {
            Scalar::Bool => self.icmp_with(IntCondition::Ne, value, 0),
            Scalar::Usize if hint == Hint::One => self.size(1),
            Scalar::Usize if signature.variant.is_small => {
                let word = self.resize(value, ir::Type::I32, false);
                let word = self.binary_with(Op::And, word, i128::from(SMALL) - 1);
                self.resize(word, ir::Type::I64, false)
            }
            _ => value,
        }
    }

    fn param(&mut self, name: &str, of: &Type, kind: ParamKind, ty: ir::Type, signature: &mut Signature) -> Value {
        let star = if let ParamKind::Buffer { .. } | ParamKind::Local { .. } = kind { "*" } else { "" };
        signature.params.push(KernelParam {
            name: name.into(),
            kind,
            type_name: format!("{of}{star}"),
            element_name: of.scalar().map(|scalar| c_name(scalar).into()),
            is_const: signature.hint() == Hint::ReadOnly,
            is_volatile: false,
            is_restrict: false,
            is_specialized: signature.role == Role::Specialized && kind == ParamKind::Scalar,
        });
        let value = self.body.function.add_param(Function::ENTRY, ty);
        self.body.function[value].location = self.location;
        value
    }
}

impl Signature<'_> {
    /// For the next parameter.
    fn hint(&self) -> Hint {
        self.variant.hints.get(self.params.len()).copied().unwrap_or(Hint::None)
    }
}

/// The name by which the IR's kernel records know a number.
fn c_name(scalar: Scalar) -> &'static str {
    let names = match scalar.in_memory() {
        ir::Type::F32 => return "float",
        ir::Type::F64 => return "double",
        ir::Type::I8 => ["uchar", "char"],
        ir::Type::I16 => ["ushort", "short"],
        ir::Type::I32 => ["uint", "int"],
        _ => ["ulong", "long"],
    };
    names[usize::from(scalar.is_signed())]
}
