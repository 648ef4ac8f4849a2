//! A source that is wrapped in C++ raw strings, so that a host program can `#include` it as text.

/// What is inside the strings, each line in its place. `None` for any other source.
pub(super) fn unwrapped(text: &str) -> Option<String> {
    let (mut inside, mut rest, mut is_wrapped) = (String::new(), text, false);
    loop {
        let code = after_comments(rest)?;
        inside.extend(rest[..rest.len() - code.len()].matches('\n'));
        if code.is_empty() {
            return is_wrapped.then_some(inside);
        }
        let (delimiter, content) = code.strip_prefix("R\"")?.split_once('(')?;
        let (content, after) = content.split_once(&format!("){delimiter}\""))?;
        inside += content;
        (rest, is_wrapped) = (after.strip_prefix(';').unwrap_or(after), true);
    }
}

fn after_comments(mut text: &str) -> Option<&str> {
    loop {
        text = text.trim_start();
        text = match text.get(..2) {
            Some("//") => text.split_once('\n').map_or("", |(_, rest)| rest),
            Some("/*") => text[2..].split_once("*/")?.1,
            _ => return Some(text),
        };
    }
}
