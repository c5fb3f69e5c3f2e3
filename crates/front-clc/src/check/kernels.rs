//! What the host is told about a kernel's parameters.

use lanewright_ir::{AddressSpace, KernelParam, ParamKind};

use super::{Checker, Declaration};
use crate::context::{Result, fail};
use crate::tree::FunctionId;
use crate::types::{Opaque, Type};

impl Checker<'_, '_> {
    /// The host's view of each parameter, if the function is a kernel. Faults are reported here.
    pub fn kernel_parameters(&mut self, id: FunctionId, declaration: &Declaration) -> Vec<KernelParam> {
        let is_kernel = self.program.functions[id].is_kernel;
        if is_kernel && self.overloads[&self.program.functions[id].name].len() > 1 {
            let help = "the host finds a kernel by name, so give each its own";
            self.context.accept::<()>(fail(declaration.position, "a kernel cannot be overloaded", help));
        }
        let parameters = declaration.parameters.iter().flatten().filter(|_| is_kernel);
        let describe = |parameter| {
            let described = self.kernel_parameter(parameter);
            self.context.accept(described)
        };
        parameters.filter_map(describe).collect()
    }

    fn kernel_parameter(&self, parameter: &Declaration) -> Result<KernelParam> {
        let (ty, position) = (parameter.ty.ty, parameter.position);
        let pointee = self.program.types.pointee(ty);
        let data = pointee.unwrap_or(ty.unqualified());
        let element_size = self.program.types.size(data.ty);
        let kind = match (ty, data.qualifiers.space()) {
            (Type::Opaque(Opaque::Image(kind, access)), _) => ParamKind::Image(kind, access),
            (Type::SAMPLER, _) => ParamKind::Sampler,
            (Type::BOOL | Type::Opaque(_), _) => {
                let message = format!("a kernel's parameter cannot be `{}`", self.describe(ty));
                return fail(position, message, "use a type that the host has too, such as `int`");
            }
            (Type::Scalar(_), _) => ParamKind::Scalar,
            (Type::Pointer(_), AddressSpace::Global | AddressSpace::Constant) => ParamKind::Buffer { element_size },
            (Type::Pointer(_), AddressSpace::Local) => ParamKind::Local { element_size },
            (Type::Pointer(_), _) => {
                let help = "declare it `global`, `constant` or `local`";
                return fail(position, "a kernel's pointer parameter needs an address space", help);
            }
            _ => ParamKind::Bytes(self.layout(ty, position)?),
        };
        if parameter.attributes.is_specialized && kind != ParamKind::Scalar {
            return fail(position, "only a scalar parameter can be specialized", "remove the attribute");
        }
        let type_name = match (parameter.base, ty) {
            ((base, Some(alias)), _) if base == ty => self.context.name(alias).to_owned(),
            ((base, Some(alias)), _) if base == data.ty => format!("{}*", self.context.name(alias)),
            (_, Type::Opaque(opaque)) => opaque.name(),
            _ => self.describe(data.ty) + if pointee.is_some() { "*" } else { "" },
        };
        Ok(KernelParam {
            name: parameter.name.map_or("", |name| self.context.name(name)).to_owned(),
            kind,
            type_name,
            element_name: data.ty.element().map(|_| self.describe(data.ty)),
            is_const: data.qualifiers.is_read_only(),
            is_volatile: data.qualifiers.is_volatile,
            is_restrict: pointee.is_some() && parameter.ty.qualifiers.is_restrict,
            // The library tests an image's format and a sampler's bits, which then fold away.
            is_specialized: parameter.attributes.is_specialized || matches!(ty, Type::Opaque(_)),
        })
    }
}
