//! TypeScript goes in, and real worker processes run it.

mod calls;
mod contracts;
mod fixture;
mod globals;
mod limits;
mod modules;
mod node;
mod packages;
mod pool;
mod replay;
mod schemas;
mod workers;
