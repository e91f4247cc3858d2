//! What the global options and the workspace add up to: the settings, and the way to the operations.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use toolwright_model::identity::{Role, Source};
use toolwright_model::{Diagnostic, Error, ErrorCode};
use toolwright_runtime::{Config, ConnectorsFile};
use toolwright_server::{Connection, DataFolder, Destination, Identity, Settings, Tenure};

use crate::arguments::Global;
use crate::exit::{Failure, Outcome};
use crate::output::Output;
use crate::workspace::{self, CONFIG_FILE, CONNECTORS_FILE, DATA_FOLDER, Selection};

pub(crate) struct Context<'a> {
    global: &'a Global,
    pub output: Output,
    pub config: Config,
    /// About `connectors.json`. A broken connector does not stop the others.
    diagnostics: Vec<Diagnostic>,
    config_file: Option<PathBuf>,
    data: PathBuf,
}

impl<'a> Context<'a> {
    /// For the workspace that the current folder is in.
    pub(crate) fn here(global: &'a Global) -> Outcome<Self> {
        Self::at(global, &workspace::root_around(Path::new(".")))
    }

    /// For the workspace that `path` is or belongs to, with the entries that `path` selects.
    pub(crate) fn with_files(global: &'a Global, path: &Path) -> Outcome<(Self, Selection)> {
        let located = workspace::locate(path)?;
        let context = Self::at(global, &located.root)?;
        let mut selection = located.read(&context.config.limits, &context.data);
        selection.diagnostics.extend_from_slice(&context.diagnostics);
        Ok((context, selection))
    }

    fn at(global: &'a Global, root: &Path) -> Outcome<Self> {
        let file =
            global.config.clone().or(Some(workspace::tidy(&root.join(CONFIG_FILE))).filter(|file| file.exists()));
        let mut config = file.as_deref().map(read_config).transpose()?.unwrap_or_default();
        let connectors = workspace::tidy(&root.join(CONNECTORS_FILE));
        let (connectors, diagnostics) =
            if connectors.exists() { read_connectors(&connectors, root) } else { Default::default() };
        config.connectors = connectors;
        Ok(Self {
            global,
            output: Output { json: global.json },
            config,
            diagnostics,
            config_file: file.and_then(|file| file.canonicalize().ok()),
            data: global.data.clone().unwrap_or_else(|| root.join(DATA_FOLDER)),
        })
    }

    /// Does a short command's work as an operator, and drains afterwards whatever came of it.
    pub(crate) async fn connected<T>(&self, work: impl AsyncFnOnce(&Connection) -> Outcome<T>) -> Outcome<T> {
        self.connected_as(Tenure::Command, None, async |connection| {
            connection.open_for_business().await?;
            work(connection).await
        })
        .await
    }

    pub(crate) async fn connected_as<T>(
        &self,
        tenure: Tenure,
        listen: Option<SocketAddr>,
        work: impl AsyncFnOnce(&Connection) -> Outcome<T>,
    ) -> Outcome<T> {
        let identity = Identity { scope: self.global.scope.clone(), role: Role::Operator, source: Source::Cli };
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
            let settings =
                Settings { tenure, listen, config, config_file, config_is_required: self.global.config.is_some() };
            return Ok(Destination::Folder(DataFolder::new(self.data.clone()), settings.into()));
        };
        if tenure == Tenure::Serve {
            return Err(Failure::usage("`serve` cannot use another server", "leave `--server` out"));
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

fn read_connectors(file: &Path, root: &Path) -> (ConnectorsFile, Vec<Diagnostic>) {
    let root = std::path::absolute(root).unwrap_or_else(|_| root.into());
    match workspace::read_text(file) {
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
    let text = workspace::read_text(file).map_err(invalid)?;
    Config::parse(&file.display().to_string(), workspace::without_bom(&text)).map_err(invalid)
}
