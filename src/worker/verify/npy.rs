//! Reads the numbers of a NumPy `.npy` file, and converts them.

use crate::spec::element::ElementType;
use crate::spec::expr::Value;
use crate::spec::layout::path;
use crate::spec::scalar::Scalar;
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, TypeStr};

/// Numbers of one type, side by side, in the host's byte order and in C's order of indices.
pub(super) struct Numbers {
    pub element: ElementType,
    pub bytes: Vec<u8>,
    /// Whether they are those of one field of the file's records.
    pub are_one_field: bool,
    /// What was done to them, which the user may not expect.
    pub notes: Vec<String>,
}

/// One number in each item of an array.
struct Column {
    /// As `inner.x`, or empty if the items are no records.
    name: String,
    ty: TypeStr,
    offset: usize,
}

/// If the file holds records and `field` is not empty, it gives the numbers of that field alone.
pub(super) fn read(mut file: &[u8], field: &str) -> Result<Numbers, String> {
    let header = NpyHeader::from_reader(&mut file)
        .map_err(|error| format!("it is not a .npy file ({error})"))?;
    let dtype = header.dtype();
    let unusable = || format!("its type is {}, which no buffer can hold", dtype.descr());
    let item = dtype.num_bytes().filter(|&bytes| bytes > 0).ok_or_else(unusable)?;
    let bytes =
        header.shape().iter().try_fold(item, |all, &it| all.checked_mul(it.try_into().ok()?));
    let items = bytes.and_then(|bytes| file.get(..bytes)).ok_or("it is cut short")?;
    let mut columns = Vec::new();
    if !items.is_empty() {
        list(&dtype, "", 0, &mut columns);
    }
    let are_one_field = !field.is_empty() && matches!(dtype, DType::Record(_));
    if are_one_field {
        let mut names = Vec::from_iter(columns.iter().map(|it| it.name.clone()));
        names.dedup();
        columns.retain(|it| it.name == field || it.name.starts_with(&format!("{field}.")));
        if columns.is_empty() {
            return Err(format!("it has no field `{field}`, but only `{}`", names.join("`, `")));
        }
    }
    let ty = &columns.first().ok_or("it has no numbers")?.ty;
    if columns.iter().any(|it| it.ty != *ty) {
        return Err(format!(
            "its type is {}; describe its fields under `[structs]`",
            dtype.descr()
        ));
    }
    let (element, size) = (element(ty).ok_or_else(unusable)?, ty.num_bytes().ok_or_else(unusable)?);
    let mut notes = Vec::new();
    let is_transposed = header.order() == Order::Fortran
        && header.shape().iter().filter(|&&extent| extent > 1).count() > 1;
    let mut bytes = Vec::with_capacity(items.len() / item * columns.len() * size);
    if columns.len() * size == item && !is_transposed {
        bytes.extend_from_slice(items);
    } else {
        for index in 0..items.len() / item {
            let at = item * if is_transposed { in_fortran(index, header.shape()) } else { index };
            columns.iter().for_each(|it| bytes.extend_from_slice(&items[at + it.offset..][..size]));
        }
    }
    if is_transposed {
        notes.push("it is in Fortran order, and is read row by row, as `ravel` gives it".into());
    }
    if ty.endianness() != Endianness::of_machine() {
        bytes.chunks_mut(element.size()).for_each(<[u8]>::reverse);
    }
    Ok(Numbers { element, bytes, are_one_field, notes })
}

/// NumPy saves padding as fields without a name.
fn list(dtype: &DType, name: &str, offset: usize, columns: &mut Vec<Column>) {
    let size = |dtype: &DType| dtype.num_bytes().unwrap_or(0);
    match dtype {
        DType::Plain(ty) => columns.push(Column { name: name.into(), ty: ty.clone(), offset }),
        DType::Array(count, one) if size(one) > 0 => {
            (0..*count as usize)
                .for_each(|index| list(one, name, offset + index * size(one), columns));
        }
        DType::Array(..) => {}
        DType::Record(fields) => {
            let mut at = offset;
            for field in fields {
                if !field.name.is_empty() {
                    let inner =
                        if name.is_empty() { field.name.clone() } else { path(name, &field.name) };
                    list(&field.dtype, &inner, at, columns);
                }
                at += size(&field.dtype);
            }
        }
    }
}

/// A boolean is a byte, and a complex number is two floats.
fn element(ty: &TypeStr) -> Option<ElementType> {
    let (kind, bits) = match (ty.type_char(), 8 * ty.num_bytes()?) {
        (TypeChar::Bool | TypeChar::Uint, bits) => ('u', bits),
        (TypeChar::Int, bits) => ('i', bits),
        (TypeChar::Float, bits) => ('f', bits),
        (TypeChar::Complex, bits) => ('f', bits / 2),
        _ => return None,
    };
    ElementType::parse(&format!("{kind}{bits}"))
}

/// Where Fortran's order puts the item that is at `index` in C's.
fn in_fortran(mut index: usize, shape: &[u64]) -> usize {
    shape.iter().rev().fold(0, |at, &extent| {
        let own = index % extent as usize;
        index /= extent as usize;
        at * extent as usize + own
    })
}

impl Numbers {
    pub fn len(&self) -> usize {
        self.bytes.len() / self.element.size()
    }

    /// Keeps these of every `row` numbers.
    pub fn keep(&mut self, row: usize, places: &[usize]) {
        let (size, mut kept) = (self.element.size(), Vec::new());
        for row in self.bytes.chunks(row * size) {
            places.iter().for_each(|place| kept.extend_from_slice(&row[place * size..][..size]));
        }
        self.bytes = kept;
    }

    /// A float may be rounded. An integer must stay what it is.
    pub fn convert(&mut self, to: ElementType) -> Result<(), String> {
        let from = self.element;
        if from == to {
            return Ok(());
        }
        if from.is_float() && !to.is_float() {
            return Err(format!(
                "its type is {from}, but the buffer's is {to}; convert it with `astype`"
            ));
        }
        let mut bytes = Vec::with_capacity(self.len() * to.size());
        for (index, number) in self.bytes.chunks(from.size()).enumerate() {
            let own = Scalar::from_bytes(from, number);
            let value = match own.to_integer() {
                Some(whole) => i64::try_from(whole).map_or(Value::Float(whole as f64), Value::Int),
                None => Value::Float(own.to_f64()),
            };
            let is_kept = |new: &Scalar| {
                own.to_integer()
                    .is_none_or(|whole| whole == new.to_integer().unwrap_or(new.to_f64() as i128))
            };
            let Some(new) = Scalar::convert(to, &value).ok().filter(is_kept) else {
                return Err(format!(
                    "its type is {from}, and its element {index} is {own}, which {to} cannot hold"
                ));
            };
            bytes.extend_from_slice(new.as_bytes());
        }
        self.notes.push(format!("its type is {from}, and it is converted to {to}"));
        (self.element, self.bytes) = (to, bytes);
        Ok(())
    }
}
