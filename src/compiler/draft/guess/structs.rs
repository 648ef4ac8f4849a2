//! `[structs]`.

use super::Guess;
use crate::compiler::draft::layout::Layout;
use crate::compiler::draft::structs;

impl Guess<'_> {
    pub(super) fn write_struct(&mut self, layout: &Layout) {
        structs::declare(layout, &mut self.draft.structs);
    }

    /// Whether a macro sets the length of an array within one of the arguments.
    pub(super) fn shapes_a_struct(&self, name: &str) -> bool {
        let mut lengths = self.formals.iter().flat_map(|(_, formal)| &formal.lengths);
        lengths
            .any(|text| text.split(|c: char| !c.is_alphanumeric() && c != '_').any(|it| it == name))
    }
}
