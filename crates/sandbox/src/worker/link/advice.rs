//! What to tell an author who reaches for something that the sandbox does not have.

use std::collections::BTreeSet;

use oxc::diagnostics::OxcDiagnostic;
use toolwright_model::bundle::SourceFiles;
use toolwright_model::diagnostic::{did_you_mean, excerpt};
use toolwright_model::{Diagnostic, DiagnosticCode, Location};

use super::manifest;
use crate::program::Subject;
use crate::worker::modules;

pub(super) const HOW_TO_DEFINE_A_TOOL: &str =
    "write `export default defineTool({ id, description, inputSchema, execute })`";

const NO_IO: &str = "a script is sandboxed: for files and commands, use `access.project` with its grants";
const FETCH: &str = "use the global `fetch`, with `grants: { http: [\"api.example.com\"] }`";
const PROJECT: &str = "a package is sandboxed: inside a Code or a Tool, use `access.project` for files and commands";

pub(super) fn unresolved_import(
    subject: Subject,
    specifier: &str,
    location: Location,
    files: &SourceFiles,
) -> Diagnostic {
    if modules::is_relative(specifier) {
        return missing_file(subject, specifier, location, files);
    }
    let write_it = format!("write what you need in a file of the {subject}'s own, and import it as \"./name.ts\"");
    let hint = match specifier.trim_start_matches("node:").split('/').next().unwrap_or_default() {
        "uuid" => "use `crypto.randomUUID()`",
        "buffer" => "use the globals `TextEncoder`, `TextDecoder`, `atob` and `btoa`",
        "url" | "querystring" => "use the globals `URL` and `URLSearchParams`",
        "timers" => "use the global `setTimeout`",
        "zod" => "import Zod 4 from \"zod\"",
        "@intloom" => "import from \"@intloom/workflow-sdk\" or \"@intloom/utils\", and types with `import type`",
        "http" | "https" | "net" | "axios" | "node-fetch" | "undici" => FETCH,
        "fs" | "os" | "child_process" | "process" => instead_of_io(subject),
        _ => &write_it,
    };
    // `node:url` is one letter from `node:util`, and is no slip.
    let slip = did_you_mean(specifier, modules::PACKAGES.map(|(package, _)| package))
        .filter(|_| !manifest::is_of_node(specifier));
    let own_file = modules::resolve(&location.file, &format!("./{specifier}"), |file| files.contains_key(file));
    let message = format!(
        "`{}` cannot be imported: a {subject} has only its own files, `toolwright`, `zod`, `node:crypto`, `node:util` \
         and IntLoom's SDK",
        excerpt(specifier)
    );
    Diagnostic::error(DiagnosticCode::ForbiddenImport, location, message)
        .with_hint(hint)
        .with_suggestion(own_file.map(|_| format!("did you mean `./{specifier}`?")).or(slip))
}

pub(super) fn undeclared_dependency(package: &str, location: Location) -> Diagnostic {
    let message = format!("`{package}` is imported, but `package.json` does not declare it");
    Diagnostic::error(DiagnosticCode::InvalidOutput, location, message)
        .with_hint("add it to `dependencies` or `peerDependencies`")
}

pub(super) fn instead_of_export(module: &str, name: &str, exports: &BTreeSet<&str>) -> String {
    if let Some(suggestion) = did_you_mean(name, exports) {
        suggestion
    } else if module == modules::ZOD {
        "this is Zod 4, which has dropped some of Zod 3's names".into()
    } else if exports.is_empty() {
        "it exports nothing".into()
    } else {
        format!("it exports {}", excerpt(&exports.iter().copied().collect::<Vec<_>>().join(", ")))
    }
}

/// `declared` has the nested types too, as `Order.Item`.
pub(super) fn instead_of_proto_export(
    module: &str,
    name: &str,
    exports: &BTreeSet<&str>,
    declared: &BTreeSet<String>,
) -> String {
    // Other generators export `Order.Item` as `Order_Item`.
    let is_meant = |path: &&String| path.rsplit('.').next() == Some(name) || path.replace('.', "_") == name;
    match (declared.iter().find(is_meant), exports.first()) {
        (Some(path), _) => {
            format!("it is nested: import `{}`, and use `{path}`", path.split('.').next().unwrap_or(path))
        }
        (None, Some(first)) if name == "default" => format!("import each message by name: `import {{ {first} }}`"),
        _ => instead_of_export(module, name, exports),
    }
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
    subject: Subject,
    name: &str,
    location: Location,
    known: impl Iterator<Item = &'a String>,
) -> Diagnostic {
    let hint = match instead_of_global(subject, name) {
        Some(hint) => hint.into(),
        None => did_you_mean(name, known).unwrap_or_else(|| "declare it, or import it".into()),
    };
    let message = format!("`{}` is not defined", excerpt(name));
    Diagnostic::error(DiagnosticCode::UnknownGlobal, location, message).with_hint(hint)
}

fn instead_of_global(subject: Subject, name: &str) -> Option<&'static str> {
    let is_package = subject == Subject::Package;
    Some(match name {
        "process" | "__dirname" | "__filename" if is_package => PROJECT,
        "require" | "module" | "exports" if is_package => "a package has only ES modules: use `import` and `export`",
        "defineAgentTool" if is_package => "add `import { defineAgentTool } from \"@intloom/workflow-sdk\"`",
        "XMLHttpRequest" | "WebSocket" => FETCH,
        "Request" => "give `fetch` a URL and its options",
        "FormData" => "send `URLSearchParams`, a string or bytes",
        "localStorage" if !is_package => "for state that lasts, use `defineBehavior`",
        "localStorage" | "Deno" | "Bun" => instead_of_io(subject),
        "process" => "a script has no process: read settings from `access.vars`, and keys from `access.secret`",
        "vars" => "read `access.vars`; in `grants.http`, put `${vars.NAME}` in plain quotes",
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
        "defineBehavior" => "add `import { defineBehavior } from \"toolwright\"`",
        "ToolError" => "add `import { ToolError } from \"toolwright\"`",
        "LoomError" => "add `import { LoomError } from \"@intloom/utils\"`",
        "access" => "it is the second parameter: `execute(input, access)`",
        _ => return None,
    })
}

fn instead_of_io(subject: Subject) -> &'static str {
    match subject {
        Subject::Script => NO_IO,
        Subject::Package => PROJECT,
    }
}

fn missing_file(subject: Subject, specifier: &str, location: Location, files: &SourceFiles) -> Diagnostic {
    if subject == Subject::Package && modules::climbs_out(&location.file, specifier) {
        let message = format!("`{}` is outside the package", excerpt(specifier));
        return Diagnostic::error(DiagnosticCode::ForbiddenImport, location, message)
            .with_hint("move the module into the package; to read a file of the project, use `access.project`");
    }
    let siblings = files.keys().filter(|file| **file != location.file);
    let reachable = siblings.map(|file| (modules::specifier_for(&location.file, file), modules::is_module(file)));
    let (importable, others): (Vec<_>, Vec<_>) = reachable.partition(|(_, is_module)| *is_module);
    if others.iter().any(|(other, _)| other == specifier) {
        let message =
            format!("`{specifier}` cannot be imported: only TypeScript, JavaScript, JSON and `.proto` files can");
        return Diagnostic::error(DiagnosticCode::ForbiddenImport, location, message)
            .with_hint("put its content in a `.json` file, or export it from a `.ts` file");
    }
    let spellings = importable.iter().flat_map(|(path, _)| [path, path.trim_end_matches(".ts")]);
    let proto = importable.iter().find(|(path, _)| path.strip_suffix(".proto") == Some(specifier));
    let message = format!("`{}` is not one of the {subject}'s files", excerpt(specifier));
    Diagnostic::error(DiagnosticCode::UnresolvedImport, location, message)
        .with_hint(format!("add the file to the {subject}; a path starts from the folder of the file that imports it"))
        .with_suggestion(
            proto.map(|(path, _)| format!("did you mean `{path}`?")).or(did_you_mean(specifier, spellings)),
        )
}
