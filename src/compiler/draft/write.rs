//! Writes a draft as TOML.

use super::Draft;
use crate::text::toml::{self, Line, Value};

const HEAD: &str = "Drafted by `cltune init`. The source does not say how your program calls the \
    kernel, so check each \"guess\" against that program.";
const REWRITE: &str = "also sweep rewritten forms of the kernel; \"exact\" allows only those that \
    keep the order of every sum";

/// As seen from the spec's folder.
pub(crate) struct Paths {
    pub sources: Vec<String>,
    pub include_dirs: Vec<String>,
}

impl Draft {
    pub(crate) fn to_toml(&self, paths: &Paths) -> String {
        let source = match &paths.sources[..] {
            [only] => only.into(),
            several => Value::from_iter(several),
        };
        let folders = paths.include_dirs.iter().map(|folder| format!("-I {folder}"));
        let options = Vec::from_iter(self.options.iter().cloned().chain(folders));
        let mut lines = vec![Line::comment(HEAD)];
        lines.extend(self.edits.iter().map(|edit| Line::comment(format!("EDIT: {edit}."))));
        lines.extend(self.notes.iter().map(|note| Line::comment(format!("Note: {note}."))));
        lines.extend([
            Line::default(),
            Line::pair("name", &self.kernel),
            Line::pair("source", source),
        ]);
        lines.extend(
            (!options.is_empty()).then(|| Line::pair("options", Value::from_iter(options))),
        );
        lines.extend(self.rewrites.then(|| Line::pair("rewrite", true).above(REWRITE)));
        lines.extend(toml::long_list("constraints", self.constraints.clone()));
        let tables = [
            ("[sizes]", &self.sizes),
            ("[types]", &self.types),
            ("[structs]", &self.structs),
            ("[parameters]", &self.parameters),
            ("[baseline]", &self.baseline),
            ("[derived]", &self.derived),
            ("[defines]", &self.defines),
            ("[args]", &self.args),
            ("[[launch]]", &self.launch),
        ];
        for (header, table) in tables {
            lines.extend(toml::table(Line::verbatim(header), table.clone()));
        }
        toml::text(&lines)
    }
}
