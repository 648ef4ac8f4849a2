//! The right answer for one output, and how near to it a result must be.
//!
//! An element may be off by `rtol` times its own size and a margin. The margin forgives an element
//! that is small through cancellation. It comes from the element's own sensitivity to the inputs,
//! and the other elements can only cap it.

use super::harness::{Array, Difference, Harness, Tolerance, epsilon, real_bits};
use super::norm::{self, Distance};
use super::part::Part;
use crate::error::Result;
use crate::opencl::handle::Memory;
use crate::spec::element::ElementType;
use crate::spec::scalar::Scalar;
use crate::spec::scope::Scope;
use crate::spec::{Check, Norm, Total};
use std::sync::Arc;

/// The cap on a margin is this share of the answer's typical magnitude, so that an answer whose
/// values are all tiny is still checked.
const TYPICAL_SHARE: f64 = 0.1;
/// A margin that needs no sensitivity. It covers the rounding of terms near 1, as in `1 - exp(-x)`.
const ROUNDING_OF_ONE: f64 = 0.01;
/// Elements of this size or more have no part in that margin.
const FAR_ABOVE_ONE: f64 = 64.0;
/// The typical magnitude of fewer values than this is a matter of luck.
const FEW_VALUES: u64 = 64;
/// The typical magnitude of ordinary values is up to so many times that of their smaller half.
const SMALLER_HALF: f64 = 4.0;
/// A pattern repeats its values, whose rounding errors then add up instead of cancelling. So its
/// `rtol` is at least this, and so many times the usual one. Thinning finds the smaller faults.
const PATTERN_RTOL: f64 = 0.1;
const PATTERN_FACTOR: f64 = 8.0;
/// Values that lie close together cancel more, as in a variance. So their `rtol` is so many times
/// the usual one, up to a pattern's.
const SKEWED_FACTOR: f64 = 64.0;
/// An `rtol` is suggested with this much to spare, since other data gives other errors.
const SPARE: f64 = 2.0;

/// The data that an answer belongs to.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Inputs {
    OfTrials,
    OtherUniform,
    Patterned,
    Skewed,
}

pub(super) struct Answer {
    pub memory: Memory,
    /// Whether it is the spec's `expect`, and not the reference's result.
    pub is_expected: bool,
    pub is_any_order: bool,
    /// With the number of totals.
    pub total: Option<(Total, usize)>,
    norm: Option<Norm>,
    name: Arc<str>,
    /// The name of the buffer, which is less than that of a field.
    owner: Arc<str>,
    rtol: f64,
    /// With one, there is no margin.
    atol: Option<f64>,
    allows_nan: bool,
    inputs: Inputs,
    poison: Scalar,
    typical: f64,
    /// The most that a margin may be.
    cap: f64,
    /// How far each element moves with the inputs, as far as that has been measured.
    sensitivity: Option<Memory>,
}

pub(crate) struct Mismatch {
    pub detail: String,
    /// Whether a further measurement of the sensitivities might forgive it.
    pub may_be_cancellation: bool,
}

impl Answer {
    /// It must be surveyed before anything is compared with it.
    pub fn new(
        scope: &mut Scope<'_>,
        check: &Check,
        part: &Part,
        memory: Memory,
        poison: Scalar,
        inputs: Inputs,
    ) -> Result<Answer> {
        let element = poison.element();
        let columns = check.columns.as_ref().map_or(Ok(1), |count| scope.count(count, 1));
        let columns = columns.map_err(|fault| scope.spec.show(&fault))? as usize;
        // The tolerance of a struct is meant for its floats.
        let is_exact = !element.is_float() && part.numbers.name() != part.whole.name();
        let [rtol, atol] = [check.rtol, check.atol].map(|given| given.filter(|_| !is_exact));
        // A fraction that lies between two stored values may round either way.
        let steps = if part.is_normalized() && rtol != Some(0.0) { 1.0 } else { 0.0 };
        Ok(Answer {
            memory,
            is_expected: false,
            is_any_order: check.any_order,
            total: check.total.map(|total| (total, columns.saturating_mul(part.width))),
            norm: check.norm,
            name: part.numbers.name().into(),
            owner: part.whole.name().into(),
            rtol: rtol.unwrap_or(default_rtol(element)),
            atol: atol.or((!element.is_float()).then_some(steps)),
            allows_nan: check.allow_nan,
            inputs,
            poison,
            typical: 0.0,
            cap: 0.0,
            sensitivity: None,
        })
    }

    /// Itself, in the shape of its output.
    pub fn array<'a>(&'a self, output: Array<'a>) -> Array<'a> {
        Array { memory: &self.memory, ..output }
    }

    /// Gives the first NaN that should not be there.
    pub fn survey(&mut self, harness: &mut Harness, output: Array<'_>) -> Result<Option<usize>> {
        if !output.element.is_float() {
            return Ok(None);
        }
        let answer = self.array(output);
        let survey = harness.survey(answer, f64::INFINITY, self.poison, self.allows_nan)?;
        self.typical = survey.typical;
        // Among dozens of data sets, a dot product comes out near 0 in some.
        self.cap = match survey.counted < FEW_VALUES && self.inputs != Inputs::OfTrials {
            true => f64::from(f32::MAX).max(survey.typical),
            false => TYPICAL_SHARE * survey.typical,
        };
        Ok(survey.first_nan)
    }

    pub fn has_margin(&self) -> bool {
        self.atol.is_none() && self.rtol > 0.0 && self.norm.is_none()
    }

    /// Takes in the results for the inputs nudged one way and the other way. `centre` is the result
    /// for the inputs as they are, if that is not the answer.
    pub fn sense(
        &mut self,
        harness: &mut Harness,
        centre: Option<&Memory>,
        one: &Memory,
        other: Array<'_>,
        gain: f64,
    ) -> Result<()> {
        let is_first = self.sensitivity.is_none();
        let sensitivity = match self.sensitivity.take() {
            Some(known) => known,
            None => Memory::new(&harness.context, other.len * other.element.size().max(4))?,
        };
        harness.apply(
            "sense",
            Array { memory: &sensitivity, ..other },
            &[centre.unwrap_or(&self.memory), one, other.memory],
            &[real_bits(other.element, gain), is_first.into()],
        )?;
        self.sensitivity = Some(sensitivity);
        Ok(())
    }

    /// The largest relative error of a result that has passed, if there is room to hide a fault in.
    pub fn remaining_error(&self, harness: &mut Harness, output: Array<'_>) -> Result<f64> {
        if !output.element.is_float() || self.inputs != Inputs::Patterned || self.norm.is_some() {
            return Ok(0.0);
        }
        let margin = TYPICAL_SHARE * self.typical;
        let tolerance = Tolerance { rtol: 0.0, margin, ..self.tolerance() };
        Ok(harness.compare(output, &self.memory, tolerance)?.map_or(0.0, |found| found.needed_rtol))
    }

    /// `can_sense` is whether sensitivities can be measured at all for this problem.
    pub fn compare(
        &self,
        harness: &mut Harness,
        output: Array<'_>,
        can_sense: bool,
    ) -> Result<Option<Mismatch>> {
        if let Some(norm) = self.norm {
            let detail = self.beyond_norm(harness, output, norm)?;
            return Ok(detail.map(|detail| Mismatch { detail, may_be_cancellation: false }));
        }
        let bare = self.tolerance();
        let mut found = harness.compare(output, &self.memory, bare)?;
        let mut may_be_cancellation = false;
        if found.is_some() && self.has_margin() {
            // What no margin can forgive costs no run of the reference.
            found =
                harness.compare(output, &self.memory, Tolerance { margin: self.cap, ..bare })?;
            if found.is_none() {
                let margin = self.least_margin(harness, output, can_sense)?.min(self.cap);
                let sensitivity = self.sensitivity.as_ref().map(|memory| (memory, self.cap));
                let own = Tolerance { margin, sensitivity, ..bare };
                found = harness.compare(output, &self.memory, own)?;
                may_be_cancellation = true;
            }
        }
        let Some(found) = found else { return Ok(None) };
        Ok(Some(Mismatch { detail: self.describe(harness, output, &found)?, may_be_cancellation }))
    }

    fn beyond_norm(
        &self,
        harness: &mut Harness,
        output: Array<'_>,
        norm: Norm,
    ) -> Result<Option<String>> {
        // Most results pass element by element, which takes no transfer.
        let each = Tolerance { atol: 0.0, ..self.tolerance() };
        if harness.compare(output, &self.memory, each)?.is_none() {
            return Ok(None);
        }
        let (actual, expected) = (harness.read(output)?, harness.read(self.array(output))?);
        let (name, kind) = (&self.name, norm.name());
        Ok(match norm::distance(norm, &actual, &expected, each) {
            Ok(Distance { error, size }) => {
                let allowed = self.atol.unwrap_or(0.0) + each.rtol * size;
                (error > allowed || error.is_nan()).then(|| {
                    let [error, size, allowed] = [error, size, allowed].map(short);
                    format!(
                        "the {kind} norm of the error in `{name}` is {error}, and that of the answer is {size}, which allows {allowed}"
                    )
                })
            }
            Err(first) => {
                let [actual, expected] = self.show(harness, output, first)?;
                Some(format!("`{name}`[{first}] is {actual}, expected {expected}"))
            }
        })
    }

    /// One element of the output, and that of the answer.
    fn show(&self, harness: &Harness, output: Array<'_>, index: usize) -> Result<[String; 2]> {
        let element = output.element;
        let show = |memory: &Memory| -> Result<String> {
            let bytes = harness.queue.read(memory, index * element.size(), element.size())?;
            let value = Scalar::from_bytes(element, &bytes);
            Ok(if value == self.poison { "unwritten".into() } else { value.to_string() })
        };
        Ok([show(output.memory)?, show(&self.memory)?])
    }

    fn tolerance(&self) -> Tolerance<'_> {
        let element = self.poison.element();
        let of_pattern = PATTERN_RTOL.max(PATTERN_FACTOR * self.rtol);
        let rtol = match self.inputs {
            _ if !element.is_float() || self.rtol < epsilon(element) => self.rtol,
            Inputs::Patterned => of_pattern,
            Inputs::Skewed => of_pattern.min(SKEWED_FACTOR * self.rtol),
            Inputs::OfTrials | Inputs::OtherUniform => self.rtol,
        };
        Tolerance {
            rtol,
            atol: self.atol.unwrap_or(0.0),
            allows_nan: self.allows_nan,
            // A pattern has zeros, and a compensated sum of their logarithms is NaN. So is a
            // compensated sum that high data takes to infinity.
            allows_overflow: matches!(self.inputs, Inputs::Patterned | Inputs::Skewed),
            ..Tolerance::exact(self.poison)
        }
    }

    /// The margin that every element has. It is less for an answer whose small values are tiny.
    fn least_margin(
        &self,
        harness: &mut Harness,
        output: Array<'_>,
        can_sense: bool,
    ) -> Result<f64> {
        let answer = self.array(output);
        let mut typical_under =
            |limit| harness.survey(answer, limit, self.poison, true).map(|found| found.typical);
        let small = Some(typical_under(FAR_ABOVE_ONE)?).filter(|&typical| typical > 0.0);
        let margin = ROUNDING_OF_ONE.min(TYPICAL_SHARE * small.unwrap_or(1.0));
        if can_sense {
            return Ok(margin);
        }
        Ok(margin.max(TYPICAL_SHARE * SMALLER_HALF * typical_under(2.0 * self.typical)?))
    }

    /// The same words for the same output, since configs that fail alike cast doubt on the reference.
    fn describe(
        &self,
        harness: &mut Harness,
        output: Array<'_>,
        &Difference { count, first, largest_error, needed_rtol }: &Difference,
    ) -> Result<String> {
        let (name, owner, Array { element, len, .. }) = (&self.name, &self.owner, output);
        let [actual, expected] = self.show(harness, output, first)?;
        let sorted = if self.is_any_order { "once sorted, " } else { "" };
        let is_number = |shown: &str| shown != "unwritten";
        let mut detail = match self.total {
            Some((total, columns))
                if first < columns && is_number(&actual) && is_number(&expected) =>
            {
                let column =
                    if columns > 1 { format!("column {first} of ") } else { String::new() };
                format!("the {} of {column}`{name}` is {actual}, expected {expected}", total.name())
            }
            Some((total, _)) => format!(
                "with its {} moved to the front, `{name}`[{first}] is {actual}, expected {expected}",
                total.name()
            ),
            None => format!(
                "{sorted}`{name}`[{first}] is {actual}, expected {expected} ({count} of {len} elements differ)"
            ),
        };
        if largest_error.is_finite() && is_number(&actual) && is_number(&expected) {
            detail += &format!("; the largest error is {}", short(largest_error));
        }
        let answer = self.array(output);
        if !self.is_any_order
            && harness.unordered_digest(output)? == harness.unordered_digest(answer)?
        {
            detail += &format!(
                "; these are the right values in another order, so if the order is free, give `{owner}` `any_order = true`"
            );
        } else if needed_rtol > 0.0 && needed_rtol <= largest_rounding(element) {
            let rtol = rounded_up(SPARE * needed_rtol);
            detail += &format!("; if that is rounding, `rtol = {rtol}` on `{owner}` would pass");
        }
        Ok(detail)
    }
}

/// Wide enough for sums taken in another order, and for fused multiply-adds.
fn default_rtol(element: ElementType) -> f64 {
    match element {
        ElementType::F16 => 1e-2,
        ElementType::F32 => 1e-4,
        ElementType::F64 => 1e-10,
        _ => 0.0,
    }
}

/// The relative error that a long sum can gather.
fn largest_rounding(element: ElementType) -> f64 {
    match element {
        ElementType::F16 => 0.2,
        ElementType::F32 => 1e-2,
        ElementType::F64 => 1e-6,
        _ => 0.0,
    }
}

/// To three digits.
fn short(number: f64) -> String {
    let rounded: f64 = format!("{number:.2e}").parse().unwrap_or(number);
    if (1e-3..1e6).contains(&rounded) { rounded.to_string() } else { format!("{rounded:e}") }
}

/// To one digit.
fn rounded_up(number: f64) -> String {
    let unit = 10f64.powf(number.log10().floor());
    short((number / unit).ceil() * unit)
}
