//! `cltune init`

use super::{Common, Found, output};
use crate::compiler::draft::Source;
use crate::error::{Error, ErrorKind, Result};
use crate::formats::new_spec::{create_all, seen_from};
use crate::formats::source_file::SourceFile;
use crate::formats::spec_file;
use crate::formats::t1::Translation;
use crate::text::suggest;
use crate::wording;
use serde_json::json;
use std::path::{Path, PathBuf};

/// Draft a spec from a kernel's source, or convert a T1 file
///
/// The draft has the kernel's buffers, scalars and sizes, and a sweep of its local size, its
/// overridable macros and its rewrites. Each guess is marked in a comment. No file is ever overwritten.
#[derive(clap::Args)]
pub(super) struct Args {
    /// The OpenCL C source, or a T1 file
    #[arg(value_name = "FILE.cl|FILE.json")]
    file: PathBuf,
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
    let (specs, skipped) = match spec_file::is_t1(&args.file) {
        true => (vec![converted(args)?], Vec::new()),
        false => drafted(args)?,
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

fn drafted(args: &Args) -> Result<(Vec<Drafted>, Skipped)> {
    let SourceFile { name, source, .. } = SourceFile::read(&args.file)?;
    let (mut specs, mut skipped) = (Vec::new(), Skipped::new());
    for kernel in chosen(args, &source)? {
        match source.draft(kernel) {
            Ok(mut draft) => {
                draft.rewrites = !args.no_rewrite;
                let path = target(args, (source.kernels().len() > 1).then_some(kernel));
                let text = draft.to_toml(&seen_from(path.as_deref(), &args.file, name)?);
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
            Err(why) => skipped.push((kernel.into(), why)),
        }
    }
    if specs.is_empty() {
        let reasons: Vec<String> = skipped.iter().map(|(_, why)| why.to_string()).collect();
        return Err(ErrorKind::Spec.error(reasons.join("\n")));
    }
    Ok((specs, skipped))
}

fn converted(args: &Args) -> Result<Drafted> {
    let translation = Translation::of(&args.file)?;
    let kernel = translation.kernel.clone();
    if let Some(other) = args.kernel.as_ref().filter(|&name| *name != kernel) {
        let file = args.file.display();
        return Err(ErrorKind::Argument.error(format!("{file} is for `{kernel}`, not `{other}`")));
    }
    let path = target(args, None);
    let text =
        translation.to_toml(seen_from(path.as_deref(), &args.file, "")?.trim_end_matches('/'));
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

fn chosen<'a>(args: &'a Args, source: &'a Source) -> Result<Vec<&'a str>> {
    let (kernels, file) = (source.kernels(), args.file.display());
    let is_one_file = args.output.as_ref().is_some_and(|output| !output.is_dir());
    let why = match args.kernel.as_deref() {
        Some(name) if kernels.contains(&name) => return Ok(vec![name]),
        Some(name) => format!("{file} has no kernel `{name}`; {}", suggest::hint(name, kernels)),
        None if kernels.len() > 1 && is_one_file => format!(
            "{file} has several kernels ({}), and a spec is for one; choose with --kernel NAME, or \
             give -o a folder",
            kernels.join(", ")
        ),
        None => return Ok(kernels),
    };
    Err(ErrorKind::Argument.error(why))
}

/// Where a spec goes. `kernel` tells it from the others of its source.
fn target(args: &Args, kernel: Option<&str>) -> Option<PathBuf> {
    let beside =
        args.file.with_extension(kernel.map_or("toml".into(), |kernel| format!("{kernel}.toml")));
    match &args.output {
        None => Some(beside),
        Some(output) if output == Path::new("-") => None,
        Some(output) if output.is_dir() => beside.file_name().map(|name| output.join(name)),
        Some(output) => Some(output.clone()),
    }
}
