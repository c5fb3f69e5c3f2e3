//! `infer-address-spaces`: drops a cast to the generic space when every use accepts the specific one.
//!
//! ```text
//! g: ptr.generic = cast_space p
//! q: ptr.generic = offset g, i       =>       q: ptr.local = offset p, i
//! load q                                      load q
//! ```
//!
//! Accesses accept any space, and so does an offset whose own uses do. It never adds a cast, and looks no further.

use lanewright_ir::{AddressSpace, Function, Op, Value};

use crate::Error;
use crate::analysis::{GENERIC, instructions, table};
use crate::edit::{address_count, respace};
use crate::pass::{Change, Context};

pub fn run(function: &mut Function, context: &mut Context) -> Result<Change, Error> {
    let cfg = context.analyses.cfg(function);
    let all: Vec<Value> = instructions(function, cfg.order()).collect();
    let mut needs_generic = table::<bool>(function);
    cfg.order()
        .iter()
        .flat_map(|&block| function[block].terminator.uses())
        .for_each(|value| needs_generic[value] = true);
    for &user in all.iter().rev() {
        let accepted = match function[user].op {
            Op::Offset if !needs_generic[user] => 1,
            op => address_count(op),
        };
        function[user].operands[accepted..].iter().for_each(|&operand| needs_generic[operand] = true);
    }
    let mut spaces = table::<Option<AddressSpace>>(function);
    for &value in all.iter().filter(|&&value| function[value].ty == GENERIC) {
        let data = &function[value];
        spaces[value] = match data.op {
            Op::CastSpace if needs_generic[value] => {
                context.remarks.declined(data.location, "a use of this cast needs a generic pointer");
                None
            }
            Op::CastSpace => {
                function[data.operands[0]].ty.address_space().filter(|&space| space != AddressSpace::Generic)
            }
            Op::Offset => spaces[data.operands[0]],
            _ => None,
        };
    }
    Ok(respace(function, cfg, context.remarks, |value| spaces[value]))
}
