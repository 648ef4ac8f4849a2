#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| cltune_fuzz::kernel(input));
