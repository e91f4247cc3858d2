//! All that can be known of a script without running JavaScript.

use toolwright_model::bundle::{EntryKind, SourceFiles};
use toolwright_model::case::Case;
use toolwright_model::diagnostic::Diagnosed;
use toolwright_model::{Diagnostic, Limits};

use crate::files::File;
use crate::{cases, files};

const ENTRY_FILE: &str = "index.ts";

/// A script whose modules have yet to be transpiled and loaded.
#[derive(Clone, Debug, PartialEq)]
pub struct UnlinkedScript {
    /// Present whenever the files can be linked, even if the cases have errors, so that all diagnostics come at once.
    pub entry: Option<String>,
    /// Empty if the cases have errors.
    pub cases: Vec<Case>,
    pub diagnostics: Vec<Diagnostic>,
}

/// Checks a script's files, finds its entry module and reads its cases.
pub fn script(files: &SourceFiles, limits: &Limits) -> UnlinkedScript {
    if let Err(diagnostics) = files::check(files, limits) {
        return UnlinkedScript { entry: None, cases: Vec::new(), diagnostics };
    }
    let entry = find_entry(files);
    let cases = cases::compile(files.iter().map(File::from), EntryKind::Script);
    UnlinkedScript {
        entry: entry.output,
        cases: cases.output.unwrap_or_default(),
        diagnostics: [entry.diagnostics, cases.diagnostics].concat(),
    }
}

fn find_entry(files: &SourceFiles) -> Diagnosed<String> {
    let modules: Vec<_> = files.keys().filter(|name| name.ends_with(".ts") && !name.ends_with(".d.ts")).collect();
    match modules.as_slice() {
        _ if files.contains_key(ENTRY_FILE) => Diagnosed::new(Some(ENTRY_FILE.to_owned()), Vec::new()),
        [only] => Diagnosed::new(Some((*only).clone()), Vec::new()),
        _ => {
            let found = if modules.is_empty() { "no `.ts` file" } else { "several `.ts` files and no `index.ts`" };
            let hint = "put the `export default defineTool({...})` in a file named `index.ts`";
            Diagnosed::failed(files::invalid(ENTRY_FILE, format!("the script has {found}")).with_hint(hint))
        }
    }
}
