//! What a program wants tuned.

use super::data::{Changes, Data};
use super::drafts::Bare;
use super::element::{Element, as_bytes};
use super::outputs::Outputs;
use crate::error::{ErrorKind, Result};
use crate::formats::source_file::is_source;
use crate::formats::spec_file::{self, is_t1};
use crate::spec::scalar::Scalar;
use crate::spec::source::{Files, Folder};
use crate::spec::{self, Rewrite, builtin};
use crate::text::suggest;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

type Check<'a> = Arc<dyn Fn(&mut Outputs<'_>) -> Result<bool> + Send + Sync + 'a>;

/// A kernel to tune: how it is called and what may vary, with any data and check of your own.
///
/// A name or a value that does not fit is an error of the sweep, and not of the call that gave it.
#[derive(Clone)]
pub struct Spec<'a> {
    pub(super) origin: Origin,
    pub(super) bare: Bare,
    pub(crate) changes: Changes<'a>,
    pub(super) check: Option<Check<'a>>,
}

#[derive(Clone)]
pub(super) enum Origin {
    Written(Arc<spec::Spec>),
    SourceFile(PathBuf),
    SourceText(String),
}

/// They hide those of the working folder.
struct GivenFiles<'a>(&'a [(&'a str, &'a str)]);

impl Files for GivenFiles<'_> {
    fn read(&self, path: &Path) -> io::Result<String> {
        match self.0.iter().find(|(name, _)| Path::new(name) == path) {
            Some((_, text)) => crate::text::file::decode(text.as_bytes()).map_err(io::Error::other),
            None => Folder(PathBuf::new()).read(path),
        }
    }
}

impl<'a> Spec<'a> {
    /// A spec's TOML file, a T1 file, or a `.cl` file, whose spec is drafted when it is swept.
    ///
    /// # Errors
    /// If a spec or its source cannot be read, or is not valid.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Spec<'a>> {
        Ok(Spec::new(match path.as_ref() {
            path if is_source(path) => Origin::SourceFile(path.into()),
            path if is_t1(path) => Origin::Written(spec_file::resolve(path, None)?.spec),
            path => Origin::Written(Arc::new(spec::Spec::from_path(path)?)),
        }))
    }

    /// A spec's TOML, with the name and text of each source and header. Any other is read from the
    /// working folder. Give its data with [`input`](Spec::input), since it cannot name data files.
    ///
    /// # Errors
    /// If it is not valid, or a source is missing.
    pub fn from_text(toml: &str, files: &[(&str, &str)]) -> Result<Spec<'a>> {
        let read = spec::Spec::from_files(
            "the spec",
            toml.trim_start_matches('\u{feff}'),
            &GivenFiles(files),
        )?;
        Ok(Spec::new(Origin::Written(Arc::new(read))))
    }

    /// OpenCL C, whose spec is drafted when it is swept.
    pub fn from_source(source: &str) -> Spec<'a> {
        Spec::new(Origin::SourceText(source.into()))
    }

    /// One of the built-in kernels, such as `"sum"`.
    ///
    /// # Errors
    /// If there is no such kernel.
    pub fn built_in(kernel: &str) -> Result<Spec<'a>> {
        Ok(Spec::new(Origin::Written(Arc::new(builtin::required(kernel)?))))
    }

    fn new(origin: Origin) -> Spec<'a> {
        Spec { origin, bare: Bare::default(), changes: Changes::default(), check: None }
    }

    /// For a source with several kernels, the one to tune.
    #[must_use]
    pub fn kernel(mut self, name: &str) -> Self {
        self.bare.kernel = Some(name.into());
        self
    }

    /// For a source, a macro as your program defines it.
    #[must_use]
    pub fn define(mut self, name: &str, tokens: &str) -> Self {
        self.bare.defines.push((name.into(), tokens.into()));
        self
    }

    /// Which rewrites are allowed, in place of what the spec says. A source allows all.
    #[must_use]
    pub fn rewrite(mut self, rewrite: Rewrite) -> Self {
        self.changes.rewrite = Some(rewrite);
        self
    }

    /// What a buffer holds before each run. A size or a type that the problem leaves out follows from it,
    /// where only one value fits. That is all that the data of an `out` buffer is used for.
    ///
    /// Results are stored for this very data, and the winner is served only at its size.
    #[must_use]
    pub fn input<T: Element>(mut self, buffer: &str, values: &'a [T]) -> Self {
        self.changes
            .inputs
            .insert(buffer.into(), Data { element: T::TYPE, bytes: as_bytes(values) });
        self
    }

    /// What an output must hold after each run, within the spec's tolerances.
    #[must_use]
    pub fn answer<T: Element>(mut self, buffer: &str, values: &'a [T]) -> Self {
        self.changes
            .answers
            .insert(buffer.into(), Data { element: T::TYPE, bytes: as_bytes(values) });
        self
    }

    /// The value of a scalar in `[args]`, or of a size that the problem leaves out.
    #[must_use]
    pub fn scalar(mut self, name: &str, value: impl Into<Scalar>) -> Self {
        self.changes.scalars.insert(name.into(), value.into());
        self
    }

    /// A check that each config must pass beside the spec's own. It says whether the outputs are right, and
    /// an error ends the sweep. It sees only the problem that is tuned, with the inputs of the trials.
    ///
    /// Results are stored under `name`, so change that whenever you change what the check accepts.
    #[must_use]
    pub fn check(
        mut self,
        name: &str,
        check: impl Fn(&mut Outputs<'_>) -> Result<bool> + Send + Sync + 'a,
    ) -> Self {
        self.changes.checked_by = Some(name.into());
        self.check = Some(Arc::new(check));
        self
    }

    /// Fails if a spec is given what only a source takes.
    pub(crate) fn written(&self) -> Result<Option<&Arc<spec::Spec>>> {
        let Origin::Written(spec) = &self.origin else { return Ok(None) };
        let refuse = |why: String| Err(ErrorKind::Argument.error(why));
        match &self.bare.kernel {
            _ if !self.bare.defines.is_empty() => {
                refuse("only a source takes macros; a spec has [defines]".into())
            }
            Some(name) if *name != spec.name => refuse(format!(
                "there is no kernel `{name}` here; {}",
                suggest::hint(name, [&*spec.name])
            )),
            _ => Ok(Some(spec)),
        }
    }
}

impl fmt::Debug for Spec<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match &self.origin {
            Origin::Written(spec) => spec.name.clone(),
            Origin::SourceFile(path) => path.display().to_string(),
            Origin::SourceText(_) => "a source".into(),
        };
        f.debug_tuple("Spec").field(&name).finish()
    }
}
