//! Parses the subset of Scriban that `op: template` renders.

mod expressions;
mod lexer;
mod parser;
mod statements;
mod strings;

use toolwright_model::DiagnosticCode;
use toolwright_model::template::Template;

use crate::report::Report;
use crate::yaml::Node;

const LONGEST_TEMPLATE_KIB: usize = 256;

/// Reports only the first mistake, since what follows one cannot be told from text.
pub(crate) fn parse(node: &Node, report: &mut Report) -> Option<Template> {
    let source = node.expect_text("`template`", report)?.text;
    if source.len() > LONGEST_TEMPLATE_KIB * 1024 {
        let message = format!("the template passed the limit of {LONGEST_TEMPLATE_KIB} KiB");
        report.error(DiagnosticCode::LimitExceeded, node.position, message).hint("do this work in a script");
        return None;
    }
    match lexer::tokenize(source).and_then(|tokens| parser::Parser::new(&tokens).template()) {
        Ok(template) => Some(template),
        Err(Mistake { code, offset, message, hint }) => {
            report.error(code, node.position_in_template(offset), message).hint(hint);
            None
        }
    }
}

type Parsed<T> = Result<T, Mistake>;

struct Mistake {
    code: DiagnosticCode,
    /// In the template's text.
    offset: usize,
    message: String,
    hint: String,
}

impl Mistake {
    fn new(offset: usize, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { code: DiagnosticCode::InvalidExpression, offset, message: message.into(), hint: hint.into() }
    }
}
