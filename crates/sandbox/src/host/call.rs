//! Runs a script that only computes from start to finish, with timers that live in memory.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;
use toolwright_model::Limit;
use toolwright_model::call::Handler;
use toolwright_model::effect::EffectRequest;
use toolwright_model::function::{Answer, HostCall};
use toolwright_model::grants::Grants;

use super::driver::{Driver, Halt, Job, Progress, Urgency, to_json};
use super::ending::{misbehaved, point_at, report};
use super::pool::Pool;
use super::script::{Assignment, Terms};
use super::timers::Timers;
use super::{Call, Completion, Mode};
use crate::program;
use crate::protocol::{Cause, Runner, Task};

pub(super) async fn run(pool: &Arc<Pool>, call: Call<'_>) -> Completion {
    let terms = Terms { grants: &Grants::default(), secrets: &BTreeMap::new(), has_project: false };
    let assignment =
        Assignment { handler: &Handler::Tool(None), input: call.input, needs_approval: false, has_stage: false, terms };
    let task = Task {
        runner: Runner::Script,
        argument: to_json(&assignment),
        state: None,
        vars: to_json(call.vars),
        idempotency_key: call.idempotency_key.into(),
        now_ms: call.now.as_millis(),
        seed: call.seed.clone(),
        isolated: call.mode == Mode::Rehearsal,
    };
    let job = Job {
        scope: call.scope.clone(),
        program: Arc::clone(call.program),
        task,
        approval: None,
        urgency: Urgency::MayBeRefused,
    };
    let mut driver = Driver::new(pool, job, Vec::new());
    let result = finish(&mut driver, call.mode).await.map_err(|halt| {
        let error = match halt {
            Halt::Failed(failure) => report(failure, pool.limits()),
            Halt::Aborted(error) => error,
        };
        point_at(error, || program::definition(call.program))
    });
    Completion { result, cpu: driver.cpu(), logs: driver.into_logs() }
}

async fn finish(driver: &mut Driver, mode: Mode) -> Result<Value, Halt> {
    let mut timers = Timers::default();
    let mut ids = 0..;
    loop {
        let clock = driver.clock();
        let asked = match driver.next().await? {
            Progress::Returned(output) => return Ok(output),
            Progress::Blocked(asked) => asked,
        };
        for (call, id) in asked.calls.iter().zip(&mut ids) {
            let HostCall { request: EffectRequest::Timer, deadline: Some(due) } = call else {
                return Err(misbehaved("a request that a script without grants cannot make").into());
            };
            timers.set(id, clock, *due);
        }
        asked.dropped.iter().for_each(|id| timers.cancel(*id));

        let timer = timers.take_next().ok_or_else(|| misbehaved("a wait for nothing"))?;
        // A timer that is due past the limit fails now, since waiting for it could change nothing.
        if !driver.spend(timer.due.since(clock)) {
            return Err(Cause::Exceeded(Limit::CallTimeoutMs).into());
        }
        if mode == Mode::Live {
            timer.elapsed().await;
        }
        driver.answer(Answer { call: timer.id, result: Ok(Value::Null), at: timer.due });
    }
}
