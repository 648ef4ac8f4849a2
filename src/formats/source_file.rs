//! A kernel's source in the place of a spec. Its specs are drafted in memory.

use super::new_spec::{folder_of, unspellable};
use super::spec_file::Resolved;
use crate::compiler::draft::Source;
use crate::error::{ErrorKind, Result};
use crate::spec::Spec;
use crate::spec::source::Folder;
use crate::wording;
use std::path::Path;
use std::sync::Arc;

pub(crate) struct SourceFile<'a> {
    pub path: &'a Path,
    /// Without its folder.
    pub name: &'a str,
    /// It has at least one kernel.
    pub source: Source,
}

pub(crate) fn is_source(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("cl"))
}

impl<'a> SourceFile<'a> {
    pub fn read(path: &'a Path) -> Result<Self> {
        let name = path.file_name().and_then(|name| name.to_str());
        let name = name.ok_or_else(|| unspellable(path))?;
        let source = Source::read(&Folder(folder_of(path).into()), name)?;
        if source.kernels().is_empty() {
            return Err(ErrorKind::Argument.error(format!(
                "{} defines no kernel; cltune looks for `kernel void NAME(...) {{ ... }}` in OpenCL \
                 C, as a build with no -D options sees it",
                path.display()
            )));
        }
        Ok(SourceFile { path, name, source })
    }

    /// The spec that `cltune init` would write beside the file, so the two share their results.
    pub fn spec(&self, kernel: &str) -> Result<Resolved> {
        let draft = self.source.draft(kernel)?;
        if !draft.gaps.is_empty() {
            return Err(ErrorKind::Spec.error(format!(
                "the source of `{kernel}` does not say enough to sweep it; write a TOML spec with \
                 `cltune init {}`, and edit that:\n  {}",
                wording::shell_path(self.path),
                draft.gaps.join("\n  ")
            )));
        }
        let (label, text) = (format!("the draft of {}", self.name), draft.to_toml(self.name));
        let spec = Spec::in_folder(&label, &text, folder_of(self.path))
            .map_err(|fault| fault.show(&label, &text))?;
        let notes = draft.edits.iter().chain(&draft.notes).map(|note| format!("{kernel}: {note}"));
        Ok(Resolved { spec: Arc::new(spec), notes: notes.collect() })
    }
}
