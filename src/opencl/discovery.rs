//! Finds this machine's devices, and what the tuner needs to know of each.

use super::handle::DeviceHandle;
use crate::error::{ErrorKind, Result};
use crate::spec::device::{Device, integer};
use opencl3::device::{self as cl, get_device_data, get_device_ids};
use opencl3::error_codes::DLOPEN_RUNTIME_LOAD_FAILED;
use opencl3::platform::platform::get_platform_ids;

const INSTALL: &str = "install your GPU vendor's OpenCL driver, or PoCL to run on the CPU (Debian and Ubuntu: `sudo apt install pocl-opencl-icd`)";

/// opencl3 has no names for these two.
const TOPOLOGY_IS_PCIE_AMD: u64 = 1;
const PCI_DOMAIN_ID_NV: u32 = 0x400A;

/// Every device that answers. A broken platform is passed over, so that it hides no other.
pub(crate) fn all() -> Result<Vec<(DeviceHandle, Device)>> {
    let platforms = match get_platform_ids() {
        Err(DLOPEN_RUNTIME_LOAD_FAILED) => {
            return Err(ErrorKind::Device.error(format!("no OpenCL library was found; {INSTALL}")));
        }
        other => other.unwrap_or_default(),
    };
    let mut found: Vec<(DeviceHandle, Device)> = Vec::new();
    for raw in platforms
        .into_iter()
        .flat_map(|platform| get_device_ids(platform, cl::CL_DEVICE_TYPE_ALL).unwrap_or_default())
    {
        let handle = DeviceHandle(raw);
        // ocl-icd lists a platform twice when two of its files name one library.
        if found.iter().all(|(known, _)| *known != handle) {
            found.extend(handle.describe().map(|device| (handle, device)));
        }
    }
    if found.is_empty() {
        return Err(ErrorKind::Device.error(format!("no OpenCL device was found; {INSTALL}")));
    }
    Ok(found)
}

impl DeviceHandle {
    pub fn timer_resolution_ns(self) -> u64 {
        self.number(cl::CL_DEVICE_PROFILING_TIMER_RESOLUTION).unwrap_or(0)
    }

    pub fn has_dedicated_local_memory(self) -> bool {
        self.number(cl::CL_DEVICE_LOCAL_MEM_TYPE) == Some(cl::CL_LOCAL.into())
    }

    pub fn shares_host_memory(self) -> bool {
        self.number(cl::CL_DEVICE_HOST_UNIFIED_MEMORY).is_some_and(|is_so| is_so != 0)
    }

    /// Tells two cards of one model apart, where the driver can.
    pub fn uuid(self) -> Option<Vec<u8>> {
        let uuid = get_device_data(self.0, cl::CL_DEVICE_UUID_KHR).ok();
        uuid.filter(|uuid| uuid.iter().any(|&byte| byte != 0))
    }

    /// As `lspci -D` prints it. It tells cards apart where the driver has no UUID, as on ROCm.
    pub fn pci_address(self) -> Option<String> {
        let standard = || {
            let info = get_device_data(self.0, cl::CL_DEVICE_PCI_BUS_INFO_KHR).ok()?;
            info.chunks(4).map(integer).collect::<Option<Vec<_>>>()?.try_into().ok()
        };
        let amd = || {
            let topology = get_device_data(self.0, cl::CL_DEVICE_TOPOLOGY_AMD).ok()?;
            let (kind, [.., bus, device, function]) = topology.split_at_checked(4)? else {
                return None;
            };
            (integer(kind)? == TOPOLOGY_IS_PCIE_AMD)
                .then(|| [0, *bus, *device, *function].map(u64::from))
        };
        let nvidia = || {
            let bus = self.number(cl::CL_DEVICE_PCI_BUS_ID_NV)?;
            let slot = self.number(cl::CL_DEVICE_PCI_SLOT_ID_NV)?;
            Some([self.number(PCI_DOMAIN_ID_NV).unwrap_or(0), bus, slot >> 3, slot & 7])
        };
        let [domain, bus, device, function]: [u64; 4] = standard().or_else(amd).or_else(nvidia)?;
        Some(format!("{domain:04x}:{bus:02x}:{device:02x}.{function:x}"))
    }
}
