//! The schema's history. A store's version is how many of these it has had.
//!
//! A released migration is never edited: add the next one. A change to a stored format needs one too, even an empty
//! one, since the version is what stops an older binary from opening the store.

use toolwright_model::{Error, ErrorCode, Result};

pub(crate) const ALL: &[&str] = &[
    include_str!("../migrations/001_initial.sql"),
    include_str!("../migrations/002_storage.sql"),
    include_str!("../migrations/003_secrets.sql"),
    include_str!("../migrations/004_behaviors.sql"),
    include_str!("../migrations/005_idempotency.sql"),
    include_str!("../migrations/006_approvals.sql"),
    include_str!("../migrations/007_releases.sql"),
    include_str!("../migrations/008_triggers.sql"),
    include_str!("../migrations/009_retention.sql"),
    include_str!("../migrations/010_console.sql"),
    include_str!("../migrations/011_cluster.sql"),
];

/// Those that a store of this version has not had.
pub(crate) fn pending<'m>(migrations: &'m [&'m str], version: usize) -> Result<&'m [&'m str]> {
    migrations.get(version..).ok_or_else(|| {
        let message = format!("the store has version {version}, and this Toolwright reads up to {}", migrations.len());
        let error = Error::new(ErrorCode::StorageError, message).with_hint("upgrade Toolwright; nothing was changed");
        Error { retryable: false, ..error }
    })
}
