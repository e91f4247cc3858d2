//! TypeScript goes in, and real worker processes run it.

mod calls;
mod capabilities;
mod contracts;
mod executions;
mod fixture;
mod functions;
mod globals;
mod intloom;
mod limits;
mod modules;
mod node;
mod packages;
mod pool;
mod replay;
mod schemas;
mod stage;
mod workers;
