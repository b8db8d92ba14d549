#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| _ = retick_fuzz::worlds::run(bytes));
