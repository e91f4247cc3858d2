//! Takes the fields of one object in a script's definition, and blames a bad one on its own line.

use serde::de::DeserializeOwned;
use serde_json::Value;
use toolwright_model::diagnostic::{did_you_mean, excerpt};
use toolwright_model::{Diagnostic, DiagnosticCode};

use super::field::{Content, Field, Fields, Flaw, HOW_TO_WRITE_A_SCHEMA, check_description, prefixed};
use super::outline::Outline;
use super::transpile::MOST_DIAGNOSTICS;

/// A method gives nothing both for a field that is absent and for one that it has reported. Paths start at the object.
pub(super) struct Reader<'a> {
    /// What the object is: "tool".
    pub noun: &'static str,
    fields: Fields,
    /// From the definition to the object.
    path: Vec<String>,
    outline: &'a Outline<'a>,
    diagnostics: &'a mut Vec<Diagnostic>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(
        noun: &'static str,
        fields: Fields,
        outline: &'a Outline<'a>,
        diagnostics: &'a mut Vec<Diagnostic>,
    ) -> Self {
        Self { noun, fields, path: Vec::new(), outline, diagnostics }
    }

    pub(super) fn has(&self, key: &str) -> bool {
        self.fields.contains_key(key)
    }

    pub(super) fn keys(&self) -> Vec<String> {
        self.fields.keys().cloned().collect()
    }

    /// As a message calls it: `commands.0.id`.
    pub(super) fn name(&self, path: &[&str]) -> String {
        excerpt(&self.whole(path).join(".")).into_owned()
    }

    /// Whether the field is there. `example` shows how to write it.
    pub(super) fn require(&mut self, key: &str, example: &str) -> bool {
        if !self.has(key) {
            self.refuse(&[key], format!("the {} has no `{key}`", self.noun), &format!("write `{example}`"));
        }
        self.has(key)
    }

    pub(super) fn require_function(&mut self, key: &str, example: &str) {
        self.require(key, example);
        self.check_function(key, example);
    }

    pub(super) fn check_function(&mut self, key: &str, example: &str) {
        if let Some(Field { kind, .. }) = self.fields.get(key).filter(|it| !matches!(it.content, Content::Function)) {
            let message = format!("`{}` is {kind}, not a function", self.name(&[key]));
            self.refuse(&[key], message, &format!("write `{example}`"));
        }
    }

    /// Of a schema that is never advertised.
    pub(super) fn check_parser(&mut self, key: &str) {
        if let Some(Field { kind, .. }) = self.fields.get(key).filter(|it| !matches!(it.content, Content::Parser)) {
            let message = format!("`{}` is {kind}, not a Zod schema", self.name(&[key]));
            self.report(DiagnosticCode::InvalidSchema, &[key], message, HOW_TO_WRITE_A_SCHEMA);
        }
    }

    pub(super) fn schema(&mut self, key: &str) -> Option<Value> {
        let schema = self.fields.swap_remove(key)?.into_schema(&self.name(&[key]), DiagnosticCode::InvalidSchema);
        schema.map_err(|flaws| flaws.into_iter().for_each(|flaw| self.report_flaw(key, flaw))).ok()
    }

    /// It must be read before the [`Self::schema`] of the same key.
    pub(super) fn exact_schema(&self, key: &str) -> Option<Value> {
        let Content::Schema { exact, .. } = &self.fields.get(key)?.content else { return None };
        serde_json::from_str(exact.as_ref()?).ok()
    }

    /// Text that every listing carries.
    pub(super) fn prose(&mut self, key: &str) -> Option<String> {
        let text: String = self.take(key, "a string")?;
        if let Some(flaw) = check_description(&self.name(&[key]), &text) {
            self.report_flaw(key, flaw);
        }
        Some(text)
    }

    pub(super) fn description(&mut self) -> Option<String> {
        const KEY: &str = "description";
        let text = self.prose(KEY)?;
        if text.trim().is_empty() {
            let hint = format!("say what the {} does: a model chooses by it", self.noun);
            self.refuse(&[KEY], format!("`{}` is empty", self.name(&[KEY])), &hint);
        }
        Some(text)
    }

    /// A field that is plain data, if it is what is `expected`.
    pub(super) fn take<T: DeserializeOwned>(&mut self, key: &str, expected: &str) -> Option<T> {
        let Field { kind, content } = self.fields.swap_remove(key)?;
        let shown = match content {
            Content::Json(json) => match serde_json::from_str(&json) {
                Ok(value) => return Some(value),
                Err(_) => excerpt(&json).into_owned(),
            },
            Content::NotJson { path, problem, hint } => {
                let path = prefixed(key, &path);
                self.refuse(&path, format!("`{}` {problem}, which is not JSON", self.name(&path)), &hint);
                return None;
            }
            _ => kind,
        };
        self.refuse_value(&[key], &shown, expected);
        None
    }

    /// A field that is an object with functions or schemas in it.
    pub(super) fn object(&mut self, key: &str, noun: &'static str, expected: &str) -> Option<Reader<'_>> {
        let field = self.fields.swap_remove(key)?;
        self.enter(&[key], field, noun, expected)
    }

    /// A field that is a list of such objects, each of which is then to be [entered](Self::enter).
    pub(super) fn list(&mut self, key: &str, expected: &str) -> Option<Vec<Field>> {
        match self.fields.swap_remove(key)? {
            Field { content: Content::Items(items), .. } => return Some(items),
            Field { kind, .. } => self.refuse_value(&[key], &kind, expected),
        }
        None
    }

    pub(super) fn enter(
        &mut self,
        path: &[&str],
        field: Field,
        noun: &'static str,
        expected: &str,
    ) -> Option<Reader<'_>> {
        let Content::Fields(fields) = field.content else {
            self.refuse_value(path, &field.kind, expected);
            return None;
        };
        let path = self.whole(path).into_iter().map(String::from).collect();
        Some(Reader { noun, fields, path, outline: self.outline, diagnostics: self.diagnostics })
    }

    pub(super) fn allow_only(&mut self, known: &[&str]) {
        self.refuse_unknown_keys(&[], &self.keys(), known);
    }

    pub(super) fn refuse_unknown_keys<'k>(
        &mut self,
        parent: &[&str],
        keys: impl IntoIterator<Item = &'k String>,
        known: &[&str],
    ) {
        for key in keys.into_iter().filter(|key| !known.contains(&key.as_str())) {
            let path = [parent, &[key]].concat();
            let message = format!("`{}` is not a field of a {}", self.name(&path), self.noun);
            let hint = did_you_mean(key, known).unwrap_or_else(|| format!("the fields are {}", known.join(", ")));
            self.report(DiagnosticCode::UnknownKey, &path, message, &hint);
        }
    }

    pub(super) fn refuse_value(&mut self, path: &[&str], shown: &str, expected: &str) {
        self.refuse(path, format!("`{}` cannot be {shown}", self.name(path)), &format!("make it {expected}"));
    }

    pub(super) fn refuse(&mut self, path: &[&str], message: impl Into<String>, hint: &str) {
        self.report(DiagnosticCode::InvalidTool, path, message, hint);
    }

    /// `hint` may be empty.
    pub(super) fn report(&mut self, code: DiagnosticCode, path: &[&str], message: impl Into<String>, hint: &str) {
        if self.diagnostics.len() < MOST_DIAGNOSTICS {
            let diagnostic = Diagnostic::error(code, self.outline.locate(&self.whole(path)), message);
            self.diagnostics.push(diagnostic.with_suggestion((!hint.is_empty()).then(|| hint.into())));
        }
    }

    fn report_flaw(&mut self, key: &str, Flaw { code, path, message, hint }: Flaw) {
        self.report(code, &prefixed(key, &path), message, &hint);
    }

    fn whole<'p>(&'p self, path: &[&'p str]) -> Vec<&'p str> {
        self.path.iter().map(String::as_str).chain(path.iter().copied()).collect()
    }
}
