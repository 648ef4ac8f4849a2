//! Which versions of a kernel no longer serve anything.

use super::serving::{PROTECTS, is_replaced, shipped_winners};
use super::{Chosen, Kind, Pruner, label};
use crate::error::Result;
use crate::formats::source_file::is_draft;
use crate::formats::spec_file;
use crate::spec::builtin::BuiltIn;
use crate::spec::{Bundle, Spec};
use crate::store::Version;
use std::path::Path;

/// How a version is served.
enum Use {
    /// Under its kernel's name.
    Latest,
    /// In words.
    Other(String),
}

impl Pruner<'_> {
    /// Gives those that stay.
    pub(super) fn remove_versions(&mut self, chosen: Vec<Chosen>) -> Result<Vec<Chosen>> {
        // All are judged first, since a version would become the latest once a later one is gone.
        let uses = chosen.iter().map(|it| self.use_of(&it.version)).collect::<Result<Vec<_>>>()?;
        let mut staying = Vec::new();
        for (chosen, used) in chosen.into_iter().zip(uses) {
            let Chosen { version, is_named } = &chosen;
            match used {
                _ if version.swept_at >= self.before => {}
                Some(Use::Other(why)) if !is_named => self.plan.kept.push((label(version), why)),
                Some(Use::Latest) if !is_named => {}
                _ if self.remove_version(version, used.is_some())? => continue,
                _ => self.plan.kept.push((label(version), PROTECTS.into())),
            }
            staying.push(chosen);
        }
        Ok(staying)
    }

    /// It stays if a shipped winner would get back sizes at which it has failed.
    fn remove_version(&mut self, version: &Version, is_served: bool) -> Result<bool> {
        let shipped = || shipped_winners(self.store, &version.spec.name);
        let before = shipped()?;
        let removed = self.store.unless_objected(|| {
            let amount = self.store.remove_version(version)?;
            Ok((shipped()? == before).then_some(amount).ok_or(()))
        })?;
        let served = if is_served { ", and served until now" } else { "" };
        let detail = format!("swept on {:.10}{served}", version.swept_at);
        Ok(removed.map(|amount| self.note(Kind::Version, version, detail, amount)).is_ok())
    }

    fn use_of(&self, version: &Version) -> Result<Option<Use>> {
        let (spec, code) = (&version.spec, version.spec.code_hash());
        if let Some(kernel) = built_in(version) {
            return self.use_of_built_in(kernel, version);
        }
        let all = self.store.swept_versions(&spec.name)?;
        let later = Vec::from_iter(all.iter().take_while(|it| it.spec.code_hash() != code));
        if later.iter().all(|it| built_in(it).is_some()) {
            return Ok(Some(Use::Latest));
        }
        let why = if self.store.profile(spec.clone())?.own.winners.is_empty() {
            None
        } else if spec.recorded.is_some() {
            Some("`cltune run` applies it".into())
        } else if is_on_disk(version) {
            Some(format!("{} is still this version", origin(version)))
        } else {
            let is_latest =
                is_draft(&spec.bundle) && !later.iter().any(|it| has_same_origin(it, version));
            is_latest.then(|| format!("it is the latest version of {}", origin(version)))
        };
        Ok(why.map(Use::Other))
    }

    fn use_of_built_in(&self, kernel: BuiltIn, version: &Version) -> Result<Option<Use>> {
        let (answering, code) =
            (self.store.versions(kernel.spec()?.into())?, version.spec.code_hash());
        let newer = answering.iter().take_while(|it| it.code_hash() != code);
        let newer = newer.map(|it| self.store.profile(it.clone())).collect::<Result<Vec<_>>>()?;
        if newer.is_empty() {
            return Ok(Some(Use::Latest));
        }
        let own = self.store.profile(version.spec.clone())?;
        let mut winners = own.own.winners.iter();
        let serving =
            winners.find(|old| !newer.iter().any(|it| is_replaced((&own, old), it, |_| true)));
        Ok(serving.map(|winner| Use::Other(format!("it still serves {}", winner.problem))))
    }
}

/// A copy with other comments is of the same version, and may be the one that was swept last.
fn built_in(version: &Version) -> Option<BuiltIn> {
    let is_of = |kernel: &BuiltIn| {
        version.hashes.iter().any(|hash| kernel.hashes().contains(&hash.as_str()))
            || kernel.spec().is_ok_and(|it| it.code_hash() == version.spec.code_hash())
    };
    BuiltIn::named(&version.spec.name).filter(is_of)
}

fn has_same_origin(a: &Version, b: &Version) -> bool {
    let folders = a.folder.as_ref().zip(b.folder.as_ref());
    a.spec.bundle.file == b.spec.bundle.file && folders.is_none_or(|(a, b)| a == b)
}

fn origin(Version { spec, folder, .. }: &Version) -> String {
    let file = &spec.bundle.file;
    folder.as_ref().map_or(file.clone(), |folder| format!("{file} (in {folder})"))
}

/// Whether its files have this version today. Where the folder is not known, they are sought from here.
fn is_on_disk(Version { spec, folder, .. }: &Version) -> bool {
    let (Bundle { file, text, .. }, folder) = (&spec.bundle, folder.as_ref().map(Path::new));
    let code = if is_draft(&spec.bundle) {
        Spec::in_folder(file, text, folder.unwrap_or(Path::new(""))).ok().map(|it| it.code_hash())
    } else {
        let name = Path::new(file).file_name();
        let path = folder.zip(name).map_or(file.into(), |(folder, name)| folder.join(name));
        let read = path.is_file().then(|| spec_file::resolve(&path, None).ok());
        read.flatten().map(|it| it.spec.code_hash())
    };
    code == Some(spec.code_hash())
}
