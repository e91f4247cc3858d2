//! The one task that writes for this node. Whatever queues up during a flush shares the next.
//!
//! A flush is sent whole, from its `BEGIN` to its `COMMIT`, before any reply is read. So other nodes wait for the
//! database to do its work, and never for this node or its network.

use std::sync::Arc;

use deadpool_postgres::{Object, Pool};
use futures::future::{BoxFuture, MaybeDone, join_all, maybe_done};
use futures::{FutureExt, StreamExt, TryStreamExt, stream};
use tokio::sync::{Notify, mpsc, oneshot};
use tokio::time::{Instant, sleep};
use toolwright_model::{Error, ErrorCode, Result};

use super::dialect::{Prepared, REFUSED};
use super::{BEGIN_WRITING, RECONNECTION, abandon, failure, unless_silent, unreachable};
use crate::migrations;
use crate::statement::Statement;

const QUEUE_LENGTH: usize = 256;

pub(super) struct Writer(mpsc::Sender<Job>);

struct Job {
    statements: Vec<Statement>,
    reply: oneshot::Sender<Result<()>>,
}

/// Requests that have been sent, each with the commit that it is of, unless it is the transaction's own.
#[derive(Default)]
struct Pipeline<'a>(Vec<(Option<usize>, Sent<'a>)>);

type Sent<'a> = MaybeDone<BoxFuture<'a, Result<()>>>;

impl Writer {
    pub(super) fn start(pool: Pool, silence: Arc<Notify>) -> Self {
        let (queue, jobs) = mpsc::channel(QUEUE_LENGTH);
        tokio::spawn(serve(pool, silence, jobs));
        Self(queue)
    }

    pub(super) async fn write(&self, statements: Vec<Statement>) -> Result<()> {
        let (reply, result) = oneshot::channel();
        self.0.send(Job { statements, reply }).await.map_err(Error::internal)?;
        result.await.map_err(Error::internal)?
    }
}

async fn serve(pool: Pool, silence: Arc<Notify>, mut queue: mpsc::Receiver<Job>) {
    let mut jobs = Vec::new();
    while queue.recv_many(&mut jobs, QUEUE_LENGTH).await > 0 {
        let flushed = async {
            let client = connect(&pool).await?;
            let results = unless_silent(&silence, flush(&client, &jobs)).await;
            results.unwrap_or_else(|| abandon(client))
        };
        let results = flushed.await.unwrap_or_else(|error| vec![Err(error); jobs.len()]);
        for (job, result) in jobs.drain(..).zip(results) {
            _ = job.reply.send(result);
        }
    }
}

/// A statement that fails undoes only its own commit. If the connection is lost, they may all have gone through.
async fn flush(client: &Object, jobs: &[Job]) -> Result<Vec<Result<()>>> {
    let (mut commits, mut results) = (Vec::new(), Vec::new());
    for job in jobs {
        let prepared = stream::iter(&job.statements).then(|statement| Prepared::new(client, statement));
        let prepared: Result<Vec<_>> = prepared.boxed().try_collect().await;
        results.push(prepared.as_ref().map(drop).map_err(Error::clone));
        commits.push(prepared.unwrap_or_default());
    }

    let version = migrations::ALL.len();
    let begin = format!("{BEGIN_WRITING} SELECT require(version = {version}) FROM toolwright; SAVEPOINT job");
    let outdated = Error::new(ErrorCode::StorageError, "a newer Toolwright has upgraded the store")
        .with_hint("upgrade this node too");
    let mut pipeline = Pipeline::default();
    pipeline.send(None, Some(&outdated), client.batch_execute(&begin));
    for (index, commit) in commits.iter().enumerate() {
        for prepared in commit {
            pipeline.send(Some(index), prepared.statement.refusal.as_ref(), prepared.execute(client));
        }
        // After a failure the savepoint does not move, and so rolling back to it undoes the commit.
        pipeline.send(Some(index), None, client.batch_execute("RELEASE job; SAVEPOINT job"));
        pipeline.send(None, None, client.batch_execute("ROLLBACK TO job"));
    }
    pipeline.send(None, None, client.batch_execute("COMMIT"));
    pipeline.results(results).await
}

async fn connect(pool: &Pool) -> Result<Object> {
    let deadline = Instant::now() + RECONNECTION;
    loop {
        match pool.get().await {
            Err(_) if Instant::now() < deadline => sleep(RECONNECTION / 50).await,
            result => return result.map_err(unreachable),
        }
    }
}

impl<'a> Pipeline<'a> {
    fn send(
        &mut self,
        commit: Option<usize>,
        refusal: Option<&'a Error>,
        request: impl Future<Output = Result<(), tokio_postgres::Error>> + Send + 'a,
    ) {
        let explain = move |cause: tokio_postgres::Error| {
            let is_refused = cause.code().is_some_and(|code| code.code() == REFUSED);
            refusal.filter(|_| is_refused).cloned().unwrap_or_else(|| failure(cause))
        };
        let mut request = maybe_done(request.map(move |result| result.map_err(explain)).boxed());
        (&mut request).now_or_never();
        self.0.push((commit, request));
    }

    /// The first failure of each commit, unless one of the transaction's own requests has failed.
    async fn results(mut self, mut results: Vec<Result<()>>) -> Result<Vec<Result<()>>> {
        join_all(self.0.iter_mut().map(|(_, request)| request)).await;
        for (commit, request) in self.0 {
            match (commit, request) {
                (None, MaybeDone::Done(result)) => result?,
                (Some(index), MaybeDone::Done(result)) if results[index].is_ok() => results[index] = result,
                _ => {}
            }
        }
        Ok(results)
    }
}
