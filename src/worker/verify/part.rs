//! The numbers of a buffer that are made and compared together: all of them, or one field of its structs.

use crate::spec::layout::{Field, path};
use crate::spec::plan::{Buffer, Form};
use crate::spec::problem::Problem;
use crate::spec::{BufferSpec, Init, Spec, TypeRef};

#[derive(Clone)]
pub(crate) struct Part {
    /// Its numbers side by side, under a name such as `bodies.mass`.
    pub numbers: Buffer,
    pub ty: TypeRef,
    pub whole: Buffer,
    /// Its place among the fields of the whole, if that has any.
    pub place: usize,
    /// How many numbers make one of its vectors.
    pub lanes: usize,
    /// How many of its numbers each vector, struct or pixel of the whole holds.
    pub width: usize,
}

impl Part {
    pub fn all(spec: &Spec, problem: &Problem, own: &BufferSpec, whole: &Buffer) -> Vec<Part> {
        let lanes = |ty| spec.number_type(ty, problem).map_or(1, |it| usize::from(it.lanes));
        let Form::Records(layout) = &whole.form else {
            let lanes = own.image.map_or(lanes(own.element), |it| it.elements_per_pixel());
            let (numbers, whole) = (whole.clone(), whole.clone());
            return vec![Part { numbers, ty: own.element, whole, place: 0, lanes, width: lanes }];
        };
        let part = |(place, field): (usize, &Field)| {
            let width = field.offsets.len();
            let numbers = Buffer {
                name: path(whole.name(), &field.name).into(),
                element: field.element,
                len: whole.bytes() / layout.bytes * width,
                role: whole.role,
                form: Form::Plain,
            };
            Part {
                numbers,
                ty: field.ty,
                whole: whole.clone(),
                place,
                lanes: lanes(field.ty),
                width,
            }
        };
        layout.fields.iter().enumerate().map(part).collect()
    }

    /// Its share of its buffer's `init` or `expect`.
    pub fn content<'a>(&self, of_whole: &'a Init) -> &'a Init {
        if let Init::Fields(each) = of_whole { &each[self.place] } else { of_whole }
    }

    /// How many vectors, structs or pixels the whole holds.
    pub fn records(&self) -> usize {
        self.numbers.elements() / self.width
    }

    /// Whether a kernel sees its integers as fractions.
    pub fn is_normalized(&self) -> bool {
        self.whole.image().is_some_and(|image| image.format.is_normalized())
    }
}
