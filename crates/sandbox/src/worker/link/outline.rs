//! Where a tool and each of its fields are written, so that a bad value can be blamed on the right line.

use std::collections::HashMap;

use oxc::ast::ast::*;
use oxc::span::GetSpan;
use toolwright_model::Location;

use super::transpile::SourceFile;

/// Deep enough for `commands.0.examples.0.input.customer.address.city`.
const DEEPEST_PATH: usize = 8;

#[derive(Clone)]
pub(super) struct Outline<'a> {
    file: SourceFile<'a>,
    /// By the path to a property or an element. The empty path is the definition itself.
    offsets: HashMap<Vec<String>, u32>,
}

impl<'a> Outline<'a> {
    /// Outlines the default export, or if there is none the first `defineTool(...)`, which another file may export.
    pub(super) fn of(file: SourceFile<'a>, program: &Program) -> Option<Self> {
        let constants = constants_of(program);
        let exported = program.body.iter().find_map(|statement| match statement {
            Statement::ExportDefaultDeclaration(export) => Some((export.span, export.declaration.as_expression())),
            _ => None,
        });
        let defined = || constants.iter().find(|(_, value)| is_definition(value)).map(|(_, it)| (it.span(), Some(*it)));
        let (span, value) = exported.or_else(defined)?;

        let mut outline = Self::bare(file, span.start);
        value.inspect(|value| outline.record(&[], value, &mut constants.iter().copied().collect()));
        Some(outline)
    }

    pub(super) fn bare(file: SourceFile<'a>, offset: u32) -> Self {
        Self { file, offsets: HashMap::from([(Vec::new(), offset)]) }
    }

    /// Whether the fields of a tool or a behaviour are written out here.
    pub(super) fn has_fields(&self) -> bool {
        ["execute", "apply"].into_iter().any(|key| self.offsets.contains_key(&[key.to_owned()][..]))
    }

    pub(super) fn definition(&self) -> Location {
        self.locate(&[])
    }

    /// The place of `path`, or of as much of it as is written out.
    pub(super) fn locate(&self, path: &[&str]) -> Location {
        let path: Vec<String> = path.iter().map(|&segment| segment.into()).collect();
        let offset = (0..=path.len()).rev().find_map(|length| self.offsets.get(&path[..length]));
        self.file.locate(offset.copied().unwrap_or(0))
    }

    /// A constant is followed only once, so that the work is bounded by the size of the source.
    fn record<'b>(&mut self, path: &[String], value: &Expression<'b>, constants: &mut HashMap<&str, &Expression<'b>>) {
        let mut children = Vec::new();
        match value.get_inner_expression() {
            Expression::Identifier(name) => {
                constants.remove(name.name.as_str()).inspect(|value| self.record(path, value, constants));
            }
            // This sees through `defineTool({...})`, and through `z.object({...}).refine(...)` too.
            Expression::CallExpression(call) => {
                let receiver = call.callee.as_member_expression().map(MemberExpression::object);
                let argument = call.arguments.first().and_then(Argument::as_expression);
                receiver.into_iter().chain(argument).for_each(|inner| self.record(path, inner, constants));
            }
            Expression::ObjectExpression(object) => {
                let properties = object.properties.iter().filter_map(ObjectPropertyKind::as_property);
                children.extend(properties.filter_map(|it| Some((it.key.static_name()?.into(), it.span, &it.value))));
            }
            Expression::ArrayExpression(array) => {
                let items = array.elements.iter().map_while(ArrayExpressionElement::as_expression);
                children.extend(items.enumerate().map(|(index, item)| (index.to_string(), item.span(), item)));
            }
            _ => {}
        }
        for (segment, span, child) in children {
            let path = [path, &[segment]].concat();
            if path.len() < DEEPEST_PATH {
                self.record(&path, child, constants);
            }
            self.offsets.entry(path).or_insert(span.start);
        }
    }
}

/// The module's top-level variables that have a plain name and a value.
fn constants_of<'p, 'b>(program: &'p Program<'b>) -> Vec<(&'p str, &'p Expression<'b>)> {
    let declarations = program.body.iter().filter_map(|statement| match statement {
        Statement::ExportDeclaration(export) => Some(&export.declaration),
        other => other.as_declaration(),
    });
    let variables = declarations.filter_map(|declaration| match declaration {
        Declaration::VariableDeclaration(variables) => Some(&variables.declarations),
        _ => None,
    });
    variables
        .flatten()
        .filter_map(|it| Some((it.id.get_binding_identifier()?.name.as_str(), it.init.as_ref()?)))
        .collect()
}

fn is_definition(value: &Expression) -> bool {
    let Expression::CallExpression(call) = value.get_inner_expression() else { return false };
    matches!(call.callee_name(), Some("defineTool" | "defineAgentTool" | "defineBehavior"))
}
