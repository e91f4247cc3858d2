//! What a module takes from outside itself and what it offers, once its types are gone.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use oxc::ast::ast::*;
use oxc::ast_visit::{Visit, walk};
use oxc::semantic::{Scoping, SemanticBuilder, SymbolId};
use oxc::span::GetSpan;
use oxc::syntax::module_record::ModuleRecord;

use crate::worker::modules;

#[derive(Default)]
pub(super) struct Usage {
    /// The specifiers that are loaded when the module runs.
    pub requests: Vec<Word>,
    /// Every specifier outside an `import type`, including those whose imports are all unused.
    pub written_requests: Vec<Word>,
    /// Where `import(...)` is given something other than a literal.
    pub computed_requests: Vec<u32>,
    /// A specifier, and a name that it must export.
    pub imports: Vec<(String, Word)>,
    /// Each with the offset of its definition.
    pub exports: BTreeMap<String, u32>,
    /// The names exported in the source, types among them.
    pub written_exports: BTreeSet<String>,
    /// The specifiers of `export * from`.
    pub star_exports: Vec<String>,
    /// Uses of names that the module does not declare, but for those that `typeof` guards.
    pub globals: Vec<Word>,
    /// Where there are decorators, which the transpiler leaves alone and the engine cannot parse.
    pub decorators: Vec<u32>,
    /// The same for `accessor` fields.
    pub accessors: Vec<u32>,
    /// Every name that the module declares, in any scope. An unknown global may be a slip for one of them.
    pub declared: BTreeSet<String>,
}

/// Text, and its offset in the source.
pub(super) struct Word {
    pub text: String,
    pub offset: u32,
}

impl Usage {
    /// `program` has been stripped of types, and `record` is from before that.
    pub(super) fn of(program: &Program, record: &ModuleRecord) -> Self {
        // Analysing it again makes a name that was only `declare`d the global that it really is.
        let scoping = SemanticBuilder::new().build(program).semantic.into_scoping();
        let mut collector = Collector {
            usage: Self::default(),
            scoping,
            namespaces: HashMap::new(),
            conditions: 0,
            probed: Vec::new(),
        };
        program.body.iter().filter_map(Statement::as_module_declaration).for_each(|item| collector.declare(item));
        collector.visit_program(program);

        let mut usage = collector.usage;
        usage.declared = collector.scoping.symbol_names().map(String::from).collect();
        usage.written_exports = record.exported_bindings.keys().map(|name| name.to_string()).collect();
        for (specifier, requests) in &record.requested_modules {
            let values = requests.iter().filter(|request| !request.is_type);
            usage.written_requests.extend(values.map(|request| word(specifier, request.span)));
        }
        usage
    }
}

struct Collector {
    usage: Usage,
    scoping: Scoping,
    /// The specifier behind each `import * as name`.
    namespaces: HashMap<SymbolId, String>,
    /// How many conditional constructs enclose the node being visited.
    conditions: usize,
    /// The globals that those constructs have tested with `typeof`.
    probed: Vec<String>,
}

impl Collector {
    fn declare(&mut self, declaration: &ModuleDeclaration) {
        match declaration {
            ModuleDeclaration::ImportDeclaration(import) => {
                let from = self.request(&import.source);
                import.specifiers.iter().flatten().for_each(|specifier| self.import(&from, specifier));
            }
            ModuleDeclaration::ExportFromDeclaration(export) => {
                let from = self.request(&export.source);
                for specifier in &export.specifiers {
                    self.usage.imports.push((from.clone(), word(&specifier.local.name(), specifier.span)));
                    self.export(&specifier.exported.name(), specifier.span);
                }
            }
            ModuleDeclaration::ExportAllDeclaration(export) => {
                let from = self.request(&export.source);
                match &export.exported {
                    Some(name) => self.export(&name.name(), export.span),
                    None => self.usage.star_exports.push(from),
                }
            }
            ModuleDeclaration::ExportNamedDeclaration(export) => {
                for specifier in &export.specifiers {
                    let declared = self.declaration_of(&specifier.local.name());
                    self.export(&specifier.exported.name(), declared.unwrap_or(specifier.span));
                }
            }
            ModuleDeclaration::ExportDeclaration(export) => match &export.declaration {
                Declaration::VariableDeclaration(variables) => {
                    let names = variables.declarations.iter().flat_map(|each| each.id.get_binding_identifiers());
                    names.for_each(|id| self.export(&id.name, id.span));
                }
                other => other.id().iter().for_each(|id| self.export(&id.name, id.span)),
            },
            ModuleDeclaration::ExportDefaultDeclaration(export) => {
                let name = export.declaration.as_expression().and_then(Expression::get_identifier_reference);
                self.export("default", name.and_then(|it| self.declaration_of(&it.name)).unwrap_or(export.span));
            }
            ModuleDeclaration::TSExportAssignment(_) | ModuleDeclaration::TSNamespaceExportDeclaration(_) => {}
        }
    }

    fn request(&mut self, source: &StringLiteral) -> String {
        self.usage.requests.push(word(&source.value, source.span));
        source.value.to_string()
    }

    fn import(&mut self, from: &str, specifier: &ImportDeclarationSpecifier) {
        let name = match specifier {
            ImportDeclarationSpecifier::ImportSpecifier(named) => Some(named.imported.name().as_str()),
            ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => Some("default"),
            ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => None,
        };
        self.usage.imports.extend(name.map(|name| (from.into(), word(name, specifier.span()))));
        if name.is_none_or(|name| modules::is_namespace(from, name)) {
            self.namespaces.insert(specifier.local().symbol_id(), from.into());
        }
    }

    fn export(&mut self, name: &str, definition: Span) {
        self.usage.exports.insert(name.into(), definition.start);
    }

    fn declaration_of(&self, name: &str) -> Option<Span> {
        self.scoping.get_root_binding(name.into()).map(|symbol| self.scoping.symbol_span(symbol))
    }

    fn symbol_of(&self, identifier: &IdentifierReference) -> Option<SymbolId> {
        self.scoping.get_reference(identifier.reference_id()).symbol_id()
    }

    fn within_condition(&mut self, visit: impl FnOnce(&mut Self)) {
        self.conditions += 1;
        visit(self);
        self.conditions -= 1;
        if self.conditions == 0 {
            self.probed.clear();
        }
    }
}

impl<'a> Visit<'a> for Collector {
    fn visit_identifier_reference(&mut self, identifier: &IdentifierReference<'a>) {
        let name = identifier.name.as_str();
        if self.symbol_of(identifier).is_none() && name != "arguments" && !self.probed.iter().any(|it| it == name) {
            self.usage.globals.push(word(name, identifier.span));
        }
    }

    fn visit_unary_expression(&mut self, unary: &UnaryExpression<'a>) {
        match (unary.operator, unary.argument.without_parentheses()) {
            (UnaryOperator::Typeof, Expression::Identifier(identifier)) => {
                if self.conditions > 0 && self.symbol_of(identifier).is_none() {
                    self.probed.push(identifier.name.to_string());
                }
            }
            _ => walk::walk_unary_expression(self, unary),
        }
    }

    fn visit_decorator(&mut self, decorator: &Decorator<'a>) {
        self.usage.decorators.push(decorator.span.start);
    }

    fn visit_accessor_property(&mut self, property: &AccessorProperty<'a>) {
        self.usage.accessors.push(property.span.start);
        walk::walk_accessor_property(self, property);
    }

    fn visit_if_statement(&mut self, statement: &IfStatement<'a>) {
        self.within_condition(|this| walk::walk_if_statement(this, statement));
    }

    fn visit_conditional_expression(&mut self, expression: &ConditionalExpression<'a>) {
        self.within_condition(|this| walk::walk_conditional_expression(this, expression));
    }

    fn visit_logical_expression(&mut self, expression: &LogicalExpression<'a>) {
        self.within_condition(|this| walk::walk_logical_expression(this, expression));
    }

    fn visit_static_member_expression(&mut self, member: &StaticMemberExpression<'a>) {
        if let Expression::Identifier(object) = &member.object
            && let Some(from) = self.symbol_of(object).and_then(|symbol| self.namespaces.get(&symbol))
        {
            self.usage.imports.push((from.clone(), word(&member.property.name, member.property.span)));
        }
        walk::walk_static_member_expression(self, member);
    }

    fn visit_import_expression(&mut self, import: &ImportExpression<'a>) {
        let literal = match &import.source {
            Expression::StringLiteral(literal) => Some(literal.value),
            Expression::TemplateLiteral(template) => template.single_quasi(),
            _ => None,
        };
        match literal {
            Some(specifier) => self.usage.requests.push(word(&specifier, import.source.span())),
            None => self.usage.computed_requests.push(import.source.span().start),
        }
        walk::walk_import_expression(self, import);
    }
}

fn word(text: &str, span: Span) -> Word {
    Word { text: text.into(), offset: span.start }
}
