//! The nearest valid name to a misspelt one.

/// Longer names are no typing slips, and comparing them takes quadratic time.
const LONGEST_NAME: usize = 100;

/// The known name that `name` most likely means, if any is close.
pub(crate) fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    if name.len() > LONGEST_NAME {
        return None;
    }
    let wanted = name.to_lowercase();
    known
        .into_iter()
        .filter(|candidate| candidate.len() <= LONGEST_NAME)
        .map(|candidate| (strsim::osa_distance(&wanted, &candidate.to_lowercase()), candidate))
        .filter(|&(edits, candidate)| {
            let longer = wanted.len().max(candidate.len());
            edits < longer && edits <= longer.div_ceil(3)
        })
        .min()
        .map(|(_, candidate)| candidate)
}

/// A hint for an unknown name: the nearest known one, or else all of them.
pub(crate) fn hint<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    match nearest(name, known.iter().copied()) {
        Some(close) => format!("did you mean `{close}`?"),
        None if known.is_empty() => "none is defined".into(),
        None => format!("the choices are `{}`", known.join("`, `")),
    }
}

#[cfg(test)]
mod tests;
