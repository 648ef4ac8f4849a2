//! OpenCL C's types, as far as they decide what lies in a buffer or an argument.

use crate::compiler::front::types::{AddressSpace, Record, Type};
use crate::compiler::front::{self, atomic_content};
use crate::spec::element::ElementType;
use crate::spec::number_type::NumberType;

/// A struct with more fields than a spec takes is given as an array of integers.
const MOST_FIELDS: usize = 200;

#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    Scalar,
    /// With the number of components as written.
    Vector(i64),
    Struct(Struct),
    /// Its kind as a spec names it, and whether it may be read, written or both.
    Image {
        kind: &'static str,
        is_depth: bool,
        role: &'static str,
    },
    Sampler,
    /// A pipe, a queue or the like, by its name.
    Opaque(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Struct {
    pub name: String,
    /// Of a union, only the largest.
    pub members: Vec<Member>,
    /// Each member lies where a spec would put it by itself.
    pub is_natural: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    pub name: String,
    pub layout: Layout,
    pub offset: i64,
}

/// For a pointer, all but `is_pointer` describes what it points at. An array is like one of its
/// elements, but for `bytes`.
#[derive(Clone, Debug, PartialEq)]
pub struct Layout {
    /// For a struct, that of its widest integer, or else of its first number.
    pub element: ElementType,
    /// The macro that names the type, if the host may set it, and the components that it stands for.
    pub chosen_by: Option<(String, u8)>,
    pub form: Form,
    pub bytes: i64,
    /// Those of one scalar, vector or struct.
    pub item_bytes: i64,
    pub alignment: i64,
    /// The lengths of its arrays that name macros, as C.
    pub lengths: Vec<String>,
    pub space: AddressSpace,
    pub is_const: bool,
    pub is_pointer: bool,
}

/// The layouts of a unit's records. One that has no fields, or holds itself, is opaque.
pub struct Layouts(Vec<Layout>);

impl Layouts {
    pub fn new(records: &[Record]) -> Layouts {
        let unknown = |it: &Record| Layout::of_form(Form::Opaque(format!("struct {}", it.name)));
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
                    layouts.0[place] = Layout::record(record, fields);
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
                Layout {
                    form,
                    bytes,
                    item_bytes: bytes,
                    alignment: bytes,
                    ..Layout::scalar(element)
                }
            }
            Type::Array(element, length) => {
                let mut one = self.of_value(element);
                one.lengths
                    .extend(front::integer(&length.text).is_none().then(|| length.text.clone()));
                let count = i64::try_from(length.value.max(1)).unwrap_or(i64::MAX);
                Layout { bytes: one.bytes.saturating_mul(count), ..one }
            }
            Type::Record(place) => self.0[*place].clone(),
            Type::Opaque(name) => match atomic_content(name) {
                Some(content) => self.of_value(&content),
                None => Layout::of_form(opaque(name)),
            },
        }
    }
}

/// `name` is as in `read_only image2d_t`.
fn opaque(name: &str) -> Form {
    let (access, name) = name.split_once(' ').unwrap_or(("read_only", name));
    let role = match access {
        "read_only" => "in",
        "write_only" => "out",
        _ => "inout",
    };
    let kinds = ["1d_array", "1d_buffer", "2d_array", "1d", "2d", "3d"];
    match kinds.into_iter().find(|kind| name.starts_with(&format!("image{kind}_"))) {
        Some(kind) => Form::Image { kind, is_depth: name.contains("depth"), role },
        None if name == "sampler_t" => Form::Sampler,
        None => Form::Opaque(name.into()),
    }
}

/// The alignment that `packed` and `aligned` leave of a natural one.
fn aligned(natural: i64, is_packed: bool, attributes: &[String]) -> i64 {
    let asked = attributes.iter().filter_map(|attribute| {
        front::integer(attribute.strip_prefix("__attribute__((aligned(")?.trim_end_matches(')'))
    });
    asked.fold(if is_packed { 1 } else { natural }, i64::max)
}

impl Layout {
    fn scalar(element: ElementType) -> Layout {
        let bytes = element.size() as i64;
        Layout {
            element,
            chosen_by: None,
            form: Form::Scalar,
            bytes,
            item_bytes: bytes,
            alignment: bytes,
            lengths: Vec::new(),
            space: AddressSpace::Private,
            is_const: false,
            is_pointer: false,
        }
    }

    fn of_form(form: Form) -> Layout {
        Layout { form, ..Layout::scalar(ElementType::U8) }
    }

    fn record(record: &Record, fields: Vec<Layout>) -> Layout {
        let pad = |at: i64, to: i64| at.saturating_add(to - 1) / to * to;
        let is_packed = |attributes: &[String]| attributes.iter().any(|it| it.contains("packed"));
        let mut is_natural = !record.is_union && record.attributes.is_empty();
        let (mut members, mut end, mut alignment) = (Vec::new(), 0, 1);
        let mut lengths = Vec::from_iter(fields.iter().flat_map(|field| field.lengths.clone()));
        lengths.sort();
        lengths.dedup();
        for (field, layout) in record.fields.iter().zip(fields) {
            let is_packed = is_packed(&record.attributes) || is_packed(&field.attributes);
            let own = aligned(layout.alignment, is_packed, &field.attributes);
            let own = own.min(record.packing.unwrap_or(own));
            let offset = if record.is_union { 0 } else { pad(end, own) };
            (end, alignment) = (end.max(offset.saturating_add(layout.bytes)), alignment.max(own));
            is_natural &=
                own == layout.alignment && layout.as_struct().is_none_or(|it| it.is_natural);
            members.push(Member { name: field.name.clone(), layout, offset });
        }
        let alignment = aligned(alignment, false, &record.attributes);
        let bytes = pad(end, alignment);
        if record.is_union {
            members.sort_by_key(|member| -member.layout.bytes);
            members.truncate(1);
        }
        if members.iter().map(|member| member.layout.numbers("").len()).sum::<usize>() > MOST_FIELDS
        {
            let word = if bytes % 4 == 0 { ElementType::U32 } else { ElementType::U8 };
            let layout = Layout { bytes, ..Layout::scalar(word) };
            (members, is_natural) =
                (vec![Member { name: "words".into(), layout, offset: 0 }], false);
        }
        let elements = members.iter().map(|member| member.layout.element);
        let integer = elements.filter(|it| !it.is_float()).max_by_key(|it| it.size());
        let element = integer.unwrap_or(members[0].layout.element);
        let form = Form::Struct(Struct { name: record.name.clone(), members, is_natural });
        Layout { form, bytes, item_bytes: bytes, alignment, lengths, ..Layout::scalar(element) }
    }

    pub fn as_struct(&self) -> Option<&Struct> {
        if let Form::Struct(own) = &self.form { Some(own) } else { None }
    }

    /// Its scalars and vectors, each with the path that leads to it from `name`.
    pub fn numbers(&self, name: &str) -> Vec<(String, &Layout)> {
        let Some(own) = self.as_struct() else { return vec![(name.into(), self)] };
        let dot = if name.is_empty() { "" } else { "." };
        let each =
            own.members.iter().map(|it| it.layout.numbers(&format!("{name}{dot}{}", it.name)));
        each.flatten().collect()
    }

    fn is_opaque(&self) -> bool {
        !matches!(self.form, Form::Scalar | Form::Vector(_) | Form::Struct(_))
    }

    pub fn is_image(&self) -> bool {
        matches!(self.form, Form::Image { .. })
    }

    /// The number of an image's coordinates.
    pub fn image_axes(&self) -> usize {
        match self.form {
            Form::Image { kind: "1d" | "1d_buffer", .. } => 1,
            Form::Image { kind: "1d_array" | "2d", .. } => 2,
            Form::Image { .. } => 3,
            _ => 0,
        }
    }

    pub fn lanes(&self) -> u8 {
        if let Form::Vector(lanes) = self.form { lanes as u8 } else { 1 }
    }

    /// Whether a buffer of it is given as bare elements. That lets a macro change a vector's width.
    pub fn is_flat(&self) -> bool {
        let is_chosen_whole = self.chosen_by.as_ref().is_some_and(|(_, lanes)| *lanes > 1);
        self.as_struct().is_none() && self.lanes() != 3 && !is_chosen_whole
    }

    /// The bytes of what a buffer's `len` counts.
    pub fn unit_bytes(&self) -> i64 {
        if self.is_flat() { self.element.size() as i64 } else { self.item_bytes }
    }

    /// The type of one scalar, vector or struct, as a spec names it.
    pub fn item_type(&self) -> String {
        match (&self.chosen_by, self.as_struct()) {
            (_, Some(own)) => own.spec_name(),
            (Some((name, lanes)), _) if *lanes == self.lanes() => name.clone(),
            _ => NumberType { element: self.element, lanes: self.lanes() }.to_string(),
        }
    }

    /// The type of what a buffer's `len` counts.
    pub fn unit_type(&self) -> String {
        match &self.chosen_by {
            _ if !self.is_flat() => self.item_type(),
            Some((name, _)) => name.clone(),
            None => self.element.to_string(),
        }
    }

    /// One integer.
    pub fn is_countable(&self) -> bool {
        !self.is_pointer
            && !self.element.is_float()
            && self.form == Form::Scalar
            && self.bytes == self.item_bytes
    }

    /// The integers in a vector or a struct that a kernel can name one by one.
    pub fn integer_parts(&self) -> Vec<&str> {
        match &self.form {
            &Form::Vector(lanes @ ..=4) if !self.element.is_float() => {
                COMPONENTS[..lanes as usize].into()
            }
            Form::Struct(own) => {
                let integers = own.members.iter().filter(|member| member.layout.is_countable());
                integers.map(|member| member.name.as_str()).collect()
            }
            _ => Vec::new(),
        }
    }
}

pub const COMPONENTS: [&str; 4] = ["x", "y", "z", "w"];

impl Struct {
    /// A name that no type of a spec's own has.
    pub fn spec_name(&self) -> String {
        let is_taken =
            NumberType::parse(&self.name).is_some() || ["pad", "sampler"].contains(&&*self.name);
        format!("{}{}", self.name, if is_taken { "_" } else { "" })
    }
}
