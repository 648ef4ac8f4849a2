//! The sizes, scalars and data at which results are judged, each with its answer. The grid is
//! seeded, and is the same for every way of a kernel.

use super::Subject;
use super::answers::Inputs;
use super::data::Data;
use super::spec::{Element, Spec};
use cltune::{Device, Plan, Problem, Profile};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use std::collections::BTreeSet;

/// Each axis is tried alone at these multiples of its tuned size.
const FACTORS: [f64; 12] = [0.125, 0.25, 0.33, 0.5, 0.75, 1.0, 1.25, 1.5, 2.0, 3.0, 4.0, 5.0];
/// Problems whose sizes are all drawn at random, within 4x.
const RANDOM_PROBLEMS: usize = 16;
/// Uniform data sets for the tuned problem.
const DATA_SETS: usize = 20;
/// Every so many problems get all kinds of data and all scalars, as the tuned one does.
const THOROUGH_EVERY: usize = 40;
const FLOAT_SCALARS: [f64; 8] = [1.0, 0.0, -1.0, 0.5, 2.5, -1.75, 1000.0, 0.001];
/// Twice the default of a spec, so that no result that a spec allows counts as wrong.
const RTOL: f64 = 2e-4;
/// Elements after each buffer, which a fault may read or write without harm to this process.
const PADDING: usize = 2048;
/// Fills the padding of inputs. As a float it is about ten million.
const STRAY: u32 = 0x4b18_9680;
/// Fills the padding of the output, and an `out` buffer before its run. As a float it is 12,345,678.
const UNWRITTEN: u32 = 0x4b3c_614e;

/// One problem. Its cases run in order on one prepared kernel, so each finds what the last one left
/// in the scratch buffers.
pub struct Point {
    pub problem: Problem,
    /// Whether each size is within 4x of the tuned one.
    pub is_near: bool,
    pub cases: Vec<Case>,
}

pub struct Case {
    pub data: Data,
    pub scalars: Vec<(String, Element, f64)>,
    /// What each buffer holds before the run, with its padding.
    pub buffers: Vec<(String, Vec<u32>)>,
    pub answer: Answer,
}

pub struct Answer {
    /// Its place among the case's buffers.
    pub buffer: usize,
    pub element: Element,
    pub values: Vec<f64>,
    pub rtol: f64,
    pub atol: f64,
}

/// The tuned problem is the first. `profile` gives the buffers' lengths.
pub fn points(subject: &Subject, profile: &Profile, device: &Device) -> Vec<Point> {
    let spec = Spec::read(subject.spec);
    let random = &mut Xoshiro256PlusPlus::seed_from_u64(1);
    let tuned: Vec<usize> = spec.sizes.iter().map(|(_, size)| *size).collect();
    let own_scalars: Vec<f64> = spec.scalars.iter().map(|(.., value)| *value).collect();
    let other_scalars = other_scalars(subject, &spec, &own_scalars);

    let mut points = Vec::new();
    for (index, sizes) in problems(&tuned, random).into_iter().enumerate() {
        let mut wanted =
            vec![(Data::Uniform, &own_scalars); if index == 0 { DATA_SETS } else { 1 }];
        if index % THOROUGH_EVERY == 0 {
            wanted.extend(Data::SKEWED.map(|data| (data, &own_scalars)));
            wanted.extend(other_scalars.iter().map(|scalars| (Data::Uniform, scalars)));
        } else {
            wanted.push((Data::SKEWED[index % Data::SKEWED.len()], &own_scalars));
        }
        let named = spec.sizes.iter().zip(&sizes);
        let problem = named
            .fold(Problem::new(), |problem, ((name, _), &size)| problem.size(name, size as u64));
        let choice = profile.lookup(device, &problem).unwrap();
        let maker = Cases { subject, spec: &spec, sizes: &sizes, plan: choice.plan() };
        let cases =
            wanted.iter().map(|(data, scalars)| maker.case(*data, scalars, random)).collect();
        let is_near = sizes.iter().zip(&tuned).all(|(&a, &b)| a <= 4 * b && b <= 4 * a);
        points.push(Point { problem, is_near, cases });
    }
    points
}

fn problems(tuned: &[usize], random: &mut Xoshiro256PlusPlus) -> Vec<Vec<usize>> {
    let mut others = BTreeSet::new();
    let mut corners = vec![Vec::new()];
    for (axis, &own) in tuned.iter().enumerate() {
        others.extend(
            sizes_of_axis(own)
                .into_iter()
                .map(|size| [&tuned[..axis], &[size], &tuned[axis + 1..]].concat()),
        );
        let ends = [own.div_ceil(4), own / 2 + 1, 2 * own - 1, 4 * own];
        corners =
            corners.iter().flat_map(|rest| ends.map(|end| [&rest[..], &[end]].concat())).collect();
    }
    others.extend(corners);
    for _ in 0..RANDOM_PROBLEMS {
        let drawn = |&own: &usize| (own as f64 * 4f64.powf(random.random_range(-1.0..1.0))).ceil();
        others.insert(tuned.iter().map(drawn).map(|size| size as usize).collect());
    }
    others.remove(tuned);
    [tuned.to_vec()].into_iter().chain(others).collect()
}

/// Tiny ones, the neighbours of the tuned one, powers of two, and at each factor a ragged size and
/// multiples of 16 and 64.
fn sizes_of_axis(own: usize) -> Vec<usize> {
    let mut sizes = vec![1, 2, 7, own - 1, own + 1, own + 2];
    for (index, factor) in FACTORS.into_iter().enumerate() {
        let size = (own as f64 * factor).ceil() as usize;
        // Each factor gets another remainder.
        let ragged = size + (1 + 7 * index % 15) % size;
        sizes.extend([ragged, size.next_multiple_of(16), size.next_multiple_of(64)]);
    }
    for bits in own.div_ceil(4).ilog2()..=(4 * own).ilog2() {
        sizes.extend([1 << bits, (1 << bits) + 1]);
    }
    // A small axis would otherwise reach far beyond its last factor.
    sizes.retain(|&size| size <= 6 * own);
    sizes
}

/// Each scalar alone at each of its other values, and then all of them changed at once.
fn other_scalars(subject: &Subject, spec: &Spec, own: &[f64]) -> Vec<Vec<f64>> {
    let values_of = |(name, element, _): &(String, Element, f64)| match element {
        Element::F32 => &FLOAT_SCALARS[..],
        _ => subject.integers.iter().find(|(known, _)| known == name).unwrap().1,
    };
    let lists: Vec<&[f64]> = spec.scalars.iter().map(values_of).collect();
    let mut sets = Vec::new();
    for (index, list) in lists.iter().enumerate() {
        let others = list.iter().filter(|&&value| value != own[index]);
        sets.extend(others.map(|&value| [&own[..index], &[value], &own[index + 1..]].concat()));
    }
    for turn in 0..lists.iter().map(|list| list.len()).max().unwrap_or(0) {
        let pick = |(index, list): (usize, &&[f64])| list[(turn + 2 * index) % list.len()];
        sets.extend((lists.len() > 1).then(|| lists.iter().enumerate().map(pick).collect()));
    }
    sets
}

/// Makes the cases of one problem.
struct Cases<'a> {
    subject: &'a Subject,
    spec: &'a Spec,
    sizes: &'a [usize],
    plan: &'a Plan,
}

impl Cases<'_> {
    fn case(&self, data: Data, values: &[f64], random: &mut Xoshiro256PlusPlus) -> Case {
        let Cases { subject, spec, sizes, plan } = self;
        let mut inputs = Inputs::default();
        inputs
            .sizes
            .extend(spec.sizes.iter().map(|(name, _)| &name[..]).zip(sizes.iter().copied()));
        let mut scalars = spec.scalars.clone();
        for (index, (name, element, _)) in spec.scalars.iter().enumerate() {
            scalars[index].2 = values[index];
            inputs.scalars.insert(name, element.value(element.bits(values[index])));
        }
        let mut buffers = Vec::new();
        for buffer in &spec.buffers {
            let planned = plan.buffers().iter().find(|planned| planned.name() == buffer.name);
            let len = planned.unwrap().elements();
            let mut bits = vec![if buffer.is_written { UNWRITTEN } else { STRAY }; len + PADDING];
            if let Some(bounds) = buffer.bounds {
                let values = data.generate(buffer.element, bounds, len, random);
                bits.iter_mut()
                    .zip(&values)
                    .for_each(|(to, &value)| *to = buffer.element.bits(value));
                inputs.buffers.insert(&buffer.name, values);
            }
            buffers.push((buffer.name.clone(), bits));
        }

        let buffer = spec.buffers.iter().position(|buffer| buffer.is_written).unwrap();
        let element = spec.buffers[buffer].element;
        let largest_scalar = values.iter().fold(1.0, |largest, value| value.abs().max(largest));
        let answer = Answer {
            buffer,
            element,
            values: (subject.answer)(&inputs),
            rtol: if element == Element::F32 { RTOL } else { 0.0 },
            atol: subject.rounding * largest_scalar,
        };
        assert_eq!(answer.values.len() + PADDING, buffers[buffer].1.len());
        Case { data, scalars, buffers, answer }
    }
}
