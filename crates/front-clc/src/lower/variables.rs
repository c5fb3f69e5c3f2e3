//! Where variables live, and how they get their first values.

use lanewright_ir::{AddressSpace, Global, GlobalData, Layout, Linkage, Module, Op, Relocation};

use super::functions::Lowering;
use super::places::Place;
use super::{Unit, external_linkage, never_defined};
use crate::constant::Image;
use crate::context::Purpose;
use crate::source::Position;
use crate::tree::{Store, Variable, VariableId};
use crate::types::Type;

impl Unit<'_> {
    /// The module's variable for `id`, unless it belongs in a slot.
    pub(super) fn global(&mut self, module: &mut Module, id: VariableId, used_at: Position) -> Option<Global> {
        if self.globals[id].is_some() {
            return self.globals[id];
        }
        let variable = &self.program.variables[id];
        let table;
        let (space, image) = match variable.ty.qualifiers.space() {
            AddressSpace::Private => {
                table = self.constant_table(variable)?;
                (AddressSpace::Constant, Some(&table))
            }
            space => (space, variable.image.as_ref()),
        };
        let name = variable.name.map_or("literal", |name| self.context.name(name));
        let is_linked = variable.is_external && self.context.purpose == Purpose::Object;
        if !variable.is_defined && !is_linked {
            self.fault.get_or_insert(never_defined(name, used_at));
        }
        let global = module.globals.push(GlobalData {
            linkage: if is_linked { external_linkage(variable.is_defined) } else { Linkage::Internal },
            name: if is_linked { name.to_owned() } else { self.unique_name(name) },
            space,
            layout: self.layout(variable),
            contents: image.map(|image| image.bytes.clone()).unwrap_or_default(),
            relocations: Vec::new(),
        });
        self.unfinished_globals.extend(image.map(|image| (global, image.pointers.clone())));
        self.globals[id] = Some(global);
        Some(global)
    }

    /// A private array that starts constant and never changes is the same in every work-item, so one copy serves.
    fn constant_table(&self, variable: &Variable) -> Option<Image> {
        let is_table =
            matches!(variable.ty.ty, Type::Array(..)) && !variable.may_change && !variable.ty.qualifiers.is_volatile;
        self.program.image(variable.initializer.as_ref().filter(|_| is_table)?).ok()
    }

    /// Fills in the pointers among the variables' contents, which may bring in more variables.
    pub(super) fn relocate_globals(&mut self, module: &mut Module) {
        while let Some((global, pointers)) = self.unfinished_globals.pop() {
            for (offset, target) in pointers {
                let target = self.global(module, target, self.program.variables[target].position);
                module.globals[global].relocations.extend(target.map(|target| Relocation { offset, target }));
            }
        }
    }

    fn layout(&self, variable: &Variable) -> Layout {
        Layout { size: self.program.types.size(variable.ty.ty), align: variable.align }
    }
}

impl Lowering<'_, '_> {
    pub(super) fn variable(&mut self, id: VariableId, used_at: Position) -> Place {
        if let Some(&place) = self.variables.get(&id) {
            return place;
        }
        let variable = &self.program.variables[id];
        let address = match self.unit.global(self.emitter.module, id, used_at) {
            Some(global) => {
                self.emitter.emit_in_entry(Op::GlobalAddress(global), self.emitter.module.globals[global].space)
            }
            None => {
                let name = variable.name.map_or("", |name| self.unit.context.name(name));
                self.emitter.slot(name, self.unit.layout(variable))
            }
        };
        *self.variables.entry(id).or_insert(Place::new(address, variable.align, variable.ty.qualifiers.is_volatile))
    }

    /// Runs a private variable's initializer. Any other variable starts with its contents.
    pub(super) fn initialize(&mut self, id: VariableId) {
        let variable = &self.program.variables[id];
        if variable.ty.qualifiers.space() != AddressSpace::Private {
            return;
        }
        self.locate(variable.position);
        let place = self.variable(id, variable.position);
        let Some(stores) = variable.initializer.as_ref().filter(|_| self.unit.globals[id].is_none()) else { return };
        let size = self.program.types.size(variable.ty.ty);
        if !self.covers(stores, size) {
            self.clear(place, size);
        }
        for &store in stores {
            match store {
                Store::Value { offset, value } => {
                    let part = self.part(place, offset);
                    self.store_expression(part, value);
                }
                Store::Clear { offset, size } => {
                    let part = self.part(place, offset);
                    self.clear(part, size);
                }
            }
        }
    }

    /// Whether the stores, one after another, fill the whole object.
    fn covers(&self, stores: &[Store], size: u64) -> bool {
        let extend = |filled: u64, store: &Store| match *store {
            Store::Value { offset, value } if offset == filled => {
                Some(filled + self.program.types.size(self.program[value].ty))
            }
            _ => None,
        };
        stores.iter().try_fold(0, extend) == Some(size)
    }
}
