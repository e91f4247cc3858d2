//! A consistent copy of a store, made while its owner goes on writing.

use std::fs::File;
use std::path::Path;

use rusqlite::{Connection, OpenFlags};
use toolwright_model::{Error, ErrorCode, Result};

use super::connect;

/// `copy` must be an empty file, or absent. It is on disk when this returns.
///
/// Every row is read and written anew, so damage is an error here and not a surprise later.
pub fn copy_store(store: &Path, copy: &Path) -> Result<()> {
    let unusable = |cause: &dyn std::fmt::Display| {
        Error::invalid_request(format!("{} is not a whole Toolwright store: {cause}", store.display()))
    };
    let connection = connect(store, OpenFlags::SQLITE_OPEN_READ_ONLY).map_err(|cause| unusable(&cause))?;
    match connection
        .table_exists(None, "revisions")
        .and_then(|found| Ok(found && super::upgrade::version(&connection)? > 0))
    {
        Ok(true) => write_copy(&connection, copy),
        Ok(false) => Err(unusable(&"it has no catalog")),
        Err(cause) => Err(unusable(&cause)),
    }
}

pub(super) fn write_copy(connection: &Connection, copy: &Path) -> Result<()> {
    let failed = |cause: &dyn std::fmt::Display| {
        let store = connection.path().unwrap_or_default();
        Error::new(ErrorCode::StorageError, format!("cannot copy {store}: {cause}"))
    };
    connection.execute("VACUUM INTO ?1", [copy.to_string_lossy()]).map_err(|cause| failed(&cause))?;
    File::open(copy).and_then(|file| file.sync_all()).map_err(|cause| failed(&cause))
}
