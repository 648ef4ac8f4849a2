//! What the stored winners would gain in a recorded program.

use super::recording::{Kernel, Recording, Shape, SpecFile};
use super::rules::rule;
use crate::error::Result;
use crate::spec::problem::Problem;
use crate::spec::{Bundle, Spec};
use crate::store::Store;
use crate::text::file;
use crate::wire::reason::Reason;
use std::collections::BTreeMap;
use std::sync::Arc;

pub(crate) struct Gains {
    /// One for each kernel of the recording.
    pub kernels: Vec<KernelGain>,
    /// In device time.
    pub speedup: f64,
    pub saved_ns: u64,
    /// How many specs the budget did not reach.
    pub unswept: usize,
}

pub(crate) struct KernelGain {
    pub speedup: f64,
    /// What its longest shape gets, or why it gets nothing.
    pub how: String,
    /// Whether every rewritten winner gave the program's output bit for bit.
    pub is_exact: bool,
    /// With its sums in another order, where that was estimated and is faster.
    pub reordered_speedup: Option<f64>,
}

struct ShapeGain {
    speedup: f64,
    how: String,
    is_exact: bool,
}

impl Gains {
    /// `reordered` has the estimates, by the names of their specs.
    pub fn new(
        recording: &Recording,
        store: &Store,
        reordered: &BTreeMap<String, f64>,
    ) -> Result<Gains> {
        let bundles = store.bundles()?;
        let kernel = |kernel: &Kernel| {
            let each =
                kernel.shapes.iter().map(|shape| shape_gain(recording, shape, store, &bundles));
            let gains = each.collect::<Result<Vec<_>>>()?;
            let speedup = combined(
                kernel.shapes.iter().zip(&gains).map(|(it, gain)| (it.time_ns, gain.speedup)),
            );
            let at_best = combined(kernel.shapes.iter().zip(&gains).map(|(shape, gain)| {
                let estimate = shape.spec.as_ref().and_then(|spec| reordered.get(&spec.name));
                (shape.time_ns, estimate.map_or(gain.speedup, |it| it.max(gain.speedup)))
            }));
            Ok(KernelGain {
                speedup,
                is_exact: gains.iter().all(|gain| gain.is_exact),
                how: gains.into_iter().next().map(|gain| gain.how).unwrap_or_default(),
                reordered_speedup: (at_best > speedup).then_some(at_best),
            })
        };
        let kernels: Vec<KernelGain> =
            recording.kernels.iter().map(kernel).collect::<Result<_>>()?;
        let speedup = Gains::whole(recording, kernels.iter().map(|gain| gain.speedup));
        let saved_ns = (recording.time_ns() as f64 * (1.0 - 1.0 / speedup)) as u64;
        Ok(Gains { kernels, speedup, saved_ns, unswept: 0 })
    }

    /// In device time, if reordered sums would gain anywhere.
    pub fn reordered_speedup(&self, recording: &Recording) -> Option<f64> {
        let each = self.kernels.iter().map(|gain| gain.reordered_speedup.unwrap_or(gain.speedup));
        Some(Gains::whole(recording, each)).filter(|speedup| *speedup > self.speedup)
    }

    fn whole(recording: &Recording, speedups: impl Iterator<Item = f64>) -> f64 {
        combined(recording.kernels.iter().map(Kernel::time_ns).zip(speedups))
    }
}

/// The specs that can be tuned, each with the time that its launches take under the stored winners.
pub(super) fn times_left<'a>(
    recording: &'a Recording,
    store: &Store,
) -> Result<Vec<(&'a SpecFile, u64)>> {
    let (bundles, mut times) = (store.bundles()?, Vec::new());
    for shape in recording.shapes().filter(|shape| shape.reason.is_none()) {
        let speedup = shape_gain(recording, shape, store, &bundles)?.speedup;
        times.extend(shape.spec.iter().map(|spec| (spec, (shape.time_ns as f64 / speedup) as u64)));
    }
    Ok(times)
}

/// Of several times, each with a speed-up of its own.
fn combined(parts: impl Iterator<Item = (u64, f64)>) -> f64 {
    let (before, after) = parts.fold((0.0, 0.0), |(before, after), (time, speedup)| {
        (before + time as f64, after + time as f64 / speedup)
    });
    if after > 0.0 { before / after } else { 1.0 }
}

fn shape_gain(
    recording: &Recording,
    shape: &Shape,
    store: &Store,
    bundles: &[Bundle],
) -> Result<ShapeGain> {
    let none = |why: &str| Ok(ShapeGain { speedup: 1.0, how: why.into(), is_exact: true });
    let untuned = shape.reason.as_deref().unwrap_or(Reason::NoWinner.text());
    let Some(written) = &shape.spec else { return none(untuned) };
    // By its text, since reading the file would hash its data again, and it may have been edited.
    let text = file::read(&recording.path_of(written), u64::MAX >> 1).unwrap_or_default();
    let Some(bundle) = bundles.iter().find(|bundle| bundle.text == text) else {
        return none(untuned);
    };
    let profile = store.profile(Arc::new(Spec::from_bundle(bundle)?))?;
    let (spec, problem) = (&profile.own.spec, profile.own.spec.complete(&Problem::new())?);
    if let Err(why) = super::identity::of(spec) {
        return none(why);
    }
    let winners = profile
        .own
        .winners
        .iter()
        .filter(|it| it.device == written.device && it.problem == problem);
    let winner = winners.max_by_key(|winner| &winner.evidence.measured_at);
    let Some((winner, (rule, speedup))) =
        winner.and_then(|it| Some((it, rule(spec, profile.device_of(it)?, it)?)))
    else {
        return none(untuned);
    };
    let Some(first) = rule.variants.first() else {
        return none(shape.reason.as_deref().unwrap_or(Reason::NoGain.text()));
    };
    Ok(match winner.rewritten.as_deref().filter(|_| first.rewritten.is_some()) {
        Some(rewritten) => {
            let is_exact = rewritten.gain.is_exact == Some(true);
            let how = match (rewritten.changes.reorders_sums, is_exact) {
                (true, _) => "rewritten, with its sums in another order",
                (_, true) => "rewritten; the recorded output is the same bit for bit",
                _ => "rewritten; the recorded output differs in its last bits",
            };
            ShapeGain { speedup, how: how.into(), is_exact }
        }
        None => {
            let local = Vec::from_iter(first.local.iter().map(usize::to_string)).join(" x ");
            ShapeGain { speedup, how: format!("a local size of {local}"), is_exact: true }
        }
    })
}
