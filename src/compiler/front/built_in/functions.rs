//! The result types of OpenCL C's functions.

use super::names::{self, ELEMENTS, integer_of, is_among, shape, shaped};
use super::overloads;
use crate::compiler::front::types::Type;
use crate::spec::element::ElementType::{self, *};

/// How a function's result follows from the type for which it is overloaded.
#[derive(Clone, Copy)]
pub enum Gives {
    Same,
    Element,
    Unsigned,
    Truth,
    Ints,
    Int,
    Wider,
    Float,
}

const FLOATS: &[ElementType] = &[F16, F32, F64];
const INTEGERS: &[ElementType] = &[I8, U8, I16, U16, I32, U32, I64, U64];
const WIDE: &[ElementType] = &[I32, U32, I64, U64, F16, F32, F64];

/// Names, the elements that they take, their operands (`g` is of the overloaded type), and the result.
pub const OVERLOADED: [(&str, &[ElementType], &str, Gives); 27] = [
    (
        "acos acosh acospi asin asinh asinpi atan atanh atanpi cbrt ceil cos cosh cospi erf erfc exp \
         exp2 exp10 expm1 fabs floor lgamma log log2 log10 log1p logb rint round rsqrt sin sinh sinpi \
         sqrt tan tanh tanpi tgamma trunc degrees radians sign normalize",
        FLOATS,
        "g",
        Gives::Same,
    ),
    (
        "atan2 atan2pi copysign fdim fmax fmin fmod hypot maxmag minmag nextafter pow powr remainder \
         step cross",
        FLOATS,
        "gg",
        Gives::Same,
    ),
    ("fma mad mix smoothstep", FLOATS, "ggg", Gives::Same),
    ("ldexp pown rootn frexp lgamma_r fract modf sincos", FLOATS, "g-", Gives::Same),
    ("remquo", FLOATS, "gg-", Gives::Same),
    ("ilogb", FLOATS, "g", Gives::Ints),
    ("nan", &[U16, U32, U64], "g", Gives::Float),
    ("length", FLOATS, "g", Gives::Element),
    ("dot distance", FLOATS, "gg", Gives::Element),
    ("fast_length", &[F32], "g", Gives::Element),
    ("fast_distance", &[F32], "gg", Gives::Element),
    ("fast_normalize", &[F32], "g", Gives::Same),
    ("isfinite isinf isnan isnormal signbit", FLOATS, "g", Gives::Truth),
    (
        "isequal isnotequal isgreater isgreaterequal isless islessequal islessgreater isordered \
         isunordered",
        FLOATS,
        "gg",
        Gives::Truth,
    ),
    ("any all", &[I8, I16, I32, I64], "g", Gives::Int),
    ("abs", INTEGERS, "g", Gives::Unsigned),
    ("abs_diff", INTEGERS, "gg", Gives::Unsigned),
    ("clz ctz popcount", INTEGERS, "g", Gives::Same),
    ("add_sat sub_sat hadd rhadd mul_hi rotate", INTEGERS, "gg", Gives::Same),
    ("mad_hi mad_sat", INTEGERS, "ggg", Gives::Same),
    ("upsample", &[I8, U8, I16, U16, I32, U32], "g-", Gives::Wider),
    ("mul24", &[I32, U32], "gg", Gives::Same),
    ("mad24", &[I32, U32], "ggg", Gives::Same),
    ("min max", &ELEMENTS, "gg", Gives::Same),
    ("clamp bitselect", &ELEMENTS, "ggg", Gives::Same),
    ("select", &ELEMENTS, "gg-", Gives::Same),
    ("work_group_broadcast sub_group_broadcast", WIDE, "g-", Gives::Same),
];

/// Names, and the type that they give whatever their operands.
const FIXED: [(&str, &str); 7] = [
    (
        "get_global_id get_local_id get_group_id get_global_size get_local_size get_num_groups \
         get_global_offset get_enqueued_local_size get_global_linear_id get_local_linear_id \
         get_image_array_size",
        "size_t",
    ),
    (
        "get_work_dim get_sub_group_size get_max_sub_group_size get_num_sub_groups \
         get_enqueued_num_sub_groups get_sub_group_id get_sub_group_local_id",
        "uint",
    ),
    (
        "barrier work_group_barrier sub_group_barrier mem_fence read_mem_fence write_mem_fence prefetch \
         wait_group_events write_imagef write_imagei write_imageui write_imageh atomic_work_item_fence",
        "void",
    ),
    (
        "printf get_image_width get_image_height get_image_depth get_image_channel_data_type \
         get_image_channel_order work_group_all work_group_any sub_group_all sub_group_any",
        "int",
    ),
    ("async_work_group_copy async_work_group_strided_copy", "event_t"),
    ("read_imagei", "int4"),
    ("read_imageui", "uint4"),
];

/// What follows `native_` or `half_`.
const APPROXIMATE: &str = "cos exp exp2 exp10 log log2 log10 recip rsqrt sin sqrt tan";
const ROUNDINGS: [&str; 4] = ["_rte", "_rtz", "_rtp", "_rtn"];

/// Why a call has no type.
pub enum Fault {
    UnknownName,
    /// No overload is the best for these operands, or compilers differ on which.
    Operands,
}

/// `operands` hold no arrays, and no `size_t`.
pub fn result(name: &str, operands: &[Type]) -> Result<Type, Fault> {
    let found = match FIXED.iter().find(|(names, _)| is_among(names, name)) {
        Some((_, result)) => names::type_named(result),
        None => match overloaded(name) {
            Some((elements, pattern, gives)) => choose(elements, pattern, gives, operands),
            None => by_family(name, operands).ok_or(Fault::UnknownName)?,
        },
    };
    found.ok_or(Fault::Operands)
}

fn overloaded(name: &str) -> Option<(&'static [ElementType], &'static str, Gives)> {
    let after = |starts: [&str; 2]| starts.iter().find_map(|start| name.strip_prefix(start));
    match (after(["native_", "half_"]), after(["work_group_", "sub_group_"])) {
        (Some("divide" | "powr"), _) => return Some((&[F32], "gg", Gives::Same)),
        (Some(rest), _) if is_among(APPROXIMATE, rest) => return Some((&[F32], "g", Gives::Same)),
        (_, Some(rest)) => {
            if let Some(("reduce" | "scan_inclusive" | "scan_exclusive", "add" | "min" | "max")) =
                rest.rsplit_once('_')
            {
                return Some((WIDE, "g", Gives::Same));
            }
        }
        _ => {}
    }
    let (_, elements, pattern, gives) =
        OVERLOADED.iter().find(|(names, ..)| is_among(names, name))?;
    Some((elements, pattern, *gives))
}

fn choose(
    elements: &[ElementType],
    pattern: &str,
    gives: Gives,
    operands: &[Type],
) -> Option<Type> {
    let generic = pattern.chars().zip(operands).filter(|(letter, _)| *letter == 'g');
    let generic: Vec<&Type> = generic.map(|(_, ty)| ty).collect();
    let chosen =
        overloads::resolve(elements, &generic).filter(|_| operands.len() == pattern.len())?;
    let (element, width) = shape(&chosen)?;
    // A vector among the other operands would make a vector of a scalar.
    if width == 1 && operands.iter().any(|ty| matches!(ty, Type::Vector(..))) {
        return None;
    }
    Some(match gives {
        Gives::Same => chosen,
        Gives::Element => Type::Scalar(element),
        Gives::Unsigned => shaped(integer_of(element.size(), false)?, width),
        Gives::Truth => names::truth(&chosen),
        Gives::Ints => shaped(I32, width),
        Gives::Int => Type::INT,
        Gives::Wider => shaped(integer_of(2 * element.size(), element.is_signed_integer())?, width),
        Gives::Float => shaped(*FLOATS.iter().find(|float| float.size() == element.size())?, width),
    })
}

/// The functions whose names are put together from parts. The outer `None` is for any other name.
fn by_family(name: &str, operands: &[Type]) -> Option<Option<Type>> {
    let unrounded = ROUNDINGS.iter().find_map(|end| name.strip_suffix(end)).unwrap_or(name);
    let stem = unrounded.trim_end_matches(|last: char| last.is_ascii_digit());
    let width = names::width(&unrounded[stem.len()..]);
    let pointee = |place: usize| Some(&operands.get(place)?.pointee()?.ty);
    let is_image =
        |part: &str| matches!(operands.first(), Some(Type::Opaque(it)) if it.contains(part));
    if let Some(target) = unrounded.strip_prefix("convert_") {
        return names::number_named(target.strip_suffix("_sat").unwrap_or(target)).map(Some);
    }
    if let Some(target) = name.strip_prefix("as_") {
        return names::type_named(target).map(Some);
    }
    if let Some(operation) = name.strip_prefix("atomic_").or(name.strip_prefix("atom_")) {
        return atomic(operation.strip_suffix("_explicit").unwrap_or(operation), pointee(0));
    }
    Some(match stem {
        "vload" => pointee(1).and_then(shape).zip(width).map(|((it, _), width)| shaped(it, width)),
        "vload_half" | "vloada_half" => Some(shaped(F32, width?)),
        "vstore" | "vstore_half" | "vstorea_half" => width.map(|_| Type::Void),
        "shuffle" => {
            let (from, mask) = (operands.first().and_then(shape), operands.last().and_then(shape));
            from.zip(mask).map(|((element, _), (_, width))| shaped(element, width))
        }
        "read_imagef" => Some(shaped(F32, if is_image("depth") { 1 } else { 4 })),
        "read_imageh" => Some(Type::Vector(F16, 4)),
        "get_image_dim" => Some(Type::Vector(I32, if is_image("3d") { 4 } else { 2 })),
        _ => return None,
    })
}

fn atomic(operation: &str, target: Option<&Type>) -> Option<Option<Type>> {
    let content = match target {
        Some(Type::Opaque(name)) => names::atomic_content(name),
        other => other.cloned(),
    };
    Some(match operation.strip_prefix("fetch_").unwrap_or(operation) {
        "add" | "sub" | "xchg" | "inc" | "dec" | "cmpxchg" | "min" | "max" | "and" | "or"
        | "xor" | "load" | "exchange" => content,
        "store" | "init" | "flag_clear" => Some(Type::Void),
        "compare_exchange_strong" | "compare_exchange_weak" | "flag_test_and_set" => {
            Some(Type::Bool)
        }
        _ => return None,
    })
}
