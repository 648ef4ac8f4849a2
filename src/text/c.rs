//! C's identifiers and string literals.

/// Whether `character` can be part of an identifier or of a number.
pub(crate) fn is_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

pub(crate) fn is_identifier(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit()) && text.chars().all(is_word)
}

/// What goes between the quotes of a string literal, in plain ASCII. `?` is escaped, since two of
/// them may start a trigraph.
///
/// File names reach a source's hash in this spelling, so it must never change.
pub(crate) fn escaped(bytes: &[u8]) -> String {
    let escape = |&byte: &u8| match byte {
        b'"' | b'\\' | b'?' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).into(),
        _ => format!("\\{byte:03o}"),
    };
    bytes.iter().map(escape).collect()
}

#[cfg(test)]
mod tests;
