//! The SQLite database of specs, trials and races.

mod ceilings;
mod devices;
mod import;
mod merge;
mod open;
mod races;
mod shards;
mod specs;
mod sweeps;
#[cfg(test)]
mod tests;
mod trials;

pub(crate) use merge::Counted;
pub(crate) use races::{Finalist, Lineup, Race};
pub(crate) use shards::Tally;
pub(crate) use sweeps::{StoredSweep, SweepKey};
pub(crate) use trials::Provenance;

use crate::error::{ErrorKind, Result};
use crate::profile::Profile;
use crate::spec::builtin;
use crate::text::suggest;
use rusqlite::{Connection, Row, Transaction, TransactionBehavior};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

/// RFC 3339 can write no later time.
const LAST_STAMP: &str = "9999-12-31T23:59:59.999999Z";

pub(crate) struct Store {
    connection: Connection,
    path: PathBuf,
}

/// The store that the `cltune` command uses when not given one: the file that `CLTUNE_DB` names,
/// else `cltune/store.db` in the user's data folder.
///
/// # Errors
/// If that variable is not set and the user has no home folder.
pub fn default_store() -> Result<PathBuf> {
    let found = named_store()
        .or_else(|| Some(directories::BaseDirs::new()?.data_dir().join("cltune").join("store.db")));
    found.ok_or_else(|| {
        ErrorKind::Store.error("there is no home folder to keep the store in; set CLTUNE_DB")
    })
}

pub(crate) fn named_store() -> Option<PathBuf> {
    std::env::var_os("CLTUNE_DB").filter(|path| !path.is_empty()).map(PathBuf::from)
}

impl Profile {
    /// Reads a kernel's winners from a store, without changing or creating it.
    ///
    /// `kernel` names a built-in kernel, or else the latest version of it that was swept. Where the
    /// store has no winner for a built-in kernel, those that come with cltune answer.
    ///
    /// # Errors
    /// If the file is not a store of cltune's, or knows no such kernel.
    pub fn from_store(store: impl AsRef<Path>, kernel: &str) -> Result<Profile> {
        let store = Store::open_to_read(store.as_ref())?;
        store.profile(Arc::new(store.spec_named(kernel)?)).map(Profile::with_shipped)
    }
}

impl Store {
    /// A built-in kernel, or else the latest version that was swept.
    pub fn spec_named(&self, name: &str) -> Result<crate::spec::Spec> {
        if let Some(spec) = builtin::spec(name).or(self.latest_spec(name)?) {
            return spec;
        }
        let swept = self.spec_names()?;
        let hint = suggest::hint(name, builtin::names().chain(swept.iter().map(String::as_str)));
        Err(ErrorKind::NotFound
            .error(format!("no kernel `{name}` is built in or in {}; {hint}", self.path.display())))
    }

    fn query<T>(
        &self,
        sql: &str,
        params: impl rusqlite::Params,
        read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let rows = self
            .connection
            .prepare_cached(sql)
            .and_then(|mut statement| statement.query_map(params, read)?.collect());
        rows.map_err(|error| open::describe(&self.path, &error))
    }

    /// All or nothing. The write lock is taken first, so writers queue up and never deadlock.
    fn write<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        let done = Transaction::new_unchecked(&self.connection, TransactionBehavior::Immediate)
            .and_then(|transaction| {
                let value = work(&transaction)?;
                transaction.commit().map(|()| value)
            });
        done.map_err(|error| open::describe(&self.path, &error))
    }
}

fn to_json(value: &impl Serialize) -> rusqlite::Result<String> {
    serde_json::to_string(value)
        .map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))
}

fn from_json<T: DeserializeOwned>(row: &Row<'_>, column: usize) -> rusqlite::Result<T> {
    serde_json::from_str(row.get_ref(column)?.as_str()?).map_err(|error| unreadable(column, error))
}

fn unreadable(
    column: usize,
    cause: impl Into<Box<dyn std::error::Error + Send + Sync>>,
) -> rusqlite::Error {
    rusqlite::Error::FromSqlConversionFailure(column, rusqlite::types::Type::Text, cause.into())
}

/// Stamps are compared as text, so they must all have one form.
fn check_stamp(stamp: &str) -> Result<(), String> {
    match stamp.len() == LAST_STAMP.len() && humantime::parse_rfc3339(stamp).is_ok() {
        true => Ok(()),
        false => Err(format!("`measured_at`, {stamp:?}, is not a time such as {LAST_STAMP}")),
    }
}

/// The time of day, or just after `previous` if that is later: a new row must supersede an old
/// one even if that came from a machine whose clock runs ahead.
fn stamp_after(previous: Option<String>) -> String {
    let after = |text: String| {
        // Stamps are compared as text, where `.5Z` sorts after `.500001Z`.
        let is_ours = text.len() == LAST_STAMP.len();
        let step = if is_ours { Duration::from_micros(1) } else { Duration::from_secs(1) };
        Some(humantime::parse_rfc3339(&text).ok()? + step)
    };
    let time = SystemTime::now().max(previous.and_then(after).unwrap_or(SystemTime::UNIX_EPOCH));
    let last = humantime::parse_rfc3339(LAST_STAMP).unwrap_or(time);
    humantime::format_rfc3339_micros(time.min(last)).to_string()
}
