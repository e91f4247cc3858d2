//! What to tell an author who reaches for something that a script does not have.

use oxc::diagnostics::OxcDiagnostic;
use toolwright_model::bundle::SourceFiles;
use toolwright_model::diagnostic::{did_you_mean, excerpt};
use toolwright_model::{Diagnostic, DiagnosticCode, Location};

use crate::worker::modules;

pub(super) const HOW_TO_DEFINE_A_TOOL: &str =
    "write `export default defineTool({ id, description, inputSchema, execute })`";

const PURE: &str = "scripts are pure: take the data as input, and return the result";

pub(super) fn unsupported(what: &str, location: Location, instead: &str) -> Diagnostic {
    let message = format!("{what} are not supported: scripts are pure functions of their input");
    Diagnostic::error(DiagnosticCode::Unsupported, location, message).with_hint(instead)
}

pub(super) fn unresolved_import(specifier: &str, location: Location, files: &SourceFiles) -> Diagnostic {
    if specifier.ends_with(".proto") {
        return unsupported("protobuf contracts", location, "describe the message with Zod: `z.object({ ... })`");
    }
    if specifier.starts_with("@intloom/") {
        let instead = "import `defineAgentTool` and `ToolError` from \"toolwright\", and types with `import type`";
        return unsupported("the `@intloom` packages", location, instead);
    }
    if modules::is_relative(specifier) {
        return missing_file(specifier, location, files);
    }
    let hint = match specifier.trim_start_matches("node:").split('/').next().unwrap_or_default() {
        "crypto" | "uuid" => "use the global `crypto`: `randomUUID`, `getRandomValues` and `subtle.digest`",
        "util" | "buffer" => "use the globals `TextEncoder`, `TextDecoder`, `atob`, `btoa` and `structuredClone`",
        "url" | "querystring" => "use the globals `URL` and `URLSearchParams`",
        "timers" => "use the global `setTimeout`",
        "zod" => "import Zod 4 from \"zod\"",
        "fs" | "http" | "https" | "net" | "os" | "child_process" | "process" | "axios" => PURE,
        _ => "write what you need in a file of the script's own, and import it as \"./name\"",
    };
    let slip = did_you_mean(specifier, modules::PACKAGES.map(|(package, _)| package));
    let own_file = modules::resolve(&location.file, &format!("./{specifier}"), |file| files.contains_key(file));
    let message =
        format!("`{}` cannot be imported: a script has only `toolwright`, `zod` and its own files", excerpt(specifier));
    Diagnostic::error(DiagnosticCode::ForbiddenImport, location, message)
        .with_hint(hint)
        .with_suggestion(own_file.map(|_| format!("did you mean `./{specifier}`?")).or(slip))
}

pub(super) fn computed_import(location: Location) -> Diagnostic {
    Diagnostic::error(DiagnosticCode::ForbiddenImport, location, "`import()` takes only a string literal")
        .with_hint("import each candidate by name, and choose among them")
}

pub(super) fn decorator(location: Location) -> Diagnostic {
    Diagnostic::error(DiagnosticCode::Unsupported, location, "decorators are not supported")
        .with_hint("call the function yourself, on the class or the method")
}

pub(super) fn accessor(location: Location) -> Diagnostic {
    Diagnostic::error(DiagnosticCode::Unsupported, location, "`accessor` fields are not supported")
        .with_hint("use a plain field, or write `get` and `set`")
}

pub(super) fn untranslatable(warning: &OxcDiagnostic, location: Location) -> Diagnostic {
    if warning.message.starts_with("Namespaces exporting non-const") {
        return Diagnostic::error(DiagnosticCode::Unsupported, location, "a namespace cannot export `let` or `var`")
            .with_hint("export a `const` object that holds the value, or use a module instead of the namespace");
    }
    let help = warning.help.as_deref().map(|help| help.split_whitespace().collect::<Vec<_>>().join(" "));
    Diagnostic::error(DiagnosticCode::Unsupported, location, &*warning.message).with_suggestion(help)
}

pub(super) fn unknown_global<'a>(
    name: &str,
    location: Location,
    known: impl Iterator<Item = &'a String>,
) -> Diagnostic {
    let hint = match instead_of_global(name) {
        Some(hint) => hint.into(),
        None => did_you_mean(name, known).unwrap_or_else(|| "declare it, or import it".into()),
    };
    let message = format!("`{}` is not defined", excerpt(name));
    Diagnostic::error(DiagnosticCode::UnknownGlobal, location, message).with_hint(hint)
}

fn instead_of_global(name: &str) -> Option<&'static str> {
    Some(match name {
        "fetch" | "Request" | "XMLHttpRequest" | "WebSocket" | "localStorage" | "Deno" | "Bun" => PURE,
        "process" => "scripts are pure, and have no process: read settings from `access.vars`",
        "require" | "module" | "exports" => "a script is an ES module: use `import` and `export`",
        "__dirname" | "__filename" => "a script has no file system: import data from a `.json` file of its own",
        "Buffer" | "Blob" | "File" => "use `Uint8Array`, with `TextEncoder`, `TextDecoder`, `atob` and `btoa`",
        "Intl" => "use `localeCompare` to sort, and `toLocaleString(\"en-US\")`, `toFixed` or `toISOString` to format",
        "setInterval" | "clearInterval" | "setImmediate" => "use `setTimeout`, in a loop if need be",
        "performance" => "use `Date.now()`, which moves only when a timer fires",
        "WeakRef" | "FinalizationRegistry" => {
            "a replay could not repeat garbage collection: use a `Map` or a `WeakMap`"
        }
        "window" | "self" | "global" => "use `globalThis`",
        "z" => "add `import * as z from \"zod\"`",
        "defineTool" => "add `import { defineTool } from \"toolwright\"`",
        "defineAgentTool" => "add `import { defineAgentTool } from \"toolwright\"`",
        "ToolError" => "add `import { ToolError } from \"toolwright\"`",
        "access" => "it is the second parameter: `execute(input, access)`",
        _ => return None,
    })
}

fn missing_file(specifier: &str, location: Location, files: &SourceFiles) -> Diagnostic {
    let reachable = files.keys().map(|file| (modules::specifier_for(&location.file, file), modules::is_module(file)));
    let (importable, others): (Vec<_>, Vec<_>) = reachable.partition(|(_, is_module)| *is_module);
    if others.iter().any(|(other, _)| other == specifier) {
        let message = format!("`{specifier}` cannot be imported: only TypeScript, JavaScript and JSON files can");
        return Diagnostic::error(DiagnosticCode::ForbiddenImport, location, message)
            .with_hint("put its content in a `.json` file, or export it from a `.ts` file");
    }
    let spellings = importable.iter().flat_map(|(path, _)| [path, path.trim_end_matches(".ts")]);
    let message = format!("`{}` is not one of the script's files", excerpt(specifier));
    Diagnostic::error(DiagnosticCode::UnresolvedImport, location, message)
        .with_hint("add the file to the script; a path starts from the folder of the file that imports it")
        .with_suggestion(did_you_mean(specifier, spellings))
}
