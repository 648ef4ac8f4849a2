//! Reads the winners that stand.

use super::rewritten::ReadVersions;
use super::sweeps::StoredSweep;
use super::{Store, answers, from_json};
use crate::error::Result;
use crate::profile::Profile;
use crate::profile::coverage::Coverage;
use crate::profile::winner::{Winner, WinnerFields};
use crate::spec::config::Config;
use crate::spec::scope::Scope;
use crate::spec::{Rewrite, Spec};
use rusqlite::{Row, params};
use serde::Deserialize;
use std::sync::Arc;

/// The columns of `races` that `winner` reads.
pub(super) const WINNER: &str = "winner, any_size, evidence, coverage";

/// A race does not stand if its winner has since proved wrong or crashed, or a merge has brought an
/// earlier trial that found it wrong.
const IS_DISPROVED: &str = "
    EXISTS (SELECT 1 FROM trials WHERE trials.sweep = races.sweep AND config = winner
            AND trials.measured_at > races.measured_at AND outcome IN ('wrong', 'crashed'))
    OR EXISTS (SELECT 1 FROM convictions WHERE convictions.sweep = races.sweep AND config = winner)";

impl Store {
    /// All that may serve this kernel: its own winners, those of its earlier versions if it is a
    /// built-in one, and those that come with cltune.
    pub fn served_profile(&self, spec: Arc<Spec>) -> Result<Profile> {
        let earlier = self.versions(spec.clone())?.into_iter().skip(1);
        let earlier = earlier.map(|spec| Ok(self.profile(spec)?.own)).collect::<Result<_>>()?;
        let mut profile = Profile { earlier, ..self.profile(spec)? }.with_shipped();
        for shipped in &mut profile.shipped {
            let winners = shipped.winners.iter().map(|winner| (None, (**winner).clone())).collect();
            let winners = self.narrowed(&self.sweeps(&shipped.spec)?, winners)?;
            *shipped =
                Profile::new(shipped.spec.clone(), shipped.devices.clone(), winners, Vec::new())
                    .own;
        }
        Ok(profile)
    }

    /// The spec with every winner that is stored for it.
    pub fn profile(&self, spec: Arc<Spec>) -> Result<Profile> {
        let (sweeps, space) = (self.sweeps(&spec)?, spec.space_hash());
        let (mut winners, mut read) = (Vec::new(), ReadVersions::new());
        for sweep in &sweeps {
            let Some((_, mut winner)) = self.standing_winner(sweep, Some((&spec, &space)))? else {
                continue;
            };
            if spec.rewrite != Rewrite::Off {
                winner.rewritten = self.rewritten_beside(&spec, (sweep.key, &winner), &mut read)?;
            }
            winners.push((Some(sweep.key), winner));
        }
        let winners = self.narrowed(&sweeps, winners)?;
        let wrong_baselines = self.wrong_baselines(&spec, &sweeps, &winners)?;
        let devices = sweeps.into_iter().map(|sweep| sweep.device).collect();
        Ok(Profile::of_used_devices(spec, devices, winners, wrong_baselines))
    }

    /// The winner of a sweep's latest race, after that race's row. Specs that share a hash share
    /// their sweeps, so with a spec and the hash of its space, the races of that space come first,
    /// then those of its name, and a winner from outside the space is passed over.
    pub(super) fn standing_winner(
        &self,
        sweep: &StoredSweep,
        wanted: Option<(&Arc<Spec>, &str)>,
    ) -> Result<Option<(i64, Winner)>> {
        let sql = format!(
            "SELECT {WINNER}, rowid, coalesce(space = ?2, 0) AS is_own, {IS_DISPROVED}, field FROM races WHERE sweep = ?1
             ORDER BY is_own DESC, coalesce(name = ?3, 0) DESC, measured_at DESC, winner"
        );
        let (name, space) = wanted.map(|(spec, space)| (&spec.name, space)).unzip();
        let races = self.query(&sql, params![sweep.key.0, space, name], |row| {
            let (mut winner, is_own) = (winner(row, sweep)?, row.get::<_, bool>(5)?);
            if let Some((spec, _)) = wanted.filter(|_| !is_own) {
                let Raced { baseline } = from_json(row, 7)?;
                let present = answers::baseline(spec, &sweep.device, &sweep.problem);
                if baseline.is_some() && baseline != present {
                    forget_old_baseline(&mut winner, spec);
                }
            }
            Ok((winner, row.get(4)?, is_own, row.get::<_, bool>(6)?))
        })?;
        let is_candidate = |winner: &Winner| {
            wanted.is_none_or(|(spec, _)| {
                Scope::new(spec, &sweep.problem, Some(&sweep.device))
                    .is_ok_and(|mut scope| scope.is_candidate(&winner.config))
            })
        };
        let first =
            races.into_iter().find(|(winner, _, is_own, _)| *is_own || is_candidate(winner));
        Ok(first.filter(|(.., is_disproved)| !is_disproved).map(|(winner, row, ..)| (row, winner)))
    }
}

/// The part of a race's lineup that says which baseline it had.
#[derive(Deserialize)]
struct Raced {
    baseline: Option<Config>,
}

/// Two baselines were compared at the tuned problem alone. What was checked against the old one at
/// other sizes, or with other scalars, says nothing of the present one's answer.
fn forget_old_baseline(Winner { coverage, problem, .. }: &mut Winner, spec: &Spec) {
    if spec.answer_depends_on_baseline() {
        *coverage = Coverage { data_sets: coverage.data_sets, ..Coverage::only(problem) };
    }
    coverage.baseline_wrong_at.clear();
    coverage.baseline_wrong_with.clear();
}

pub(super) fn winner(row: &Row<'_>, sweep: &StoredSweep) -> rusqlite::Result<Winner> {
    let has_coverage = row.get_ref(3)?.as_str_or_null()?.is_some();
    Ok(Winner::from(WinnerFields {
        device: sweep.device.id.clone(),
        driver: sweep.device.driver.clone(),
        problem: sweep.problem.clone(),
        config: from_json(row, 0)?,
        any_size: row.get(1)?,
        evidence: from_json(row, 2)?,
        coverage: has_coverage.then(|| from_json(row, 3)).transpose()?,
    }))
}
