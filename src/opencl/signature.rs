//! Compares a launch's arguments with its kernel's signature.
//!
//! An argument that cannot be passed is an error. One that the kernel reads as another type is only
//! a doubt, since kernels do that on purpose, as for an atomic on a float.

use super::handle::{DeviceHandle, Function, Program};
use super::program::{ArgKind, Formal};
use super::status::Status;
use crate::spec::device::Device;
use crate::spec::element::ElementType;
use crate::spec::number_type::NumberType;
use crate::spec::plan::{Arg, Buffer, Composite, Form, Launch, Plan, Role};
use crate::text::suggest;
use opencl3::device::CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE;

/// What does not fit, and where it stands in the spec.
#[derive(Debug)]
#[cfg_attr(not(feature = "tuner"), expect(dead_code, reason = "only the tuner shows the place"))]
pub(crate) struct Mismatch {
    pub launch: usize,
    pub arg: Option<usize>,
    pub message: String,
    pub hint: Option<String>,
}

/// Why a plan cannot run with a program.
#[derive(Debug, thiserror::Error)]
pub(crate) enum BindError {
    /// The spec's launch does not fit the kernel's signature.
    #[error("{}", .0.message)]
    Signature(Mismatch),
    #[error("{0}")]
    OverLimit(String),
    #[error(transparent)]
    Driver(#[from] Status),
}

/// Checks the launches of one plan.
pub(super) struct Checker<'a> {
    pub plan: &'a Plan,
    pub handle: DeviceHandle,
    pub device: &'a Device,
    pub doubts: Vec<Mismatch>,
}

enum Fit {
    Good,
    /// With a hint.
    Doubtful(&'static str),
    Impossible(Option<&'static str>),
}

impl Checker<'_> {
    /// The launch's kernel, if its signature takes the launch's arguments.
    pub fn function(&mut self, program: &Program, launch: &Launch) -> Result<Function, BindError> {
        let function = with_arity_of(program, launch)?;
        for (index, arg) in launch.args().iter().enumerate() {
            let Some(formal) = function.formal(index) else { continue };
            let described = |hint: Option<&str>| Mismatch {
                launch: launch.origin,
                arg: Some(index),
                message: self.describe(launch, &formal, arg),
                hint: hint.map(String::from),
            };
            match self.fit(&formal, arg) {
                Fit::Good => {}
                Fit::Doubtful(hint) => self.doubts.push(described(Some(hint))),
                Fit::Impossible(hint) => return Err(BindError::Signature(described(hint))),
            }
            if let (ArgKind::Constant, Arg::Buffer(buffer)) = (formal.kind, arg) {
                self.check_constant(launch, index, &self.plan.buffers()[*buffer])?;
            }
        }
        Ok(function)
    }

    fn fit(&self, formal: &Formal, arg: &Arg) -> Fit {
        let buffer = |index: &usize| &self.plan.buffers()[*index];
        match (formal.kind, arg) {
            (ArgKind::Global | ArgKind::Constant, Arg::Buffer(index)) => match buffer(index).form {
                Form::Image(_) => Fit::Impossible(None),
                _ => buffer_fit(&formal.type_name, buffer(index).element()),
            },
            (ArgKind::Image, Arg::Buffer(index)) => image_fit(formal, buffer(index)),
            (ArgKind::Value, Arg::Scalar { value, .. }) => {
                scalar_fit(&formal.type_name, value.element())
            }
            (ArgKind::Value, Arg::Composite(whole)) => composite_fit(&formal.type_name, whole),
            (ArgKind::Global | ArgKind::Constant, Arg::Null)
            | (ArgKind::Local, Arg::Local(_))
            | (ArgKind::Sampler, Arg::Sampler(_)) => Fit::Good,
            // A typedef hides a sampler.
            (ArgKind::Value, Arg::Sampler(_)) if number_type(&formal.type_name).is_none() => {
                Fit::Good
            }
            (ArgKind::Sampler, _) => {
                Fit::Impossible(Some("put a sampler into [args], as { type = \"sampler\" }"))
            }
            (ArgKind::Unsupported, _) => Fit::Impossible(Some(
                "cltune cannot tune a kernel that uses pipes or enqueues others",
            )),
            _ => Fit::Impossible(None),
        }
    }

    fn describe(&self, launch: &Launch, formal: &Formal, arg: &Arg) -> String {
        let takes = match formal.kind {
            ArgKind::Global | ArgKind::Constant => "a buffer",
            ArgKind::Local => "local memory",
            ArgKind::Value if matches!(number_type(&formal.type_name), Some((_, 2..))) => {
                "a vector"
            }
            ArgKind::Value => "a scalar",
            ArgKind::Image => "an image",
            ArgKind::Sampler => "a sampler",
            ArgKind::Unsupported => "a pipe or a queue",
        };
        let given = match arg {
            Arg::Buffer(index) => {
                let buffer = &self.plan.buffers()[*index];
                match &buffer.form {
                    Form::Image(image) => format!("`{}`, {image}", buffer.name()),
                    Form::Records(_) if buffer.element() == ElementType::U8 => {
                        format!("`{}`, a buffer of structs", buffer.name())
                    }
                    _ => format!("`{}`, a buffer of {}", buffer.name(), buffer.element()),
                }
            }
            Arg::Local(_) => "local memory".into(),
            Arg::Scalar { value, .. } => format!("a scalar of type {}", value.element()),
            Arg::Composite(whole) => {
                format!("a vector or a struct of {} bytes", whole.as_bytes().len())
            }
            Arg::Sampler(_) => "a sampler".into(),
            Arg::Null => "a null pointer".into(),
        };
        let (kernel, Formal { type_name, name, .. }) = (launch.kernel(), formal);
        format!("`{kernel}` takes {takes} as `{type_name} {name}`, but the launch gives {given}")
    }

    fn check_constant(
        &mut self,
        launch: &Launch,
        index: usize,
        buffer: &Buffer,
    ) -> Result<(), BindError> {
        let limit = self.handle.number(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE);
        let Some(limit) = limit.filter(|&limit| buffer.bytes() as u64 > limit) else {
            return Ok(());
        };
        let message = format!(
            "`{}` takes `{}` as `constant`, which needs {} bytes, and the device's limit is {limit}",
            launch.kernel(),
            buffer.name(),
            buffer.bytes()
        );
        // A CPU keeps constants in ordinary memory: PoCL states a limit, and runs any size.
        if !self.device.is_cpu() {
            return Err(BindError::OverLimit(message));
        }
        let hint = Some("a CPU may run it all the same; `global const` has no such limit".into());
        self.doubts.push(Mismatch { launch: launch.origin, arg: Some(index), message, hint });
        Ok(())
    }
}

/// The launch's kernel, if it takes as many arguments as the launch gives.
fn with_arity_of(program: &Program, launch: &Launch) -> Result<Function, BindError> {
    let kernel = launch.kernel();
    let mismatch = |message, hint| {
        BindError::Signature(Mismatch { launch: launch.origin, arg: None, message, hint })
    };
    let function = program.function(kernel).map_err(|status| match program.kernel_names() {
        names if names.iter().any(|name| name == kernel) => status.into(),
        names => mismatch(
            format!("the program has no kernel `{kernel}`"),
            Some(suggest::hint(kernel, names.iter().map(String::as_str))),
        ),
    })?;
    let (takes, given) = (function.arity()?, launch.args().len());
    if takes == given {
        return Ok(function);
    }
    let formals: Option<Vec<String>> = (0..takes)
        .map(|index| {
            function.formal(index).map(|formal| format!("{} {}", formal.type_name, formal.name))
        })
        .collect();
    let hint = formals.map(|formals| format!("the kernel is {kernel}({})", formals.join(", ")));
    Err(mismatch(format!("`{kernel}` takes {takes} arguments, but the launch gives {given}"), hint))
}

fn buffer_fit(pointer: &str, given: ElementType) -> Fit {
    let pointee = pointer.trim_end_matches(['*', ' ']).trim_start_matches("atomic_");
    match number_type(pointee) {
        // Bytes stand for anything, and without `cl_khr_fp16` halves are kept as `ushort`.
        Some((taken, _)) if taken.size() == 1 || given.size() == 1 => Fit::Good,
        Some((taken, _)) if taken.size() == 2 && given.size() == 2 => Fit::Good,
        Some((taken, _)) if !is_alike(taken, given) => Fit::Doubtful(
            "its data is made and compared as the spec's type, so correct that unless the kernel means to reinterpret it",
        ),
        _ => Fit::Good,
    }
}

fn scalar_fit(type_name: &str, given: ElementType) -> Fit {
    match number_type(type_name) {
        Some((taken, 1)) if !is_alike(taken, given) => Fit::Impossible(None),
        Some((taken, lanes @ 2..)) if taken.size() * lanes.next_power_of_two() == given.size() => {
            Fit::Doubtful("the scalar's bytes are split among the vector's lanes")
        }
        Some((_, 2..)) => {
            Fit::Impossible(Some("give a vector as in { type = \"f32x4\", value = [1, 2, 3, 4] }"))
        }
        _ => Fit::Good,
    }
}

fn composite_fit(type_name: &str, given: &Composite) -> Fit {
    let Some((taken, lanes)) = number_type(type_name) else { return Fit::Good };
    let is_same_size = taken.size() * lanes.next_power_of_two() == given.as_bytes().len();
    match is_same_size && given.numbers.iter().all(|it| is_alike(taken, it.value.element())) {
        true => Fit::Good,
        false => Fit::Impossible(Some("its type or its number of lanes is not the kernel's")),
    }
}

fn image_fit(formal: &Formal, given: &Buffer) -> Fit {
    let Some(image) = given.image() else {
        return Fit::Impossible(Some(
            "give it `image = \"2d\"` and a `shape` in place of its `len`",
        ));
    };
    // A typedef hides the kind.
    let kind = formal.type_name.strip_prefix("image").and_then(|rest| rest.strip_suffix("_t"));
    let is_other_kind = kind.is_some_and(|kind| {
        kind.starts_with(['1', '2', '3'])
            && kind.trim_end_matches("_depth") != image.format.kind_name()
    });
    match given.role() {
        _ if is_other_kind => Fit::Impossible(Some("correct its `image`")),
        Role::In if formal.may_be_written => {
            Fit::Impossible(Some("the kernel may write it, so its role cannot be \"in\""))
        }
        _ => Fit::Good,
    }
}

/// Signedness does not change the bytes.
fn is_alike(a: ElementType, b: ElementType) -> bool {
    (a.size(), a.is_float()) == (b.size(), b.is_float())
}

/// The element and the lanes of a scalar or vector type. `None` for a struct, and for most typedefs.
fn number_type(name: &str) -> Option<(ElementType, usize)> {
    let number = NumberType::from_c(name).or_else(|| ElementType::parse(name).map(Into::into))?;
    Some((number.element, number.lanes.into()))
}
