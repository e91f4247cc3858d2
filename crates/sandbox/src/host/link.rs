//! Has a worker link a script or a package, and turns that worker's death into a diagnostic.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use toolwright_model::bundle::{EntryKind, Program, SourceFiles};
use toolwright_model::diagnostic::Diagnosed;
use toolwright_model::package::{Package, Reference};
use toolwright_model::{Diagnostic, DiagnosticCode, Limit, Location, Result, Scope, Timestamp};

use super::metering::Charge;
use super::pool::{Pool, Purpose};
use super::process::{Loss, unavailable};
use crate::Linked;
use crate::program::{self, Subject};
use crate::protocol::{Event, Reply, Request, TRANSPILE_BUDGET};

pub(super) async fn link(
    pool: &Arc<Pool>,
    scope: &Scope,
    entry: &str,
    files: &SourceFiles,
) -> Result<Diagnosed<Linked>> {
    let request = Request::Link { entry: entry.into(), files: Cow::Borrowed(files), now_ms: now_ms() };
    let read = |reply| {
        let Reply::Linked(linked) = reply else { return None };
        if linked.output.as_ref().is_some_and(|linked| linked.summary.kind() != EntryKind::Script) {
            return None;
        }
        let output = linked.output.map(|linked| Linked { program: rehash(linked.program), ..linked });
        Some(Diagnosed::new(output, linked.diagnostics))
    };
    ask(pool, scope, Subject::Script, &request, files, read).await
}

pub(super) async fn link_package(
    pool: &Arc<Pool>,
    scope: &Scope,
    references: &[Reference],
    files: &SourceFiles,
) -> Result<Diagnosed<Package>> {
    let request = Request::LinkPackage { references: references.into(), files: Cow::Borrowed(files), now_ms: now_ms() };
    let read = |reply| {
        let Reply::LinkedPackage(linked) = reply else { return None };
        let output = linked.output.map(|it| Package { program: rehash(Arc::unwrap_or_clone(it.program)).into(), ..it });
        Some(Diagnosed::new(output, linked.diagnostics))
    };
    ask(pool, scope, Subject::Package, &request, files, read).await
}

/// `read` gives nothing for a reply that does not answer the request.
async fn ask<T>(
    pool: &Arc<Pool>,
    scope: &Scope,
    subject: Subject,
    request: &Request<'_>,
    files: &SourceFiles,
    read: impl Fn(Reply) -> Option<Diagnosed<T>>,
) -> Result<Diagnosed<T>> {
    let limits = pool.limits();
    let time_limit = TRANSPILE_BUDGET + Duration::from_millis(limits.call_timeout_ms.into());
    let loading = format!("loading the {subject}");

    let mut purpose = Purpose::Begin;
    let mut has_crashed = false;
    loop {
        let mut lease = pool.acquire(scope, purpose, None).await?;
        let (_charge, mut progress) = (Charge::open(pool, scope, lease.sent_at()), None);
        let on_event = |event| {
            if !matches!(event, Event::Logged(_)) {
                progress = Some(event);
            }
            true
        };
        let loss = match lease.exchange(request, time_limit, on_event).await.map(&read) {
            Ok(Some(linked)) => return Ok(linked),
            Ok(None) => lease.distrust(),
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
            (Loss::Overran, Some(Event::Loading(at))) => limits.exceeded_at(Limit::CallCpuMs, &loading, at),
            (Loss::TimedOut, Some(Event::Loading(at))) => limits.exceeded_at(Limit::CallTimeoutMs, &loading, at),
            (Loss::Crashed(how), Some(Event::Loading(at))) => {
                Diagnostic::error(subject.load_failed(), at, format!("{loading} killed its worker ({how})"))
            }
            (_, Some(Event::Transpiling(file))) => too_intricate(&file, files),
            (Loss::Crashed(how), _) => return Err(unavailable(&how)),
            (Loss::Overran | Loss::TimedOut, _) => return Err(unavailable("it did not answer")),
        };
        return Ok(Diagnosed::failed(diagnostic));
    }
}

/// Workers find programs by hash, so the hash is not taken on a worker's word.
fn rehash(Program { entry, modules, .. }: Program) -> Program {
    program::assemble(entry, modules)
}

fn now_ms() -> i64 {
    Timestamp::from(SystemTime::now()).as_millis()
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
