//! Whether the buffers that an application has bound share memory. No winner is checked with that.

use crate::opencl::memory::Location;
use crate::spec::plan::Buffer;

/// The names of two buffers that overlap, of which at least one is written.
pub(super) fn find(buffers: &[Buffer], locations: &[Option<Location>]) -> Option<[String; 2]> {
    let bound = || buffers.iter().zip(locations).filter_map(|(buffer, at)| Some((buffer, (*at)?)));
    bound().enumerate().find_map(|(index, (first, at))| {
        let (second, _) = bound().take(index).find(|(second, other)| {
            (first.role().is_output() || second.role().is_output())
                && at.allocation == other.allocation
                && at.offset < other.offset + second.bytes() as u64
                && other.offset < at.offset + first.bytes() as u64
        })?;
        Some([second.name().into(), first.name().into()])
    })
}
