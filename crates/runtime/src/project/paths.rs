//! Which paths a script may name.

use std::fmt;

use toolwright_model::diagnostic::excerpt;
use toolwright_model::{Error, ErrorCode, Result};

pub(super) const DRAFT_PREFIX: &str = ".toolwright-draft-";

const EXCLUDED_NAMES: [&str; 10] = [
    ".git",
    ".intloom",
    "intloom",
    "node_modules",
    "dist",
    "coverage",
    ".turbo",
    "intloom.yaml",
    "intloom.config.yaml",
    ".env",
];
const EXCLUDED_PREFIXES: [&str; 3] = [".env.", ".dev.vars", DRAFT_PREFIX];
const EXCLUDED_AT_THE_ROOT: [&str; 3] = [".toolwright", "toolwright.toml", "connectors.json"];

const LONGEST_PATH: usize = 4096;
/// A snapshot keeps a folder open at each level.
const MOST_LEVELS: usize = 64;

/// Names joined by `/`, none of which is excluded or leads upwards. The root has none.
#[derive(Clone, Debug, Default)]
pub(crate) struct ProjectPath(String);

impl ProjectPath {
    pub(super) fn of_file(written: &str) -> Result<Self> {
        let path = Self::of_folder(written)?;
        if path.0.is_empty() || written.ends_with('/') {
            return Err(Error::invalid_request(format!("`{}` names a folder, not a file", excerpt(written))));
        }
        Ok(path)
    }

    pub(super) fn of_folder(written: &str) -> Result<Self> {
        let hint = "write a path from the project's root, such as `src/index.ts`";
        let refusal =
            |code, problem| Err(Error::new(code, format!("`{}` {problem}", excerpt(written))).with_hint(hint));
        if written.is_empty() {
            return Err(Error::invalid_request("the path is empty").with_hint(hint));
        } else if written.len() > LONGEST_PATH {
            return refusal(ErrorCode::LimitExceeded, format!("is longer than {LONGEST_PATH} bytes"));
        } else if written.contains('\0') {
            return Err(Error::invalid_request("the path contains a NUL character").with_hint(hint));
        } else if written.starts_with(['/', '\\']) {
            return refusal(ErrorCode::Forbidden, "is an absolute path".into());
        } else if written.split(['/', '\\']).any(|name| name == "..") {
            return refusal(ErrorCode::Forbidden, "contains `..`".into());
        }
        written.split('/').filter(|name| !matches!(*name, "" | ".")).try_fold(Self::default(), |folder, name| {
            if folder.excludes(name) {
                let problem = format!("`{}` is excluded from the project, by the name `{name}`", excerpt(written));
                return Err(Error::forbidden(problem));
            }
            folder.join(name)
        })
    }

    pub(super) fn as_str(&self) -> &str {
        &self.0
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.0.split_terminator('/')
    }

    /// The folder, and the name in it.
    pub(super) fn split(&self) -> (Self, &str) {
        let (folder, name) = self.0.rsplit_once('/').unwrap_or(("", &self.0));
        (Self(folder.into()), name)
    }

    /// `name` is one that this folder does not exclude.
    pub(super) fn join(&self, name: &str) -> Result<Self> {
        if self.names().count() == MOST_LEVELS {
            let message = format!("{self} has something in it that is more than {MOST_LEVELS} levels deep");
            return Err(Error::new(ErrorCode::LimitExceeded, message));
        }
        Ok(Self(if self.0.is_empty() { name.into() } else { format!("{}/{name}", self.0) }))
    }

    pub(super) fn excludes(&self, name: &str) -> bool {
        let name = folded(name);
        let is_excluded = |part: &str| {
            EXCLUDED_NAMES.contains(&part) || EXCLUDED_PREFIXES.iter().any(|start| part.starts_with(start))
        };
        name.split('\\').any(is_excluded) || (self.0.is_empty() && EXCLUDED_AT_THE_ROOT.contains(&name.as_str()))
    }
}

impl fmt::Display for ProjectPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() { f.write_str("the project's folder") } else { write!(f, "`{}`", self.0) }
    }
}

/// What is left of a name on a file system that ignores case, and invisible characters as HFS+ does.
pub(super) fn folded(name: &str) -> String {
    let is_ignored = |character| matches!(character, '\u{200c}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{206a}'..='\u{206f}' | '\u{feff}');
    // By way of upper case, `ſ` becomes `s`.
    name.replace(is_ignored, "").to_uppercase().to_lowercase()
}
