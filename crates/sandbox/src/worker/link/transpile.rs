//! One source file to one JavaScript module. Types are stripped, not checked.

use std::path::Path;

use oxc::allocator::Allocator;
use oxc::codegen::{Codegen, CodegenOptions, CommentOptions};
use oxc::diagnostics::{Diagnostics, OxcDiagnostic};
use oxc::parser::{ParseOptions, Parser};
use oxc::semantic::SemanticBuilder;
use oxc::span::SourceType;
use oxc::transformer::{TransformOptions, Transformer};
use serde::de::IgnoredAny;
use serde_json::Value;
use toolwright_model::bundle::Module;
use toolwright_model::diagnostic::excerpt;
use toolwright_model::{Diagnostic, DiagnosticCode, Location};

use super::outline::Outline;
use super::usage::Usage;
use super::{advice, loops};

/// More than this many of a kind in one file help nobody.
pub(super) const MOST_DIAGNOSTICS: usize = 100;

pub(super) struct Transpiled<'a> {
    pub module: Module,
    pub usage: Usage,
    pub outline: Option<Outline<'a>>,
}

#[derive(Clone, Copy)]
pub(super) struct SourceFile<'a> {
    pub name: &'a str,
    pub text: &'a str,
}

impl SourceFile<'_> {
    pub(super) fn locate(&self, offset: u32) -> Location {
        Location::of_offset(self.name, self.text, offset as usize)
    }
}

pub(super) fn transpile(file: SourceFile) -> Result<Transpiled, Vec<Diagnostic>> {
    if file.name.ends_with(".json") { json(file) } else { script(file) }
}

fn script(file: SourceFile) -> Result<Transpiled, Vec<Diagnostic>> {
    let allocator = Allocator::default();
    let source_type = if file.name.ends_with("ts") { SourceType::ts() } else { SourceType::mjs() }.with_module(true);
    let options = ParseOptions { parse_regular_expression: true, ..ParseOptions::default() };
    let parsed = Parser::new(&allocator, file.text, source_type).with_options(options).parse();
    refuse_errors(file, &parsed.diagnostics)?;
    let mut program = parsed.program;

    let analysed = SemanticBuilder::new().with_check_syntax_error(true).with_enum_eval(true).build(&program);
    refuse_errors(file, &analysed.diagnostics)?;
    let scoping = analysed.semantic.into_scoping();
    let outline = Outline::of(file, &program);

    let mut options = TransformOptions::default();
    options.env.module = oxc::transformer::Module::Esm;
    let transformer = Transformer::new(&allocator, Path::new(file.name), &options);
    let transformed = transformer.build_with_scoping(scoping, &mut program).diagnostics;
    refuse_errors(file, &transformed)?;
    // The transformer only warns of what it cannot translate, and then emits code that means something else.
    if transformed.has_warnings() {
        let warnings = transformed.warnings().take(MOST_DIAGNOSTICS);
        return Err(warnings.map(|warning| advice::untranslatable(warning, place_of(warning, file))).collect());
    }
    let usage = Usage::of(&program, &parsed.module_record);
    loops::mark(&mut program, &allocator);

    let options = CodegenOptions {
        source_map_path: Some(file.name.into()),
        comments: CommentOptions::disabled(),
        // Indentation would grow with the square of the nesting.
        indent_width: 0,
        ..CodegenOptions::default()
    };
    let generated = Codegen::new().with_options(options).build(&program);
    let source_map = generated.map.map(|mut map| {
        // The source is stored beside the program already.
        map.set_source_contents(Vec::new());
        map.to_json_string()
    });
    Ok(Transpiled { module: Module { code: generated.code, source_map }, usage, outline })
}

fn json(file: SourceFile) -> Result<Transpiled, Vec<Diagnostic>> {
    if let Err(error) = serde_json::from_str::<IgnoredAny>(file.text) {
        let earlier_lines: usize =
            file.text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
        let location = Location::of_offset(file.name, file.text, earlier_lines + error.column().saturating_sub(1));
        let message = error.to_string();
        let message = format!("this is not JSON: {}", message.split(" at line ").next().unwrap_or_default());
        return Err(vec![Diagnostic::error(DiagnosticCode::SourceParseFailed, location, message)]);
    }
    let inexact = inexact_integers(file.text).take(MOST_DIAGNOSTICS).map(|(offset, digits)| {
        let message = format!("`{}` is an integer beyond 2^53, which would be rounded", excerpt(digits));
        Diagnostic::error(DiagnosticCode::SourceParseFailed, Location::of_offset(file.name, file.text, offset), message)
            .with_hint("put it in quotes, as text")
    });
    let inexact: Vec<_> = inexact.collect();
    if !inexact.is_empty() {
        return Err(inexact);
    }
    // As a literal, a key `__proto__` would mean something else.
    let code = format!("export default JSON.parse({});\n", Value::from(file.text));
    let usage = Usage { exports: [("default".into(), 0)].into(), ..Usage::default() };
    Ok(Transpiled { module: Module { code, source_map: None }, usage, outline: None })
}

/// The integers in valid JSON that JavaScript cannot hold exactly, each with its offset.
fn inexact_integers(json: &str) -> impl Iterator<Item = (usize, &str)> {
    let (mut is_in_string, mut is_escaped, mut start) = (false, false, 0);
    json.bytes().chain([b' ']).enumerate().filter_map(move |(at, byte)| {
        is_in_string ^= byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        if !is_in_string && (byte.is_ascii_digit() || b"+-.eE".contains(&byte)) {
            return None;
        }
        let offset = std::mem::replace(&mut start, at + 1);
        let number = json.get(offset..at)?;
        let digits = number.trim_start_matches('-');
        let is_integer = !digits.is_empty() && digits.bytes().all(|digit| digit.is_ascii_digit());
        (is_integer
            && !digits.parse::<u64>().is_ok_and(|magnitude| magnitude <= toolwright_model::json::LARGEST_EXACT_INTEGER))
        .then_some((offset, number))
    })
}

fn refuse_errors(file: SourceFile, diagnostics: &Diagnostics) -> Result<(), Vec<Diagnostic>> {
    let errors = diagnostics.errors().take(MOST_DIAGNOSTICS).map(|error| {
        Diagnostic::error(DiagnosticCode::SourceParseFailed, place_of(error, file), &*error.message)
            .with_suggestion(error.help.as_deref().map(String::from))
    });
    if diagnostics.has_errors() { Err(errors.collect()) } else { Ok(()) }
}

fn place_of(diagnostic: &OxcDiagnostic, file: SourceFile) -> Location {
    // Without a primary label, the last place named is the fault, and the others are what it clashes with.
    let label = diagnostic.labels.iter().max_by_key(|label| (label.primary(), label.offset()));
    file.locate(label.map_or(0, |label| label.offset()))
}
