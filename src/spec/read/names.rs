//! Declares a spec's names, and reads the expressions that use them.

use super::node::{Entry, Node, Read, Table};
use crate::spec::Names;
use crate::spec::allowance::MOST_ITEMS;
use crate::spec::device::FACTS;
use crate::spec::expr::{Expr, Value};
use crate::spec::formula::Formula;
use std::ops::Range;

pub(super) const SAME_DATA: &str = "every config must start from the same data";
/// Sizes, types, parameters, derived values and defines together.
const MOST_NAMES: usize = 512;

/// What an expression may read beyond sizes, types and device facts.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sees {
    /// Nothing more, for the reason given.
    Problem(&'static str),
    /// An element's index, `i`.
    Element,
    Config,
    /// Parameters, and a repeated launch's `step`.
    Step,
}

impl Names {
    pub(super) fn read(root: &Table<'_>, file: &str) -> Read<Names> {
        let mut names = Names::default();
        names.declare(&root.section("sizes")?)?;
        names.types = names.declare(&root.section("types")?)?;
        names.parameters = names.declare(&root.section("parameters")?)?;
        let sections = [root.section("derived")?, root.section("defines")?];
        for section in &sections {
            names.declare(section)?;
        }
        names
            .all
            .extend(["step", "i"].into_iter().chain(FACTS.map(|fact| fact.0)).map(String::from));

        let entries: Vec<&Entry<'_>> =
            sections.iter().flat_map(|section| &section.entries).collect();
        names.derived =
            entries.iter().map(|entry| names.parse(entry.node, file)).collect::<Read<_>>()?;
        for (index, entry) in entries.iter().enumerate() {
            let mut formula = names.derived[index].clone();
            names.link(&mut formula, Sees::Config)?;
            if formula.derived.contains(&index) {
                return Err(entry.fault(format!("`{}` is defined in terms of itself", entry.key)));
            }
            names.derived[index].parameters = formula.parameters;
        }
        Ok(names)
    }

    fn declare(&mut self, section: &Table<'_>) -> Read<Range<usize>> {
        let start = self.all.len();
        for entry in &section.entries {
            let name = entry.identifier()?;
            if name == "step" || name == "i" {
                let fault = entry.fault(format!("the name `{name}` is taken"));
                return Err(
                    fault.hint("`step` counts a launch's repeats, and `i` is the index in `init`")
                );
            }
            if self.all.contains(&name) {
                return Err(entry.fault(format!("`{name}` is defined twice")));
            }
            if self.all.len() == MOST_NAMES {
                return Err(
                    entry.fault(format!("this spec is beyond the limit of {MOST_NAMES} names"))
                );
            }
            self.all.push(name);
        }
        Ok(start..self.all.len())
    }

    /// Reads a string as an expression, and anything else as a constant.
    pub(super) fn formula(&mut self, node: Node<'_>, sees: Sees, file: &str) -> Read<Formula> {
        let mut formula = self.parse(node, file)?;
        self.link(&mut formula, sees)?;
        Ok(formula)
    }

    /// Reads a constraint as the conditions that must all hold, each a formula of its own.
    pub(super) fn conjuncts(&mut self, node: Node<'_>, file: &str) -> Read<Vec<Formula>> {
        let whole = self.formula(node, Sees::Config, file)?;
        let (conjuncts, Some(text)) = (whole.expr.conjuncts(), node.as_str()) else {
            return Ok(vec![whole]);
        };
        let parts = conjuncts.into_iter().map(|expr| {
            let own = expr.span();
            let mut part = whole.part(expr, Vec::new());
            part.text = text[own.clone()].into();
            if let Some(start) = whole.text_start {
                part.span = start + own.start..start + own.end;
            }
            self.link(&mut part, Sees::Config).map(|()| part)
        });
        parts.collect()
    }

    fn parse(&mut self, node: Node<'_>, file: &str) -> Read<Formula> {
        let value = node.literal()?;
        let span = node.span();
        let mut formula = Formula {
            text: value.to_string().trim().into(),
            expr: Expr::constant(value.clone()),
            span: span.clone(),
            text_start: None,
            derived: Vec::new(),
            parameters: Vec::new(),
            reads_sizes: false,
        };
        if let Value::Str(text) = &value {
            formula.text_start =
                file.get(span.clone()).and_then(|raw| raw.find(&**text)).map(|at| span.start + at);
            formula.expr = Expr::parse(text, &self.all).map_err(|error| formula.locate(error))?;
            self.constant_size += formula.expr.constant_size();
        }
        if self.constant_size > MOST_ITEMS {
            return Err(formula.fault(format!(
                "this spec's lists together are larger than the limit of {MOST_ITEMS} items"
            )));
        }
        Ok(formula)
    }

    /// Works out what a formula depends on, and checks that it may.
    fn link(&mut self, formula: &mut Formula, sees: Sees) -> Read<()> {
        let mut seen = vec![false; self.all.len()];
        formula.derived.clear();
        self.visit(&formula.expr, &mut seen, &mut formula.derived);
        formula.reads_sizes = seen[..self.types.start].contains(&true);
        formula.parameters = (0..self.parameters.len())
            .filter(|index| seen[self.parameters.start + index])
            .collect();
        for fact in 0..FACTS.len() {
            if seen[self.fact_slot(fact)] && !self.facts.contains(&fact) {
                self.facts.push(fact);
            }
        }
        if seen[self.step_slot()] && sees != Sees::Step {
            return Err(formula.fault(
                "`step` is only known in a launch's `global`, `local`, `args` and `value`",
            ));
        }
        if seen[self.index_slot()] && sees != Sees::Element {
            return Err(formula
                .fault("`i` is only known in a buffer's `init = { expr = ... }` or `expect`"));
        }
        let reason = match sees {
            Sees::Problem(reason) => reason,
            Sees::Element => SAME_DATA,
            Sees::Config | Sees::Step => return Ok(()),
        };
        formula.parameters.first().map_or(Ok(()), |first| {
            let name = &self.all[self.parameters.start + first];
            Err(formula.fault(format!("this cannot depend on the parameter `{name}`")).hint(reason))
        })
    }

    fn visit(&self, expr: &Expr, seen: &mut [bool], order: &mut Vec<usize>) {
        for &slot in expr.slots() {
            let is_new = !std::mem::replace(&mut seen[slot], true);
            if is_new && (self.parameters.end..self.step_slot()).contains(&slot) {
                let index = slot - self.parameters.end;
                self.visit(&self.derived[index].expr, seen, order);
                order.push(index);
            }
        }
    }
}
