//! Reads as much of OpenCL C as a draft needs. It judges nothing: that is left to the compiler.

mod declarations;
mod expressions;
mod macros;
mod parser;
mod preprocess;
mod statements;
mod tree;
mod types;

pub(super) use macros::{Macros, Overridable};
pub(super) use tree::{Function, Kind, Node, Program, integer, spelt};
pub(super) use types::{AddressSpace, Form, Type};

/// Reads a flattened source. `given` is a macro that is set above it.
pub(super) fn program(source: &str, given: Option<(&str, i64)>) -> Result<Program, String> {
    let (tokens, macros) = preprocess::run(source, given)?;
    Ok(parser::Parser::new(&tokens, macros).program())
}
