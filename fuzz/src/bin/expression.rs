#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    toolwright_fuzz::run_step("assign", serde_json::json!({"value": format!("${{{text}}}")}));
});
