//! Images and samplers, with the names that specs give OpenCL's constants.

use super::element::ElementType::{self, *};
use std::fmt;

/// Each with its `cl_mem_object_type`, and the number of its extents.
pub(crate) const KINDS: [(&str, u32, usize); 6] = [
    ("1d", 0x10F4, 1),
    ("1d_buffer", 0x10F6, 1),
    ("1d_array", 0x10F5, 2),
    ("2d", 0x10F1, 2),
    ("2d_array", 0x10F3, 3),
    ("3d", 0x10F2, 3),
];

/// Each with its `cl_channel_order`, and the number of channels that are stored.
pub(crate) const CHANNELS: [(&str, u32, usize); 19] = [
    ("r", 0x10B0, 1),
    ("a", 0x10B1, 1),
    ("rg", 0x10B2, 2),
    ("ra", 0x10B3, 2),
    ("rgb", 0x10B4, 3),
    ("rgba", 0x10B5, 4),
    ("bgra", 0x10B6, 4),
    ("argb", 0x10B7, 4),
    ("intensity", 0x10B8, 1),
    ("luminance", 0x10B9, 1),
    ("rx", 0x10BA, 2),
    ("rgx", 0x10BB, 3),
    ("rgbx", 0x10BC, 4),
    ("depth", 0x10BD, 1),
    ("srgb", 0x10BF, 3),
    ("srgbx", 0x10C0, 4),
    ("srgba", 0x10C1, 4),
    ("sbgra", 0x10C2, 4),
    ("abgr", 0x10C3, 4),
];

/// Each with its `cl_channel_type`, and the element that stores it.
pub(crate) const CHANNEL_TYPES: [(&str, u32, ElementType); 16] = [
    ("snorm8", 0x10D0, I8),
    ("snorm16", 0x10D1, I16),
    ("unorm8", 0x10D2, U8),
    ("unorm16", 0x10D3, U16),
    ("i8", 0x10D7, I8),
    ("i16", 0x10D8, I16),
    ("i32", 0x10D9, I32),
    ("u8", 0x10DA, U8),
    ("u16", 0x10DB, U16),
    ("u32", 0x10DC, U32),
    ("f16", 0x10DD, F16),
    ("f32", 0x10DE, F32),
    ("packed565", 0x10D4, U16),
    ("packed555", 0x10D5, U16),
    ("packed101010", 0x10D6, U32),
    ("packed101010_2", 0x10E0, U32),
];

pub(crate) const ADDRESSING: [(&str, u32); 5] = [
    ("none", 0x1130),
    ("clamp_to_edge", 0x1131),
    ("clamp", 0x1132),
    ("repeat", 0x1133),
    ("mirrored_repeat", 0x1134),
];

pub(crate) const FILTERS: [(&str, u32); 2] = [("nearest", 0x1140), ("linear", 0x1141)];

/// The kind, the format and the size of an image, as `clCreateImage` takes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Image {
    pub(crate) format: ImageFormat,
    /// 1 beyond those that its kind has.
    pub(crate) extents: [usize; 3],
}

/// Places in `KINDS`, `CHANNELS` and `CHANNEL_TYPES`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ImageFormat {
    pub kind: usize,
    pub channels: usize,
    pub channel_type: usize,
}

/// The arguments of `clCreateSampler`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sampler {
    /// Whether coordinates run from 0 to 1.
    pub normalized: bool,
    /// A `cl_addressing_mode`.
    pub addressing: u32,
    /// A `cl_filter_mode`.
    pub filter: u32,
}

impl Image {
    /// Its `cl_mem_object_type`.
    pub fn object_type(&self) -> u32 {
        KINDS[self.format.kind].1
    }

    /// Its `cl_channel_order`.
    pub fn channel_order(&self) -> u32 {
        CHANNELS[self.format.channels].1
    }

    /// Its `cl_channel_type`.
    pub fn channel_type(&self) -> u32 {
        CHANNEL_TYPES[self.format.channel_type].1
    }

    /// Its width, height and depth, as far as it has them. An array's last is the number of its images.
    pub fn size(&self) -> &[usize] {
        &self.extents[..KINDS[self.format.kind].2]
    }
}

impl ImageFormat {
    /// `None` if a code is one that a spec has no name for.
    #[cfg(feature = "opencl")]
    pub fn from_codes(object_type: u32, order: u32, channel_type: u32) -> Option<ImageFormat> {
        Some(ImageFormat {
            kind: KINDS.iter().position(|it| it.1 == object_type)?,
            channels: CHANNELS.iter().position(|it| it.1 == order)?,
            channel_type: CHANNEL_TYPES.iter().position(|it| it.1 == channel_type)?,
        })
    }

    pub fn kind_name(self) -> &'static str {
        KINDS[self.kind].0
    }

    /// "rgba unorm8".
    pub fn pixel_name(self) -> String {
        format!("{} {}", CHANNELS[self.channels].0, self.type_name())
    }

    fn type_name(self) -> &'static str {
        CHANNEL_TYPES[self.channel_type].0
    }

    pub fn element(self) -> ElementType {
        CHANNEL_TYPES[self.channel_type].2
    }

    pub fn is_packed(self) -> bool {
        self.type_name().starts_with("packed")
    }

    /// A packed pixel is one element.
    pub fn elements_per_pixel(self) -> usize {
        if self.is_packed() { 1 } else { CHANNELS[self.channels].2 }
    }

    /// Whether a kernel sees each stored integer as a fraction.
    #[cfg(feature = "tuner")]
    pub fn is_normalized(self) -> bool {
        self.type_name().contains("norm")
    }
}

impl fmt::Display for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let size = Vec::from_iter(self.size().iter().map(usize::to_string)).join(" x ");
        write!(f, "a {} image of {size} in {}", self.format.kind_name(), self.format.pixel_name())
    }
}

impl fmt::Display for Sampler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |table: &[(&'static str, u32)], code| {
            table.iter().find(|it| it.1 == code).map_or("unknown", |it| it.0)
        };
        let (addressing, filter) =
            (name(&ADDRESSING, self.addressing), name(&FILTERS, self.filter));
        let normalized = if self.normalized { ", normalized" } else { "" };
        write!(f, "a sampler ({addressing}, {filter}{normalized})")
    }
}
