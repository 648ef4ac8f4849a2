//! Adds files to a store: other stores, and profiles.

use super::merge::{Counted, Merged};
use super::shards::Tally;
use super::stamp::check_stamp;
use super::{RewriteRecord, Store, StoredSweep, begin, races, rewrites, to_json, versions};
use crate::error::{ErrorKind, Result};
use crate::profile::Profile;
use crate::profile::winner::Rewritten;
use crate::spec::Spec;
use crate::spec::device::Device;
use crate::trial::race::Lineup;
use rusqlite::{Connection, params};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

const MAGIC: &[u8; 16] = b"SQLite format 3\0";

/// Imports one file after another, and remembers which sweeps they held shards of.
pub(crate) struct Importer {
    path: PathBuf,
    /// Opened for the first file that can be read, so that bad input creates nothing.
    store: Option<Store>,
    /// Kernels' names, their sweeps, and the numbers of shards.
    sharded: Vec<(String, StoredSweep, u32)>,
}

pub(crate) struct Imported {
    pub is_profile: bool,
    pub kernels: Vec<String>,
    pub trials: Counted,
    pub winners: Counted,
    /// A profile's name stands for another version of its kernel in this store.
    pub is_other_version: bool,
}

/// What the store lacks of one division of a sweep. Both lists may be empty.
pub(crate) struct MissingShards {
    pub kernel: String,
    pub sweep: StoredSweep,
    pub count: u32,
    pub missing: Vec<u32>,
    pub unfinished: Vec<u32>,
}

impl Importer {
    pub fn new(path: PathBuf) -> Importer {
        Importer { path, store: None, sharded: Vec::new() }
    }

    /// The whole file, or nothing of it.
    pub fn import(&mut self, file: &Path) -> Result<Imported> {
        if file.metadata().is_ok_and(|file| file.is_file() && file.len() == 0) {
            return Err(ErrorKind::Argument.error(format!("{} is empty", file.display())));
        }
        if Store::is_database(file) {
            let source = Store::open_to_read(file)?;
            let Merged { kernels, trials, races, sharded } = self.store()?.merge(&source)?;
            self.sharded.extend(sharded);
            let (is_profile, is_other_version) = (false, false);
            return Ok(Imported { is_profile, kernels, trials, winners: races, is_other_version });
        }
        let profile = Profile::from_file(file)?;
        let store = self.store()?;
        let winners = store.import_profile(&profile)?;
        let served = store.versions(store.spec_named(profile.name())?.into())?;
        Ok(Imported {
            is_profile: true,
            kernels: vec![profile.name().into()],
            trials: Counted::default(),
            winners,
            is_other_version: served
                .iter()
                .all(|spec| spec.code_hash() != profile.own.spec.code_hash()),
        })
    }

    /// One entry for each sweep that the files held a shard of.
    pub fn missing_shards(mut self) -> Result<Vec<MissingShards>> {
        let Some(store) = self.store else { return Ok(Vec::new()) };
        self.sharded.sort_by_key(|(_, sweep, count)| (sweep.key, *count));
        self.sharded.dedup_by_key(|(_, sweep, count)| (sweep.key, *count));
        let entry = |(kernel, sweep, count): (String, StoredSweep, u32)| {
            let Tally { missing, unfinished } = store.tally(sweep.key, count)?;
            Ok(MissingShards { kernel, sweep, count, missing, unfinished })
        };
        self.sharded.into_iter().map(entry).collect()
    }

    fn store(&mut self) -> Result<&Store> {
        Ok(match &mut self.store {
            Some(store) => store,
            none => none.insert(Store::open_to_write(&self.path)?),
        })
    }
}

impl Store {
    /// Whether the file starts as SQLite's do.
    pub fn is_database(path: &Path) -> bool {
        let mut start = [0; MAGIC.len()];
        // A pipe would lose what is read from it.
        path.is_file()
            && std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
            && start == *MAGIC
    }

    /// All or none. Each keeps its time stamp, so for each key the latest is served, whatever the
    /// order of the imports.
    pub fn import_profile(&self, profile: &Profile) -> Result<Counted> {
        let contents = &profile.own;
        let stamps = contents.winners.iter().map(|winner| winner.evidence.measured_at.as_str());
        let rewritten = contents.winners.iter().filter_map(|winner| winner.rewritten.as_ref());
        stamps
            .clone()
            .chain(rewritten.map(|rewritten| rewritten.winner.evidence.measured_at.as_str()))
            .chain(contents.wrong_baselines.iter().map(|wrong| wrong.measured_at.as_str()))
            .try_for_each(check_stamp)
            .map_err(|why| ErrorKind::Profile.error(format!("a winner's {why}")))?;
        self.write(|connection| {
            versions::put(connection, &contents.spec, stamps.max().unwrap_or(""))?;
            for wrong in &contents.wrong_baselines {
                let is_its = |device: &&Device| (&device.id, &device.driver) == (&wrong.device, &wrong.driver);
                let Some(device) = contents.devices.iter().find(is_its) else { continue };
                let sweep = begin::find_or_put(connection, &contents.spec, device, &wrong.problem)?;
                connection.execute(
                    "INSERT INTO trials (sweep, config, measured_at, outcome, detail)
                     VALUES (?1, ?2, ?3, 'wrong', 'an imported profile says so') ON CONFLICT DO NOTHING",
                    params![sweep.0, to_json(&wrong.config)?, wrong.measured_at],
                )?;
            }
            let mut winners = contents
                .winners
                .iter()
                .filter_map(|winner| Some((winner, profile.device_of(winner)?)));
            winners.try_fold(Counted::default(), |mut counted, (winner, device)| {
                let sweep = begin::find_or_put(connection, &contents.spec, device, &winner.problem)?;
                counted.add(races::put(connection, sweep, &contents.spec, winner, &Lineup::default())?);
                if let Some(rewritten) = &winner.rewritten {
                    counted.add(import_rewritten(connection, &contents.spec, device, rewritten)?);
                }
                Ok(counted)
            })
        })
    }
}

/// Whether the winner was new.
fn import_rewritten(
    connection: &Connection,
    original: &Arc<Spec>,
    device: &Device,
    rewritten: &Rewritten,
) -> rusqlite::Result<bool> {
    let Rewritten { spec, winner, .. } = rewritten;
    let problem = &winner.problem;
    let sweep = rewrites::begin(connection, spec, device, problem)?;
    let is_new = races::put(connection, sweep, spec, winner, &Lineup::default())?;
    let record = RewriteRecord {
        original,
        rewritten: spec,
        device,
        problem,
        winner: Some(rewritten),
        is_fresh: false,
    };
    record.put(connection, &winner.evidence.measured_at).map(|()| is_new)
}
