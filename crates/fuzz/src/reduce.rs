//! Shrinks a program for as long as it keeps failing.
//!
//! Nothing here knows about scopes. A change that leaves a name undeclared fails in another way, and is taken back.

use std::mem;

use anyhow::Result;

use crate::tree::{Node, Role};

pub fn reduce(program: &mut Node, still_fails: &mut impl FnMut(&Node) -> Result<bool>) -> Result<()> {
    // Statements go first, which saves trying all the expressions in them.
    while sweep(program, &mut Vec::new(), smaller_statements, still_fails)?
        || sweep(program, &mut Vec::new(), smaller_expressions, still_fails)?
    {}
    Ok(())
}

/// Tries the candidates for the node at `path`, then for its descendants. Tells whether any was kept.
fn sweep(
    program: &mut Node,
    path: &mut Vec<usize>,
    candidates: fn(&Node) -> Vec<Node>,
    still_fails: &mut impl FnMut(&Node) -> Result<bool>,
) -> Result<bool> {
    let mut shrank = false;
    let length = at(program, path).to_string().len();
    for candidate in candidates(at(program, path)).into_iter().filter(|node| node.to_string().len() < length) {
        let original = mem::replace(at(program, path), candidate);
        if still_fails(program)? {
            shrank = true;
            break;
        }
        *at(program, path) = original;
    }
    // Backwards, so that a variable's uses go before its declaration is tried.
    for child in (0..at(program, path).children.len()).rev() {
        path.push(child);
        shrank |= sweep(program, path, candidates, still_fails)?;
        path.pop();
    }
    Ok(shrank)
}

fn at<'a>(program: &'a mut Node, path: &[usize]) -> &'a mut Node {
    path.iter().fold(program, |node, &child| &mut node.children[child])
}

fn smaller_statements(node: &Node) -> Vec<Node> {
    let blocks = node.children.iter().filter(|child| child.role == Role::Block).cloned();
    match node.role {
        Role::Statement => [Node::block([])].into_iter().chain(blocks).collect(),
        Role::Sealed => vec![Node::block([])],
        _ => Vec::new(),
    }
}

fn smaller_expressions(node: &Node) -> Vec<Node> {
    let constants = match node.role {
        Role::Value(ty) => vec![format!("(({ty})0)"), format!("(({ty})1)")],
        Role::Small | Role::Condition => vec!["0".to_owned(), "1".to_owned()],
        Role::Index => return vec![Node::leaf(Role::Index, "0")],
        _ => return Vec::new(),
    };
    let mut candidates = constants.into_iter().map(|text| Node::leaf(node.role, text)).collect();
    collect_nearest(node, node.role, &mut candidates);
    candidates
}

fn collect_nearest(node: &Node, role: Role, found: &mut Vec<Node>) {
    for child in &node.children {
        if child.role == role {
            found.push(child.clone());
        } else {
            collect_nearest(child, role, found);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_only_what_the_failure_needs() {
        let small = |text| Node::leaf(Role::Small, text);
        let sum = Node::new(Role::Small, "(@ + @)", [small("harmless"), small("culprit")]);
        let body = Node::block([Node::statement("a = @;", [small("other")]), Node::statement("b = @;", [sum])]);
        let branch = Node::statement("if (@) {\n@}", [Node::leaf(Role::Condition, "test"), body]);
        let mut program = Node::block([Node::new(Role::Sealed, "wait {\n@}\n", [Node::block([branch])])]);
        reduce(&mut program, &mut |program| Ok(program.source().contains("culprit"))).unwrap();
        assert_eq!(program.source(), "wait {\n    b = culprit;\n}\n");
    }
}
