//! Follows imports from the entry, and checks that every module, export and global that is used exists.

use std::collections::{BTreeMap, BTreeSet};

use toolwright_model::bundle::{Module, SourceFiles};
use toolwright_model::diagnostic::{Diagnosed, did_you_mean, excerpt};
use toolwright_model::{Diagnostic, DiagnosticCode, Location};

use super::advice;
use super::outline::Outline;
use super::transpile::{MOST_DIAGNOSTICS, SourceFile, Transpiled, transpile};
use super::usage::Word;
use crate::protocol::{Event, Message};
use crate::worker::{channel, modules};

/// What a script finds around it.
pub(super) struct Environment {
    pub globals: BTreeSet<String>,
    pub builtin_exports: BTreeMap<&'static str, BTreeSet<String>>,
}

pub(super) struct Graph<'a> {
    pub modules: BTreeMap<String, Module>,
    pub outline: Outline<'a>,
}

impl<'a> Graph<'a> {
    pub(super) fn build(entry: &str, files: &'a SourceFiles, environment: &Environment) -> Diagnosed<Self> {
        let Some(entry) = source_file(files, entry).filter(|entry| modules::is_module(entry.name)) else {
            let message = format!("the script has no TypeScript file `{entry}`");
            let location = Location::start_of(entry);
            return Diagnosed::failed(Diagnostic::error(DiagnosticCode::InvalidSourceFiles, location, message));
        };
        let mut builder = Builder { files, environment, reached: BTreeMap::new() };
        let mut diagnostics = builder.transpile_from(entry);
        for (file, transpiled) in builder.reached.values() {
            diagnostics.extend(transpiled.iter().flat_map(|transpiled| builder.check(*file, transpiled)));
        }
        if builder.exports_of(entry.name).is_some_and(|exports| !exports.contains("default")) {
            diagnostics.push(builder.no_default_export(entry));
        }
        Diagnosed::new(Some(builder.finish(entry)), diagnostics)
    }
}

struct Builder<'a, 'e> {
    files: &'a SourceFiles,
    environment: &'e Environment,
    /// A file with a syntax error has no module.
    reached: BTreeMap<&'a str, (SourceFile<'a>, Option<Transpiled<'a>>)>,
}

impl<'a> Builder<'a, '_> {
    fn transpile_from(&mut self, entry: SourceFile<'a>) -> Vec<Diagnostic> {
        let (mut pending, mut diagnostics) = (vec![entry], Vec::new());
        while let Some(file) = pending.pop() {
            if self.reached.contains_key(file.name) {
                continue;
            }
            channel::send(&Message::Event(Event::Transpiling(file.name.into())));
            let transpiled = transpile(file).map_err(|errors| diagnostics.extend(errors)).ok();
            let requests = transpiled.iter().flat_map(|transpiled| &transpiled.usage.requests);
            pending.extend(requests.filter_map(|it| source_file(self.files, &self.resolve(file.name, &it.text)?)));
            self.reached.insert(file.name, (file, transpiled));
        }
        diagnostics
    }

    fn check(&self, file: SourceFile, Transpiled { usage, .. }: &Transpiled) -> Vec<Diagnostic> {
        // An unused import of one's own file may be of its types. An unused import of a package is still a mistake.
        let packages = usage.written_requests.iter().filter(|request| !modules::is_relative(&request.text));
        let unresolved = (usage.requests.iter().chain(packages))
            .filter(|request| self.resolve(file.name, &request.text).is_none())
            .map(|request| advice::unresolved_import(&request.text, file.locate(request.offset), self.files));
        let computed = usage.computed_requests.iter().map(|offset| advice::computed_import(file.locate(*offset)));

        let mut exports = BTreeMap::new();
        let unexported = usage.imports.iter().filter_map(|(specifier, name)| {
            let module = self.resolve(file.name, specifier)?;
            let exports = exports.entry(module.clone()).or_insert_with(|| self.exports_of(&module)).as_ref()?;
            (!exports.contains(&*name.text)).then(|| self.unknown_export(file, specifier, &module, name, exports))
        });

        let globals = &self.environment.globals;
        let unknown = (usage.globals.iter().filter(|name| !globals.contains(&name.text))).map(|name| {
            advice::unknown_global(&name.text, file.locate(name.offset), globals.iter().chain(&usage.declared))
        });

        let decorators = usage.decorators.iter().map(|offset| advice::decorator(file.locate(*offset)));
        let syntax = decorators.chain(usage.accessors.iter().map(|offset| advice::accessor(file.locate(*offset))));

        unresolved.chain(computed).chain(unexported).chain(unknown).chain(syntax).take(MOST_DIAGNOSTICS).collect()
    }

    fn resolve(&self, importer: &str, specifier: &str) -> Option<String> {
        modules::resolve(importer, specifier, |file| self.files.contains_key(file))
    }

    /// Nothing if they cannot all be known, for a reason that has a diagnostic of its own.
    fn exports_of(&self, module: &str) -> Option<BTreeSet<&str>> {
        let (mut pending, mut seen, mut exports) = (vec![module.to_owned()], BTreeSet::new(), BTreeSet::new());
        while let Some(current) = pending.pop() {
            if !seen.insert(current.clone()) {
                continue;
            }
            let names = match self.environment.builtin_exports.get(&*current) {
                Some(names) => names,
                None => {
                    let usage = &self.transpiled(&current)?.usage;
                    for specifier in &usage.star_exports {
                        pending.push(self.resolve(&current, specifier)?);
                    }
                    &usage.exports
                }
            };
            exports.extend(names.iter().map(String::as_str).filter(|name| current == module || *name != "default"));
        }
        Some(exports)
    }

    fn unknown_export(
        &self,
        file: SourceFile,
        specifier: &str,
        module: &str,
        name: &Word,
        exports: &BTreeSet<&str>,
    ) -> Diagnostic {
        let (location, name) = (file.locate(name.offset), name.text.as_str());
        if module == modules::SDK && name == "defineBehavior" {
            return advice::unsupported("behaviours", location, "use `defineTool`, and pass the state in as input");
        }
        let hint = if self.transpiled(module).is_some_and(|it| it.usage.written_exports.contains(name)) {
            format!("it is only a type: write `import type {{ {name} }}` or `export type {{ {name} }}`")
        } else if module.ends_with(".json") {
            format!("a JSON file has only a default export: write `import data from {specifier:?}`")
        } else if let Some(suggestion) = did_you_mean(name, exports) {
            suggestion
        } else if module == modules::ZOD {
            "this is Zod 4, which has dropped some of Zod 3's names".into()
        } else if exports.is_empty() {
            "it exports nothing".into()
        } else {
            format!("it exports {}", excerpt(&exports.iter().copied().collect::<Vec<_>>().join(", ")))
        };
        let message = format!("`{specifier}` has no export `{}`", excerpt(name));
        Diagnostic::error(DiagnosticCode::UnknownExport, location, message).with_hint(hint)
    }

    fn no_default_export(&self, entry: SourceFile) -> Diagnostic {
        let outline = self.transpiled(entry.name).and_then(|transpiled| transpiled.outline.as_ref());
        let location = outline.map_or_else(|| entry.locate(0), Outline::definition);
        Diagnostic::error(DiagnosticCode::InvalidTool, location, "the script has no default export")
            .with_hint(advice::HOW_TO_DEFINE_A_TOOL)
    }

    fn transpiled(&self, file: &str) -> Option<&Transpiled<'a>> {
        self.reached.get(file)?.1.as_ref()
    }

    fn finish(self, entry: SourceFile<'a>) -> Graph<'a> {
        let (mut modules, mut outlines) = (BTreeMap::new(), Vec::new());
        for (name, transpiled) in self.reached.into_iter().filter_map(|(name, (_, it))| Some((name, it?))) {
            modules.insert(name.into(), transpiled.module);
            // The entry may only pass on a tool that another file defines.
            let relevant = transpiled.outline.filter(|outline| outline.has_execute() || name == entry.name);
            outlines.extend(relevant.map(|outline| ((outline.has_execute(), name == entry.name), outline)));
        }
        let best = outlines.into_iter().max_by_key(|(rank, _)| *rank);
        Graph { modules, outline: best.map_or_else(|| Outline::bare(entry, 0), |(_, outline)| outline) }
    }
}

fn source_file<'a>(files: &'a SourceFiles, name: &str) -> Option<SourceFile<'a>> {
    files.get_key_value(name).map(|(name, text)| SourceFile { name, text })
}
