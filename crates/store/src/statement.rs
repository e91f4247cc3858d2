//! Statements and rows, as any database takes and gives them. Serde carries values both ways.

use std::fmt::Display;

use futures::future::BoxFuture;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use toolwright_model::{Error, ErrorCode, Result};

use crate::peers::Peers;

/// What runs statements.
pub(crate) trait Database: Send + Sync {
    /// Each row is a JSON object, by column name.
    fn read(&self, query: Statement) -> BoxFuture<'_, Result<Vec<Value>>>;

    /// All of them or none, and on disk when it returns. Dropping the future does not take them back.
    fn write(&self, statements: Vec<Statement>) -> BoxFuture<'_, Result<()>>;

    /// Present if other processes write to it too.
    fn peers(&self) -> Option<&dyn Peers> {
        None
    }
}

pub(crate) struct Statement {
    /// Parameters are written `$1`, `$2` and so on. What follows `--sqlite` or `--postgres` on a line is for that
    /// database, and a comment to the other.
    pub sql: &'static str,
    /// Each is null, an integer or text.
    pub parameters: Vec<Value>,
    /// What the commit fails with if this statement changes no row.
    pub refusal: Option<Error>,
    /// It looks up a few small rows by key, which takes less time than handing it to another thread.
    pub is_brief: bool,
}

/// `sql!("… $1 … $2", a, b)`. The text must be a literal, so that no value can ever become part of it.
macro_rules! sql {
    ($text:literal $(, $parameter:expr)* $(,)?) => {
        $crate::statement::Statement {
            sql: $text,
            parameters: vec![$($crate::statement::to_value(&$parameter)),*],
            refusal: None,
            is_brief: false,
        }
    };
}
pub(crate) use sql;

/// What is stored is plain data with text keys, which always serializes.
pub(crate) fn to_value(value: &impl Serialize) -> Value {
    serde_json::to_value(value).expect("a stored value is JSON")
}

/// For a column of JSON text.
pub(crate) fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("a stored value is JSON")
}

/// For `deserialize_with` on a column of JSON text.
pub(crate) fn json_column<'de, D: Deserializer<'de>, T: DeserializeOwned>(column: D) -> Result<T, D::Error> {
    from_json(&String::deserialize(column)?).map_err(serde::de::Error::custom)
}

pub(crate) fn from_json<T: DeserializeOwned>(text: &str) -> Result<T> {
    let mut reader = serde_json::Deserializer::from_str(text);
    // Depth was bounded on the way in. What was stored must be readable, whatever it has been wrapped in since.
    reader.disable_recursion_limit();
    T::deserialize(&mut reader).map_err(unreadable)
}

pub(crate) fn decode<T: DeserializeOwned>(value: Value) -> Result<T> {
    serde_json::from_value(value).map_err(unreadable)
}

pub(crate) fn unreadable(cause: impl Display) -> Error {
    Error {
        retryable: false,
        ..Error::new(ErrorCode::StorageError, format!("the store holds unreadable data: {cause}"))
    }
}
