//! A recorded launch's arguments, as the entries of a spec.

use super::captured::Captured;
use crate::compiler::draft::layout::{Form, Layout, Member};
use crate::compiler::draft::spelling::spelt;
use crate::compiler::draft::structs;
use crate::compiler::front::types::AddressSpace;
use crate::compiler::signature::Signature;
use crate::spec::element::ElementType;
use crate::spec::expr;
use crate::spec::image::{ADDRESSING, CHANNEL_TYPES, CHANNELS, FILTERS, ImageFormat, KINDS};
use crate::spec::scalar::Scalar;
use crate::text::c::is_identifier;
use crate::text::toml::{Line, Value, inline_table};
use crate::wire::launch::Arg;
use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

type Entry = Vec<(&'static str, Value)>;

#[derive(Default)]
pub(super) struct Arguments {
    taken: BTreeSet<String>,
    pub sizes: Vec<Line>,
    pub structs: Vec<Line>,
    pub entries: Vec<Line>,
    /// The launch's `args`.
    pub passed: Vec<Value>,
    /// Each file of the interceptor's, and the name that the spec has for it.
    pub data: Vec<(PathBuf, String)>,
}

impl Arguments {
    pub fn new(captured: &Captured, signature: &Signature) -> Result<Arguments, String> {
        let (mut all, args) = (Arguments::default(), &captured.launch.args);
        let known = Some(&signature.parameters).filter(|known| known.len() == args.len());
        for (place, arg) in args.iter().enumerate() {
            let (name, layout) = known.map(|known| (&*known[place].0, &known[place].1)).unzip();
            let name = name.filter(|it| is_identifier(it)).map_or(format!("arg{place}"), spelt);
            let name = all.fresh(&name, |_| true);
            let passed = all.add(captured, place, arg, &name, layout)?;
            all.passed.push(passed);
        }
        Ok(all)
    }

    /// A name that no other entry of the spec has.
    pub fn fresh(&mut self, wanted: &str, is_usable: impl Fn(&str) -> bool) -> String {
        let mut name = String::from(wanted);
        while !is_usable(&name) || !self.taken.insert(name.clone()) {
            name.push('_');
        }
        name
    }

    fn add(
        &mut self,
        captured: &Captured,
        place: usize,
        arg: &Arg,
        name: &str,
        layout: Option<&Layout>,
    ) -> Result<Value, String> {
        let null = || Ok(inline_table([("null", true.into())]));
        let is_object = |it: &Layout| it.is_pointer || it.is_image() || it.form == Form::Sampler;
        let entry = match arg {
            Arg::Same { first } => {
                return self.passed.get(*first).cloned().ok_or("it is damaged".into());
            }
            Arg::Absent { size } => {
                let is_local = layout.map_or(*size != 8, |it| it.space == AddressSpace::Local);
                return if is_local { Ok(inline_table([("local", count(*size))])) } else { null() };
            }
            Arg::Value { bytes } if layout.is_some_and(is_object) => {
                let unseen = format!("`{name}` was made by a call that cltune does not follow");
                return if bytes.iter().all(|&byte| byte == 0) { null() } else { Err(unseen) };
            }
            Arg::Value { bytes } => {
                let layout = layout.filter(|it| it.bytes == bytes.len() as i64);
                let integer = layout.filter(|it| it.is_countable() && !captured.has_varied(place));
                let value =
                    integer.and_then(|it| Scalar::from_bytes(it.element, bytes).to_integer());
                if let Some((it, Ok(size @ 0..))) = integer.zip(value.map(i64::try_from)) {
                    self.sizes.push(Line::pair(name, size));
                    return Ok(inline_table([(it.element.name(), name.into())]));
                }
                self.value(bytes, layout)
            }
            Arg::Sampler { normalized, addressing, filter } => {
                let named = |table: &[(&'static str, u32)], code: u32| {
                    table
                        .iter()
                        .find(|it| it.1 == code)
                        .map(|it| it.0)
                        .ok_or("its sampler is of an unknown kind")
                };
                vec![
                    ("type", "sampler".into()),
                    ("address", named(&ADDRESSING, *addressing)?.into()),
                    ("filter", named(&FILTERS, *filter)?.into()),
                    ("normalized", (*normalized).into()),
                ]
            }
            Arg::Buffer { bytes } => {
                let (mut entry, has_floats) = self.buffer(*bytes, layout);
                entry.extend(self.content(captured, place, name, has_floats));
                entry
            }
            Arg::Image { kind, order, channel_type, extents } => {
                let format = ImageFormat::from_codes(*kind, *order, *channel_type);
                let format =
                    format.ok_or_else(|| format!("`{name}` is an image of an unknown format"))?;
                let (kind, _, axes) = KINDS[format.kind];
                let mut entry = vec![
                    ("image", kind.into()),
                    ("shape", Value::from_iter(extents.iter().take(axes).map(|&it| count(it)))),
                    ("channels", CHANNELS[format.channels].0.into()),
                    ("type", CHANNEL_TYPES[format.channel_type].0.into()),
                ];
                entry.extend(self.content(captured, place, name, format.element().is_float()));
                entry
            }
        };
        let line = Line::pair(name, inline_table(entry));
        let has_varied = matches!(arg, Arg::Value { .. }) && captured.has_varied(place);
        self.entries.push(if has_varied {
            line.beside("the program passes other values too")
        } else {
            line
        });
        Ok(name.into())
    }

    /// What a spec cannot spell is given as its bytes.
    fn value(&mut self, bytes: &[u8], layout: Option<&Layout>) -> Entry {
        let layout = layout.map(signed);
        if let Some((layout, value)) =
            layout.as_ref().and_then(|it| Some((it, spelled(it, bytes)?)))
        {
            structs::declare(layout, &mut self.structs);
            return vec![("type", layout.item_type().into()), ("value", value)];
        }
        let name = format!("bytes_{}", bytes.len());
        let line =
            Line::pair(&name, inline_table([("bytes", format!("u8[{}]", bytes.len()).into())]));
        self.structs.extend((!self.structs.contains(&line)).then_some(line));
        let all = Value::from_iter(bytes.iter().map(|&byte| i64::from(byte)));
        vec![("type", name.into()), ("value", inline_table([("bytes", all)]))]
    }

    /// Its type and length, and whether it holds floats. Bytes stand in for a type that does not fit.
    fn buffer(&mut self, bytes: usize, layout: Option<&Layout>) -> (Entry, bool) {
        let fits = |it: &&Layout| {
            !matches!(it.form, Form::Opaque(_)) && bytes as i64 % it.unit_bytes() == 0
        };
        let Some(layout) = layout.filter(fits) else {
            return (vec![("type", "u8".into()), ("len", count(bytes))], false);
        };
        structs::declare(layout, &mut self.structs);
        let entry = vec![
            ("type", layout.unit_type().into()),
            ("len", (bytes as i64 / layout.unit_bytes()).into()),
        ];
        (entry, layout.numbers("").iter().any(|(_, number)| number.element.is_float()))
    }

    /// A buffer that the launch changed starts as it was, since the kernel may read it or leave parts alone.
    fn content(
        &mut self,
        captured: &Captured,
        place: usize,
        name: &str,
        has_floats: bool,
    ) -> Entry {
        let (before, after) = (captured.files.before(place), captured.files.after(place));
        let mut file = |raw: PathBuf, name: String| {
            self.data.push((raw, name.clone()));
            inline_table([("raw", name.into())])
        };
        let init = if is_all_zeros(&before) {
            "zeros".into()
        } else {
            file(before, format!("{name}.bin"))
        };
        if !after.exists() {
            return vec![("role", "in".into()), ("init", init)];
        }
        let expect = file(after, format!("{name}.after.bin"));
        let mut entry = vec![("role", "inout".into()), ("init", init), ("expect", expect)];
        entry.extend(has_floats.then(|| ("allow_nan", true.into())));
        entry
    }
}

pub(super) fn count(number: usize) -> Value {
    (number as i64).into()
}

fn is_all_zeros(file: &Path) -> bool {
    File::open(file)
        .is_ok_and(|file| BufReader::new(file).bytes().all(|byte| matches!(byte, Ok(0))))
}

/// TOML's integers are signed.
fn signed(layout: &Layout) -> Layout {
    let is_wide = layout.element == ElementType::U64 && layout.as_struct().is_none();
    Layout { element: if is_wide { ElementType::I64 } else { layout.element }, ..layout.clone() }
}

/// Without its padding, which holds whatever the program had in memory.
fn spelled(layout: &Layout, bytes: &[u8]) -> Option<Value> {
    if let Some(own) = layout.as_struct() {
        (layout.bytes == layout.item_bytes).then_some(())?;
        let members = own.members.iter().map(|Member { name, layout, offset }| {
            let part = bytes.get(*offset as usize..)?.get(..layout.bytes as usize)?;
            Some((name.as_str(), spelled(layout, part)?))
        });
        return members.collect::<Option<Vec<_>>>().map(inline_table);
    }
    let (element, items) = (layout.element, bytes.chunks_exact(layout.item_bytes as usize));
    let numbers =
        items.flat_map(|item| item.chunks_exact(element.size()).take(layout.lanes().into()));
    let numbers = numbers.map(|number| {
        let number = Scalar::from_bytes(element, number);
        let is_same =
            |short: &f64| Scalar::convert(element, &expr::Value::Float(*short)) == Ok(number);
        match number.to_integer() {
            Some(integer) => i64::try_from(integer).ok().map(Value::from),
            None => [number.to_string().parse().ok()?, number.to_f64()]
                .into_iter()
                .find(|it: &f64| !it.is_nan() && is_same(it))
                .map(Value::from),
        }
    });
    let mut numbers = numbers.collect::<Option<Vec<_>>>()?;
    if numbers.len() == 1 { numbers.pop() } else { Some(Value::from_iter(numbers)) }
}
