//! What the global options and the workspace add up to: the settings, and the way to the operations.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use toolwright_model::identity::{Role, Source};
use toolwright_model::{Diagnostic, Error, ErrorCode};
use toolwright_runtime::operations::Operation;
use toolwright_runtime::{Config, ConnectorsFile};
use toolwright_server::{Connection, DataFolder, Destination, Gateway, Identity, Settings, Tenure};

use crate::arguments::Global;
use crate::exit::{Exit, Failure, Outcome};
use crate::output::waits::Invocation;
use crate::output::{Output, quoted};
use crate::workspace::{self, CONFIG_FILE, CONNECTORS_FILE, DATA_FOLDER, Located, Selection};

pub(crate) struct Context<'a> {
    global: &'a Global,
    pub output: Output,
    pub config: Config,
    /// About `connectors.json`. A broken connector does not stop the others.
    pub diagnostics: Vec<Diagnostic>,
    pub root: PathBuf,
    config_file: Option<PathBuf>,
    data: PathBuf,
    /// An empty folder that stands in for a data folder that does not exist.
    stand_in: Option<TempDir>,
}

impl<'a> Context<'a> {
    /// For the workspace that the current folder is in.
    pub(crate) fn here(global: &'a Global) -> Outcome<Self> {
        Self::at(global, &workspace::root_around(Path::new(".")))
    }

    /// As [`Self::here`], for a command that can put nothing in an empty data folder, and so should not make one.
    pub(crate) fn leaving_no_trace(global: &'a Global) -> Outcome<Self> {
        let mut context = Self::here(global)?;
        context.leave_no_trace().map(|()| context)
    }

    pub(crate) fn leave_no_trace(&mut self) -> Outcome<()> {
        if self.global.server.is_none() && matches!(self.data.try_exists(), Ok(false)) {
            self.stand_in = Some(TempDir::new().map_err(Error::internal)?);
        }
        Ok(())
    }

    /// For a command that only carries runs on. They need the project that they began with, named again or not.
    pub(crate) fn for_stored_runs(global: &'a Global) -> Outcome<Self> {
        Self::leaving_no_trace(global).map(Self::with_stored_project)
    }

    pub(crate) fn with_stored_project(mut self) -> Self {
        if self.config.project.is_none() && self.config.cluster.as_ref().is_none_or(|cluster| cluster.shared_project) {
            self.config.project = DataFolder::new(self.data.clone()).sole_project();
        }
        self
    }

    /// For the workspace that `path` is or belongs to, with the entries that `path` selects.
    pub(crate) fn with_files(global: &'a Global, path: &Path) -> Outcome<(Self, Selection)> {
        let located = workspace::locate(path)?;
        let context = Self::at(global, &located.root)?;
        let mut selection = context.read(&located);
        selection.diagnostics.extend_from_slice(&context.diagnostics);
        Ok((context, selection))
    }

    pub(crate) fn read(&self, located: &Located) -> Selection {
        located.read(&self.config.limits, &self.data)
    }

    pub(crate) fn add_fellow_scripts(&self, selection: &mut Selection) {
        selection.add_fellow_scripts(&self.root, &self.config.limits, &self.data);
    }

    pub(crate) fn at(global: &'a Global, root: &Path) -> Outcome<Self> {
        let file = global
            .config
            .clone()
            .or(Some(workspace::tidy(&root.join(CONFIG_FILE))).filter(|file| file.symlink_metadata().is_ok()));
        let mut config = file.as_deref().map(read_config).transpose()?.unwrap_or_default();
        let connectors = workspace::tidy(&root.join(CONNECTORS_FILE));
        let (connectors, diagnostics) =
            if connectors.symlink_metadata().is_ok() { read_connectors(&connectors, root) } else { Default::default() };
        config.connectors = connectors;
        let beside_config = file.iter().flat_map(|file| [file.clone(), file.with_file_name(CONNECTORS_FILE)]);
        let own_files = [CONFIG_FILE, CONNECTORS_FILE].map(|name| root.join(name)).into_iter().chain(beside_config);
        config.own_files = own_files.filter_map(|file| std::path::absolute(file).ok()).collect();
        let data = global.data.clone().unwrap_or_else(|| root.join(DATA_FOLDER));
        config.project = global.project.as_deref().map(|project| find_project(project, &data)).transpose()?;
        Ok(Self {
            global,
            output: Output { json: global.json },
            config,
            diagnostics,
            root: root.into(),
            stand_in: None,
            config_file: file.and_then(|file| file.canonicalize().ok()),
            data,
        })
    }

    /// What a command that takes no path needs, in this shell, to reach the same runs under the same settings.
    pub(crate) fn invocation(&self) -> Invocation {
        let Global { data, config, project, scope, server, .. } = self.global;
        let absolute = |path: &Path| std::path::absolute(path).unwrap_or_else(|_| path.into()).display().to_string();
        let is_elsewhere = workspace::root_around(Path::new(".")).canonicalize().ok() != self.root.canonicalize().ok();
        let has_own_settings = [CONFIG_FILE, CONNECTORS_FILE].iter().any(|file| self.root.join(file).exists());
        let must_move = is_elsewhere && server.is_none() && (data.is_none() || has_own_settings);
        let options = [
            ("--server", server.clone()),
            ("--data", data.as_deref().map(absolute)),
            ("--config", config.as_deref().map(absolute)),
            ("--project", project.as_deref().map(absolute)),
            ("--scope", scope.as_ref().map(ToString::to_string)),
        ];
        let options = options.into_iter().filter_map(|(name, value)| Some(format!(" {name} {}", quoted(&value?))));
        let change_of_folder = must_move.then(|| format!("cd {} && ", quoted(&absolute(&self.root))));
        Invocation { change_of_folder: change_of_folder.unwrap_or_default(), options: options.collect() }
    }

    /// For a command that works on the folder's files, which no operation can reach.
    pub(crate) fn data_folder(&self) -> Outcome<DataFolder> {
        match self.global.server {
            Some(_) => {
                Err(Failure::usage("this command works on a data folder", "run it on the server, without `--server`"))
            }
            None => Ok(DataFolder::new(self.data.clone())),
        }
    }

    /// Only with a token of its own can a command be one of a confirmation's `approvers`.
    pub(crate) fn has_token(&self) -> bool {
        self.global.server.is_some()
    }

    /// Does a short command's work as an operator, and drains afterwards whatever came of it.
    pub(crate) async fn connected<T>(&self, work: impl AsyncFnOnce(&Connection) -> Outcome<T>) -> Outcome<T> {
        self.connected_as(Tenure::Command, None, async |connection| {
            connection.open_for_business().await?;
            work(connection).await
        })
        .await
    }

    /// The whole of a command that is one operation.
    pub(crate) async fn show<O: Operation>(
        &self,
        request: O,
        for_people: impl FnOnce(&O::Output) -> String,
    ) -> Outcome {
        let result = self.connected(async |connection| Ok(connection.send(request).await?)).await?;
        self.output.result(&result, || for_people(&result));
        Ok(Exit::Done)
    }

    pub(crate) async fn connected_as<T>(
        &self,
        tenure: Tenure,
        listen: Option<SocketAddr>,
        work: impl AsyncFnOnce(&Connection) -> Outcome<T>,
    ) -> Outcome<T> {
        let trace_parent = std::env::var("TRACEPARENT").ok().and_then(|span| span.parse().ok());
        let identity =
            Identity { scope: self.global.scope.clone(), role: Role::Operator, source: Source::Cli, trace_parent };
        let connection = Connection::open(self.destination(tenure, listen)?, identity).await.map_err(|error| {
            if matches!(error.code, ErrorCode::Conflict | ErrorCode::InvalidRequest) {
                Failure::Usage(error)
            } else {
                error.into()
            }
        })?;
        let result = work(&connection).await;
        connection.close().await;
        result
    }

    fn destination(&self, tenure: Tenure, listen: Option<SocketAddr>) -> Outcome<Destination> {
        let Some(url) = self.global.server.clone() else {
            let (config, config_file) = (self.config.clone(), self.config_file.clone());
            let settings = Settings {
                tenure,
                listen,
                config,
                config_file,
                config_is_required: self.global.config.is_some(),
                project_is_required: self.global.project.is_some(),
            };
            let folder = self.stand_in.as_ref().map_or(self.data.as_path(), TempDir::path);
            return Ok(Destination::Folder(DataFolder::new(folder.into()), settings.into()));
        };
        if tenure == Tenure::Serve {
            return Err(Failure::usage("`serve` cannot use another server", "leave `--server` out"));
        }
        if self.global.project.is_some() {
            return Err(Failure::usage(
                "another server has its own project",
                "give `--project` to its `serve` instead",
            ));
        }
        let token = std::env::var("TOOLWRIGHT_TOKEN").map_err(|_| {
            Failure::usage(
                "`--server` needs a token in TOOLWRIGHT_TOKEN",
                "`toolwright token create` makes one, on the server",
            )
        })?;
        Ok(Destination::Server { url, token: token.trim().into() })
    }
}

fn find_project(given: &Path, data: &Path) -> Outcome<PathBuf> {
    let unusable = |why: &dyn std::fmt::Display| {
        let message = format!("cannot use {} as the project: {why}", given.display());
        Failure::usage(message, "`--project` names a folder that exists")
    };
    let project = given.canonicalize().map_err(|cause| unusable(&cause))?;
    if !project.is_dir() {
        return Err(unusable(&"it is not a folder"));
    }
    if data.canonicalize().is_ok_and(|data| project.starts_with(data)) {
        let message = format!("the project {} is part of the data folder", given.display());
        return Err(Failure::usage(message, "name another folder with `--project` or `--data`"));
    }
    Ok(project)
}

fn read_connectors(file: &Path, root: &Path) -> (ConnectorsFile, Vec<Diagnostic>) {
    let root = std::path::absolute(root).unwrap_or_else(|_| root.into());
    match workspace::read_settings(file) {
        Ok(text) => ConnectorsFile::parse(&file.display().to_string(), &text, &root, &|name| std::env::var(name).ok()),
        Err(unreadable) => (ConnectorsFile::default(), vec![*unreadable]),
    }
}

fn read_config(file: &Path) -> Outcome<Config> {
    let invalid = |diagnostic: Box<Diagnostic>| {
        let mut error = Error::new(ErrorCode::InvalidDefinition, format!("{} is not valid", file.display()));
        error.details.diagnostics.push(*diagnostic);
        Failure::Usage(error)
    };
    let text = workspace::read_settings(file).map_err(invalid)?;
    Config::parse(&file.display().to_string(), workspace::without_bom(&text)).map_err(invalid)
}
