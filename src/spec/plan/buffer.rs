//! A plan's buffers and images.

use crate::spec::element::ElementType;
use crate::spec::image::Image;
use crate::spec::layout::Layout;
use std::sync::Arc;

/// A buffer or an image that a plan uses.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Buffer {
    pub(crate) name: Arc<str>,
    pub(crate) element: ElementType,
    pub(crate) len: usize,
    pub(crate) role: Role,
    pub(crate) form: Form,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    /// Numbers of one type, with no gaps.
    Plain,
    /// Structs, or vectors of 3.
    Records(Arc<Layout>),
    Image(Image),
}

/// Who owns a buffer, and which way its data flows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// The application's; only read.
    In,
    /// The application's; only written.
    Out,
    /// The application's; read and written.
    InOut,
    /// The plan's own. Its content is undefined before and after a run.
    Scratch,
}

impl Buffer {
    /// Its name in the spec's `[args]`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The type of its elements. Those of vectors and pixels are their components, and those of
    /// structs are bytes.
    pub fn element(&self) -> ElementType {
        self.element
    }

    /// How many elements it must hold; never 0.
    pub fn elements(&self) -> usize {
        self.len
    }

    /// How many bytes it must hold.
    pub fn bytes(&self) -> usize {
        self.len * self.element.size()
    }

    /// Who owns it, and which way its data flows.
    pub fn role(&self) -> Role {
        self.role
    }

    /// What it must be, if it is an image.
    pub fn image(&self) -> Option<&Image> {
        if let Form::Image(image) = &self.form { Some(image) } else { None }
    }

    /// Whether some of its numbers have this type.
    pub(crate) fn holds(&self, element: ElementType) -> bool {
        match &self.form {
            Form::Records(layout) => layout.fields.iter().any(|field| field.element == element),
            Form::Plain | Form::Image(_) => self.element == element,
        }
    }
}

impl Role {
    pub(crate) fn is_input(self) -> bool {
        matches!(self, Role::In | Role::InOut)
    }

    pub(crate) fn is_output(self) -> bool {
        matches!(self, Role::Out | Role::InOut)
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Role::In => "in",
            Role::Out => "out",
            Role::InOut => "inout",
            Role::Scratch => "scratch",
        }
    }
}
