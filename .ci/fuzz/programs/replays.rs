#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| minirace_fuzz::replays::TARGET.fuzz(input));
