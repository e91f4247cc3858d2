//! The folder given as `--project`: its files, and commands that run in it.

mod commands;
mod files;
mod paths;
mod request;
mod snapshot;
#[cfg(test)]
mod tests;
mod tree;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;
use tokio::sync::{Mutex, Semaphore};
use tokio_util::sync::CancellationToken;
use toolwright_model::{ContentHash, Error, Limit, Limits, Result, json};

pub(crate) use self::request::ProjectRequest;
use self::tree::Tree;
use crate::config::Config;

const MIB: usize = 1024 * 1024;
const MOST_COMMANDS_AT_ONCE: usize = 16;
const MOST_FILE_OPERATIONS_AT_ONCE: usize = 8;

pub(crate) struct Project {
    /// Opened anew for each operation, so that files and commands see the same folder even if it has been replaced.
    root: Arc<Path>,
    /// Toolwright's own data and configuration, which may lie inside the project.
    own_paths: Arc<[PathBuf]>,
    /// What a file is called until it is whole. In one process it never varies, so a write clears up after one that a crash cut short.
    draft_name: Arc<Mutex<String>>,
    hidden_variables: Vec<String>,
    limits: Limits,
    commands: Semaphore,
    file_operations: Arc<Semaphore>,
}

impl Project {
    /// None if `config` names no project.
    pub(crate) fn new(config: &Config, data_folder: &Path, mut hidden_variables: Vec<String>) -> Option<Self> {
        let variables = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        hidden_variables.extend(variables.filter(|name| name.starts_with("TOOLWRIGHT_")));
        // The owners of two data folders may share a project.
        let data_folder = data_folder.canonicalize().unwrap_or_else(|_| data_folder.into());
        let owner = match config.cluster {
            // Nodes may all have the same path.
            Some(_) => crate::fresh::seed(),
            None => ContentHash::of(data_folder.as_os_str().as_encoded_bytes()),
        };
        Some(Self {
            root: config.project.as_deref()?.into(),
            own_paths: config.own_files.iter().cloned().chain([data_folder]).collect(),
            draft_name: Arc::new(Mutex::new(format!("{}{}", paths::DRAFT_PREFIX, &owner.as_str()[..16]))),
            hidden_variables,
            limits: config.limits,
            commands: Semaphore::new(MOST_COMMANDS_AT_ONCE),
            file_operations: Arc::new(Semaphore::new(MOST_FILE_OPERATIONS_AT_ONCE)),
        })
    }

    /// Dropping the future kills a command's whole process group. `is_repeat`: a crash may have cut an earlier try short.
    pub(crate) async fn perform(&self, request: ProjectRequest, is_repeat: bool) -> Result<Value> {
        let result = match request {
            ProjectRequest::Snapshot => {
                let abandoned = CancellationToken::new();
                let _guard = abandoned.clone().drop_guard();
                self.on_disk(move |tree| snapshot::take(tree, &abandoned)).await?.into_iter().collect()
            }
            ProjectRequest::Read { path } => self.on_disk(move |tree| files::read(tree, &path)).await?.into(),
            ProjectRequest::Write { path, content } => {
                let draft_name = Arc::clone(&self.draft_name).lock_owned().await;
                self.on_disk(move |tree| files::write(tree, &path, &content, &draft_name)).await?.into()
            }
            ProjectRequest::Remove { path } => {
                self.on_disk(move |tree| files::remove(tree, &path, is_repeat)).await?.into()
            }
            ProjectRequest::Run { command, args, cwd, timeout } => {
                let _turn = self.commands.acquire().await.map_err(Error::internal)?;
                let directory = self.root.join(cwd.as_str());
                self.on_disk(move |tree| tree.folder(&cwd).map(drop)).await?;
                let mut prepared = crate::supervision::command(&command, &directory, &self.hidden_variables);
                commands::run(prepared.args(args), &command, timeout, self.limits.get(Limit::ValueMb)).await?
            }
        };
        self.limits.check(Limit::ValueMb, json::encoded_length(&result), "the project's reply, as JSON,")?;
        Ok(result)
    }

    async fn on_disk<T: Send + 'static>(&self, work: impl FnOnce(&Tree) -> Result<T> + Send + 'static) -> Result<T> {
        let turn = Arc::clone(&self.file_operations).acquire_owned().await.map_err(Error::internal)?;
        let (root, own_paths) = (Arc::clone(&self.root), Arc::clone(&self.own_paths));
        let done = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            work(&Tree::open(&root, &own_paths)?)
        });
        done.await.map_err(Error::internal)?
    }
}
