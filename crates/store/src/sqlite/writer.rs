//! The one thread that writes. Whatever queues up during a flush shares the next, so load makes commits cheaper.

use std::thread::JoinHandle;

use rusqlite::{Connection, TransactionBehavior};
use tokio::sync::{mpsc, oneshot};
use toolwright_model::{Error, Result};

use super::{failure, prepare};
use crate::statement::Statement;

/// How many commits may queue, and so share one flush.
const QUEUE_LENGTH: usize = 256;

pub(super) struct Writer {
    // Fields drop in order: closing the queue is what ends the thread.
    queue: mpsc::Sender<Job>,
    _thread: JoinOnDrop,
}

struct Job {
    statements: Vec<Statement>,
    reply: oneshot::Sender<Result<()>>,
}

struct JoinOnDrop(Option<JoinHandle<()>>);

impl Writer {
    pub(super) fn start(connection: Connection) -> Result<Self> {
        let (queue, jobs) = mpsc::channel(QUEUE_LENGTH);
        let thread = std::thread::Builder::new().name("store-writer".into()).spawn(move || serve(connection, jobs));
        Ok(Self { queue, _thread: JoinOnDrop(Some(thread.map_err(Error::internal)?)) })
    }

    pub(super) async fn write(&self, statements: Vec<Statement>) -> Result<()> {
        let (reply, result) = oneshot::channel();
        self.queue.send(Job { statements, reply }).await.map_err(Error::internal)?;
        result.await.map_err(Error::internal)?
    }
}

impl Drop for JoinOnDrop {
    fn drop(&mut self) {
        // A panic on that thread has already failed every write that waited on it.
        _ = self.0.take().map(JoinHandle::join);
    }
}

fn serve(mut connection: Connection, mut queue: mpsc::Receiver<Job>) {
    let mut jobs = Vec::new();
    while queue.blocking_recv_many(&mut jobs, QUEUE_LENGTH) > 0 {
        let commits = jobs.iter().map(|job| job.statements.as_slice());
        let results = flush(&mut connection, commits).unwrap_or_else(|cause| vec![Err(failure(cause)); jobs.len()]);
        for (job, result) in jobs.drain(..).zip(results) {
            _ = job.reply.send(result);
        }
    }
}

/// A conflict undoes only its own commit. A fault, such as a full disk, undoes them all.
pub(super) fn flush<'a>(
    connection: &mut Connection,
    commits: impl Iterator<Item = &'a [Statement]>,
) -> rusqlite::Result<Vec<Result<()>>> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let run = |sql| transaction.prepare_cached(sql)?.raw_execute();
    let mut results = Vec::new();
    for statements in commits {
        run("SAVEPOINT job")?;
        let result = apply(&transaction, statements)?;
        if result.is_err() {
            run("ROLLBACK TO job")?;
        }
        run("RELEASE job")?;
        results.push(result);
    }
    transaction.commit()?;
    Ok(results)
}

fn apply(connection: &Connection, statements: &[Statement]) -> rusqlite::Result<Result<()>> {
    for statement in statements {
        if let (0, Some(refusal)) = (prepare(connection, statement)?.raw_execute()?, &statement.refusal) {
            return Ok(Err(refusal.clone()));
        }
    }
    Ok(Ok(()))
}
