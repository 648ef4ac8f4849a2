//! Decides what of a store may go, and removes it.

mod drivers;
mod serving;
mod versions;

use crate::capture::StoredRecording;
use crate::error::{ErrorKind, Result};
use crate::spec::device::Device;
use crate::store::{Amount, Store, Version};
use crate::text::suggest;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Version,
    Driver,
    Samples,
    Recording,
}

pub(crate) struct Request<'a> {
    pub kinds: Vec<Kind>,
    /// Kernels, versions as `NAME@VERSION`, and recorded programs. With none, all of them.
    pub names: &'a [String],
    /// Every version of the kernels counts as named.
    pub is_whole: bool,
    /// Drivers' versions. If there are any, no other driver's results go.
    pub drivers: &'a [String],
    pub older_than: Option<Duration>,
    /// This machine's, whose drivers are not old.
    pub attached: &'a [Device],
}

pub(crate) struct Item {
    pub kind: Kind,
    /// `NAME@VERSION`, or a recording's folder.
    pub name: String,
    /// Which of its results, where that is not all of them.
    pub detail: String,
    pub amount: Amount,
    pub bytes: Option<u64>,
}

#[derive(Default)]
pub(crate) struct Plan {
    pub removed: Vec<Item>,
    /// What is old enough to go, each with why it stays.
    pub kept: Vec<(String, String)>,
}

/// A version that the request is about.
struct Chosen {
    version: Version,
    is_named: bool,
}

struct Pruner<'a> {
    store: &'a Store,
    request: &'a Request<'a>,
    /// What was stamped before this is old enough.
    before: String,
    plan: Plan,
}

/// Removes what the request allows. `announce` is called first, and nothing is lost if it fails.
/// Recordings are removed only if `is_real`: a dry run is given a copy of the store.
pub(crate) fn prune(
    store: &Store,
    request: &Request<'_>,
    is_real: bool,
    announce: impl FnOnce(&Plan) -> Result<()>,
) -> Result<()> {
    let ago = |age| SystemTime::now().checked_sub(age).unwrap_or(UNIX_EPOCH).max(UNIX_EPOCH);
    let limit = request.older_than.map(ago);
    let before = limit.map_or("9999".into(), |it| humantime::format_rfc3339_micros(it).to_string());
    let mut pruner = Pruner { store, request, before, plan: Plan::default() };
    let recordings = store.at_once(|| {
        let all = match request.kinds.contains(&Kind::Recording) {
            true => StoredRecording::all(store.path()),
            false => Vec::new(),
        };
        let mut chosen = pruner.chosen(&all)?;
        if request.kinds.contains(&Kind::Version) {
            chosen = pruner.remove_versions(chosen)?;
        }
        if request.kinds.contains(&Kind::Driver) {
            pruner.remove_drivers(&chosen)?;
        }
        for Chosen { version, .. } in
            chosen.iter().filter(|_| request.kinds.contains(&Kind::Samples))
        {
            let amount = store.remove_samples(&version.spec, &pruner.before)?;
            if amount.samples > 0 {
                pruner.note(Kind::Samples, version, String::new(), amount);
            }
        }
        let recordings = pruner.recordings(all, limit);
        announce(&pruner.plan).map(|()| recordings)
    })?;
    if is_real {
        recordings.into_iter().try_for_each(StoredRecording::remove)?;
    }
    match is_real && pruner.plan.removed.iter().any(|item| item.kind != Kind::Recording) {
        true => store.shrink(),
        false => Ok(()),
    }
}

impl Pruner<'_> {
    /// Fails for a name that stands for nothing.
    fn chosen(&self, recordings: &[StoredRecording]) -> Result<Vec<Chosen>> {
        let (store, request, known) = (self.store, self.request, self.store.spec_names()?);
        let mut chosen: Vec<Chosen> = Vec::new();
        for name in if request.names.is_empty() { &known } else { request.names } {
            let (versions, is_named) = match name.rsplit_once('@') {
                _ if known.contains(name) => (store.swept_versions(name)?, request.is_whole),
                _ if recordings.iter().any(|it| it.is_named(name)) => continue,
                Some((name, id)) => (vec![store.version_named(name, id)?], true),
                None => {
                    let hint = suggest::hint(name, known.iter().map(String::as_str));
                    let store = store.path().display();
                    return Err(ErrorKind::NotFound
                        .error(format!("{store} has nothing named `{name}`; {hint}")));
                }
            };
            for version in versions {
                match chosen.iter_mut().find(|it| label(&it.version) == label(&version)) {
                    Some(listed) => listed.is_named |= is_named,
                    None => chosen.push(Chosen { version, is_named }),
                }
            }
        }
        Ok(chosen)
    }

    fn recordings(
        &mut self,
        mut all: Vec<StoredRecording>,
        limit: Option<SystemTime>,
    ) -> Vec<StoredRecording> {
        let names = self.request.names;
        all.retain_mut(|recording| {
            let is_named = names.iter().any(|name| recording.is_named(name));
            if (!is_named && !names.is_empty())
                || limit.is_some_and(|limit| recording.made_at() >= limit)
            {
                return false;
            }
            let (name, detail) = (recording.name(), recording.command_line());
            let objection = match recording.lock() {
                false => Some("another cltune is using it"),
                true => (!is_named && recording.is_edited()).then_some("you have edited its specs"),
            };
            match objection {
                Some(why) => self.plan.kept.push((format!("the recording {name}"), why.into())),
                None => {
                    let (amount, bytes) = (Amount::default(), Some(recording.bytes()));
                    self.plan.removed.push(Item {
                        kind: Kind::Recording,
                        name,
                        detail,
                        amount,
                        bytes,
                    });
                }
            }
            objection.is_none()
        });
        all
    }

    fn note(&mut self, kind: Kind, version: &Version, detail: String, amount: Amount) {
        self.plan.removed.push(Item { kind, name: label(version), detail, amount, bytes: None });
    }
}

fn label(version: &Version) -> String {
    format!("{}@{}", version.spec.name, version.spec.version())
}
