#![no_main]

use toolwright_model::Limits;

const PACKAGE: &str =
    "workflow: { name: w, entry: s, stages: { s: { stage: '@stages/s', on: { ok: { end: true } } } } }";

// The same text is tried as each kind of YAML file.
libfuzzer_sys::fuzz_target!(|text: &str| {
    toolwright_fuzz::compile_and_run(text);
    for files in
        [[("workflow.yaml", text), ("cases.yaml", text)], [("workflow.yaml", PACKAGE), ("stages/s.yaml", text)]]
    {
        toolwright_compile::workflow(&files.map(|(name, text)| (name.into(), text.into())).into(), &Limits::default());
    }
});
