//! How types, parameters and defines reach the source.
//!
//! They go in as `#define` lines above it, not as `-D` options. So no value can turn into another
//! build option, and no name can clash with the headers that a driver includes first.

use super::Formula;
use super::expr::Value;

/// It picks one of the sources of a spec that has several.
pub(crate) const SOURCE_CHOICE: &str = "CLTUNE_SOURCE";

#[derive(Debug)]
pub(crate) struct Macro {
    pub name: String,
    pub origin: Origin,
    /// False if it cannot change the compiled code, so that its value needs no new build.
    pub is_named: bool,
}

#[derive(Debug)]
pub(crate) enum Origin {
    /// An index into the spec's types.
    Type(usize),
    /// The slot that holds its value.
    Parameter(usize),
    Define(Box<Formula>),
}

/// Checks that a value can be a macro, and stays on its own line as one.
pub(crate) fn check(value: &Value) -> Result<(), String> {
    match value {
        Value::List(_) => {
            Err("a macro's value is a number, a boolean or a string, not a list".into())
        }
        Value::Float(number) if !number.is_finite() => {
            Err(format!("{value} cannot be a macro's value"))
        }
        Value::Str(text)
            if text.contains(char::is_control)
                || text.contains("/*")
                || text.contains("??/")
                || text.trim_end().ends_with('\\') =>
        {
            Err(format!("{text:?} would not stay on one line as a macro's value"))
        }
        _ => Ok(()),
    }
}

/// The tokens that the source sees.
pub(crate) fn tokens(value: &Value) -> String {
    match value {
        Value::Bool(truth) => u8::from(*truth).to_string(),
        other => other.to_string(),
    }
}
