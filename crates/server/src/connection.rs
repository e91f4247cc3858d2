//! A process's way to the operations. On a data folder it is the owner if it can be and the owner's client if not,
//! and it changes from one to the other when the owner goes away.

use std::sync::Arc;
use std::time::Duration;

use futures::stream::{self, BoxStream, StreamExt};
use serde_json::Value;
use tokio::sync::{Mutex, mpsc};
use tokio::time::{Instant, sleep};
use toolwright_model::identity::{Role, Source};
use toolwright_model::{Error, ErrorCode, Result, RunId, Scope, TraceParent};
use toolwright_runtime::operations::{self, Nature, Operation, ToolList};
use toolwright_runtime::{RunEvent, RunEventKind};

use crate::client::{Client, Failure};
use crate::folder::{Announcement, DataFolder, Tenure, Witness};
use crate::gateway::{Gateway, Local, send_as_json};
use crate::owner::{Owner, Settings};

/// How long to wait for an owner that is starting or stopping, and how often to look.
const PATIENCE: Duration = Duration::from_secs(90);
const PAUSE: Duration = Duration::from_millis(15);

/// How long to leave a stream of events that has broken, before asking for the rest.
const RECONNECTION: Duration = Duration::from_millis(200);

pub enum Destination {
    Folder(DataFolder, Box<Settings>),
    Server { url: String, token: String },
}

/// How a process presents itself. It can only narrow what its token allows.
#[derive(Clone, Debug)]
pub struct Identity {
    /// By default, the token's own.
    pub scope: Option<Scope>,
    pub role: Role,
    pub source: Source,
    pub trace_parent: Option<TraceParent>,
}

/// Clones share their link.
#[derive(Clone)]
pub struct Connection {
    destination: Arc<Destination>,
    link: Arc<Mutex<Arc<Link>>>,
    identity: Identity,
}

enum Link {
    Owner(Owner),
    /// With a witness, if the server is a data folder's owner.
    Client(Client, Option<Witness>),
}

impl Connection {
    /// If this makes the process the owner, others find it only after [`Self::open_for_business`].
    pub async fn open(destination: Destination, identity: Identity) -> Result<Self> {
        let link = Arc::new(establish(&destination).await?);
        Ok(Self { destination: Arc::new(destination), link: Arc::new(Mutex::new(link)), identity })
    }

    /// Gives the URL that this process serves on, if it is the owner.
    pub async fn open_for_business(&self) -> Result<Option<String>> {
        match &*self.current().await {
            Link::Owner(owner) => owner.open_for_business().map(|()| Some(owner.announcement.url.clone())),
            Link::Client(..) => Ok(None),
        }
    }

    /// Of the server, which may be this process.
    pub async fn url(&self) -> String {
        match &*self.current().await {
            Link::Owner(owner) => owner.announcement.url.clone(),
            Link::Client(client, _) => client.url(),
        }
    }

    #[must_use]
    pub fn acting_as(&self, role: Role, source: Source) -> Self {
        Self { identity: Identity { role, source, ..self.identity.clone() }, ..self.clone() }
    }

    /// Never returns. While another process owns the folder it keeps a request open there, so that this one notices
    /// at once when it has to take over.
    pub async fn stand_by(&self) {
        let mut after = None;
        while matches!(*self.current().await, Link::Client(_, Some(_))) {
            after = self.send(ToolList { after, limit: Some(0) }).await.ok().map(|listed| listed.version);
            sleep(PAUSE).await;
        }
        std::future::pending::<()>().await;
    }

    /// A run's events from its start to its end, from whichever process has it.
    ///
    /// Following neither advances a run nor takes over a folder. A request that waits for the run does both.
    pub fn follow(&self, run: RunId) -> BoxStream<'static, RunEvent> {
        let start = (self.clone(), run, None, None::<BoxStream<'static, RunEvent>>);
        let events = stream::unfold(Some(start), async |state| {
            let (connection, run, after, mut source) = state?;
            loop {
                if let Some(events) = &mut source {
                    if let Some(event) = events.next().await {
                        let goes_on = !matches!(event.kind, RunEventKind::RunEnded { .. });
                        let next = goes_on.then_some((connection, run, event.position.or(after), source));
                        return Some((event, next));
                    }
                    sleep(RECONNECTION).await;
                }
                source = Some(connection.events(&run, after).await.unwrap_or_else(|| stream::empty().boxed()));
            }
        });
        // In a task, since a reader that paused halfway through a read could hold what others need, such as a cache's slot.
        let (sender, mut receiver) = mpsc::channel(1);
        tokio::spawn(async move {
            let mut events = std::pin::pin!(events);
            let pump = async {
                while let Some(event) = events.next().await
                    && sender.send(event).await.is_ok()
                {}
            };
            tokio::select! {
                () = pump => {}
                () = sender.closed() => {}
            }
        });
        stream::poll_fn(move |context| receiver.poll_recv(context)).boxed()
    }

    /// Drains, if this process is the owner.
    pub async fn close(self) {
        if let Link::Owner(owner) = &*self.current().await {
            owner.drain().await;
        }
    }

    async fn events(&self, run: &RunId, after: Option<u64>) -> Option<BoxStream<'static, RunEvent>> {
        match &*self.current().await {
            Link::Client(client, _) => Some(client.events(&self.identity, run, after).await?.boxed()),
            Link::Owner(owner) => {
                let follower =
                    owner.runtime.follow(&self.local(owner).await.ok()?.caller, run.clone(), after).await.ok()?;
                Some(
                    stream::unfold(follower, async |mut follower| Some((follower.next().await.ok()??, follower)))
                        .boxed(),
                )
            }
        }
    }

    async fn current(&self) -> Arc<Link> {
        Arc::clone(&*self.link.lock().await)
    }

    async fn replace(&self, broken: &Arc<Link>) -> Result<()> {
        let mut link = self.link.lock().await;
        if Arc::ptr_eq(&link, broken) {
            sleep(PAUSE).await;
            *link = Arc::new(establish(&self.destination).await?);
            if let Link::Owner(owner) = &**link {
                owner.open_for_business()?;
            }
        }
        Ok(())
    }

    async fn local(&self, owner: &Owner) -> Result<Local> {
        owner.runtime.catch_up().await?;
        let Identity { scope, role, source, trace_parent } = self.identity.clone();
        let caller = owner.runtime.owner().in_scope(scope.unwrap_or_default())?;
        Ok(Local {
            runtime: Arc::clone(&owner.runtime),
            caller: caller.at_most(role).through(source).for_span(trace_parent),
        })
    }
}

impl Gateway for Connection {
    fn for_span(&self, span: TraceParent) -> Self {
        Self { identity: Identity { trace_parent: Some(span), ..self.identity.clone() }, ..self.clone() }
    }

    async fn send<O: Operation>(&self, operation: O) -> Result<O::Output> {
        match &*self.current().await {
            Link::Owner(owner) => self.local(owner).await?.send(operation).await,
            Link::Client(..) => Box::pin(send_as_json(self, operation)).await,
        }
    }

    async fn invoke(&self, operation: &str, input: Value) -> Result<Value> {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let link = self.current().await;
            let failure = match &*link {
                Link::Owner(owner) => return self.local(owner).await?.invoke(operation, input).await,
                Link::Client(client, _) => match client.invoke(&self.identity, operation, &input).await {
                    Ok(output) => return Ok(output),
                    Err(failure) => failure,
                },
            };
            let Link::Client(_, Some(witness)) = &*link else { return Err(failure.into()) };
            if matches!(failure, Failure::Answered(_)) || Instant::now() > deadline {
                return Err(failure.into());
            }
            // This waits for an owner that is leaving, so the witness knows by then how it left.
            self.replace(&link).await?;
            let is_harmless = operations::find(operation).is_some_and(|row| row.nature == Nature::Reads);
            if matches!(failure, Failure::Lost(_)) && !is_harmless && !witness.saw_all_answered() {
                return Err(failure.into());
            }
        }
    }
}

async fn establish(destination: &Destination) -> Result<Link> {
    let (folder, settings) = match destination {
        Destination::Server { url, token } => return Ok(Link::Client(Client::new(url, token.clone())?, None)),
        Destination::Folder(folder, settings) => (folder, settings),
    };
    let deadline = Instant::now() + PATIENCE;
    while Instant::now() < deadline {
        if let Some(ownership) = folder.try_to_own()? {
            return Owner::start(ownership, settings).await.map(Link::Owner);
        }
        match folder.announcement() {
            // A server waits for a short command to finish, since it has to be the owner itself. A console needs one that lasts.
            Some((owner, _))
                if matches!(settings.tenure, Tenure::Serve | Tenure::Console) && owner.tenure == Tenure::Command => {}
            Some((owner, witness)) => {
                check_compatible(folder, settings, &owner)?;
                return Ok(Link::Client(Client::new(&owner.url, owner.token)?, Some(witness)));
            }
            None => {}
        }
        sleep(PAUSE).await;
    }
    let message = format!("another process has held the data folder {} for too long", folder.path().display());
    Err(Error::new(ErrorCode::Busy, message))
}

fn check_compatible(folder: &DataFolder, settings: &Settings, owner: &Announcement) -> Result<()> {
    let Announcement { pid, url, .. } = owner;
    if settings.tenure == Tenure::Serve {
        let command = match owner.tenure {
            Tenure::Mcp => "mcp",
            Tenure::Console => "console",
            Tenure::Serve | Tenure::Command => "serve",
        };
        let message =
            format!("`toolwright {command}` (process {pid}) already serves {} at {url}", folder.path().display());
        return Err(Error::conflict(message).with_hint("stop it first, or name another folder with `--data`"));
    }
    let options = [
        ("--config", settings.config_is_required, &settings.config_file, &owner.config, "no configuration file"),
        ("--project", settings.project_is_required, &settings.config.project, &owner.project, "no project"),
    ];
    for (option, is_required, ours, theirs, nothing) in options {
        if is_required && ours != theirs {
            let theirs = theirs.as_ref().map_or(nothing.into(), |path| path.display().to_string());
            let message =
                format!("`{option}` differs from that of the data folder's owner (process {pid}), which uses {theirs}");
            return Err(Error::conflict(message).with_hint(format!("leave `{option}` out, or stop that process first")));
        }
    }
    Ok(())
}
