//! Reads a buffer's content from a NumPy `.npy` file, or from a raw one.

use crate::error::{ErrorKind, Result};
use crate::spec::digest::Digest;
use crate::spec::plan::Buffer;
use crate::spec::{DataFile, Spec};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

/// The file's elements, in the host's byte order. They must be exactly what the buffer holds.
pub(crate) fn read(spec: &Spec, data: &DataFile, buffer: &Buffer) -> Result<Vec<u8>> {
    let path = &data.path;
    let Some(folder) = &spec.folder else {
        return Err(ErrorKind::Spec.error(format!(
            "`{}` needs {path}, so give the path of its spec and not its name",
            spec.name
        )));
    };
    let full_path = folder.join(path);
    let content = std::fs::read(&full_path).map_err(|error| error.to_string()).and_then(|file| {
        if Digest::of_stream(&file[..]).ok().as_ref() != spec.bundle.data.get(path) {
            return Err("it has changed since the sweep began".into());
        }
        if data.is_raw { raw(file, buffer) } else { elements(&file, buffer) }
    });
    content.map_err(|why| {
        ErrorKind::Spec.error(format!(
            "cannot use {} for `{}`: {why}",
            full_path.display(),
            buffer.name()
        ))
    })
}

fn raw(mut file: Vec<u8>, buffer: &Buffer) -> Result<Vec<u8>, String> {
    if file.len() != buffer.bytes() {
        return Err(format!(
            "it has {} bytes, but {} elements of {} take {}",
            file.len(),
            buffer.elements(),
            buffer.element(),
            buffer.bytes()
        ));
    }
    if cfg!(target_endian = "big") {
        file.chunks_mut(buffer.element().size()).for_each(<[u8]>::reverse);
    }
    Ok(file)
}

fn elements(mut file: &[u8], buffer: &Buffer) -> Result<Vec<u8>, String> {
    let header = NpyHeader::from_reader(&mut file)
        .map_err(|error| format!("it is not a .npy file ({error})"))?;
    let element = buffer.element();
    let wanted = match element {
        _ if element.is_float() => TypeChar::Float,
        _ if element.is_signed_integer() => TypeChar::Int,
        _ => TypeChar::Uint,
    };
    let byte_order = match header.dtype() {
        DType::Plain(plain)
            if plain.type_char() == wanted && plain.num_bytes() == Some(element.size()) =>
        {
            plain.endianness()
        }
        other => {
            return Err(format!(
                "its type is {}, but the buffer's is {element}; convert it with `astype`",
                other.descr()
            ));
        }
    };
    if header.order() == Order::Fortran
        && header.shape().iter().filter(|&&extent| extent > 1).count() > 1
    {
        return Err(
            "it is in Fortran order; save `numpy.ascontiguousarray` of it, or of its transpose"
                .into(),
        );
    }
    if header.len() != buffer.elements() as u64 {
        return Err(format!(
            "it has {} elements, but the buffer has {}",
            header.len(),
            buffer.elements()
        ));
    }
    let mut bytes = file.get(..buffer.bytes()).ok_or("it is cut short")?.to_vec();
    if byte_order != Endianness::of_machine() {
        bytes.chunks_mut(element.size()).for_each(<[u8]>::reverse);
    }
    Ok(bytes)
}
