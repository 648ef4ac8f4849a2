//! Translates `ConfigurationSpace` and `ProblemSize`, and knows the names that expressions see.

use super::Translator;
use super::document::{formula, literal};
use super::json::{At, Read};
use crate::spec::Spec;
use crate::spec::expr::{Expr, ExprError, Value};
use crate::spec::source::Files;
use crate::text::c::is_identifier;
use crate::text::toml::{self, Line};
use std::io;
use std::path::Path;
use std::sync::Arc;

/// What a spec needs besides its space in order to be read.
const PLACEHOLDER_SOURCE: &str = "kernel void idle(global int *y) {}";
const PLACEHOLDER_LAUNCH: &str = "[args]\ny = { type = 'i32', len = 1, role = 'out' }\n\
    [[launch]]\nkernel = 'idle'\nglobal = 1\nargs = 'y'";

const MOST_VALUES: usize = 100_000;

struct PlaceholderFiles;

impl Files for PlaceholderFiles {
    fn read(&self, _: &Path) -> io::Result<String> {
        Ok(PLACEHOLDER_SOURCE.into())
    }
}

/// The parameters, each with its whole list, and `ProblemSize`.
#[derive(Default)]
pub(super) struct Names {
    all: Vec<String>,
    values: Vec<Value>,
    parameters: usize,
}

impl Names {
    pub fn has(&self, name: &str) -> bool {
        self.all.iter().any(|known| known == name)
    }

    fn parse(&self, at: &At<'_>) -> Read<(String, Expr)> {
        let text = match at.json {
            serde_json::Value::String(text) => text.trim().into(),
            _ if at.json.is_number() || at.json.is_boolean() => at.literal()?.to_string(),
            _ => return Err(at.mismatch("a number or an expression")),
        };
        let expr = Expr::parse(&text, &self.all).map_err(|error| explain(at, error))?;
        Ok((text, expr))
    }

    /// The text of an expression that parses on its own, and so can be part of another.
    pub fn expression(&self, at: &At<'_>) -> Read<String> {
        self.parse(at).map(|(text, _)| text)
    }

    /// A buffer's `Size`, in which a parameter's name means its whole list. Failing that, a
    /// parameter with one value means that value.
    pub fn size(&self, at: &At<'_>) -> Read<String> {
        let (text, expr) = self.parse(at)?;
        let single = |(slot, value): (usize, &Value)| match value {
            Value::List(items) if slot < self.parameters && items.len() == 1 => items[0].clone(),
            other => other.clone(),
        };
        let singles: Vec<Value> = self.values.iter().enumerate().map(single).collect();
        let reads_parameter = expr.slots().iter().any(|&slot| slot < self.parameters);
        let mut results = [&self.values, &singles].into_iter().map(|slots| expr.eval(slots));
        match results.find_map(|result| result.ok().filter(|value| value.as_float().is_some())) {
            Some(size) if size.as_float() < Some(1.0) => {
                Err(at.says(format!("it is {size}, and must be at least 1")))
            }
            Some(Value::Float(size)) => Ok((size as i64).to_string()),
            Some(size) if reads_parameter => Ok(size.to_string()),
            Some(_) => Ok(text),
            None if reads_parameter => Err(at.says(
                "a buffer has one size for all configs, so a parameter's name here means its \
                 whole list, as in `max(NAME)`",
            )),
            None => Err(expr
                .eval(&self.values)
                .map_or_else(|error| explain(at, error), |_| at.mismatch("a number"))),
        }
    }
}

fn explain(at: &At<'_>, error: ExprError) -> String {
    at.says(error.message + &error.hint.map(|hint| format!("; {hint}")).unwrap_or_default())
}

impl Translator<'_> {
    /// Gives a spec of the space alone, unless the space is at fault.
    pub(super) fn space(&mut self, space: &At<'_>) -> Option<Arc<Spec>> {
        let (mut parameters, mut baseline) = (Vec::new(), Vec::new());
        let listed = space.get("TuningParameters");
        if !listed.is_given() {
            self.faults.push(listed.mismatch("a list"));
        }
        let mut defaults = Vec::new();
        for parameter in self.keep(listed.few_items()).unwrap_or_default() {
            let read = self.parameter(&parameter, &mut parameters);
            defaults.extend(self.keep(read).zip(parameter.get("Default").given()));
        }
        self.document.table("[parameters]", parameters);
        let problem_size = self.problem_size();

        let mut constraints = Vec::new();
        for condition in space.get("Conditions").items() {
            let at =
                if condition.json.is_string() { condition } else { condition.get("Expression") };
            if let Some(text) = self.keep(at.string()) {
                constraints.push(at.item(text));
                self.keep(self.names.expression(&at));
            }
        }
        self.document.top.extend(toml::long_list("constraints", constraints));
        let spec = self.faults.is_empty().then(|| self.space_only_spec()).flatten();

        self.keep(problem_size);
        for (name, at) in defaults {
            let default = if let [only] = &at.items()[..] { only.literal() } else { at.literal() };
            if let Some(default) = self.keep(default) {
                baseline.push(at.pair(name, literal(&default)));
            }
        }
        self.document.table("[baseline]", baseline);
        spec
    }

    /// What the reader refuses here, it refuses again in the whole spec, which reports it.
    fn space_only_spec(&self) -> Option<Arc<Spec>> {
        let mut document = self.document.clone();
        document.top.push(Line::pair("source", "idle.cl"));
        document.tables.push(Line::verbatim(PLACEHOLDER_LAUNCH));
        Spec::from_files("the space", &document.text(), &PlaceholderFiles).ok().map(Arc::new)
    }

    /// Gives its name.
    fn parameter<'j>(&mut self, parameter: &At<'j>, lines: &mut Vec<Line>) -> Read<&'j str> {
        let (named, at) = (parameter.get("Name"), parameter.get("Values"));
        let name = named.string()?.trim();
        if !is_identifier(name) || ["i", "step", "ProblemSize"].contains(&name) {
            return Err(named.says(format!("{name:?} cannot be the name of a parameter")));
        }
        if self.names.has(name) {
            return Err(named.says(format!("`{name}` is defined twice")));
        }
        let read = values(&at);
        // Even a broken parameter is known, so that each use of it is not another fault.
        self.names.all.push(name.into());
        self.names.values.push(read.as_ref().map_or(Value::Int(1), |(values, _)| values.clone()));
        self.names.parameters += 1;
        let (values, mut written) = read?;
        // KTT makes every value of a real parameter a real number; Kernel Tuner leaves 2 as 2.
        let is_real = parameter.get("Type").choice(&["float", "double"], None).is_ok();
        if let Value::List(items) = &values
            && is_real
            && !self.kernel.get("ProblemSize").is_given()
        {
            let real = |item: &Value| item.as_float().map_or(item.clone(), Value::Float);
            written = literal(&Value::List(items.iter().map(real).collect()));
        }
        lines.push(at.pair(name, written));
        Ok(name)
    }

    /// It is no entry of `[sizes]`: a T1 file repeats it in scalars and lengths, which `--size`
    /// would leave behind.
    fn problem_size(&mut self) -> Read<()> {
        let Some(at) = self.kernel.get("ProblemSize").given() else { return Ok(()) };
        let axes =
            at.items().iter().map(|axis| self.names.expression(axis)).collect::<Read<Vec<_>>>()?;
        if !(1..=3).contains(&axes.len()) {
            return Err(at.mismatch("1 to 3 sizes"));
        }
        let text =
            if at.json.is_array() { format!("[{}]", axes.join(", ")) } else { axes.concat() };
        let expr = Expr::parse(&text, &self.names.all).map_err(|error| explain(&at, error))?;
        // One that varies by config is an empty list to a buffer's size, which so cannot use it.
        let constant = expr.slots().is_empty().then(|| expr.eval(&[])).transpose();
        let constant = constant.map_err(|error| explain(&at, error))?;
        self.names.values.push(constant.unwrap_or_else(|| Value::List([].into())));
        self.names.all.push("ProblemSize".into());
        self.document.table("[derived]", vec![at.pair("ProblemSize", formula(&text))]);
        Ok(())
    }
}

/// A parameter's values, and how the spec writes them.
fn values(at: &At<'_>) -> Read<(Value, toml::Value)> {
    let listed = |at: &At<'_>| {
        let values = Value::List(at.items().iter().map(At::literal).collect::<Read<_>>()?);
        let written = literal(&values);
        Ok((values, written))
    };
    let Some(text) = at.json.as_str() else {
        return if at.is_given() { listed(at) } else { Err(at.mismatch("a list")) };
    };
    match (Expr::parse(text, &[]).and_then(|expr| expr.eval(&[])), serde_json::from_str(text)) {
        (_, Ok(json)) => listed(&At { json: &json, key: at.key.clone() }),
        (Ok(Value::List(items)), _) if items.len() > MOST_VALUES => {
            Err(at.says(format!("it is beyond the limit of {MOST_VALUES} values")))
        }
        (Ok(values), _) => Ok((values, text.into())),
        (Err(error), _) => Err(explain(at, error)),
    }
}
