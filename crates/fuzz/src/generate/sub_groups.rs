//! Exchanges in sub-groups. Their size is Lanewright's own choice, so only seeds that are not portable have them.

use super::Generator;
use super::scope::{Scope, Variation};
use super::types::{Class, Type, UINT};
use crate::tree::{Node, Role};

/// Each is defined whichever lanes are active.
const OF_ANY_TYPE: [&str; 5] = [
    "sub_group_broadcast_first(@)",
    "sub_group_shuffle(@, @)",
    "sub_group_shuffle_xor(@, @)",
    "sub_group_shuffle_up(@, @)",
    "sub_group_shuffle_down(@, @)",
];
const OF_UNSIGNED: [&str; 3] = [
    "sub_group_non_uniform_reduce_add(@)",
    "sub_group_non_uniform_scan_inclusive_max(@)",
    "sub_group_non_uniform_scan_exclusive_xor(@)",
];
const VOTES: [&str; 4] = [
    "sub_group_ballot((@) != 0).x",
    "(uint)sub_group_non_uniform_all((@) != 0)",
    "((@) != 0 ? get_sub_group_id() : get_sub_group_size())",
    "((uint)sub_group_elect() << ((@) != 0))",
];

impl Generator {
    pub fn sub_group_attribute(&self) -> String {
        self.sub_group_size
            .map_or_else(String::new, |size| format!("__attribute__((intel_reqd_sub_group_size({size})))\n"))
    }

    /// An exchange among the unfinished work-items, or among those of them that pass a test.
    pub fn sub_group_exchange(&mut self, scope: &Scope) -> Option<Node> {
        let size = self.sub_group_size.filter(|_| scope.converged)?;
        let (site, ty) = (self.site(scope, Variation::Any), self.some_type().element());
        let (template, ty, operands): (&str, Type, Vec<Node>) = match self.random.u32(..3) {
            0 => (self.pick(&VOTES), UINT, vec![self.condition(site)]),
            1 if ty.class == Class::Unsigned => (self.pick(&OF_UNSIGNED), ty, vec![self.value(site, ty)]),
            _ => {
                let template = self.pick(&OF_ANY_TYPE);
                let lane = template.contains(", @").then(|| self.index(site, size + 2));
                (template, ty, [self.value(site, ty)].into_iter().chain(lane).collect())
            }
        };
        let observation = self.observe(Node::new(Role::Fixed, template, operands), ty);
        Some(match self.random.bool() {
            true => observation,
            false => Node::statement("if (@) {\n@}", [self.condition(site), Node::block([observation])]),
        })
    }
}
