#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    toolwright_fuzz::run_step("transform", serde_json::json!({"op": "template", "template": text}));
});
