//! TypeScript goes in, and real worker processes run it.

mod calls;
mod fixture;
