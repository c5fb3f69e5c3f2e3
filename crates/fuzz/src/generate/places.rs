//! What can be assigned to: parts of variables, and the cells that a work-item owns.

use super::Generator;
use super::scope::{Memory, Scope, Site, Storage, Variable, Variation};
use super::types::{Shape, Type};
use crate::tree::{Node, Role};

pub struct Place {
    pub node: Node,
    pub ty: Type,
    /// Its bits can be seen as another type, so it must not be given a NaN.
    pub exposed: bool,
}

impl Generator {
    /// A number or a vector somewhere in a variable.
    pub fn place_in(&mut self, site: Site, variable: &Variable) -> Place {
        let mut node = Node::leaf(Role::Fixed, &variable.name);
        let (mut shape, mut exposed) = (&variable.shape, variable.storage != Storage::Private);
        loop {
            match shape {
                Shape::Value(ty) => return Place { node, ty: *ty, exposed },
                Shape::Array(element, length) => {
                    node = Node::new(Role::Fixed, "@[@]", [node, self.index(site, *length)]);
                    shape = element;
                }
                Shape::Record(record) => {
                    let field = self.random.usize(..record.fields.len());
                    node = Node::new(Role::Fixed, format!("@.f{field}"), [node]);
                    (shape, exposed) = (&record.fields[field], exposed || record.is_union);
                }
            }
        }
    }

    pub fn cell(&mut self, site: Site, memory: &Memory) -> Place {
        let node = Node::new(Role::Fixed, memory.own_cell(), [self.index(site, memory.cells_each)]);
        Place { node, ty: memory.element, exposed: true }
    }

    /// The place itself, or some components of it if it is a vector.
    pub fn part_of(&mut self, site: Site, place: Place) -> Place {
        if !place.ty.is_vector() || self.random.bool() {
            return place;
        }
        if !self.portable && self.one_in(3) {
            let node = Node::new(Role::Fixed, "@[@]", [place.node, self.index(site, place.ty.lanes)]);
            return Place { node, ty: place.ty.element(), ..place };
        }
        let count = self.pick(&[1, 1, 2, 3, 4]).min(place.ty.lanes);
        let mut components = self.random.choose_multiple(0..place.ty.lanes, count as usize);
        self.random.shuffle(&mut components);
        let template = components.iter().fold("@.s".to_owned(), |text, component| format!("{text}{component:x}"));
        Place { node: Node::new(Role::Fixed, template, [place.node]), ty: place.ty.with_lanes(count), ..place }
    }

    /// A private place that a pointer may lead to: it promises nothing about its value, and is in no union.
    pub fn addressable(&mut self, scope: &Scope, wanted: Option<Type>) -> Option<Place> {
        let is_free =
            |variable: &&Variable| variable.storage == Storage::Private && variable.variation == Variation::Any;
        (0..4).find_map(|_| {
            let (variable, site) =
                (self.pick_any(scope.variables.iter().filter(is_free))?, self.site(scope, Variation::Any));
            Some(self.place_in(site, variable)).filter(|place| !place.exposed && wanted.is_none_or(|ty| ty == place.ty))
        })
    }

    /// A whole structure of this shape, to be read or written.
    pub fn record_place(&mut self, scope: &Scope, shape: &Shape) -> Option<Node> {
        let holds = |variable: &&Variable| match &variable.shape {
            Shape::Array(element, _) => **element == *shape,
            other => other == shape,
        };
        let variable = self.pick_any(scope.variables.iter().filter(holds))?;
        let Shape::Array(_, length) = variable.shape else { return Some(Node::leaf(Role::Fixed, &variable.name)) };
        let site = self.site(scope, Variation::Any);
        Some(Node::new(Role::Fixed, format!("{}[@]", variable.name), [self.index(site, length)]))
    }

    /// A value that may be stored in `place`.
    pub fn value_for(&mut self, site: Site, place: &Place) -> Node {
        let template = if place.exposed { self.without_nan(place.ty) } else { "@".to_owned() };
        Node::new(Role::Fixed, template, [self.value(site, place.ty)])
    }
}
