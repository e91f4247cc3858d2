//! A template's values. Arrays and objects are shared and can change, so they live here and a value is their index.
//! That way a cycle leaks nothing, and dropping a deep value does not recurse.

use std::ops::Deref;
use std::rc::Rc;

use indexmap::IndexMap;
use toolwright_model::Result;

use super::budget::{Budget, Work};
use super::number::Number;
use crate::json_tree::Json;
use crate::steps::step_failure;

#[derive(Clone)]
pub(super) enum Value<'a> {
    Null,
    Boolean(bool),
    Number(Number),
    Text(Rc<CountedText<'a>>),
    Array(usize),
    Object(usize),
}

/// Gives its memory back, so that text can be built up in a loop.
pub(super) struct CountedText<'a> {
    text: Box<str>,
    budget: &'a Budget<'a>,
}

pub(super) type Fields<'a> = IndexMap<String, Value<'a>>;

pub(super) struct Heap<'a> {
    pub budget: &'a Budget<'a>,
    arrays: Vec<Vec<Value<'a>>>,
    objects: Vec<Fields<'a>>,
    /// The first so many of each are the input's.
    read_only_arrays: usize,
    read_only_objects: usize,
}

impl<'a> Heap<'a> {
    pub(super) fn with_input(input: Json<'_>, budget: &'a Budget<'a>) -> Result<(Self, Value<'a>)> {
        let mut heap =
            Self { budget, arrays: Vec::new(), objects: Vec::new(), read_only_arrays: 0, read_only_objects: 0 };
        let data = heap.load(input)?;
        (heap.read_only_arrays, heap.read_only_objects) = (heap.arrays.len(), heap.objects.len());
        Ok((heap, data))
    }

    pub(super) fn new_text(&self, text: impl Into<Box<str>>) -> Result<Value<'a>> {
        let text = text.into();
        self.budget.spend(Work::Copy(text.len()))?;
        self.budget.allocate(size_of::<CountedText<'_>>() + text.len())?;
        Ok(Value::Text(Rc::new(CountedText { text, budget: self.budget })))
    }

    pub(super) fn new_array(&mut self, items: Vec<Value<'a>>) -> Result<Value<'a>> {
        self.budget.allocate(size_of_val(&items) + size_of_val(items.as_slice()))?;
        self.arrays.push(items);
        Ok(Value::Array(self.arrays.len() - 1))
    }

    pub(super) fn new_object(&mut self, fields: Fields<'a>) -> Result<Value<'a>> {
        self.budget.allocate(size_of_val(&fields) + fields.keys().map(|key| size_of_field(key)).sum::<usize>())?;
        self.objects.push(fields);
        Ok(Value::Object(self.objects.len() - 1))
    }

    pub(super) fn items(&self, array: usize) -> &[Value<'a>] {
        &self.arrays[array]
    }

    pub(super) fn fields(&self, object: usize) -> &Fields<'a> {
        &self.objects[object]
    }

    /// An index past the end fills the gap with nulls.
    pub(super) fn set_item(&mut self, array: usize, index: usize, value: Value<'a>) -> Result<()> {
        check_writable(array >= self.read_only_arrays)?;
        let items = &mut self.arrays[array];
        if let Some(gap) = index.checked_sub(items.len()) {
            self.budget.allocate(gap.saturating_add(1).saturating_mul(size_of::<Value<'_>>()))?;
            items.resize(index + 1, Value::Null);
        }
        items[index] = value;
        Ok(())
    }

    pub(super) fn set_field(&mut self, object: usize, key: String, value: Value<'a>) -> Result<()> {
        check_writable(object >= self.read_only_objects)?;
        let size = size_of_field(&key);
        self.objects[object].insert(key, value).map_or_else(|| self.budget.allocate(size), |_| Ok(()))
    }

    fn load(&mut self, json: Json<'_>) -> Result<Value<'a>> {
        match json {
            Json::Null => Ok(Value::Null),
            Json::Boolean(value) => Ok(Value::Boolean(value)),
            Json::Number(spelling) => Number::from_json(spelling).map(Value::Number),
            Json::Text(text) => self.new_text(text),
            Json::Array(items) => {
                let items = items.into_iter().map(|item| self.load(item)).collect::<Result<_>>()?;
                self.new_array(items)
            }
            Json::Object(fields) => {
                let fields = fields.into_iter().map(|(key, field)| Ok((key.into_owned(), self.load(field)?)));
                let fields = fields.collect::<Result<_>>()?;
                self.new_object(fields)
            }
        }
    }
}

impl Value<'_> {
    /// Zero and empty text are true.
    pub(super) fn is_true(&self) -> bool {
        !matches!(self, Self::Null | Self::Boolean(false))
    }

    /// For a message.
    pub(super) fn describe(&self) -> String {
        match self {
            Self::Null => "null".into(),
            Self::Boolean(value) => value.to_string(),
            Self::Number(number) => number.to_string(),
            Self::Text(text) => format!("{:?}", toolwright_model::diagnostic::excerpt(text)),
            Self::Array(_) => "an array".into(),
            Self::Object(_) => "an object".into(),
        }
    }
}

impl Deref for CountedText<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl Drop for CountedText<'_> {
    fn drop(&mut self) {
        self.budget.free(size_of::<Self>() + self.text.len());
    }
}

fn size_of_field(key: &str) -> usize {
    size_of::<(u64, String, Value<'_>)>() + key.len()
}

fn check_writable(is_writable: bool) -> Result<()> {
    let refusal = || step_failure("the input is read-only").with_hint("build a new value, starting from `[]` or `{}`");
    is_writable.then_some(()).ok_or_else(refusal)
}
