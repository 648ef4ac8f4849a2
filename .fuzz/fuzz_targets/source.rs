#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| cltune_fuzz::source(input));
