//! What a buffer holds when a run begins, or is expected to when it ends.

use super::draw::{Draw, Range};
use super::harness::{Array, Harness};
use super::npy;
use crate::error::Result;
use crate::opencl::handle::Memory;
use crate::spec::element::ElementType;
use crate::spec::expr::Value;
use crate::spec::plan::Buffer;
use crate::spec::scalar::Scalar;
use crate::spec::scope::{Evaluated, Scope};
use crate::spec::{BufferSpec, Formula, Init};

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
    pub fn new(
        harness: &Harness,
        scope: &mut Scope<'_>,
        spec: &BufferSpec,
        init: &Init,
        buffer: &Buffer,
    ) -> Result<Start> {
        let whole = scope.spec;
        let element = buffer.element();
        let draw = match init {
            Init::Zeros => return Ok(Start::Constant(Scalar::from_bits(element, 0))),
            Init::File(file) => {
                return upload(harness, &npy::read(whole, file, buffer)?).map(Start::Copy);
            }
            Init::Expr(formula) if formula.expr.slots().is_empty() => {
                let value = scope.scalar(spec.element, formula);
                return value.map(Start::Constant).map_err(|fault| whole.show(&fault));
            }
            Init::Expr(formula) => {
                let bytes =
                    tabulate(scope, spec, formula, buffer).map_err(|fault| whole.show(&fault))?;
                return upload(harness, &bytes).map(Start::Copy);
            }
            Init::Uniform(bounds, seed) => {
                Draw::new(range(scope, element, bounds).map_err(|fault| whole.show(&fault))?, *seed)
            }
            Init::Random if element.is_float() => Draw::new(DEFAULT_FLOATS, None),
            Init::Random => Draw::new(DEFAULT_INTEGERS, None),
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

fn upload(harness: &Harness, bytes: &[u8]) -> Result<Memory> {
    let memory = Memory::new(&harness.context, bytes.len())?;
    harness.queue.write(&memory, 0, bytes)?;
    Ok(memory)
}

fn tabulate(
    scope: &mut Scope<'_>,
    spec: &BufferSpec,
    formula: &Formula,
    buffer: &Buffer,
) -> Evaluated<Vec<u8>> {
    let mut bytes = Vec::with_capacity(buffer.bytes());
    for index in 0..buffer.elements() {
        scope.set_counter(scope.spec.names.index_slot(), index as u64);
        bytes.extend_from_slice(scope.scalar(spec.element, formula)?.as_bytes());
    }
    Ok(bytes)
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
