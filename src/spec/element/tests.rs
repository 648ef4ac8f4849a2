use super::*;

#[test]
fn every_common_spelling_is_understood() {
    for text in ["f32", "F32", "float", "Float", "float32", "cl_float", " f32 "] {
        assert_eq!(ElementType::parse(text), Some(F32), "{text}");
    }
    for text in ["u32", "uint", "unsigned int", "uint32", "uint32_t"] {
        assert_eq!(ElementType::parse(text), Some(U32), "{text}");
    }
    assert_eq!(ElementType::parse("uint8_t"), Some(U8));
    assert!(TYPES.iter().enumerate().all(|(index, entry)| entry.0 as usize == index));
}

#[test]
fn a_vector_type_is_never_taken_for_a_narrow_scalar() {
    for text in ["float16", "int8", "uint16", "float4"] {
        assert_eq!(ElementType::parse(text), None, "{text}");
    }
}
