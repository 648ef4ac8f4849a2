//! Text into tokens.

use super::error::{ExprError, Fallible, error};
use super::limits::{MAX_TEXT_BYTES, MAX_WORD_BYTES};
use super::operators::overflow;
use std::ops::Range;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token<'a> {
    /// Unsigned, because the digits of `i64::MIN` do not fit without their sign.
    Int(u64),
    Float(f64),
    Str(String),
    Name(&'a str),
    /// An operator, a bracket or a keyword.
    Symbol(&'static str),
    End,
}

pub(super) struct Lexeme<'a> {
    pub token: Token<'a>,
    pub span: Range<usize>,
}

const KEYWORDS: [&str; 9] = ["and", "or", "not", "in", "if", "else", "for", "True", "False"];

/// Longest first, so that `**` is not read as two `*`.
const SYMBOLS: [&str; 25] = [
    "**", "//", "<<", ">>", "<=", ">=", "==", "!=", "+", "-", "*", "/", "%", "~", "&", "|", "^",
    "<", ">", "(", ")", "[", "]", ",", "=",
];

/// What people bring from C, or from the rest of Python, and what to write instead.
const UNSUPPORTED_SYMBOLS: [(&str, &str); 6] = [
    ("&&", "write `and`"),
    ("||", "write `or`"),
    ("!", "write `not x`"),
    ("?", "write `b if a else c` for `a ? b : c`"),
    (":", "there are no slices or lambdas; write a comprehension"),
    ("{", "there are no sets or dictionaries; write a list, such as `[1, 2]`"),
];

/// The tokens of `text`. The last is always [`Token::End`].
pub(super) fn tokenize(text: &str) -> Fallible<Vec<Lexeme<'_>>> {
    if text.len() > MAX_TEXT_BYTES {
        return Err(error(format!(
            "the expression is longer than the limit of {MAX_TEXT_BYTES} bytes"
        )));
    }
    let mut lexer = Lexer { text, position: 0 };
    let mut lexemes = Vec::new();
    loop {
        lexer.skip_blanks();
        let start = lexer.position;
        let token = lexer.token();
        let span = start..lexer.position;
        let token = token.map_err(|e| e.at(&span))?;
        let is_last = token == Token::End;
        lexemes.push(Lexeme { token, span });
        if is_last {
            return Ok(lexemes);
        }
    }
}

/// `text` without its underscores, if each one stands between two digits.
pub(super) fn without_underscores(text: &str, radix: u32) -> Option<String> {
    let is_digit = |c: char| c.is_digit(radix);
    text.match_indices('_')
        .all(|(at, _)| text[..at].ends_with(is_digit) && text[at + 1..].starts_with(is_digit))
        .then(|| text.replace('_', ""))
}

struct Lexer<'a> {
    text: &'a str,
    position: usize,
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.position..]
    }

    fn next_char(&mut self) -> Option<char> {
        let c = self.rest().chars().next()?;
        self.position += c.len_utf8();
        Some(c)
    }

    fn skip_while(&mut self, wanted: impl Fn(char) -> bool) {
        self.position = self.text.len() - self.rest().trim_start_matches(wanted).len();
    }

    fn skip_blanks(&mut self) {
        self.skip_while(char::is_whitespace);
        while self.rest().starts_with('#') {
            self.skip_while(|c| c != '\n');
            self.skip_while(char::is_whitespace);
        }
    }

    fn token(&mut self) -> Fallible<Token<'a>> {
        let rest = self.rest();
        match rest.as_bytes() {
            [] => Ok(Token::End),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => self.number(),
            [b'\'' | b'"', ..] => self.string(),
            _ if rest.starts_with(starts_name) => self.name(),
            _ => self.symbol(),
        }
    }

    fn word_from(&self, start: usize) -> Fallible<&'a str> {
        if self.position - start > MAX_WORD_BYTES {
            return Err(error(format!(
                "a name or number is longer than the limit of {MAX_WORD_BYTES} bytes"
            )));
        }
        Ok(&self.text[start..self.position])
    }

    fn name(&mut self) -> Fallible<Token<'a>> {
        let start = self.position;
        self.skip_while(continues_name);
        while self.rest().strip_prefix('.').is_some_and(|after| after.starts_with(starts_name)) {
            self.position += 1;
            self.skip_while(continues_name);
        }
        let word = self.word_from(start)?;
        let keyword = KEYWORDS.into_iter().find(|keyword| *keyword == word);
        Ok(keyword.map_or(Token::Name(word), Token::Symbol))
    }

    /// Letters are taken too, so that `1.0f` is one bad number and not a number and a name.
    fn number(&mut self) -> Fallible<Token<'a>> {
        let start = self.position;
        let radix = match self.rest().as_bytes() {
            [b'0', b'x' | b'X', ..] => 16,
            [b'0', b'o' | b'O', ..] => 8,
            [b'0', b'b' | b'B', ..] => 2,
            _ => 10,
        };
        let continues_number = |c| continues_name(c) || c == '.';
        self.skip_while(continues_number);
        if radix == 10
            && self.text[..self.position].ends_with(['e', 'E'])
            && self.rest().starts_with(['+', '-'])
        {
            self.position += 1;
            self.skip_while(continues_number);
        }
        parse_number(self.word_from(start)?, radix)
    }

    fn string(&mut self) -> Fallible<Token<'a>> {
        let quote = self.next_char();
        let mut text = String::new();
        loop {
            match self.next_char() {
                None | Some('\n') => return Err(error("the string has no closing quote")),
                Some('\\') => text.push(self.escape().ok_or_else(unknown_escape)?),
                c if c == quote => return Ok(Token::Str(text)),
                Some(c) => text.push(c),
            }
        }
    }

    fn escape(&mut self) -> Option<char> {
        let digits = match self.next_char()? {
            'n' => return Some('\n'),
            'r' => return Some('\r'),
            't' => return Some('\t'),
            c @ ('\\' | '\'' | '"') => return Some(c),
            'x' => 2,
            'u' => 4,
            _ => return None,
        };
        let code =
            (0..digits).try_fold(0, |code, _| Some(code * 16 + self.next_char()?.to_digit(16)?))?;
        char::from_u32(code)
    }

    fn symbol(&mut self) -> Fallible<Token<'a>> {
        let rest = self.rest();
        let symbol = SYMBOLS.into_iter().find(|symbol| rest.starts_with(symbol));
        let unsupported = UNSUPPORTED_SYMBOLS.into_iter().find(|(text, _)| rest.starts_with(text));
        match (symbol, unsupported) {
            (None | Some("&" | "|"), Some((unsupported, hint))) => {
                self.position += unsupported.len();
                Err(error(format!("unexpected `{unsupported}`")).with_hint(hint))
            }
            (Some(symbol), _) => {
                self.position += symbol.len();
                Ok(Token::Symbol(symbol))
            }
            (None, None) => {
                let c = self.next_char().unwrap_or_default();
                Err(error(format!("unexpected character {c:?}")))
            }
        }
    }
}

fn starts_name(c: char) -> bool {
    c.is_alphabetic() || c == '_'
}

fn continues_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn unknown_escape() -> Box<ExprError> {
    error("unknown escape in a string")
        .with_hint(r#"the escapes are \\ \' \" \n \r \t \xHH and \uHHHH"#)
}

fn parse_number(word: &str, radix: u32) -> Fallible<Token<'static>> {
    let malformed = || {
        error(format!("`{word}` is not a number"))
            .with_hint("write it like `16`, `0x10`, `1_000` or `1.5e3`, with no suffix")
    };
    let body = match radix {
        10 => word,
        _ => word[2..].strip_prefix('_').unwrap_or(&word[2..]),
    };
    let digits = without_underscores(body, radix).ok_or_else(malformed)?;
    if !digits.is_empty() && digits.chars().all(|c| c.is_digit(radix)) {
        let n = u64::from_str_radix(&digits, radix).map_err(|_| overflow())?;
        if radix == 10 && n != 0 && digits.starts_with('0') {
            return Err(error(format!("`{word}` has a leading zero"))
                .with_hint("remove it, or write `0o` for octal"));
        }
        return Ok(Token::Int(n));
    }
    match digits.parse::<f64>() {
        Ok(x) if radix == 10 && x.is_finite() => Ok(Token::Float(x)),
        Ok(_) if radix == 10 => Err(error(format!("`{word}` is too large for a float"))),
        _ => Err(malformed()),
    }
}
