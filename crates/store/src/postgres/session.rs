//! A node's standing connection: it hears the news, and holds the node's advisory locks.
//!
//! The server ends a session that falls silent, and that frees the locks of a node which is dead, frozen or cut off.
//! It also notices a server that has fallen silent, which no other connection can tell from a slow statement.

use std::sync::{Arc, Weak};
use std::time::Duration;

use futures::future::BoxFuture;
use futures::{FutureExt, StreamExt, stream};
use parking_lot::Mutex;
use tokio::sync::{Notify, broadcast, oneshot, watch};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout};
use tokio_postgres::types::Type;
use tokio_postgres::{AsyncMessage, Client};
use toolwright_model::{ContentHash, Error, Result};

use super::{Address, RECONNECTION, failure, lost};
use crate::peers::{Access, Lock, News, Peers, node_name};
use crate::statement::{Statement, sql, to_json};

const LONGEST_SILENCE: Duration = Duration::from_secs(8);
const PING_INTERVAL: Duration = Duration::from_secs(1);
const RECONNECTION_PAUSE: Duration = Duration::from_millis(200);

/// How often a lock that another node has is tried again.
const FIRST_PAUSE: Duration = Duration::from_millis(1);
const LONGEST_PAUSE: Duration = Duration::from_millis(25);

const NEWS_BUFFERED: usize = 4_096;

pub(super) struct Session {
    cluster_id: String,
    line: Arc<Line>,
    _keeper: JoinSet<()>,
}

struct Line {
    /// What tells this node's news from that of others.
    node: String,
    news: broadcast::Sender<News>,
    client: Mutex<Weak<Client>>,
    /// What it sends to show that it is there.
    ping: watch::Sender<String>,
    /// Rung each time that the server has failed to answer.
    silence: Arc<Notify>,
}

/// An advisory lock that has been asked for. It is given up even if the reply has not been read.
struct Hold {
    client: Weak<Client>,
    key: i64,
    /// What the names of the lock's functions end in.
    suffix: &'static str,
}

impl Session {
    /// It is listening by the time that this returns.
    pub(super) async fn open(address: Address, cluster_id: String, silence: Arc<Notify>) -> Result<Self> {
        let node = format!("{:x}", std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), ()));
        let (news, ping) = (broadcast::Sender::new(NEWS_BUFFERED), watch::Sender::new("SELECT".into()));
        let line = Arc::new(Line { node, news, client: Mutex::default(), ping, silence });
        let ((opened, opening), mut keeper) = (oneshot::channel(), JoinSet::new());
        keeper.spawn(Arc::clone(&line).keep_open(address, opened));
        opening.await.map_err(Error::internal)?.map(|()| Self { cluster_id, line, _keeper: keeper })
    }

    async fn take(&self, key: i64, access: Access) -> Result<Hold> {
        let (suffix, mut pause) = (if access == Access::Shared { "_shared" } else { "" }, FIRST_PAUSE);
        let (sql, mut last_heard) = (format!("SELECT pg_try_advisory_lock{suffix}($1)"), Instant::now());
        loop {
            let client = self.line.client.lock().upgrade();
            if let Some(client) = client {
                let mut hold = Hold { client: Arc::downgrade(&client), key, suffix };
                let reply = client.query_typed_one(&sql, &[(&key, Type::INT8)]).await;
                if reply.as_ref().is_ok_and(|row| row.get(0)) {
                    return Ok(hold);
                }
                hold.client = Weak::new();
                last_heard = if reply.is_ok() { Instant::now() } else { last_heard };
            }
            if last_heard.elapsed() > RECONNECTION {
                return Err(lost());
            }
            sleep(pause).await;
            pause = (pause * 2).min(LONGEST_PAUSE);
        }
    }
}

impl Peers for Session {
    fn cluster_id(&self) -> &str {
        &self.cluster_id
    }

    fn telling(&self, news: &News) -> Statement {
        sql!("SELECT 1 AS told FROM pg_notify('toolwright', $1)", to_json(&(&self.line.node, news)))
    }

    fn listen(&self) -> broadcast::Receiver<News> {
        self.line.news.subscribe()
    }

    fn announce(&self) {
        self.line.ping.send_replace(format!("SET application_name = '{}'", node_name(&self.cluster_id)));
    }

    /// Whoever waits for the lock holds its door meanwhile, so that a busy node cannot keep taking it back.
    fn lock(&self, name: String, access: Access) -> BoxFuture<'_, Result<Lock>> {
        Box::pin(async move {
            let key = i64::from_str_radix(&ContentHash::of(name).as_str()[..15], 16).map_err(Error::internal)?;
            let _door = self.take(!key, access).await?;
            Ok(Lock { _held: Some(Box::new(self.take(key, access).await?)) })
        })
    }
}

impl Line {
    async fn keep_open(self: Arc<Self>, address: Address, opened: oneshot::Sender<Result<()>>) {
        let mut opened = Some(opened);
        loop {
            let mut was_open = false;
            let on_open = || {
                was_open = true;
                _ = opened.take().map(|opened| opened.send(Ok(())));
                _ = self.news.send(News::Missed);
            };
            let Err(error) = self.attend(&address, on_open).await;
            if let Some(opened) = opened.take() {
                return drop(opened.send(Err(address.named(error))));
            }
            if was_open {
                tracing::warn!("the connection to PostgreSQL was lost, and is being opened again: {error}");
            }
            sleep(RECONNECTION_PAUSE).await;
        }
    }

    async fn attend(&self, address: &Address, on_open: impl FnOnce()) -> Result<std::convert::Infallible> {
        let unanswered = |_| {
            self.silence.notify_waiters();
            lost()
        };
        let (client, mut connection) = timeout(LONGEST_SILENCE, address.connect()).await.map_err(unanswered)??;
        let (client, mut messages) = (Arc::new(client), stream::poll_fn(|context| connection.poll_message(context)));
        let hear = async {
            loop {
                if let AsyncMessage::Notification(heard) = messages.next().await.ok_or_else(lost)?.map_err(failure)? {
                    // A newer node may have news that this one has no use for.
                    let heard = serde_json::from_str::<(String, News)>(heard.payload()).ok();
                    _ = heard.filter(|(node, _)| *node != self.node).map(|(_, news)| self.news.send(news));
                }
            }
        };
        let ask = async |sql: &str| {
            timeout(LONGEST_SILENCE, client.batch_execute(sql)).await.map_err(unanswered)?.map_err(failure)
        };
        let speak = async {
            ask(&format!("SET idle_session_timeout = {}; LISTEN toolwright", LONGEST_SILENCE.as_millis())).await?;
            *self.client.lock() = Arc::downgrade(&client);
            on_open();
            let mut ping = self.ping.subscribe();
            loop {
                let sql = ping.borrow_and_update().clone();
                ask(&sql).await?;
                _ = timeout(PING_INTERVAL, ping.changed()).await;
            }
        };
        tokio::select! {
            ended = hear => ended,
            ended = speak => ended,
        }
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        if let Some(client) = self.client.upgrade() {
            // One poll sends it.
            client.batch_execute(&format!("SELECT pg_advisory_unlock{}({})", self.suffix, self.key)).now_or_never();
        }
    }
}
