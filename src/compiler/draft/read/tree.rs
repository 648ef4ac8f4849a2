//! The syntax tree. Statements and expressions share one shape, so one walk visits both.

use super::{Macros, Type};

#[derive(Debug)]
pub struct Node {
    pub kind: Kind,
    pub parts: Vec<Node>,
}

#[derive(Debug)]
pub enum Kind {
    /// A name or a literal.
    Word(String),
    Prefix(String),
    Binary(String),
    /// The operator of `+=` and its like, or an empty one for `=`. `++x` is `x += 1`.
    Assign(String),
    /// An `if` or a `?:`: the condition and both branches.
    Choice,
    Call(String),
    Index,
    Member(String),
    Cast(Type),
    /// Its parts in order, as in a vector literal.
    Sequence,
    /// A sequence with a scope of its own.
    Block,
    /// The first value, and then an array's dimensions.
    Declare(String, Type),
    /// The condition, the body and the step.
    Loop,
    Return,
    /// `break` or `continue`.
    Jump,
    /// A statement that could not be read.
    Unread,
}

pub struct Function {
    pub name: String,
    pub is_kernel: bool,
    /// The operands of `reqd_work_group_size`.
    pub required_group: Vec<Node>,
    /// `None` if they could not be read.
    pub formals: Option<Vec<(String, Type)>>,
    pub body: Node,
}

pub struct Program {
    pub functions: Vec<Function>,
    /// Declarations outside any function.
    pub constants: Vec<Node>,
    pub macros: Macros,
    /// Names that stand where a type must, and that nothing defines.
    pub undefined_types: Vec<String>,
}

impl Kind {
    pub fn of(self, parts: impl Into<Vec<Node>>) -> Node {
        Node { kind: self, parts: parts.into() }
    }
}

impl Node {
    pub fn word(text: impl ToString) -> Node {
        Kind::Word(text.to_string()).of([])
    }

    pub fn nothing() -> Node {
        Kind::Sequence.of([])
    }

    pub fn any(&self, test: &impl Fn(&Node) -> bool) -> bool {
        test(self) || self.parts.iter().any(|part| part.any(test))
    }
}

/// The value of an integer literal.
pub fn integer(text: &str) -> Option<i64> {
    let digits = text.trim_end_matches(['u', 'U', 'l', 'L']);
    match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => i64::from_str_radix(&digits[2..], 16).ok(),
        [b'0', ..] => i64::from_str_radix(digits, 8).ok(),
        _ => digits.parse().ok(),
    }
}

/// A name as a spec's expressions can spell it.
pub fn spelt(name: &str) -> String {
    const TAKEN: [&str; 12] =
        ["i", "step", "in", "is", "and", "or", "not", "lambda", "True", "False", "None", "device"];
    if TAKEN.contains(&name) { format!("{name}_") } else { name.into() }
}
