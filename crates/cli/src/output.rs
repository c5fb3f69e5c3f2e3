//! Writes results, so that a failure never leaves half a file in place of a whole one.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::failure::{Failure, Result};

/// A reader that has had enough, as `head` does, is no failure.
pub fn print(text: impl AsRef<[u8]>) -> Result<()> {
    let mut output = io::stdout().lock();
    match output.write_all(text.as_ref()).and_then(|()| output.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(cannot_write(Path::new("standard output"), error)),
        _ => Ok(()),
    }
}

/// A complete file that is not in its place yet. Dropping it removes it.
pub struct Staged(Option<(NamedTempFile, PathBuf)>);

impl Staged {
    pub fn write(path: &Path, contents: impl FnOnce(&mut File) -> io::Result<()>) -> Result<Staged> {
        Staged::try_write(path, contents).map_err(|error| cannot_write(path, error))
    }

    fn try_write(path: &Path, contents: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<Staged> {
        let existing = fs::metadata(path).ok();
        // A device or a pipe is written to, and never replaced.
        if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
            return contents(&mut File::create(path)?).map(|()| Staged(None));
        }
        let target = if existing.is_some() { fs::canonicalize(path)? } else { std::path::absolute(path)? };
        let folder = target.parent().unwrap_or(&target);
        let mut temporary = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        if let Some(metadata) = existing {
            temporary.as_file().set_permissions(metadata.permissions())?;
        }
        contents(temporary.as_file_mut())?;
        Ok(Staged(Some((temporary, target))))
    }

    pub fn commit(self) -> Result<()> {
        let Some((temporary, target)) = self.0 else { return Ok(()) };
        temporary.persist(&target).map(drop).map_err(|error| cannot_write(&target, error.error))
    }
}

fn cannot_write(path: &Path, error: io::Error) -> Failure {
    Failure::input(format!("cannot write {}: {error}", path.display()))
}

/// Writes text to a file, or prints it if there is none.
pub fn deliver(path: Option<&Path>, text: impl AsRef<[u8]>) -> Result<()> {
    match path {
        Some(path) => Staged::write(path, |file| file.write_all(text.as_ref()))?.commit(),
        None => print(text),
    }
}
