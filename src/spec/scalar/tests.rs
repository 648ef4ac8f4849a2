use super::*;
use ElementType::*;

#[test]
fn a_number_that_would_wrap_is_refused() {
    let convert = |element, value: Value| Scalar::convert(element, &value);
    assert_eq!(convert(U32, 4_294_967_295.into()), Ok(u32::MAX.into()));
    assert_eq!(convert(I8, (-128).into()).unwrap().to_string(), "-128");
    assert_eq!(convert(F16, 1.5.into()).unwrap().to_string(), "1.5");
    assert!(convert(U32, 4_294_967_296.into()).is_err());
    assert!(convert(U64, (-1).into()).is_err());
    assert!(convert(I8, 128.into()).is_err());
    assert!(convert(I32, 0.5.into()).is_err());
    assert!(convert(F16, 1e6.into()).is_err());
}
