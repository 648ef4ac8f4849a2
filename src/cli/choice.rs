//! From the arguments that name kernels to their specs. A source may hold several.

use super::{Common, output};
use crate::error::{Error, ErrorKind, Result};
use crate::formats::source_file::{SourceFile, is_source};
use crate::formats::spec_file::Resolved;
use crate::spec::Spec;
use crate::text::suggest;
use std::path::Path;
use std::sync::Arc;

#[derive(clap::Args)]
pub(super) struct KernelChoice {
    /// Only this kernel, of a source that has several
    #[arg(long = "kernel", value_name = "NAME")]
    names: Vec<String>,
}

impl KernelChoice {
    /// For a command that takes one kernel.
    pub fn spec(&self, argument: &Path, common: &Common) -> Result<Arc<Spec>> {
        match &self.specs(&[argument], common)?[..] {
            [only] => Ok(only.clone()),
            several => Err(ErrorKind::Argument.error(format!(
                "{} has several kernels ({}); choose one with --kernel NAME",
                argument.display(),
                Vec::from_iter(several.iter().map(|spec| spec.name.as_str())).join(", ")
            ))),
        }
    }

    pub fn specs(&self, arguments: &[impl AsRef<Path>], common: &Common) -> Result<Vec<Arc<Spec>>> {
        let (mut specs, mut offered) = (Vec::new(), Vec::new());
        for argument in arguments.iter().map(AsRef::as_ref) {
            if is_source(argument) {
                let file = SourceFile::read(argument)?;
                offered.extend(file.source.kernels().into_iter().map(String::from));
                specs.extend(self.drafted(&file)?);
            } else {
                let spec = common.spec(argument)?;
                offered.push(spec.name.clone());
                specs.extend(self.wants(&spec.name).then_some(spec));
            }
        }
        self.require_among(&offered).map(|()| specs)
    }

    /// For a command that was given no argument, and found these by itself.
    pub fn among(&self, mut specs: Vec<Arc<Spec>>) -> Result<Vec<Arc<Spec>>> {
        self.require_among(&Vec::from_iter(specs.iter().map(|spec| spec.name.clone())))?;
        specs.retain(|spec| self.wants(&spec.name));
        Ok(specs)
    }

    fn wants(&self, kernel: &str) -> bool {
        self.names.is_empty() || self.names.iter().any(|name| name == kernel)
    }

    fn require_among(&self, offered: &[String]) -> Result<()> {
        let Some(name) = self.names.iter().find(|name| !offered.contains(name)) else {
            return Ok(());
        };
        let hint = suggest::hint(name, offered.iter().map(String::as_str));
        Err(ErrorKind::Argument.error(format!("there is no kernel `{name}` here; {hint}")))
    }

    /// A kernel that has no draft is left out, unless it was asked for or no other is left.
    fn drafted(&self, file: &SourceFile<'_>) -> Result<Vec<Arc<Spec>>> {
        let (mut specs, mut refusals) = (Vec::new(), Vec::<Error>::new());
        for kernel in file.source.kernels().into_iter().filter(|kernel| self.wants(kernel)) {
            match file.spec(kernel) {
                Ok(Resolved { spec, notes }) => {
                    notes.iter().for_each(|note| output::say("note", note));
                    specs.push(spec);
                }
                Err(why) => refusals.push(why),
            }
        }
        if !refusals.is_empty() && (specs.is_empty() || !self.names.is_empty()) {
            let reasons: Vec<String> = refusals.iter().map(Error::to_string).collect();
            return Err(ErrorKind::Spec.error(reasons.join("\n")));
        }
        refusals.iter().for_each(|why| output::say("warning", why));
        Ok(specs)
    }
}
