//! Writes a draft as TOML.

use super::Draft;
use crate::text::toml::{self, Line};

const HEAD: &str = "Drafted by `cltune init`. The source does not say how your program calls the \
    kernel, so check each \"guess\" against that program.";
const REWRITE: &str = "also sweep rewritten forms of the kernel; \"exact\" allows only those that \
    keep the order of every sum";

impl Draft {
    /// `source` is the kernel's file, as seen from the spec's folder.
    pub(crate) fn to_toml(&self, source: &str) -> String {
        let mut lines = vec![Line::comment(HEAD)];
        lines.extend(self.edits.iter().map(|edit| Line::comment(format!("EDIT: {edit}."))));
        lines.extend(self.notes.iter().map(|note| Line::comment(format!("Note: {note}."))));
        lines.extend([
            Line::default(),
            Line::pair("name", &self.kernel),
            Line::pair("source", source),
        ]);
        lines.extend(self.rewrites.then(|| Line::pair("rewrite", true).above(REWRITE)));
        lines.extend(toml::long_list("constraints", self.constraints.clone()));
        let tables = [
            ("[sizes]", &self.sizes),
            ("[types]", &self.types),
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
