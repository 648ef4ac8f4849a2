//! Images and samplers on a device.

use super::handle::{Context, Memory, SamplerHandle};
use super::status::{Call, Called, Status};
use crate::spec::device::integer;
use crate::spec::image::{Image, ImageFormat, Sampler};
use opencl3::error_codes::{
    CL_IMAGE_FORMAT_NOT_SUPPORTED, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, CL_INVALID_IMAGE_SIZE,
    CL_INVALID_OPERATION,
};
use opencl3::memory as cl;
use opencl3::types::{cl_image_desc, cl_image_format};
use std::ptr::null_mut;

impl Memory {
    /// A device may have formats that kernels can only read.
    pub fn new_image(context: &Context, image: &Image, is_written: bool) -> Called<Memory> {
        let flags = if is_written { cl::CL_MEM_READ_WRITE } else { cl::CL_MEM_READ_ONLY };
        let ([width, second, third], kind) = (image.extents, image.object_type());
        let pixel = image.format.elements_per_pixel() * image.format.element().size();
        // The image keeps its buffer alive.
        let buffer = (kind == cl::CL_MEM_OBJECT_IMAGE1D_BUFFER)
            .then(|| Memory::new(context, width * pixel))
            .transpose()?;
        let (image_height, image_depth, image_array_size) = match kind {
            cl::CL_MEM_OBJECT_IMAGE1D_ARRAY => (0, 0, second),
            cl::CL_MEM_OBJECT_IMAGE2D => (second, 0, 0),
            cl::CL_MEM_OBJECT_IMAGE2D_ARRAY => (second, 0, third),
            cl::CL_MEM_OBJECT_IMAGE3D => (second, third, 0),
            _ => (0, 0, 0),
        };
        let description = cl_image_desc {
            image_type: kind,
            image_width: width,
            image_height,
            image_depth,
            image_array_size,
            image_row_pitch: 0,
            image_slice_pitch: 0,
            num_mip_levels: 0,
            num_samples: 0,
            buffer: buffer.as_ref().map_or(null_mut(), Memory::raw),
        };
        let format = cl_image_format {
            image_channel_order: image.channel_order(),
            image_channel_data_type: image.channel_type(),
        };
        // SAFETY: both descriptions outlive the call, and there is no host pointer.
        let raw =
            unsafe { cl::create_image(context.raw(), flags, &format, &description, null_mut()) };
        raw.map(Memory::own).called("clCreateImage").map_err(|status| Status {
            cause: why_refused(context, image, flags, status.code),
            ..status
        })
    }

    /// What it is, if it is an image of a format that a spec can name.
    pub fn image(&self) -> Called<Option<Image>> {
        let kind = self.number(cl::CL_MEM_TYPE)? as u32;
        if kind == cl::CL_MEM_OBJECT_BUFFER {
            return Ok(None);
        }
        let info = |code| cl::get_image_data(self.raw(), code).called("clGetImageInfo");
        let codes = info(cl::CL_IMAGE_FORMAT)?;
        let code = |place| codes.chunks(4).nth(place).and_then(integer).unwrap_or(0) as u32;
        let extent = |code| Called::Ok(integer(&info(code)?).unwrap_or(0).max(1) as usize);
        let (width, height) = (extent(cl::CL_IMAGE_WIDTH)?, extent(cl::CL_IMAGE_HEIGHT)?);
        let extents = match kind {
            cl::CL_MEM_OBJECT_IMAGE1D_ARRAY => [width, extent(cl::CL_IMAGE_ARRAY_SIZE)?, 1],
            cl::CL_MEM_OBJECT_IMAGE2D_ARRAY => [width, height, extent(cl::CL_IMAGE_ARRAY_SIZE)?],
            _ => [width, height, extent(cl::CL_IMAGE_DEPTH)?],
        };
        Ok(ImageFormat::from_codes(kind, code(0), code(1)).map(|format| Image { format, extents }))
    }

    pub fn is_buffer(&self) -> Called<bool> {
        Ok(self.number(cl::CL_MEM_TYPE)? == u64::from(cl::CL_MEM_OBJECT_BUFFER))
    }
}

fn why_refused(context: &Context, image: &Image, flags: u64, code: i32) -> Option<String> {
    let kind = image.object_type();
    let known = cl::get_supported_image_formats(context.raw(), flags, kind).unwrap_or_default();
    let formats = known.iter().filter_map(|it| {
        ImageFormat::from_codes(kind, it.image_channel_order, it.image_channel_data_type)
    });
    let (kind, names) =
        (image.format.kind_name(), Vec::from_iter(formats.map(ImageFormat::pixel_name)));
    match code {
        _ if names.is_empty() => Some(format!("the device has no {kind} images")),
        CL_IMAGE_FORMAT_NOT_SUPPORTED
        | CL_INVALID_IMAGE_FORMAT_DESCRIPTOR
        | CL_INVALID_OPERATION
            if !names.contains(&image.format.pixel_name()) =>
        {
            let (wanted, names) = (image.format.pixel_name(), names.join(", "));
            Some(format!("the device has no {kind} images in {wanted}, but only in {names}"))
        }
        // PoCL gives the second where no device can hold it.
        CL_INVALID_IMAGE_SIZE | CL_INVALID_OPERATION => {
            Some(format!("{image} is too large for the device"))
        }
        _ => None,
    }
}

impl SamplerHandle {
    pub(super) fn new(context: &Context, sampler: Sampler) -> Called<SamplerHandle> {
        let Sampler { normalized, addressing, filter } = sampler;
        cl3::sampler::create_sampler(context.raw(), normalized.into(), addressing, filter)
            .map(SamplerHandle::own)
            .called("clCreateSampler")
    }
}
