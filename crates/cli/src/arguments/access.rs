//! Secrets and tokens.

use clap::Subcommand;
use toolwright_model::Timestamp;
use toolwright_model::host::HostPattern;
use toolwright_model::identity::Role;

use super::one_of;

#[derive(Subcommand)]
pub(crate) enum Secret {
    /// Store or replace a secret. Its value is asked for, or read from standard input
    Set {
        name: String,
        /// A host that it may be sent to, such as api.example.com. Repeat it for each. A webhook's secret needs none
        #[arg(long = "host", value_name = "HOST")]
        hosts: Vec<HostPattern>,
        /// Allow it in a request's body, besides its URL and headers
        #[arg(long)]
        in_body: bool,
    },
    /// List the secrets, without their values
    List,
    /// Remove a secret
    Remove { name: String },
}

#[derive(Subcommand)]
pub(crate) enum Token {
    /// Make a token for the scope, and print it this once
    Create {
        #[arg(long, value_parser = one_of::<Role>(&["user", "author", "operator"]))]
        role: Role,
        /// Names the holder in the audit log
        #[arg(long)]
        label: Option<String>,
        /// Such as 2027-01-31T09:00:00Z
        #[arg(long, value_name = "TIME")]
        expires_at: Option<Timestamp>,
    },
    /// List the tokens that have not been revoked
    List,
    /// Revoke a token
    Revoke { id: String },
}
