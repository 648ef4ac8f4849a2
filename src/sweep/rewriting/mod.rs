//! Sweeps a kernel that may be rewritten: first its own source, and then the rewritten one against
//! the winner of that.

mod fallbacks;
mod rewriter;
#[cfg(test)]
mod tests;

pub(super) use rewriter::integer;

use super::job::Job;
use super::result::{RewriteResult, SweepResult};
use super::run::Run;
use super::tuning::{Challenge, Effort};
use crate::compiler::rewrite::Rewriting;
use crate::error::{Error, Result};
use crate::profile::changes::Gain;
use crate::profile::winner::Rewritten;
use crate::race::stats::median;
use crate::spec::Rewrite;
use crate::spec::config::Config;
use crate::store::RewriteRecord;
use crate::trial::bench::Bench;
use crate::trial::race::Race;
pub(super) use rewriter::Rewriter;
use std::sync::Arc;

/// The user's own source gets one of so many parts of the time and of the evaluations.
const PARTS: u32 = 5;

/// An estimate of what reordered sums would gain gets one of so many parts of the time, and so many tries.
const ESTIMATE_PARTS: u32 = 4;
const ESTIMATE_EVALS: u64 = 6;

impl Run<'_, '_> {
    /// An error that comes after the first winner is given beside that winner.
    pub fn run_and_rewrite(&mut self, job: &mut Job<'_>) -> Result<(SweepResult, Option<Error>)> {
        let (whole, mut rewriter) = (self.effort, Rewriter::default());
        let (problem, baseline) = (job.space.scope().problem, &job.inspection.baseline);
        let estimates = self.settings.estimates_reordering
            && job.spec.rewrite == Rewrite::Exact
            && rewriter.favours_reordering(self.bench, problem, baseline)?;
        let aside = whole.budget.map(|budget| budget / ESTIMATE_PARTS);
        if estimates {
            self.effort.budget = whole.budget.zip(aside).map(|(all, aside)| all - aside);
        }
        let (mut own, error) = self.both_stages(job, &mut rewriter)?;
        if !estimates || error.is_some() {
            return Ok((own, error));
        }
        let evals = Some(whole.evals.unwrap_or(ESTIMATE_EVALS).min(ESTIMATE_EVALS));
        (self.effort, rewriter.is_estimating) = (Effort { budget: aside, evals, ..whole }, true);
        let ended = self.second_stage(job, &mut rewriter, &mut own);
        self.bench.switch_to(job.spec);
        Ok((own, ended.err()))
    }

    fn both_stages(
        &mut self,
        job: &mut Job<'_>,
        rewriter: &mut Rewriter,
    ) -> Result<(SweepResult, Option<Error>)> {
        let (whole, started) = (self.effort, self.bench.elapsed());
        let problem = job.space.scope().problem;
        // Whether it can be done decides the first stage's share.
        let refusal = rewriter.rewrite(self.bench, problem, &job.inspection.baseline)?.err();
        if let Some(why) = refusal {
            let rewriting = Some(RewriteResult::Refused(why));
            return Ok((SweepResult { rewriting, ..self.run(job, None)? }, None));
        }
        self.effort = Effort {
            budget: whole.budget.map(|budget| budget / PARTS),
            evals: whole.evals.map(|evals| evals.div_ceil(PARTS.into())),
            ..whole
        };
        let mut own = self.run(job, None)?;
        let tried = own.new_trials.min(self.effort.evals.unwrap_or(0));
        self.effort = Effort {
            budget: whole.budget.map(|all| all.saturating_sub(self.bench.elapsed() - started)),
            evals: whole.evals.map(|evals| evals - tried),
            ..whole
        };
        let ended = self.second_stage(job, rewriter, &mut own);
        self.bench.switch_to(job.spec);
        let error = ended.as_ref().err().cloned();
        own.rewriting =
            ended.unwrap_or_else(|error| Some(RewriteResult::Failed(error.to_string())));
        Ok((own, error))
    }

    fn second_stage(
        &mut self,
        job: &Job<'_>,
        rewriter: &mut Rewriter,
        own: &mut SweepResult,
    ) -> Result<Option<RewriteResult>> {
        let own_best = match own.winner() {
            Some(winner) => winner.config.clone(),
            // Shards have no race, and must all divide the same space.
            None if own.shard.is_some() && own.no_winner().is_none() => own.baseline.clone(),
            None => return Ok(None),
        };
        let started = self.bench.elapsed();
        let rewriting = match rewriter.rewrite(self.bench, &own.problem, &own_best)? {
            Ok(rewriting) => rewriting,
            Err(why) => return Ok(Some(RewriteResult::Refused(why))),
        };
        let result = {
            let (favourites, reach) = (job.favourites.clone(), job.reach.clone());
            let mut job =
                Job { favourites, reach, ..Job::new(&rewriting.spec, job.attached, &own.problem)? };
            job.space.keep_to(self.settings.shard);
            self.bench.switch_to(&rewriting.spec);
            let spent = self.bench.elapsed() - started;
            self.effort.budget = self.effort.budget.map(|budget| budget.saturating_sub(spent));
            let changes = |config: &Config| rewriting.changes(config);
            let mut starts = rewriting.starts.clone();
            if rewriter.is_estimating {
                starts.retain(|start| changes(start).is_some_and(|it| it.reorders_sums));
            }
            let challenge = Challenge {
                own_best: &rewriting.own_best,
                starts: &starts,
                constants: &|config| changes(config).map(|it| it.constants).unwrap_or_default(),
            };
            self.run(&mut job, Some(challenge))?
        };
        if let Some(race) = result.race() {
            let mut winner = winner(&rewriting, race, own_best);
            match &mut winner {
                Some(winner) if rewriter.is_estimating && winner.changes.reorders_sums => {
                    own.reordered_speedup = winner.winner.evidence.speedup;
                }
                Some(winner) if own.spec.recorded.is_some() => {
                    own.binaries.extend(fallbacks::add(self.bench, &rewriting, winner)?);
                }
                _ => {}
            }
            self.link(own, &rewriting, winner, self.settings.is_fresh && !rewriter.is_estimating)?;
        }
        Ok(Some(RewriteResult::Swept { result: Box::new(result), notes: rewriting.notes }))
    }

    /// Stores how the second stage ended, and gives `own` the rewritten winner that is now served.
    fn link(
        &self,
        own: &mut SweepResult,
        rewriting: &Rewriting,
        winner: Option<Rewritten>,
        is_fresh: bool,
    ) -> Result<()> {
        self.store.add_rewrite(&RewriteRecord {
            original: &own.spec,
            rewritten: &rewriting.spec,
            device: &own.device,
            problem: &own.problem,
            winner: winner.as_ref(),
            is_fresh,
        })?;
        let spec = own.spec.clone();
        own.race_mut().map_or(Ok(()), |race| self.as_served(&spec, race))
    }
}

/// The race's winner, if that is a rewritten kernel and was ahead of the user's own best.
fn winner(rewriting: &Rewriting, race: &Race, over: Config) -> Option<Rewritten> {
    let changes = rewriting.changes(&race.winner.config)?;
    let evidence = &race.winner.evidence;
    let ratio = match race.lineup.baseline.as_ref() == Some(&rewriting.own_best) {
        true => evidence.speedup?,
        false => {
            let own = race.lineup.finalist(&rewriting.own_best)?;
            median(&own.samples_ns)? as f64 / evidence.time_ns.max(1) as f64
        }
    };
    let (spec, winner) = (rewriting.spec.clone(), Arc::new(race.winner.clone()));
    (ratio > 1.0).then_some(Rewritten { spec, winner, changes, gain: Gain::new(over, ratio) })
}
