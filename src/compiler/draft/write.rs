//! Writes a draft as TOML.

use super::{Draft, Line};

const WIDTH: usize = 100;
const HEAD: &str = "Drafted by `cltune init`. The source does not say how your program calls the \
    kernel, so check each \"guess\" against that program.";

impl Draft {
    /// `source` is the kernel's file, as seen from the spec's folder.
    pub(crate) fn to_toml(&self, source: &str) -> String {
        let mut text = comment(HEAD, "");
        text.extend(self.edits.iter().map(|edit| comment(&format!("EDIT: {edit}."), "")));
        text.extend(self.notes.iter().map(|note| comment(&format!("Note: {note}."), "")));
        text += &format!("\nname = {}\nsource = {}\n", quoted(&self.kernel), quoted(source));
        if !self.constraints.is_empty() {
            text += "constraints = [\n";
            for Line { text: rule, comment: why } in &self.constraints {
                text += &format!("{}    {},\n", comment(why, "    "), quoted(rule));
            }
            text += "]\n";
        }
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
        for (title, lines) in tables.into_iter().filter(|(_, lines)| !lines.is_empty()) {
            text += &format!("\n{title}\n");
            let mut last = "";
            for line in lines {
                if line.comment != last {
                    text += &comment(&line.comment, "");
                }
                last = &line.comment;
                text.extend((!line.text.is_empty()).then(|| format!("{}\n", line.text)));
            }
        }
        text
    }
}

/// A TOML string. JSON's escapes are all TOML's too, which has one more.
pub(crate) fn quoted(text: impl ToString) -> String {
    serde_json::Value::from(text.to_string()).to_string().replace('\x7F', "\\u007F")
}

pub(crate) fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    format!("[{}]", items.join(", "))
}

pub(crate) fn comment(text: &str, indent: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(|c: char| c == ' ' || c.is_control()).filter(|word| !word.is_empty()) {
        match lines.last_mut().filter(|line| line.len() + word.len() < WIDTH) {
            Some(line) => *line += &format!(" {word}"),
            None => lines.push(format!("{indent}# {word}")),
        }
    }
    lines.into_iter().map(|line| line + "\n").collect()
}
