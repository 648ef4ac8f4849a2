//! Picks the config for a device and a problem.

use super::baseline::{broken_by_size, newly_broken};
use super::choice::{Accept, BaselineReason, Choice, Likeness, Replacement, TunedBy};
use super::index::{Candidate, CheckedPlan};
use super::winner::Winner;
use super::{Contents, Profile};
use crate::error::Result;
use crate::spec::device::Device;
use crate::spec::problem::Problem;
use crate::spec::scope::Scope;
use crate::spec::{Size, Spec};
use std::sync::Arc;

impl Profile {
    /// The best config that is safe for this device and problem: a winner, or else the baseline.
    ///
    /// It takes winners from another driver version or a nearby size, but not from another device.
    ///
    /// # Errors
    /// If the problem names a size or type that the spec lacks, or the spec has no plan for it. Also
    /// if no winner fits and the baseline cannot be trusted: it breaks a constraint on the sizes, or
    /// a sweep has found it wrong.
    pub fn lookup(&self, device: &Device, problem: &Problem) -> Result<Choice> {
        self.lookup_accepting(device, problem, Accept::default())
    }

    /// Like [`lookup`](Profile::lookup), but `accept` sets the weakest match for which a winner
    /// is served.
    ///
    /// # Errors
    /// As for [`lookup`](Profile::lookup).
    pub fn lookup_accepting(
        &self,
        device: &Device,
        problem: &Problem,
        accept: Accept,
    ) -> Result<Choice> {
        self.own.spec.check_problem(problem)?;
        let mut replacement = None;
        let mut choice = self.own_source(device, problem, accept, &mut replacement)?;
        choice.set_replacement(replacement);
        Ok(choice)
    }

    /// On the way it finds a rewritten winner, which is never from farther away than the answer.
    fn own_source(
        &self,
        device: &Device,
        problem: &Problem,
        accept: Accept,
        replacement: &mut Option<Replacement>,
    ) -> Result<Choice> {
        let mut reason = None;
        // The user's own winners come first, but a winner for this device beats any for another.
        for same_device in
            [true, false].into_iter().filter(|&same| same || accept == Accept::SimilarDevice)
        {
            for (contents, tuned_by) in self.parts() {
                for mut candidate in
                    contents.index.candidates(contents, device, problem, same_device)
                {
                    candidate.fit.tuned_by = tuned_by;
                    if replacement.is_none() {
                        *replacement = serve_rewritten(device, problem, &candidate, accept);
                    }
                    let Candidate { entry, fit, .. } = candidate;
                    let winner = (&entry.winner, &entry.checked);
                    match serve(&contents.spec, device, problem, winner, fit, accept) {
                        Ok(choice) => return Ok(choice),
                        Err(found) => reason = reason.or(Some(found)),
                    }
                }
            }
        }
        if let Some(former) = device.without_model() {
            let choice = self.own_source(&former, problem, accept, replacement);
            if let Some(choice) = choice.ok().filter(|choice| choice.evidence().is_some()) {
                return Ok(choice);
            }
        }
        let mut parts = self.parts().map(|(contents, _)| contents);
        let nearest = parts.find(|contents| !contents.winners.is_empty()).unwrap_or(&self.own);
        let reason = reason.unwrap_or_else(|| nearest.index.absence(nearest, device, problem));
        self.baseline(&self.own.spec.hash, device, problem, reason)
    }

    /// In the order in which they are asked.
    pub(crate) fn parts(&self) -> impl Iterator<Item = (&Arc<Contents>, TunedBy)> {
        let earlier = self.earlier.iter().map(|earlier| (earlier, TunedBy::UserForEarlierVersion));
        let shipped = self.shipped.iter().map(|shipped| (shipped, TunedBy::Cltune));
        [(&self.own, TunedBy::User)].into_iter().chain(earlier).chain(shipped)
    }
}

/// Its text rests on what one device's compiler defines, so a similar device does not get it.
fn serve_rewritten(
    device: &Device,
    problem: &Problem,
    &Candidate { entry, fit, .. }: &Candidate<'_>,
    accept: Accept,
) -> Option<Replacement> {
    let rewritten = entry.winner.rewritten.clone().filter(|_| fit.same_device)?;
    let winner = (&rewritten.winner, &entry.checked_rewritten);
    let choice = Arc::new(serve(&rewritten.spec, device, problem, winner, fit, accept).ok()?);
    Some(Replacement { choice, rewritten, objection: None })
}

fn serve(
    spec: &Arc<Spec>,
    device: &Device,
    problem: &Problem,
    (winner, checked): (&Arc<Winner>, &CheckedPlan),
    fit: Likeness,
    accept: Accept,
) -> Result<Choice, BaselineReason> {
    let unfit = |why: String| BaselineReason::Unfit(winner.clone(), why);
    if !accept.allows(fit.kind()) {
        return Err(BaselineReason::TooWeak(fit.kind()));
    }
    let is_covered = |size: &Size| winner.coverage.has_size(&size.name, size.value_in(problem));
    if !fit.same_size && !spec.sizes.iter().all(is_covered) {
        return Err(BaselineReason::OutOfRange(winner.clone()));
    }
    if let Some(known) = checked.get().filter(|known| fit.same_size && known.0 == *device) {
        return Ok(Choice::tuned(known.1.clone(), winner.clone(), fit));
    }
    let mut scope =
        Scope::new(spec, problem, Some(device)).map_err(|error| unfit(error.to_string()))?;
    let plan = scope.plan(&winner.config);
    let mut broken = scope.broken_constraint();
    if broken.is_some() && scope.baseline().is_ok_and(|baseline| baseline == winner.config) {
        broken = match winner.evidence.baseline_in_doubt {
            true => broken_by_size(&mut scope, &winner.config).into_iter().next(),
            false => {
                newly_broken(&mut scope, device, &winner.config, [&winner.problem].into_iter())
            }
        };
    }
    if let Some(constraint) = broken {
        return Err(unfit(format!("it breaks the constraint `{}`", constraint.text)));
    }
    let plan = Arc::new(plan.map_err(|fault| unfit(fault.message))?);
    plan.check_limits(device).map_err(unfit)?;
    if fit.same_size {
        checked.get_or_init(|| Box::new((device.clone(), plan.clone())));
    }
    Ok(Choice::tuned(plan, winner.clone(), fit))
}

#[cfg(test)]
mod tests;
