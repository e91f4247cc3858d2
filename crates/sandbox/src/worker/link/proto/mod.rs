//! `.proto` files to modules. Each module hands a description of its file to `js/src/modules/proto.ts`.

mod description;
mod errors;

use std::cell::LazyCell;
use std::collections::HashMap;

use prost_reflect::prost_types::{DescriptorProto, EnumDescriptorProto, FileDescriptorProto};
use prost_reflect::{DescriptorError, DescriptorPool, FileDescriptor};
use protox::file::{File, FileResolver, GoogleFileResolver};
use serde_json::Value;
use toolwright_model::bundle::{Module, SourceFiles};
use toolwright_model::{Diagnostic, Location};

use super::graph::source_file;
use super::transpile::{MOST_DIAGNOSTICS, SourceFile, Transpiled};
use super::usage::{Usage, Word};
use crate::protocol::{Event, Message};
use crate::worker::{channel, modules};

/// In one file. The time that `prost-reflect` takes over options and errors grows with the square of this.
const MOST_DEFINITIONS: usize = 10_000;

/// Where `descriptor.proto` keeps a file's imports.
const DEPENDENCY_TAG: i32 = 3;

/// A program's files share one pool, as if `protoc` were given them together, so a full name means one type.
pub(super) struct Protos<'a> {
    files: &'a SourceFiles,
    well_known: LazyCell<GoogleFileResolver>,
    pool: DescriptorPool,
    /// Whether each file that has been tried is in the pool.
    outcomes: HashMap<&'a str, bool>,
    /// The files that are waiting for their imports, outermost first.
    importers: Vec<&'a str>,
}

impl<'a> Protos<'a> {
    pub(super) fn among(files: &'a SourceFiles) -> Self {
        Self {
            files,
            well_known: LazyCell::new(GoogleFileResolver::new),
            pool: DescriptorPool::new(),
            outcomes: HashMap::new(),
            importers: Vec::new(),
        }
    }

    /// A fault in an imported file is reported once, so a later failure may come with no diagnostics.
    pub(super) fn transpile(&mut self, file: SourceFile<'a>) -> Result<Transpiled<'a>, Vec<Diagnostic>> {
        self.add(file)?;
        let compiled = self.pool.get_file_by_name(file.name).expect("it has just been added");
        Ok(self.generate(&compiled))
    }

    fn add(&mut self, file: SourceFile<'a>) -> Result<(), Vec<Diagnostic>> {
        if let Some(is_sound) = self.outcomes.get(file.name) {
            return if *is_sound { Ok(()) } else { Err(Vec::new()) };
        }
        self.importers.push(file.name);
        let outcome = self.compile(file);
        self.importers.pop();
        self.outcomes.insert(file.name, outcome.is_ok());
        outcome
    }

    fn compile(&mut self, file: SourceFile<'a>) -> Result<(), Vec<Diagnostic>> {
        let announce = || channel::send(&Message::Event(Event::Transpiling(file.name.into())));
        announce();
        let parsed = File::from_source(file.name, file.text).map_err(|error| errors::of_syntax(file, &error))?;
        let parsed = parsed.file_descriptor_proto().clone();
        let definitions = count_definitions(&parsed.message_type, &parsed.enum_type);
        if definitions > MOST_DEFINITIONS {
            return Err(vec![errors::too_large(file, definitions)]);
        }

        let (mut names, mut failures) = (Vec::new(), Vec::new());
        for (import, index) in parsed.dependency.iter().zip(0..) {
            match self.import(file, import, || errors::place_of(file, &parsed, &[DEPENDENCY_TAG, index])) {
                Ok(name) => names.push(name),
                Err(diagnostics) => failures.push(diagnostics),
            }
            if failures.len() == MOST_DIAGNOSTICS {
                break;
            }
        }
        if !failures.is_empty() {
            return Err(failures.concat());
        }
        announce();
        let resolved = FileDescriptorProto { dependency: names, ..parsed };
        self.pool.add_file_descriptor_proto(resolved).map_err(|error| errors::of_meaning(file, error, &self.pool))?;
        let compiled = self.pool.get_file_by_name(file.name).expect("it has just been added");
        errors::unusable_field(file, &compiled).map_or(Ok(()), |diagnostic| Err(vec![diagnostic]))
    }

    /// Adds the file that `importer` means, and gives its name in the pool.
    fn import(
        &mut self,
        importer: SourceFile<'a>,
        import: &str,
        place: impl Fn() -> Location,
    ) -> Result<String, Vec<Diagnostic>> {
        match self.add_well_known(import) {
            Ok(true) => return Ok(import.into()),
            Ok(false) => {}
            Err(error) => return Err(vec![errors::clash_with_well_known(&error, place())]),
        }
        // Any folder above the importer may be the one that `protoc` is given with `-I`.
        let folders = importer.name.rmatch_indices('/').map(|(end, _)| &importer.name[..=end]).chain([""]);
        let mut candidates = folders.filter_map(|folder| source_file(self.files, &format!("{folder}{import}")));
        let Some(file) = candidates.find(|file| modules::is_proto(file.name)) else {
            return Err(vec![errors::missing_import(import, place(), self.files)]);
        };
        if let Some(start) = self.importers.iter().position(|name| *name == file.name) {
            return Err(vec![errors::cycle(&self.importers[start..], place())]);
        }
        self.add(file).map(|()| file.name.into())
    }

    /// Whether `name` is one of the files in `google/protobuf`.
    fn add_well_known(&mut self, name: &str) -> Result<bool, DescriptorError> {
        let Ok(file) = self.well_known.open_file(name) else { return Ok(false) };
        for import in &file.file_descriptor_proto().dependency {
            self.add_well_known(import)?;
        }
        self.pool.add_file_descriptor_proto(file.file_descriptor_proto().clone()).map(|()| true)
    }

    fn generate(&self, file: &FileDescriptor) -> Transpiled<'a> {
        let is_own = |other: &FileDescriptor| self.outcomes.contains_key(other.name());
        let specifier = |other: FileDescriptor| modules::specifier_for(file.name(), other.name());
        let mut usage = Usage {
            requests: file.dependencies().filter(is_own).map(|it| Word { text: specifier(it), offset: 0 }).collect(),
            star_exports: file.public_dependencies().filter(is_own).map(specifier).collect(),
            ..Usage::default()
        };
        let mut code = format!("import {{ define }} from {};\n", Value::from(modules::PROTO));
        code.extend(usage.requests.iter().map(|it| format!("import {};\n", Value::from(&*it.text))));
        code.extend(usage.star_exports.iter().map(|it| format!("export * from {};\n", Value::from(&**it))));

        let description = description::of(file, is_own);
        let json = serde_json::to_string(&description).expect("its keys are strings");
        code += &format!("const schemaOf = define(JSON.parse({}));\n", Value::from(json));

        let package = if file.package_name().is_empty() { ".".into() } else { format!(".{}.", file.package_name()) };
        for (index, full_name) in description.own.iter().enumerate() {
            let name = full_name.strip_prefix(&package).unwrap_or(full_name);
            usage.declared.insert(name.into());
            if !name.contains('.') {
                code += &format!("const type{index} = schemaOf({full_name:?});\nexport {{ type{index} as {name} }};\n");
                usage.exports.insert(name.into(), 0);
            }
        }
        Transpiled { module: Module { code, source_map: None }, usage, outline: None }
    }
}

fn count_definitions(messages: &[DescriptorProto], enums: &[EnumDescriptorProto]) -> usize {
    let within = |it: &DescriptorProto| it.field.len() + count_definitions(&it.nested_type, &it.enum_type);
    messages.iter().map(within).chain(enums.iter().map(|it| it.value.len())).map(|parts| 1 + parts).sum()
}
