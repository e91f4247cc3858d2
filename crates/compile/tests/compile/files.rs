use insta::assert_snapshot;
use toolwright_compile::{UnlinkedScript, normalize};
use toolwright_model::Limits;

use crate::{SMALLEST_WORKFLOW, compile, render, sources};

fn script(names: &[&str]) -> UnlinkedScript {
    let files: Vec<_> = names.iter().map(|name| (*name, "")).collect();
    toolwright_compile::script(&sources(&files), &Limits::default())
}

#[test]
fn a_file_saved_on_windows_is_the_same_file() {
    assert_eq!(normalize(&sources(&[("a.ts", "\u{feff}a\r\nb\r\n")])), sources(&[("a.ts", "a\nb\n")]));
}

#[test]
fn the_entry_is_index_or_the_only_module() {
    assert_eq!(script(&["a.ts", "index.ts"]).entry.unwrap(), "index.ts");
    assert_eq!(script(&["lib/a.ts", "types.d.ts", "rates.json", "quote.proto"]).entry.unwrap(), "lib/a.ts");
    let unlinkable = [&["a.ts", "b.ts"][..], &["a.js"]].map(script);
    assert!(unlinkable.iter().all(|script| script.entry.is_none()));
    assert_snapshot!(render(&unlinkable.map(|script| script.diagnostics).concat()), @"
    index.ts:1:1: error[INVALID_SOURCE_FILES]: the script has several `.ts` files and no `index.ts` (put the `export default defineTool({...})` in a file named `index.ts`)
    index.ts:1:1: error[INVALID_SOURCE_FILES]: the script has no `.ts` file (put the `export default defineTool({...})` in a file named `index.ts`)
    ");
}

#[test]
fn broken_cases_do_not_hide_the_entry() {
    let script = toolwright_compile::script(&sources(&[("index.ts", ""), ("cases.yml", "[")]), &Limits::default());
    assert_eq!((script.entry.as_deref(), script.diagnostics.len()), (Some("index.ts"), 1));
}

#[test]
fn names_must_fit_in_a_folder_on_any_system() {
    let names = ["../a.ts", "/a.ts", "C:/a.ts", "a//b.ts", "a\\b.ts", "Index.ts", "index.ts"];
    assert_snapshot!(render(&script(&names).diagnostics), @r"
    ../a.ts:1:1: error[INVALID_SOURCE_FILES]: the file name `../a.ts` has a part that is empty, `.` or `..` (use a relative path with `/` between its parts, such as `lib/rates.ts`)
    /a.ts:1:1: error[INVALID_SOURCE_FILES]: the file name `/a.ts` is not relative (use a relative path with `/` between its parts, such as `lib/rates.ts`)
    C:/a.ts:1:1: error[INVALID_SOURCE_FILES]: the file name `C:/a.ts` is not relative (use a relative path with `/` between its parts, such as `lib/rates.ts`)
    a//b.ts:1:1: error[INVALID_SOURCE_FILES]: the file name `a//b.ts` has a part that is empty, `.` or `..` (use a relative path with `/` between its parts, such as `lib/rates.ts`)
    a\b.ts:1:1: error[INVALID_SOURCE_FILES]: the file name `a\b.ts` has a backslash (use a relative path with `/` between its parts, such as `lib/rates.ts`)
    index.ts:1:1: error[INVALID_SOURCE_FILES]: the file names `Index.ts` and `index.ts` differ only in case (rename one of them)
    ");
    assert!(script(&["a\0.ts"]).diagnostics[0].message.ends_with("has a control character"));
}

#[test]
fn sources_are_limited_in_size_and_number() {
    let check = |files: &[(&str, &str)]| {
        let limits = Limits { source_mb: 1, source_files: 2, ..Limits::default() };
        render(&toolwright_compile::script(&sources(files), &limits).diagnostics)
    };
    let mebibyte = " ".repeat(1 << 20);
    assert_eq!(check(&[("a.ts", &mebibyte), ("b", "")]), "");
    assert_snapshot!(check(&[("a.ts", &mebibyte), ("b", " ")]) + &check(&[("a.ts", ""), ("b", ""), ("c", "")]), @"
    b:1:1: error[LIMIT_EXCEEDED]: the entry passed the limit of 1 MiB of source (`source_mb` under `[limits]` in toolwright.toml)
    c:1:1: error[LIMIT_EXCEEDED]: the entry passed the limit of 2 source files (`source_files` under `[limits]` in toolwright.toml)
    ");
}

#[test]
fn a_workflow_is_found_under_any_unambiguous_name() {
    for name in ["workflow.yaml", "workflow.yml", "结账 flow.yml"] {
        let workflow = compile(&[(name, SMALLEST_WORKFLOW), ("cases.yml", "- output: x")]).output.unwrap();
        assert_eq!((workflow.graph.stages[0].steps[0].location.file.as_str(), workflow.cases.len()), (name, 1));
    }
    let pairs = [["workflow.yaml", "workflow.yml"], ["a.yaml", "b.yaml"], ["workflow.yaml", "case.yaml"]];
    let diagnostics = pairs.map(|names| compile(&names.map(|name| (name, SMALLEST_WORKFLOW))).diagnostics);
    assert_snapshot!(render(&diagnostics.concat()), @"
    workflow.yml:1:1: error[INVALID_SOURCE_FILES]: there is both a `workflow.yaml` and a `workflow.yml` (remove one of them)
    1:1: error[INVALID_SOURCE_FILES]: there is no `workflow.yaml` (name the workflow's file `workflow.yaml`, and its cases `cases.yaml`)
    case.yaml:1:1: warning[IGNORED]: this file is not read (did you mean `cases.yaml`?)
    ");
}
