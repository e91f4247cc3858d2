//! The shared SQL and its values, as PostgreSQL takes and gives them.

use deadpool_postgres::ClientWrapper;
use futures::TryStreamExt;
use serde_json::Value;
use tokio_postgres::types::private::BytesMut;
use tokio_postgres::types::{IsNull, ToSql, Type, to_sql_checked};
use tokio_postgres::{Client, Row};
use toolwright_model::{Error, Result};

use super::failure;
use crate::statement::Statement;

/// What `require` fails with.
pub(super) const REFUSED: &str = "TW001";

pub(super) struct Prepared<'s> {
    handle: tokio_postgres::Statement,
    pub statement: &'s Statement,
}

#[derive(Debug)]
pub(super) struct Parameter<'v>(pub &'v Value);

impl<'s> Prepared<'s> {
    /// It takes a round trip only the first time on a connection.
    pub(super) async fn new(client: &ClientWrapper, statement: &'s Statement) -> Result<Self> {
        let own = |line: &'s str| line.split("--sqlite").next().unwrap_or(line).replace("--postgres", "");
        let mut sql = Vec::from_iter(statement.sql.lines().map(own)).join("\n");
        if statement.refusal.is_some() {
            sql = format!("WITH changed AS ({sql}\nRETURNING 1) SELECT require(COUNT(*) > 0) FROM changed");
        }
        let type_of = |(parameter, position): (&Value, usize)| match parameter {
            Value::Number(number) if number.is_i64() => Ok(Type::INT8),
            // The server works out what a null is from where it stands, if it stands anywhere.
            Value::Null if uses(&sql, position) => Ok(Type::UNKNOWN),
            Value::Null | Value::String(_) => Ok(Type::TEXT),
            // Refused here, since one that failed to be sent would not fail the rest of its commit.
            other => Err(Error::internal(format!("{other} fits no column"))),
        };
        let types: Vec<Type> = statement.parameters.iter().zip(1..).map(type_of).collect::<Result<_>>()?;
        Ok(Self { handle: client.prepare_typed_cached(&sql, &types).await.map_err(failure)?, statement })
    }

    /// It is sent when it is first polled, without waiting for those before it.
    pub(super) async fn execute(&self, client: &Client) -> Result<(), tokio_postgres::Error> {
        client.execute_raw(&self.handle, self.statement.parameters.iter().map(Parameter)).await.map(drop)
    }

    pub(super) async fn rows(&self, client: &Client) -> Result<Vec<Value>, tokio_postgres::Error> {
        let rows = client.query_raw(&self.handle, self.statement.parameters.iter().map(Parameter)).await?;
        rows.and_then(async |row| object(&row)).try_collect().await
    }
}

/// Text compares as bytes, and every integer has 64 bits.
pub(super) fn migration(sql: &str) -> String {
    let columns = sql.replace(" TEXT", " TEXT COLLATE \"C\"").replace(" INTEGER", " BIGINT");
    columns.replace("AS TEXT COLLATE \"C\"", "AS TEXT").replace("--postgres", "")
}

fn uses(sql: &str, position: usize) -> bool {
    let number = |rest: &str| rest.split(|char: char| !char.is_ascii_digit()).next()?.parse().ok();
    sql.split('$').skip(1).any(|rest| number(rest) == Some(position))
}

fn object(row: &Row) -> Result<Value, tokio_postgres::Error> {
    let cell = |index: usize, kind: &Type| match *kind {
        Type::INT8 => row.try_get::<_, Option<i64>>(index).map(Value::from),
        Type::INT4 => row.try_get::<_, Option<i32>>(index).map(Value::from),
        _ => row.try_get::<_, Option<&str>>(index).map(|text| text.map(unescape).into()),
    };
    row.columns().iter().enumerate().map(|(index, column)| Ok((column.name(), cell(index, column.type_())?))).collect()
}

/// A column cannot hold a NUL. This keeps the order of texts.
fn escape(text: &str) -> String {
    text.replace('\u{1}', "\u{1}\u{2}").replace('\0', "\u{1}\u{1}")
}

fn unescape(text: &str) -> String {
    text.replace("\u{1}\u{1}", "\0").replace("\u{1}\u{2}", "\u{1}")
}

impl ToSql for Parameter<'_> {
    fn to_sql(&self, kind: &Type, out: &mut BytesMut) -> Result<IsNull, Box<dyn std::error::Error + Sync + Send>> {
        match (self.0, self.0.as_i64()) {
            (_, Some(number)) => number.to_sql_checked(kind, out),
            (Value::String(text), _) => escape(text).to_sql_checked(kind, out),
            (Value::Null, _) => Ok(IsNull::Yes),
            (other, _) => Err(format!("{other} fits no column").into()),
        }
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escaping_loses_nothing_and_keeps_the_order() {
        let alphabet = ["", "\0", "\u{1}", "\u{2}", "a"];
        let longer =
            |texts: Vec<String>| texts.iter().flat_map(|text| alphabet.map(|char| text.clone() + char)).collect();
        let mut texts = (0..4).fold(vec![String::new()], |texts, _| longer(texts));
        texts.sort();
        assert!(texts.iter().all(|text| unescape(&escape(text)) == *text && !escape(text).contains('\0')));
        assert!(texts.iter().map(|text| escape(text)).is_sorted());
    }
}
