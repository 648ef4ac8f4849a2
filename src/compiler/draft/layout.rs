//! OpenCL C's types, as far as they decide what lies in a buffer.

use crate::compiler::front::atomic_content;
use crate::compiler::front::types::{AddressSpace, Record, Type};
use crate::spec::element::ElementType;

#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    Scalar,
    /// With the number of components as written.
    Vector(i64),
    /// An array, or a struct whose fields all have one element type.
    Struct,
    /// Any other struct, or a union. Its elements are bytes.
    Mixed,
    /// An image, a sampler, a pipe or the like, by its name.
    Opaque(String),
}

/// For a pointer, all but `is_pointer` describes what it points at.
#[derive(Clone, Debug, PartialEq)]
pub struct Layout {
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

/// The layouts of a unit's records. One that has no fields, or holds itself, is opaque.
pub struct Layouts(Vec<Layout>);

impl Layouts {
    pub fn new(records: &[Record]) -> Layouts {
        let unknown = |record: &Record| Layout::opaque(&format!("struct {}", record.name));
        let mut layouts = Layouts(records.iter().map(unknown).collect());
        // A record that is named early may hold later ones, and then waits for the next round.
        loop {
            let mut has_grown = false;
            for (place, record) in records.iter().enumerate() {
                if !layouts.0[place].is_opaque() {
                    continue;
                }
                let fields = record.fields.iter().map(|field| layouts.of_value(&field.ty.ty));
                let fields: Vec<Layout> = fields.collect();
                if !fields.is_empty() && !fields.iter().any(Layout::is_opaque) {
                    layouts.0[place] = Layout::record(&fields, record.is_union);
                    has_grown = true;
                }
            }
            if !has_grown {
                return layouts;
            }
        }
    }

    pub fn of(&self, ty: &Type) -> Layout {
        let Some(pointee) = ty.pointee() else { return self.of_value(ty) };
        let (space, is_const) = (pointee.space.unwrap_or(AddressSpace::Private), pointee.is_const);
        Layout { space, is_const, is_pointer: true, ..self.of_value(&pointee.ty) }
    }

    /// A pointer counts as the integer that holds it.
    pub fn of_value(&self, ty: &Type) -> Layout {
        match ty {
            Type::Void | Type::Bool => Layout::scalar(ElementType::U8),
            Type::Scalar(element) => Layout::scalar(*element),
            Type::Size { is_signed: true } => Layout::scalar(ElementType::I64),
            Type::Size { .. } | Type::Pointer(_) => Layout::scalar(ElementType::U64),
            &Type::Vector(element, width) => {
                let bytes = element.size() as i64 * i64::from(width.next_power_of_two());
                let form = Form::Vector(width.into());
                Layout { form, bytes, alignment: bytes, ..Layout::scalar(element) }
            }
            Type::Array(element, length) => {
                let one = self.of_value(element);
                let count = i64::try_from(length.value.max(1)).unwrap_or(i64::MAX);
                let is_plain = matches!(one.form, Form::Scalar | Form::Vector(_));
                let form = if is_plain { Form::Struct } else { one.form.clone() };
                Layout { form, bytes: one.bytes.saturating_mul(count), ..one }
            }
            Type::Record(place) => self.0[*place].clone(),
            Type::Opaque(name) => match atomic_content(name) {
                Some(content) => self.of_value(&content),
                // An image's name comes after its access.
                None => Layout::opaque(name.rsplit(' ').next().unwrap_or(name)),
            },
        }
    }
}

impl Layout {
    fn scalar(element: ElementType) -> Layout {
        let bytes = element.size() as i64;
        Layout {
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

    fn opaque(name: &str) -> Layout {
        Layout { form: Form::Opaque(name.into()), ..Layout::scalar(ElementType::U8) }
    }

    fn record(fields: &[Layout], is_union: bool) -> Layout {
        let pad =
            |at: i64, alignment: i64| at.saturating_add(alignment - 1) / alignment * alignment;
        let alignment = fields.iter().map(|field| field.alignment).max().unwrap_or(1);
        let end = fields.iter().fold(0, |end: i64, field| {
            let start = if is_union { 0 } else { pad(end, field.alignment) };
            end.max(start.saturating_add(field.bytes))
        });
        let element = fields[0].element;
        let whole = Layout { bytes: pad(end, alignment), alignment, ..Layout::scalar(element) };
        match fields.iter().all(|field| field.element == element && field.form != Form::Mixed) {
            true => Layout { form: Form::Struct, ..whole },
            false => whole.mixed(),
        }
    }

    /// The same memory, as bytes.
    pub fn mixed(self) -> Layout {
        Layout { form: Form::Mixed, element: ElementType::U8, chosen_by: None, ..self }
    }

    fn is_opaque(&self) -> bool {
        matches!(self.form, Form::Opaque(_))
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
