//! The two keys by which results are found: a spec's hash, and a device's ID.

use crate::release::releases;
use cltune::Device;
use serde_json::Value;

const CL_PLATFORM_NAME: u32 = 0x0902;

#[test]
fn an_unchanged_spec_keeps_its_hash_in_every_encoding() {
    for release in releases() {
        for line in release.lines("hashes.txt") {
            let (hash, spec) = line.split_once(' ').unwrap();
            // Under another hash, the store has no winner to export.
            let exported = release.run(&format!("export {spec} -o -"));
            assert_eq!(exported.status, Some(0), "{spec}\n{}", exported.stderr);
            assert_eq!(exported.json()["hash"], hash, "{spec}");
        }
    }
}

#[test]
fn a_stored_devices_fields_still_give_its_id() {
    for release in releases() {
        let mut devices = release.json("tuning-profiles/sum.json")["devices"].take();
        devices.as_array_mut().unwrap().push(release.device.clone());
        for stored in devices.as_array().unwrap() {
            assert_eq!(as_reported(stored).id(), stored["id"]);
        }
    }
}

/// The device whose driver reports these stored fields.
pub fn as_reported(stored: &Value) -> Device {
    let text = |field: &str| Some([stored[field].as_str()?.as_bytes(), &[0]].concat());
    let uint = |value: &Value| Some((value.as_u64()? as u32).to_ne_bytes().to_vec());
    let ulong = |value: &Value| Some(value.as_u64()?.to_ne_bytes().to_vec());
    let size = |value: &Value| Some((value.as_u64()? as usize).to_ne_bytes().to_vec());
    let device_info = |query| {
        use opencl3::device::*;
        match query {
            CL_DEVICE_NAME => text("name"),
            CL_DEVICE_BOARD_NAME_AMD => text("board"),
            CL_DEVICE_VENDOR => text("vendor"),
            CL_DRIVER_VERSION => text("driver"),
            CL_DEVICE_TYPE if stored["type"] == "cpu" => ulong(&CL_DEVICE_TYPE_CPU.into()),
            CL_DEVICE_TYPE => ulong(&CL_DEVICE_TYPE_GPU.into()),
            CL_DEVICE_MAX_COMPUTE_UNITS => uint(&stored["compute_units"]),
            CL_DEVICE_MAX_WORK_GROUP_SIZE => size(&stored["max_work_group_size"]),
            CL_DEVICE_MAX_WORK_ITEM_SIZES => Some(
                stored["max_work_item_sizes"].as_array()?.iter().flat_map(size).flatten().collect(),
            ),
            CL_DEVICE_LOCAL_MEM_SIZE => ulong(&stored["local_mem_size"]),
            CL_DEVICE_GLOBAL_MEM_SIZE => ulong(&stored["global_mem_size"]),
            CL_DEVICE_MAX_MEM_ALLOC_SIZE => ulong(&stored["max_alloc_size"]),
            CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => ulong(&stored["cache_size"]),
            CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => uint(&stored["cache_line_size"]),
            CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT => uint(&stored["float_vector_width"]),
            CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE => {
                uint(&u8::from(stored["has_f64"] == true).into())
            }
            _ => None,
        }
    };
    let platform_info = |query| text("platform").filter(|_| query == CL_PLATFORM_NAME);
    Device::from_queries(device_info, platform_info).unwrap()
}
