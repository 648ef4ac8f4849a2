//! What a buffer holds when a run begins, or is expected to when it ends.

use super::data_file;
use super::draw::{Draw, Range};
use super::harness::{Array, Harness};
use super::part::Part;
use crate::error::Result;
use crate::opencl::handle::Memory;
use crate::spec::element::ElementType;
use crate::spec::expr::Value;
use crate::spec::scalar::Scalar;
use crate::spec::scope::{Evaluated, Scope};
use crate::spec::{Formula, Init};

/// Positive, so that roots and logarithms are defined and sums do not cancel.
const DEFAULT_FLOATS: Range = Range::Floats(0.0, 1.0);
/// Fits every integer type.
const DEFAULT_INTEGERS: Range = Range::Integers(0, 100);

pub(super) enum Start {
    Constant(Scalar),
    /// Made again whenever it is needed, so that no copy is kept.
    Drawn(Draw),
    Copy(Memory),
}

impl Start {
    /// `of_whole` is the `init` or `expect` of the part's buffer.
    pub fn new(
        harness: &Harness,
        scope: &mut Scope<'_>,
        part: &Part,
        of_whole: &Init,
    ) -> Result<Start> {
        let (spec, element) = (scope.spec, part.numbers.element());
        let show = |fault| spec.show(&fault);
        let draw = match part.content(of_whole) {
            Init::Zeros => return Ok(Start::Constant(Scalar::from_bits(element, 0))),
            Init::File(file) => {
                let content = data_file::read(spec, file, part)?;
                return Ok(Start::Copy(harness.upload(&content.bytes)?));
            }
            Init::Expr(formula) if formula.expr.slots().is_empty() => {
                return scope.scalar(part.ty, formula).map(Start::Constant).map_err(show);
            }
            Init::Expr(formula) => {
                let bytes = tabulate(scope, formula, part).map_err(show)?;
                return Ok(Start::Copy(harness.upload(&bytes)?));
            }
            Init::Uniform(bounds, seed) => {
                Draw::new(range(scope, element, bounds).map_err(show)?, *seed)
            }
            Init::Normal(both, seed) => normal(scope, part, both, *seed).map_err(show)?,
            Init::Random | Init::Fields(_) => Draw::new(default_range(part), None),
        };
        Ok(Start::Drawn(draw))
    }

    /// Memory of its own with this content, in the shape of `array`.
    pub fn into_memory(self, harness: &mut Harness, array: Array<'_>) -> Result<Memory> {
        if let Start::Copy(memory) = self {
            return Ok(memory);
        }
        let memory = Memory::new(&harness.context, array.len * array.element.size())?;
        self.restore(harness, Array { memory: &memory, ..array })?;
        Ok(memory)
    }

    pub fn restore(&self, harness: &mut Harness, array: Array<'_>) -> Result<()> {
        match self {
            Start::Constant(value) => harness.fill(array, *value),
            Start::Drawn(draw) => draw.generate(harness, array),
            Start::Copy(original) => {
                harness.duplicate(Array { memory: original, ..array }, array.memory)
            }
        }
    }
}

/// A pixel that stands for a fraction takes any value from 0 to 1, and so does a packed one.
fn default_range(part: &Part) -> Range {
    let element = part.numbers.element();
    let is_packed = part.whole.image().is_some_and(|image| image.format.is_packed());
    match element.is_float() {
        true => DEFAULT_FLOATS,
        false if part.is_normalized() || is_packed => {
            let bits = 8 * element.size() - usize::from(element.is_signed_integer());
            Range::Integers(0, 1 << bits)
        }
        false => DEFAULT_INTEGERS,
    }
}

fn tabulate(scope: &mut Scope<'_>, formula: &Formula, part: &Part) -> Evaluated<Vec<u8>> {
    let mut bytes = Vec::with_capacity(part.numbers.bytes());
    for index in 0..part.numbers.elements() {
        scope.set_counter(scope.spec.names.index_slot(), index as u64);
        bytes.extend_from_slice(scope.scalar(part.ty, formula)?.as_bytes());
    }
    Ok(bytes)
}

fn normal(
    scope: &mut Scope<'_>,
    part: &Part,
    [mean, deviation]: &[Formula; 2],
    seed: Option<i64>,
) -> Evaluated<Draw> {
    let (name, element) = (part.numbers.name(), part.numbers.element());
    if !element.is_float() {
        return Err(mean.fault(format!("`normal` gives floats, and `{name}` holds {element}")));
    }
    let (middle, spread) = (scope.scalar(part.ty, mean)?, scope.scalar(part.ty, deviation)?);
    match middle.to_f64().is_finite() && (0.0..f64::INFINITY).contains(&spread.to_f64()) {
        true => Ok(Draw::normal(middle.to_f64(), spread.to_f64(), seed)),
        false => Err(deviation.fault(format!(
            "`normal` needs a finite mean and a deviation of 0 or more, not {middle} and {spread}"
        ))),
    }
}

fn range(
    scope: &mut Scope<'_>,
    element: ElementType,
    [low, high]: &[Formula; 2],
) -> Evaluated<Range> {
    let (from, to) = (scope.eval(low)?, scope.eval(high)?);
    let fits = |value: &Value, formula: &Formula| {
        Scalar::convert(element, value).map_err(|message| formula.fault(message))
    };
    let backwards = || {
        high.fault(format!(
            "`uniform` needs two finite numbers, the lower first, not {from} and {to}"
        ))
    };
    fits(&from, low)?;
    if element.is_float() {
        fits(&to, high)?;
        let bounds = from.as_float().zip(to.as_float());
        let (from, to) = bounds
            .filter(|(from, to)| (0.0..f64::INFINITY).contains(&(to - from)))
            .ok_or_else(backwards)?;
        return Ok(Range::Floats(from, to));
    }
    let (from, to) =
        from.as_int().zip(to.as_int()).filter(|(from, to)| from <= to).ok_or_else(backwards)?;
    fits(&Value::Int(from.max(to.saturating_sub(1))), high)?;
    Ok(Range::Integers(from, to))
}
