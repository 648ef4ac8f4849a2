//! Opens a store, makes sure that it is one, and brings its schema up to date.

use super::{Store, answers, codes};
use crate::error::{Error, ErrorKind, Result};
use rusqlite::backup::Backup;
use rusqlite::{Connection, ErrorCode, OpenFlags};
use std::path::Path;
use std::time::Duration;

/// In order. The format version, `user_version`, counts those that have been applied.
pub(super) const MIGRATIONS: [&str; 4] = [
    include_str!("../../migrations/0001_initial.sql"),
    include_str!("../../migrations/0002_answers_and_coverage.sql"),
    include_str!("../../migrations/0003_rewrites.sql"),
    include_str!("../../migrations/0004_codes.sql"),
];

/// "CLTN", in the file's header.
const APPLICATION_ID: i64 = 0x434C_544E;

/// A trial holds the lock for milliseconds, and a large import for many seconds.
const LOCK_PATIENCE: Duration = Duration::from_secs(120);

/// Between attempts to copy a store that a writer has locked.
const BACKUP_PAUSE: Duration = Duration::from_millis(50);

impl Store {
    /// Creates the file and its folder if need be.
    #[cfg(feature = "tuner")]
    pub fn open_to_write(path: &Path) -> Result<Store> {
        if let Some(folder) = path.parent() {
            std::fs::create_dir_all(folder)
                .map_err(|error| refusal(path, &format!("its folder cannot be made: {error}")))?;
        }
        let store = Store::connect(path, OpenFlags::SQLITE_OPEN_CREATE)?;
        store.migrate(&MIGRATIONS).map(|()| store)
    }

    /// Creates and changes nothing. A file that is missing or still empty reads as a store with no
    /// rows, and one of an older format through a migrated copy.
    pub fn open_to_read(path: &Path) -> Result<Store> {
        Store::read_with(path, &MIGRATIONS)
    }

    pub(super) fn read_with(path: &Path, migrations: &[&str]) -> Result<Store> {
        let failed = |error| describe(path, error);
        let mut found = None;
        if path.try_exists().map_err(|error| refusal(path, &error.to_string()))? {
            // Not SQLITE_OPEN_READ_ONLY, which fails on the journal that a killed writer leaves
            // instead of rolling it back. SQLite still opens a write-protected file.
            let store = Store::connect(path, OpenFlags::empty())?;
            store.connection.pragma_update(None, "query_only", true).map_err(failed)?;
            match store.version(migrations.len())? {
                0 => {}
                version if version == migrations.len() => return Ok(store),
                _ => found = Some(store),
            }
        }
        let copy = Store::temporary(path, found.as_ref())?;
        copy.migrate(migrations).map(|()| copy)
    }

    /// A copy that may be changed, and is gone when it is dropped.
    #[cfg(feature = "tuner")]
    pub fn temporary_copy(&self) -> Result<Store> {
        Store::temporary(&self.path, Some(self))
    }

    fn temporary(path: &Path, original: Option<&Store>) -> Result<Store> {
        let failed = |error| describe(path, error);
        // With no name, SQLite keeps a database in memory until it is large, and deletes it at the end.
        let mut connection = Connection::open("").map_err(failed)?;
        if let Some(original) = original {
            Backup::new(&original.connection, &mut connection)
                .and_then(|backup| backup.run_to_completion(i32::MAX, BACKUP_PAUSE, None))
                .map_err(failed)?;
        }
        Ok(Store { connection, path: path.into() })
    }

    fn connect(path: &Path, flags: OpenFlags) -> Result<Store> {
        if path.is_dir() {
            return Err(refusal(path, "it is a folder, and a store is a file"));
        }
        // With a folder in front, SQLite takes no name for `:memory:` or a URI.
        let file = Path::new(".").join(path);
        let connection = Connection::open_with_flags(
            file,
            flags | OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX,
        );
        let connection = connection
            .and_then(|connection| connection.busy_timeout(LOCK_PATIENCE).map(|()| connection));
        Ok(Store {
            connection: connection.map_err(|error| describe(path, error))?,
            path: path.into(),
        })
    }

    /// 0 for an empty file. Fails for one that this release must not touch.
    fn version(&self, known: usize) -> Result<usize> {
        // One statement sees one state, even while another process is creating the schema.
        let sql = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version";
        let header = self.query(sql, [], |row| {
            Ok((row.get::<_, i64>(0)?, row.get::<_, i64>(1)?, row.get::<_, i64>(2)?))
        })?;
        match header[..] {
            // SQLite takes a file of one byte for an empty one, and would overwrite it.
            [(0, 0, 0)] if self.path.metadata().is_ok_and(|file| file.len() == 1) => {
                Err(refusal(&self.path, NOT_A_DATABASE))
            }
            [(0, 0, 0)] => Ok(0),
            [(APPLICATION_ID, version, _)] if (1..=known as i64).contains(&version) => {
                Ok(version as usize)
            }
            [(APPLICATION_ID, ..=0, _)] => Err(refusal(&self.path, DAMAGED)),
            [(APPLICATION_ID, version, _)] => Err(refusal(
                &self.path,
                &format!(
                    "its format, version {version}, is newer than this release's, {known}; upgrade cltune"
                ),
            )),
            _ => Err(refusal(&self.path, "it is another program's database")),
        }
    }

    /// Applies those that are missing, all or none.
    fn migrate(&self, migrations: &[&str]) -> Result<()> {
        if self.version(migrations.len())? == migrations.len() {
            return Ok(());
        }
        self.write(|connection| {
            // Another process may have done the work while this one waited for the lock.
            let applied: u32 =
                connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
            for (version, migration) in (1u32..).zip(migrations).skip(applied as usize) {
                connection.execute_batch(migration)?;
                match version {
                    2 => answers::fill_in(connection)?,
                    4 => codes::fill_in(connection)?,
                    _ => {}
                }
                connection.pragma_update(None, "user_version", version)?;
            }
            connection.pragma_update(None, "application_id", APPLICATION_ID)
        })
    }
}

const NOT_A_DATABASE: &str = "it is not a SQLite database";
const DAMAGED: &str = "it is damaged";

fn refusal(path: &Path, cause: &str) -> Error {
    ErrorKind::Store.error(format!("cannot use the store {}: {cause}", path.display()))
}

pub(super) fn describe(path: &Path, error: rusqlite::Error) -> Error {
    let mut journal = path.as_os_str().to_owned();
    journal.push("-journal");
    let cause = match error.sqlite_error_code() {
        Some(ErrorCode::NotADatabase) => NOT_A_DATABASE.into(),
        Some(ErrorCode::DiskFull) => "the disk is full; all that was stored before is safe".into(),
        Some(ErrorCode::SystemIoFailure) => {
            format!("{error}; check the disk's free space and your quota")
        }
        Some(ErrorCode::ReadOnly) if Path::new(&journal).exists() => "a writer was killed, and it is read-only; copy it with its -journal file to a folder that you can write to".into(),
        Some(ErrorCode::ReadOnly) => "it, or its folder, is read-only".into(),
        Some(ErrorCode::CannotOpen) => {
            "it cannot be opened; check its permissions and its folder's".into()
        }
        Some(ErrorCode::DatabaseBusy) => {
            format!("another program has kept it locked for {} s", LOCK_PATIENCE.as_secs())
        }
        Some(ErrorCode::DatabaseCorrupt) => DAMAGED.into(),
        _ if matches!(error, rusqlite::Error::FromSqlConversionFailure(..)) => {
            format!("{DAMAGED}: {error}")
        }
        _ => error.to_string(),
    };
    refusal(path, &cause).caused_by(error)
}
