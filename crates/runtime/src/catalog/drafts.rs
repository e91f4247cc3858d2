//! Compiling files into a stored revision. Callers notice nothing until it is promoted.

use std::sync::Arc;

use toolwright_model::bundle::{EntryKind, SourceFiles};
use toolwright_model::diagnostic::Diagnosed;
use toolwright_model::effect::Pin;
use toolwright_model::{EntryId, Error, ErrorCode, Result, Revision};
use toolwright_store::{AuditAction, Commit, EntryRow, NewRevision};

use super::{Built, Compiled, Provenance, source_hash};
use crate::quotas::{Quota, Slot};
use crate::{Caller, Runtime, fresh};

pub(crate) type Drafted = Diagnosed<Arc<Compiled>>;

impl Runtime {
    /// Changed files make the next revision. Files that were compiled before give the revision that they gave then.
    pub(crate) async fn draft(
        &self,
        caller: &Caller,
        kind: EntryKind,
        id: &EntryId,
        files: &SourceFiles,
        provenance: Provenance,
    ) -> Result<Drafted> {
        if kind == EntryKind::Script {
            id.check_for_script()?;
        }
        let (scope, live) = (&caller.scope, self.catalog.live(&caller.scope).await?);
        // Refused before it is built, so that a loop of compiles costs nothing once it is over its quota.
        self.quotas.check_authors_cpu(caller).await?;
        if let Err(error) = self.quotas.check_rate(scope, Quota::RevisionsPerHour).await {
            self.store.revision_with(scope, id, &source_hash(files, provenance)).await?.ok_or(error)?;
        }
        let Diagnosed { output, diagnostics } =
            self.builder.build(scope, kind, files, provenance, || live.tool_names()).await?;
        let Some(built) = output else {
            return Ok(Diagnosed { output: None, diagnostics });
        };
        // Of compiles that race for a revision number one always wins, so the others get there in turn.
        let mut is_counted = false;
        let pin = loop {
            let (pin, commit, _slot) = self.plan_draft(caller, id, files, &built, &mut is_counted).await?;
            match self.store.commit(commit).await {
                Err(error) if error.code == ErrorCode::Conflict => {}
                result => break result.map(|()| pin)?,
            }
        };
        live.note_concerns(&built.summary);
        Ok(Diagnosed { output: Some(self.catalog.load(scope, &pin).await?), diagnostics })
    }

    async fn plan_draft(
        &self,
        caller: &Caller,
        id: &EntryId,
        files: &SourceFiles,
        built: &Built,
        is_counted: &mut bool,
    ) -> Result<(Pin, Commit, Option<Slot>)> {
        let (scope, kind, hash) =
            (&caller.scope, built.summary.kind(), source_hash(files, Provenance::of(&built.summary)));
        let entry = self.store.entry(scope, id).await?;
        check_kind(entry.as_ref(), kind)?;
        // An entry keeps the spelling that it was first given.
        let id = entry.as_ref().map_or(id, |entry| &entry.id);
        let (mut commit, mut slot) = (Commit::default(), None);
        let revision = if let Some(known) = self.store.revision_with(scope, id, &hash).await? {
            if entry.as_ref().is_none_or(|entry| entry.latest_revision != known.revision) {
                commit.set_latest_revision(scope, id, known.revision);
            }
            known.revision
        } else {
            if kind == EntryKind::Script && entry.as_ref().is_none_or(|entry| entry.retired_at.is_some()) {
                slot = Some(self.quotas.admit_script(scope).await?);
            }
            if !std::mem::replace(is_counted, true) {
                self.quotas.count(scope, Quota::RevisionsPerHour).await?;
            }
            let revision = Revision(entry.as_ref().map_or(0, |entry| entry.revision_count) + 1);
            let new = NewRevision {
                id,
                revision,
                source_hash: &hash,
                sources: files,
                summary: &built.summary,
                bundle: &built.bundle,
                created_at: fresh::now(),
                created_by: &caller.name(),
            };
            commit.add_revision(scope, &new);
            commit.audit(scope, Some(id), &caller.audit(AuditAction::Compile, Some(revision), None));
            revision
        };
        Ok((Pin { entry: id.clone(), revision }, commit, slot))
    }
}

pub(crate) fn check_kind(entry: Option<&EntryRow>, kind: EntryKind) -> Result<()> {
    let Some(other) = entry.filter(|entry| entry.kind != kind) else { return Ok(()) };
    Err(Error::conflict(format!("`{}` is already the id of a {}", other.id, other.kind))
        .with_hint("scripts and workflows share their ids, so choose another"))
}
