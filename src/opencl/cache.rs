//! Built programs on disk. The cache only ever saves time: any fault in it means a fresh build.

use super::handle::{Context, DeviceHandle, Program};
use crate::error::Result;
use crate::spec::device::Device;
use crate::spec::digest::Digest;
use crate::text::replace::replace;
use std::path::{Path, PathBuf};

/// The place of one program, for one device and driver.
pub(crate) struct Slot<'a> {
    path: PathBuf,
    key: String,
    source: &'a str,
    options: &'a str,
}

impl<'a> Slot<'a> {
    pub fn new(folder: &Path, device: &Device, source: &'a str, options: &'a str) -> Slot<'a> {
        // The raw name holds the versions of some drivers' compilers, which the ID leaves out.
        let key = Digest::default()
            .text(&device.id)
            .text(&device.name)
            .text(&device.driver)
            .text(options)
            .text(source)
            .hex();
        Slot { path: folder.join(format!("{key}.bin")), key, source, options }
    }

    pub fn load_or_build(&self, context: &Context, device: DeviceHandle) -> Result<Program> {
        if let Some(program) = self.load(context, device) {
            return Ok(program);
        }
        let program = Program::build(context, device, self.source, self.options)?;
        self.save(&program);
        Ok(program)
    }

    pub fn load(&self, context: &Context, device: DeviceHandle) -> Option<Program> {
        let file = std::fs::read(&self.path).ok()?;
        let (seal, binary) = file.split_at_checked(self.key.len())?;
        // Drivers trust a binary, and may crash on a damaged one.
        (seal == self.seal(binary).as_bytes())
            .then(|| Program::from_binary(context, device, binary, self.options).ok())?
    }

    /// Readers see the whole file or none of it.
    pub fn save(&self, program: &Program) -> Option<()> {
        let binary = program.binary()?;
        std::fs::create_dir_all(self.path.parent()?).ok()?;
        replace(&self.path, &[self.seal(&binary).as_bytes(), &binary].concat()).ok()
    }

    /// As long as the key. It covers the key too, so that a file under another's name is refused.
    fn seal(&self, binary: &[u8]) -> String {
        Digest::default().text(&self.key).bytes(binary).hex()
    }
}
