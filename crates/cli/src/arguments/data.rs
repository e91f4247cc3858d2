//! Reading what behaviours and workflows have stored.

use clap::{Args, Subcommand};

#[derive(Subcommand)]
pub(crate) enum Readmodel {
    /// List the read models. With --json, each has its schema
    List,
    /// Show the row that has a key, or a page of rows
    Query {
        id: String,
        key: Option<String>,
        /// Only rows whose field has this value, such as status=open. Repeat it for each
        #[arg(long = "where", value_name = "FIELD=VALUE", value_parser = condition)]
        conditions: Vec<(String, String)>,
        /// A field, or -field for descending order [default: the key]
        #[arg(long, value_name = "FIELD", allow_hyphen_values = true)]
        order_by: Option<String>,
        /// At most 1000 [default: 50]
        #[arg(long)]
        limit: Option<u32>,
        /// Go on from the page that printed this
        #[arg(long)]
        cursor: Option<String>,
    },
}

#[derive(Subcommand)]
pub(crate) enum Storage {
    /// List Artifacts, newest first
    Artifacts(StorageListing),
    /// List Records, newest first
    Records(StorageListing),
    /// Show an Artifact, by its id or by its workflow and stage
    Artifact {
        #[arg(required_unless_present_any = ["workflow", "stage"], conflicts_with_all = ["workflow", "stage"])]
        id: Option<String>,
        #[arg(long, value_name = "NAME", requires = "stage")]
        workflow: Option<String>,
        #[arg(long, value_name = "NAME", requires = "workflow")]
        stage: Option<String>,
    },
    /// Show a Record
    Record { id: String },
}

#[derive(Args)]
pub(crate) struct StorageListing {
    /// Only those with this flowName
    #[arg(long, value_name = "NAME")]
    pub workflow: Option<String>,
    /// Only those with this stageName
    #[arg(long, value_name = "NAME")]
    pub stage: Option<String>,
    /// At most 200 [default: 50]
    #[arg(long)]
    pub limit: Option<u32>,
    /// Go on from the page that printed this
    #[arg(long)]
    pub cursor: Option<String>,
}

fn condition(text: &str) -> Result<(String, String), &'static str> {
    let (field, value) = text.split_once('=').ok_or("write a field and its value, such as status=open")?;
    Ok((field.into(), value.into()))
}
