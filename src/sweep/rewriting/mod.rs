//! Sweeps a kernel that may be rewritten: first its own source, and then the rewritten one against
//! the winner of that.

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
use crate::spec::config::Config;
use crate::store::RewriteRecord;
use crate::trial::bench::Bench;
use crate::trial::race::Race;
pub(super) use rewriter::Rewriter;
use std::sync::Arc;

/// The user's own source gets one of so many parts of the time and of the evaluations.
const PARTS: u32 = 5;

impl Run<'_, '_> {
    /// An error that comes after the first winner is given beside that winner.
    pub fn run_and_rewrite(&mut self, job: &mut Job<'_>) -> Result<(SweepResult, Option<Error>)> {
        let (whole, started) = (self.effort, self.bench.elapsed());
        let (mut rewriter, problem) = (Rewriter::default(), job.space.scope().problem);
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
        let ended = self.second_stage(job, &mut rewriter, &mut own);
        self.bench.switch_to(job.spec);
        if let Err(error) = &ended {
            own.rewriting = Some(RewriteResult::Failed(error.to_string()));
        }
        Ok((own, ended.err()))
    }

    fn second_stage(
        &mut self,
        job: &Job<'_>,
        rewriter: &mut Rewriter,
        own: &mut SweepResult,
    ) -> Result<()> {
        let own_best = match own.winner() {
            Some(winner) => winner.config.clone(),
            // Shards have no race, and must all divide the same space.
            None if own.shard.is_some() && own.no_winner().is_none() => own.baseline.clone(),
            None => return Ok(()),
        };
        let started = self.bench.elapsed();
        let rewriting = match rewriter.rewrite(self.bench, &own.problem, &own_best)? {
            Ok(rewriting) => rewriting,
            Err(why) => {
                own.rewriting = Some(RewriteResult::Refused(why));
                return Ok(());
            }
        };
        let result = {
            let mut job = Job::new(&rewriting.spec, job.attached, &own.problem)?;
            job.space.keep_to(self.settings.shard);
            self.bench.switch_to(&rewriting.spec);
            let spent = self.bench.elapsed() - started;
            self.effort.budget = self.effort.budget.map(|budget| budget.saturating_sub(spent));
            let challenge = Challenge {
                own_best: &rewriting.own_best,
                starts: &rewriting.starts,
                constants: &|config| {
                    rewriting.changes(config).map(|changes| changes.constants).unwrap_or_default()
                },
            };
            self.run(&mut job, Some(challenge))?
        };
        if let Some(race) = result.race() {
            self.link(own, &rewriting, winner(&rewriting, race, own_best))?;
        }
        own.rewriting =
            Some(RewriteResult::Swept { result: Box::new(result), notes: rewriting.notes });
        Ok(())
    }

    /// Stores how the second stage ended, and gives `own` the rewritten winner that is now served.
    fn link(
        &self,
        own: &mut SweepResult,
        rewriting: &Rewriting,
        winner: Option<Rewritten>,
    ) -> Result<()> {
        self.store.add_rewrite(&RewriteRecord {
            original: &own.spec,
            rewritten: &rewriting.spec,
            device: &own.device,
            problem: &own.problem,
            winner: winner.as_ref(),
            is_fresh: self.settings.is_fresh,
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
    (ratio > 1.0).then_some(Rewritten { spec, winner, changes, gain: Gain { over, ratio } })
}
