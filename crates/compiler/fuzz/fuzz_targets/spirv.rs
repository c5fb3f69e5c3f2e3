#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| targets::judge(targets::spirv(bytes)));
