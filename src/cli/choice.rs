//! From the arguments that name kernels to their specs. A source may hold several.

use super::steering::{self, SteeringOptions, TrialOptions};
use super::{Common, output};
use crate::capture::Recording;
use crate::error::{Error, ErrorKind, Result};
use crate::formats::source_file::{SourceFile, is_plain_draft, is_source};
use crate::formats::spec_file::Resolved;
use crate::spec::digest::Digest;
use crate::spec::{Bundle, Spec};
use crate::sweep::Drafter;
use crate::text::suggest;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(clap::Args)]
pub(super) struct KernelChoice {
    /// Only this kernel, of a source that has several
    #[arg(long = "kernel", value_name = "NAME")]
    names: Vec<String>,
    #[command(flatten)]
    steering: SteeringOptions,
}

impl KernelChoice {
    /// For a command that reads the results of one kernel.
    pub fn spec(&self, argument: &Path, common: &Common) -> Result<Arc<Spec>> {
        only(argument, self.specs(&[argument], common)?)
    }

    /// For a command that reads results. A source stands for the drafts of it that were swept.
    pub fn specs(&self, arguments: &[impl AsRef<Path>], common: &Common) -> Result<Vec<Arc<Spec>>> {
        self.resolve(arguments, common, None)
    }

    pub fn spec_to_run(
        &self,
        argument: &Path,
        common: &Common,
        trial: &TrialOptions<'_>,
    ) -> Result<Arc<Spec>> {
        only(argument, self.specs_to_run(&[argument], common, trial)?)
    }

    /// For a command that runs kernels, and so may try a source's drafts first.
    pub fn specs_to_run(
        &self,
        arguments: &[impl AsRef<Path>],
        common: &Common,
        trial: &TrialOptions<'_>,
    ) -> Result<Vec<Arc<Spec>>> {
        self.resolve(arguments, common, Some(trial))
    }

    /// Two kernels to run. The options for a source need suit only one of them, and a stored version
    /// reads its data files from the other's folder, if they are the same there.
    pub fn pair(
        &self,
        arguments: [&Path; 2],
        common: &Common,
        trial: &TrialOptions<'_>,
    ) -> Result<[Arc<Spec>; 2]> {
        let has_source = arguments.into_iter().any(is_source);
        let [old, new] = arguments.map(|argument| match has_source && !is_source(argument) {
            true => common.spec(argument),
            false => self.spec_to_run(argument, common, trial),
        });
        let (old, new) = (old?, new?);
        Ok([with_data(&old, &new), with_data(&new, &old)])
    }

    fn resolve(
        &self,
        arguments: &[impl AsRef<Path>],
        common: &Common,
        trial: Option<&TrialOptions<'_>>,
    ) -> Result<Vec<Arc<Spec>>> {
        let arguments = with_recorded_specs(arguments)?;
        let (mut sources, others): (Vec<&Path>, _) =
            arguments.iter().map(AsRef::as_ref).partition(|it| is_source(it));
        let mut specs = others.into_iter().map(|it| common.spec(it)).collect::<Result<Vec<_>>>()?;
        if sources.is_empty() {
            return self.among(specs);
        }
        let mut offered = Vec::from_iter(specs.iter().map(|spec| spec.name.clone()));
        specs.retain(|spec| self.wants(&spec.name));
        // A store that cannot be read is reported by whoever needs it.
        let stored = common.read_store().and_then(|store| store.bundles()).unwrap_or_default();
        let mut refusals = Vec::new();
        if trial.is_none() {
            sources.retain(|path| {
                let swept = self.swept_drafts(path, &stored);
                offered.extend(swept.iter().map(|spec| spec.name.clone()));
                let is_unswept =
                    swept.is_empty() || self.names.iter().any(|it| !offered.contains(it));
                specs.extend(swept.into_iter().filter(|spec| self.wants(&spec.name)));
                is_unswept
            });
        }
        let found = specs.len();
        steering::with_sources(&sources, &self.steering, trial, |files, drafter| {
            SourceFile::require_work(files)?;
            offered.extend(files.iter().flat_map(SourceFile::kernels).map(String::from));
            self.require_among(&offered)?;
            for file in files {
                for kernel in file.kernels().into_iter().filter(|kernel| self.wants(kernel)) {
                    if trial.is_none() && specs[..found].iter().any(|spec| spec.name == kernel) {
                        continue;
                    }
                    match drafted(file, kernel, &stored, drafter) {
                        Ok(Resolved { spec, notes }) => {
                            notes.iter().for_each(|note| output::say("note", note));
                            specs.push(spec);
                        }
                        Err(why) if why.kind() == ErrorKind::Spec => refusals.push(why),
                        Err(why) => return Err(why),
                    }
                }
                if trial.is_some() && specs.len() > found {
                    let note = format!(
                        "the launch and the data are guessed from {}; `{}` writes the guesses as a spec that you can edit",
                        file.path.display(),
                        file.init_command()
                    );
                    output::say("note", note);
                }
            }
            Ok(())
        })?;
        self.allow(&refusals, specs.is_empty()).map(|()| specs)
    }

    /// For each kernel of a source, the draft of it that was swept last.
    fn swept_drafts(&self, path: &Path, stored: &[Bundle]) -> Vec<Arc<Spec>> {
        let steering = self.steering.steering();
        let mut specs =
            Vec::from_iter(stored.iter().filter_map(|it| steering.swept_draft(path, it)));
        specs.dedup_by(|a, b| a.name == b.name);
        specs.sort_by_key(|spec| spec.bundle.source.find(&spec.name));
        for spec in
            specs.iter().filter(|spec| self.wants(&spec.name) && !is_plain_draft(&spec.bundle))
        {
            output::say(
                "note",
                format_args!("{}: this is {}, which was swept last", spec.name, spec.bundle.file),
            );
        }
        specs.into_iter().map(Arc::new).collect()
    }

    /// Those of the specs, none of them a draft, that are asked for.
    pub fn among(&self, mut specs: Vec<Arc<Spec>>) -> Result<Vec<Arc<Spec>>> {
        self.steering.require_none()?;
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
    fn allow(&self, refusals: &[Error], is_none_left: bool) -> Result<()> {
        if !refusals.is_empty() && (is_none_left || !self.names.is_empty()) {
            let reasons: Vec<String> = refusals.iter().map(Error::to_string).collect();
            return Err(ErrorKind::Spec.error(reasons.join("\n")));
        }
        refusals.iter().for_each(|why| output::say("warning", why));
        Ok(())
    }
}

/// A stored spec has no folder. It gets `other`'s, or the one that it was swept in, if its data files
/// are there as they were.
fn with_data(spec: &Arc<Spec>, other: &Spec) -> Arc<Spec> {
    let Bundle { data, file, .. } = &spec.bundle;
    if spec.folder.is_some() || data.is_empty() {
        return spec.clone();
    }
    let has_data = |folder: &&Path| {
        data.iter().all(|(path, hash)| {
            File::open(folder.join(path)).and_then(Digest::of_stream).is_ok_and(|it| it == *hash)
        })
    };
    let found = other.folder.as_deref().into_iter().chain(Path::new(file).parent()).find(has_data);
    let runnable = found.and_then(|folder| {
        let mut runnable = Spec::from_bundle(&spec.bundle).ok()?;
        runnable.folder = Some(folder.into());
        Some(runnable)
    });
    runnable.map_or_else(|| spec.clone(), Arc::new)
}

/// A recording's folder stands for its specs.
fn with_recorded_specs(arguments: &[impl AsRef<Path>]) -> Result<Vec<PathBuf>> {
    let mut all = Vec::new();
    for argument in arguments.iter().map(AsRef::as_ref) {
        if !Recording::is_in(argument) {
            all.push(argument.into());
            continue;
        }
        let recording = Recording::read(argument)?;
        if recording.specs().next().is_none() {
            return Err(ErrorKind::NotFound.error(format!("{} has no specs", argument.display())));
        }
        all.extend(recording.specs().map(|spec| recording.path_of(spec)));
    }
    Ok(all)
}

/// The draft that was swept last is kept while it works, so that its results go on counting.
fn drafted(
    file: &SourceFile<'_>,
    kernel: &str,
    stored: &[Bundle],
    drafter: Option<&Drafter<'_>>,
) -> Result<Resolved> {
    match file.swept(kernel, stored)? {
        Some(swept) if drafter.map_or(Ok(true), |drafter| drafter.works(&swept.spec))? => Ok(swept),
        _ => file.spec(&file.draft(kernel, drafter)?),
    }
}

fn only(argument: &Path, specs: Vec<Arc<Spec>>) -> Result<Arc<Spec>> {
    match &specs[..] {
        [only] => Ok(only.clone()),
        several => Err(ErrorKind::Argument.error(format!(
            "{} has several kernels ({}); choose one with --kernel NAME",
            argument.display(),
            Vec::from_iter(several.iter().map(|spec| spec.name.as_str())).join(", ")
        ))),
    }
}
