//! The log, which goes to standard error.

use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

use crate::exit::{Failure, Outcome};

const LEVEL: &str = "TOOLWRIGHT_LOG";
const FORMAT: &str = "TOOLWRIGHT_LOG_FORMAT";

pub(crate) fn start() -> Outcome<()> {
    let setting =
        |name, default: &str| std::env::var(name).ok().filter(|set| !set.is_empty()).unwrap_or(default.into());
    let level: LevelFilter = setting(LEVEL, "warn").parse().map_err(|_| {
        Failure::usage("TOOLWRIGHT_LOG is not a level", "the levels are off, error, warn, info and debug")
    })?;
    // Libraries may quote requests at their finer levels, and `rmcp` warns of ordinary things, such as a cancellation.
    let shown = Targets::new().with_default(level.min(LevelFilter::WARN)).with_target("toolwright", level);
    let shown = shown.with_target("rmcp", LevelFilter::OFF);
    // Temporal's SDK warns of each retry. What comes of a failure is logged where it is known.
    let shown = shown.with_target("temporalio", LevelFilter::OFF);
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false).with_ansi(false);
    let lines = match &*setting(FORMAT, "text") {
        "text" => lines.boxed(),
        "json" => lines.json().flatten_event(true).boxed(),
        _ => return Err(Failure::usage("TOOLWRIGHT_LOG_FORMAT is not a format", "the formats are text and json")),
    };
    tracing_subscriber::registry().with(lines).with(shown).init();
    Ok(())
}
