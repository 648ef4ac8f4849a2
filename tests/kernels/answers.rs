//! What each kernel must compute, worked out on the host, and the comparison with it.

use crate::host::Host;
use crate::space::{Sample, Space};
use crate::wide::Wide;
use cltune::{ElementType, Kernel, Role};
use opencl3::memory::ClMem;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use std::collections::HashMap;

/// n alone, or m, n and k.
pub type Size<'a> = &'a [u64];

/// Both types hold these exactly. They differ from the specs' own values.
const SCALARS: [(&str, &str, f32); 3] =
    [("axpy", "ratio", RATIO), ("ratio_update", "c", DIVISOR), ("ratio_update", "r", RATIO)];
const RATIO: f32 = 0.7;
const DIVISOR: f32 = 1.3;
/// Elements after each buffer, which must stay as they are.
const SPARE: usize = 64;

/// One element, and how far from it a result may be, in epsilons of the kernel's type.
struct Answer {
    exact: Wide,
    slack: f64,
}

fn answers(
    kernel: &str,
    output: &str,
    size: Size,
    inputs: &HashMap<&str, Vec<f64>>,
) -> Vec<Answer> {
    let each = |answer: &dyn Fn(usize) -> Answer| (0..size[0] as usize).map(answer).collect();
    let within = |epsilons: f64, exact: Wide| Answer { exact, slack: epsilons * exact.0.abs() };
    let minus = |from: f64, term: Answer| Answer {
        exact: Wide::new(from).plus(term.exact.times(-1.0)),
        slack: term.slack + from.abs() + term.exact.0.abs(),
    };
    let input = |name: &str, i: usize| inputs[name][i];
    // OpenCL allows an f32 division to be 2.5 units in the last place off.
    let quotient = |i| Wide::of_quotient(input("ratios", i), DIVISOR.into());
    match (kernel, output) {
        ("copy", "y") => each(&|i| within(0.0, Wide::new(input("x", i)))),
        ("multiply", "c") => each(&|i| within(0.5, Wide::new(input("a", i)).times(input("b", i)))),
        ("axpy", "coef") => each(&|i| {
            minus(input("coef", i), within(0.5, Wide::new(input("row", i)).times(RATIO.into())))
        }),
        ("ratio_update", "ratios") => each(&|i| within(2.5, quotient(i))),
        ("ratio_update", "rhs") => {
            each(&|i| minus(input("rhs", i), within(3.0, quotient(i).times(RATIO.into()))))
        }
        // Tight enough that one lost element of 2^18 shows in f32, since none is below 0.5.
        ("sum", "total") => {
            let terms = inputs["x"].iter().map(|&x| Wide::new(x));
            vec![within(8.0, terms.fold(Wide::default(), Wide::plus))]
        }
        ("matmul", "c") => product(&inputs["a"], &inputs["b"], size[1] as usize, size[2] as usize),
        _ => panic!("nothing says what `{output}` of {kernel} must be"),
    }
}

fn product(a: &[f64], b: &[f64], n: usize, k: usize) -> Vec<Answer> {
    let dot = |row: &[f64], column: usize| {
        let (mut exact, mut slack, mut i) = (Wide::default(), 0.0, 0);
        // Unoptimised, a `for` would take several times as long.
        while i < k {
            let term = Wide::new(row[i]).times(b[i * n + column]);
            exact = exact.plus(term);
            // Each product and each partial sum is rounded once at most.
            slack += term.0.abs() + exact.0.abs();
            i += 1;
        }
        Answer { exact, slack }
    };
    a.chunks(k).flat_map(|row| (0..n).map(move |column| dot(row, column))).collect()
}

/// Runs one config through the loader, and panics unless every element of every buffer is right.
pub fn check(host: &Host, space: &Space, sample: &Sample, size: Size) -> Kernel {
    let mut kernel = space.prepare(host, sample, size);
    let case = format!("{} {size:?} {sample:?}", space.kernel());
    let is_f32 = sample.real == ElementType::F32;
    for (_, name, value) in SCALARS.iter().filter(|(owner, ..)| *owner == space.kernel()) {
        match is_f32 {
            true => kernel.set_scalar(name, *value).unwrap(),
            false => kernel.set_scalar(name, f64::from(*value)).unwrap(),
        }
    }

    let mut buffers = kernel.choice().plan().buffers().to_vec();
    buffers.retain(|buffer| buffer.role() != Role::Scratch);
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(size[0]);
    let range = if space.kernel() == "sum" { 0.5..1.0 } else { -1.0..1.0 };
    let (mut inputs, mut on_device) = (HashMap::new(), Vec::new());
    for buffer in &buffers {
        let mut draw = |_| match (buffer.role(), rng.random_range::<f64, _>(range.clone())) {
            (Role::Out, _) => f64::NAN,
            (_, value) if is_f32 => f64::from(value as f32),
            (_, value) => value,
        };
        let values: Vec<f64> = (0..buffer.elements()).map(&mut draw).collect();
        let mut bytes = encode(&values, is_f32);
        // Oclgrind sees an overrun itself, but only where no spare element hides it.
        bytes.extend(vec![0x55; if crate::oclgrind::is_driver() { 0 } else { SPARE * 8 }]);
        let memory = host.buffer(&bytes);
        // SAFETY: the buffer is of the kernel's context, and outlives the run.
        unsafe { kernel.set_buffer(buffer.name(), memory.get()) }.unwrap();
        inputs.insert(buffer.name(), values);
        on_device.push((memory, bytes));
    }
    // SAFETY: the queue is of the kernel's context.
    let run = unsafe { kernel.enqueue(host.queue.get(), &[]) }.unwrap();

    let epsilon = if is_f32 { f32::EPSILON.into() } else { f64::EPSILON };
    for (buffer, (memory, before)) in buffers.iter().zip(&on_device) {
        let (name, after) = (buffer.name(), host.read(memory, before.len(), run.event()));
        let written = if buffer.role() == Role::In { 0 } else { buffer.bytes() };
        assert!(after[written..] == before[written..], "{case}: a stray write to `{name}`");
        if written > 0 {
            let results = decode(&after[..written], is_f32);
            let answers = answers(space.kernel(), name, size, &inputs);
            assert_eq!(results.len(), answers.len(), "{case}: the length of `{name}`");
            for (i, (result, Answer { exact, slack })) in results.iter().zip(answers).enumerate() {
                let is_near = exact.distance_to(*result) <= slack * epsilon;
                assert!(is_near, "{case}: {name}[{i}] is {result}, not {}", exact.0);
            }
        }
    }
    kernel
}

fn encode(values: &[f64], is_f32: bool) -> Vec<u8> {
    match is_f32 {
        true => {
            values.iter().map(|&x| (x as f32).to_ne_bytes()).collect::<Vec<_>>().into_flattened()
        }
        false => values.iter().map(|x| x.to_ne_bytes()).collect::<Vec<_>>().into_flattened(),
    }
}

fn decode(bytes: &[u8], is_f32: bool) -> Vec<f64> {
    match is_f32 {
        true => bytes.as_chunks().0.iter().map(|&x| f32::from_ne_bytes(x).into()).collect(),
        false => bytes.as_chunks().0.iter().map(|&x| f64::from_ne_bytes(x)).collect(),
    }
}
