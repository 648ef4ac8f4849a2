//! What a device is, and what it can hold.

mod identity;

use super::expr::Value;
use crate::error::{ErrorKind, Result};
use serde::{Deserialize, Serialize};

/// A device's identity and limits, as its driver reports them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Device {
    pub(crate) id: String,
    pub(crate) id_scheme: u32,
    pub(crate) name: String,
    /// AMD reports the architecture as the name, and the product here.
    pub(crate) board: Option<String>,
    /// The number that older Adreno drivers leave out of the name, such as `640`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) model: Option<String>,
    pub(crate) vendor: String,
    pub(crate) platform: String,
    pub(crate) driver: String,
    #[serde(rename = "type")]
    pub(crate) kind: String,
    pub(crate) compute_units: u64,
    pub(crate) max_work_group_size: u64,
    pub(crate) max_work_item_sizes: [u64; 3],
    pub(crate) local_mem_size: u64,
    pub(crate) global_mem_size: u64,
    pub(crate) max_alloc_size: u64,
    pub(crate) cache_size: u64,
    pub(crate) cache_line_size: u64,
    pub(crate) float_vector_width: u64,
    pub(crate) has_f64: bool,
    /// Whether the last work-group along an axis may be smaller than the others.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) has_ragged_groups: bool,
}

/// The `cl_device_info` and `cl_platform_info` codes, from the OpenCL headers.
mod code {
    pub const PLATFORM_NAME: u32 = 0x0902;
    pub const TYPE: u32 = 0x1000;
    pub const COMPUTE_UNITS: u32 = 0x1002;
    pub const MAX_WORK_GROUP_SIZE: u32 = 0x1004;
    pub const MAX_WORK_ITEM_SIZES: u32 = 0x1005;
    pub const VECTOR_WIDTH_FLOAT: u32 = 0x100A;
    pub const VECTOR_WIDTH_DOUBLE: u32 = 0x100B;
    pub const MAX_ALLOC_SIZE: u32 = 0x1010;
    pub const CACHE_LINE_SIZE: u32 = 0x101D;
    pub const CACHE_SIZE: u32 = 0x101E;
    pub const GLOBAL_MEM_SIZE: u32 = 0x101F;
    pub const LOCAL_MEM_SIZE: u32 = 0x1023;
    pub const NAME: u32 = 0x102B;
    pub const VENDOR: u32 = 0x102C;
    pub const DRIVER: u32 = 0x102D;
    pub const VERSION: u32 = 0x102F;
    pub const DOUBLE_FP_CONFIG: u32 = 0x1032;
    pub const NON_UNIFORM_GROUPS: u32 = 0x1065;
    pub const BOARD_NAME_AMD: u32 = 0x4038;
}

type Fact = fn(&Device) -> Value;

/// What a spec's expressions can ask of the device.
pub(crate) const FACTS: [(&str, Fact); 12] = [
    ("device.type", |device| device.kind.as_str().into()),
    ("device.vendor", |device| device.vendor.as_str().into()),
    ("device.platform", |device| device.platform.as_str().into()),
    ("device.compute_units", |device| count(device.compute_units)),
    ("device.max_work_group_size", |device| count(device.max_work_group_size)),
    ("device.local_mem_size", |device| count(device.local_mem_size)),
    ("device.global_mem_size", |device| count(device.global_mem_size)),
    ("device.max_alloc_size", |device| count(device.max_alloc_size)),
    ("device.cache_size", |device| count(device.cache_size)),
    ("device.cache_line_size", |device| count(device.cache_line_size)),
    ("device.float_vector_width", |device| count(device.float_vector_width)),
    ("device.has_f64", |device| device.has_f64.into()),
];

fn count(number: u64) -> Value {
    Value::Int(number.try_into().unwrap_or(i64::MAX))
}

impl Device {
    /// The most work-items in a group of one dimension. A kernel's own limit may be lower.
    pub(crate) fn group_limit(&self) -> u64 {
        self.max_work_group_size.min(self.max_work_item_sizes[0]).max(1)
    }

    /// Describes a device through the application's own OpenCL binding.
    ///
    /// Each closure takes a query code and returns the raw bytes that `clGetDeviceInfo`, or
    /// `clGetPlatformInfo` on the device's platform, gives for it, or `None` if the call fails.
    ///
    /// # Errors
    /// If a query that OpenCL 1.2 requires is not answered.
    pub fn from_queries(
        device_info: impl Fn(u32) -> Option<Vec<u8>>,
        platform_info: impl Fn(u32) -> Option<Vec<u8>>,
    ) -> Result<Device> {
        let unanswered = |code| {
            ErrorKind::Device.error(format!("the driver does not answer the query {code:#06x}"))
        };
        let bytes = |code| device_info(code).ok_or_else(|| unanswered(code));
        let number = |code| integer(&bytes(code)?).ok_or_else(|| unanswered(code));
        let mut max_work_item_sizes = [1; 3];
        let reported = bytes(code::MAX_WORK_ITEM_SIZES)?;
        for (limit, size) in max_work_item_sizes.iter_mut().zip(reported.chunks(size_of::<usize>()))
        {
            *limit = integer(size).unwrap_or(1);
        }
        let platform =
            platform_info(code::PLATFORM_NAME).ok_or_else(|| unanswered(code::PLATFORM_NAME))?;
        let kind = number(code::TYPE)?;
        let kinds = [(4, "gpu"), (2, "cpu")];
        let name = string(&bytes(code::NAME)?);
        let version = string(&device_info(code::VERSION).unwrap_or_default());
        let mut device = Device {
            id: String::new(),
            id_scheme: identity::SCHEME,
            model: identity::model(&name, &version),
            name,
            board: device_info(code::BOARD_NAME_AMD)
                .map(|name| string(&name))
                .filter(|name| !name.is_empty()),
            vendor: string(&bytes(code::VENDOR)?),
            platform: string(&platform),
            driver: string(&bytes(code::DRIVER)?),
            kind: kinds
                .iter()
                .find(|(bit, _)| kind & bit != 0)
                .map_or("accelerator", |(_, name)| name)
                .into(),
            compute_units: number(code::COMPUTE_UNITS)?,
            max_work_group_size: number(code::MAX_WORK_GROUP_SIZE)?,
            max_work_item_sizes,
            local_mem_size: number(code::LOCAL_MEM_SIZE)?,
            global_mem_size: number(code::GLOBAL_MEM_SIZE)?,
            max_alloc_size: number(code::MAX_ALLOC_SIZE)?,
            cache_size: number(code::CACHE_SIZE).unwrap_or(0),
            cache_line_size: number(code::CACHE_LINE_SIZE).unwrap_or(0),
            float_vector_width: number(code::VECTOR_WIDTH_FLOAT).unwrap_or(1),
            // Apple's M1 and some Intel GPUs give a width of 1 without doubles, so it comes second.
            has_f64: number(code::DOUBLE_FP_CONFIG)
                .or_else(|_| number(code::VECTOR_WIDTH_DOUBLE))
                .is_ok_and(|answer| answer != 0),
            // OpenCL 2 requires them. OpenCL 3 made them optional, and added the query.
            has_ragged_groups: number(code::NON_UNIFORM_GROUPS)
                .map_or(version.starts_with("OpenCL 2."), |answer| answer != 0),
        };
        device.id = identity::id(&device);
        Ok(device)
    }

    /// Names the model under its platform. Two cards of one model share it, whatever their driver.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The name that the driver reports.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The driver's version.
    pub fn driver(&self) -> &str {
        &self.driver
    }

    #[cfg(feature = "opencl")]
    pub(crate) fn is_cpu(&self) -> bool {
        self.kind == "cpu"
    }

    pub(crate) fn is_similar_to(&self, other: &Device) -> bool {
        (&self.vendor, &self.platform, &self.kind) == (&other.vendor, &other.platform, &other.kind)
    }

    /// A plain GPU for tests that need no driver.
    #[cfg(any(test, feature = "internals"))]
    pub(crate) fn simulated(name: &str, driver: &str) -> Device {
        let mut device = Device {
            id: String::new(),
            id_scheme: identity::SCHEME,
            name: name.into(),
            board: None,
            model: None,
            vendor: "simulated".into(),
            platform: "simulated".into(),
            driver: driver.into(),
            kind: "gpu".into(),
            compute_units: 16,
            max_work_group_size: 1024,
            max_work_item_sizes: [1024, 1024, 64],
            local_mem_size: 48 << 10,
            global_mem_size: 8 << 30,
            max_alloc_size: 2 << 30,
            cache_size: 4 << 20,
            cache_line_size: 128,
            float_vector_width: 1,
            has_f64: true,
            has_ragged_groups: false,
        };
        device.id = identity::id(&device);
        device
    }
}

/// An unsigned integer of 4 or 8 bytes, as the `clGet*Info` calls return them.
pub(crate) fn integer(bytes: &[u8]) -> Option<u64> {
    let narrow = || bytes.try_into().ok().map(|bytes| u32::from_ne_bytes(bytes).into());
    bytes.try_into().ok().map(u64::from_ne_bytes).or_else(narrow)
}

/// A C string, as the `clGet*Info` calls return them. Some drivers pad theirs with spaces.
pub(crate) fn string(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or(bytes)).trim().into()
}
