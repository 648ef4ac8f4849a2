//! The spec of a source that has none.

use crate::compiler::draft::Build;
use crate::error::{ErrorKind, Result};
use crate::formats::source_file::{SourceFile, Steering, is_definition};
use crate::formats::spec_file::Resolved;
use crate::spec::Bundle;
use crate::sweep::{Drafter, Tuner};
use crate::text::suggest;
use std::path::Path;

/// What a program says of its source.
#[derive(Clone, Default)]
pub(super) struct Bare {
    pub kernel: Option<String>,
    pub defines: Vec<(String, String)>,
}

impl Bare {
    pub fn draft(
        &self,
        path: &Path,
        stored: &[Bundle],
        tuner: &Tuner<'_>,
        devices: &[String],
    ) -> Result<Resolved> {
        if let Some((name, _)) =
            self.defines.iter().find(|(name, tokens)| !is_definition(name, tokens))
        {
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
        // A stored draft is not tried again, since a program may come here at every start.
        file.swept(kernel, stored)?
            .map_or_else(|| file.spec(&file.draft(kernel, Some(&drafter))?), Ok)
    }
}
