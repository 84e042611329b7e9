//! Has the same name as its package's binary.

#![forbid(unsafe_code)]

use capability_runtime::capability;

/// Declared in the library.
#[capability(side_effect = "none", risk = "low")]
fn in_library() {}

/// What `crate` means here.
pub fn registry() -> capability_runtime::Registry {
    capability_runtime::capabilities![crate]
}
