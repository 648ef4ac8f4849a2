use super::*;

#[test]
fn the_present_hash_of_each_kernel_is_the_last_in_its_list() {
    for kernel in BuiltIn::ALL {
        let hash = kernel.spec().unwrap().hash;
        assert_eq!(kernel.hashes().last(), Some(&hash.as_str()), "add it to `BuiltIn::hashes`");
    }
}
