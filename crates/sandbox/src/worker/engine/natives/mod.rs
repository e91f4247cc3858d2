//! The module `toolwright:host`, which `js/src/host.d.ts` describes.

mod bytes;
mod collation;
mod json;
mod urls;

use std::rc::Rc;

use rquickjs::function::Func;
use rquickjs::{Ctx, Exception, Module, Object, Result, TypedArray};
use serde_json::value::RawValue;
use toolwright_model::Limit;
use toolwright_model::error::{LogLevel, LogLine};
use toolwright_model::json::DEEPEST_VALUE;

use super::loader;
use super::meter::Meter;
use super::world::World;
use crate::protocol::{Event, HostCallId, Message, StateWrite, VALUES_PER_SLICE};
use crate::worker::channel;

const NO_CHANCE: &str = "nothing random can be had";

pub(super) fn declare<'js>(ctx: &Ctx<'js>, meter: &Rc<Meter>, world: &Rc<World>) -> Result<()> {
    let host = Object::new(ctx.clone())?;
    host.set("load", Func::from(|ctx: Ctx<'js>, name: String| loader::evaluate_builtin(&ctx, &name)))?;
    host.set("deepestValue", DEEPEST_VALUE)?;
    define_time_and_chance(&host, world)?;
    define_host_calls(&host, meter, world)?;
    define_state(&host, meter, world)?;
    define_outputs(&host, meter)?;
    bytes::define(&host)?;
    collation::define(&host)?;
    json::define(&host, meter)?;
    urls::define(&host)?;
    Module::declare(ctx.clone(), "toolwright:host", "export default import.meta.host;")?.meta()?.set("host", host)
}

fn define_time_and_chance<'js>(host: &Object<'js>, world: &Rc<World>) -> Result<()> {
    let [for_now, for_fraction, for_bytes, for_seal] = [(); 4].map(|()| Rc::clone(world));
    let now = move |ctx: Ctx| check_seal(&ctx, &for_now, "the clock cannot be read").map(|()| for_now.now_ms() as f64);
    let random = move |ctx: Ctx| check_seal(&ctx, &for_fraction, NO_CHANCE).map(|()| for_fraction.random_fraction());
    host.set("now", Func::from(now))?;
    host.set("random", Func::from(random))?;
    host.set("seal", Func::from(move |reason| for_seal.set_seal(reason)))?;
    let random_bytes = move |ctx: Ctx<'js>, count: u32| {
        check_seal(&ctx, &for_bytes, NO_CHANCE)?;
        let mut bytes = vec![0; count as usize];
        for_bytes.fill_random(&mut bytes);
        TypedArray::new_copy(ctx, bytes)
    };
    host.set("randomBytes", Func::from(random_bytes))
}

fn define_host_calls(host: &Object, meter: &Rc<Meter>, world: &Rc<World>) -> Result<()> {
    let meter = Rc::clone(meter);
    let [for_request, for_cancel, for_retire] = [(); 3].map(|()| Rc::clone(world));
    let request = move |ctx: Ctx, kind: String, json: String| {
        check_seal(&ctx, &for_request, "no timer can be set")?;
        stop_unless(&ctx, meter.passed().is_none() && meter.check(Limit::ValueMb, json.len()))?;
        let most_bytes = VALUES_PER_SLICE * meter.limit(Limit::ValueMb);
        if for_request.command_bytes() + json.len() > most_bytes {
            let message = format!("at most {} MiB of requests can begin at once: `await` some first", most_bytes >> 20);
            return Err(Exception::throw_range(&ctx, &message));
        }
        let request = RawValue::from_string(json).map_err(|error| Exception::throw_type(&ctx, &error.to_string()))?;
        let id = for_request.begin_host_call(kind, request).ok_or_else(|| {
            Exception::throw_message(&ctx, "a script cannot set a timer while it loads: do it inside `execute`")
        })?;
        stop_unless(&ctx, meter.check(Limit::HostCalls, id as usize + 1)).map(|()| id)
    };
    host.set("request", Func::from(request))?;
    host.set("cancel", Func::from(move |id: HostCallId| for_cancel.cancel_host_call(id)))?;
    host.set("retire", Func::from(move || for_retire.retire()))
}

/// The write is kept out here, so that it is reported however the slice ends.
fn define_state(host: &Object, meter: &Rc<Meter>, world: &Rc<World>) -> Result<()> {
    let (meter, world) = (Rc::clone(meter), Rc::clone(world));
    let write = move |ctx: Ctx, json: Option<String>| -> Result<()> {
        let bytes = json.as_ref().map_or(0, String::len);
        stop_unless(&ctx, meter.passed().is_none() && meter.check(Limit::ValueMb, bytes))?;
        world.write_state(json.map_or(StateWrite::Cleared, |json| StateWrite::Stored(json.into())));
        Ok(())
    };
    host.set("writeState", Func::from(write))
}

fn define_outputs(host: &Object, meter: &Rc<Meter>) -> Result<()> {
    let (for_logs, for_output) = (Rc::clone(meter), Rc::clone(meter));
    let log = move |ctx: Ctx, level: String, message: String| -> Result<()> {
        stop_unless(&ctx, for_logs.may_log(&message))?;
        let level = serde_json::from_value(level.into()).unwrap_or(LogLevel::Info);
        channel::send(&Message::Event(Event::Logged(LogLine { level, message })));
        Ok(())
    };
    host.set("log", Func::from(log))?;
    host.set("longestOutput", meter.limit(Limit::ValueMb))?;
    host.set(
        "checkOutputLength",
        Func::from(move |ctx: Ctx, length| stop_unless(&ctx, for_output.check(Limit::ValueMb, length))),
    )
}

fn check_seal(ctx: &Ctx, world: &World, refusal: &str) -> Result<()> {
    world.seal().map_or(Ok(()), |reason| Err(Exception::throw_message(ctx, &format!("{refusal} here: {reason}"))))
}

/// The error only unwinds the script and gives a stack. It is the meter that ends the call.
fn stop_unless(ctx: &Ctx, is_within_limits: bool) -> Result<()> {
    if is_within_limits { Ok(()) } else { Err(Exception::throw_range(ctx, "the call has passed one of its limits")) }
}
