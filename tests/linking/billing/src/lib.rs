//! Renames the runtime, and is itself renamed by the application.

#![forbid(unsafe_code)]

use governed::capability;

/// Charge a card.
#[capability(side_effect = "none", risk = "low")]
fn charge() {}

/// Shows that `stowaway` is in the program.
pub fn with_dependencies() -> governed::Registry {
    governed::capabilities![crate, stowaway]
}

pub mod refunds {
    /// Refund a charge.
    #[governed::capability(side_effect = "none", risk = "low")]
    async fn refund() {}
}
