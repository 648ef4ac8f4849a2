//! A plan's launches and their arguments.

use crate::spec::image::Sampler;
use crate::spec::scalar::Scalar;
use std::sync::Arc;

/// One launch of a kernel.
#[derive(Clone, Debug, PartialEq)]
pub struct Launch {
    pub(super) kernel: Arc<str>,
    pub(super) dimensions: usize,
    pub(super) global: [usize; 3],
    pub(super) local: Option<[usize; 3]>,
    pub(super) offset: [usize; 3],
    pub(super) args: Vec<Arg>,
    /// Its place among the plan's programs.
    pub(crate) program: usize,
    /// Its place among the spec's launches, or among those of the reference.
    pub(crate) origin: usize,
}

/// One argument of a launch.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Arg {
    /// An index into [`Plan::buffers`](super::Plan::buffers).
    Buffer(usize),
    /// A number.
    #[non_exhaustive]
    Scalar {
        /// Its name in the spec's `[args]`, if it is one that the application may replace.
        name: Option<Arc<str>>,
        /// The spec's value.
        value: Scalar,
    },
    /// So many bytes of local memory.
    Local(usize),
    /// A vector or a struct, by value.
    Composite(Composite),
    /// A sampler with these settings.
    Sampler(Sampler),
    /// A null pointer, in the place of a buffer.
    Null,
}

/// A vector or a struct with the spec's value.
#[derive(Clone, Debug, PartialEq)]
pub struct Composite {
    pub(super) name: Option<Arc<str>>,
    pub(super) bytes: Vec<u8>,
    pub(crate) numbers: Vec<Number>,
}

/// One of the numbers in a vector or a struct.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Number {
    /// In bytes.
    pub offset: usize,
    /// As `wind[0]` or `settings.rate`, if the application may replace it.
    pub name: Option<Arc<str>>,
    pub value: Scalar,
}

impl Composite {
    /// Its name in the spec's `[args]`, if it is one that the application may replace.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// Its bytes, ready for `clSetKernelArg`.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }
}

impl Arg {
    /// The numbers in it that an application may replace, with the spec's values.
    pub(crate) fn named_scalars(&self) -> impl Iterator<Item = (&Arc<str>, Scalar)> {
        let (own, numbers) = match self {
            Arg::Scalar { name: Some(name), value } => (Some((name, *value)), &[][..]),
            Arg::Composite(whole) => (None, &whole.numbers[..]),
            _ => (None, &[][..]),
        };
        own.into_iter().chain(numbers.iter().filter_map(|it| Some((it.name.as_ref()?, it.value))))
    }
}

impl Launch {
    /// The kernel function's name.
    pub fn kernel(&self) -> &str {
        &self.kernel
    }

    /// The number of work-items in each dimension.
    pub fn global(&self) -> &[usize] {
        &self.global[..self.dimensions]
    }

    /// The size of a work-group in each dimension, or `None` to leave it to the driver.
    pub fn local(&self) -> Option<&[usize]> {
        self.local.as_ref().map(|local| &local[..self.dimensions])
    }

    /// The first global ID in each dimension, or `None` if all are 0.
    pub fn offset(&self) -> Option<&[usize]> {
        (self.offset != [0; 3]).then(|| &self.offset[..self.dimensions])
    }

    pub(crate) fn group_size(&self) -> Option<u64> {
        self.local().map(product)
    }

    /// The arguments, in the kernel's order.
    pub fn args(&self) -> &[Arg] {
        &self.args
    }
}

pub(in crate::spec) fn product(extents: &[usize]) -> u64 {
    extents.iter().fold(1, |product, &extent| product.saturating_mul(extent as u64))
}
