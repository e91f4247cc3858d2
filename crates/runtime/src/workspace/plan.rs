//! What loading would come to. It goes through the entries as a load does, on a copy of the index, and stores nothing.

use std::sync::Arc;

use toolwright_model::bundle::EntryKind;
use toolwright_model::diagnostic::Diagnosed;
use toolwright_model::{Diagnostic, Result, Revision};

use super::{Agenda, EntryFiles, LoadOutcome, LoadedEntry, LoadedWorkspace, Loader, loading_order};
use crate::cases::Rehearsal;
use crate::catalog::{Compiled, Provenance, check_kind, source_hash};
use crate::release::{Preview, Promotion, RevisionDiff, diff_to_files};

impl Loader<'_> {
    pub(crate) async fn plan(&self) -> Result<LoadedWorkspace> {
        let (runtime, scope) = (self.runtime, &self.caller.scope);
        let (live, built) = (runtime.catalog.live(scope).await?, self.built().await?);
        let mut preview = Preview::new(Rehearsal::new(runtime, scope), &live);
        let summaries = built.iter().map(|built| built.output.as_ref().map(|compiled| &compiled.summary));
        let scripts = summaries.map(|summary| summary.filter(|summary| summary.kind() == EntryKind::Script).cloned());
        let order = loading_order(self.entries, Vec::from_iter(scripts), runtime.config.limits).await?;
        let mut agenda = Agenda::new(self.entries, order);
        while let Some((position, files)) = agenda.next() {
            let Diagnosed { output, diagnostics } = &built[position];
            let (outcome, diff) = match output.as_ref().filter(|_| !diagnostics.iter().any(Diagnostic::is_error)) {
                Some(compiled) => self.plan_entry(files, compiled, &mut preview).await?,
                None => (LoadOutcome::Invalid, None),
            };
            let (id, diagnostics) = (files.id.clone(), diagnostics.clone());
            agenda.note(position, LoadedEntry { id, kind: files.kind, outcome, diagnostics, diff });
        }
        let entries = agenda.results();
        Ok(LoadedWorkspace { pruned: self.unwanted(&entries, &preview.live), entries })
    }

    async fn plan_entry(
        &self,
        files: &EntryFiles,
        compiled: &Arc<Compiled>,
        preview: &mut Preview<'_>,
    ) -> Result<(LoadOutcome, Option<RevisionDiff>)> {
        let (runtime, scope, id) = (self.runtime, &self.caller.scope, &files.id);
        let entry = runtime.store.entry(scope, id).await?;
        if let Err(error) = check_kind(entry.as_ref(), files.kind) {
            return Ok((LoadOutcome::Failed { error }, None));
        }
        let hash = source_hash(&files.source_files, Provenance::of(&compiled.summary));
        let known = runtime.store.revision_with(scope, id, &hash).await?;
        let next = Revision(entry.as_ref().map_or(0, |entry| entry.revision_count) + 1);
        let revision = known.as_ref().map_or(next, |known| known.revision);
        let live_revision = entry.as_ref().and_then(|entry| entry.live_revision);
        if live_revision == Some(revision) {
            return Ok((LoadOutcome::Unchanged { revision, live_revision }, None));
        }

        let diff =
            diff_to_files(runtime, scope, entry.as_ref(), revision, &files.source_files, &compiled.summary).await?;
        if let Some(entry) = &entry
            && let Some(drift) = self.drift(entry, files).await?
        {
            return Ok((LoadOutcome::Promotion(Promotion::with_reasons(vec![drift], revision)), Some(diff)));
        }
        let displaces_holder = self.displaces_holder(&preview.live, id, &compiled.summary).await?;
        Ok((LoadOutcome::Promotion(preview.promote(compiled, (revision, known), displaces_holder).await?), Some(diff)))
    }
}
