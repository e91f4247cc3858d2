//! What may not be read in a package's folder.
//!
//! It is left out of the sources, and so is the `SKILL.md` of a Skill that holds it. So it does no harm unless the
//! package refers to it. Then the compiler finds a file missing, and that diagnostic is exchanged for the real cause.

use std::collections::BTreeMap;

use toolwright_compile::assets::{PRIVATE_FILE_HINT, SKILL_FILE};
use toolwright_model::bundle::SourceFiles;
use toolwright_model::{Diagnostic, DiagnosticCode, Limits, Location};

const MOST_FOR_ONE_REFERENCE: usize = 10;

#[derive(Default)]
pub(super) struct Withheld {
    /// By the name of a file or a folder.
    causes: BTreeMap<String, Cause>,
    /// The file that each reference is to.
    references: BTreeMap<Location, String>,
}

#[derive(Clone, Copy)]
pub(super) enum Cause {
    Private,
    LinkInSkill,
    LinkOut,
}

impl Withheld {
    pub(super) fn add(&mut self, name: String, cause: Cause) {
        self.causes.insert(name, cause);
    }

    pub(super) fn spoils(&self, file: &str) -> bool {
        self.obstacles(file).next().is_some()
    }

    pub(super) fn find_references(&mut self, files: &SourceFiles, limits: &Limits) {
        if !self.causes.is_empty() {
            let resources =
                toolwright_compile::unlinked_workflow(&toolwright_compile::normalize(files), limits).resources;
            self.references = resources.into_iter().map(|resource| (resource.location, resource.file)).collect();
        }
    }

    pub(super) fn explain(&self, found: Diagnostic) -> Vec<Diagnostic> {
        let file = self.references.get(&found.location).filter(|_| found.code == DiagnosticCode::SourceReadFailed);
        let obstacles = file.into_iter().flat_map(|file| self.obstacles(file)).take(MOST_FOR_ONE_REFERENCE);
        let refusals: Vec<_> = obstacles.map(|(name, cause)| cause.refusal(name, found.location.clone())).collect();
        if refusals.is_empty() { vec![found] } else { refusals }
    }

    /// What is withheld on the way to a file or, if that makes a Skill, anywhere in its folder.
    fn obstacles<'a>(&'a self, file: &'a str) -> impl Iterator<Item = (&'a String, &'a Cause)> {
        let folder =
            file.strip_suffix(SKILL_FILE).filter(|folder| folder.starts_with("skills/") && folder.ends_with('/'));
        let inside = folder.into_iter().flat_map(|folder| {
            self.causes.range(folder.to_owned()..).take_while(move |(name, _)| name.starts_with(folder))
        });
        let parents = file.match_indices('/').map(|(end, _)| &file[..end]);
        let on_the_way = parents.chain(folder.is_none().then_some(file));
        on_the_way.filter_map(|name| self.causes.get_key_value(name)).chain(inside)
    }
}

impl Cause {
    /// `location` is never in the file itself, whose lines a snippet would show.
    pub(super) fn refusal(self, name: &str, location: Location) -> Diagnostic {
        let (message, hint) = match self {
            Self::Private => (format!("this Skill has the private environment file `{name}`"), PRIVATE_FILE_HINT),
            Self::LinkInSkill => (format!("this Skill has the symbolic link `{name}`"), "put a copy in its place"),
            Self::LinkOut => (
                format!("`{name}` is a symbolic link that does not lead to one of the package's sources"),
                "put a copy in its place",
            ),
        };
        Diagnostic::error(DiagnosticCode::InvalidReference, location, message).with_hint(hint)
    }
}
