//! The specs that have been swept, so that a bare name can find one.

use super::{Store, from_json};
use crate::error::{ErrorKind, Result};
use crate::spec::builtin::{self, BuiltIn};
use crate::spec::{Bundle, Spec};
use crate::text::suggest;
use std::sync::Arc;

impl Store {
    /// A built-in kernel, or else the latest version that was swept.
    pub fn spec_named(&self, name: &str) -> Result<Spec> {
        if let Some(kernel) = BuiltIn::named(name) {
            return kernel.spec();
        }
        if let Some(spec) = self.latest_spec(name)? {
            return Ok(spec);
        }
        let swept = self.spec_names()?;
        let hint = suggest::hint(name, builtin::names().chain(swept.iter().map(String::as_str)));
        Err(ErrorKind::NotFound.error(format!(
            "no kernel `{name}` is built in or in {}; {hint}",
            self.path().display()
        )))
    }

    /// The versions that answer under this one's name: itself, and for a built-in kernel the
    /// earlier ones that were swept, latest first. A spec that was read from a file stands alone.
    pub fn versions(&self, present: Arc<Spec>) -> Result<Vec<Arc<Spec>>> {
        let Some(kernel) = BuiltIn::named(&present.name).filter(|_| present.folder.is_none())
        else {
            return Ok(vec![present]);
        };
        let sql = "SELECT hash, bundle FROM specs WHERE name = ?1 AND hash != ?2 ORDER BY swept_at DESC, hash";
        let rows: Vec<(String, Bundle)> =
            self.query(sql, [&present.name, &present.hash], |row| {
                Ok((row.get(0)?, from_json(row, 1)?))
            })?;
        let earlier = rows.iter().filter(|(hash, _)| kernel.hashes().contains(&hash.as_str()));
        let earlier = earlier.map(|(_, bundle)| Spec::from_bundle(bundle).map(Arc::new));
        [Ok(present)].into_iter().chain(earlier).collect()
    }

    /// The latest version of the user's own kernel that has this built-in one's name.
    #[cfg(feature = "tuner")]
    pub fn namesake(&self, kernel: BuiltIn) -> Result<Option<Spec>> {
        let sql = "SELECT hash, bundle FROM specs WHERE name = ?1 ORDER BY swept_at DESC, hash";
        let rows: Vec<(String, Bundle)> =
            self.query(sql, [kernel.name()], |row| Ok((row.get(0)?, from_json(row, 1)?)))?;
        let own = rows.iter().find(|(hash, _)| !kernel.hashes().contains(&hash.as_str()));
        own.map(|(_, bundle)| Spec::from_bundle(bundle)).transpose()
    }

    pub fn spec_names(&self) -> Result<Vec<String>> {
        self.query("SELECT DISTINCT name FROM specs ORDER BY name", [], |row| row.get(0))
    }

    /// Every version of every kernel, by name and then latest first.
    #[cfg(feature = "tuner")]
    pub fn bundles(&self) -> Result<Vec<Bundle>> {
        let sql = "SELECT bundle FROM specs ORDER BY name, swept_at DESC, hash";
        self.query(sql, [], |row| from_json(row, 0))
    }

    fn latest_spec(&self, name: &str) -> Result<Option<Spec>> {
        let sql = "SELECT bundle FROM specs WHERE name = ?1 ORDER BY swept_at DESC, hash LIMIT 1";
        let bundles: Vec<Bundle> = self.query(sql, [name], |row| from_json(row, 0))?;
        bundles.first().map(Spec::from_bundle).transpose()
    }
}
