//! Which functions call which.

use cranelift_entity::SecondaryMap;

use crate::{Cfg, Function, FunctionId, Module, Op};

impl Function {
    /// The function that each reachable call names.
    pub fn callees(&self) -> Vec<FunctionId> {
        let callee = |&value| if let Op::Call(callee) = self.values[value].op { Some(callee) } else { None };
        if !self.is_defined() || !self.values.values().any(|data| matches!(data.op, Op::Call(_))) {
            return Vec::new();
        }
        Cfg::new(self).order().iter().flat_map(|&block| &self[block].instructions).filter_map(callee).collect()
    }
}

impl Module {
    /// The functions that `roots` reach, each after those that it calls. The error is one that reaches itself.
    pub fn bottom_up(&self, roots: impl IntoIterator<Item = FunctionId>) -> Result<Vec<FunctionId>, FunctionId> {
        #[derive(Clone, Copy, Default)]
        enum State {
            #[default]
            New,
            Open,
            Done,
        }
        let mut states = SecondaryMap::new();
        let mut order = Vec::new();
        let mut stack = vec![(None, roots.into_iter().collect::<Vec<_>>().into_iter())];
        while let Some((caller, callees)) = stack.last_mut() {
            match callees.next().map(|callee| (callee, states[callee])) {
                Some((callee, State::New)) => {
                    states[callee] = State::Open;
                    stack.push((Some(callee), self.functions[callee].callees().into_iter()));
                }
                Some((callee, State::Open)) => return Err(callee),
                Some((_, State::Done)) => {}
                None => {
                    if let Some(caller) = *caller {
                        states[caller] = State::Done;
                        order.push(caller);
                    }
                    stack.pop();
                }
            }
        }
        Ok(order)
    }
}
