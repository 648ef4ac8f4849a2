//! OpenCL C's types, as far as they decide what lies in a buffer.

use crate::spec::element::ElementType;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AddressSpace {
    Private,
    Global,
    Constant,
    Local,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    Scalar,
    /// With the number of components as written.
    Vector(i64),
    /// A struct whose fields all have one element type.
    Struct,
    /// Any other struct, or a union. Its elements are bytes.
    Mixed,
    /// An image, a sampler, a pipe or the like, by its name.
    Opaque(String),
}

/// For a pointer, all but `is_pointer` describes what it points at.
#[derive(Clone, Debug, PartialEq)]
pub struct Type {
    pub element: ElementType,
    /// The macro that names the element type, if the host may set it.
    pub chosen_by: Option<String>,
    pub form: Form,
    pub bytes: i64,
    pub alignment: i64,
    pub space: AddressSpace,
    pub is_const: bool,
    pub is_pointer: bool,
}

impl Type {
    pub fn scalar(element: ElementType) -> Type {
        let bytes = element.size() as i64;
        Type {
            element,
            chosen_by: None,
            form: Form::Scalar,
            bytes,
            alignment: bytes,
            space: AddressSpace::Private,
            is_const: false,
            is_pointer: false,
        }
    }

    pub fn opaque(name: &str) -> Type {
        Type { form: Form::Opaque(name.into()), ..Type::scalar(ElementType::U8) }
    }

    pub(super) fn built_in(name: &str) -> Option<Type> {
        let base = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let element = match base {
            "size_t" | "uintptr_t" => ElementType::U64,
            "ptrdiff_t" | "intptr_t" | "atomic_long" => ElementType::I64,
            "bool" | "void" => ElementType::U8,
            "atomic_int" => ElementType::I32,
            "atomic_uint" => ElementType::U32,
            "atomic_ulong" => ElementType::U64,
            "atomic_float" => ElementType::F32,
            "sampler_t" | "event_t" | "queue_t" | "clk_event_t" => return Some(Type::opaque(name)),
            _ if name.starts_with("image") && name.ends_with("_t") => {
                return Some(Type::opaque(name));
            }
            _ => ElementType::parse(base).filter(|element| element.c_name() == base)?,
        };
        let scalar = Type::scalar(element);
        let (width, stored) = match &name[base.len()..] {
            "" => return Some(scalar),
            "3" => (3, 4),
            digits @ ("2" | "4" | "8" | "16") => (digits.parse().ok()?, digits.parse().ok()?),
            _ => return None,
        };
        let bytes = scalar.bytes * stored;
        Some(Type { form: Form::Vector(width), bytes, alignment: bytes, ..scalar })
    }

    /// A struct or a union of fields, each with its number of array elements.
    pub(super) fn record(fields: &[(Type, i64)], is_union: bool) -> Type {
        let pad =
            |at: i64, alignment: i64| at.saturating_add(alignment - 1) / alignment * alignment;
        let alignment = fields.iter().map(|(field, _)| field.alignment).max().unwrap_or(1);
        let end = fields.iter().fold(0, |end: i64, (field, count)| {
            let start = if is_union { 0 } else { pad(end, field.alignment) };
            end.max(start.saturating_add(field.bytes.saturating_mul(*count)))
        });
        let is_like = |first: &Type| {
            fields.iter().all(|(field, _)| {
                (field.element, &field.chosen_by) == (first.element, &first.chosen_by)
                    && field.form != Form::Mixed
            })
        };
        let base = match fields.first() {
            Some((first, _)) if is_like(first) => Type { form: Form::Struct, ..first.clone() },
            _ => Type { form: Form::Mixed, ..Type::scalar(ElementType::U8) },
        };
        let bytes = pad(end.max(1), alignment);
        Type { bytes, alignment, is_const: false, is_pointer: false, ..base }
    }

    pub fn element_bytes(&self) -> i64 {
        self.element.size() as i64
    }

    /// An integer, or a pair of them that fits one argument of a spec.
    pub fn is_countable(&self) -> bool {
        let is_pair = self.form == Form::Vector(2) && self.bytes == 8;
        !self.is_pointer && !self.element.is_float() && (self.form == Form::Scalar || is_pair)
    }
}
