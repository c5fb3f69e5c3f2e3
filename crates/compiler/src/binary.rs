//! Program binaries. They hold IR and never machine code, so they move between machines and releases.
//!
//! | Bytes | Content |
//! |---|---|
//! | 8 | [`MAGIC`] |
//! | 4 | the format's version |
//! | 4 | the CRC-32 of all that follows |
//! | the rest | UTF-8: a line with the kind and the options for the stages still to come, then the module's text form |
//!
//! Numbers are little-endian. Every later release must load version 1, and `tests/binaries` holds it to that. The
//! version also covers what the module's code assumes of the runtime: the layouts of an image and of the print log.

use std::fmt::Write;
use std::sync::Arc;

use lanewright_ir::Diagnostics;
use lanewright_opt::Config;

use crate::steering::Steering;
use crate::texts::KeptText;
use crate::{Error, Object, Program, run_stage};

/// As in PNG, the first byte and the line ends show a file that was handled as text.
const MAGIC: [u8; 8] = *b"\x89LWR\r\n\x1a\n";
const VERSION: u32 = 1;

/// What a build, a compilation or a link has made. Clones share it.
#[derive(Clone)]
pub enum Binary {
    Object(Arc<Object>),
    Library(Arc<Object>),
    Executable(Arc<Program>),
}

impl Binary {
    pub fn to_bytes(&self) -> Vec<u8> {
        let (kind, steering, module) = match self {
            Binary::Object(object) => ("object", &object.steering, &object.module),
            Binary::Library(object) => ("library", &object.steering, &object.module),
            Binary::Executable(program) => ("executable", &program.steering, &program.module),
        };
        let mut text = format!("{kind} {}\n", steering.0);
        write!(text, "{module}").expect("a string takes any text");
        if let Binary::Executable(program) = self {
            // Applications cache binaries, and a report from a cached one should still quote its source.
            text.extend(program.text.as_ref().map(KeptText::to_comments));
        }
        let checksum = crc32fast::hash(text.as_bytes());
        [&MAGIC[..], &VERSION.to_le_bytes(), &checksum.to_le_bytes(), text.as_bytes()].concat()
    }

    /// An executable has been through the common stage, and does not go through it again.
    pub fn from_bytes(bytes: &[u8], tuning: &Config) -> Result<Binary, Error> {
        let (heading, text) = checked_text(bytes)?.split_once('\n').ok_or_else(damaged)?;
        let (kind, steering) = heading.split_once(' ').ok_or_else(damaged)?;
        let (steering, warnings) = (Steering(steering.to_owned()), Diagnostics::default());
        let module = run_stage(|| "the loading of a binary".into(), || lanewright_ir::parse("<binary>", text))??;
        match kind {
            "object" => Ok(Binary::Object(Arc::new(Object { module, warnings, steering, text: None }))),
            "library" => Ok(Binary::Library(Arc::new(Object { module, warnings, steering, text: None }))),
            "executable" => {
                let config = steering.applied_to(tuning);
                let program = Program::complete(module, warnings, steering, config)?;
                Ok(Binary::Executable(Arc::new(Program { text: KeptText::from_comments(text), ..program })))
            }
            _ => Err(damaged()),
        }
    }

    /// What can be linked further.
    pub fn as_object(&self) -> Option<&Object> {
        match self {
            Binary::Object(object) | Binary::Library(object) => Some(object),
            Binary::Executable(_) => None,
        }
    }

    pub fn warnings(&self) -> &Diagnostics {
        match self {
            Binary::Object(object) | Binary::Library(object) => &object.warnings,
            Binary::Executable(program) => &program.warnings,
        }
    }
}

fn checked_text(bytes: &[u8]) -> Result<&str, Error> {
    let rest = bytes.strip_prefix(&MAGIC).ok_or_else(|| Error::input("this is not a Lanewright program binary"))?;
    let (version, rest) = rest.split_first_chunk().ok_or_else(damaged)?;
    let version = u32::from_le_bytes(*version);
    if version != VERSION {
        return Err(Error::input(format!("the binary's format is {version}, and this release reads {VERSION}")));
    }
    let (checksum, text) = rest.split_first_chunk().ok_or_else(damaged)?;
    if u32::from_le_bytes(*checksum) != crc32fast::hash(text) {
        return Err(damaged());
    }
    str::from_utf8(text).map_err(|_| damaged())
}

fn damaged() -> Error {
    Error::input("the program binary is damaged")
}
