//! Tries a draft on a device, and then other guesses until one works.

use super::Tuner;
use super::job::Job;
use super::rewriting::integer;
use crate::compiler::draft::{Draft, Fault, Guesses, Source, Trial};
use crate::error::{ErrorKind, Result};
use crate::spec::problem::Problem;
use crate::spec::{Spec, builtin};
use crate::trial::bench::{Bench, DataSet, Reference};
use crate::trial::{Failure, FailureKind};
use crate::wording;
use crate::worker::bench::DeviceBench;
use crate::worker::protocol::Attached;
use std::collections::BTreeMap;
use std::sync::Arc;

const MOST_TRIES: usize = 48;
/// Each costs the whole time limit.
const MOST_TIME_OUTS: usize = 2;
/// A race shows only on some data, and in some runs.
const DATA_SETS: u32 = 4;
const REPEATS: usize = 3;
/// A sweep needs some dozens of runs within its budget.
const LONGEST_RUN_NS: u64 = 500_000_000;
/// The default problem has a few hundred times the work of the small one.
const LONGEST_SMALL_RUN_NS: u64 = 30_000_000;
/// Powers of two by which the default problem's work is cut, at a time and at most.
const SHRINKAGE: (u32, u32) = (4, 8);

pub(crate) struct Drafter<'a> {
    tuner: &'a Tuner<'a>,
    attached: Attached,
}

struct Failed {
    fault: Fault,
    /// As the start of a sentence.
    seen: String,
}

/// Guesses that have failed, with those still to try in their place, the next one last.
struct Lead {
    fault: Fault,
    alternatives: Vec<Guesses>,
}

impl<'a> Drafter<'a> {
    /// Takes a CPU if it may, since a wrong guess there costs only a worker. Gives `None` if no
    /// device was asked for and there is none.
    pub fn new(tuner: &'a Tuner<'a>, selectors: &[String]) -> Result<Option<Drafter<'a>>> {
        let devices = match tuner.devices(selectors) {
            Err(why) if why.kind() == ErrorKind::Device && selectors.is_empty() => return Ok(None),
            devices => devices?,
        };
        let attached = devices.into_iter().min_by_key(|it| !it.device.is_cpu());
        Ok(attached.map(|attached| Drafter { tuner, attached }))
    }

    /// The source as the device's compiler reads it.
    pub fn as_compiled(&self, mut source: Source) -> Result<Source> {
        // A bench needs a spec, which is not built here.
        let Some(any) = builtin::names().find_map(builtin::spec) else { return Ok(source) };
        let mut bench = self.tuner.bench(&Arc::new(any?), &self.attached);
        loop {
            let names = source.questions();
            if names.is_empty() {
                return Ok(source);
            }
            let Some(texts) = bench.macros("", &names)?.done() else { return Ok(source) };
            let values = texts.into_iter().map(|text| text.map(|text| integer(&text).unwrap_or(1)));
            source = source.with_answers(names.into_iter().zip(values))?;
        }
    }

    /// Whether a spec's baseline runs well at its default size.
    pub fn works(&self, spec: &Arc<Spec>) -> Result<bool> {
        let mut bench = self.tuner.bench(spec, &self.attached);
        Ok(self.run(&mut bench, &BTreeMap::new())?.is_ok())
    }

    /// The first draft that works. If none does, the first that builds, with an edit that says why.
    pub fn draft(&self, source: &Source, kernel: &str) -> Result<Draft> {
        let mut guesses = Guesses::tried();
        let (mut leads, mut time_outs) = (Vec::<Lead>::new(), 0);
        let mut reported: Option<(Guesses, Failed)> = None;
        let mut parent = None;
        for _ in 0..MOST_TRIES {
            let tried = match self.try_guesses(source, kernel, &mut guesses) {
                // Another guess may give a source that cannot be drafted.
                Err(why) if why.kind() == ErrorKind::Spec && reported.is_some() => None,
                tried => Some(tried?),
            };
            match tried {
                Some((draft, None)) => return Ok(draft),
                Some((draft, Some(failed))) => {
                    let fault = failed.fault;
                    time_outs += usize::from(fault == Fault::TakesTooLong);
                    if parent == Some(Fault::DoesNotBuild) && fault > Fault::DoesNotBuild {
                        (leads, reported) = (Vec::new(), None);
                    }
                    if parent.is_none_or(|parent| fault > parent)
                        && leads.iter().all(|it| it.fault != fault)
                    {
                        let alternatives =
                            draft.alternatives(&guesses, fault).into_iter().rev().collect();
                        leads.push(Lead { fault, alternatives });
                    }
                    reported.get_or_insert((guesses.clone(), failed));
                }
                None => {}
            }
            // A single change is likelier to be right than two, so the first lead is spent first.
            let next =
                leads.iter_mut().find_map(|lead| Some((lead.fault, lead.alternatives.pop()?)));
            let Some(next) = next.filter(|_| time_outs < MOST_TIME_OUTS) else { break };
            (parent, guesses) = (Some(next.0), next.1);
        }
        let Some((mut guesses, Failed { fault, seen })) = reported else {
            return source.draft(kernel, &Guesses::default());
        };
        guesses.trial = Trial::Failed;
        let mut draft = source.draft(kernel, &guesses)?;
        draft.mark_failed(fault, &seen);
        Ok(draft)
    }

    /// At a small size, and then at the default, which it makes smaller while that is too slow.
    fn try_guesses(
        &self,
        source: &Source,
        kernel: &str,
        guesses: &mut Guesses,
    ) -> Result<(Draft, Option<Failed>)> {
        let mut draft = source.draft(kernel, guesses)?;
        let spec = Arc::new(source.spec(&draft)?);
        let mut bench = self.tuner.bench(&spec, &self.attached);
        let mut is_slow = match self.run(&mut bench, &draft.small_sizes)? {
            Ok(time) => time > LONGEST_SMALL_RUN_NS,
            // The kernel may need more than the small problem has.
            Err(failed) if failed.fault == Fault::DoesNotLaunch => false,
            Err(failed) => return Ok((draft, Some(failed))),
        };
        loop {
            if is_slow {
                guesses.shrinkage = (guesses.shrinkage + SHRINKAGE.0).min(SHRINKAGE.1);
                draft = source.draft(kernel, guesses)?;
            }
            let ran =
                self.run(&mut bench, &source.spec(&draft)?.complete(&Problem::new())?.sizes)?;
            is_slow = match &ran {
                Ok(time) => *time > LONGEST_RUN_NS,
                Err(failed) => failed.fault == Fault::TakesTooLong,
            };
            if !is_slow || guesses.shrinkage == SHRINKAGE.1 {
                return Ok((draft, ran.err()));
            }
        }
    }

    /// The baseline's time. Sizes that are left out have their defaults.
    fn run(
        &self,
        bench: &mut DeviceBench<'_>,
        sizes: &BTreeMap<String, u64>,
    ) -> Result<Result<u64, Failed>> {
        match self.run_baseline(bench, sizes) {
            Err(why) if why.kind() != ErrorKind::Cancelled => {
                let seen = format!("it cannot be launched: {}", wording::gist(&why.to_string()));
                Ok(Err(Failed { fault: Fault::DoesNotLaunch, seen }))
            }
            ran => ran,
        }
    }

    fn run_baseline(
        &self,
        bench: &mut DeviceBench<'_>,
        sizes: &BTreeMap<String, u64>,
    ) -> Result<Result<u64, Failed>> {
        let spec = bench.spec.clone();
        let problem = spec.complete(&Problem { sizes: sizes.clone(), ..Problem::new() })?;
        let job = Job::new(&spec, &self.attached, &problem)?;
        let failed = |fault, seen| Ok(Err(Failed { fault, seen }));
        let mut scope = job.space.scope();
        let baseline = &job.inspection.baseline;
        scope.set_config(baseline).map_err(|fault| spec.show(&fault))?;
        if let Some(rule) = scope.broken_size_constraint() {
            return failed(
                Fault::DoesNotLaunch,
                format!("its sizes break the constraint `{}`", rule.text),
            );
        }
        if let Err(failure) = bench.inspect(&problem, vec![baseline.clone()])?.into_result() {
            return Ok(Err(self.failed(&failure, Fault::OutOfBounds)));
        }
        match bench.load(&problem, &DataSet::default())? {
            Reference::Ready => {}
            Reference::Failed(failure) => {
                return Ok(Err(self.failed(&failure, Fault::OutOfBounds)));
            }
            Reference::BadInput(why) => return failed(Fault::DoesNotLaunch, why),
            Reference::WritesNothing => {
                return failed(
                    Fault::WritesNothing,
                    "with the guessed values it writes nothing".into(),
                );
            }
            Reference::NotANumber { buffer, index } => {
                let seen = format!(
                    "with the guessed values it gives NaN for `{buffer}`[{index}], as it also would on reading memory that nothing has written. If NaN is meant, set `allow_nan = true`"
                );
                return failed(Fault::NotANumber, seen);
            }
        }
        let mut fastest = u64::MAX;
        for seed in 0..DATA_SETS {
            // As in a sweep, other data for which there is no answer shows nothing.
            if !bench.load(&problem, &DataSet { seed, ..DataSet::default() })?.is_loaded() {
                continue;
            }
            for _ in 0..REPEATS {
                match bench.verify(baseline)?.into_result() {
                    Ok(time) => fastest = fastest.min(time.unwrap_or(0)),
                    Err(failure) => {
                        return Ok(Err(self.failed(&failure, Fault::DiffersFromItself)));
                    }
                }
                if fastest > LONGEST_RUN_NS {
                    return Ok(Ok(fastest));
                }
            }
        }
        Ok(Ok(fastest))
    }

    /// `if_wrong` is what a wrong result means at this point.
    fn failed(&self, failure: &Failure, if_wrong: Fault) -> Failed {
        let (device, gist) = (&self.attached.device.name, wording::gist(&failure.detail));
        let (fault, seen) = match failure.kind {
            FailureKind::BuildFailed => {
                (Fault::DoesNotBuild, format!("it does not build on {device}: {gist}"))
            }
            FailureKind::LaunchFailed | FailureKind::ExceedsDevice => {
                (Fault::DoesNotLaunch, format!("it cannot be launched on {device}: {gist}"))
            }
            FailureKind::TimedOut => {
                (Fault::TakesTooLong, format!("it does not end in time on {device} ({gist})"))
            }
            FailureKind::Crashed => (Fault::OutOfBounds, format!("it crashes on {device}: {gist}")),
            FailureKind::Wrong => (if_wrong, gist.into()),
        };
        Failed { fault, seen }
    }
}
