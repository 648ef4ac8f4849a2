//! `cltune init`

use super::steering::{self, SteeringOptions, TrialOptions};
use super::{Common, Found, output};
use crate::error::{Error, ErrorKind, Result};
use crate::formats::new_spec::{create_all, seen_from};
use crate::formats::source_file::SourceFile;
use crate::formats::spec_file;
use crate::formats::t1::Translation;
use crate::sweep::Drafter;
use crate::text::suggest;
use crate::wording;
use serde_json::json;
use std::path::{Path, PathBuf};

/// Draft a spec from a kernel's source, or convert a T1 file
///
/// The draft has the kernel's buffers, scalars and sizes, and a sweep of its local size, its
/// overridable macros and its rewrites. Each guess is marked in a comment. Where there is a device, the
/// draft is tried on it, and other guesses after it if it fails. No file is ever overwritten.
#[derive(clap::Args)]
pub(super) struct Args {
    /// The OpenCL C sources, in the order in which your program joins them, or one T1 file
    #[arg(value_name = "FILE.cl|FILE.json", required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    steering: SteeringOptions,
    /// The spec to write, a folder for the specs, or - for standard output [default: FILE.toml
    /// beside the source, or FILE.KERNEL.toml for each of several kernels]
    #[arg(short, long, value_name = "SPEC")]
    output: Option<PathBuf>,
    /// The one kernel to draft a spec for [default: each]
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// Sweep only the kernel as it is written
    #[arg(long)]
    no_rewrite: bool,
    /// The device to try the drafts on: an index, an ID, gpu, cpu, or part of a name [default: a CPU,
    /// else the first]
    #[arg(long, value_name = "D")]
    device: Option<String>,
    /// Use no device, and do not try the drafts
    #[arg(long, conflicts_with = "device")]
    no_run: bool,
}

struct Drafted {
    kernel: String,
    edits: Vec<String>,
    notes: Vec<String>,
    /// What to do first if there is nothing to edit.
    review: &'static str,
    /// `None` for standard output.
    path: Option<PathBuf>,
    text: String,
}

/// The kernels that no spec can describe, each with the reason.
type Skipped = Vec<(String, Error)>;

pub(super) fn run(args: &Args, common: &Common) -> Result<Found> {
    let folder = args.output.as_ref().filter(|output| output.to_string_lossy().ends_with('/'));
    if let Some(folder) = folder.filter(|folder| !folder.is_dir()) {
        return Err(ErrorKind::Argument.error(format!("there is no folder {}", folder.display())));
    }
    let files = Vec::from_iter(args.files.iter().map(PathBuf::as_path));
    let (timeouts, cancel) = Default::default();
    let trial = TrialOptions { devices: args.device.as_slice(), timeouts, cancel };
    let (specs, skipped) = match files[..] {
        [file] if spec_file::is_t1(file) => (vec![converted(args, file)?], Vec::new()),
        _ if files.iter().any(|file| spec_file::is_t1(file)) => {
            return Err(ErrorKind::Argument.error("a T1 file is converted alone"));
        }
        _ => {
            let trial = (!args.no_run).then_some(&trial);
            steering::with_sources(&files, &args.steering, trial, |files, drafter| {
                drafted(args, files, drafter)
            })?
        }
    };
    create_all(specs.iter().filter_map(|spec| Some((spec.path.as_deref()?, &*spec.text))))?;
    skipped.iter().for_each(|(_, why)| output::say("warning", why));
    for Drafted { kernel, notes, edits, .. } in &specs {
        notes.iter().for_each(|note| output::say("note", format_args!("{kernel}: {note}")));
        edits.iter().for_each(|edit| output::say("edit", format_args!("{kernel}: {edit}")));
    }
    if common.json {
        let skipped = skipped
            .iter()
            .map(|(kernel, why)| json!({ "kernel": kernel, "reason": why.to_string() }));
        let specs: Vec<_> = specs.iter().map(Drafted::json).collect();
        output::print_json(&json!({ "specs": specs, "skipped": skipped.collect::<Vec<_>>() }))?;
    } else {
        specs.iter().try_for_each(|spec| output::print(spec.summary()))?;
    }
    Ok(Found::Everything)
}

fn drafted(
    args: &Args,
    files: &[SourceFile<'_>],
    drafter: Option<&Drafter<'_>>,
) -> Result<(Vec<Drafted>, Skipped)> {
    SourceFile::require_work(files)?;
    let (mut specs, mut skipped) = (Vec::new(), Skipped::new());
    for (file, kernel) in chosen(args, files)? {
        match file.draft(kernel, drafter) {
            Ok(mut draft) => {
                draft.rewrites = !args.no_rewrite;
                let path = target(args, file.path, (file.kernels().len() > 1).then_some(kernel));
                let text = draft.to_toml(&file.paths_from(path.as_deref())?);
                if let Some(path) = path
                    .as_ref()
                    .filter(|_| specs.iter().any(|it: &Drafted| is_same(&it.path, &path)))
                {
                    return Err(ErrorKind::Argument.error(format!(
                        "two drafts would both be {}; draft their sources one at a time",
                        path.display()
                    )));
                }
                let (kernel, edits, notes) = (draft.kernel, draft.edits, draft.notes);
                specs.push(Drafted {
                    kernel,
                    edits,
                    notes,
                    review: "check its guesses",
                    path,
                    text,
                });
            }
            Err(why) if why.kind() == ErrorKind::Spec => skipped.push((kernel.into(), why)),
            Err(why) => return Err(why),
        }
    }
    if specs.is_empty() {
        let reasons: Vec<String> = skipped.iter().map(|(_, why)| why.to_string()).collect();
        return Err(ErrorKind::Spec.error(reasons.join("\n")));
    }
    Ok((specs, skipped))
}

fn converted(args: &Args, file: &Path) -> Result<Drafted> {
    args.steering.require_none()?;
    let translation = Translation::of(file)?;
    let kernel = translation.kernel.clone();
    if let Some(other) = args.kernel.as_ref().filter(|&name| *name != kernel) {
        let file = file.display();
        return Err(ErrorKind::Argument.error(format!("{file} is for `{kernel}`, not `{other}`")));
    }
    let path = target(args, file, None);
    let text = translation.to_toml(seen_from(path.as_deref(), file, "")?.trim_end_matches('/'));
    Ok(Drafted {
        kernel,
        edits: translation.faults,
        notes: translation.notes,
        review: "read it over",
        path,
        text,
    })
}

impl Drafted {
    fn json(&self) -> serde_json::Value {
        json!({
            "kernel": self.kernel,
            "file": self.path.as_ref().map(|path| path.to_string_lossy()),
            "text": self.text,
            "edits": self.edits,
            "notes": self.notes,
        })
    }

    fn summary(&self) -> String {
        let Some(path) = &self.path else { return self.text.trim_end().into() };
        let first =
            if self.edits.is_empty() { self.review } else { "make the edits that it lists" };
        let (kernel, shown, word) = (&self.kernel, path.display(), wording::shell_path(path));
        format!(
            "wrote {shown} for `{kernel}`; {first}, then run one of\n  \
             cltune advise {word}   # what limits the kernel\n  \
             cltune sweep {word}    # its fastest config"
        )
    }
}

fn chosen<'a, 'f>(
    args: &Args,
    files: &'a [SourceFile<'f>],
) -> Result<Vec<(&'a SourceFile<'f>, &'a str)>> {
    let all =
        files.iter().flat_map(|file| file.kernels().into_iter().map(move |kernel| (file, kernel)));
    let mut all = Vec::from_iter(all);
    let kernels = Vec::from_iter(all.iter().map(|(_, kernel)| *kernel));
    let file =
        Vec::from_iter(files.iter().map(|file| file.path.display().to_string())).join(" with ");
    all.retain(|(_, kernel)| args.kernel.as_ref().is_none_or(|name| name == kernel));
    let is_one_file = args.output.as_ref().is_some_and(|output| !output.is_dir());
    let why = match args.kernel.as_deref() {
        Some(name) if all.is_empty() => {
            format!("{file} has no kernel `{name}`; {}", suggest::hint(name, kernels))
        }
        _ if all.len() > 1 && is_one_file => format!(
            "{file} has several kernels ({}), and a spec is for one; choose with --kernel NAME, or \
             give -o a folder",
            kernels.join(", ")
        ),
        _ => return Ok(all),
    };
    Err(ErrorKind::Argument.error(why))
}

fn is_same(a: &Option<PathBuf>, b: &Option<PathBuf>) -> bool {
    let whole = |path: &Option<PathBuf>| std::path::absolute(path.as_ref()?).ok();
    whole(a) == whole(b)
}

/// Where a spec goes. `kernel` tells it from the others of its source.
fn target(args: &Args, file: &Path, kernel: Option<&str>) -> Option<PathBuf> {
    let beside =
        file.with_extension(kernel.map_or("toml".into(), |kernel| format!("{kernel}.toml")));
    match &args.output {
        None => Some(beside),
        Some(output) if output == Path::new("-") => None,
        Some(output) if output.is_dir() => beside.file_name().map(|name| output.join(name)),
        Some(output) => Some(output.clone()),
    }
}
