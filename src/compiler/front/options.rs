//! The build options that change what a source means.

use super::tree::{Obstacle, Place};

#[derive(Default)]
pub(super) struct Options {
    /// In order: what would follow `#define`, or with `None` what would follow `#undef`.
    pub macros: Vec<(String, Option<String>)>,
    /// That of `-cl-std`, as `__OPENCL_C_VERSION__` gives it.
    pub version: Option<i64>,
    pub is_relaxed: bool,
    /// A literal such as `0.5` is a float.
    pub has_single_constants: bool,
}

impl Options {
    pub fn place() -> Place {
        Place { file: "the build options".into(), line: 1 }
    }

    pub fn read(text: &str) -> Result<Options, Obstacle> {
        let refuse =
            |option: &str, why: &str| Options::place().obstacle(format!("`{option}` {why}"));
        let mut options = Options::default();
        let mut words = words(text).into_iter();
        while let Some(word) = words.next() {
            if let Some(flag @ ("-D" | "-U" | "-I")) = word.get(..2) {
                let operand = if word == flag { words.next() } else { Some(word[2..].into()) };
                let operand = operand.ok_or_else(|| refuse(flag, "lacks its operand"))?;
                let (name, value) = operand.split_once('=').unwrap_or((&operand, "1"));
                if flag != "-I" {
                    options.macros.push((name.into(), (flag == "-D").then(|| value.into())));
                }
            } else if let Some(standard) = word.strip_prefix("-cl-std=") {
                options.version = Some(match standard.to_ascii_uppercase().as_bytes() {
                    [b'C', b'L', major @ b'1'..=b'3', b'.', minor @ b'0'..=b'2'] => {
                        i64::from(major - b'0') * 100 + i64::from(minor - b'0') * 10
                    }
                    _ => return Err(refuse(&word, "is no version of OpenCL C")),
                });
            } else if ["-cl-", "-w", "-W", "-g", "-O"].iter().any(|start| word.starts_with(start)) {
                options.is_relaxed |= word == "-cl-fast-relaxed-math";
                options.has_single_constants |= word == "-cl-single-precision-constant";
            } else {
                return Err(refuse(&word, "is an option whose effect on the source is not known"));
            }
        }
        Ok(options)
    }
}

/// Splits at blanks outside double quotes, which drivers drop.
fn words(text: &str) -> Vec<String> {
    let mut is_quoted = false;
    let words = text.split(|character: char| {
        is_quoted ^= character == '"';
        character.is_whitespace() && !is_quoted
    });
    words.filter(|word| !word.is_empty()).map(|word| word.replace('"', "")).collect()
}
