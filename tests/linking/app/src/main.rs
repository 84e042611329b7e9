//! Checks what each spelling admits. It is a program and not a test so that it is linked as a release is.

#![forbid(unsafe_code)]

use capability_runtime::{Registry, capabilities, capability};

/// Declared in the binary.
#[capability(side_effect = "none", risk = "low")]
fn in_binary() {}

#[track_caller]
fn check(claim: &str, registry: Registry, expected: &[&str]) {
    assert_eq!(registry.ids().collect::<Vec<_>>(), expected, "{claim}");
    println!("ok: {claim}");
}

fn main() {
    check("a binary is not its library", capabilities![crate], &["in_binary"]);
    check("a library is not its binary", app::registry(), &["in_library"]);
    check("a binary can name its library", capabilities![app], &["in_library"]);
    check("naming a library links it, under any name", capabilities![books], &["balance"]);
    check(
        "a renamed dependency is admitted, and neither its dependencies nor its other versions are",
        capabilities![crate, billing],
        &["charge", "in_binary", "refund"],
    );
    check(
        "a name with no version, which fits two, admits neither",
        capabilities![billing_old],
        &[],
    );
    check("a path admits one module", capabilities![billing::refunds], &["refund"]);
    check(
        "the crate that stays out is linked all the same",
        billing::with_dependencies(),
        &["charge", "refund", "unlock"],
    );
}
