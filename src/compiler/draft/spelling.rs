//! The names that a spec gives to a kernel's integers, and to its own parameters.

use super::layout::{Form, Layout};

/// A name as a spec's expressions can spell it.
pub fn spelt(name: &str) -> String {
    if is_spellable(name) { name.into() } else { format!("{name}_") }
}

pub fn is_spellable(name: &str) -> bool {
    const TAKEN: [&str; 12] =
        ["i", "step", "in", "is", "and", "or", "not", "lambda", "True", "False", "None", "device"];
    !TAKEN.contains(&name)
}

/// The name of one integer in a vector, a struct or a buffer of settings. A field keeps its own,
/// where nothing else has that.
pub fn part_name(formals: &[(String, Layout)], place: usize, part: &str) -> String {
    let (name, formal) = &formals[place];
    let others =
        formals.iter().flat_map(|(name, it)| it.integer_parts().into_iter().chain([&**name]));
    let is_free = others.filter(|other| *other == part).count() == 1 && part != part.to_uppercase();
    match formal.form {
        Form::Struct(_) if is_free && is_spellable(part) => part.into(),
        // A `w` would pass for a width.
        Form::Vector(_) if part == "w" => format!("{name}_s3"),
        _ => format!("{name}_{part}"),
    }
}

/// Whether drafts give this name to a parameter of their own.
pub fn is_own_parameter(name: &str) -> bool {
    ["LOCAL", "LOCAL_X", "LOCAL_Y", "LOCAL_Z", "TURNS", "TURNS_Y", "TURNS_Z"].contains(&name)
}
