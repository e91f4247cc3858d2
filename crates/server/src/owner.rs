//! The process that owns a data folder: it runs the runtime, and serves it to every other process.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use axum::serve::ListenerExt;
use tokio::net::TcpListener;
use tokio::time::timeout;
use tokio_util::task::TaskTracker;
use toolwright_model::{Error, ErrorCode, Result};
use toolwright_runtime::{Config, Runtime};

use crate::folder::{Announcement, Ownership, Tenure};
use crate::http;

/// How long a closing owner lets requests wait for their runs, before it stores the runs and answers with where they are.
const GRACE: Duration = Duration::from_secs(2);

/// What a process needs in order to become the owner.
#[derive(Clone, Debug)]
pub struct Settings {
    pub tenure: Tenure,
    /// By default, a free port on loopback.
    pub listen: Option<SocketAddr>,
    pub config: Config,
    /// The absolute path of the file that `config` came from, if there is one.
    pub config_file: Option<PathBuf>,
    /// Whether the user named that file. It is then an error for another owner to be using a different one.
    pub config_is_required: bool,
    /// Likewise for the project in `config`, which may instead be one that the data folder remembers.
    pub project_is_required: bool,
}

pub(crate) struct Owner {
    pub runtime: Arc<Runtime>,
    pub announcement: Announcement,
    server: TaskTracker,
    // Last, so that the folder is given up only once the store has been let go.
    ownership: Ownership,
}

impl Owner {
    pub(crate) async fn start(ownership: Ownership, settings: &Settings) -> Result<Self> {
        let wanted = settings.listen.unwrap_or((Ipv4Addr::LOCALHOST, 0).into());
        let listener = TcpListener::bind(wanted).await.map_err(|cause| {
            Error::new(ErrorCode::Unavailable, format!("cannot listen on {wanted}: {cause}"))
                .with_hint("name another address with `--listen`")
        })?;
        let address = reachable(listener.local_addr().map_err(Error::internal)?);
        let runtime = match &settings.config.cluster {
            Some(cluster) => Box::pin(crate::cluster::join(cluster, ownership.path(), settings)).await?,
            None => Runtime::open(&ownership.database(), settings.config.clone()).await?,
        };
        if let Some(project) = &settings.config.project {
            ownership.remember_project(project)?;
        }

        let listener = listener.tap_io(|socket| _ = socket.set_nodelay(true));
        let serving = axum::serve(listener, http::router(&runtime, address));
        let server = TaskTracker::new();
        server.spawn(serving.with_graceful_shutdown(runtime.closing().clone().cancelled_owned()).into_future());
        server.close();

        let announcement = Announcement {
            url: format!("http://{address}"),
            token: runtime.owner_token().to_owned(),
            pid: std::process::id(),
            tenure: settings.tenure,
            config: settings.config_file.clone(),
            project: settings.config.project.clone(),
        };
        Ok(Self { runtime, announcement, server, ownership })
    }

    /// Lets other processes find this one and, unless it is a short command, takes up the stored runs.
    pub(crate) fn open_for_business(&self) -> Result<()> {
        if self.announcement.tenure != Tenure::Command {
            self.runtime.recover()?;
        }
        self.ownership.announce(&self.announcement)
    }

    /// Takes no more requests, answers those that it has, and stores every run where it is.
    pub(crate) async fn drain(&self) {
        self.ownership.withdraw();
        self.runtime.closing().cancel();
        _ = timeout(GRACE, self.server.wait()).await;
        self.runtime.park_runs().await;
        let longest_call = Duration::from_millis(self.runtime.config().limits.call_timeout_ms.into());
        if timeout(longest_call, self.server.wait()).await.is_ok() {
            self.ownership.attest_all_answered();
        }
        self.runtime.close().await;
    }
}

/// An address that listens everywhere is reached on loopback.
fn reachable(address: SocketAddr) -> SocketAddr {
    match address {
        SocketAddr::V4(address) if address.ip().is_unspecified() => (Ipv4Addr::LOCALHOST, address.port()).into(),
        SocketAddr::V6(address) if address.ip().is_unspecified() => (Ipv6Addr::LOCALHOST, address.port()).into(),
        specific => specific,
    }
}
