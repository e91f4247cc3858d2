//! A store on whichever database the tests are being run against.

use std::path::Path;

use toolwright_model::Result;

use crate::Store;

impl Store {
    /// The same `folder` gives the same store. It is on the server that `TOOLWRIGHT_TEST_POSTGRES` names, if that is set.
    pub async fn for_test(folder: &Path) -> Result<Self> {
        match std::env::var("TOOLWRIGHT_TEST_POSTGRES") {
            Err(_) => Self::open(&folder.join("store.db")),
            #[cfg(not(feature = "postgres"))]
            Ok(_) => panic!("TOOLWRIGHT_TEST_POSTGRES needs the feature `cluster`"),
            #[cfg(feature = "postgres")]
            Ok(server) => Self::connect(database_for(&server, folder).await?, 2).await,
        }
    }
}

#[cfg(feature = "postgres")]
pub(crate) async fn database_for(server: &str, folder: &Path) -> Result<crate::postgres::Address> {
    let hash = toolwright_model::ContentHash::of(folder.to_string_lossy().as_ref());
    let name = format!("test_{:.16}", hash.as_str());
    let address = |database| crate::postgres::Address::new(&format!("{server}/{database}?sslmode=disable"), None);
    let (client, connection) = address("postgres")?.connect().await?;
    tokio::spawn(connection);
    // It may be there already.
    _ = client.batch_execute(&format!("CREATE DATABASE {name}")).await;
    address(&name)
}
