//! Finds source files, and reads each once.

use super::directives::{Action, Outline, Unbalanced};
use super::{Files, lexer, raw_string};
use crate::text::file;
use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::rc::Rc;

pub(super) struct File {
    /// Counts files in the order of their first use.
    pub id: usize,
    pub name: String,
    /// Ends in a newline that is not spliced.
    pub text: String,
    pub outline: Result<Outline, Unbalanced>,
    /// The macro that stands for the file's `#pragma once`.
    pub once: Option<String>,
    newlines: Vec<usize>,
}

impl File {
    fn new(id: usize, name: String, text: String) -> Self {
        let mut text = raw_string::unwrapped(&text).unwrap_or(text);
        if !text.ends_with('\n') {
            text.push('\n');
        }
        if lexer::ends_in_splice(&text) {
            text.push('\n');
        }
        let outline = Outline::of(&text);
        let once = outline.iter().flat_map(|o| &o.directives).any(|d| d.action == Action::Once);
        let once = once.then(|| format!("CLTUNE_ONCE_{id}"));
        let newlines = text.match_indices('\n').map(|(at, _)| at).collect();
        Self { id, name, text, outline, once, newlines }
    }

    pub fn line_at(&self, offset: usize) -> usize {
        1 + self.newlines.partition_point(|&at| at < offset)
    }

    /// The macros of which any one, once defined, makes including this file do nothing.
    pub fn guards(&self) -> impl Iterator<Item = &String> {
        self.outline.iter().flat_map(|outline| &outline.guard).chain(&self.once)
    }
}

pub(super) struct Search<'a> {
    files: &'a dyn Files,
    include_dirs: &'a [String],
    loaded: HashMap<String, Rc<File>>,
}

impl<'a> Search<'a> {
    pub fn new(files: &'a dyn Files, include_dirs: &'a [String]) -> Self {
        Self { files, include_dirs, loaded: HashMap::new() }
    }

    pub fn root(&mut self, path: &str) -> Result<Rc<File>, String> {
        self.load(&join("", path)).map_err(|error| format!("cannot read `{path}`: {error}"))
    }

    /// The paths that `name` may mean in the file `from`, in the order in which they are tried.
    pub fn candidates(&self, from: &File, name: &str) -> Vec<String> {
        let beside = from.name.rfind('/').map_or("", |slash| &from.name[..=slash]);
        let folders = self.include_dirs.iter().map(String::as_str);
        let mut paths = Vec::new();
        for folder in [beside].into_iter().chain(folders).chain([""]) {
            let path = join(folder, name);
            if !paths.contains(&path) {
                paths.push(path);
            }
        }
        paths
    }

    /// The first of `paths` that exists. One that cannot be read is an error, because going on
    /// to the next would build the wrong header without a word.
    pub fn first(&mut self, paths: &[String]) -> Result<Option<Rc<File>>, String> {
        for path in paths {
            match self.load(path) {
                Ok(file) => return Ok(Some(file)),
                Err(error) => match error.kind() {
                    ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::IsADirectory => {}
                    _ => return Err(format!("cannot read `{path}`: {error}")),
                },
            }
        }
        Ok(None)
    }

    fn load(&mut self, path: &str) -> io::Result<Rc<File>> {
        if let Some(file) = self.loaded.get(path) {
            return Ok(Rc::clone(file));
        }
        // A kernel compiled into the binary has the line ends of the checkout that built it.
        let text = self.files.read(Path::new(path))?;
        let text = file::decode(text.as_bytes()).map_err(io::Error::other)?;
        let file = Rc::new(File::new(self.loaded.len(), path.to_owned(), text));
        self.loaded.insert(path.to_owned(), Rc::clone(&file));
        Ok(file)
    }
}

/// Joins by spelling alone, with `/` on every system, because the name ends up in hashed text.
fn join(folder: &str, name: &str) -> String {
    let name = name.replace('\\', "/");
    let path = if folder.is_empty() || Path::new(&name).has_root() {
        name
    } else {
        format!("{}/{name}", folder.replace('\\', "/"))
    };
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => {
                parts.truncate(parts.len() - 1)
            }
            _ => parts.push(part),
        }
    }
    // Windows starts a network path with two slashes.
    let root = match path.as_bytes() {
        [b'/', b'/', ..] if cfg!(windows) => "//",
        [b'/', ..] => "/",
        _ => "",
    };
    root.to_owned() + &parts.join("/")
}
