//! Translates a T1 file, the input of KTT and of Kernel Tuner, into a spec. `docs/t1.md` gives the
//! rules.
//!
//! The result is TOML text for the ordinary reader. Each line carries the T1 key that it came
//! from, so a fault that is found later still leads back to the JSON.

mod arguments;
mod budget;
mod document;
mod json;
mod kernel;
mod launch;
mod space;
#[cfg(test)]
mod tests;

use crate::error::{ErrorKind, Result};
use crate::spec::{ReadError, Spec};
use document::Document;
use json::{At, Read};
use space::Names;
use std::path::Path;
use std::sync::Arc;

pub(crate) struct Translation {
    pub kernel: String,
    /// Fails with all the faults.
    pub spec: Result<Arc<Spec>>,
    /// A spec of the parameters and conditions alone, which can be counted but not run.
    pub space: Option<Arc<Spec>>,
    /// Why it cannot be swept.
    pub faults: Vec<String>,
    /// Where the spec means something other than the file.
    pub notes: Vec<String>,
    document: Document,
}

/// The state that the translators of the sections share.
struct Translator<'a> {
    /// The T1 file's.
    folder: &'a Path,
    /// `KernelSpecification`.
    kernel: At<'a>,
    names: Names,
    document: Document,
    faults: Vec<String>,
    notes: Vec<String>,
}

impl Translation {
    /// Fails only for a file that is not T1 at all.
    pub fn of(path: &Path) -> Result<Translation> {
        Ok(Translation::of_json(&json::read(path)?, path))
    }

    fn of_json(json: &serde_json::Value, path: &Path) -> Translation {
        let root = At::root(json);
        let mut translator = Translator {
            folder: path.parent().unwrap_or(Path::new("")),
            kernel: root.get("KernelSpecification"),
            names: Names::default(),
            document: Document::default(),
            faults: Vec::new(),
            notes: Vec::new(),
        };
        let kernel = translator.name(path);
        let space = translator.space(&root.get("ConfigurationSpace"));
        translator.program(&root);
        let args = translator.arguments();
        translator.launch(args);
        translator.budget(&root.get("Budget"), space.as_ref());

        let Translator { folder, document, mut faults, notes, .. } = translator;
        let file = path.display();
        let mut spec = None;
        if faults.is_empty() {
            let text = document.text();
            match Spec::in_folder(&format!("{file} as TOML"), &text, folder) {
                Ok(read) => spec = Some(Arc::new(read)),
                Err(ReadError::InSpec(fault)) => faults.push(document.explain(&fault)),
                Err(ReadError::InOtherFile(error)) => faults.push(error.to_string()),
            }
        }
        let spec = spec.ok_or_else(|| {
            ErrorKind::Spec.error(format!("{file} cannot be swept:\n  {}", faults.join("\n  ")))
        });
        Translation { kernel, spec, space, faults, notes, document }
    }

    /// `folder` is the T1 file's, as seen from where the text will be.
    pub fn to_toml(&self, folder: &str) -> String {
        document::head(&self.faults, &self.notes, folder) + &self.document.text()
    }
}

impl Translator<'_> {
    /// Records a fault and goes on, so that all are reported at once.
    fn keep<T>(&mut self, read: Read<T>) -> Option<T> {
        read.map_err(|fault| self.faults.push(fault)).ok()
    }

    /// KTT has no `ProblemSize`. A file that has one, but nothing else of Kernel Tuner's launch,
    /// only uses it in its expressions.
    fn is_kernel_tuner(&self) -> bool {
        let has = |key: &str| self.kernel.get(key).is_given();
        has("ProblemSize")
            && (["GridDivX", "GridDivY", "GridDivZ"].into_iter().any(has)
                || launch::BLOCK_SIZES.iter().any(|name| self.names.has(name))
                || !has("GlobalSize"))
    }
}
