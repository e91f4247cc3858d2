//! The half that runs in a worker process.

mod calls;
mod channel;
mod cpu;
mod engine;
mod jail;
mod link;
mod malloc;
mod modules;
mod shelf;

use std::error::Error;
use std::time::Duration;
use std::{process, thread};

use toolwright_model::Limits;

use self::channel::Requests;
use self::shelf::Shelf;
use crate::protocol::{Message, Reply, Request};

/// A fault of the worker's own, as opposed to a script's.
type Fallible<T> = Result<T, Box<dyn Error>>;

/// The engine stops a script well short of this. The transpiler does not, and dies when it gets there.
const STACK_BYTES: usize = 4 * engine::STACK_BYTES;

/// A worker that has had no request for this long has time to get ready for the next.
const LULL: Duration = Duration::from_millis(2);

/// After this long it gives back the memory that a crowd of calls has needed.
const REST: Duration = Duration::from_secs(1);

/// Turns this process into a worker. It must be called before any thread is started.
pub fn run_worker() -> ! {
    exit(start())
}

fn start() -> Fallible<()> {
    #[allow(unsafe_code)]
    // SAFETY: there is only one thread so far, so nothing else is reading the environment.
    unsafe {
        std::env::set_var("TZ", "UTC0");
    }
    malloc::use_one_arena();
    cpu::arm_hard_kill()?;
    let mut requests = Requests::new();
    let limits: Limits = serde_json::from_slice(&requests.receive()?.unwrap_or_default())?;
    jail::restrict(&limits)?;
    thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        // A panic must end the process, or the host would be left waiting for a reply.
        let outcome = std::panic::catch_unwind(|| jail::seal().and_then(|()| serve(limits, requests)));
        outcome.map_or_else(|_| process::abort(), exit)
    })?;
    // This thread stays free to notice that the host has died, whatever a script is doing on the other.
    channel::wait_for_hangup()
}

fn serve(limits: Limits, mut requests: Requests) -> Fallible<()> {
    let mut shelf = Shelf::new(limits);
    while let Some(line) = requests.receive()? {
        let reply = match serde_json::from_slice(&line)? {
            Request::Warm => shelf.prepare_spare().map(|()| Reply::Ready)?,
            Request::Link { entry, files, now_ms } => {
                Reply::Linked(Box::new(link::link(&mut shelf, &entry, &files, now_ms)?))
            }
            Request::LinkPackage { references, files, now_ms } => {
                Reply::LinkedPackage(Box::new(link::link_package(&mut shelf, &references, &files, now_ms)?))
            }
            Request::Start(start) => calls::start(&mut shelf, start)?,
            Request::Resume(attempt, answer) => calls::resume(&mut shelf, attempt, &answer),
            Request::Abandon(attempt) => {
                shelf.take_blocked(attempt);
                continue;
            }
        };
        channel::send(&Message::Reply(reply));
        shelf.sweep();
        requests.stay_awake();
        if !shelf.has_spare() && requests.is_quiet_for(LULL) {
            shelf.prepare_spare()?;
        }
        if shelf.is_crowded() && requests.is_quiet_for(REST) {
            shelf.thin_out();
        }
    }
    Ok(())
}

fn exit(outcome: Fallible<()>) -> ! {
    if let Err(error) = &outcome {
        channel::send(&Message::Reply(Reply::Broken(error.to_string())));
    }
    process::exit(outcome.is_err().into())
}
