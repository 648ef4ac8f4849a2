//! What earlier versions of a kernel won with, and how today's winner stands beside that.

use crate::error::Result;
use crate::profile::winner::{Evidence, Winner};
use crate::spec::Spec;
use crate::spec::builtin::BuiltIn;
use crate::spec::device::Device;
use crate::spec::problem::Problem;
use crate::store::Store;
use crate::wording::units;
use std::sync::Arc;

/// Each costs a trial.
const MOST_VERSIONS: usize = 3;
/// Times from two days may differ by this much with no change to the kernel.
const DRIFT: f64 = 1.15;

/// An earlier version's winner for the same device and problem.
pub(crate) struct Previous {
    pub spec: Arc<Spec>,
    pub winner: Arc<Winner>,
}

impl Previous {
    /// Latest first. A recorded kernel has none, since programs may share a name and nothing else.
    pub(super) fn all(
        store: &Store,
        spec: &Spec,
        device: &Device,
        problem: &Problem,
    ) -> Result<Vec<Previous>> {
        if spec.recorded.is_some() {
            return Ok(Vec::new());
        }
        // A version that cannot be read is reported by the command that needs it.
        let versions = store.swept_versions(&spec.name).unwrap_or_default();
        let (code, mut found) = (spec.code_hash(), Vec::new());
        for theirs in versions.into_iter().map(|version| version.spec) {
            let is_related = theirs.recorded.is_none() && BuiltIn::of(&theirs) == BuiltIn::of(spec);
            if found.len() < MOST_VERSIONS && is_related && theirs.code_hash() != code {
                let profile = store.profile(theirs.clone())?;
                let winners = profile.own.winners.iter();
                let alike = winners.filter(|it| it.device == device.id && it.problem == *problem);
                let winner =
                    alike.max_by_key(|it| (it.driver == device.driver, &it.evidence.measured_at));
                found
                    .extend(winner.map(|winner| Previous { spec: theirs, winner: winner.clone() }));
            }
        }
        Ok(found)
    }

    pub fn evidence(&self) -> &Evidence {
        &self.winner.fastest().evidence
    }

    /// The winner's time divided by this one's.
    pub fn ratio(&self, now: &Winner) -> f64 {
        now.fastest().evidence.time_ns as f64 / self.evidence().time_ns.max(1) as f64
    }

    /// That the winner is slower than noise and drift can explain, in words.
    pub fn warning(&self, now: &Winner) -> Option<String> {
        let ends = |it: &Evidence| it.time_ci_ns.unwrap_or([it.time_ns; 2]);
        let (present, earlier) = (&now.fastest().evidence, self.evidence());
        (ends(present)[0] as f64 > ends(earlier)[1] as f64 * DRIFT).then(|| {
            format!(
                "`{}` has become slower: it takes {}, which is {} the {} of version {}",
                self.spec.name,
                units::time(present.time_ns),
                units::times(self.ratio(now)),
                units::time(earlier.time_ns),
                self.spec.version(),
            )
        })
    }
}
