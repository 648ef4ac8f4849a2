//! `[structs]`.

use super::Guess;
use crate::compiler::draft::layout::Layout;
use crate::text::toml::{Line, inline_table};

impl Guess<'_> {
    /// Declares the struct that this is, if it is one, after those that it holds.
    pub(super) fn write_struct(&mut self, layout: &Layout) {
        let Some(own) = layout.as_struct() else { return };
        own.members.iter().for_each(|member| self.write_struct(&member.layout));
        let mut members = Vec::new();
        for member in &own.members {
            let (ty, count) =
                (member.layout.item_type(), member.layout.bytes / member.layout.item_bytes);
            let ty = if count > 1 { format!("{ty}[{count}]") } else { ty };
            members.push(match own.is_natural {
                true => (member.name.clone(), ty.into()),
                false => (
                    member.name.clone(),
                    inline_table([("type", ty.into()), ("offset", member.offset.into())]),
                ),
            });
        }
        let ends =
            own.members.iter().map(|member| member.offset.saturating_add(member.layout.bytes));
        let spare = layout.item_bytes - ends.max().unwrap_or(0);
        if !own.is_natural && spare > 0 {
            let mut name = String::from("padding");
            while members.iter().any(|(taken, _)| *taken == name) {
                name.push('_');
            }
            members.push((name, format!("pad[{spare}]").into()));
        }
        let members = members.iter().map(|(name, ty)| (name.as_str(), ty.clone()));
        let line = Line::pair(&own.spec_name(), inline_table(members));
        if !self.draft.structs.contains(&line) {
            self.draft.structs.push(line);
        }
    }

    /// Whether a macro sets the length of an array within one of the arguments.
    pub(super) fn shapes_a_struct(&self, name: &str) -> bool {
        let mut lengths = self.formals.iter().flat_map(|(_, formal)| &formal.lengths);
        lengths
            .any(|text| text.split(|c: char| !c.is_alphanumeric() && c != '_').any(|it| it == name))
    }
}
