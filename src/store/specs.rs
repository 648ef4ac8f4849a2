//! The specs that have been swept, so that a bare name can find one.

use super::{Store, from_json};
use crate::error::{Error, ErrorKind, Result};
use crate::spec::builtin::{self, BuiltIn};
use crate::spec::{Bundle, Spec};
use crate::text::suggest;
use std::sync::Arc;

/// The fewest digits of a hash that name a version.
const SHORTEST_ID: usize = 4;

/// The specs of one name that differ only in comments and layout.
pub(crate) struct Version {
    /// The one that was swept last.
    pub spec: Arc<Spec>,
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub swept_at: String,
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub hashes: Vec<String>,
    /// Where that one was read from, if that is known.
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub folder: Option<String>,
}

impl Store {
    /// A built-in kernel, or else the latest version that was swept. `NAME@VERSION` is that version.
    pub fn spec_named(&self, name: &str) -> Result<Spec> {
        if let Some(kernel) = BuiltIn::named(name) {
            return kernel.spec();
        }
        if let Some(spec) = self.latest_spec(name)? {
            return Ok(spec);
        }
        match name.rsplit_once('@') {
            Some((name, id)) => Spec::from_bundle(&self.version_named(name, id)?.spec.bundle),
            None => Err(self.no_such_kernel(name)?),
        }
    }

    /// `id` is the start of the hash of its code, `latest` or `previous`.
    pub fn version_named(&self, name: &str, id: &str) -> Result<Version> {
        let all = self.swept_versions(name)?;
        if all.is_empty() && BuiltIn::named(name).is_none() {
            return Err(self.no_such_kernel(name)?);
        }
        let known = Vec::from_iter(all.iter().map(|it| it.spec.version())).join(", ");
        let is_it = |(place, version): &(usize, Version)| match id {
            "latest" => *place == 0,
            "previous" => *place == 1,
            _ => id.len() >= SHORTEST_ID && version.spec.code_hash().starts_with(id),
        };
        let mut found = all.into_iter().enumerate().filter(is_it);
        let why = match (found.next(), found.next()) {
            (Some((_, version)), None) => return Ok(version),
            (Some(_), Some(_)) => format!("`{id}` fits several versions of `{name}`: {known}"),
            _ if known.is_empty() => format!("no version of `{name}` has been swept"),
            _ => format!(
                "`{name}` has no version `{id}`; name `latest`, `previous`, or at least {SHORTEST_ID} digits of one of {known}"
            ),
        };
        Err(ErrorKind::NotFound.error(why))
    }

    /// Every version that was swept under this name, latest first.
    pub fn swept_versions(&self, name: &str) -> Result<Vec<Version>> {
        let sql = "SELECT coalesce(code, hash), hash, swept_at, bundle, folder FROM specs LEFT JOIN codes USING (hash)
                   WHERE name = ?1 ORDER BY swept_at DESC, hash";
        let rows: Vec<([String; 3], Bundle, Option<String>)> = self.query(sql, [name], |row| {
            Ok(([row.get(0)?, row.get(1)?, row.get(2)?], from_json(row, 3)?, row.get(4)?))
        })?;
        let mut versions: Vec<(String, Version)> = Vec::new();
        for ([code, hash, swept_at], bundle, folder) in rows {
            match versions.iter_mut().find(|(known, _)| *known == code) {
                Some((_, version)) => version.hashes.push(hash),
                None => {
                    let spec = Arc::new(Spec::from_bundle(&bundle)?);
                    versions.push((code, Version { spec, swept_at, hashes: vec![hash], folder }));
                }
            }
        }
        Ok(versions.into_iter().map(|(_, version)| version).collect())
    }

    pub fn no_such_kernel(&self, name: &str) -> Result<Error> {
        let swept = self.spec_names()?;
        let hint = suggest::hint(name, builtin::names().chain(swept.iter().map(String::as_str)));
        let store = self.path().display();
        Ok(ErrorKind::NotFound
            .error(format!("no kernel `{name}` is built in or in {store}; {hint}")))
    }

    /// The versions that answer under this one's name: itself, and for today's built-in kernel the
    /// earlier ones that were swept, latest first. A spec that was read from a file stands alone.
    pub fn versions(&self, present: Arc<Spec>) -> Result<Vec<Arc<Spec>>> {
        let is_todays = |kernel: &BuiltIn| kernel.hashes().last() == Some(&&*present.hash);
        let Some(kernel) =
            BuiltIn::of(&present).filter(|it| is_todays(it) && present.folder.is_none())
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
