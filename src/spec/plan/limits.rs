//! Whether a plan fits a device, as far as that can be told without building it.

use super::{Arg, Plan};
use crate::spec::device::Device;
use crate::spec::element::ElementType;

impl Plan {
    /// Says which of the device's limits the plan exceeds, if any.
    pub(crate) fn check_limits(&self, device: &Device) -> Result<(), String> {
        let within = |what: &str, needed: u64, limit: u64| match needed <= limit {
            true => Ok(()),
            false => Err(format!("needs {needed} {what}, and the device's limit is {limit}")),
        };
        let mut total = 0u64;
        for buffer in &self.buffers {
            if buffer.holds(ElementType::F64) && !device.has_f64 {
                return Err(format!("`{}` is f64, which the device does not support", buffer.name));
            }
            within("bytes in one buffer", buffer.bytes() as u64, device.max_alloc_size)
                .map_err(|why| format!("`{}` {why}", buffer.name))?;
            total = total.saturating_add(buffer.bytes() as u64);
        }
        within("bytes of memory", total, device.global_mem_size)
            .map_err(|why| format!("the problem {why}"))?;
        self.launches().try_for_each(|launch| {
            let group = launch.local.unwrap_or([1; 3]).map(|extent| extent as u64);
            let local_bytes = launch.args.iter().fold(0u64, |sum, arg| match arg {
                Arg::Local(bytes) => sum.saturating_add(*bytes as u64),
                _ => sum,
            });
            within(
                "work-items in a group",
                launch.group_size().unwrap_or(1),
                device.max_work_group_size,
            )
            .and_then(|()| {
                (0..3).try_for_each(|axis| {
                    within(
                        "work-items along one axis of a group",
                        group[axis],
                        device.max_work_item_sizes[axis],
                    )
                })
            })
            .and_then(|()| within("bytes of local memory", local_bytes, device.local_mem_size))
            .map_err(|why| format!("`{}` {why}", launch.kernel))
        })
    }
}
