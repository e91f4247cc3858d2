//! The way to a file: one name at a time, each opened from the folder before it and never through a link.
//!
//! Looking at a name first only makes for a clear error. It is the opening that refuses a link, so nothing is gained
//! by swapping one in between the two.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::ambient_authority;
use cap_std::fs::{Dir, File, Metadata, MetadataExt, OpenOptions};
use toolwright_model::{Error, ErrorCode, Result};

use super::paths::{ProjectPath, folded};

pub(super) struct Tree {
    root: Dir,
    /// Toolwright's own files and folders, however their names are spelt.
    own: Vec<Identity>,
    /// Their folders and folded names, since one that does not exist must not be created either.
    own_places: Vec<(Identity, String)>,
}

/// A device and an inode.
type Identity = (u64, u64);

/// What a folder has under a name.
pub(super) enum Found {
    Nothing,
    File(Metadata),
    Folder,
    Link,
    /// A FIFO, a socket or a device.
    Special,
    /// Toolwright's own data or configuration, or the place for it.
    Reserved,
}

impl Tree {
    pub(super) fn open(root: &Path, own_paths: &[PathBuf]) -> Result<Self> {
        let root =
            Dir::open_ambient_dir(root, ambient_authority()).map_err(failure("open", &ProjectPath::default()))?;
        let identify = |path: &Path| Some(identity(&Metadata::from_just_metadata(path.metadata().ok()?)));
        let place = |path: &PathBuf| Some((identify(path.parent()?)?, folded(path.file_name()?.to_str()?)));
        let own = own_paths.iter().filter_map(|path| identify(path)).collect();
        Ok(Self { root, own, own_places: own_paths.iter().filter_map(place).collect() })
    }

    pub(super) fn folder(&self, path: &ProjectPath) -> Result<Dir> {
        self.descend(path, |_, here| Err(Found::Nothing.instead_of("folder", here)))
    }

    /// Creates whatever is missing on the way.
    pub(super) fn make_folder(&self, path: &ProjectPath) -> Result<Dir> {
        self.descend(path, |parent, here| {
            match parent.create_dir(here.split().1) {
                Err(cause) if cause.kind() != ErrorKind::AlreadyExists => Err(cause),
                _ => flush(parent),
            }
            .map_err(failure("create", here))
        })
    }

    /// `folder` is the one that `path` lies in.
    pub(super) fn look(&self, folder: &Dir, path: &ProjectPath) -> Result<Found> {
        let name = path.split().1;
        let place = (identity(&folder.dir_metadata().map_err(failure("reach", path))?), folded(name));
        Ok(match folder.symlink_metadata(name) {
            _ if self.own_places.contains(&place) => Found::Reserved,
            Ok(metadata) if self.own.contains(&identity(&metadata)) => Found::Reserved,
            Ok(metadata) if metadata.is_file() => Found::File(metadata),
            Ok(metadata) if metadata.is_dir() => Found::Folder,
            Ok(metadata) if metadata.is_symlink() => Found::Link,
            Ok(_) => Found::Special,
            Err(cause) if cause.kind() == ErrorKind::NotFound => Found::Nothing,
            Err(cause) => return Err(failure("reach", path)(cause)),
        })
    }

    fn descend(&self, path: &ProjectPath, if_missing: impl Fn(&Dir, &ProjectPath) -> Result<()>) -> Result<Dir> {
        let mut here = ProjectPath::default();
        let mut folder = self.root.try_clone().map_err(failure("open", &here))?;
        for name in path.names() {
            here = here.join(name)?;
            match self.look(&folder, &here)? {
                Found::Folder => {}
                Found::Nothing => if_missing(&folder, &here)?,
                other => return Err(other.instead_of("folder", &here)),
            }
            folder = open_folder(&folder, &here)?;
        }
        Ok(folder)
    }
}

impl Found {
    /// `wanted` is "file" or "folder".
    pub(super) fn instead_of(&self, wanted: &str, path: &ProjectPath) -> Error {
        match self {
            Self::Nothing => Error::not_found(format!("the project has no {wanted} {path}")),
            Self::File(_) => Error::invalid_request(format!("{path} is a file, not a {wanted}")),
            Self::Folder => Error::invalid_request(format!("{path} is a folder, not a {wanted}")),
            Self::Special => Error::invalid_request(format!("{path} is a pipe, a socket or a device, not a {wanted}")),
            Self::Link => Error::forbidden(format!("{path} is a symbolic link, and the project follows none")),
            Self::Reserved => Error::forbidden(format!("{path} is excluded from the project, as Toolwright's own")),
        }
    }
}

pub(super) fn open_folder(parent: &Dir, path: &ProjectPath) -> Result<Dir> {
    parent.open_dir_nofollow(path.split().1).map_err(failure("open", path))
}

pub(super) fn open_file(parent: &Dir, path: &ProjectPath) -> Result<File> {
    // Opening a FIFO would otherwise wait for a writer.
    let opened =
        parent.open_with(path.split().1, OpenOptions::new().read(true).follow(FollowSymlinks::No).nonblock(true));
    let file = opened.map_err(failure("read", path))?;
    let is_regular = file.metadata().map_err(failure("read", path))?.is_file();
    if is_regular { Ok(file) } else { Err(Found::Special.instead_of("file", path)) }
}

/// Puts a change of the folder's names on disk. Its own handle may be one that cannot be flushed.
pub(super) fn flush(folder: &Dir) -> io::Result<()> {
    folder.open(".")?.sync_all()
}

pub(super) fn failure(verb: &str, subject: &impl std::fmt::Display) -> impl Fn(io::Error) -> Error {
    move |cause| {
        let code = match cause.kind() {
            ErrorKind::NotFound => ErrorCode::NotFound,
            ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => ErrorCode::Forbidden,
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::ArgumentListTooLong => {
                ErrorCode::LimitExceeded
            }
            _ => ErrorCode::InvalidRequest,
        };
        Error::new(code, format!("cannot {verb} {subject}: {cause}"))
    }
}

fn identity(metadata: &Metadata) -> Identity {
    (metadata.dev(), metadata.ino())
}
