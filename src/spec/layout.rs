//! Where the numbers of a struct or a vector lie in memory.

use super::element::ElementType;
use super::number_type::NumberType;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TypeRef {
    Fixed(NumberType),
    /// An index into the spec's types.
    Chosen(usize),
    /// An index into the spec's structs.
    Struct(usize),
}

#[derive(Debug)]
pub(crate) struct StructSpec {
    pub name: String,
    pub members: Vec<Member>,
}

#[derive(Debug)]
pub(crate) struct Member {
    pub name: String,
    /// `None` for bytes of padding. A struct holds only those that are defined before it.
    pub ty: Option<TypeRef>,
    pub count: usize,
    /// In place of the next aligned one, as in a packed struct.
    pub offset: Option<usize>,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Layout {
    pub bytes: usize,
    alignment: usize,
    /// All that is not padding.
    pub fields: Vec<Field>,
}

/// The numbers of one member, or of that member in each of an array of structs.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Field {
    /// As C reaches it, without any indices: `inner.x`. It is empty for a bare vector.
    pub name: String,
    /// Never a struct.
    pub ty: TypeRef,
    pub element: ElementType,
    /// In bytes.
    pub offsets: Vec<usize>,
}

impl Layout {
    /// By the rules of OpenCL C. `chosen` gives each of the spec's types.
    pub fn of(ty: TypeRef, structs: &[StructSpec], chosen: &dyn Fn(usize) -> NumberType) -> Layout {
        let number = match ty {
            TypeRef::Fixed(number) => number,
            TypeRef::Chosen(index) => chosen(index),
            TypeRef::Struct(index) => return Layout::of_struct(&structs[index], structs, chosen),
        };
        let offsets = (0..usize::from(number.lanes)).map(|lane| lane * number.element.size());
        let (name, element) = (String::new(), number.element);
        let fields = vec![Field { name, ty, element, offsets: offsets.collect() }];
        Layout { bytes: number.size(), alignment: number.size(), fields }
    }

    fn of_struct(
        own: &StructSpec,
        structs: &[StructSpec],
        chosen: &dyn Fn(usize) -> NumberType,
    ) -> Layout {
        let mut whole = Layout { bytes: 0, alignment: 1, fields: Vec::new() };
        for member in &own.members {
            let padding = Layout { bytes: 1, alignment: 1, fields: Vec::new() };
            let one = member.ty.map_or(padding, |ty| Layout::of(ty, structs, chosen));
            let alignment = if member.offset.is_some() { 1 } else { one.alignment };
            let start = member.offset.unwrap_or(whole.bytes.next_multiple_of(alignment));
            whole.bytes = whole.bytes.max(start + member.count * one.bytes);
            whole.alignment = whole.alignment.max(alignment);
            whole.fields.extend(one.fields.into_iter().map(|field| {
                let starts = (0..member.count).map(|index| start + index * one.bytes);
                let offsets = starts.flat_map(|at| field.offsets.iter().map(move |own| at + own));
                Field { name: path(&member.name, &field.name), offsets: offsets.collect(), ..field }
            }));
        }
        Layout { bytes: whole.bytes.next_multiple_of(whole.alignment), ..whole }
    }
}

/// `outer.inner`, or just `outer` if the inner has no name.
pub(crate) fn path(outer: &str, inner: &str) -> String {
    if inner.is_empty() { outer.into() } else { format!("{outer}.{inner}") }
}
