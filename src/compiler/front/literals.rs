//! The values and types of numbers, characters and strings.

use crate::spec::element::ElementType::{self, *};

/// An integer literal's value, and the first type that its spelling allows and that holds it.
pub(super) fn integer(text: &str) -> Option<(i128, ElementType)> {
    let digits = text.trim_end_matches(['u', 'U', 'l', 'L']);
    let (radix, rest) = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &digits[2..]),
        [b'0', b'b' | b'B', ..] => (2, &digits[2..]),
        [b'0', ..] => (8, digits),
        [b'1'..=b'9', ..] => (10, digits),
        _ => return None,
    };
    let value = i128::from(u64::from_str_radix(rest, radix).ok()?);
    let allowed: &[ElementType] = match (&*text[digits.len()..].to_ascii_lowercase(), radix) {
        ("", 10) => &[I32, I64],
        ("", _) => &[I32, U32, I64, U64],
        ("u", _) => &[U32, U64],
        ("l", 10) => &[I64],
        ("l", _) => &[I64, U64],
        ("ul" | "lu", _) => &[U64],
        // OpenCL C reserves `long long`, and compilers differ on its width.
        _ => return None,
    };
    allowed.iter().find(|&&element| wrapped(value, element) == value).map(|&ty| (value, ty))
}

/// A value as an integer type holds it.
pub(super) fn wrapped(value: i128, element: ElementType) -> i128 {
    let spare = 128 - 8 * element.size();
    match element.is_signed_integer() {
        true => value << spare >> spare,
        false => ((value as u128) << spare >> spare) as i128,
    }
}

/// The type that a floating literal's suffix gives it.
pub(super) fn float(text: &str) -> Option<ElementType> {
    let text = text.to_ascii_lowercase();
    let (number, element) = match (text.strip_suffix('f'), text.strip_suffix('h')) {
        (Some(number), _) => (number, F32),
        (_, Some(number)) => (number, F16),
        _ => (&*text, F64),
    };
    let is_float = match number.strip_prefix("0x") {
        Some(hex) => hex.split_once('p').is_some_and(|(_, power)| power.parse::<i32>().is_ok()),
        None => number.contains(['.', 'e']) && number.parse::<f64>().is_ok(),
    };
    is_float.then_some(element)
}

/// The bytes of a string or a character, given with its quotes.
pub(super) fn bytes(text: &str) -> Option<Vec<u8>> {
    let (quote, rest) = text.as_bytes().split_first()?;
    let mut rest = rest.strip_suffix(&[*quote]).filter(|_| matches!(quote, b'"' | b'\''))?;
    let mut bytes = Vec::new();
    while let Some((&byte, after)) = rest.split_first() {
        let (byte, used) = if byte == b'\\' { escape(after)? } else { (byte, 0) };
        bytes.push(byte);
        rest = &after[used..];
    }
    Some(bytes)
}

/// The byte that the text after a backslash stands for, and how much of the text does.
fn escape(text: &[u8]) -> Option<(u8, usize)> {
    let number = |skipped: usize, most: usize, radix: u32| {
        let is_digit = |byte: &&u8| char::from(**byte).is_digit(radix);
        let end = skipped + text[skipped..].iter().take(most).take_while(is_digit).count();
        let digits = std::str::from_utf8(&text[skipped..end]).ok()?;
        Some((u8::from_str_radix(digits, radix).ok()?, end))
    };
    match text.first()? {
        b'x' => number(1, usize::MAX, 16),
        b'0'..=b'7' => number(0, 3, 8),
        letter => {
            let place = b"abfnrtv\\'\"?".iter().position(|known| known == letter)?;
            Some((b"\x07\x08\x0c\n\r\t\x0b\\'\"?"[place], 1))
        }
    }
}
