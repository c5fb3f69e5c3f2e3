//! Finds and opens source files.

use std::io::Read;
use std::path::{Path, PathBuf};

use super::{OpenFile, Preprocessor};
use crate::context::{Fault, Result, fail};
use crate::lexer::Lexer;
use crate::limits;
use crate::source::Position;
use crate::token::{Kind, Token};

impl Preprocessor<'_, '_> {
    /// Opens the main file, and in front of it the definitions of the build options.
    pub(super) fn open_program(&mut self, file_name: &str, source: &str) {
        // Of a source that is too long, enough is kept to be refused.
        let source = &source[..source.ceil_char_boundary(limits::SOURCE_BYTES + 1)];
        let mut result = self.open(file_name.into(), source, Position::default());
        // The empty comment keeps a final backslash from joining two definitions.
        let define = |(name, replacement): &(String, String)| format!("#define {name} {replacement} /**/\n");
        let definitions: String = self.context.options.defines.iter().map(define).collect();
        if result.is_ok() && !definitions.is_empty() {
            result = self.open("<build options>".into(), &definitions, Position::default());
        }
        self.context.accept(result);
    }

    pub(super) fn include(&mut self, name: &str, position: Position) -> Result<()> {
        if self.files.len() > limits::INCLUDE_DEPTH {
            let message = format!("`#include` is nested deeper than the limit of {} files", limits::INCLUDE_DEPTH);
            return Err(Fault::fatal(position, message, "guard a file that includes itself with `#pragma once`"));
        }
        if let Some(text) = self.given_header(name) {
            return self.open_unless_once(name.into(), text, position);
        }
        let Some(path) = self.find_file(name) else {
            return Err(Fault::fatal(position, format!("cannot find `{name}`"), "name its folder with `-I`"));
        };
        let mut bytes = Vec::new();
        let most = limits::SOURCE_BYTES as u64 + 1;
        if let Err(error) = std::fs::File::open(&path).and_then(|file| file.take(most).read_to_end(&mut bytes)) {
            let message = format!("cannot read `{}`: {error}", path.display());
            return Err(Fault::fatal(position, message, "make the file readable"));
        }
        self.open_unless_once(path, &String::from_utf8_lossy(&bytes), position)
    }

    pub(super) fn can_include(&self, name: &str) -> bool {
        self.given_header(name).is_some() || self.find_file(name).is_some()
    }

    /// The file name in `"name"` or `<name>`, when macros have made it.
    pub(super) fn header_name_from(&self, tokens: &[Token], position: Position) -> Result<String> {
        match tokens {
            [string] if string.kind == Kind::String => Ok(self.context.spelling(string).trim_matches('"').to_owned()),
            [open, name @ .., close] if (open.kind, close.kind) == (Kind::Less, Kind::Greater) => Ok(self.join(name)),
            _ => fail(position, "expected a file name", "write `\"name.h\"` or `<name.h>`"),
        }
    }

    pub(super) fn include_only_once(&mut self) {
        self.included_once.extend(self.files.last().map(|file| identity(&file.path)));
    }

    /// Looks beside the including file, then in the folders of `-I`, then in the working directory.
    fn find_file(&self, name: &str) -> Option<PathBuf> {
        let beside = self.files.last().and_then(|file| file.path.parent());
        let named = self.context.options.include_dirs.iter().map(PathBuf::as_path);
        let folders = beside.into_iter().filter(|folder| *folder != "").chain(named).chain([Path::new("")]);
        folders.map(|folder| folder.join(name)).find(|path| path.is_file())
    }

    fn open_unless_once(&mut self, path: PathBuf, text: &str, position: Position) -> Result<()> {
        if !self.included_once.is_empty() && self.included_once.contains(&identity(&path)) {
            return self.count_source(0, position);
        }
        self.open(path, text, position)
    }

    fn open(&mut self, path: PathBuf, text: &str, position: Position) -> Result<()> {
        let (spliced, start) = self.context.sources.add(&path.to_string_lossy(), text);
        self.files.push(OpenFile {
            lexer: Lexer::new(spliced, start),
            path,
            at_line_start: true,
            conditionals: Vec::new(),
        });
        self.count_source(text.len(), position)
    }

    fn count_source(&mut self, bytes: usize, position: Position) -> Result<()> {
        self.source_bytes += bytes.max(limits::BYTES_PER_INCLUSION);
        if self.source_bytes > limits::SOURCE_BYTES {
            let message = format!("the source is larger than the limit of {} MiB", limits::SOURCE_BYTES >> 20);
            return Err(Fault::fatal(position, message, "split the program, or pass large tables in buffers"));
        }
        Ok(())
    }
}

impl<'c> Preprocessor<'_, 'c> {
    fn given_header(&self, name: &str) -> Option<&'c str> {
        self.context.headers.iter().find(|header| header.0 == name).map(|header| header.1)
    }
}

/// The same for every path to one file.
fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}
