//! Turns an entry's source files into what can be stored and run, or into all that is wrong with them.
//!
//! Nothing here reads a disk or runs JavaScript. Sources are untrusted, so time and memory are linear in their size
//! and every recursion has a bound. A mistake is data: readers note it and carry on, so that one pass finds them all.

mod cases;
mod expression;
mod files;
mod flat;
mod report;
mod schemas;
mod script;
mod staged;
mod template;
mod triggers;
mod workflow;
mod yaml;

pub use cases::{mocks, mocks_file};
pub use files::{normalize, normalize_text};
pub use schemas::{read_json, schemas};
pub use script::{UnlinkedScript, script};
pub use staged::{Resource, assets, package_name};
pub use workflow::{UnlinkedWorkflow, Workflow, definition, unlinked_workflow, workflow};
