//! Reading, writing and removing one file.

use std::io::{self, Read, Write};

use cap_std::fs::{Dir, OpenOptions, OpenOptionsExt, Permissions, PermissionsExt};
use toolwright_model::{Error, ErrorCode, Result};

use super::MIB;
use super::paths::ProjectPath;
use super::tree::{Found, Tree, failure, flush, open_file};

const LARGEST_FILE: usize = MIB;

pub(super) fn read(tree: &Tree, path: &ProjectPath) -> Result<String> {
    let mut bytes = Vec::new();
    let file = open_file(&folder_of(tree, path)?, path)?;
    file.take(LARGEST_FILE as u64 + 1).read_to_end(&mut bytes).map_err(failure("read", path))?;
    check_size(path, bytes.len())?;
    Ok(String::from_utf8_lossy(&bytes).into())
}

/// The file is on disk when this returns, and is at no time anything but its old content or its new.
pub(super) fn write(tree: &Tree, path: &ProjectPath, content: &str, draft_name: &str) -> Result<()> {
    let (parent, name) = path.split();
    let folder = tree.make_folder(&parent)?;
    let mode = match tree.look(&folder, path)? {
        Found::Nothing => None,
        // Renaming over it would take no notice.
        Found::File(old) if old.permissions().readonly() => {
            return Err(Error::forbidden(format!("{path} is read-only")));
        }
        Found::File(old) => Some(old.permissions().mode() & 0o777),
        other => return Err(other.instead_of("file", path)),
    };
    _ = folder.remove_file(draft_name);
    write_draft(&folder, draft_name, content, mode)
        .and_then(|()| folder.rename(draft_name, &folder, name))
        .inspect_err(|_| _ = folder.remove_file(draft_name))
        .and_then(|()| flush(&folder))
        .map_err(failure("write", path))
}

pub(super) fn remove(tree: &Tree, path: &ProjectPath, is_repeat: bool) -> Result<()> {
    let removed = folder_of(tree, path).and_then(|folder| {
        folder.remove_file(path.split().1).and_then(|()| flush(&folder)).map_err(failure("remove", path))
    });
    removed.or_else(|error| if is_repeat && error.code == ErrorCode::NotFound { Ok(()) } else { Err(error) })
}

pub(super) fn check_size(path: &ProjectPath, bytes: usize) -> Result<()> {
    if bytes > LARGEST_FILE {
        let message = format!("{path} is over the limit of {} MiB for reading or writing a file", LARGEST_FILE / MIB);
        return Err(Error::new(ErrorCode::LimitExceeded, message));
    }
    Ok(())
}

/// The folder of a file that has to exist.
fn folder_of(tree: &Tree, path: &ProjectPath) -> Result<Dir> {
    let folder = tree.folder(&path.split().0).map_err(|error| match error.code {
        ErrorCode::NotFound => Found::Nothing.instead_of("file", path),
        _ => error,
    })?;
    match tree.look(&folder, path)? {
        Found::File(_) => Ok(folder),
        other => Err(other.instead_of("file", path)),
    }
}

fn write_draft(folder: &Dir, name: &str, content: &str, mode: Option<u32>) -> io::Result<()> {
    let mut draft =
        folder.open_with(name, OpenOptions::new().write(true).create_new(true).mode(mode.unwrap_or(0o666)))?;
    if let Some(mode) = mode {
        // The umask has had its say, which is right only for a new file.
        draft.set_permissions(Permissions::from_mode(mode))?;
    }
    draft.write_all(content.as_bytes())?;
    draft.sync_all()
}
