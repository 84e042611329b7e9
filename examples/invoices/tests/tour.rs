//! The tour, as a newcomer runs it.

use std::process::Command;

#[test]
fn the_tour_shows_a_write_off_from_request_to_audit() {
    let tour = Command::new(env!("CARGO_BIN_EXE_invoices")).output().unwrap();
    assert!(tour.status.success(), "{}", String::from_utf8_lossy(&tour.stderr));

    let shown = String::from_utf8(tour.stdout).unwrap();
    let mut rest = shown.as_str();
    for expected in [
        "list_invoices",
        "INPUT_INVALID /limit",
        "approval_required: Write off invoice 7",
        "approved: Write off 12,400.00 EUR owed by Acme Anvils",
        "12,400.00 EUR written off",
        "refused",
        "waiting",
        "approved",
        "started",
        "succeeded",
    ] {
        rest = rest.split_once(expected).unwrap_or_else(|| panic!("no {expected:?} in\n{shown}")).1;
    }
}
