//! A launch as the interceptor records it, and the files that hold it.

use super::codec::{encode, hash};
use std::path::{Path, PathBuf};

wire! {
    /// All that a program was built from, wherever its headers were.
    pub struct Source {
        /// The program's own text, and then its headers. They include each other as [`header_name`]s.
        pub files: Vec<Vec<u8>>,
        /// Without `-I`.
        pub options: String,
    }
}

wire! {
    /// As the driver names it.
    pub struct DeviceName {
        pub name: String,
        pub platform: String,
        pub driver: String,
        pub compute_units: u64,
    }
}

wire! {
    pub struct Launch {
        pub source: Source,
        pub kernel: String,
        pub device: DeviceName,
        pub global: Vec<usize>,
        /// Empty if the driver chooses.
        pub local: Vec<usize>,
        /// Empty if all are 0.
        pub offset: Vec<usize>,
        pub args: Vec<Arg>,
    }
}

wire! {
    pub enum Arg {
        /// A null pointer may be given as one too.
        Value { bytes: Vec<u8> },
        /// Local memory, or a null pointer.
        Absent { size: usize },
        Buffer { bytes: usize },
        Image { kind: u32, order: u32, channel_type: u32, extents: Vec<usize> },
        /// The buffer or the image of an earlier argument.
        Same { first: usize },
        Sampler { normalized: bool, addressing: u32, filter: u32 },
    }
}

impl Source {
    /// Recorded specs hold it, so it must stay the same for the same source.
    pub fn key(&self) -> String {
        format!("{:032x}", hash(&encode(self)))
    }
}

impl DeviceName {
    /// Whatever the driver's version.
    pub fn is_model_of(&self, other: &DeviceName) -> bool {
        self.compute_units == other.compute_units
            && self.name == other.name
            && self.platform == other.platform
    }
}

pub fn header_name(place: usize) -> String {
    format!("header_{place}.h")
}

/// The folder with one launch of a shape.
pub struct LaunchFolder(pub PathBuf);

impl LaunchFolder {
    pub fn new(recording: &Path, shape: u64) -> LaunchFolder {
        LaunchFolder(recording.join(format!("{shape:016x}")))
    }

    /// It is written last.
    pub fn launch(&self) -> PathBuf {
        self.0.join("launch")
    }

    pub fn before(&self, arg: usize) -> PathBuf {
        self.0.join(format!("{arg}.before"))
    }

    /// There is one only if the launch changed that argument.
    pub fn after(&self, arg: usize) -> PathBuf {
        self.0.join(format!("{arg}.after"))
    }
}
