//! Has a worker link a script, and turns that worker's death into a diagnostic.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use toolwright_model::bundle::SourceFiles;
use toolwright_model::diagnostic::Diagnosed;
use toolwright_model::{Diagnostic, DiagnosticCode, Limit, Location, Result, Scope, Timestamp};

use super::pool::{Pool, Purpose};
use super::process::{Loss, unavailable};
use crate::protocol::{Event, Reply, Request, TRANSPILE_BUDGET};
use crate::{Linked, program};

pub(super) async fn link(
    pool: &Arc<Pool>,
    scope: &Scope,
    entry: &str,
    files: &SourceFiles,
) -> Result<Diagnosed<Linked>> {
    let limits = pool.limits();
    let time_limit = TRANSPILE_BUDGET + Duration::from_millis(limits.call_timeout_ms.into());
    let now_ms = Timestamp::from(SystemTime::now()).as_millis();
    let request = Request::Link { entry: entry.into(), files: Cow::Borrowed(files), now_ms };

    let mut purpose = Purpose::Begin;
    let mut has_crashed = false;
    loop {
        let mut lease = pool.acquire(scope, purpose).await?;
        let mut progress = None;
        let on_event = |event| {
            if !matches!(event, Event::Logged(_)) {
                progress = Some(event);
            }
            true
        };
        let loss = match lease.exchange(&request, time_limit, on_event).await {
            Ok(Reply::Linked(linked)) => return Ok(vouch_for(*linked)),
            Ok(_) => lease.distrust(),
            Err(loss) => loss,
        };
        purpose = Purpose::Continue(None);
        let diagnostic = match (loss, progress) {
            (Loss::Stale, _) => continue,
            (Loss::Crashed(_), _) if !has_crashed => {
                has_crashed = true;
                continue;
            }
            (Loss::Broken(reason), _) => return Err(unavailable(&reason)),
            (Loss::Overran, Some(Event::Loading(at))) => limits.exceeded_at(Limit::CallCpuMs, "loading the script", at),
            (Loss::TimedOut, Some(Event::Loading(at))) => {
                limits.exceeded_at(Limit::CallTimeoutMs, "loading the script", at)
            }
            (Loss::Crashed(how), Some(Event::Loading(at))) => {
                let message = format!("loading the script killed its worker ({how})");
                Diagnostic::error(DiagnosticCode::ScriptLoadFailed, at, message)
            }
            (_, Some(Event::Transpiling(file))) => too_intricate(&file, files),
            (Loss::Crashed(how), _) => return Err(unavailable(&how)),
            (Loss::Overran | Loss::TimedOut, _) => return Err(unavailable("it did not answer")),
        };
        return Ok(Diagnosed::failed(diagnostic));
    }
}

/// Workers find programs by hash, so the hash is not taken on a worker's word.
fn vouch_for(Diagnosed { output, diagnostics }: Diagnosed<Linked>) -> Diagnosed<Linked> {
    let rehash =
        |linked: Linked| Linked { program: program::assemble(linked.program.entry, linked.program.modules), ..linked };
    Diagnosed::new(output.map(rehash), diagnostics)
}

/// The transpiler recurses, and nesting is what kills it. The deepest bracket is a good guess at the place.
fn too_intricate(file: &str, files: &SourceFiles) -> Diagnostic {
    let source = files.get(file).map_or("", String::as_str);
    let depths = source.bytes().enumerate().scan(0_i64, |depth, (offset, byte)| {
        *depth += i64::from(b"([{".contains(&byte)) - i64::from(b")]}".contains(&byte));
        Some((*depth, offset))
    });
    let location = Location::of_offset(file, source, depths.max().map_or(0, |(_, offset)| offset));
    Diagnostic::error(DiagnosticCode::SourceParseFailed, location, "this file is nested too deeply to compile")
        .with_hint("break the deepest expression into several statements")
}

pub(super) async fn link_package(
    _: &Arc<Pool>,
    _: &Scope,
    _: &[toolwright_model::package::Reference],
    _: &SourceFiles,
) -> Result<Diagnosed<toolwright_model::package::Package>> {
    Err(unavailable("packages cannot be linked"))
}
