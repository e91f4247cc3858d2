//! Brings a database up to this binary's version, or refuses one that is past it.

use std::path::Path;

use rusqlite::Connection;
use toolwright_model::{Error, ErrorCode, Result};

use super::copy::write_copy;
use super::failure;

pub(super) fn run(connection: &mut Connection, path: &Path, migrations: &[&str]) -> Result<()> {
    let version = version(connection).map_err(failure)?;
    let pending = crate::migrations::pending(migrations, version as usize)?;
    if version > 0 && !pending.is_empty() {
        back_up(connection, &path.with_extension(format!("v{version}.bak")))?;
    }
    migrate(connection, version, pending).map_err(failure)
}

fn back_up(connection: &Connection, copy: &Path) -> Result<()> {
    // An upgrade that failed may have left one behind, and `VACUUM INTO` overwrites only an empty file.
    let cannot_write = |cause| Error::new(ErrorCode::StorageError, format!("cannot write {}: {cause}", copy.display()));
    std::fs::File::create(copy).map_err(cannot_write)?;
    write_copy(connection, copy)
}

pub(super) fn version(connection: &Connection) -> rusqlite::Result<u32> {
    connection.pragma_query_value(None, "user_version", |row| row.get(0))
}

fn migrate(connection: &mut Connection, version: u32, pending: &[&str]) -> rusqlite::Result<()> {
    connection.pragma_update(None, "journal_mode", "WAL")?;
    let transaction = connection.transaction()?;
    for (migration, reached) in pending.iter().zip(version + 1..) {
        transaction.execute_batch(migration)?;
        transaction.pragma_update(None, "user_version", reached)?;
    }
    transaction.commit()
}

#[cfg(test)]
mod tests {
    use super::*;

    const FIRST: &str = "CREATE TABLE notes (body TEXT); INSERT INTO notes VALUES ('kept');";
    const SECOND: &str = "UPDATE notes SET body = body || ' and upgraded';";

    fn open(path: &Path, migrations: &[&str]) -> Result<()> {
        run(&mut Connection::open(path).unwrap(), path, migrations)
    }

    fn note(path: &Path) -> String {
        Connection::open(path).unwrap().query_row("SELECT body FROM notes", [], |row| row.get(0)).unwrap()
    }

    #[test]
    fn an_upgrade_backs_up_first_and_happens_once() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("store.db");
        open(&path, &[FIRST]).unwrap();
        open(&path, &[FIRST, SECOND]).unwrap();
        open(&path, &[FIRST, SECOND]).unwrap();
        assert_eq!(note(&path), "kept and upgraded");
        assert_eq!(note(&folder.path().join("store.v1.bak")), "kept");
    }

    #[test]
    fn a_failed_upgrade_changes_nothing_and_can_be_tried_again() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("store.db");
        open(&path, &[FIRST]).unwrap();
        open(&path, &[FIRST, SECOND, "not SQL"]).unwrap_err();
        assert_eq!(note(&path), "kept");
        open(&path, &[FIRST, SECOND]).unwrap();
        assert_eq!(note(&path), "kept and upgraded");
    }

    #[test]
    fn an_older_binary_refuses_a_newer_store() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("store.db");
        open(&path, &[FIRST, SECOND]).unwrap();
        let error = open(&path, &[FIRST]).unwrap_err();
        assert_eq!(error.message, "the store has version 2, and this Toolwright reads up to 1");
    }
}
