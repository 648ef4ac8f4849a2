//! Replaces each `#include` by its file, keeping the user's file names and line numbers.

use super::directives::{Action, Directive, Outline};
use super::known::{Known, Mark};
use super::search::{File, Search};
use super::{Files, MAX_BYTES, MAX_MIB, Place, SourceError};
use crate::text::c;
use std::ops::Range;
use std::rc::Rc;

const MAX_DEPTH: usize = 64;
/// Small files that each include the next twice multiply the work long before the size shows it.
const MAX_INCLUDES: usize = 20_000;

/// Joins `roots` in order and inlines their includes.
///
/// An include that cannot be followed is an error only where the compiler is sure to reach it.
/// Under a conditional it becomes an `#error` line, since sources that are shared with a host
/// include headers that no kernel sees.
pub(crate) fn flatten(
    files: &dyn Files,
    roots: &[String],
    include_dirs: &[String],
) -> Result<String, SourceError> {
    let mut inliner = Inliner {
        search: Search::new(files, include_dirs),
        known: Known::default(),
        stack: Vec::new(),
        root: 0,
        includes: 0,
        bytes_read: 0,
        out: String::new(),
    };
    for (root, path) in roots.iter().enumerate() {
        inliner.root = root;
        let file = inliner.search.root(path).map_err(|message| SourceError {
            root,
            at: None,
            message,
            hint: None,
        })?;
        if !inliner.is_skipped(&file) {
            inliner.inline(&file, false)?;
        }
    }
    Ok(inliner.out)
}

struct Inliner<'a> {
    search: Search<'a>,
    known: Known,
    /// The files being inlined, outermost first.
    stack: Vec<Rc<File>>,
    root: usize,
    includes: usize,
    /// Counted beside the output, which omits the comments on a replaced line.
    bytes_read: usize,
    out: String,
}

/// An `#if` whose `#endif` is yet to come.
struct Conditional<'a> {
    start: Mark,
    /// Set when this is the file's include guard.
    guard: Option<&'a str>,
    /// How many of the file's lines had been replaced when it opened.
    replaced: usize,
}

/// Why a file cannot be inlined.
struct InlineError {
    message: String,
    hint: Option<String>,
}

impl Inliner<'_> {
    fn inline(&mut self, file: &Rc<File>, conditional: bool) -> Result<(), SourceError> {
        self.bytes_read += file.text.len();
        let outline = match &file.outline {
            Ok(outline) => outline,
            Err(fault) => {
                let why = InlineError { message: fault.message.to_owned(), hint: None };
                return self.fail_or_defer(file, &fault.span, why, conditional);
            }
        };
        self.stack.push(Rc::clone(file));
        if let Some(once) = &file.once {
            self.out += &format!("#ifndef {once}\n");
        }
        self.body(file, outline, conditional)?;
        if file.once.is_some() {
            self.out += "#endif\n";
        }
        self.stack.pop();
        self.check_size(file, &(0..0))
    }

    fn body(
        &mut self,
        file: &File,
        outline: &Outline,
        conditional: bool,
    ) -> Result<(), SourceError> {
        let mut open: Vec<Conditional<'_>> = Vec::new();
        let (mut copied, mut replaced) = (0, 0);
        self.state_line(file, 0);
        for directive in &outline.directives {
            let Directive { action, line, span } = directive;
            let replace =
                matches!(action, Action::Include(_) | Action::IncludeUnknown | Action::Once);
            self.out += &file.text[copied..if replace { line.start } else { line.end }];
            copied = line.end;
            replaced += usize::from(replace);
            let conditional = conditional || open.last().is_some_and(|c| c.guard.is_none());
            let mut restate = replace;
            match action {
                Action::Include(name) => self.include(file, span, name, conditional)?,
                Action::IncludeUnknown => {
                    let why = InlineError {
                        message: "`#include` needs a file name in quotes or angle brackets".into(),
                        hint: Some(
                            "a macro cannot name the file; choose between includes with `#if`"
                                .into(),
                        ),
                    };
                    self.fail_or_defer(file, span, why, conditional)?;
                }
                Action::Once => {
                    if let Some(once) = &file.once {
                        self.out += &format!("#define {once}\n");
                        self.known.define(once, file.id);
                    }
                }
                Action::If { .. } => {
                    let guard = outline.guard.as_deref().filter(|_| open.is_empty());
                    open.push(Conditional { start: self.known.mark(), guard, replaced });
                }
                Action::Else | Action::Endif => {
                    let Some(ended) = open.pop() else { continue };
                    match ended.guard {
                        Some(guard) => self.known.end_guard(ended.start, guard),
                        None => drop(self.known.end_branch(ended.start)),
                    }
                    // A skipped branch still counts its inlined lines, but ignores their `#line`.
                    restate = ended.replaced != replaced;
                    if *action == Action::Else {
                        open.push(ended);
                    }
                }
                Action::Define { name, .. } => self.known.define(name, file.id),
                Action::Undef(name) => self.known.undefine(name),
            }
            if restate {
                self.state_line(file, line.end);
                self.check_size(file, span)?;
            }
        }
        self.out += &file.text[copied..];
        Ok(())
    }

    fn include(
        &mut self,
        from: &File,
        span: &Range<usize>,
        name: &str,
        conditional: bool,
    ) -> Result<(), SourceError> {
        self.includes += 1;
        if self.includes > MAX_INCLUDES {
            let message = format!("the source passes the limit of {MAX_INCLUDES} inclusions");
            return Err(self.over_limit(from, span, message));
        }
        match self.resolve(from, name) {
            Err(why) => self.fail_or_defer(from, span, why, conditional),
            Ok(None) => Ok(()),
            Ok(Some(_)) if self.stack.len() > MAX_DEPTH => {
                let message = format!("includes nest deeper than the limit of {MAX_DEPTH}");
                Err(self.over_limit(from, span, message))
            }
            Ok(Some(file)) => self.inline(&file, conditional),
        }
    }

    /// The file to inline, or `None` when the compiler would skip all of it.
    fn resolve(&mut self, from: &File, name: &str) -> Result<Option<Rc<File>>, InlineError> {
        let paths = self.search.candidates(from, name);
        let found =
            self.search.first(&paths).map_err(|message| InlineError { message, hint: None })?;
        let file = found.ok_or_else(|| InlineError {
            message: format!("cannot find the included file `{name}`"),
            hint: Some(format!(
                "tried `{}`; `-I` adds a folder, and a header for the host alone belongs under `#ifndef __OPENCL_VERSION__`",
                paths.join("`, `")
            )),
        })?;
        if self.is_skipped(&file) {
            return Ok(None);
        }
        if let Some(start) = self.stack.iter().rposition(|open| open.id == file.id) {
            // One guard anywhere on the cycle ends it the next time round.
            let cycle = &self.stack[start..];
            if !cycle.iter().any(|open| self.is_skipped(open)) {
                let names: Vec<&str> =
                    cycle.iter().chain([&file]).map(|f| f.name.as_str()).collect();
                return Err(InlineError {
                    message: format!("include cycle: {}", names.join(" -> ")),
                    hint: Some("start one of these files with `#pragma once`".into()),
                });
            }
        }
        Ok(Some(file))
    }

    /// Whether one of the file's guards is known to be defined.
    fn is_skipped(&self, file: &File) -> bool {
        file.guards().any(|guard| self.known.is_defined(guard))
    }

    /// Under a conditional, leaves the error for the compiler to raise if it gets there.
    fn fail_or_defer(
        &mut self,
        file: &File,
        span: &Range<usize>,
        why: InlineError,
        conditional: bool,
    ) -> Result<(), SourceError> {
        if !conditional {
            return Err(self.error(file, span, why));
        }
        self.state_line(file, span.start);
        self.out += &format!("#error \"{}\"\n", c::escaped(why.message.as_bytes()));
        Ok(())
    }

    /// Tells the compiler that the next line is the one at `offset` in `file`.
    fn state_line(&mut self, file: &File, offset: usize) {
        let line = file.line_at(offset);
        self.out += &format!("#line {line} \"{}\"\n", c::escaped(file.name.as_bytes()));
    }

    fn check_size(&self, file: &File, span: &Range<usize>) -> Result<(), SourceError> {
        if self.out.len().max(self.bytes_read) <= MAX_BYTES {
            return Ok(());
        }
        let message = format!("with its includes, the source passes the limit of {MAX_MIB} MiB");
        Err(self.over_limit(file, span, message))
    }

    fn over_limit(&self, file: &File, span: &Range<usize>, message: String) -> SourceError {
        let hint = Some("a header that is included many times needs `#pragma once`".into());
        self.error(file, span, InlineError { message, hint })
    }

    fn error(
        &self,
        file: &File,
        span: &Range<usize>,
        InlineError { message, hint }: InlineError,
    ) -> SourceError {
        let at =
            Some(Place { file: file.name.clone(), text: file.text.clone(), span: span.clone() });
        SourceError { root: self.root, at, message, hint }
    }
}
