//! Replaces composite types throughout a module.

use cranelift_entity::SecondaryMap;
use lanewright_ir::{Composite, CompositeId, Field, Module, Type, TypeTable};

/// Turns each composite that `is_chosen` into a structure with the same fields, wherever it occurs: in values, block
/// parameters, signatures and other composites.
pub fn make_structures(module: &mut Module, is_chosen: fn(&Composite) -> bool) {
    let mut types = TypeTable::default();
    let mut new_types = SecondaryMap::<CompositeId, Option<Type>>::new();
    let translate = |new_types: &SecondaryMap<_, Option<Type>>, ty| match ty {
        Type::Composite(id) => new_types[id].unwrap_or(ty),
        _ => ty,
    };
    for (id, composite) in module.types.iter() {
        let (old, mut composite) = (Type::Composite(id), composite.clone());
        if is_chosen(&composite) {
            let fields = (0..).map_while(|index| module.types.field(old, index)).collect();
            composite = Composite::Struct { fields, layout: module.types.layout(old) };
        }
        match &mut composite {
            Composite::Struct { fields, .. } => {
                fields.iter_mut().for_each(|Field { ty, .. }| *ty = translate(&new_types, *ty));
            }
            Composite::Array { element, .. } | Composite::View { element, .. } | Composite::NdArray { element, .. } => {
                *element = translate(&new_types, *element);
            }
        }
        new_types[id] = Some(types.intern(composite));
    }
    module.types = types;
    module.functions.values_mut().for_each(|function| function.retype(|ty| translate(&new_types, ty)));
}
