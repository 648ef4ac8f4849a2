//! Building programs, and the kernel functions in them.

use super::handle::{Context, DeviceHandle, Function, Memory, Program, Raw, SamplerHandle};
use super::status::{Call, Called};
use crate::error::{ErrorKind, Result};
use crate::spec::device::{integer, string};
use opencl3::{kernel as cl, program as program_cl};
use std::ffi::CString;
use std::ptr::{null, null_mut};

/// Keeps the names and types of arguments, so that a spec can be checked against its kernels.
const ARG_INFO: &str = "-cl-kernel-arg-info";

/// One parameter in a kernel's signature.
pub(crate) struct Formal {
    pub name: String,
    pub type_name: String,
    pub kind: ArgKind,
    /// For an image.
    pub may_be_written: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ArgKind {
    Global,
    Constant,
    Local,
    /// A scalar, a vector or a struct.
    Value,
    Image,
    Sampler,
    /// A pipe or a device's queue.
    Unsupported,
}

impl Program {
    pub fn build(
        context: &Context,
        device: DeviceHandle,
        source: &str,
        options: &str,
    ) -> Result<Program> {
        let raw = program_cl::create_program_with_source(context.raw(), &[source]);
        raw.map(Program::own).called("clCreateProgramWithSource")?.compile(device, options)
    }

    /// `binary` must be one that this device's driver gave.
    pub(super) fn from_binary(
        context: &Context,
        device: DeviceHandle,
        binary: &[u8],
        options: &str,
    ) -> Result<Program> {
        // SAFETY: one live device, and one binary that the driver copies.
        let raw = unsafe {
            program_cl::create_program_with_binary(context.raw(), &[device.0], &[binary])
        };
        raw.map(Program::own).called("clCreateProgramWithBinary")?.compile(device, options)
    }

    /// Of the context's devices, only the one that it was built for has any.
    pub fn binary(&self) -> Option<Vec<u8>> {
        let binaries =
            program_cl::get_program_info(self.raw(), program_cl::CL_PROGRAM_BINARIES).ok()?;
        Vec::<Vec<u8>>::from(binaries).into_iter().find(|binary| !binary.is_empty())
    }

    fn compile(self, device: DeviceHandle, options: &str) -> Result<Program> {
        let options = CString::new(format!("{ARG_INFO} {options}"))
            .map_err(|_| ErrorKind::Build.error("a build option holds a NUL"))?;
        let Err(status) =
            program_cl::build_program(self.raw(), &[device.0], &options, None, null_mut())
                .called("clBuildProgram")
        else {
            return Ok(self);
        };
        let log = program_cl::get_program_build_data(
            self.raw(),
            device.0,
            program_cl::CL_PROGRAM_BUILD_LOG,
        );
        let log = string(&log.unwrap_or_default());
        Err(ErrorKind::Build.error(if log.is_empty() { status.to_string() } else { log }))
    }

    pub fn kernel_names(&self) -> Vec<String> {
        let names = program_cl::get_program_data(self.raw(), program_cl::CL_PROGRAM_KERNEL_NAMES)
            .unwrap_or_default();
        string(&names).split_terminator(';').map(String::from).collect()
    }

    pub fn function(&self, name: &str) -> Called<Function> {
        cl::create_kernel(self.raw(), &CString::new(name).unwrap_or_default())
            .map(Function::own)
            .called("clCreateKernel")
    }
}

impl Function {
    /// # Safety
    /// The kernel must take a scalar there: a driver may follow the bytes as a handle.
    pub unsafe fn set_scalar(&mut self, index: usize, bytes: &[u8]) -> Called<()> {
        // SAFETY: the caller's promise; the driver copies the bytes.
        unsafe { cl::set_kernel_arg(self.raw(), index as u32, bytes.len(), bytes.as_ptr().cast()) }
            .called("clSetKernelArg")
    }

    pub fn set_buffer(&mut self, index: usize, memory: &Memory) -> Called<()> {
        self.set_handle(index, memory.raw())
    }

    pub(super) fn set_sampler(&mut self, index: usize, sampler: &SamplerHandle) -> Called<()> {
        self.set_handle(index, sampler.raw())
    }

    pub(super) fn set_null(&mut self, index: usize) -> Called<()> {
        self.set_handle(index, null_mut())
    }

    fn set_handle(&mut self, index: usize, raw: Raw) -> Called<()> {
        // SAFETY: the driver copies one handle, which is live or null.
        unsafe {
            cl::set_kernel_arg(self.raw(), index as u32, size_of::<Raw>(), (&raw const raw).cast())
        }
        .called("clSetKernelArg")
    }

    pub fn set_local(&mut self, index: usize, bytes: usize) -> Called<()> {
        // SAFETY: a local argument has a size and no value.
        unsafe { cl::set_kernel_arg(self.raw(), index as u32, bytes, null()) }
            .called("clSetKernelArg")
    }

    pub fn arity(&self) -> Called<usize> {
        let count =
            cl::get_kernel_data(self.raw(), cl::CL_KERNEL_NUM_ARGS).called("clGetKernelInfo")?;
        Ok(integer(&count).unwrap_or(0) as usize)
    }

    /// `None` where the driver keeps no such record, as for a program loaded from a binary.
    pub fn formal(&self, index: usize) -> Option<Formal> {
        let info = |code| cl::get_kernel_arg_data(self.raw(), index as u32, code).ok();
        let type_name = string(&info(cl::CL_KERNEL_ARG_TYPE_NAME)?);
        // Only images and pipes have an access qualifier, which a typedef does not hide.
        let access = info(cl::CL_KERNEL_ARG_ACCESS_QUALIFIER).and_then(|bytes| integer(&bytes));
        let has_access = (cl::CL_KERNEL_ARG_ACCESS_READ_ONLY..=cl::CL_KERNEL_ARG_ACCESS_READ_WRITE)
            .contains(&(access.unwrap_or(0) as u32));
        let qualifiers = info(cl::CL_KERNEL_ARG_TYPE_QUALIFIER).and_then(|bytes| integer(&bytes));
        let is_pipe = qualifiers.unwrap_or(0) & u64::from(cl::CL_KERNEL_ARG_TYPE_PIPE) != 0;
        let kind = match integer(&info(cl::CL_KERNEL_ARG_ADDRESS_QUALIFIER)?)? as u32 {
            _ if type_name == "sampler_t" => ArgKind::Sampler,
            _ if type_name == "queue_t" || is_pipe => ArgKind::Unsupported,
            cl::CL_KERNEL_ARG_ADDRESS_LOCAL => ArgKind::Local,
            cl::CL_KERNEL_ARG_ADDRESS_PRIVATE => ArgKind::Value,
            cl::CL_KERNEL_ARG_ADDRESS_CONSTANT => ArgKind::Constant,
            _ if has_access && !type_name.contains('*') => ArgKind::Image,
            _ => ArgKind::Global,
        };
        let may_be_written = access != Some(cl::CL_KERNEL_ARG_ACCESS_READ_ONLY.into());
        Some(Formal {
            name: string(&info(cl::CL_KERNEL_ARG_NAME)?),
            type_name,
            kind,
            may_be_written,
        })
    }

    /// The size that its `reqd_work_group_size` attribute states, if it has one.
    pub fn required_group(&self, device: DeviceHandle) -> Option<Vec<u64>> {
        let code = cl::CL_KERNEL_COMPILE_WORK_GROUP_SIZE;
        let bytes = cl::get_kernel_work_group_data(self.raw(), device.0, code).ok()?;
        bytes
            .chunks(size_of::<usize>())
            .map(|size| integer(size).filter(|&size| size > 0))
            .collect()
    }

    /// Work-groups of another size leave lanes idle. It is 1 where the driver does not say.
    #[cfg(feature = "tuner")]
    pub fn preferred_multiple(&self, device: DeviceHandle) -> u64 {
        let code = cl::CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE;
        let bytes = cl::get_kernel_work_group_data(self.raw(), device.0, code).unwrap_or_default();
        integer(&bytes).unwrap_or(1).max(1)
    }

    /// The most work-items in a group, if the driver says. NVIDIA says 256, and runs more.
    pub fn largest_group(&self, device: DeviceHandle) -> Option<u64> {
        let code = cl::CL_KERNEL_WORK_GROUP_SIZE;
        integer(&cl::get_kernel_work_group_data(self.raw(), device.0, code).ok()?)
            .filter(|&limit| limit > 0)
    }

    /// Its own arrays and the local arguments that are set.
    pub fn local_memory(&self, device: DeviceHandle) -> Called<u64> {
        let bytes =
            cl::get_kernel_work_group_data(self.raw(), device.0, cl::CL_KERNEL_LOCAL_MEM_SIZE);
        Ok(integer(&bytes.called("clGetKernelWorkGroupInfo")?).unwrap_or(0))
    }
}
