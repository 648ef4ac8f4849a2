//! Reads a buffer's content from a file: NumPy's `.npy` or `.npz`, or a raw one.

use super::npy::{self, Numbers};
use super::part::Part;
use crate::error::{ErrorKind, Result};
use crate::spec::digest::Digest;
use crate::spec::element::ElementType;
use crate::spec::layout::Layout;
use crate::spec::plan::Form;
use crate::spec::{DataFile, Init, Spec};
use std::borrow::Cow;
use std::io::{Cursor, Read};

pub(crate) struct Content {
    /// Exactly what the part holds, in the host's byte order.
    pub bytes: Vec<u8>,
    pub notes: Vec<String>,
}

pub(crate) fn read(spec: &Spec, data: &DataFile, part: &Part) -> Result<Content> {
    let path = &data.path;
    let Some(full_path) = spec.data_path(path) else {
        return Err(ErrorKind::Spec.error(format!(
            "`{}` needs {path}, so give the path of its spec and not its name",
            spec.name
        )));
    };
    // A file under `fields` has the numbers of that field alone.
    let is_own = |init: &Init| match init {
        Init::Fields(each) => {
            matches!(&each[part.place], Init::File(own) if std::ptr::eq(own, data))
        }
        _ => false,
    };
    let layout = match &part.whole.form {
        Form::Records(layout) => Some(&**layout),
        Form::Plain | Form::Image(_) => None,
    };
    let owner = spec.buffers.iter().find(|it| *it.name == *part.whole.name());
    let is_of_whole = !owner.is_some_and(|it| is_own(&it.init));
    let content = std::fs::read(&full_path).map_err(|error| error.to_string()).and_then(|file| {
        if Digest::of_stream(&file[..]).ok().as_ref() != spec.bundle.data.get(path) {
            return Err("it has changed since the sweep began".into());
        }
        match data.is_raw {
            true => raw(file, part, layout.filter(|_| is_of_whole)),
            false => numbers(&array(&file, data, part)?, part, layout, is_of_whole),
        }
    });
    let about = format!("{} for `{}`", full_path.display(), part.numbers.name());
    let mut content =
        content.map_err(|why| ErrorKind::Spec.error(format!("cannot use {about}: {why}")))?;
    content.notes.iter_mut().for_each(|note| *note = format!("{about}: {note}"));
    Ok(content)
}

/// With a layout, the file holds whole structs as the device does.
fn raw(mut bytes: Vec<u8>, part: &Part, layout: Option<&Layout>) -> Result<Content, String> {
    let (buffer, size) =
        (if layout.is_some() { &part.whole } else { &part.numbers }, part.numbers.element().size());
    if bytes.len() != buffer.bytes() {
        let wanted = match layout {
            Some(layout) => format!("{} elements of {} bytes", part.records(), layout.bytes),
            None => format!("{} elements of {}", buffer.elements(), buffer.element()),
        };
        return Err(format!("it has {} bytes, but {wanted} take {}", bytes.len(), buffer.bytes()));
    }
    if let Some(layout) = layout {
        let offsets = &layout.fields[part.place].offsets;
        let records = bytes.chunks(layout.bytes);
        bytes = records
            .flat_map(|it| offsets.iter().flat_map(move |&at| &it[at..at + size]))
            .copied()
            .collect();
    }
    if cfg!(target_endian = "big") {
        bytes.chunks_mut(size).for_each(<[u8]>::reverse);
    }
    Ok(Content { bytes, notes: Vec::new() })
}

/// The file itself, or one array of a `.npz` file: that of the key, the only one, or the buffer's namesake.
fn array<'a>(file: &'a [u8], data: &DataFile, part: &Part) -> Result<Cow<'a, [u8]>, String> {
    if !data.path.to_ascii_lowercase().ends_with(".npz") {
        return if data.key.is_some() {
            Err("only a .npz file has keys".into())
        } else {
            Ok(file.into())
        };
    }
    let damaged = |error: &dyn std::error::Error| format!("it is not a .npz file ({error})");
    let mut archive = zip::ZipArchive::new(Cursor::new(file)).map_err(|error| damaged(&error))?;
    let keys = Vec::from_iter(
        archive.file_names().filter_map(|it| it.strip_suffix(".npy")).map(String::from),
    );
    let key = match (&data.key, &keys[..]) {
        (Some(key), _) | (None, [key]) => key,
        (None, _) => part.whole.name(),
    };
    if !keys.iter().any(|known| known == key) {
        return Err(format!(
            "it has no array `{key}`; give one of `{}` as the `key`",
            keys.join("`, `")
        ));
    }
    let mut bytes = Vec::new();
    let mut entry = archive.by_name(&format!("{key}.npy")).map_err(|error| damaged(&error))?;
    entry.read_to_end(&mut bytes).map_err(|error| damaged(&error))?;
    Ok(bytes.into())
}

fn numbers(
    file: &[u8],
    part: &Part,
    layout: Option<&Layout>,
    is_of_whole: bool,
) -> Result<Content, String> {
    let mut found = npy::read(file, layout.map_or("", |it| &it.fields[part.place].name))?;
    let of_all_fields =
        layout.filter(|it| is_of_whole && !found.are_one_field && !it.fields[0].name.is_empty());
    match of_all_fields {
        Some(_) if found.element == ElementType::U8 && found.len() == part.whole.bytes() => {
            return raw(found.bytes, part, layout);
        }
        Some(layout) => keep_columns(&mut found, part, layout)?,
        // The room that a vector of 3 takes may be in the file too.
        None if part.lanes == 3
            && 3 * found.len() == 4 * part.numbers.elements()
            && layout.is_some() =>
        {
            found.keep(4, &[0, 1, 2]);
        }
        None => {}
    }
    if found.len() != part.numbers.elements() {
        return Err(format!(
            "it has {} elements, but the buffer has {}",
            found.len(),
            part.numbers.elements()
        ));
    }
    found.convert(part.numbers.element())?;
    Ok(Content { bytes: found.bytes, notes: found.notes })
}

/// An array without fields has a row for each struct, with its numbers in their order.
fn keep_columns(found: &mut Numbers, part: &Part, layout: &Layout) -> Result<(), String> {
    let mut all = Vec::from_iter(layout.fields.iter().flat_map(|field| &field.offsets));
    all.sort_unstable();
    if found.len() != part.records() * all.len() {
        return Err(format!(
            "it has no fields and {} elements, but the buffer has {} structs of {} numbers",
            found.len(),
            part.records(),
            all.len()
        ));
    }
    let own = layout.fields[part.place].offsets.iter().map(|at| all.partition_point(|it| *it < at));
    found.keep(all.len(), &Vec::from_iter(own));
    Ok(())
}
