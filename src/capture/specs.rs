//! Turns a recording's hot launches into specs, and keeps those that give what the program got.

use super::captured::Captured;
use super::folder::Folder;
use super::identity;
use super::interceptor::device_name;
use super::options::{RecordOptions, Step};
use super::recording::{Recording, Shape, SpecFile};
use super::spec_text::{SOURCE, SpecText};
use crate::error::{ErrorKind, Result};
use crate::spec::{Spec, source};
use crate::sweep::{Replayer, Reproduced, Tuner};
use crate::wire;
use crate::wire::launch::{Launch, LaunchFolder, header_name};
use crate::wording::gist;
use crate::worker::os::private;
use std::cmp::Reverse;
use std::fs;
use std::sync::Arc;

/// Shapes get specs, the longest first, until these have this share of the time.
const HOT_SHARE: f64 = 0.99;
/// So does any with this share, which will matter once the others are ten times as fast.
const WARM_SHARE: f64 = 0.002;
const MOST_SPECS: usize = 64;

pub(super) fn write(
    recording: &mut Recording,
    folder: &Folder,
    options: &RecordOptions<'_>,
    tuner: &Tuner<'_>,
    on_step: &dyn Fn(Step<'_>),
) -> Result<()> {
    let mut new = Vec::new();
    let mut earlier = Vec::from_iter(folder.earlier.iter().flat_map(Recording::shapes));
    for (shape, captured) in hot(recording, folder, options.reorders_sums) {
        let id = captured.id();
        let is_kept = |spec: &SpecFile| {
            spec.launch == id
                && (folder.is_edited(spec)
                    || (options.keeps_specs && folder.digest(&spec.name).is_some()))
        };
        match earlier.extract_if(.., |old| old.spec.as_ref().is_some_and(is_kept)).next() {
            Some(old) => (shape.spec, shape.reason) = (old.spec.clone(), old.reason.clone()),
            None => new.push((shape, captured)),
        }
    }
    let stale = earlier.iter().filter_map(|shape| shape.spec.as_ref());
    stale.filter(|spec| !folder.is_edited(spec)).for_each(|spec| folder.remove(&spec.name));
    if new.is_empty() {
        return Ok(());
    }

    let devices = tuner.devices(&[])?;
    let mut replayers = Vec::from_iter(devices.iter().map(|it| Replayer::new(tuner, it)));
    for (shape, captured) in new {
        let used = &captured.launch.device;
        let is_used = |it: &&mut Replayer<'_>| device_name(&it.attached.device).is_model_of(used);
        let Some(replayer) = replayers.iter_mut().find(is_used) else {
            shape.reason =
                Some(format!("it ran on {}, which `cltune devices` does not list", used.name));
            continue;
        };
        let name = folder.free_name(&captured.launch.kernel);
        on_step(Step::Reproducing(&name));
        match reproduce(&captured, folder, &name, replayer) {
            Ok((spec, Reproduced { obstacle })) => {
                shape.reason = obstacle.map(|why| format!("it has nothing to tune: {why}"));
                shape.spec = Some(spec);
            }
            Err(why) => {
                folder.remove(&name);
                tuner.cancel().check()?;
                shape.reason = Some(format!("it was not reproduced: {}", gist(&why.to_string())));
            }
        }
    }
    Ok(())
}

/// The shapes that should get specs and have data. Each of the others is given its reason.
fn hot<'a>(
    recording: &'a mut Recording,
    folder: &Folder,
    reorders_sums: bool,
) -> Vec<(&'a mut Shape, Captured)> {
    let [enough, warm] = [HOT_SHARE, WARM_SHARE].map(|share| share * recording.time_ns() as f64);
    let mut shapes = Vec::from_iter(recording.kernels.iter_mut().flat_map(|it| &mut it.shapes));
    shapes.sort_by_key(|shape| Reverse(shape.time_ns));
    let (mut hot, mut covered) = (Vec::new(), 0);
    for shape in shapes {
        let (id, varied) = shape.row;
        let files = LaunchFolder::new(&folder.raw(), id);
        let is_cold = covered as f64 > enough && (shape.time_ns as f64) < warm;
        match fs::read(files.launch()).ok().and_then(|bytes| wire::decode(&bytes)) {
            None => drop(
                shape.reason.get_or_insert("the program ended before its data was read".into()),
            ),
            Some(_) if is_cold || hot.len() == MOST_SPECS => {
                shape.reason = Some("it takes too little of the time".into());
            }
            Some(launch) => {
                covered += shape.time_ns;
                shape.reason = Some("recording was interrupted".into());
                hot.push((shape, Captured { launch, files, varied, reorders_sums }));
                continue;
            }
        }
        covered += shape.time_ns;
    }
    hot
}

fn reproduce(
    captured: &Captured,
    folder: &Folder,
    name: &str,
    replayer: &mut Replayer<'_>,
) -> Result<(SpecFile, Reproduced)> {
    let (Launch { source, kernel, global, .. }, [path, files]) =
        (&captured.launch, folder.paths(name));
    let fail = |why: String| ErrorKind::Spec.error(why);
    let cannot_write = |why| folder.cannot_write(why);
    private::make_folder(&files).map_err(cannot_write)?;
    for (place, text) in source.files.iter().enumerate() {
        let name = if place == 0 { SOURCE.into() } else { header_name(place) };
        private::write(&files.join(name), text).map_err(cannot_write)?;
    }
    let flat = source::flatten(&source::Folder(files.clone()), &[SOURCE.into()], &[]);
    let flat = flat.map_err(|why| fail(why.message))?;
    let signature = replayer.signature(&flat, &source.options, kernel, global.len())?;
    let device = &replayer.attached.device;
    let text = SpecText::new(captured, &signature, &flat, device).map_err(fail)?;
    for (raw, name) in &text.arguments.data {
        fs::rename(raw, files.join(name)).map_err(cannot_write)?;
    }

    let file = path.display().to_string();
    let unsealed = text.to_toml(name, "");
    let spec =
        Spec::in_folder(&file, &unsealed, &folder.path).map_err(|fault| fail(fault.message()))?;
    let sealed = text.to_toml(name, &identity::key(&source.key(), &spec));
    private::write(&path, sealed.as_bytes()).map_err(cannot_write)?;
    let (hash, device) = (spec.hash.clone(), device.id.clone());
    let reproduced = replayer.reproduce(&Arc::new(spec))?.map_err(fail)?;
    let text = folder.digest(name).unwrap_or_default();
    Ok((SpecFile { name: name.into(), hash, device, launch: captured.id(), text }, reproduced))
}
