//! The vocabulary that every other crate shares: names, errors, graphs, contracts, bundles and journal events.
//!
//! Nothing here does I/O. Most of these types are stored, so their serialized form is a file format: add optional
//! fields and new variants freely, but never rename or reinterpret what is there.

pub mod behavior;
pub mod bundle;
pub mod call;
pub mod case;
pub mod connector;
pub mod contract;
pub mod conversation;
pub mod diagnostic;
pub mod effect;
pub mod error;
pub mod expression;
pub mod function;
pub mod grants;
pub mod graph;
pub mod host;
pub mod http;
pub mod identity;
pub mod journal;
pub mod json;
pub mod limits;
pub mod names;
pub mod package;
pub mod pattern;
mod question;
pub mod readers;
pub mod schedule;
pub mod task;
pub mod template;
pub mod time;
mod trace_parent;
pub mod trigger;
pub mod wait;

pub use diagnostic::{Diagnostic, DiagnosticCode, Location, Severity};
pub use error::{Error, ErrorCode, Result};
pub use limits::{Limit, Limits};
pub use names::{CallId, ContentHash, EntryId, Revision, RunId, Scope, ToolName};
pub use time::Timestamp;
pub use trace_parent::TraceParent;

/// Text that flows through a run. It is shared, since one value is often an input, an output and a variable at once.
pub type Text = std::sync::Arc<str>;

/// For `skip_serializing_if`: stored and sent forms leave out what has its default value.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
