//! Transpiles and runs TypeScript in jailed worker processes.
//!
//! The crate has two halves, which share only `protocol`. `host` runs in the server: it keeps a pool of workers,
//! drives each call slice by slice, and trusts nothing that a worker says. `worker` runs in the same executable,
//! started again with [`WORKER_ARGUMENT`]: it jails itself, and is the only place where oxc or QuickJS ever run.

mod host;
mod program;
mod protocol;
mod worker;

#[cfg(feature = "fuzzing")]
pub use host::fuzzing::hear_from_a_worker;
pub use host::{Call, Completion, Execution, Invocation, Mode, Sandbox, SandboxOptions, StageContext, Subject};
pub use program::{Linked, definition_of};
pub use worker::run_worker;

/// The host starts a worker as `executable WORKER_ARGUMENT`, and `main` answers that with [`run_worker`].
pub const WORKER_ARGUMENT: &str = "__worker";

/// A `.d.ts` file that declares the module `toolwright`.
pub const TYPE_DECLARATIONS: &str = include_str!("../js/toolwright.d.ts");

/// A `.d.ts` file that declares `@intloom/workflow-sdk` and `@intloom/utils`, which staged packages import.
pub const PACKAGE_TYPE_DECLARATIONS: &str = include_str!("../js/intloom.d.ts");

/// Of the Zod that scripts get.
pub const ZOD_VERSION: &str = include_str!(concat!(env!("OUT_DIR"), "/js/dist/zod-version.txt"));

/// The licences of the npm packages that are embedded in this crate.
pub const THIRD_PARTY_NOTICES: &str = include_str!(concat!(env!("OUT_DIR"), "/js/dist/notices.txt"));
