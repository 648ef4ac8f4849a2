//! Gathers the headers that a source may include, so that a change in one makes it another source.

use crate::wire::Source;
use crate::wire::launch::header_name;
use crate::wire::reason::Reason;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

const MOST_FILES: usize = 2000;
const LARGEST_FILE: u64 = 16 << 20;

/// An include that leads to no file stays as it is. Either the compiler never reaches it, or the
/// recorded spec will not build.
pub fn gather(text: &[u8], options: &str) -> Result<Source, Reason> {
    let (options, folders) = without_folders(options);
    let (mut paths, mut files) = (vec![PathBuf::new()], Vec::new());
    while let Some(path) = paths.get(files.len()).cloned() {
        (paths.len() <= MOST_FILES).then_some(()).ok_or(Reason::NoSource)?;
        let content = if files.is_empty() {
            text.into()
        } else {
            fs::read(&path).map_err(|_| Reason::NoSource)?
        };
        let mut file = Vec::with_capacity(content.len());
        for line in content.split_inclusive(|&byte| byte == b'\n') {
            let found = included(line).and_then(|(name, rest)| {
                let folders = folders.iter().map(PathBuf::as_path).chain([Path::new("")]);
                let candidates = path.parent().into_iter().chain(folders).map(|it| it.join(name));
                let places = Vec::from_iter(candidates.filter_map(|it| place_of(&it, &mut paths)));
                (!places.is_empty()).then_some((places, rest))
            });
            match found {
                Some((places, rest)) => {
                    // Drivers differ in which they take: PoCL prefers the working folder to `-I`.
                    let (place, content) = (places[0], |place: usize| fs::read(&paths[place]).ok());
                    if places
                        .iter()
                        .any(|&other| other != place && content(other) != content(place))
                    {
                        return Err(Reason::SeveralHeaders);
                    }
                    file.extend(format!("#include \"{}\"", header_name(place)).bytes());
                    file.extend(rest);
                }
                None => file.extend(line),
            }
        }
        files.push(file);
    }
    Ok(Source { files, options })
}

/// The place of a header in the list, to which it is added if it is new.
fn place_of(path: &Path, paths: &mut Vec<PathBuf>) -> Option<usize> {
    fs::metadata(path).ok().filter(|it| it.is_file() && it.len() <= LARGEST_FILE)?;
    // A header that is a link includes from the folder of the link.
    let path = std::path::absolute(path).ok()?;
    let path = path.parent()?.canonicalize().ok()?.join(path.file_name()?);
    paths.iter().position(|known| *known == path).or_else(|| {
        paths.push(path);
        Some(paths.len() - 1)
    })
}

/// The name in an `#include` line, and what follows it.
fn included(line: &[u8]) -> Option<(&OsStr, &[u8])> {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
    let directive = line.trim_ascii_start().strip_prefix(b"#")?.trim_ascii_start();
    let (open, rest) = directive.strip_prefix(b"include")?.trim_ascii_start().split_first()?;
    let close = match open {
        b'"' => b'"',
        b'<' => b'>',
        _ => return None,
    };
    let end = rest.iter().position(|&byte| byte == close)?;
    Some((OsStr::from_bytes(&rest[..end]), &rest[end + 1..]))
}

/// The other options, and the folders of `-I`.
fn without_folders(options: &str) -> (String, Vec<PathBuf>) {
    let mut is_quoted = false;
    let words = options.split(|character: char| {
        is_quoted ^= character == '"';
        character.is_whitespace() && !is_quoted
    });
    let mut words = words.filter(|word| !word.is_empty());
    let (mut others, mut folders) = (Vec::new(), Vec::new());
    while let Some(word) = words.next() {
        match word.strip_prefix("-I") {
            Some("") => folders.extend(words.next()),
            Some(folder) => folders.push(folder),
            None => others.push(word),
        }
    }
    (others.join(" "), folders.iter().map(|folder| folder.replace('"', "").into()).collect())
}
