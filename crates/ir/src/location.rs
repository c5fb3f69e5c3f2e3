//! Where in the user's source a piece of IR came from.

use cranelift_entity::entity_impl;

/// An index into [`Module::files`](crate::Module::files).
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]
pub struct File(u32);
entity_impl!(File, "file");

/// A position in a source file. Lines and columns count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Default)]
pub struct Location {
    pub file: File,
    pub line: u32,
    pub column: u32,
}

impl Location {
    /// For code with no source of the user's. Inlining gives it the location of the call.
    pub const UNKNOWN: Location = Location { file: File(0), line: 0, column: 0 };

    pub fn is_known(self) -> bool {
        self.line != 0
    }
}
