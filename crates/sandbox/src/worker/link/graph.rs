//! Follows imports from some files, and checks that every module, export and global that is used exists.

use std::collections::{BTreeMap, BTreeSet};

use toolwright_model::bundle::{Module, SourceFiles};
use toolwright_model::diagnostic::excerpt;
use toolwright_model::{Diagnostic, DiagnosticCode};

use super::advice;
use super::manifest::Manifest;
use super::proto::Protos;
use super::transpile::{MOST_DIAGNOSTICS, SourceFile, Transpiled, transpile};
use super::usage::Word;
use crate::program::Subject;
use crate::protocol::{Event, Message, TRANSPILE_BUDGET};
use crate::worker::cpu::HardKill;
use crate::worker::engine::Context;
use crate::worker::{Fallible, channel, modules};

pub(super) struct Graph<'a> {
    subject: Subject,
    files: &'a SourceFiles,
    /// A file with a syntax error has no module.
    reached: BTreeMap<&'a str, (SourceFile<'a>, Option<Transpiled<'a>>)>,
    /// Of the built-in modules that are imported.
    builtin_exports: BTreeMap<&'static str, BTreeSet<String>>,
}

impl<'a> Graph<'a> {
    /// Asking a real `context` for its globals and modules means that there is no list of names to keep true.
    pub(super) fn build(
        subject: Subject,
        roots: Vec<SourceFile<'a>>,
        files: &'a SourceFiles,
        context: &Context,
    ) -> Fallible<(Self, Vec<Diagnostic>)> {
        let _hard_kill = HardKill::after(TRANSPILE_BUDGET);
        let mut graph = Self { subject, files, reached: BTreeMap::new(), builtin_exports: BTreeMap::new() };
        let mut diagnostics = graph.transpile_from(roots);

        let requests = graph.modules().flat_map(|(_, transpiled)| &transpiled.usage.requests);
        for module in requests.filter_map(|request| modules::builtin(&request.text)).collect::<BTreeSet<_>>() {
            graph.builtin_exports.insert(module, context.builtin_exports(module)?);
        }
        let globals = context.global_names()?;
        let manifest = (subject == Subject::Package).then(|| Manifest::among(files)).flatten();
        for (file, transpiled) in graph.modules() {
            diagnostics.extend(graph.check(file, transpiled, &globals, manifest.as_ref()));
        }
        Ok((graph, diagnostics))
    }

    pub(super) fn modules(&self) -> impl Iterator<Item = (SourceFile<'a>, &Transpiled<'a>)> {
        self.reached.values().filter_map(|(file, transpiled)| Some((*file, transpiled.as_ref()?)))
    }

    pub(super) fn into_modules(self) -> BTreeMap<String, Module> {
        self.reached.into_iter().filter_map(|(name, (_, transpiled))| Some((name.into(), transpiled?.module))).collect()
    }

    pub(super) fn transpiled(&self, file: &str) -> Option<&Transpiled<'a>> {
        self.reached.get(file)?.1.as_ref()
    }

    /// Nothing if they cannot all be known, for a reason that has a diagnostic of its own.
    pub(super) fn exports_of(&self, module: &str) -> Option<BTreeSet<&str>> {
        let (mut pending, mut seen, mut exports) = (vec![module.to_owned()], BTreeSet::new(), BTreeSet::new());
        while let Some(current) = pending.pop() {
            if !seen.insert(current.clone()) {
                continue;
            }
            let names: Vec<_> = match self.builtin_exports.get(&*current) {
                Some(names) => names.iter().collect(),
                None => {
                    let usage = &self.transpiled(&current)?.usage;
                    for specifier in &usage.star_exports {
                        pending.push(self.resolve(&current, specifier)?);
                    }
                    usage.exports.keys().collect()
                }
            };
            exports.extend(names.into_iter().map(String::as_str).filter(|it| current == module || *it != "default"));
        }
        Some(exports)
    }

    /// For a name that is not among the [`Self::exports_of`] the module.
    pub(super) fn is_a_type(&self, module: &str, name: &str) -> bool {
        self.transpiled(module).is_some_and(|it| it.usage.written_exports.contains(name))
    }

    fn transpile_from(&mut self, mut pending: Vec<SourceFile<'a>>) -> Vec<Diagnostic> {
        let (mut diagnostics, mut protos) = (Vec::new(), Protos::among(self.files));
        while let Some(file) = pending.pop() {
            if self.reached.contains_key(file.name) {
                continue;
            }
            channel::send(&Message::Event(Event::Transpiling(file.name.into())));
            let transpiled = if modules::is_proto(file.name) { protos.transpile(file) } else { transpile(file) };
            let transpiled = transpiled.map_err(|errors| diagnostics.extend(errors)).ok();
            let requests = transpiled.iter().flat_map(|transpiled| &transpiled.usage.requests);
            pending.extend(requests.filter_map(|it| source_file(self.files, &self.resolve(file.name, &it.text)?)));
            self.reached.insert(file.name, (file, transpiled));
        }
        diagnostics
    }

    fn check(
        &self,
        file: SourceFile,
        Transpiled { usage, .. }: &Transpiled,
        globals: &BTreeSet<String>,
        manifest: Option<&Manifest>,
    ) -> Vec<Diagnostic> {
        // An unused import may be of types. A script has none to take from npm, so there it is still a mistake.
        let unused = (usage.written_requests.iter())
            .filter(|request| self.subject == Subject::Script && !modules::is_relative(&request.text));
        let refused = usage.requests.iter().chain(unused).filter_map(|it| self.check_request(file, it, manifest));
        let computed = usage.computed_requests.iter().map(|offset| advice::computed_import(file.locate(*offset)));

        let mut exports = BTreeMap::new();
        let unexported = usage.imports.iter().filter_map(|(specifier, name)| {
            let module = self.resolve(file.name, specifier)?;
            let exports = exports.entry(module.clone()).or_insert_with(|| self.exports_of(&module)).as_ref()?;
            (!exports.contains(&*name.text)).then(|| self.unknown_export(file, specifier, &module, name, exports))
        });

        let unknown = (usage.globals.iter().filter(|name| !globals.contains(&name.text))).map(|name| {
            let known = globals.iter().chain(&usage.declared);
            advice::unknown_global(self.subject, &name.text, file.locate(name.offset), known)
        });

        let decorators = usage.decorators.iter().map(|offset| advice::decorator(file.locate(*offset)));
        let syntax = decorators.chain(usage.accessors.iter().map(|offset| advice::accessor(file.locate(*offset))));

        refused.chain(computed).chain(unexported).chain(unknown).chain(syntax).take(MOST_DIAGNOSTICS).collect()
    }

    fn check_request(&self, file: SourceFile, request: &Word, manifest: Option<&Manifest>) -> Option<Diagnostic> {
        let undeclared = manifest.and_then(|manifest| manifest.undeclared(&request.text));
        if self.resolve(file.name, &request.text).is_some() {
            return undeclared.map(|package| advice::undeclared_dependency(package, file.locate(request.offset)));
        }
        // Declaring it would not help, so only the code says that it is undeclared.
        let refusal = advice::unresolved_import(self.subject, &request.text, file.locate(request.offset), self.files);
        Some(Diagnostic { code: undeclared.map_or(refusal.code, |_| DiagnosticCode::InvalidOutput), ..refusal })
    }

    fn resolve(&self, importer: &str, specifier: &str) -> Option<String> {
        modules::resolve(importer, specifier, |file| self.files.contains_key(file))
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
        let hint = if self.is_a_type(module, name) {
            format!("it is only a type: write `import type {{ {name} }}` or `export type {{ {name} }}`")
        } else if module.ends_with(".json") {
            format!("a JSON file has only a default export: write `import data from {specifier:?}`")
        } else if let Some(transpiled) = self.transpiled(module).filter(|_| modules::is_proto(module)) {
            advice::instead_of_proto_export(module, name, exports, &transpiled.usage.declared)
        } else {
            advice::instead_of_export(module, name, exports)
        };
        let message = format!("`{specifier}` has no export `{}`", excerpt(name));
        Diagnostic::error(DiagnosticCode::UnknownExport, location, message).with_hint(hint)
    }
}

pub(super) fn source_file<'a>(files: &'a SourceFiles, name: &str) -> Option<SourceFile<'a>> {
    files.get_key_value(name).filter(|_| modules::is_module(name)).map(|(name, text)| SourceFile { name, text })
}
