//! Expressions that read variables and memory.

use super::Generator;
use super::expressions::typed;
use super::scope::{Site, Space, Variation};
use super::types::{FLOAT, Shape, Type};
use crate::tree::{Node, Role};

/// The size of each buffer that is only read. It fills its pages, so both its ends are guarded.
pub const INPUT_BYTES: u32 = 8192;

impl Generator {
    pub fn read_variable(&mut self, site: Site, ty: Type) -> Option<Node> {
        let allowed = || site.scope.variables.iter().filter(|variable| variable.variation <= site.variation);
        let exact = self.pick_any(allowed().filter(|variable| variable.shape == Shape::Value(ty)));
        let variable = exact.filter(|_| self.random.bool()).or_else(|| self.pick_any(allowed()))?;
        // An index is an expression too, so this has to end somewhere.
        if site.height == 0 && !matches!(variable.shape, Shape::Value(_)) && self.random.bool() {
            return None;
        }
        let place = self.place_in(site.below(), variable);
        Some(self.convert(place.node, place.ty, ty))
    }

    /// A pointer to the start of an input, which may be chosen at run time.
    pub fn input(&mut self, site: Site, element: Type) -> Node {
        let names = if element.element() == FLOAT { ["reals", "reals", "bits"] } else { ["bits", "small", "bits"] };
        let cast = format!("(global const {element} *)");
        let (first, second) = (self.pick(&names), self.pick(&names));
        if first != second && self.one_in(3) {
            return Node::new(
                Role::Fixed,
                format!("(@ ? {cast}{first} : {cast}{second})"),
                [self.condition(site.below())],
            );
        }
        Node::leaf(Role::Fixed, format!("({cast}{first})"))
    }

    pub fn read_input(&mut self, site: Site, ty: Type) -> Option<Node> {
        let stored = if self.one_in(4) { self.some_type() } else { ty };
        let (lanes, elements) = (stored.lanes, INPUT_BYTES / stored.element().bytes());
        let (template, pointee, limit) = match self.random.u32(..3) {
            0 if stored.is_vector() => (format!("vload{lanes}(0, @ + @)"), stored.element(), elements - lanes + 1),
            1 if stored.is_vector() => (format!("vload{lanes}(@, @)"), stored.element(), elements / lanes),
            _ => ("@[@]".to_owned(), stored, INPUT_BYTES / stored.bytes()),
        };
        let mut operands = [self.input(site, pointee), self.index(site.below(), limit)];
        if template.ends_with("(@, @)") {
            operands.reverse();
        }
        Some(self.convert(Node::new(Role::Value(stored), template, operands), stored, ty))
    }

    /// The work-items that the test turns away have indices just outside the buffer.
    pub fn read_guarded(&mut self, site: Site, ty: Type) -> Option<Node> {
        let limit = INPUT_BYTES / ty.bytes();
        let (edge, distance) = (self.pick(&[0, limit]), self.random.u32(..40));
        let index = format!("({} + {edge} - {distance})", self.small(site.below()));
        let test = match self.random.bool() {
            true => format!("(uint){index} < {limit}"),
            false => format!("{index} >= 0 && {index} < {limit}"),
        };
        Some(typed(ty, &format!("{test} ? @[{index}] : @"), vec![self.input(site, ty), self.value(site.below(), ty)]))
    }

    /// Several elements near one index, as in a stencil or an array of structures.
    pub fn read_neighbouring_inputs(&mut self, site: Site, ty: Type) -> Option<Node> {
        let span = self.pick(&[2, 3, 4, 4, 8]);
        let (step, groups) =
            self.pick(&[(1, INPUT_BYTES / ty.bytes() - span + 1), (span, INPUT_BYTES / ty.bytes() / span)]);
        let (input, index) = (self.input(site, ty), self.index(site.below(), groups));
        let mut taps: Vec<_> = (0..span).filter(|&tap| tap == span - 1 || !self.one_in(4)).collect();
        self.random.shuffle(&mut taps);
        let taps: Vec<_> = taps.iter().map(|tap| format!("{input}[{index} * {step} + {tap}]")).collect();
        (ty.lanes <= 2).then(|| typed(ty, &taps.join(if ty.is_float() { " - " } else { " ^ " }), vec![]))
    }

    pub fn read_cell(&mut self, site: Site, ty: Type) -> Option<Node> {
        let memory = self.pick_any(site.scope.memories.iter().filter(|_| site.variation == Variation::Any))?;
        let cell = self.cell(site.below(), memory);
        Some(self.convert(cell.node, cell.ty, ty))
    }

    /// What another work-item of the group wrote before the last barrier.
    pub fn read_shared(&mut self, site: Site, ty: Type) -> Option<Node> {
        let memory =
            self.pick_any(site.scope.memories.iter().filter(|memory| Some(memory.space) == site.scope.frozen))?;
        let cell = match memory.space {
            Space::Local => {
                Node::new(Role::Fixed, format!("{}[@]", memory.name), [self.index(site.below(), memory.length())])
            }
            Space::Global if site.variation < Variation::Row => return None,
            Space::Global => {
                let neighbour =
                    format!("(ID - (int)get_local_id(0) + {})", self.index(site.below(), self.range.local[0]));
                Node::new(Role::Fixed, memory.cell_of(&neighbour), [self.index(site.below(), memory.cells_each)])
            }
        };
        Some(self.convert(cell, memory.element, ty))
    }
}
