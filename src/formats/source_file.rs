//! Kernels' sources in the place of specs: which files make a program, and its specs in memory.

use super::new_spec::{folder_of, seen_from, unspellable};
use super::spec_file::Resolved;
use crate::compiler::draft::{Build, Draft, Guesses, Paths, Source};
use crate::error::{ErrorKind, Result};
use crate::spec::source::{Folder, flatten};
use crate::spec::{Bundle, Spec};
use crate::sweep::Drafter;
use crate::text::c;
use crate::text::diagnostic::Diagnostic;
use crate::wording;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The start of the name that messages and the store give a spec that has no file.
const LABEL: &str = "the draft of ";

/// How the user's program builds its sources.
#[derive(Default)]
pub(crate) struct Steering {
    pub build: Build,
    pub include_dirs: Vec<PathBuf>,
}

/// A file of kernels, with the other files that it is built with.
pub(crate) struct SourceFile<'a> {
    pub path: &'a Path,
    /// In order, itself among them.
    files: Vec<&'a Path>,
    steering: &'a Steering,
    pub source: Source,
    /// The kernels that are drafted with another file.
    others: Vec<String>,
}

pub(crate) fn is_source(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    ["cl", "ocl", "opencl", "clh", "h"].iter().any(|known| extension.eq_ignore_ascii_case(known))
}

/// Whether a macro can be defined so: with a C name, which may have parameters, and on one line.
pub(crate) fn is_definition(name: &str, tokens: &str) -> bool {
    let bare = name.split_once('(').filter(|_| name.ends_with(')')).map_or(name, |(bare, _)| bare);
    c::is_identifier(bare) && ![name, tokens].concat().contains(char::is_control)
}

pub(crate) fn is_draft(stored: &Bundle) -> bool {
    stored.file.starts_with(LABEL)
}

/// Whether a stored draft is of one file, with no options.
pub(crate) fn is_plain_draft(stored: &Bundle) -> bool {
    stored.file.strip_prefix(LABEL).is_some_and(|arguments| !arguments.contains(' '))
}

impl Steering {
    /// Each after a space.
    fn macro_options(&self) -> String {
        let Build { defines, parameters, .. } = &self.build;
        let defines = defines.iter().map(|(name, tokens)| format!("-D{name}={tokens}"));
        let lists =
            parameters.iter().map(|(name, values)| format!("--param={name}={}", values.join(",")));
        defines.chain(lists).map(|word| format!(" {}", wording::shell_quoted(&word))).collect()
    }

    /// A stored spec, if it is a draft of this file with these macros, or with any if there are none
    /// here, and if its files have changed in no more than comments and layout.
    pub fn swept_draft(&self, path: &Path, stored: &Bundle) -> Option<Spec> {
        let (name, label) = (c::escaped(path.file_name()?.as_encoded_bytes()), &stored.file);
        let is_of_it = label.starts_with(LABEL)
            && label.ends_with(&self.macro_options())
            && stored.source.contains(&format!("#line 1 \"{name}\"\n"));
        let spec =
            Spec::in_folder(label, is_of_it.then_some(&stored.text)?, folder_of(path)).ok()?;
        let is_same = spec.bundle.source == stored.source
            || Spec::from_bundle(stored).is_ok_and(|old| old.code_hash() == spec.code_hash());
        is_same.then_some(spec)
    }
}

impl<'a> SourceFile<'a> {
    /// A file that has no kernel is joined to each that has, in the order given. So are all the
    /// others, if they define something that it lacks. `as_compiled` may read a source again.
    pub fn read_all(
        paths: &[&'a Path],
        steering: &'a Steering,
        as_compiled: &dyn Fn(Source) -> Result<Source>,
    ) -> Result<Vec<SourceFile<'a>>> {
        let read = |path: &'a Path, files: Vec<&'a Path>| -> Result<SourceFile<'a>> {
            let text = flattened(path, &paths_from(Some(path), &files, steering)?)?;
            let source = Source::new(text, &steering.build).map_err(|why| {
                ErrorKind::Spec.error(format!("cannot read {}: {why}", path.display()))
            })?;
            Ok(SourceFile {
                path,
                files,
                steering,
                source: as_compiled(source)?,
                others: Vec::new(),
            })
        };
        let mut alone =
            paths.iter().map(|&path| read(path, vec![path])).collect::<Result<Vec<_>>>()?;
        if paths.len() > 1 {
            alone.retain(|file| !file.source.kernels().is_empty());
        }
        let own_files = Vec::from_iter(alone.iter().map(|file| file.path));
        let own_kernels = alone.iter().flat_map(|file| file.source.kernels()).map(String::from);
        let mut taken = Vec::from_iter(own_kernels);
        let mut files = Vec::new();
        for own in alone {
            let shared =
                paths.iter().filter(|&&path| path == own.path || !own_files.contains(&path));
            let (shared, kernels) =
                (Vec::from_iter(shared.copied()), own.source.kernels().join(" "));
            let mut file = if shared.len() == 1 { own } else { read(own.path, shared)? };
            if own_files.len() > 1 && !file.source.missing().is_empty() {
                let whole = read(file.path, paths.into())?;
                if !file.source.missing().is_subset(&whole.source.missing()) {
                    file = whole;
                }
            }
            file.others = taken
                .iter()
                .filter(|name| !kernels.split(' ').any(|own| own == *name))
                .cloned()
                .collect();
            taken.extend(file.kernels().into_iter().map(String::from));
            files.push(file);
        }
        if let Some(last) = paths.last().filter(|_| files.is_empty()) {
            files.push(read(last, paths.into())?);
        }
        Ok(files)
    }

    pub fn kernels(&self) -> Vec<&str> {
        let mut kernels = self.source.kernels();
        kernels.retain(|name| !self.others.iter().any(|other| other == name));
        kernels
    }

    /// Fails unless each file has a kernel, and each parameter can be swept in some file.
    pub fn require_work(files: &[SourceFile<'_>]) -> Result<()> {
        if let Some(file) = files.iter().find(|file| file.kernels().is_empty()) {
            return Err(ErrorKind::Argument.error(format!(
                "{} defines no kernel; cltune looks for `kernel void NAME(...) {{ ... }}` in OpenCL \
                 C. If an `#if` hides it, give the -D options that your program does",
                file.path.display()
            )));
        }
        for name in files.iter().take(1).flat_map(|file| file.steering.build.parameters.keys()) {
            let reasons: Option<Vec<_>> =
                files.iter().map(|it| it.source.cannot_sweep(name)).collect();
            if let Some(reasons) = reasons {
                return Err(ErrorKind::Argument.error(format!("--param {name}: {}", reasons[0])));
            }
        }
        Ok(())
    }

    /// Its files and folders, as a spec at this path names them. `None` is the working folder.
    pub fn paths_from(&self, spec: Option<&Path>) -> Result<Paths> {
        paths_from(spec, &self.files, self.steering)
    }

    /// The arguments that give this very program.
    fn arguments(&self, paths: Paths) -> String {
        let files = paths.sources.iter().map(|file| wording::shell_path(Path::new(file)));
        let folders = paths.include_dirs.iter().map(|it| wording::shell_quoted(&format!("-I{it}")));
        Vec::from_iter(files.chain(folders)).join(" ") + &self.steering.macro_options()
    }

    /// The command that writes its drafts.
    pub fn init_command(&self) -> String {
        let typed = |path: &Path| path.display().to_string();
        let sources = self.files.iter().map(|file| typed(file)).collect();
        let include_dirs = self.steering.include_dirs.iter().map(|folder| typed(folder)).collect();
        format!("cltune init {}", self.arguments(Paths { sources, include_dirs }))
    }

    fn label(&self) -> Result<String> {
        Ok(format!("{LABEL}{}", self.arguments(self.paths_from(Some(self.path))?)))
    }

    /// The draft of a kernel that was swept last, if it is of these very files and options.
    pub fn swept(&self, kernel: &str, stored: &[Bundle]) -> Result<Option<Resolved>> {
        let label = self.label()?;
        let drafts = stored.iter().filter(|it| it.file == label);
        let mut swept = drafts.filter_map(|it| self.steering.swept_draft(self.path, it));
        let spec = swept.find(|spec| spec.name == kernel);
        Ok(spec.map(|spec| Resolved { spec: Arc::new(spec), notes: Vec::new() }))
    }

    /// With no `drafter`, it is not tried.
    pub fn draft(&self, kernel: &str, drafter: Option<&Drafter<'_>>) -> Result<Draft> {
        match drafter {
            Some(drafter) => drafter.draft(&self.source, kernel),
            None => self.source.draft(kernel, &Guesses::default()),
        }
    }

    /// The spec that `cltune init` would write beside the file, so the two share their results.
    pub fn spec(&self, draft: &Draft) -> Result<Resolved> {
        let kernel = &draft.kernel;
        if !draft.gaps.is_empty() {
            return Err(ErrorKind::Spec.error(format!(
                "the source of `{kernel}` does not say enough to sweep it; write a TOML spec with \
                 `{}`, and edit that:\n  {}",
                self.init_command(),
                draft.gaps.join("\n  ")
            )));
        }
        let (label, text) = (self.label()?, draft.to_toml(&self.paths_from(Some(self.path))?));
        let spec = Spec::in_folder(&label, &text, folder_of(self.path))
            .map_err(|fault| fault.show(&label, &text))?;
        let notes = draft.edits.iter().chain(&draft.notes).map(|note| format!("{kernel}: {note}"));
        Ok(Resolved { spec: Arc::new(spec), notes: notes.collect() })
    }
}

fn paths_from(spec: Option<&Path>, files: &[&Path], steering: &Steering) -> Result<Paths> {
    let sources = files.iter().map(|file| {
        let name = file.file_name().and_then(|name| name.to_str());
        seen_from(spec, file, name.ok_or_else(|| unspellable(file))?)
    });
    let folders = steering.include_dirs.iter().map(|folder| {
        let folder = seen_from(spec, &folder.join("header"), ".")?;
        Ok(folder.strip_suffix("/.").unwrap_or(&folder).into())
    });
    Ok(Paths {
        sources: sources.collect::<Result<_>>()?,
        include_dirs: folders.collect::<Result<_>>()?,
    })
}

/// `paths` are as seen from `beside`.
fn flattened(beside: &Path, paths: &Paths) -> Result<String> {
    let folder = Folder(folder_of(beside).into());
    flatten(&folder, &paths.sources, &paths.include_dirs).map_err(|error| match error.at {
        Some(place) => Diagnostic { span: place.span, message: error.message, hint: error.hint }
            .show(&place.file, &place.text),
        None => ErrorKind::Spec.error(error.message),
    })
}
