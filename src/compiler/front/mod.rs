//! Reads OpenCL C into a typed tree. What it cannot read faithfully it refuses, with the line.
//!
//! It is no checker: a source that no compiler accepts may still be read.

mod built_in;
mod context;
mod literals;
mod options;
mod parse;
mod preprocess;
#[cfg(test)]
mod tests;
mod token;
pub(crate) mod tree;
pub(crate) mod types;

pub(crate) use built_in::names::atomic_content;
pub(crate) use context::{Environment, Findings, Premises};

use context::Context;
use tree::{Obstacle, Unit};

/// Reads a flattened source as the device's compiler would.
///
/// An `#error` that is reached spoils every function's body, but is no error here: it may be due to
/// a premise that the caller can put right.
pub(crate) fn read(source: &str, environment: &Environment) -> Result<(Unit, Premises), Obstacle> {
    let mut context = Context::new(environment, None)?;
    let tokens = preprocess::run(source, &mut context)?;
    let mut unit = parse::unit(&tokens, &mut context);
    if let Some((at, message)) = context.findings.errors.first() {
        let obstacle = at.obstacle(format!("the source reaches `#error {message}`"));
        unit.functions.iter_mut().for_each(|function| function.body = Err(obstacle.clone()));
    }
    Ok((unit, context.premises))
}

/// Reads a source whose build options are not known. The tree is a guess, from which no code may be made.
///
/// - An integer macro that has a default under `#ifndef` is a symbol, if `may_be_set` takes its name.
/// - A name that nothing declares is a symbol, a function of OpenCL's, or the type `float`.
/// - An expression whose type is not known is an `int`.
/// - A statement that cannot be read is left out, so a body is an `Err` only if its signature is.
pub(crate) fn read_leniently(
    source: &str,
    environment: &Environment,
    may_be_set: fn(&str) -> bool,
) -> Result<(Unit, Findings, Premises), Obstacle> {
    let mut context = Context::new(environment, Some(may_be_set))?;
    let tokens = preprocess::run(source, &mut context)?;
    Ok((parse::unit(&tokens, &mut context), context.findings, context.premises))
}

/// The value of an integer literal.
pub(crate) fn integer(text: &str) -> Option<i64> {
    literals::integer(text)?.0.try_into().ok()
}
