//! A program as a tree of text, which the reducer can shrink without knowing the language.
//!
//! Whatever keeps a construct well defined, such as the `% 8` around an index or a loop's counter, is part of a
//! template and never a child. So a child can be dropped, or replaced by another of its role, and that still holds.

use std::fmt::{self, Display};

use crate::generate::Type;

#[derive(Clone, Debug)]
pub struct Node {
    pub role: Role,
    /// Each `@` stands for the next child.
    template: String,
    pub children: Vec<Node>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// An expression of exactly this type, with no side effects.
    Value(Type),
    /// An `int` so small that a few sums and products of such cannot overflow.
    Small,
    Condition,
    /// An integer from zero up to a limit that only its parent knows.
    Index,
    /// May be dropped, or replaced by one of its blocks.
    Statement,
    /// May be dropped, but its blocks are only race-free where they are.
    Sealed,
    /// A list of statements.
    Block,
    /// Only its children may change.
    Fixed,
}

impl Node {
    pub fn new(role: Role, template: impl Into<String>, children: impl Into<Vec<Node>>) -> Node {
        let (template, children) = (template.into(), children.into());
        assert_eq!(template.matches('@').count(), children.len(), "{template}");
        Node { role, template, children }
    }

    pub fn leaf(role: Role, text: impl Into<String>) -> Node {
        Node::new(role, text, [])
    }

    pub fn statement(template: impl Display, children: impl Into<Vec<Node>>) -> Node {
        Node::new(Role::Statement, format!("{template}\n"), children)
    }

    pub fn block(statements: impl Into<Vec<Node>>) -> Node {
        let statements = statements.into();
        Node::new(Role::Block, "@".repeat(statements.len()), statements)
    }

    /// The children, parted by commas.
    pub fn list(children: Vec<Node>) -> Node {
        Node::new(Role::Fixed, vec!["@"; children.len()].join(", "), children)
    }

    /// The text, with its lines indented by their braces.
    pub fn source(&self) -> String {
        let (mut source, mut depth) = (String::new(), 0);
        for line in self.to_string().lines() {
            depth -= usize::from(line.starts_with('}'));
            source += &format!("{}{line}\n", "    ".repeat(depth));
            depth += usize::from(line.ends_with('{'));
        }
        source
    }
}

impl Display for Node {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut children = self.children.iter();
        self.template.split('@').try_for_each(|text| {
            formatter.write_str(text)?;
            children.next().map_or(Ok(()), |child| child.fmt(formatter))
        })
    }
}
