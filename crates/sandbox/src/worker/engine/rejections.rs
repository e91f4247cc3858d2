//! Tells the prelude which promises were rejected with no handler. Only the engine knows.

use rquickjs::{CatchResultExt, Ctx, Error, Function, Object, Result, Value};

pub(super) fn report_to<'js>(ctx: &Ctx<'js>, prelude: &Object<'js>) -> Result<()> {
    ctx.store_userdata(prelude.get::<_, Function>("trackRejection")?).map(drop).map_err(|_| Error::Unknown)
}

pub(super) fn track<'js>(ctx: Ctx<'js>, promise: Value<'js>, reason: Value<'js>, is_handled: bool) {
    let Some(tracker) = ctx.userdata::<Function>().map(|tracker| Function::clone(&tracker)) else { return };
    // It fails only when the stack is full or a limit has been passed, and the meter remembers a limit.
    _ = tracker.call::<_, ()>((promise, reason, is_handled)).catch(&ctx);
}
