//! TypeScript goes in, and real worker processes run it.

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
mod replay;
mod schemas;
mod stage;
mod workers;
