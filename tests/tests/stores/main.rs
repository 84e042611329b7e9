//! SQLite and Postgres as an application meets them: opening, roles, networks, outages, tampering and crashes.
//!
//! What all three stores must do alike is in the runtime's own `store::contract`.

#![cfg(test)]

/// Declares each function, which takes an empty [`site::Site`], as a test on both databases.
macro_rules! on_both_databases {
    ($($case:ident,)+) => {$(
        mod $case {
            #[tokio::test]
            async fn sqlite() {
                super::$case(&crate::site::Site::sqlite().await).await;
            }

            #[tokio::test]
            #[ignore = "needs Postgres"]
            async fn postgres() {
                super::$case(&crate::site::Site::postgres().await).await;
            }
        }
    )+};
}

mod application;
mod crash;
mod network;
mod opening;
mod outage;
mod pooler;
mod relay;
mod replica;
mod roles;
mod site;
mod tampering;
mod tls;
