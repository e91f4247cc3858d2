//! TypeScript goes in, and real worker processes run it.

#![allow(clippy::unwrap_used, reason = "a helper that fails should fail its test")]

mod behaviors;
mod calls;
mod capabilities;
mod contracts;
mod executions;
mod fetch;
mod fixture;
mod functions;
mod globals;
mod grants;
mod intloom;
mod limits;
mod modules;
mod node;
mod packages;
mod pool;
mod proto;
mod proto_oracle;
mod replay;
mod schemas;
mod stage;
mod workers;
