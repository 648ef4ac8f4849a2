//! Build options in which `{NAME}` stands for a parameter's value.

/// Whether the options have a place for this parameter.
pub(super) fn names(options: &str, parameter: &str) -> bool {
    options.contains(&format!("{{{parameter}}}"))
}

/// `value_of` gives a parameter's tokens. Any other braces stay, as in `-DFIRST={0}`.
pub(super) fn filled(options: &str, value_of: impl Fn(&str) -> Option<String>) -> String {
    let mut pieces = options.split('{');
    let first = String::from(pieces.next().unwrap_or(""));
    let text = pieces.fold(first, |text, piece| {
        let known = piece.split_once('}').and_then(|(name, rest)| Some(value_of(name)? + rest));
        text + &known.unwrap_or_else(|| format!("{{{piece}"))
    });
    text.trim().into()
}
