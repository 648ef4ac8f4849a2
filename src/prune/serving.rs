//! What an application would lose if results were removed.

use crate::error::Result;
use crate::profile::Profile;
use crate::profile::winner::Winner;
use crate::spec::builtin::BuiltIn;
use crate::spec::problem::Problem;
use crate::spec::scope::Scope;
use crate::store::Store;
use std::sync::Arc;

pub(super) const PROTECTS: &str = "it shows that a config which is served is wrong there";

/// Whether a winner of `later` is served wherever this one of `earlier` would be.
pub(super) fn is_replaced(
    (earlier, old): (&Profile, &Winner),
    later: &Profile,
    may_replace: impl Fn(&Winner) -> bool,
) -> bool {
    // A constraint that asks for multiples shows one step from the tuned size.
    let steps =
        old.problem.sizes.iter().map(|(name, size)| old.problem.clone().size(name, size + 1));
    let probes = Vec::from_iter(steps.chain([old.problem.clone()]));
    later
        .own
        .winners
        .iter()
        .filter(|new| may_replace(new) && covers(new, old))
        .any(|new| probes.iter().all(|it| !allows(earlier, old, it) || allows(later, new, it)))
}

fn covers(new: &Winner, old: &Winner) -> bool {
    let is_alike = new.device == old.device
        && (&new.problem.types, new.problem.cold_cache)
            == (&old.problem.types, old.problem.cold_cache);
    let has_scalars =
        old.coverage.scalars.iter().all(|(name, it)| new.coverage.scalars.get(name) == Some(it));
    let has_rewritten = old.rewritten.is_none()
        || (new.rewritten.is_some()
            && new.fastest().coverage.includes(&old.fastest().coverage.sizes));
    is_alike && new.coverage.includes(&old.coverage.sizes) && has_scalars && has_rewritten
}

fn allows(profile: &Profile, winner: &Winner, problem: &Problem) -> bool {
    Scope::new(&profile.own.spec, problem, profile.device_of(winner))
        .is_ok_and(|mut scope| scope.is_candidate(&winner.config))
}

/// The winners that come with a kernel of this name, as the store's failures narrow them.
pub(super) fn shipped_winners(store: &Store, name: &str) -> Result<Vec<Arc<Winner>>> {
    let Some(kernel) = BuiltIn::named(name) else { return Ok(Vec::new()) };
    let profile = store.served_profile(kernel.spec()?.into())?;
    Ok(profile.shipped.iter().flat_map(|it| it.winners.clone()).collect())
}
