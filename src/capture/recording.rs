//! Where a program's time went, and which of its launches have specs. It is `recording.json`.

use crate::error::{ErrorKind, Result};
use crate::text::file;
use crate::wire::counters::{Counters, Field, Row, Total};
use crate::wording::shell_quoted;
use crate::worker::os::private;
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;

pub(super) const FILE: &str = "recording.json";
const VERSION: u32 = 1;
const LARGEST: u64 = 64 << 20;

#[derive(Serialize, Deserialize)]
pub(crate) struct Recording {
    version: u32,
    #[serde(skip)]
    pub folder: PathBuf,
    pub command: Vec<String>,
    /// It includes the time that recording took.
    pub wall_ns: u64,
    pub builds: u64,
    pub build_ns: u64,
    pub transfers: u64,
    pub transfer_ns: u64,
    /// The launches of shapes beyond the limit on their number.
    pub unlisted: u64,
    /// The longest first.
    pub kernels: Vec<Kernel>,
}

/// One name in one source with its build options.
#[derive(Serialize, Deserialize)]
pub(crate) struct Kernel {
    pub name: String,
    /// The longest first.
    pub shapes: Vec<Shape>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Shape {
    /// The interceptor's ID for it, and the arguments that changed between its launches.
    #[serde(skip)]
    pub(super) row: (u64, u64),
    /// Of its first launch.
    pub global: Vec<u64>,
    pub launches: u64,
    pub time_ns: u64,
    /// It has reproduced what the program got.
    pub spec: Option<SpecFile>,
    /// Why it has no spec, or why that has nothing to tune.
    pub reason: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct SpecFile {
    pub name: String,
    pub hash: String,
    /// The ID of the device that the program used.
    pub device: String,
    /// The same for a launch that differs only in its data.
    pub(super) launch: String,
    /// Of the files as they were written, which tells whether they have been edited.
    pub(super) text: String,
}

impl Recording {
    pub(super) fn new(
        folder: &Path,
        command: Vec<String>,
        wall_ns: u64,
        counters: Counters<'_>,
    ) -> Self {
        let total = |total| counters.total(total).load(Ordering::SeqCst);
        let mut kernels = BTreeMap::new();
        for row in counters.rows() {
            let kernel = kernels.entry((row.name(), row.get(Field::Kernel)));
            kernel.or_insert_with(Vec::new).push(Shape::of(row));
        }
        let mut kernels = Vec::from_iter(kernels.into_iter().map(|((name, _), mut shapes)| {
            shapes.sort_by_key(|shape| Reverse(shape.time_ns));
            Kernel { name, shapes }
        }));
        kernels.sort_by_key(|kernel| Reverse(kernel.time_ns()));
        Recording {
            version: VERSION,
            folder: folder.into(),
            command,
            wall_ns,
            builds: total(Total::Builds),
            build_ns: total(Total::BuildNs),
            transfers: total(Total::Transfers),
            transfer_ns: total(Total::TransferNs),
            unlisted: total(Total::Unlisted),
            kernels,
        }
    }

    pub fn is_in(folder: &Path) -> bool {
        folder.join(FILE).is_file()
    }

    pub fn read(folder: &Path) -> Result<Recording> {
        let path = folder.join(FILE);
        let text = file::read(&path, LARGEST).map_err(|why| why.to_string());
        let read = text
            .and_then(|it| serde_json::from_str::<Recording>(&it).map_err(|why| why.to_string()));
        let why = match read {
            Ok(read) if read.version != VERSION => "a newer cltune has written it".into(),
            Ok(read)
                if read
                    .specs()
                    .all(|it| crate::text::c::is_identifier(&it.name.replace('-', "_"))) =>
            {
                return Ok(Recording { folder: folder.into(), ..read });
            }
            Ok(_) => "a spec's name in it is not valid".into(),
            Err(why) => why,
        };
        Err(ErrorKind::Argument.error(format!("cannot read {}: {why}", path.display())))
    }

    pub(super) fn save(&self) -> std::io::Result<()> {
        private::write(&self.folder.join(FILE), serde_json::to_string_pretty(self)?.as_bytes())
    }

    pub fn shapes(&self) -> impl Iterator<Item = &Shape> {
        self.kernels.iter().flat_map(|kernel| &kernel.shapes)
    }

    pub fn specs(&self) -> impl Iterator<Item = &SpecFile> {
        self.shapes().filter_map(|shape| shape.spec.as_ref())
    }

    pub fn path_of(&self, spec: &SpecFile) -> PathBuf {
        self.folder.join(format!("{}.toml", spec.name))
    }

    /// The device time: that of all kernels together.
    pub fn time_ns(&self) -> u64 {
        self.shapes().map(|shape| shape.time_ns).sum()
    }

    pub fn share(&self, time_ns: u64) -> f64 {
        time_ns as f64 / self.time_ns().max(1) as f64
    }

    /// The share of the device time that has specs.
    pub fn reproduced(&self) -> f64 {
        self.share(self.shapes().filter(|it| it.spec.is_some()).map(|it| it.time_ns).sum())
    }

    /// As it is typed.
    pub fn command_line(&self) -> String {
        Vec::from_iter(self.command.iter().map(|word| shell_quoted(word))).join(" ")
    }
}

impl Kernel {
    pub fn launches(&self) -> u64 {
        self.shapes.iter().map(|shape| shape.launches).sum()
    }

    pub fn time_ns(&self) -> u64 {
        self.shapes.iter().map(|shape| shape.time_ns).sum()
    }

    /// What kept its longest shape from a spec, or from being tuned.
    pub fn reason(&self) -> Option<&str> {
        self.shapes.first()?.reason.as_deref()
    }
}

impl Shape {
    /// The launches that were not timed count as the others' mean.
    fn of(row: Row<'_>) -> Shape {
        let (launches, timed) = (row.get(Field::Launches), row.get(Field::Timed).max(1));
        let time =
            u128::from(row.get(Field::Nanoseconds)) * u128::from(launches) / u128::from(timed);
        Shape {
            row: (row.get(Field::Id), row.get(Field::Varied)),
            global: row.global(),
            launches,
            time_ns: time.min(u128::from(u64::MAX >> 13)) as u64,
            spec: None,
            reason: row.commonest_reason().map(|reason| reason.text().into()),
        }
    }
}
