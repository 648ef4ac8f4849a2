//! The entries of `[structs]`.

use super::layout::Layout;
use crate::text::toml::{Line, inline_table};

/// Declares the struct that this is, if it is one, after those that it holds.
pub fn declare(layout: &Layout, lines: &mut Vec<Line>) {
    let Some(own) = layout.as_struct() else { return };
    own.members.iter().for_each(|member| declare(&member.layout, lines));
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
    let ends = own.members.iter().map(|member| member.offset.saturating_add(member.layout.bytes));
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
    if !lines.contains(&line) {
        lines.push(line);
    }
}
