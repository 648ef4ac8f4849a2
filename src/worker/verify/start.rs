//! What a buffer holds when a run begins, or is expected to when it ends.

use super::harness::{Array, Harness, real_bits};
use super::npy;
use crate::error::Result;
use crate::opencl::handle::Memory;
use crate::spec::digest::Digest;
use crate::spec::element::ElementType;
use crate::spec::expr::Value;
use crate::spec::plan::Buffer;
use crate::spec::scalar::Scalar;
use crate::spec::scope::{Evaluated, Scope};
use crate::spec::{BufferSpec, Formula, Init};

/// Positive, so that roots and logarithms are defined and sums do not cancel.
const DEFAULT_FLOATS: [f64; 2] = [0.0, 1.0];
/// Fits every integer type.
const DEFAULT_INTEGERS: [u64; 2] = [0, 100];

pub(super) enum Start {
    Constant(Scalar),
    /// Made again whenever it is needed, so that no copy is kept.
    Uniform {
        key: u64,
        low: u64,
        span: u64,
    },
    Copy(Memory),
}

impl Start {
    pub fn new(
        harness: &Harness,
        scope: &mut Scope<'_>,
        spec: &BufferSpec,
        init: &Init,
        buffer: &Buffer,
        seed: u32,
    ) -> Result<Start> {
        let whole = scope.spec;
        let element = buffer.element();
        let [low, span] = match init {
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
            Init::Uniform(bounds, _) => {
                range(scope, element, bounds).map_err(|fault| whole.show(&fault))?
            }
            Init::Random if element.is_float() => {
                DEFAULT_FLOATS.map(|bound| real_bits(element, bound))
            }
            Init::Random => DEFAULT_INTEGERS,
        };
        let mut digest = Digest::default();
        match init {
            Init::Uniform(_, Some(own)) => digest.text(own),
            _ => digest.text(buffer.name()).text(seed),
        };
        let key = u64::from_str_radix(&digest.hex()[..16], 16).unwrap_or(0);
        Ok(Start::Uniform { key, low, span })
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
            Start::Uniform { key, low, span } => harness.generate(array, *key, *low, *span),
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

/// The lower bound and the width of `[low, high)`, as the harness takes them.
fn range(
    scope: &mut Scope<'_>,
    element: ElementType,
    [low, high]: &[Formula; 2],
) -> Evaluated<[u64; 2]> {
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
        let width = to
            .as_float()
            .zip(from.as_float())
            .map(|(to, from)| to - from)
            .filter(|width| (0.0..f64::INFINITY).contains(width));
        return Ok([from.as_float().unwrap_or(0.0), width.ok_or_else(backwards)?]
            .map(|number| real_bits(element, number)));
    }
    let (from, to) =
        from.as_int().zip(to.as_int()).filter(|(from, to)| from <= to).ok_or_else(backwards)?;
    fits(&Value::Int(from.max(to.saturating_sub(1))), high)?;
    Ok([from as u64, to.abs_diff(from)])
}
