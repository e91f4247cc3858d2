//! The schema's history. A store's version is how many of these it has had.
//!
//! A released migration is never edited: add the next one. A change to a stored format needs one too, even an empty
//! one, since the version is what stops an older binary from opening the store.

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
];
