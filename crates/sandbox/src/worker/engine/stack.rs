//! Turns the engine's stack traces into places in the author's own source.

use std::collections::HashMap;
use std::iter;

use oxc_sourcemap::SourceMap;
use rquickjs::{CatchResultExt, Object};
use toolwright_model::bundle::Program;
use toolwright_model::diagnostic::excerpt;
use toolwright_model::error::StackFrame;

const MOST_FRAMES: usize = 20;

pub(super) fn authors_frames(error: &Object, program: &Program) -> Vec<StackFrame> {
    let (stack, classes) = (trace_of(error), classes_of(error));
    // The first frame should be where the error was made, not the constructor of its class.
    let is_constructor = |frame: &StackFrame| frame.function.as_ref().is_some_and(|name| classes.contains(name));
    let frames = stack.lines().filter_map(|line| parse(line, program)).skip_while(is_constructor);

    let mut source_maps = HashMap::new();
    let frames = frames.filter_map(|frame| {
        let module = program.modules.get(&frame.file)?;
        let decode = || SourceMap::from_json_string(module.source_map.as_deref()?).ok();
        let source_map = source_maps.entry(frame.file.clone()).or_insert_with(decode).as_ref()?;
        map_to_source(frame, &module.code, source_map)
    });
    frames.take(MOST_FRAMES).collect()
}

/// The generated code in which the error was thrown, and the offset in it, unless a built-in function threw it.
pub(super) fn origin<'p>(error: &Object, program: &'p Program) -> Option<(&'p str, u32)> {
    let frame = parse(trace_of(error).lines().next()?, program)?;
    let code = &program.modules.get(&frame.file)?.code;
    let earlier_lines: usize = code.split_inclusive('\n').take(frame.line.checked_sub(1)? as usize).map(str::len).sum();
    Some((code, u32::try_from(earlier_lines).ok()?.checked_add(frame.column.saturating_sub(1))?))
}

fn trace_of(error: &Object) -> String {
    error.get("stack").catch(error.ctx()).unwrap_or_default()
}

fn classes_of<'js>(error: &Object<'js>) -> Vec<String> {
    // `get_prototype` would not notice if a proxy in the chain threw.
    let parent_of = |object: &Object<'js>| object.get::<_, Object>("__proto__").ok();
    let prototypes = iter::successors(parent_of(error), parent_of).take(MOST_FRAMES);
    prototypes.filter_map(|prototype| prototype.get::<_, Object>("constructor").ok()?.get("name").ok()).collect()
}

/// Reads `at function (file:line:column)`, or `at file:line:column` for a syntax error.
///
/// Both names may hold spaces, colons and brackets, so the file is found by trying those that the program has.
fn parse(line: &str, program: &Program) -> Option<StackFrame> {
    let frame = line.trim_start().strip_prefix("at ")?;
    let (rest, column) = frame.strip_suffix(')').unwrap_or(frame).rsplit_once(':')?;
    let (names, line) = rest.rsplit_once(':')?;
    let (file, function) = program.modules.keys().find_map(|file| match names.strip_suffix(file.as_str())? {
        "" => Some((file, None)),
        before => Some((file, Some(before.strip_suffix(" (")?))),
    })?;
    let function = function.filter(|name| !name.starts_with('<')).map(|name| excerpt(name).into());
    Some(StackFrame { file: file.clone(), line: line.parse().ok()?, column: column.parse().ok()?, function })
}

fn map_to_source(frame: StackFrame, code: &str, source_map: &SourceMap) -> Option<StackFrame> {
    // The engine counts bytes from 1, and a source map counts UTF-16 units from 0.
    let line = frame.line.checked_sub(1)?;
    let text = code.lines().nth(line as usize)?;
    let before = &text[..text.floor_char_boundary(frame.column.saturating_sub(1) as usize)];
    let column = u32::try_from(before.encode_utf16().count()).ok()?;
    let token = source_map.lookup_token_approx(&source_map.generate_lookup_table(), line, column)?;
    Some(StackFrame { line: token.get_src_line() + 1, column: token.get_src_col() + 1, ..frame })
}
