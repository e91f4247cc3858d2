//! A data folder's store, out to one file and back. Either way the file appears whole or not at all.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempDir};
use toolwright_model::{Error, ErrorCode, Result};
use toolwright_runtime::cluster::ClusterConfig;
use toolwright_runtime::{Restored, copy_store, prepare_restore};

use crate::DataFolder;

impl DataFolder {
    /// Whoever owns the folder goes on working meanwhile. Gives the size of the backup.
    pub fn back_up(&self, file: &Path, may_replace: bool) -> Result<u64> {
        let cannot_write =
            |cause| Error::new(ErrorCode::StorageError, format!("cannot write {}: {cause}", file.display()));
        let Ok(database) = self.database().canonicalize() else {
            let error = Error::not_found(format!("{} has no store", self.path().display()));
            return Err(error.with_hint("name the data folder with `--data`"));
        };
        if file.canonicalize().is_ok_and(|file| file.parent() == database.parent()) {
            return Err(Error::conflict(format!("{} is one of the data folder's files", file.display())));
        }
        if file.exists() && !may_replace {
            return Err(Error::conflict(format!("{} exists", file.display())).with_hint("`--force` replaces it"));
        }
        let file = std::path::absolute(file).map_err(cannot_write)?;
        let folder = file.parent().unwrap_or(&file);
        // Only its owner can read it, which is as it should be.
        let draft = NamedTempFile::new_in(folder).map_err(cannot_write)?;
        copy_store(&database, draft.path())?;
        let settle = || -> io::Result<u64> {
            let size = draft.persist(&file)?.metadata()?.len();
            File::open(folder)?.sync_all().map(|()| size)
        };
        settle().map_err(cannot_write)
    }

    /// Also gives where the store that it replaces has been put, if there was one.
    pub async fn restore(&self, backup: &Path, may_replace: bool) -> Result<(Restored, Option<PathBuf>)> {
        let name = self.path().display();
        let Some(ownership) = self.try_to_own()? else {
            return Err(Error::conflict(format!("another process is using {name}")).with_hint("stop it first"));
        };
        let database = ownership.database();
        if database.exists() && !may_replace {
            return Err(Error::conflict(format!("{name} has a store"))
                .with_hint("`--force` sets it aside, or name an empty folder with `--data`"));
        }
        let scratch = TempDir::with_prefix_in("restoring-", self.path()).map_err(|cause| self.failure(&cause))?;
        let draft = scratch.path().join("store.db");
        let restored = prepare_restore(backup, &draft).await?;
        let swap = || {
            let replaced = self.set_store_aside()?;
            fs::rename(draft, database)?;
            File::open(self.path())?.sync_all().map(|()| replaced)
        };
        swap().map(|replaced| (restored, replaced)).map_err(|cause| self.failure(&cause))
    }

    /// The folder only lends it room. Any store of its own stays as it is.
    pub async fn restore_into(&self, cluster: &ClusterConfig, backup: &Path) -> Result<Restored> {
        let scratch = self.create().and_then(|()| TempDir::with_prefix_in("restoring-", self.path()));
        let scratch = scratch.map_err(|cause| self.failure(&cause))?;
        let draft = scratch.path().join("store.db");
        let restored = prepare_restore(backup, &draft).await?;
        crate::cluster::import(cluster, &draft).await.map(|()| restored)
    }

    /// With its log, which SQLite would otherwise apply to the next store of that name. It may be damaged, so it is
    /// moved and never opened.
    fn set_store_aside(&self) -> io::Result<Option<PathBuf>> {
        let mut files = ["store.db", "store.db-wal", "store.db-shm"]
            .into_iter()
            .filter(|name| self.path().join(name).exists())
            .peekable();
        if files.peek().is_none() {
            return Ok(None);
        }
        let aside = TempDir::with_prefix_in("replaced-", self.path())?.keep();
        files.try_for_each(|name| fs::rename(self.path().join(name), aside.join(name))).map(|()| Some(aside))
    }
}
