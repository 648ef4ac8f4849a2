//! The constants that OpenCL C defines.

use super::names::is_among;
use crate::compiler::front::types::Type;
use crate::spec::element::ElementType::*;

const MATHEMATICAL: &str = "E LOG2E LOG10E LN2 LN10 PI PI_2 PI_4 1_PI 2_PI 2_SQRTPI SQRT2 SQRT1_2";
const FORMAT: &str = "DIG MANT_DIG MAX_10_EXP MAX_EXP MIN_10_EXP MIN_EXP RADIX";
const INTEGERS: &str = "CHAR_BIT CHAR_MAX CHAR_MIN SCHAR_MAX SCHAR_MIN UCHAR_MAX SHRT_MAX SHRT_MIN \
    USHRT_MAX INT_MAX INT_MIN FP_ILOGB0 FP_ILOGBNAN";
/// Each follows `CLK_`.
const FLAGS: &str = "LOCAL_MEM_FENCE GLOBAL_MEM_FENCE IMAGE_MEM_FENCE NORMALIZED_COORDS_TRUE \
    NORMALIZED_COORDS_FALSE ADDRESS_NONE ADDRESS_CLAMP ADDRESS_CLAMP_TO_EDGE ADDRESS_REPEAT \
    ADDRESS_MIRRORED_REPEAT FILTER_NEAREST FILTER_LINEAR SNORM_INT8 SNORM_INT16 UNORM_INT8 UNORM_INT16 \
    UNORM_SHORT_565 UNORM_SHORT_555 UNORM_INT_101010 SIGNED_INT8 SIGNED_INT16 SIGNED_INT32 UNSIGNED_INT8 \
    UNSIGNED_INT16 UNSIGNED_INT32 HALF_FLOAT FLOAT A R Rx RG RGx RA RGB RGBx RGBA ARGB BGRA INTENSITY \
    LUMINANCE";
/// Each follows `memory_`.
const MEMORY: &str = "order_relaxed order_acquire order_release order_acq_rel order_seq_cst \
    scope_work_item scope_sub_group scope_work_group scope_device scope_all_svm_devices scope_all_devices";

pub fn type_of(name: &str) -> Option<Type> {
    let (family, rest) = name.split_once('_').unwrap_or((name, ""));
    let is_limit = is_among("MAX MIN EPSILON", rest);
    let is_mathematical =
        |end: &str| rest.strip_suffix(end).is_some_and(|it| is_among(MATHEMATICAL, it));
    Some(Type::Scalar(match family {
        "M" if is_mathematical("_F") => F32,
        "M" if is_mathematical("_H") => F16,
        "M" if is_mathematical("") => F64,
        "FLT" if is_limit => F32,
        "DBL" if is_limit => F64,
        "HALF" if is_limit => F16,
        "FLT" | "DBL" | "HALF" if is_among(FORMAT, rest) => I32,
        "CLK" if is_among(FLAGS, rest) => I32,
        "memory" if is_among(MEMORY, rest) => I32,
        _ => match name {
            "NULL" => return Some(Type::Pointer(Box::new(Type::Void.into()))),
            "MAXFLOAT" | "HUGE_VALF" | "INFINITY" | "NAN" => F32,
            "HUGE_VAL" => F64,
            "UINT_MAX" => U32,
            "LONG_MAX" | "LONG_MIN" => I64,
            "ULONG_MAX" => U64,
            _ if is_among(INTEGERS, name) => I32,
            _ => return None,
        },
    }))
}
