//! An earlier version of `billing`.

#![forbid(unsafe_code)]

use capability_runtime::capability;

/// Charge a card, with a fault since fixed.
#[capability(side_effect = "none", risk = "low")]
fn charge_twice() {}
