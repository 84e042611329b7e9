//! A library whose name is not its package's, and which only `capabilities![…]` names.

#![forbid(unsafe_code)]

use capability_runtime::capability;

/// Give the balance.
#[capability(side_effect = "none", risk = "low")]
fn balance() {}
