//! The values of an input that the spec leaves to chance. They never leave the spec's range, if it has one.

use super::harness::{Array, Harness, epsilon, real_bits};
use crate::error::Result;
use crate::spec::digest::Digest;
use crate::spec::element::ElementType;
use crate::spec::plan::Buffer;
use crate::trial::bench::Pattern;

/// What sparse data holds, by seed: so many elements at each end, about so many others, and the
/// edges of so many blocks. There are five, so that every second, third or fourth seed meets them all.
const SPARSE: [[usize; 3]; 5] = [[1, 1, 0], [64, 2048, 256], [2, 2, 4], [16, 256, 0], [4, 16, 32]];
/// Small numbers are at most this many steps from 0, or from the nearest end of their range.
const MOST_STEPS: i64 = 3;
/// So many of them add up to less than 2^24 steps. A longer input has zeros between them, but none
/// at the edges that follow.
const MOST_EXACT_TERMS: usize = 1 << 22;
const DENSE_EDGES: [usize; 2] = [1024, 1024];
/// Zeros that must not be equal spread over this share of their range.
const ZERO_SPREAD: f64 = 1.0 / (1 << 24) as f64;
/// The shares of its range that low data takes, and the one element that stands out from it.
const LOW: [[f64; 2]; 2] = [[0.0, 0.25], [0.4375, 0.46875]];

/// The patterns of normally distributed data stay within so many deviations of the mean.
const DEVIATIONS: f64 = 4.0;

/// From the first number up to, but without, the second.
#[derive(Clone, Copy)]
pub(super) enum Range {
    Floats(f64, f64),
    Integers(i64, i64),
}

/// Keeps one of `2^halvings` random parts of a pattern's elements, and makes the others 0.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Thinning {
    halvings: u32,
    part: u64,
}

/// How all the inputs of a problem are drawn.
#[derive(Clone, Copy, Default)]
pub(super) struct Recipe {
    pub seed: u32,
    pub pattern: Pattern,
    pub thinning: Thinning,
    /// Whether floats must differ from each other, since a tie has more than one right answer.
    pub avoids_ties: bool,
}

pub(super) struct Draw {
    range: Range,
    /// The mean and the deviation of plain data, if that is not uniform.
    normal: Option<[f64; 2]>,
    /// The spec's own seed. With one, the values never change.
    own_seed: Option<i64>,
    key: u64,
    shape: Shape,
}

enum Shape {
    Uniform,
    /// From one part of the range, but for the element at `place`.
    Skewed {
        part: Range,
        outlier: Range,
        place: usize,
    },
    Placed(Layout),
}

/// Which elements a pattern places, and what they and the others hold.
struct Layout {
    /// Without these, a placed element is uniform.
    multiples: Option<Multiples>,
    /// The lower bound and the width of the other elements, as the harness takes them.
    zero: [u64; 2],
    /// The same for every input, so that the factors of a product are placed together.
    places_key: u64,
    /// One element in so many is placed, as are so many at each end, and the first and last of
    /// each block. `stride` and `block` are powers of two.
    stride: usize,
    ends: usize,
    block: usize,
    thinning: Thinning,
}

/// So many multiples of `step` from `first * step` upwards, without 0.
struct Multiples {
    step: f64,
    first: i64,
    count: i64,
}

impl Thinning {
    pub fn halves(self) -> [Thinning; 2] {
        [0, 1].map(|half| Thinning {
            halvings: self.halvings + 1,
            part: self.part | half << self.halvings,
        })
    }

    /// The share of the elements that it keeps.
    pub fn share(self) -> f64 {
        0.5f64.powi(self.halvings as i32)
    }
}

impl Draw {
    pub fn new(range: Range, own_seed: Option<i64>) -> Draw {
        let key = own_seed.map_or(0, |seed| key_of(Digest::default().text(seed)));
        Draw { range, normal: None, own_seed, key, shape: Shape::Uniform }
    }

    pub fn normal(mean: f64, deviation: f64, own_seed: Option<i64>) -> Draw {
        let range = Range::Floats(mean - DEVIATIONS * deviation, mean + DEVIATIONS * deviation);
        Draw { normal: Some([mean, deviation]), ..Draw::new(range, own_seed) }
    }

    pub fn follow(&mut self, recipe: Recipe, buffer: &Buffer) {
        if self.own_seed.is_some() {
            return;
        }
        self.key = key_of(Digest::default().text(buffer.name()).text(recipe.seed));
        let (element, len) = (buffer.element(), buffer.elements());
        let avoids_ties = recipe.avoids_ties && element.is_float();
        let (multiples, stride, [ends, blocks]) = match recipe.pattern {
            Pattern::Uniform => return self.shape = Shape::Uniform,
            Pattern::Low | Pattern::High => {
                let [part, outlier] = LOW.map(|[from, to]| match recipe.pattern {
                    Pattern::Low => self.range.part(from, to),
                    _ => self.range.part(1.0 - to, 1.0 - from),
                });
                let place = if recipe.seed % 2 == 1 { 0 } else { len.saturating_sub(1) };
                return self.shape = Shape::Skewed { part, outlier, place };
            }
            Pattern::Sparse => {
                let [ends, others, blocks] = SPARSE[recipe.seed as usize % SPARSE.len()];
                (None, len.div_ceil(others), [ends, blocks])
            }
            Pattern::SmallIntegers => (
                self.range.multiples().filter(|_| !avoids_ties),
                if element == ElementType::F64 { 1 } else { len.div_ceil(MOST_EXACT_TERMS) },
                DENSE_EDGES,
            ),
        };
        self.shape = Shape::Placed(Layout {
            multiples,
            zero: self.range.zero(element, avoids_ties),
            places_key: key_of(Digest::default().text(recipe.seed)),
            stride: stride.next_power_of_two(),
            ends,
            block: len.checked_div(blocks).unwrap_or(len + 1).max(2).next_power_of_two(),
            thinning: recipe.thinning,
        });
    }

    fn layout(&self) -> Option<&Layout> {
        match &self.shape {
            Shape::Placed(layout) => Some(layout),
            Shape::Uniform | Shape::Skewed { .. } => None,
        }
    }

    /// About how many elements its pattern places, before any thinning. 0 if it has no pattern.
    pub fn placed(&self, len: usize) -> usize {
        let placed = |layout: &Layout| len / layout.stride + 2 * (layout.ends + len / layout.block);
        self.layout().map_or(0, placed).min(len)
    }

    /// The bounds, and how large a float's moves are to be taken. Small numbers in a wide range move
    /// by their own size, or a margin for the range's would hide the loss of one.
    pub fn room_to_move(&self, element: ElementType) -> [u64; 3] {
        let [low, span] = self.range.bounds(element);
        let Range::Floats(from, to) = self.range else { return [low, span, 0] };
        let multiples = self.layout().and_then(|layout| layout.multiples.as_ref());
        let largest = multiples.map_or(f64::INFINITY, |multiples| {
            ((multiples.first as f64).abs() + multiples.count as f64) * multiples.step
        });
        [low, span, real_bits(element, largest.min((to - from) / 2.0))]
    }

    pub fn generate(&self, harness: &mut Harness, array: Array<'_>) -> Result<()> {
        let (element, [low, span]) = (array.element, self.range.bounds(array.element));
        if let Shape::Skewed { part, outlier, place } = self.shape {
            let words =
                [&[self.key][..], &part.bounds(element), &[place as u64], &outlier.bounds(element)];
            return harness.apply("generate_skewed", array, &[], &words.concat());
        }
        let Some(layout) = self.layout() else {
            return match self.normal.map(|both| both.map(|it| real_bits(element, it))) {
                Some([mean, deviation]) => {
                    harness.apply("generate_normal", array, &[], &[self.key, mean, deviation])
                }
                None => harness.generate(array, self.key, low, span),
            };
        };
        let multiples = layout.multiples.as_ref().map_or([0; 3], |multiples| {
            let step = if element.is_float() { real_bits(element, multiples.step) } else { 1 };
            [step, multiples.first as u64, multiples.count as u64]
        });
        let words = [
            &[self.key, low, span][..],
            &multiples,
            &layout.zero,
            &[layout.places_key, layout.stride as u64, layout.ends as u64, layout.block as u64],
            &[(1 << layout.thinning.halvings) - 1, layout.thinning.part],
        ];
        harness.apply("generate_pattern", array, &[], &words.concat())
    }
}

impl Range {
    /// The lower bound and the width, as the harness takes them.
    fn bounds(self, element: ElementType) -> [u64; 2] {
        match self {
            Range::Floats(low, high) => [low, high - low].map(|number| real_bits(element, number)),
            Range::Integers(low, high) => [low as u64, high.abs_diff(low)],
        }
    }

    /// From one share of the way through it to another. It keeps at least one integer.
    fn part(self, from: f64, to: f64) -> Range {
        match self {
            Range::Floats(low, high) => {
                Range::Floats(low + from * (high - low), low + to * (high - low))
            }
            Range::Integers(low, high) => {
                let at = |steps: f64| low.saturating_add_unsigned(steps as u64).min(high);
                let span = high.abs_diff(low) as f64;
                Range::Integers(at((from * span).floor()), at((to * span).ceil()))
            }
        }
    }

    /// The value nearest to 0, and the width over which such values spread.
    fn zero(self, element: ElementType, avoids_ties: bool) -> [u64; 2] {
        let (low, high) = match self {
            Range::Floats(low, high) => (low, high),
            Range::Integers(low, high) => {
                return [high.saturating_sub(1).min(0).max(low) as u64, 0];
            }
        };
        let (zero, far_end) = if high <= 0.0 {
            let gap = (-high * epsilon(element)).max((high - low) * ZERO_SPREAD);
            ((high - gap).max(low), low)
        } else if element == ElementType::F16 && half::f16::from_f64(low).to_f64() != low {
            // The harness rounds a half towards 0.
            ((low * (1.0 + epsilon(element))).clamp(0.0, high), high)
        } else {
            (low.max(0.0), high)
        };
        let spread = if avoids_ties { (far_end - zero) * ZERO_SPREAD } else { 0.0 };
        [zero, spread].map(|number| real_bits(element, number))
    }

    /// Whole numbers if at least two fit, or else halves, quarters and so on.
    fn multiples(self) -> Option<Multiples> {
        match self {
            Range::Integers(low, high) => Multiples::between(1.0, low, high.saturating_sub(1)),
            Range::Floats(low, high) => (0..64).find_map(|halvings| {
                let step = 0.5f64.powi(halvings);
                let [lowest, highest] = [(low / step).floor() + 1.0, (high / step).ceil() - 1.0];
                Multiples::between(step, lowest as i64, highest as i64)
            }),
        }
    }
}

impl Multiples {
    /// The few nearest to 0, from `lowest` to `highest` steps.
    fn between(step: f64, lowest: i64, highest: i64) -> Option<Multiples> {
        let first = lowest.max(highest.min(-1).saturating_sub(MOST_STEPS - 1));
        let last = highest.min(lowest.max(1).saturating_add(MOST_STEPS - 1));
        let first = if first == 0 { 1 } else { first };
        let count = last.saturating_sub(first).saturating_add((first > 0 || last < 0).into());
        (count >= 2).then_some(Multiples { step, first, count })
    }
}

pub(super) fn key_of(digest: &mut Digest) -> u64 {
    u64::from_str_radix(&digest.hex()[..16], 16).unwrap_or(0)
}
