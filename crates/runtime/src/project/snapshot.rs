//! The hash of every file in the project.

use std::collections::BTreeMap;
use std::io::Read;

use cap_std::fs::Dir;
use tokio_util::sync::CancellationToken;
use toolwright_model::{ContentHash, Error, ErrorCode, Result};

use super::MIB;
use super::paths::ProjectPath;
use super::tree::{Found, Tree, failure, open_file, open_folder};

const LARGEST_FILE: usize = 16 * MIB;
const MOST_FILES: usize = 10_000;

struct Walk<'a> {
    tree: &'a Tree,
    abandoned: &'a CancellationToken,
    hashes: BTreeMap<String, String>,
}

pub(super) fn take(tree: &Tree, abandoned: &CancellationToken) -> Result<BTreeMap<String, String>> {
    let (mut walk, root) = (Walk { tree, abandoned, hashes: BTreeMap::new() }, ProjectPath::default());
    walk.folder(&tree.folder(&root)?, &root)?;
    Ok(walk.hashes)
}

impl Walk<'_> {
    fn folder(&mut self, folder: &Dir, path: &ProjectPath) -> Result<()> {
        for entry in folder.entries().map_err(failure("list", path))? {
            if self.abandoned.is_cancelled() {
                return Err(Error::internal("nobody waits for the snapshot"));
            }
            let name = entry.map_err(failure("list", path))?.file_name();
            let name = name.to_str().ok_or_else(|| {
                Error::invalid_request(format!("the name of `{}`, in {path}, is not UTF-8", name.display()))
            })?;
            if path.excludes(name) {
                continue;
            }
            match self.entry(folder, &path.join(name)?) {
                // It was removed after it was listed.
                Err(error) if error.code == ErrorCode::NotFound => {}
                visited => visited?,
            }
        }
        Ok(())
    }

    fn entry(&mut self, parent: &Dir, path: &ProjectPath) -> Result<()> {
        match self.tree.look(parent, path)? {
            Found::Folder => self.folder(&open_folder(parent, path)?, path),
            Found::File(_) => self.file(parent, path),
            Found::Link => Err(Found::Link.instead_of("file", path)),
            Found::Nothing | Found::Special | Found::Reserved => Ok(()),
        }
    }

    fn file(&mut self, parent: &Dir, path: &ProjectPath) -> Result<()> {
        let too_much = |message| Err(Error::new(ErrorCode::LimitExceeded, message));
        if self.hashes.len() == MOST_FILES {
            return too_much(format!("the project is over the limit of {MOST_FILES} files for a snapshot"));
        }
        let mut bytes = Vec::new();
        open_file(parent, path)?
            .take(LARGEST_FILE as u64 + 1)
            .read_to_end(&mut bytes)
            .map_err(failure("read", path))?;
        if bytes.len() > LARGEST_FILE {
            return too_much(format!(
                "{path} is over the limit of {} MiB for a file in a snapshot",
                LARGEST_FILE / MIB
            ));
        }
        self.hashes.insert(path.as_str().into(), ContentHash::of(bytes).as_str().into());
        Ok(())
    }
}
