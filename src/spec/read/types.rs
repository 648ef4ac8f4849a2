//! Reads `[types]` and `[structs]`, and the names of types elsewhere.

use super::node::{Entry, Node, Read, Table};
use crate::spec::element::ElementType;
use crate::spec::layout::{Layout, Member, StructSpec};
use crate::spec::number_type::NumberType;
use crate::spec::{TypeChoice, TypeRef};
use crate::text::diagnostic::Diagnostic;
use crate::text::suggest;
use std::ops::Range;

const LARGEST_STRUCT: usize = 1 << 20;
/// With those of the structs that it holds. Each is made and compared on its own.
const MOST_FIELDS: usize = 256;
const MOST_STRUCTS: usize = 32;

pub(super) struct Types {
    pub chosen: Vec<TypeChoice>,
    pub structs: Vec<StructSpec>,
}

impl Types {
    pub fn read(chosen: &Table<'_>, structs: &Table<'_>) -> Read<Types> {
        let chosen = chosen.entries.iter().map(choice).collect::<Read<_>>()?;
        let mut types = Types { chosen, structs: Vec::new() };
        structs.entries.iter().try_for_each(|entry| types.add_struct(entry))?;
        Ok(types)
    }

    pub fn named(&self, text: &str, span: Range<usize>) -> Read<TypeRef> {
        let chosen = self.chosen.iter().map(|it| it.name.as_str());
        let structs = self.structs.iter().map(|it| it.name.as_str());
        (chosen.clone().position(|name| name == text).map(TypeRef::Chosen))
            .or_else(|| structs.clone().position(|name| name == text).map(TypeRef::Struct))
            .or_else(|| NumberType::parse(text).map(TypeRef::Fixed))
            .ok_or_else(|| unknown(text, span, chosen.chain(structs)))
    }

    /// With the most numbers that any problem gives it.
    pub fn widest(&self, ty: TypeRef) -> Layout {
        Layout::of(ty, &self.structs, &|index| {
            let allowed = self.chosen[index].allowed.iter().map(|(number, _)| *number);
            allowed
                .max_by_key(|number| (number.lanes, number.size()))
                .unwrap_or(ElementType::U8.into())
        })
    }

    /// Whether it is one number in every problem.
    pub fn is_scalar(&self, ty: TypeRef) -> bool {
        !matches!(ty, TypeRef::Struct(_)) && self.widest(ty).fields[0].offsets.len() == 1
    }

    fn add_struct(&mut self, entry: &Entry<'_>) -> Read<()> {
        let name = entry.identifier()?;
        if self.named(&name, 0..0).is_ok() {
            return Err(entry.fault(format!("`{name}` names another type already")));
        }
        let beyond = |limit: usize, what: &str| {
            Err(entry.fault(format!("`{name}` is beyond the limit of {limit} {what}")))
        };
        if self.structs.len() == MOST_STRUCTS {
            return beyond(MOST_STRUCTS, "structs");
        }
        let (mut members, mut bytes, mut fields) = (Vec::new(), 0usize, 0);
        for entry in &entry.node.table()?.entries {
            let member = self.member(entry)?;
            let one = member.ty.map(|ty| self.widest(ty));
            let own = member.count.saturating_mul(one.as_ref().map_or(1, |one| one.bytes));
            bytes = bytes.saturating_add(own).max(member.offset.unwrap_or(0).saturating_add(own));
            fields += one.map_or(1, |one| one.fields.len());
            if bytes > LARGEST_STRUCT {
                return beyond(LARGEST_STRUCT, "bytes");
            } else if fields > MOST_FIELDS {
                return beyond(MOST_FIELDS, "fields");
            }
            members.push(member);
        }
        if members.iter().all(|member| member.ty.is_none()) {
            return Err(entry.fault(format!("`{name}` has no field")));
        }
        self.structs.push(StructSpec { name, members });
        match overlapping(&self.widest(TypeRef::Struct(self.structs.len() - 1))) {
            Some([a, b]) => Err(entry
                .fault(format!("the fields `{a}` and `{b}` overlap"))
                .hint("for a union, give only the member that the kernel uses")),
            None => Ok(()),
        }
    }

    /// `"f32"`, `"f32[4]"`, `"pad[3]"`, or a table with such a `type` and an `offset`.
    fn member(&self, entry: &Entry<'_>) -> Read<Member> {
        let (ty, offset) = match entry.node.table() {
            Ok(table) => {
                table.allow_only(&["type", "offset"])?;
                (table.require("type", "\"f32\"")?, table.get("offset").map(offset).transpose()?)
            }
            Err(_) => (entry.node, None),
        };
        let mut parts = ty.string()?.split('[').map(str::trim);
        let base = parts.next().unwrap_or("");
        let count = parts.try_fold(1usize, |count, length| {
            let length = length.strip_suffix(']')?.trim().parse().ok().filter(|&it| it > 0)?;
            Some(count.saturating_mul(length))
        });
        let count = count.ok_or_else(|| ty.fault("an array is written as in \"f32[4]\""))?;
        let ty = (base != "pad").then(|| self.named(base, ty.span())).transpose()?;
        Ok(Member { name: entry.identifier()?, ty, count, offset })
    }
}

fn offset(node: Node<'_>) -> Read<usize> {
    let bytes = node.literal()?.as_int().and_then(|number| number.try_into().ok());
    bytes.ok_or_else(|| node.fault("an offset is a number of bytes, 0 or more"))
}

fn overlapping(layout: &Layout) -> Option<[&str; 2]> {
    let mut numbers = Vec::from_iter(layout.fields.iter().flat_map(|field| {
        field.offsets.iter().map(|&at| (at, at + field.element.size(), field.name.as_str()))
    }));
    numbers.sort_unstable();
    numbers.windows(2).find(|pair| pair[0].1 > pair[1].0).map(|pair| [pair[0].2, pair[1].2])
}

fn choice(entry: &Entry<'_>) -> Read<TypeChoice> {
    let allowed = entry.node.items().into_iter().map(|node| {
        let text = node.string()?;
        let number = NumberType::parse(text).ok_or_else(|| unknown(text, node.span(), []))?;
        Ok((number, number.to_string().as_str().into()))
    });
    let allowed: Vec<_> = allowed.collect::<Read<_>>()?;
    if allowed.is_empty() {
        return Err(entry.node.fault(format!("`{}` allows no type", entry.key)));
    }
    Ok(TypeChoice { name: entry.key.into(), allowed })
}

/// `own` are the names that the spec has given to types.
fn unknown<'a>(
    text: &str,
    span: Range<usize>,
    own: impl IntoIterator<Item = &'a str>,
) -> Diagnostic {
    let as_scalar = ElementType::parse(&format!("{text}_t"));
    let hint = match NumberType::from_c(text).zip(as_scalar) {
        Some((vector, scalar)) => {
            format!("write `{vector}` for OpenCL C's vector, or `{scalar}` for NumPy's scalar")
        }
        None => {
            let built_in = ElementType::names().map(|name| -> &str { name });
            suggest::hint(text, own.into_iter().chain(built_in))
        }
    };
    Diagnostic::new(span, format!("unknown type `{text}`")).hint(hint)
}
