//! The SQLite database of specs, trials and races.

mod answers;
mod codes;
mod failures;
mod open;
mod rewritten;
mod specs;
mod sweeps;
mod winners;

// Only the tuner writes, or reads more than the winners.
#[cfg(feature = "tuner")]
mod begin;
#[cfg(feature = "tuner")]
mod ceilings;
#[cfg(feature = "tuner")]
mod devices;
#[cfg(feature = "tuner")]
mod import;
#[cfg(feature = "tuner")]
mod merge;
#[cfg(feature = "tuner")]
mod races;
#[cfg(feature = "tuner")]
mod removal;
#[cfg(feature = "tuner")]
mod rewrites;
#[cfg(feature = "tuner")]
mod shards;
#[cfg(feature = "tuner")]
mod stamp;
#[cfg(all(test, feature = "tuner"))]
mod tests;
#[cfg(feature = "tuner")]
mod trials;
#[cfg(feature = "tuner")]
mod versions;

#[cfg(feature = "tuner")]
pub(crate) use {
    import::{Imported, Importer, MissingShards},
    removal::Amount,
    rewrites::RewriteRecord,
    specs::Version,
    sweeps::{StoredSweep, SweepKey},
    trials::Provenance,
};

use crate::error::{ErrorKind, Result};
use crate::profile::Profile;
use rusqlite::{Connection, Row, Transaction, TransactionBehavior};
use serde::de::DeserializeOwned;
use std::path::{Path, PathBuf};
use std::sync::Arc;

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

/// The store that was given, or else the default one.
#[cfg(feature = "tuner")]
pub(crate) fn path_or_default(given: Option<&Path>) -> Result<PathBuf> {
    given.map_or_else(default_store, |path| Ok(path.into()))
}

pub(crate) fn named_store() -> Option<PathBuf> {
    std::env::var_os("CLTUNE_DB").filter(|path| !path.is_empty()).map(PathBuf::from)
}

impl Profile {
    /// Reads a kernel's winners from a store, without changing or creating it.
    ///
    /// `kernel` names a built-in kernel, or else the latest version of it that was swept.
    /// `NAME@VERSION` is a version that `cltune history` lists. Where the
    /// store has no winner for a built-in kernel, one that you tuned for an earlier version of it
    /// answers, with its own source, and after that one that comes with cltune.
    ///
    /// # Errors
    /// If the file is not a store of cltune's, or knows no such kernel.
    pub fn from_store(store: impl AsRef<Path>, kernel: &str) -> Result<Profile> {
        let store = Store::open_to_read(store.as_ref())?;
        store.served_profile(Arc::new(store.spec_named(kernel)?))
    }
}

impl Store {
    pub fn path(&self) -> &Path {
        &self.path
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
        rows.map_err(|error| open::describe(&self.path, error))
    }

    /// All or nothing. The write lock is taken first, so writers queue up and never deadlock.
    fn write<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        let done = Transaction::new_unchecked(&self.connection, TransactionBehavior::Immediate)
            .and_then(|transaction| {
                let value = work(&transaction)?;
                transaction.commit().map(|()| value)
            });
        done.map_err(|error| open::describe(&self.path, error))
    }
}

fn to_json(value: &impl serde::Serialize) -> rusqlite::Result<String> {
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
