#![no_main]

libfuzzer_sys::fuzz_target!(|lines: &[u8]| toolwright_sandbox::hear_from_a_worker(lines));
