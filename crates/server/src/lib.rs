//! The operations on the wire: HTTP and MCP, served and called, and the rule that a data folder has one owner.

mod aevatar;
mod backups;
mod client;
#[cfg_attr(not(feature = "cluster"), path = "no_cluster.rs")]
mod cluster;
mod connection;
mod folder;
mod gateway;
mod http;
mod mcp;
mod owner;

pub use connection::{Connection, Destination, Identity};
pub use folder::{DataFolder, Tenure};
pub use gateway::Gateway;
pub use http::CONSOLE_NOTICES;
pub use mcp::serve_stdio;
pub use owner::Settings;
