//! What the user says of how their program builds a source.

use super::spelling::is_spellable;
use crate::compiler::front;
use crate::text::c::is_identifier;
use std::collections::BTreeMap;

#[derive(Clone, Default)]
pub(crate) struct Build {
    /// What stands before the `=` of each `-D`, and its tokens.
    pub defines: BTreeMap<String, String>,
    /// The macros to sweep, each with its values.
    pub parameters: BTreeMap<String, Vec<String>>,
    /// The version of OpenCL C, as `-cl-std` takes it.
    pub standard: Option<&'static str>,
}

/// The value of tokens that a draft can reckon with as a size.
pub(super) fn count(tokens: &str) -> Option<i32> {
    let is_bare = tokens.bytes().all(|byte| byte.is_ascii_digit())
        && (tokens == "0" || !tokens.starts_with('0'));
    front::integer(tokens).filter(|_| is_bare)?.try_into().ok()
}

impl Build {
    /// The values of a parameter whose values are all counts.
    pub(super) fn counts(&self, name: &str) -> Option<Vec<i64>> {
        self.parameters.get(name)?.iter().map(|tokens| count(tokens).map(i64::from)).collect()
    }

    /// The build options, with those macros that no table of a spec can hold.
    pub(super) fn options(&self) -> Vec<String> {
        let odd = self.defines.iter().filter(|(name, _)| !fits_a_table(name));
        let odd =
            odd.map(|(name, tokens)| format!("-D{}={}", name.replace(' ', ""), quoted(tokens)));
        self.standard.map(|version| format!("-cl-std={version}")).into_iter().chain(odd).collect()
    }
}

pub(super) fn fits_a_table(name: &str) -> bool {
    is_identifier(name) && is_spellable(name)
}

fn quoted(tokens: &str) -> String {
    if tokens.contains(' ') { format!("\"{tokens}\"") } else { tokens.into() }
}
