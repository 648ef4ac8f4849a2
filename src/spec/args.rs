//! A spec's arguments: its buffers with their content and their checks, and the values that it passes.

use super::Formula;
use super::image::{ImageFormat, Sampler};
use super::layout::TypeRef;
use super::plan::Role;
use std::sync::Arc;

/// A buffer or an image.
#[derive(Debug)]
pub(crate) struct BufferSpec {
    pub name: Arc<str>,
    pub element: TypeRef,
    /// A buffer's length, or an image's extents.
    pub shape: Vec<Formula>,
    pub image: Option<ImageFormat>,
    pub role: Role,
    pub init: Init,
    pub expect: Option<Init>,
    pub check: Check,
}

/// How an output is compared with the right answer.
#[derive(Debug)]
pub(crate) struct Check {
    pub is_on: bool,
    pub rtol: Option<f64>,
    pub atol: Option<f64>,
    pub allow_nan: bool,
    pub any_order: bool,
    pub total: Option<Total>,
    /// How many totals there are. Element `i` is part of total `i % columns`.
    pub columns: Option<Formula>,
    pub norm: Option<Norm>,
}

/// All that the user wants of an output, whichever of its elements hold the parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Total {
    Sum,
    Min,
    Max,
}

/// The measure of a whole output's error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Norm {
    L1,
    L2,
    Max,
}

/// What a buffer holds at the start, or is expected to at the end.
#[derive(Debug)]
pub(crate) enum Init {
    Random,
    Zeros,
    /// With a seed, the values do not depend on the buffer's name.
    Uniform(Box<[Formula; 2]>, Option<i64>),
    /// The mean and the standard deviation, and a seed as above.
    Normal(Box<[Formula; 2]>, Option<i64>),
    Expr(Box<Formula>),
    File(DataFile),
    /// One for each field of a struct.
    Fields(Vec<Init>),
}

#[derive(Debug)]
pub(crate) struct DataFile {
    pub path: String,
    /// Bare little-endian elements, and not a NumPy file.
    pub is_raw: bool,
    /// Which array of a `.npz` file.
    pub key: Option<String>,
}

/// A number that an application may replace. It may be part of a vector or a struct.
#[derive(Debug)]
pub(crate) struct ScalarSpec {
    pub name: Arc<str>,
    pub element: TypeRef,
    pub value: Formula,
}

#[derive(Clone, Debug)]
pub(crate) enum ArgSpec {
    Buffer(usize),
    Scalar(usize),
    Computed(TypeRef, Formula),
    Composite(Arc<CompositeSpec>),
    Local(Formula),
    Sampler(Sampler),
    Null,
}

/// A vector or a struct that is passed by value.
#[derive(Debug)]
pub(crate) struct CompositeSpec {
    pub name: Option<Arc<str>>,
    pub ty: TypeRef,
    /// For each field of its layout, a `Scalar` or a `Computed` for each number. There are as many as
    /// the widest of the spec's types need.
    pub fields: Vec<Vec<ArgSpec>>,
}

impl Init {
    /// Itself, or that of each field.
    #[cfg(feature = "tuner")]
    pub fn each(&self) -> &[Init] {
        if let Init::Fields(each) = self { each } else { std::slice::from_ref(self) }
    }
}

impl Total {
    pub fn name(self) -> &'static str {
        match self {
            Total::Sum => "sum",
            Total::Min => "min",
            Total::Max => "max",
        }
    }
}

impl Norm {
    pub fn name(self) -> &'static str {
        match self {
            Norm::L1 => "l1",
            Norm::L2 => "l2",
            Norm::Max => "max",
        }
    }
}
