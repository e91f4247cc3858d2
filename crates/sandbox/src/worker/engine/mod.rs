//! QuickJS. Nothing outside this folder knows which engine runs a script.

mod callee;
mod heap;
mod loader;
mod meter;
mod natives;
mod rejections;
mod stack;
mod world;

use std::collections::BTreeSet;
use std::rc::Rc;
use std::time::Duration;

use rquickjs::function::IntoArgs;
use rquickjs::promise::PromiseState;
use rquickjs::{CatchResultExt, Ctx, Filter, FromJs, Function, Object, Persistent, Promise, Runtime, Value};
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use toolwright_model::bundle::Program;
use toolwright_model::error::Issue;
use toolwright_model::function::Answer;
use toolwright_model::{ContentHash, Limit, Limits};

use self::heap::MeteredHeap;
use self::loader::Modules;
use self::meter::Meter;
use self::world::World;
use super::Fallible;
use crate::protocol::{Cause, Failure, Outcome, Runner, StateWrite, Task};

/// About as many frames as Node allows.
pub(super) const STACK_BYTES: usize = 8 << 20;

/// A heap of its own, which holds one program and serves one call at a time.
pub(super) struct Context {
    // These are handles into the heap, so they come before `quickjs` and are dropped before it.
    prelude: Persistent<Object<'static>>,
    tool: Option<Persistent<Value<'static>>>,
    running: Option<Persistent<Value<'static>>>,
    quickjs: rquickjs::Context,
    program: Option<Rc<Program>>,
    meter: Rc<Meter>,
    world: Rc<World>,
    is_tainted: bool,
}

impl Context {
    pub(super) fn new(limits: Limits) -> Fallible<Self> {
        let meter = Rc::new(Meter::new(limits));
        let world = Rc::new(World::default());
        let runtime = Runtime::new_with_alloc(MeteredHeap::new(Rc::clone(&meter)))?;
        runtime.set_max_stack_size(STACK_BYTES);
        runtime.set_loader(Modules::default(), Modules::default());
        let watched = Rc::clone(&meter);
        runtime.set_interrupt_handler(Some(Box::new(move || watched.should_interrupt())));
        runtime.set_host_promise_rejection_tracker(Some(Box::new(rejections::track)));

        let quickjs = rquickjs::Context::full(&runtime)?;
        let prelude = quickjs.with(|ctx| {
            let prelude = natives::declare(&ctx, &meter, &world).and_then(|()| loader::evaluate_prelude(&ctx));
            let prelude = prelude.and_then(|prelude| rejections::report_to(&ctx, &prelude).map(|()| prelude));
            prelude.map(|prelude| Persistent::save(&ctx, prelude)).catch(&ctx).map_err(|error| error.to_string())
        })?;
        Ok(Self { prelude, tool: None, running: None, quickjs, program: None, meter, world, is_tainted: false })
    }

    /// Sets the clock and the seed for a call, and starts its limits afresh.
    pub(super) fn begin(&self, now_ms: i64, seed: &ContentHash) {
        self.meter.reset();
        self.world.reset(now_ms, seed);
    }

    /// Evaluates the program's modules, unless an earlier call has.
    pub(super) fn load(&mut self, program: Rc<Program>) -> Result<(), Failure> {
        if self.tool.is_some() {
            return Ok(());
        }
        self.program = Some(Rc::clone(&program));
        self.quickjs.runtime().set_loader(Modules::of(&program), Modules::of(&program));
        let tool = self.run(|ctx| {
            let (module, evaluation) = loader::declare_file(ctx, &program, &program.entry)?.eval()?;
            drain_jobs(ctx)?;
            match evaluation.result::<()>().transpose()? {
                Some(()) => Ok(Some(Persistent::save(ctx, module.get::<_, Value>("default")?))),
                None => Ok(None),
            }
        })?;
        self.tool = Some(tool.ok_or_else(never_settles)?);
        // Had another call loaded it, the module would have seen another time or seed, and a replay could tell.
        self.is_tainted |= self.world.was_observed();
        Ok(())
    }

    /// The loaded program's default export, as the JSON that `js/src/prelude/definition.ts` makes of it.
    pub(super) fn describe(&self) -> Result<String, Failure> {
        self.run(|ctx| self.call_prelude(ctx, "describe", (self.tool.clone(),)))
    }

    /// The loaded package's exports, as the JSON that `js/src/prelude/package.ts` makes of them and of `wanted`.
    pub(super) fn describe_package(&self, wanted: &serde_json::Value) -> Result<String, Failure> {
        self.run(|ctx| {
            self.call_prelude(ctx, "describePackage", (self.tool.clone(), ctx.json_parse(wanted.to_string())?))
        })
    }

    /// What the `inputSchema` of the tool, or of a behaviour's `command`, finds wrong with each of a list of inputs.
    /// Nothing, if its parser never settles.
    pub(super) fn judge_inputs(
        &mut self,
        command: usize,
        inputs: &serde_json::Value,
    ) -> Result<Vec<Vec<Issue>>, Failure> {
        let verdicts = self.run(|ctx| {
            let inputs = ctx.json_parse(inputs.to_string())?;
            let verdicts: Promise = self.call_prelude(ctx, "judgeInputs", (self.tool.clone(), command, inputs))?;
            drain_jobs(ctx)?;
            verdicts.result::<String>().transpose()
        })?;
        self.is_tainted |= verdicts.is_none();
        Ok(verdicts.and_then(|verdicts| serde_json::from_str(&verdicts).ok()).unwrap_or_default())
    }

    pub(super) fn call(&mut self, task: &Task) -> Outcome {
        let runner = match task.runner {
            Runner::Script => "run",
            Runner::PackageFunction => "runFunction",
            Runner::Fold => "fold",
        };
        self.world.open_for_host_calls();
        self.slice(|this, ctx| {
            let (argument, key) = (ctx.json_parse(task.argument.get())?, task.idempotency_key.as_str());
            this.call_prelude(ctx, runner, (this.tool.clone(), argument, task.vars.get(), key, task.state.as_deref()))
                .or_else(|error| this.as_rejection(ctx, error))
        })
    }

    pub(super) fn resume(&mut self, answer: &Answer) -> Outcome {
        self.world.receive(answer);
        self.slice(|this, ctx| {
            let result = ctx.json_parse(serde_json::to_vec(&answer.result).map_err(std::io::Error::from)?)?;
            this.call_prelude(ctx, "deliver", (answer.call, result)).or_else(|error| this.interrupt(ctx, error))?;
            this.running.clone().ok_or(rquickjs::Error::Unknown)?.restore(ctx)
        })
    }

    pub(super) fn use_only_once(&mut self) {
        self.is_tainted = true;
    }

    /// Whether nothing of the last call could reach into the next, but for the module's own variables.
    pub(super) fn is_reusable(&self) -> bool {
        self.tool.is_some()
            && !self.is_tainted
            && self.meter.passed().is_none()
            && !self.world.is_waiting()
            && !self.world.is_retired()
            && !self.quickjs.runtime().is_job_pending()
    }

    pub(super) fn program(&self) -> Option<&Rc<Program>> {
        self.program.as_ref()
    }

    pub(super) fn bytes(&self) -> usize {
        self.meter.bytes()
    }

    pub(super) fn peak_bytes(&self) -> usize {
        self.meter.peak_bytes()
    }

    pub(super) fn take_state_write(&self) -> Option<StateWrite> {
        self.world.take_state_write()
    }

    pub(super) fn take_unreported_cpu(&self) -> Duration {
        self.meter.take_unreported_cpu()
    }

    pub(super) fn global_names(&self) -> Fallible<BTreeSet<String>> {
        self.quickjs.with(|ctx| Ok(names_in(&ctx.globals())?))
    }

    pub(super) fn builtin_exports(&self, module: &str) -> Fallible<BTreeSet<String>> {
        self.quickjs.with(|ctx| Ok(names_in(&rquickjs::Module::import(&ctx, module)?.finish()?)?))
    }

    /// Lets the script go on until it has nothing left to run. `step` sets it going, and gives the call's output or a
    /// promise of it.
    fn slice(&mut self, step: impl for<'js> FnOnce(&Self, &Ctx<'js>) -> rquickjs::Result<Value<'js>>) -> Outcome {
        let mut is_settled = false;
        let state = self.run(|ctx| {
            let output = step(self, ctx)?;
            while let Err(error) = drain_jobs(ctx) {
                self.interrupt(ctx, error)?;
            }
            let state = output.as_promise().map_or(PromiseState::Resolved, Promise::state);
            is_settled = state != PromiseState::Pending;
            if is_settled {
                self.call_prelude::<()>(ctx, "concludeRejections", (state == PromiseState::Resolved,))?;
            }
            let text = output.as_promise().map_or_else(|| Some(output.get()), Promise::result::<String>);
            Ok(text.transpose()?.ok_or_else(|| Persistent::save(ctx, output)))
        });
        self.running = None;
        let outcome = match state {
            Ok(Ok(output)) => self.returned(output),
            Ok(Err(promise)) if self.world.is_waiting() => {
                self.running = Some(promise);
                return Outcome::Blocked(self.world.take_commands());
            }
            Ok(Err(_)) => Outcome::Failed(never_settles()),
            Err(failure) => Outcome::Failed(failure),
        };
        // An `execute` that is still suspended could be woken by a later call.
        self.is_tainted |= !is_settled;
        outcome
    }

    /// A call that throws before it has waited for anything has settled like any other.
    fn as_rejection<'js>(&self, ctx: &Ctx<'js>, error: rquickjs::Error) -> rquickjs::Result<Value<'js>> {
        if !error.is_exception() || self.meter.passed().is_some() {
            return Err(error);
        }
        let thrown = ctx.catch();
        let (promise, _, reject) = ctx.promise()?;
        reject.call::<_, ()>((thrown,)).map(|()| promise.into_value())
    }

    /// Offers the prelude an exception that no promise caught. It throws it again unless it has work to finish first.
    fn interrupt(&self, ctx: &Ctx, error: rquickjs::Error) -> rquickjs::Result<()> {
        if !error.is_exception() || self.meter.passed().is_some() {
            return Err(error);
        }
        self.call_prelude(ctx, "interrupt", (ctx.catch(),))
    }

    fn returned(&self, output: String) -> Outcome {
        if !self.meter.check(Limit::ValueMb, output.len()) {
            return Outcome::Failed(Cause::Exceeded(Limit::ValueMb).into());
        }
        RawValue::from_string(output).map_or_else(|error| Outcome::Failed(failed(error).into()), Outcome::Returned)
    }

    /// The only way in to a script's code. Once a limit is passed, nothing that the script made of it counts.
    fn run<T>(&self, work: impl for<'js> FnOnce(&Ctx<'js>) -> rquickjs::Result<T>) -> Result<T, Failure> {
        let stopwatch = self.meter.start();
        let result = self.quickjs.with(|ctx| work(&ctx).map_err(|error| self.explain(&ctx, error)));
        drop(stopwatch);
        match self.meter.passed() {
            Some(limit) => {
                let stack = result.err().map(|failure| failure.stack).unwrap_or_default();
                Err(Failure { stack, ..Cause::Exceeded(limit).into() })
            }
            None => result,
        }
    }

    fn explain(&self, ctx: &Ctx, error: rquickjs::Error) -> Failure {
        if !error.is_exception() {
            return failed(error).into();
        }
        let thrown = ctx.catch();
        // A `DOMException` has a stack, but is not what the engine calls an error.
        let error = thrown.as_object().zip(self.program.as_ref());
        let stack = error.map(|(error, program)| stack::authors_frames(error, program)).unwrap_or_default();
        let mut cause = match self.meter.passed() {
            Some(limit) => Some(Cause::Exceeded(limit)),
            None => self.ask_about(ctx, "explain", &thrown),
        };
        let is_within_limits = self.meter.passed().is_none();
        let circumstances = is_within_limits.then(|| self.ask_about(ctx, "circumstancesOf", &thrown)).flatten();
        if let Some(Cause::Failed { message, .. }) = &mut cause
            && message == callee::NAMELESS
            && let Some((code, offset)) = error.and_then(|(error, program)| stack::origin(error, program))
            && let Some(named) = callee::name(code, offset)
        {
            *message = named;
        }
        let codes = match cause {
            Some(Cause::Failed { .. }) => self.call_prelude(ctx, "codesOf", (thrown,)).catch(ctx).unwrap_or_default(),
            _ => Vec::new(),
        };
        let cause = cause.unwrap_or_else(|| failed("the script threw a value that cannot be shown"));
        Failure { cause, stack, codes, circumstances: circumstances.unwrap_or_default() }
    }

    fn ask_about<'js, T: DeserializeOwned>(&self, ctx: &Ctx<'js>, question: &str, thrown: &Value<'js>) -> Option<T> {
        let json: String = self.call_prelude(ctx, question, (thrown.clone(),)).catch(ctx).ok()?;
        serde_json::from_str(&json).ok()
    }

    fn call_prelude<'js, R: FromJs<'js>>(
        &self,
        ctx: &Ctx<'js>,
        name: &str,
        arguments: impl IntoArgs<'js>,
    ) -> rquickjs::Result<R> {
        self.prelude.clone().restore(ctx)?.get::<_, Function>(name)?.call(arguments)
    }
}

fn drain_jobs(ctx: &Ctx) -> rquickjs::Result<()> {
    ctx.drain_jobs().map_err(|error| error.into_value(ctx).map_or_else(|error| error, |thrown| ctx.throw(thrown)))
}

fn names_in(object: &Object) -> rquickjs::Result<BTreeSet<String>> {
    object.own_keys(Filter::new().string()).collect()
}

fn failed(message: impl ToString) -> Cause {
    Cause::Failed { message: message.to_string(), hint: None }
}

fn never_settles() -> Failure {
    Failure::from(Cause::Failed {
        message: "the script waits for a promise that can never settle: no code is left to run, and no timer is set"
            .into(),
        hint: Some("call `resolve` or `reject` on every path through `new Promise(...)`".into()),
    })
}
