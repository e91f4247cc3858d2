//! A data folder: the store, the lock that its owner holds, and `server.json`, which tells others where that owner is.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};
use toolwright_model::{Error, ErrorCode, Result};

#[derive(Clone, Debug)]
pub struct DataFolder(PathBuf);

/// How long an owner means to stay.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Tenure {
    /// For one short command, advancing only the work that it names.
    Command,
    /// For as long as an MCP client keeps its input open.
    Mcp,
    Console,
    Serve,
}

/// The content of `server.json`.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Announcement {
    pub url: String,
    pub token: String,
    pub pid: u32,
    pub tenure: Tenure,
    pub config: Option<PathBuf>,
    pub project: Option<PathBuf>,
}

/// The content of `projects.json`: each `--project` that has been given, by where the data folder was at the time. A
/// copy of a workspace must not lead back to the original's files.
type Projects = BTreeMap<PathBuf, BTreeSet<PathBuf>>;

/// Ownership of a data folder. The kernel takes it back when the process ends, however that happens.
pub(crate) struct Ownership {
    folder: DataFolder,
    announced: OnceLock<File>,
    _lock: File,
}

/// An owner's `server.json`, held open so that it can still be consulted when that owner has gone.
pub(crate) struct Witness(File);

impl DataFolder {
    pub fn new(path: PathBuf) -> Self {
        Self(path)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub(crate) fn database(&self) -> PathBuf {
        self.0.join("store.db")
    }

    /// The project that its runs have worked on, if there has only ever been one, so that there is nothing to guess.
    pub fn sole_project(&self) -> Option<PathBuf> {
        let mut projects = self.projects().remove(&self.0.canonicalize().ok()?)?;
        projects.pop_first().filter(|_| projects.is_empty())
    }

    /// Creates the folder if need be. None if another process owns it.
    pub(crate) fn try_to_own(&self) -> Result<Option<Ownership>> {
        let lock =
            self.create().and_then(|()| File::create(self.0.join("lock"))).map_err(|cause| self.failure(&cause))?;
        match lock.try_lock() {
            Ok(()) => {
                let ownership = Ownership { folder: self.clone(), announced: OnceLock::new(), _lock: lock };
                // An owner that was killed has left its own behind.
                ownership.withdraw();
                Ok(Some(ownership))
            }
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(cause)) => Err(self.failure(&cause)),
        }
    }

    /// None while the owner is starting or stopping.
    pub(crate) fn announcement(&self) -> Option<(Announcement, Witness)> {
        let file = File::open(self.announcement_path()).ok()?;
        Some((serde_json::from_reader(io::BufReader::new(&file)).ok()?, Witness(file)))
    }

    pub(crate) fn create(&self) -> io::Result<()> {
        // Whoever can read the folder is an operator, so nobody else may.
        DirBuilder::new().recursive(true).mode(0o700).create(&self.0)?;
        // Only a folder that is ours alone may ignore itself: `--data .` must not hide a repository from git.
        if fs::read_dir(&self.0)?.next().is_none() {
            fs::write(self.0.join(".gitignore"), "*\n")?;
        }
        Ok(())
    }

    fn projects(&self) -> Projects {
        fs::read(self.0.join("projects.json"))
            .ok()
            .and_then(|text| serde_json::from_slice(&text).ok())
            .unwrap_or_default()
    }

    fn announcement_path(&self) -> PathBuf {
        self.0.join("server.json")
    }

    pub(crate) fn failure(&self, cause: &io::Error) -> Error {
        let error =
            Error::new(ErrorCode::StorageError, format!("cannot use the data folder {}: {cause}", self.0.display()));
        Error { retryable: false, ..error.with_hint("name another with `--data`") }
    }
}

impl Ownership {
    pub(crate) fn path(&self) -> &Path {
        self.folder.path()
    }

    pub(crate) fn database(&self) -> PathBuf {
        self.folder.database()
    }

    pub(crate) fn remember_project(&self, project: &Path) -> Result<()> {
        let write = || {
            let (mut projects, draft) = (self.folder.projects(), self.folder.0.join("projects.json.new"));
            if projects.entry(self.folder.0.canonicalize()?).or_default().insert(project.into()) {
                fs::write(&draft, serde_json::to_vec_pretty(&projects)?)?;
                fs::rename(draft, self.folder.0.join("projects.json"))?;
            }
            Ok(())
        };
        write().map_err(|cause| self.folder.failure(&cause))
    }

    /// The file appears whole or not at all, and only its owner's account can read it.
    pub(crate) fn announce(&self, announcement: &Announcement) -> Result<()> {
        let write = || {
            let draft = self.folder.0.join("server.json.new");
            let mut file = File::options().write(true).create(true).truncate(true).mode(0o600).open(&draft)?;
            file.write_all(&serde_json::to_vec_pretty(announcement)?)?;
            _ = self.announced.set(file);
            fs::rename(draft, self.folder.announcement_path())
        };
        write().map_err(|cause| self.folder.failure(&cause))
    }

    /// Tells each [`Witness`], by emptying its file.
    pub(crate) fn attest_all_answered(&self) {
        _ = self.announced.get().map(|file| file.set_len(0));
    }

    pub(crate) fn withdraw(&self) {
        _ = fs::remove_file(self.folder.announcement_path());
    }
}

impl Witness {
    /// Whether the owner left having answered every request that it began. One that got no answer was then never run.
    pub(crate) fn saw_all_answered(&self) -> bool {
        self.0.metadata().is_ok_and(|metadata| metadata.len() == 0)
    }
}

impl Drop for Ownership {
    fn drop(&mut self) {
        self.withdraw();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_project_is_remembered_while_it_is_the_only_one_and_the_folder_has_not_moved() {
        let home = tempfile::tempdir().unwrap();
        let [folder, moved] = ["data", "moved"].map(|name| DataFolder::new(home.path().join(name)));
        let remember = |folder: &DataFolder, project: &str| {
            folder.try_to_own().unwrap().unwrap().remember_project(Path::new(project)).unwrap();
            folder.sole_project()
        };
        assert_eq!(remember(&folder, "/shop"), Some("/shop".into()));
        assert_eq!(remember(&folder, "/shop"), Some("/shop".into()));
        fs::rename(folder.path(), moved.path()).unwrap();
        assert_eq!(moved.sole_project(), None);
        assert_eq!(remember(&moved, "/blog"), Some("/blog".into()));
        assert_eq!(remember(&moved, "/shop"), None);
    }
}
