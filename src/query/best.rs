//! What an application would be given, for each of several kernels, devices and problems.

use crate::error::{ErrorKind, Result};
use crate::profile::Profile;
use crate::profile::choice::{Accept, Choice};
use crate::profile::winner::Winner;
use crate::spec::Spec;
use crate::spec::device::Device;
use crate::spec::problem::Problem;
use crate::spec::scope::Scope;
use crate::sweep::size_map::SizeMap;
use crate::sweep::{ProblemSet, SizeRange, devices};
use crate::worker::Workers;
use crate::worker::protocol::Attached;
use std::sync::Arc;

pub(crate) struct Lookup<'a> {
    /// They may name a device of another machine, if a profile knows it.
    pub selectors: &'a [String],
    /// Where it names no sizes, every matching problem that was tuned is looked up.
    pub problems: ProblemSet,
    pub accept: Accept,
    /// But if the default problem is among the tuned ones, it is taken alone.
    pub prefers_default: bool,
    /// Whether to leave out each problem for which there is only the baseline, or not even that.
    pub wants_winners: bool,
    pub workers: Workers,
}

pub(crate) struct Answer {
    pub device: Device,
    pub problem: Problem,
    pub choice: Choice,
}

impl Lookup<'_> {
    /// An answer for each single size, and a map of each range.
    ///
    /// The devices are listed while `read` runs, since loading a driver takes longer than the rest.
    pub fn answers(
        &self,
        read: impl FnOnce() -> Result<Vec<Profile>>,
    ) -> Result<(Vec<Answer>, Vec<SizeMap>)> {
        let (profiles, attached) = std::thread::scope(|scope| {
            let listing = scope.spawn(|| self.workers.devices());
            (read(), listing.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        });
        let profiles = profiles?;
        let devices = self.devices(&profiles, attached)?;
        let specs: Vec<_> = profiles.iter().map(|profile| profile.own.spec.clone()).collect();
        let (mut answers, mut maps) = (Vec::new(), Vec::new());
        for (profile, ranges) in profiles.iter().zip(self.problems.ranges_for(&specs)?) {
            let (asked, ranges): (Vec<_>, Vec<_>) =
                ranges.into_iter().partition(SizeRange::is_one_size);
            let asked = Vec::from_iter(asked.into_iter().map(|it| it.lowest));
            for device in &devices {
                maps.extend(ranges.iter().map(|range| SizeMap {
                    profile: profile.clone(),
                    device: device.clone(),
                    range: range.clone(),
                    accept: self.accept,
                }));
                for problem in self.problems(profile, device, &asked) {
                    let choice = match profile.lookup_accepting(device, &problem, self.accept) {
                        Err(error) if self.wants_winners && error.kind() == ErrorKind::NotFound => {
                            continue;
                        }
                        found => found?,
                    };
                    answers.push(Answer { device: device.clone(), problem, choice });
                }
            }
        }
        if self.wants_winners {
            keep_winners(&mut answers);
            maps.retain(|map| map.regions().served.iter().any(|(it, _)| !it.is_shipped));
        }
        Ok((answers, maps))
    }

    /// This machine's devices. Those that only the results know are used when asked for, or when
    /// this machine has none.
    fn devices(
        &self,
        profiles: &[Profile],
        attached: Result<Vec<Attached>>,
    ) -> Result<Vec<Device>> {
        let mut tuned: Vec<(&str, &Device)> = Vec::new();
        for contents in profiles.iter().flat_map(Profile::tuned) {
            tuned.extend(contents.winners.iter().filter_map(|winner| {
                Some((winner.evidence.measured_at.as_str(), contents.device_of(winner)?))
            }));
        }
        if !self.selectors.is_empty() {
            let shipped = profiles.iter().flat_map(|profile| &profile.shipped);
            tuned.extend(shipped.flat_map(|shipped| &shipped.devices).map(|device| ("", device)));
        }
        // Latest first, so that a device stands for the driver that it had last.
        tuned.sort_by(|a, b| b.0.cmp(a.0));
        let attached = if tuned.is_empty() { attached? } else { attached.unwrap_or_default() };
        let here: Vec<&Device> = attached.iter().map(|attached| &attached.device).collect();
        let everywhere: Vec<&Device> =
            here.iter().copied().chain(tuned.iter().map(|(_, device)| *device)).collect();
        let select = |known| devices::select(self.selectors, known, here.len());
        let chosen = select(&here).ok().filter(|chosen| !chosen.is_empty());
        let chosen = chosen.map_or_else(|| select(&everywhere), Ok)?;
        Ok(chosen.into_iter().map(|index| everywhere[index].clone()).collect())
    }

    fn problems(&self, profile: &Profile, device: &Device, asked: &[Problem]) -> Vec<Problem> {
        let winners = profile.tuned().flat_map(|contents| &contents.winners);
        let ids = device.ids();
        let own = winners.filter(|winner| {
            ids.contains(&winner.device) && self.problems.matches(&winner.problem)
        });
        let mut tuned: Vec<Problem> =
            own.filter_map(|winner| profile.own.spec.complete(&winner.problem).ok()).collect();
        tuned.sort_by_cached_key(|problem| (!asked.contains(problem), problem.clone()));
        tuned.dedup();
        let takes_default =
            self.prefers_default && tuned.first().is_some_and(|first| asked.contains(first));
        if self.problems.names_sizes() || tuned.is_empty() || takes_default {
            asked.to_vec()
        } else {
            tuned
        }
    }
}

/// Keeps the user's own winners. Only if there is none does it keep the shipped ones.
fn keep_winners(answers: &mut Vec<Answer>) {
    answers.retain(|answer| answer.choice.evidence().is_some());
    if answers.iter().any(|answer| !answer.choice.is_shipped()) {
        answers.retain(|answer| !answer.choice.is_shipped());
    }
}

/// A profile's winners for this spec. They must be of the same version, have been checked against
/// the same answer, and lie in its space.
pub(crate) fn profile_for(spec: Arc<Spec>, profile: &Profile) -> Profile {
    let theirs = &profile.own;
    let holds = |winner: &Winner| {
        let device = Some(theirs.device_of(winner)?);
        let mut scope = Scope::new(&spec, &winner.problem, device).ok()?;
        let their_baseline =
            Scope::new(&theirs.spec, &winner.problem, device).ok()?.baseline().ok();
        let has_same_answer =
            !spec.answer_depends_on_baseline() || scope.baseline().ok() == their_baseline;
        Some(has_same_answer && scope.is_candidate(&winner.config))
    };
    let (mut winners, mut wrong_baselines) = (Vec::<Arc<Winner>>::new(), Vec::new());
    if spec.code_hash() == theirs.spec.code_hash() {
        winners.extend(theirs.winners.iter().filter(|winner| holds(winner) == Some(true)).cloned());
        // A rewritten winner was made from one space, and may be of a kind that this spec forbids.
        let is_same_space = spec.space_hash() == theirs.spec.space_hash();
        for own in winners.iter_mut().filter(|own| own.rewritten.is_some()).map(Arc::make_mut) {
            let rewritten = own.rewritten.take();
            own.rewritten = rewritten.filter(|it| is_same_space && it.may_replace(&spec, own));
        }
        wrong_baselines.clone_from(&theirs.wrong_baselines);
    }
    Profile::new(spec, theirs.devices.clone(), winners, wrong_baselines)
}
