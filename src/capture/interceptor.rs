//! Puts the interceptor where a program can load it, and tells the program to.

use crate::error::{Error, ErrorKind, Result};
use crate::spec::device::Device;
use crate::spec::plan::Plan;
use crate::wire::counters::{self, Counters};
use crate::wire::launch::DeviceName;
use crate::wire::{self, Setup, Task, cache};
use crate::worker::os::{private, program};
use std::env;
use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::time::{Duration, SystemTime};
use tempfile::NamedTempFile;

/// Empty on a system for which it is not built.
const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/interceptor.so"));
/// Programs ask for it by either name.
const NAMES: [&str; 2] = ["libOpenCL.so.1", "libOpenCL.so"];
const LIBRARIES: &str = "interceptors";
const SETUPS: &str = "setups";
/// What was written this long ago is removed from the cache, and made again if it is needed.
const KEPT_FOR: Duration = Duration::from_secs(30 * 86_400);

pub(super) struct Interceptor {
    cache: PathBuf,
    /// It holds the library alone, since it goes on the library path.
    folder: PathBuf,
}

/// The file in which a program's processes count.
pub(super) struct CounterFile(NamedTempFile);

impl Interceptor {
    pub fn install() -> Result<Interceptor> {
        if LIBRARY.is_empty() {
            return Err(ErrorKind::Argument
                .error("programs are intercepted only on 64-bit Linux with glibc"));
        }
        let home = directories::BaseDirs::new().ok_or_else(|| {
            ErrorKind::Argument.error("there is no home folder for cltune's cache; set HOME")
        })?;
        let cache = home.cache_dir().join("cltune");
        let name = format!("{:016x}", counters::id(LIBRARY));
        let interceptor = Interceptor { folder: cache.join(LIBRARIES).join(name), cache };
        interceptor.unpack().map_err(|why| interceptor.unusable(why))?;
        Ok(interceptor)
    }

    fn unpack(&self) -> io::Result<()> {
        if self.cache.to_str().is_none_or(|path| path.contains([':', ';', '$'])) {
            return Err(io::Error::other("a library path cannot hold that name"));
        }
        private::make_folder(&self.cache)?;
        private::make_folder(&self.folder)?;
        let [library, alias] = NAMES.map(|name| self.folder.join(name));
        if fs::read(&library).ok().as_deref() != Some(LIBRARY) {
            private::write(&library, LIBRARY)?;
        }
        private::link(NAMES[0].as_ref(), &alias)
    }

    fn unusable(&self, why: io::Error) -> Error {
        let cache = self.cache.display();
        ErrorKind::Argument
            .error(format!("cannot use the cache {cache}: {why}; XDG_CACHE_HOME moves it"))
    }

    /// The variables with which a program loads the interceptor, and that finds its task.
    pub fn variables(
        &self,
        task: Task,
        counters: Option<&CounterFile>,
    ) -> Result<Vec<(&'static str, OsString)>> {
        // Under another cltune, the name leads to an interceptor.
        let loader = env::var_os(wire::LOADER).or_else(|| {
            program::locate(NAMES[0].as_ref(), c"clGetPlatformIDs").ok().map(Into::into)
        });
        let library = self.folder.join(NAMES[0]);
        // On a disk that allows no programs, a linked one would fail to start.
        program::locate(&library, c"clInitLayer").map_err(|why| self.unusable(why))?;
        let setup = self.save_setup(task).map_err(|why| self.unusable(why))?;
        let mut variables = vec![
            (wire::SETUP, setup.into()),
            (wire::COUNTERS, counters.map(|it| it.0.path().into()).unwrap_or_default()),
            self.first_in("OPENCL_LAYERS", library),
        ];
        // With no loader to stand in for, a program must not find one.
        if let Some(loader) = loader {
            variables.push((wire::LOADER, loader));
            variables.push(self.first_in("LD_LIBRARY_PATH", self.folder.clone()));
        }
        Ok(variables)
    }

    fn first_in(&self, variable: &'static str, own: PathBuf) -> (&'static str, OsString) {
        let given = env::var_os(variable).filter(|list| !list.is_empty());
        let others = given.iter().flat_map(env::split_paths);
        let others = others.filter(|it| !it.starts_with(self.cache.join(LIBRARIES)));
        (variable, env::join_paths([own].into_iter().chain(others)).unwrap_or_default())
    }

    /// It outlives this process, which may turn into the program.
    fn save_setup(&self, task: Task) -> io::Result<PathBuf> {
        let setup = wire::encode(&Setup { cache: self.cache.to_string_lossy().into(), task });
        let name = format!("{:032x}", wire::hash(&setup));
        if fs::read(self.setup_file(&name)).ok().as_ref() != Some(&setup) {
            self.keep_setup(&name, &setup)?;
        }
        Ok(self.setup_file(&name))
    }

    pub fn setup_file(&self, name: &str) -> PathBuf {
        self.cache.join(SETUPS).join(name)
    }

    pub fn keep_setup(&self, name: &str, content: &[u8]) -> io::Result<()> {
        self.forget_old_files();
        private::make_folder(&self.cache.join(SETUPS))?;
        private::write(&self.setup_file(name), content)
    }

    fn forget_old_files(&self) {
        let folders = [SETUPS, cache::VARIANTS].map(|name| fs::read_dir(self.cache.join(name)));
        for file in folders.into_iter().flatten().flatten().flatten() {
            let written = file.metadata().and_then(|about| about.modified());
            if written.is_ok_and(|time| time + KEPT_FOR < SystemTime::now()) {
                let _ = fs::remove_file(file.path());
            }
        }
    }

    /// So that the first `run` need not build it.
    pub fn keep_binary(&self, device: &Device, plan: &Plan, binary: &[u8]) -> io::Result<()> {
        let file =
            cache::variant(&self.cache, &device_name(device), plan.options(), &plan.source());
        private::make_folder(&self.cache.join(cache::VARIANTS))?;
        private::write(&file, &cache::sealed(binary))
    }
}

pub(super) fn device_name(device: &Device) -> DeviceName {
    let Device { name, platform, driver, compute_units, .. } = device.clone();
    DeviceName { name, platform, driver, compute_units }
}

impl CounterFile {
    /// It is written whole, and in memory if it can be, so that no full disk can fault a program that counts.
    pub fn new() -> Result<CounterFile> {
        let file = NamedTempFile::new_in("/dev/shm").or_else(|_| NamedTempFile::new());
        file.and_then(|mut file| {
            file.write_all(&vec![0; 8 * counters::WORDS]).map(|()| CounterFile(file))
        })
        .map_err(|why| ErrorKind::Argument.error(format!("cannot make a temporary file: {why}")))
    }

    pub fn read<T>(&self, read: impl FnOnce(Counters<'_>) -> T) -> T {
        let mut bytes = fs::read(self.0.path()).unwrap_or_default();
        bytes.resize(8 * counters::WORDS, 0);
        let words =
            bytes.as_chunks().0.iter().map(|&word| AtomicU64::new(u64::from_ne_bytes(word)));
        read(Counters(&Vec::from_iter(words)))
    }
}

pub(crate) fn cannot_start(command: &[OsString], why: &io::Error) -> Error {
    let program = Path::new(command.first().map_or("".as_ref(), OsString::as_os_str));
    let hint = match program.is_file() && program.components().count() == 1 {
        true => format!("; for the file of that name, write ./{}", program.display()),
        false => String::new(),
    };
    ErrorKind::Argument.error(format!("cannot start {}: {why}{hint}", program.display()))
}
