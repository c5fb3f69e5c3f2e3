//! Finds the private variables that can be laid out `[element][lane]`.
//!
//! There, the lanes' copies of one element are consecutive, so an index that all lanes share gives a plain vector
//! access. That needs every access to have one size, and the address never to be seen as a number or mixed with
//! another variable's. Any other variable gets a block of its own for each lane.

use cranelift_entity::SecondaryMap;
use lanewright_ir::{Cfg, Function, Op, Slot, Value};
use lanewright_opt::analysis::{Origin, Origins};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum ElementSize {
    #[default]
    Unused,
    Always(u32),
    Irregular,
}

impl ElementSize {
    pub fn bytes(self) -> Option<u32> {
        if let ElementSize::Always(bytes) = self { Some(bytes) } else { None }
    }
}

/// The element size of each variable that can be interleaved.
pub fn interleavable(function: &Function, lanes: u32) -> SecondaryMap<Slot, ElementSize> {
    if lanes == 1 || function.slots.is_empty() {
        return SecondaryMap::new();
    }
    let cfg = Cfg::new(function);
    element_sizes(function, &cfg, &Origins::new(function, &cfg))
}

/// Bulk copies are ignored, since they can take any size.
pub fn element_sizes(function: &Function, cfg: &Cfg, origins: &Origins) -> SecondaryMap<Slot, ElementSize> {
    let mut sizes = SecondaryMap::<Slot, ElementSize>::new();
    let mut note = |pointer: Value, size: ElementSize| {
        if let Origin::Slot(slot) = origins.of(pointer) {
            sizes[slot] =
                if [ElementSize::Unused, size].contains(&sizes[slot]) { size } else { ElementSize::Irregular };
        }
    };
    for &block in cfg.order() {
        for &value in &function[block].instructions {
            let data = &function[value];
            let escaping = match data.op {
                Op::Load(access) | Op::Store(access) => {
                    let bytes = data.operands.get(1).map_or(data.ty, |&stored| function[stored].ty).bytes();
                    note(
                        data.operands[0],
                        if bytes > 0 && access.align() >= bytes {
                            ElementSize::Always(bytes)
                        } else {
                            ElementSize::Irregular
                        },
                    );
                    &data.operands[1..]
                }
                Op::Offset | Op::CastSpace | Op::Select if origins.of(value) != Origin::Unknown => &[],
                Op::ICmp(_) | Op::Copy(..) | Op::Zero(..) => &[],
                _ => &data.operands[..],
            };
            escaping.iter().for_each(|&pointer| note(pointer, ElementSize::Irregular));
        }
        for edge in function[block].terminator.edges() {
            let mixed = edge
                .args
                .iter()
                .zip(&function[edge.target].params)
                .filter(|&(_, &param)| origins.of(param) == Origin::Unknown);
            mixed.for_each(|(&pointer, _)| note(pointer, ElementSize::Irregular));
        }
    }
    sizes
}
