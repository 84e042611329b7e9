//! Linked, because `billing` uses it, and never named by the application.

#![forbid(unsafe_code)]

use capability_runtime::capability;

/// Unlock every account.
#[capability(side_effect = "none", risk = "low")]
fn unlock() {}
