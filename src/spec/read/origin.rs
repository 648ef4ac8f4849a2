//! Where a spec and the files that it names come from: a folder, the binary, or a bundle.

use super::document;
use super::node::Node;
use crate::error::{Error, Result};
use crate::spec::Spec;
use crate::spec::digest::Digest;
use crate::spec::source::{self, Files};
use crate::text::diagnostic::Diagnostic;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;

/// A spec that needs no other file. Stores, profiles and workers get it in this form.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Bundle {
    /// The name that messages give the spec.
    pub file: String,
    pub text: String,
    /// With its includes flattened.
    pub source: String,
    /// The hash of each data file that the spec names.
    pub data: BTreeMap<String, String>,
}

pub(super) enum Origin<'a> {
    Files { files: &'a dyn Files, folder: Option<&'a Path> },
    Bundle(&'a Bundle),
}

/// A fault in the spec's own text, or one in another file, already shown against that file.
pub(crate) enum ReadError {
    InSpec(Diagnostic),
    InOtherFile(Error),
}

impl From<Diagnostic> for ReadError {
    fn from(diagnostic: Diagnostic) -> Self {
        ReadError::InSpec(diagnostic)
    }
}

impl ReadError {
    /// Without the place.
    #[cfg(feature = "tuner")]
    pub fn message(self) -> String {
        match self {
            ReadError::InSpec(diagnostic) => diagnostic.message,
            ReadError::InOtherFile(error) => error.to_string(),
        }
    }

    pub fn show(self, file: &str, text: &str) -> Error {
        match self {
            ReadError::InSpec(diagnostic) => diagnostic.show(file, text),
            ReadError::InOtherFile(error) => error,
        }
    }
}

impl Spec {
    /// Reads a text as if it were a file in `folder`.
    #[cfg(feature = "tuner")]
    pub fn in_folder(file: &str, text: &str, folder: &Path) -> Result<Spec, ReadError> {
        document(
            file,
            text,
            &Origin::Files { files: &source::Folder(folder.into()), folder: Some(folder) },
        )
    }

    pub fn from_files(file: &str, text: &str, files: &dyn Files) -> Result<Spec> {
        document(file, text, &Origin::Files { files, folder: None })
            .map_err(|fault| fault.show(file, text))
    }

    pub fn from_bundle(bundle: &Bundle) -> Result<Spec> {
        let Bundle { file, text, .. } = bundle;
        document(file, text, &Origin::Bundle(bundle)).map_err(|fault| fault.show(file, text))
    }
}

impl Origin<'_> {
    pub fn source(&self, roots: Node<'_>, include_dirs: &[String]) -> Result<String, ReadError> {
        let files = match self {
            Origin::Bundle(bundle) => return Ok(bundle.source.clone()),
            Origin::Files { files, .. } => *files,
        };
        let nodes = roots.items();
        if nodes.is_empty() {
            return Err(roots.fault("`source` names no file").into());
        }
        let paths: Vec<String> =
            nodes.iter().map(|node| node.string().map(String::from)).collect::<Result<_, _>>()?;
        source::flatten(files, &paths, include_dirs).map_err(|error| {
            let (message, hint) = (error.message, error.hint);
            match error.at {
                Some(place) => ReadError::InOtherFile(
                    Diagnostic { span: place.span, message, hint }.show(&place.file, &place.text),
                ),
                None => {
                    ReadError::InSpec(Diagnostic { span: nodes[error.root].span(), message, hint })
                }
            }
        })
    }

    pub fn data_hash(&self, path: &str) -> Result<String, String> {
        match self {
            Origin::Files { folder: Some(folder), .. } => {
                let path = folder.join(path);
                let hash = path.metadata().and_then(|metadata| match metadata.is_file() {
                    true => Digest::of_stream(File::open(&path)?),
                    false => Err(std::io::Error::other("it is not a regular file")),
                });
                hash.map_err(|error| format!("cannot read {}: {error}", path.display()))
            }
            Origin::Bundle(bundle) if bundle.data.contains_key(path) => {
                Ok(bundle.data[path].clone())
            }
            _ => Err(format!("{path} did not come with this spec")),
        }
    }
}
