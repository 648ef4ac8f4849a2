//! HTML and SVG in which text cannot become markup.

use std::fmt;

/// What is safe to put on the page. `markup!` makes one from a literal and escaped parts.
#[derive(Clone, Debug, Default)]
pub(super) struct Markup(String);

/// As `format!`, but each argument is escaped unless it is `Markup` already.
macro_rules! markup {
    ($template:literal $(, $part:expr)* $(,)?) => {
        // Through `concat!`, a template cannot capture a variable and so get around the escaping.
        $crate::report::markup::Markup::unescaped(format_args!(
            concat!($template),
            $($crate::report::markup::Part::markup(&$part)),*
        ))
    };
}
pub(super) use markup;

impl Markup {
    pub fn unescaped(text: impl fmt::Display) -> Markup {
        Markup(text.to_string())
    }

    /// Text in which backticks set off code.
    pub fn prose(text: &str) -> Markup {
        let parts = text.split('`').zip([false, true].into_iter().cycle());
        parts
            .map(
                |(part, is_code)| {
                    if is_code { markup!("<code>{}</code>", part) } else { part.markup() }
                },
            )
            .collect()
    }
}

impl fmt::Display for Markup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::ops::AddAssign for Markup {
    fn add_assign(&mut self, more: Markup) {
        self.0 += &more.0;
    }
}

impl FromIterator<Markup> for Markup {
    fn from_iter<I: IntoIterator<Item = Markup>>(parts: I) -> Markup {
        Markup(parts.into_iter().map(|part| part.0).collect())
    }
}

/// An argument of `markup!`.
pub(super) trait Part {
    fn markup(&self) -> Markup;
}

impl Part for Markup {
    fn markup(&self) -> Markup {
        self.clone()
    }
}

/// Safe between tags, and in an attribute in double quotes.
impl Part for str {
    fn markup(&self) -> Markup {
        let mut escaped = String::with_capacity(self.len());
        for character in self.chars() {
            match character {
                '&' => escaped += "&amp;",
                '<' => escaped += "&lt;",
                '>' => escaped += "&gt;",
                '"' => escaped += "&quot;",
                '\n' | '\t' => escaped.push(character),
                '\r' => {}
                _ if character.is_control() => escaped.push(char::REPLACEMENT_CHARACTER),
                _ => escaped.push(character),
            }
        }
        Markup(escaped)
    }
}

impl Part for String {
    fn markup(&self) -> Markup {
        self.as_str().markup()
    }
}

impl Part for usize {
    fn markup(&self) -> Markup {
        Markup(self.to_string())
    }
}

/// A coordinate, to a tenth of a pixel.
impl Part for f64 {
    fn markup(&self) -> Markup {
        Markup(((self * 10.0).round() / 10.0).to_string())
    }
}

impl<T: Part> Part for Option<T> {
    fn markup(&self) -> Markup {
        self.as_ref().map(Part::markup).unwrap_or_default()
    }
}

impl<T: Part + ?Sized> Part for &T {
    fn markup(&self) -> Markup {
        (**self).markup()
    }
}
