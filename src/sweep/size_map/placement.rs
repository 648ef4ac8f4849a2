//! Where in a range to tune, and where to look. All of it is on a scale of ratios.

use crate::profile::coverage::{Bounds, SIZE_RATIO, Sizes};
use crate::spec::problem::Problem;
use crate::sweep::problems::SizeRange;
use crate::trial::Rng;
use rand::RngExt;

/// Which sizes stand for those around them.
#[derive(Clone, Copy)]
pub(crate) enum Grain {
    Round,
    Odd,
}

impl Grain {
    /// Such a size near this one, which differs from it only after so many significant bits.
    pub fn near(self, size: u64, bits: u32) -> u64 {
        let unit = last_unit(size, bits);
        match self {
            // In binary a third is 0101..., so no power of two leaves an extreme remainder.
            Grain::Odd if unit > 1 => size / unit * unit + ((unit / 3) | 1),
            _ => rounded(size, bits),
        }
    }
}

/// The fewest sizes of this grain whose winners can reach every size between two.
pub(crate) fn centres([low, high]: [u64; 2], grain: Grain) -> Vec<u64> {
    let (octaves, reach) = ((high as f64 / low as f64).log2(), 2.0 * (SIZE_RATIO as f64).log2());
    let fewest = (octaves / reach).ceil().max(1.0) as u32;
    let covers = |centres: &Vec<u64>| {
        let next = centres.iter().try_fold(low, |next, centre| {
            (centre.div_ceil(SIZE_RATIO) <= next)
                .then(|| centre.saturating_mul(SIZE_RATIO).saturating_add(1))
        });
        next.is_some_and(|next| next > high)
    };
    let spread = |count: u32, bits: u32| {
        let at = |part| along([low, high], (f64::from(part) + 0.5) / f64::from(count));
        Vec::from_iter((0..count).map(|part| grain.near(at(part), bits).clamp(low, high)))
    };
    let least = if matches!(grain, Grain::Round) { 1 } else { 2 };
    let plainer_first = (least..=4).map(|bits| spread(fewest, bits));
    let mut found = plainer_first
        .chain((least..=u64::BITS).map(|bits| spread(fewest + 1, bits)))
        .find(covers)
        .unwrap_or_default();
    found.dedup();
    found
}

/// Sizes of this grain at both ends, and at the powers of `2^step` between them.
pub(crate) fn marks([low, high]: [u64; 2], step: usize, grain: Grain) -> Vec<u64> {
    let powers = (0..u64::BITS).step_by(step).map(|power| 1u64 << power);
    let is_apart = |&mark: &u64| mark as f64 > low as f64 * 1.3 && mark as f64 * 1.3 < high as f64;
    let all = [low].into_iter().chain(powers.filter(is_apart));
    let mut marks = match grain {
        Grain::Round => Vec::from_iter(all.chain([high])),
        // The odd size near a round end lies above it.
        Grain::Odd => {
            Vec::from_iter(all.chain([high - 1]).map(|it| grain.near(it, 3).clamp(low, high)))
        }
    };
    marks.dedup();
    marks
}

/// Every combination of the values that `values` gives for each axis.
pub(crate) fn grid(range: &SizeRange, values: impl Fn(&str, [u64; 2]) -> Vec<u64>) -> Vec<Problem> {
    range.axes().into_iter().fold(vec![range.lowest.clone()], |problems, (name, ends)| {
        let values = values(&name, ends);
        let with = |problem: &Problem| {
            Vec::from_iter(values.iter().map(|&it| problem.clone().size(&name, it)))
        };
        problems.iter().flat_map(with).collect()
    })
}

/// The length of that grid, which may be too large to make.
pub(crate) fn grid_size(range: &SizeRange, values: impl Fn(&str, [u64; 2]) -> Vec<u64>) -> usize {
    let lengths = range.axes().into_iter().map(|(name, ends)| values(&name, ends).len());
    lengths.fold(1, usize::saturating_mul)
}

/// The size at this share of the way from one end to the other.
pub(crate) fn along([low, high]: [u64; 2], share: f64) -> u64 {
    ((low as f64 * (high as f64 / low as f64).powf(share)).round() as u64).clamp(low, high)
}

/// The nearest number that has no more than so many significant bits.
pub(crate) fn rounded(size: u64, bits: u32) -> u64 {
    let unit = last_unit(size, bits);
    (size + unit / 2) / unit * unit
}

/// What the last of so many significant bits is worth.
fn last_unit(size: u64, bits: u32) -> u64 {
    1 << (size.max(1).ilog2() + 1).saturating_sub(bits)
}

/// Each axis moved by `change`, but no further than the range's ends.
pub(crate) fn moved(
    range: &SizeRange,
    from: &Problem,
    mut change: impl FnMut(u64, [u64; 2]) -> u64,
) -> Problem {
    range.axes().into_iter().fold(from.clone(), |problem, (name, [low, high])| {
        let size = change(problem.sizes[&name], [low, high]).clamp(low, high);
        problem.size(&name, size)
    })
}

/// Some have many factors of two, and others none.
pub(crate) fn random(range: &SizeRange, rng: &mut Rng) -> Problem {
    let bits = if rng.random() { u64::BITS } else { rng.random_range(1..12) };
    moved(range, &range.lowest, |_, ends| rounded(along(ends, rng.random()), bits))
}

/// The part of the range that lies within this factor of a problem.
pub(crate) fn around(range: &SizeRange, problem: &Problem, factor: u64) -> Bounds {
    let mut bounds = range.bounds();
    for (ends, size) in bounds.values_mut().zip(problem.sizes.values()) {
        *ends = [ends[0].max(size.div_ceil(factor)), ends[1].min(size.saturating_mul(factor))];
    }
    bounds
}

/// The largest ratio between two problems on any axis.
pub(crate) fn apart(a: &Sizes, b: &Sizes) -> f64 {
    let ratio = |(&a, &b): (&u64, &u64)| a.max(b).max(1) as f64 / a.min(b).max(1) as f64;
    a.values().zip(b.values()).map(ratio).fold(1.0, f64::max)
}

/// What is left of a box when another is taken out of it.
pub(crate) fn without(whole: Bounds, taken: &Bounds) -> Vec<Bounds> {
    let overlaps = |(own, other): (&[u64; 2], &[u64; 2])| own[0] <= other[1] && other[0] <= own[1];
    if !whole.values().zip(taken.values()).all(overlaps) {
        return vec![whole];
    }
    let (mut rest, mut pieces) = (whole, Vec::new());
    for (name, &[from, to]) in taken {
        let [low, high] = rest[name];
        let outside = [(low < from).then(|| [low, from - 1]), (to < high).then(|| [to + 1, high])];
        for ends in outside.into_iter().flatten() {
            rest.insert(name.clone(), ends);
            pieces.push(rest.clone());
        }
        rest.insert(name.clone(), [low.max(from), high.min(to)]);
    }
    pieces
}

#[cfg(test)]
mod tests;
