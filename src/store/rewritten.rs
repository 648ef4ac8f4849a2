//! Reads the rewritten winner that stands beside a winner of the user's own source.

use super::sweeps::SweepKey;
use super::{Store, from_json};
use crate::error::Result;
use crate::profile::Profile;
use crate::profile::changes::{Changes, Gain};
use crate::profile::winner::{Rewritten, Winner};
use crate::spec::config::Config;
use crate::spec::{Bundle, Spec};
use rusqlite::{Row, params};
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

/// The columns of `rewrites` that `link` reads.
pub(super) const LINK: &str = "hash, space, is_fresh, winner, changes, gain";

/// One row of `rewrites`.
pub(super) struct Link {
    /// The rewritten spec's hash, and that of its space.
    version: (String, String),
    is_fresh: bool,
    winner: Option<(Config, Changes, Gain)>,
}

/// Each rewritten spec that has been read, with its winners.
pub(super) type ReadVersions = BTreeMap<(String, String), Option<Profile>>;

impl Store {
    /// Of the rewritten winners that may replace `own`, the fastest. A later rewriter may write other
    /// text, and a short sweep of that must not undo a long one.
    pub(super) fn rewritten_beside(
        &self,
        spec: &Spec,
        (sweep, own): (SweepKey, &Winner),
        read: &mut ReadVersions,
    ) -> Result<Option<Arc<Rewritten>>> {
        let sql = format!(
            "SELECT {LINK} FROM rewrites WHERE sweep = ?1 AND own_space = ?2
             ORDER BY measured_at DESC, hash, space"
        );
        let mut links = self.query(&sql, params![sweep.0, spec.space_hash()], link)?;
        if let Some(fresh) = links.iter().position(|link| link.is_fresh) {
            links.truncate(fresh + 1);
        }
        let mut found = Vec::new();
        for Link { version, winner, .. } in links {
            let Some((config, changes, gain)) = winner else { continue };
            let stored = match read.entry(version) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => {
                    let profile = self.rewritten_profile(new.key())?;
                    new.insert(profile)
                }
            };
            let Some(Profile { own: stored, .. }) = stored else { continue };
            // A config that has since lost a race, or proved wrong, is not among these.
            let mut standing = stored.winners.iter();
            let winner = standing.find(|it| it.key() == own.key() && it.config == config).cloned();
            let spec = stored.spec.clone();
            found.extend(winner.map(|winner| Rewritten { spec, winner, changes, gain }));
        }
        found.retain(|rewritten| rewritten.may_replace(spec, own));
        Ok(found.into_iter().min_by_key(|it| it.winner.evidence.time_ns).map(Arc::new))
    }

    fn rewritten_profile(&self, (hash, space): &(String, String)) -> Result<Option<Profile>> {
        let sql = "SELECT bundle FROM rewritten_specs WHERE hash = ?1 AND space = ?2 ORDER BY name";
        let bundles: Vec<Bundle> = self.query(sql, [hash, space], |row| from_json(row, 0))?;
        let profile = |bundle| self.profile(Arc::new(Spec::from_bundle(bundle)?));
        bundles.first().map(profile).transpose()
    }
}

pub(super) fn link(row: &Row<'_>) -> rusqlite::Result<Link> {
    let winner = match row.get_ref(3)?.as_str_or_null()? {
        Some(_) => Some((from_json(row, 3)?, from_json(row, 4)?, from_json(row, 5)?)),
        None => None,
    };
    Ok(Link { version: (row.get(0)?, row.get(1)?), is_fresh: row.get(2)?, winner })
}
