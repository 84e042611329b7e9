//! The demo's fictional staff. A real application reads people and roles from its own directory.

use capability_runtime::Actor;

/// May change the ledger.
pub const CONTROLLER: &str = "controller";
/// May read the ledger and draft letters.
pub const ANALYST: &str = "analyst";
/// May approve other people's large or risky calls.
pub const REVIEWER: &str = "reviewer";
/// May see everyone's calls in the console.
pub const OPERATOR: &str = "operator";

/// Ada, who runs the ledger.
pub fn controller() -> Actor {
    Actor::user("ada").with_role(CONTROLLER).with_role(OPERATOR)
}

/// Ben, a controller who also reviews.
pub fn reviewer() -> Actor {
    Actor::user("ben").with_role(CONTROLLER).with_role(REVIEWER)
}

/// Cleo, who only reads.
pub fn analyst() -> Actor {
    Actor::user("cleo").with_role(ANALYST)
}

/// All three.
pub fn everyone() -> [Actor; 3] {
    [controller(), reviewer(), analyst()]
}
