//! Keeps the catalog up with a workspace's files, as they are saved.

use std::collections::{HashMap, HashSet};
use std::convert::Infallible;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use notify::event::{AccessKind, AccessMode};
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher as _};
use tokio::sync::Notify;
use tokio::time::timeout;
use toolwright_model::{Diagnostic, Error, ErrorCode, Result};
use toolwright_runtime::{EntryFiles, LoadMode};
use toolwright_server::Connection;

use super::load::load;
use crate::context::Context;
use crate::exit::Exit;
use crate::output::{BAD, CAUTION, progress};
use crate::workspace::{CONFIG_FILE, CONNECTORS_FILE, Located, Selection, is_hidden};

/// An editor saves in several steps, and git checks out many files. They are read once they have been still this long.
const STILLNESS: Duration = Duration::from_millis(50);
/// Or after this many more changes, so that a log in the same folder does not keep them waiting.
const MOST_WAITS: usize = 8;

pub(super) struct Watch {
    located: Located,
    watcher: RecommendedWatcher,
    changed: Arc<Notify>,
    /// Each entry's files, or why they could not be read, as they were last seen.
    entries: HashMap<PathBuf, Result<EntryFiles, Box<Diagnostic>>>,
    diagnostics: Vec<Diagnostic>,
    settings: [Option<Vec<u8>>; 2],
    /// A change to another entry may be what lets these through.
    refused: HashSet<PathBuf>,
}

impl Watch {
    pub(super) fn new(located: Located) -> Result<Self> {
        let changed = Arc::new(Notify::new());
        let bell = Arc::clone(&changed);
        // After an error some events may have been lost.
        let on_event = move |event: notify::Result<Event>| {
            if event.as_ref().ok().is_none_or(may_be_a_change) {
                bell.notify_one();
            }
        };
        let (watcher, settings) =
            (notify::recommended_watcher(on_event).map_err(cannot_watch)?, settings(&located.root));
        let (entries, diagnostics, refused) = Default::default();
        Ok(Self { located, watcher, changed, entries, diagnostics, settings, refused })
    }

    /// Loads the entries that differ from when this was last called.
    pub(super) async fn load(&mut self, context: &Context<'_>, connection: &Connection, mode: LoadMode) -> Result<()> {
        // First, so that a change while they are being read is not missed.
        self.watch_folders();
        let selection = self.changes(context.read(&self.located));
        if selection.entries.is_empty() && selection.diagnostics.is_empty() {
            return Ok(());
        }
        self.refused.extend(selection.entries.iter().map(|entry| entry.path.clone()));
        for loaded in load(context, connection, &selection, mode).await? {
            if loaded.exit() != Exit::Failed {
                self.refused.remove(&loaded.entry.path);
            }
        }
        Ok(())
    }

    pub(super) async fn keep_up(mut self, context: &Context<'_>, connection: &Connection) -> Infallible {
        loop {
            self.changed.notified().await;
            for _ in 0..MOST_WAITS {
                if timeout(STILLNESS, self.changed.notified()).await.is_err() {
                    break;
                }
            }
            if let Err(error) = self.load(context, connection, LoadMode::Unattended).await {
                progress(BAD, "Failed", format!("to load the saved files: {error}"));
            }
            let now = settings(&self.located.root);
            if std::mem::replace(&mut self.settings, now) != self.settings {
                progress(CAUTION, "Keeping", format!("the old {CONFIG_FILE} and {CONNECTORS_FILE} until a restart"));
            }
        }
    }

    /// One by one, since a whole tree would take in `node_modules` and `.git`. A folder may have been replaced since it
    /// was last watched, so each is watched again.
    fn watch_folders(&mut self) {
        let mut watch =
            |folder: &Path| self.watcher.watch(folder, RecursiveMode::NonRecursive).err().filter(|_| folder.exists());
        if let Some(cause) = self.located.folders().filter_map(|folder| watch(&folder)).last() {
            progress(CAUTION, "Missing", format!("some changes: {}", cannot_watch(cause)));
        }
    }

    fn changes(&mut self, mut selection: Selection) -> Selection {
        let now = selection.entries.iter().map(|entry| (entry.path.clone(), entry.files.clone())).collect();
        let before = std::mem::replace(&mut self.entries, now);
        for gone in before.keys().filter(|path| !self.entries.contains_key(*path)) {
            progress(CAUTION, "Keeping", format!("what {} made live: `push --prune` retires it", gone.display()));
        }
        let is_changed = |path: &PathBuf| before.get(path) != self.entries.get(path);
        let has_any = self.entries.keys().any(is_changed);
        selection.entries.retain(|entry| is_changed(&entry.path) || has_any && self.refused.contains(&entry.path));
        let known = std::mem::replace(&mut self.diagnostics, selection.diagnostics.clone());
        selection.diagnostics.retain(|diagnostic| !known.contains(diagnostic));
        selection
    }
}

/// Reading a file is an event too.
fn may_be_a_change(event: &Event) -> bool {
    let is_read = matches!(event.kind, EventKind::Access(kind) if kind != AccessKind::Close(AccessMode::Write));
    event.need_rescan() || !is_read && event.paths.iter().any(|path| !path.file_name().is_some_and(is_hidden))
}

fn settings(root: &Path) -> [Option<Vec<u8>>; 2] {
    [CONFIG_FILE, CONNECTORS_FILE].map(|file| std::fs::read(root.join(file)).ok())
}

fn cannot_watch(cause: notify::Error) -> Error {
    Error::new(ErrorCode::Unavailable, format!("cannot watch the files: {cause}"))
}
