//! Embeds every file under `library/`, with an index from each function's name to the file that defines it.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, error::Error, fs, io};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=library");
    let mut paths = Vec::new();
    collect(&Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("library"), &mut paths)?;
    paths.sort();
    let mut files = String::new();
    let mut functions = Vec::new();
    for (index, path) in paths.iter().enumerate() {
        writeln!(files, "({:?}, include_str!({path:?})),", path.file_name().unwrap_or_default())?;
        let text = fs::read_to_string(path)?;
        functions.extend(text.lines().filter_map(defined_function).map(|name| (name.to_owned(), index)));
    }
    functions.sort();
    let (file_count, function_count) = (paths.len(), functions.len());
    let tables = format!(
        "static FILES: [(&str, &str); {file_count}] = [{files}];
         static FUNCTIONS: [(&str, usize); {function_count}] = {functions:?};
         const FILE_COUNT: usize = {file_count};"
    );
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("library.rs"), tables)?)
}

fn collect(folder: &Path, paths: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            collect(&path, paths)?;
        } else if path.extension().is_some_and(|extension| extension == "cl" || extension == "h") {
            paths.push(path);
        }
    }
    Ok(())
}

/// A public function's definition starts a line with its type and its name, which ends in a type such as `_f32`.
fn defined_function(line: &str) -> Option<&str> {
    let (result, name) = line.split_once('(')?.0.split_once(' ')?;
    let is_word = |text: &str| !text.is_empty() && text.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
    let bits = name.rsplit_once('_')?.1.strip_prefix(['f', 'i', 'u'])?;
    (is_word(result) && is_word(name) && matches!(bits, "8" | "16" | "32" | "64")).then_some(name)
}
