//! Lines of C, indented.

#[derive(Default)]
pub struct Text {
    lines: Vec<(usize, String)>,
    depth: usize,
}

impl Text {
    pub fn line(&mut self, line: impl Into<String>) {
        self.lines.push((self.depth, line.into()));
    }

    /// Adds each line of a passage, with the indentation that it has.
    pub fn lines(&mut self, passage: &str) {
        passage.lines().for_each(|line| self.line(line));
    }

    pub fn open(&mut self, head: impl AsRef<str>) {
        self.line(format!("{} {{", head.as_ref()).trim_start());
        self.depth += 1;
    }

    /// Closes one block, and opens the next on the same line.
    pub fn reopen(&mut self, head: impl AsRef<str>) {
        self.depth -= 1;
        self.open(format!("}} {}", head.as_ref()));
    }

    pub fn close(&mut self) {
        self.depth -= 1;
        self.line("}");
    }

    pub fn append(&mut self, other: Text) {
        self.lines.extend(other.lines.into_iter().map(|(depth, line)| (depth + self.depth, line)));
    }

    pub fn finish(self) -> String {
        let indented = |(depth, line): (usize, String)| {
            let is_flush =
                line.is_empty() || (line.starts_with('#') && !line.starts_with("#pragma"));
            format!("{}{line}\n", "    ".repeat(if is_flush { 0 } else { depth }))
        };
        self.lines.into_iter().map(indented).collect()
    }
}
