//! A spec with values for its names, in which its formulas can be evaluated.

use super::allowance::Allowance;
use super::builtin::BuiltIn;
use super::config::Config;
use super::device::{Device, FACTS};
use super::expr::{ExprError, Value};
use super::problem::Problem;
use super::{Formula, Spec, macros};
use crate::error::{ErrorKind, Result};
use crate::text::diagnostic::Diagnostic;
use std::collections::HashSet;
use std::sync::Arc;

pub(crate) type Evaluated<T> = Result<T, Diagnostic>;

const MOST_VALUES: usize = 100_000;
/// Each listed value is checked, hashed and kept.
const STEPS_PER_VALUE: usize = 10;

/// How many values the search for a baseline that meets the constraints may try.
const BASELINE_ATTEMPTS: u32 = 100_000;

#[derive(Clone)]
pub(crate) struct Scope<'a> {
    pub spec: &'a Arc<Spec>,
    pub problem: &'a Problem,
    slots: Vec<Value>,
    /// A derived value is computed when first needed, so one that a config never uses cannot fail.
    is_derived: Vec<bool>,
    pub allowance: Allowance,
    /// Whether a global size need not be a multiple of the local size.
    pub(super) allows_ragged_groups: bool,
    /// The most work-items in a group.
    pub(super) group_limit: u64,
}

impl<'a> Scope<'a> {
    /// `device` may be left out for a spec that asks nothing of it.
    pub fn new(spec: &'a Arc<Spec>, problem: &'a Problem, device: Option<&Device>) -> Result<Self> {
        spec.check_problem(problem)?;
        let names = &spec.names;
        let mut slots = Vec::with_capacity(names.all.len());
        slots.extend(spec.sizes.iter().map(|size| Value::Int(size.value_in(problem) as i64)));
        slots.extend(spec.types.iter().map(|choice| choice.value_in(problem).1.clone()));
        slots.resize_with(names.all.len(), || Value::Int(0));
        for &index in &names.facts {
            let (name, fact) = FACTS[index];
            let missing = || {
                ErrorKind::Device
                    .error(format!("`{}` reads `{name}`, so it needs a device", spec.name))
            };
            slots[names.fact_slot(index)] = fact(device.ok_or_else(missing)?);
        }
        let group_limit = device.map_or(u64::MAX, Device::group_limit);
        Ok(Scope {
            spec,
            problem,
            slots,
            is_derived: vec![false; names.derived.len()],
            allowance: Allowance::default(),
            allows_ragged_groups: device.is_none_or(|device| device.has_ragged_groups)
                && spec.compiles_for_ragged_groups(),
            group_limit,
        })
    }

    pub fn set_parameter(&mut self, index: usize, value: &Value) {
        self.slots[self.spec.names.parameters.start + index] = value.clone();
        for (is_derived, derived) in self.is_derived.iter_mut().zip(&self.spec.names.derived) {
            *is_derived &= derived.parameters.is_empty();
        }
    }

    /// Fails if the config is not one of this spec.
    pub fn set_config(&mut self, config: &Config) -> Evaluated<()> {
        for (index, parameter) in self.spec.parameters.iter().enumerate() {
            let missing = || {
                parameter.values.fault(format!("the config has no value for `{}`", parameter.name))
            };
            let value = config.get(&parameter.name).ok_or_else(missing)?;
            macros::check(value).map_err(|message| parameter.values.fault(message))?;
            self.set_parameter(index, value);
        }
        Ok(())
    }

    /// Sets `step` or `i`.
    pub fn set_counter(&mut self, slot: usize, count: u64) {
        self.slots[slot] = Value::Int(count as i64);
    }

    pub fn slot(&self, slot: usize) -> &Value {
        &self.slots[slot]
    }

    pub fn eval(&mut self, formula: &Formula) -> Evaluated<Value> {
        let names = &self.spec.names;
        for &index in &formula.derived {
            if !self.is_derived[index] {
                let (derived, slot) = (&names.derived[index], names.derived_slot(index));
                let value = self.eval_alone(derived)?;
                self.allowance.exchange(&self.slots[slot], &value, derived)?;
                (self.slots[slot], self.is_derived[index]) = (value, true);
            }
        }
        self.eval_alone(formula)
    }

    /// The derived values that it reads must be in their slots.
    fn eval_alone(&mut self, formula: &Formula) -> Evaluated<Value> {
        self.allowance.check()?;
        let (value, steps) = formula.expr.eval_counting(&self.slots);
        self.allowance.spend(steps, formula)?;
        value.map_err(|error| formula.locate(self.name_divisor(error)))
    }

    /// Adds the values that make a divisor 0, and for a derived one the parameters behind it.
    #[cold]
    fn name_divisor(&self, mut error: ExprError) -> ExprError {
        let names = &self.spec.names;
        let derived = (error.divisor.iter())
            .filter_map(|slot| names.derived.get(slot.checked_sub(names.parameters.end)?));
        let behind = derived.flat_map(|derived| &derived.parameters);
        let slots = error.divisor.iter().copied();
        let mut named = Vec::new();
        for slot in slots.chain(behind.map(|index| names.parameters.start + index)) {
            if !named.contains(&slot) && self.slots[slot].as_float().is_some() {
                let separator = if named.is_empty() { ":" } else { "," };
                error.message +=
                    &format!("{separator} `{}` is {}", names.all[slot], self.slots[slot]);
                named.push(slot);
            }
        }
        error
    }

    pub fn holds(&mut self, formula: &Formula) -> Evaluated<bool> {
        self.eval(formula).map(|value| value.is_true())
    }

    /// A whole number, `least` or more.
    pub fn count(&mut self, formula: &Formula, least: u64) -> Evaluated<u64> {
        let value = self.eval(formula)?;
        let count = value
            .as_int()
            .and_then(|number| u64::try_from(number).ok())
            .filter(|&count| count >= least);
        count.ok_or_else(|| {
            let mut fault = formula.fault(format!(
                "`{}` comes to {value}, but must be a whole number, {least} or more",
                formula.text
            ));
            fault.hint = matches!(value, Value::Float(_))
                .then(|| "`/` gives a fraction; use `//` or `ceil_div`".into());
            fault
        })
    }

    /// The first constraint that the present config breaks, or that cannot be evaluated for it.
    pub fn broken_constraint(&mut self) -> Option<&'a Formula> {
        self.spec.constraints.iter().find(|constraint| !self.holds(constraint).unwrap_or(false))
    }

    /// The distinct values of one parameter, in the spec's order. Never empty.
    pub fn values(&mut self, index: usize) -> Evaluated<Vec<Value>> {
        let parameter = &self.spec.parameters[index];
        let fault = |message: String| parameter.values.fault(message);
        let mut values = match self.eval(&parameter.values)? {
            Value::List(values) => values.to_vec(),
            single => vec![single],
        };
        if !(1..=MOST_VALUES).contains(&values.len()) {
            return Err(fault(format!(
                "`{}` has {} values; the limit is 1 to {MOST_VALUES}",
                parameter.name,
                values.len()
            )));
        }
        self.allowance.spend(values.len() * STEPS_PER_VALUE, &parameter.values)?;
        values.iter().try_for_each(macros::check).map_err(fault)?;
        let mut seen = HashSet::new();
        values.retain(|value| seen.insert(value.clone()));
        Ok(values)
    }

    /// The config that a user would run without tuning.
    ///
    /// What `[baseline]` states is taken as it is, constraints or not. A parameter that it leaves
    /// out takes its first value, or a later one if the first breaks a constraint. A built-in
    /// kernel's baseline also fits the device's limit on groups.
    ///
    /// A value for which a constraint cannot be evaluated may still run, as a local size of 0 does.
    /// It is passed over only if the config then has no plan.
    pub fn baseline(&mut self) -> Evaluated<Config> {
        self.allowance.start();
        let mut found = self.first_config(true);
        if let Ok(config) = &found
            && self.spec.constraints.iter().any(|constraint| self.holds(constraint).is_err())
            && self.plan(config).is_err()
        {
            found = self.first_config(false);
        }
        self.allowance.finish().and(found)
    }

    /// `if_error` is the truth of a constraint that cannot be evaluated.
    fn first_config(&mut self, if_error: bool) -> Evaluated<Config> {
        let parameters = &self.spec.parameters;
        let mut choices = Vec::with_capacity(parameters.len());
        for (index, parameter) in parameters.iter().enumerate() {
            choices.push(match &parameter.baseline {
                Some(value) => vec![as_listed(value, &self.values(index).unwrap_or_default())],
                None => self.values(index)?,
            });
            self.set_parameter(index, &choices[index][0]);
        }
        if !if_error {
            choices.iter_mut().enumerate().for_each(|(index, own)| self.narrow(index, own));
        }
        let open: Vec<usize> =
            (0..choices.len()).filter(|&index| choices[index].len() > 1).collect();
        if !self.settle(&open, &choices, if_error, &mut { BASELINE_ATTEMPTS }) {
            open.iter().for_each(|&index| self.set_parameter(index, &choices[index][0]));
        }
        let stated = self.config();
        let changes =
            BuiltIn::of(self.spec).map(|it| it.baseline_changes(&stated, self.group_limit));
        let Some(changes) = changes.filter(|changes| !changes.is_empty()) else {
            return Ok(stated);
        };
        for (index, parameter) in parameters.iter().enumerate() {
            if let Some(&(_, value)) = changes.iter().find(|(name, _)| **name == *parameter.name) {
                self.set_parameter(index, &Value::Int(value));
            }
        }
        Ok(self.config())
    }

    fn config(&self) -> Config {
        let names = self.spec.parameters.iter().map(|parameter| parameter.name.clone());
        Config::new(names.zip(self.slots[self.spec.names.parameters.clone()].iter().cloned()))
    }

    /// Drops the values that break a constraint on this parameter alone, unless all do.
    fn narrow(&mut self, index: usize, values: &mut Vec<Value>) {
        let own =
            self.spec.constraints.iter().filter(|constraint| constraint.parameters == [index]);
        let mut kept = values.clone();
        kept.retain(|value| {
            self.set_parameter(index, value);
            own.clone().all(|constraint| self.holds(constraint).unwrap_or(false))
        });
        if !kept.is_empty() {
            *values = kept;
        }
        self.set_parameter(index, &values[0]);
    }

    /// Gives the `open` parameters the first values that meet the constraints in which they appear.
    fn settle(
        &mut self,
        open: &[usize],
        choices: &[Vec<Value>],
        if_error: bool,
        attempts: &mut u32,
    ) -> bool {
        let Some((&index, later)) = open.split_first() else { return true };
        let is_decided = |constraint: &&Formula| {
            constraint.parameters.contains(&index)
                && !later.iter().any(|other| constraint.parameters.contains(other))
        };
        for value in &choices[index] {
            let left = attempts.checked_sub(1).filter(|_| !self.allowance.is_exceeded());
            let Some(left) = left else { return false };
            *attempts = left;
            self.set_parameter(index, value);
            let mut decided = self.spec.constraints.iter().filter(is_decided);
            if decided.all(|constraint| self.holds(constraint).unwrap_or(if_error))
                && self.settle(later, choices, if_error, attempts)
            {
                return true;
            }
        }
        false
    }
}

/// A stated value as its parameter's list spells it. `64.0` or `"64"` for 64 would otherwise be
/// another config, and another macro.
pub(crate) fn as_listed(stated: &Value, listed: &[Value]) -> Value {
    let number = |value: &Value| match *value {
        Value::Bool(truth) => Some(f64::from(truth)),
        _ => value.as_float(),
    };
    let unquoted = stated
        .as_str()
        .filter(|_| listed.iter().all(|value| number(value).is_some()))
        .and_then(|text| text.parse().map(Value::Int).or(text.parse().map(Value::Float)).ok())
        // `INFINITY` parses as a float, but is meant as a token.
        .filter(|value| macros::check(value).is_ok());
    let stated = unquoted.as_ref().unwrap_or(stated);
    // Beyond 2^53, unequal integers are equal as floats.
    let exact = number(stated).filter(|number| number.abs() < 2f64.powi(53));
    let equal = listed.iter().find(|value| exact.is_some() && number(value) == exact);
    equal.filter(|_| !listed.contains(stated)).unwrap_or(stated).clone()
}
