//! The spec of a source that has none.

use crate::compiler::draft::Build;
use crate::error::{ErrorKind, Result};
use crate::formats::source_file::{SourceFile, Steering};
use crate::formats::spec_file::Resolved;
use crate::spec::Bundle;
use crate::sweep::{Drafter, Tuner};
use crate::text::{c, suggest};
use std::path::Path;
use std::sync::Arc;

/// What a program says of its source.
#[derive(Clone, Default)]
pub(super) struct Bare {
    pub kernel: Option<String>,
    pub defines: Vec<(String, String)>,
}

impl Bare {
    /// The draft that was swept last is kept, so that its results go on counting.
    pub fn draft(
        &self,
        path: &Path,
        stored: &[Bundle],
        tuner: &Tuner<'_>,
        devices: &[String],
    ) -> Result<Resolved> {
        let is_valid = |(name, tokens): &&(String, String)| {
            c::is_identifier(name.split('(').next().unwrap_or(""))
                && !(name.clone() + tokens).contains(char::is_control)
        };
        if let Some((name, _)) = self.defines.iter().find(|it| !is_valid(it)) {
            return Err(ErrorKind::Argument
                .error(format!("the macro `{name}` needs a C name, and a value on one line")));
        }
        let build = Build { defines: self.defines.iter().cloned().collect(), ..Build::default() };
        let steering = Steering { build, include_dirs: Vec::new() };
        let missing = || ErrorKind::Device.error("there is no OpenCL device");
        let drafter = Drafter::new(tuner, devices)?.ok_or_else(missing)?;
        let files =
            SourceFile::read_all(&[path], &steering, &|source| drafter.as_compiled(source))?;
        SourceFile::require_work(&files)?;
        let (file, kernels) = (&files[0], files[0].kernels());
        let kernel = match (self.kernel.as_deref(), &kernels[..]) {
            (Some(name), _) | (None, &[name]) if kernels.contains(&name) => name,
            (Some(name), _) => {
                let hint = suggest::hint(name, kernels.iter().copied());
                return Err(
                    ErrorKind::Argument.error(format!("there is no kernel `{name}` here; {hint}"))
                );
            }
            (None, all) => {
                return Err(ErrorKind::Argument.error(format!(
                    "the source has several kernels ({}); name one",
                    all.join(", ")
                )));
            }
        };
        let swept = stored.iter().filter(|it| file.is_drafted_as(it));
        match swept.filter_map(|it| steering.swept_draft(path, it)).find(|it| it.name == kernel) {
            Some(spec) => Ok(Resolved { spec: Arc::new(spec), notes: Vec::new() }),
            None => file.spec(&drafter.draft(&file.source, kernel)?),
        }
    }
}
