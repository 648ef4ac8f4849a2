//! The typed tree of a preprocessed source.
//!
//! It holds what was written, less parentheses. C's implicit conversions are not spelt out, so the
//! tree means the same when it is printed.

use super::types::{Qualified, Record, Type};
use std::fmt;
use std::sync::Arc;

/// The binary operators, from the loosest to the tightest.
pub const BINARY: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", ">", "<=", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

/// A line of the user's own files. What a macro expands to is at the place where it is used.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Place {
    pub file: Arc<str>,
    pub line: u32,
}

/// Why some source could not be read, or rewritten.
#[derive(Clone, Debug, PartialEq)]
pub struct Obstacle {
    pub at: Place,
    pub reason: String,
}

#[derive(Clone, Debug, Default)]
pub struct Unit {
    /// The `#pragma` lines outside functions, in order, each without its `#pragma`.
    pub pragmas: Vec<(String, Place)>,
    /// Those inside functions too. Each comes after those that it holds by value.
    pub records: Vec<Record>,
    /// Every variable and parameter, at any scope.
    pub variables: Vec<Variable>,
    /// The variables at program scope with their values, in order.
    pub globals: Vec<(VariableId, Option<Expr>)>,
    /// Definitions only, in order.
    pub functions: Vec<Function>,
}

/// A place in the unit's variables. Two variables of one name have different IDs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VariableId(pub usize);

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    /// A parameter that is written as an array is a pointer.
    pub ty: Qualified,
    pub is_static: bool,
    /// Each as C: `__attribute__((aligned(16)))`.
    pub attributes: Vec<String>,
    pub at: Place,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    pub is_kernel: bool,
    pub returns: Type,
    pub parameters: Vec<VariableId>,
    /// The operands of `reqd_work_group_size`, or none.
    pub required_group: Vec<Expr>,
    /// The others, each as C.
    pub attributes: Vec<String>,
    /// One function that cannot be read leaves the others usable.
    pub body: Result<Vec<Stmt>, Obstacle>,
    pub at: Place,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Stmt {
    pub kind: StmtKind,
    pub at: Place,
}

/// A list of statements is a scope, so the braces around a branch or a loop's body leave no `Block`.
#[derive(Clone, Debug, PartialEq)]
pub enum StmtKind {
    Expr(Expr),
    /// One variable, with its first value.
    Declare(VariableId, Option<Expr>),
    Block(Vec<Stmt>),
    If(Expr, Vec<Stmt>, Vec<Stmt>),
    Loop(Box<Loop>),
    /// Its `Case`s stand among the statements.
    Switch(Expr, Vec<Stmt>),
    /// `None` for `default`.
    Case(Option<Expr>),
    Label(String),
    Goto(String),
    Break,
    Continue,
    Return(Option<Expr>),
    /// Any but a loop's hint, without its `#pragma`.
    Pragma(String),
}

/// A `for`, a `while` or a `do`.
#[derive(Clone, Debug, PartialEq)]
pub struct Loop {
    /// Declarations of one base type, or one expression, or nothing.
    pub start: Vec<Stmt>,
    pub condition: Option<Expr>,
    pub step: Option<Expr>,
    pub body: Vec<Stmt>,
    /// A `do`: the body runs once before the condition is tested.
    pub tests_last: bool,
    /// An unrolling pragma or attribute, as the text of a pragma with its macros expanded: `unroll 4`.
    pub hint: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub kind: ExprKind,
    /// Its operands, as they are written from left to right.
    pub parts: Vec<Expr>,
    /// Before an array turns into a pointer, and before any conversion that its place calls for.
    pub ty: Type,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    /// An integer or a character as it is written, with its value. An enumerator is its value.
    Integer(String, i128),
    /// A float or a string as it is written, or a constant of OpenCL's such as `FLT_MAX`.
    Literal(String),
    /// A macro of type `int` that was asked to stay a name.
    Symbol(String),
    Variable(VariableId),
    /// `-`, `+`, `!` or `~`.
    Unary(&'static str),
    /// Any other operator with two operands, as C spells it: `&&` and `,` too.
    Binary(&'static str),
    /// `=`, or with the operator of `+=` and its like.
    Assign(Option<&'static str>),
    /// `++` or `--`, with the operator `+` or `-`.
    Increment {
        operator: &'static str,
        is_prefix: bool,
    },
    Conditional,
    AddressOf,
    /// `*p`. `p->x` is a member of this.
    Deref,
    /// The pointer or array comes first, also in `i[p]`.
    Index,
    /// A field, or a vector's components.
    Member(String),
    /// To the expression's type. A compound literal is a cast of a `List`.
    Cast,
    /// `(float4)(a, b)`.
    Vector,
    /// Values in braces. Its type is that of what they initialise, where that is known, else void.
    List,
    /// A function of OpenCL's.
    BuiltIn(String),
    /// A place in the unit's functions.
    Call(usize),
    /// `sizeof`, whose operand is never evaluated.
    SizeOf(Type),
}

impl Unit {
    pub fn variable(&self, id: VariableId) -> &Variable {
        &self.variables[id.0]
    }
}

impl Place {
    pub fn obstacle(&self, reason: impl Into<String>) -> Obstacle {
        Obstacle { at: self.clone(), reason: reason.into() }
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", self.at.file, self.at.line, self.reason)
    }
}
