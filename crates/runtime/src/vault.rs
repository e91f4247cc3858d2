//! Encrypts secrets for the store, with AES-256-GCM. The key is not in the store, so a copy of that alone reveals none.

use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use aws_lc_rs::aead::{AES_256_GCM, Aad, NONCE_LEN, Nonce, RandomizedNonceKey};
use aws_lc_rs::digest::{SHA256, digest};
use parking_lot::Mutex;
use toolwright_model::{Error, ErrorCode, Result};

use crate::fresh;

pub(crate) const KEY_VARIABLE: &str = "TOOLWRIGHT_SECRET_KEY";

pub(crate) struct Vault {
    /// Locked so that two first uses cannot each make a key.
    key_file: Mutex<PathBuf>,
}

impl Vault {
    /// The file is made on first use, unless [`KEY_VARIABLE`] is set.
    pub(crate) fn new(key_file: PathBuf) -> Self {
        Self { key_file: Mutex::new(key_file) }
    }

    /// It opens only for the same `owner`, so a sealed value is no use in another row.
    pub(crate) fn seal(&self, owner: &str, secret: &str) -> Result<String> {
        let mut sealed = secret.as_bytes().to_vec();
        let nonce = self.key()?.seal_in_place_append_tag(Aad::from(owner), &mut sealed).map_err(Error::internal)?;
        Ok(hex::encode([nonce.as_ref().as_slice(), &sealed].concat()))
    }

    pub(crate) fn open(&self, owner: &str, sealed: &str) -> Result<String> {
        let key = self.key()?;
        let opened = hex::decode(sealed).ok().and_then(|mut bytes| {
            let (nonce, body) = bytes.split_first_chunk_mut::<NONCE_LEN>()?;
            String::from_utf8(key.open_in_place(Nonce::from(&*nonce), Aad::from(owner), body).ok()?.to_vec()).ok()
        });
        opened.ok_or_else(|| {
            Error::new(ErrorCode::StepExecutionFailed, "a stored secret cannot be decrypted")
                .with_hint(format!("the data folder's secret.key, or {KEY_VARIABLE}, has changed since it was stored"))
        })
    }

    fn key(&self) -> Result<RandomizedNonceKey> {
        let text =
            std::env::var(KEY_VARIABLE).or_else(|_| key_file(&self.key_file.lock(), || fresh::random_text(43)))?;
        RandomizedNonceKey::new(&AES_256_GCM, digest(&SHA256, text.trim().as_bytes()).as_ref()).map_err(Error::internal)
    }
}

/// The text of a file that only its owner may read. If there is none, it is made.
pub(crate) fn key_file(path: &Path, new_key: impl FnOnce() -> String) -> Result<String> {
    let read = || {
        if !path.exists() {
            let draft = path.with_extension("new");
            let mut file = std::fs::File::options().write(true).create(true).truncate(true).mode(0o600).open(&draft)?;
            file.write_all(new_key().as_bytes())?;
            file.sync_all()?;
            std::fs::rename(draft, path)?;
            path.parent().map(std::fs::File::open).transpose()?.iter().try_for_each(std::fs::File::sync_all)?;
        }
        std::fs::read_to_string(path)
    };
    read().map_err(|cause| Error::new(ErrorCode::StorageError, format!("cannot use {}: {cause}", path.display())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_opens_only_with_its_key_and_for_its_owner() {
        let folder = tempfile::tempdir().unwrap();
        let vault = |name| Vault::new(folder.path().join(name));
        let sealed = vault("key").seal("run a", "hunter2").unwrap();
        assert!(!sealed.contains(&hex::encode("hunter2")));
        assert_eq!(vault("key").open("run a", &sealed).unwrap(), "hunter2");
        assert!(vault("key").open("run b", &sealed).is_err());
        assert!(vault("other").open("run a", &sealed).is_err());
    }
}
