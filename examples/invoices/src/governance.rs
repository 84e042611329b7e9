//! Who may do what, and when a person must agree.

use capability_runtime::prelude::*;

use crate::capabilities::{refund_payment, send_reminder, set_bank_account};
use crate::ledger::Cents;
use crate::staff::{CONTROLLER, REVIEWER};

const LARGE_REFUND: Cents = Cents::euros(500);
const DAILY_REFUND_CENTS: u64 = 200_000;

/// The application's whole declared contract. `capabilities.snapshot.json` is its committed form.
///
/// The defaults need no line here: a model must ask its user before it writes off an invoice, or sends mail
/// or money.
pub fn governance() -> Governance {
    Governance::new(capabilities![crate])
        .reviewers(REVIEWER)
        // It goes by effect, so a write that is added later is hidden too.
        .hide("only-controllers-write", |actor, capability| {
            capability.side_effect().commits() && !actor.has_role(CONTROLLER)
        })
        .policy_for::<refund_payment>(
            Policy::named("large-refunds").threshold("cents", LARGE_REFUND.get()),
            |_, refund| match refund.amount_cents > LARGE_REFUND {
                true => Verdict::review(format!("The refund is more than {LARGE_REFUND}.")),
                false => Verdict::Allow,
            },
        )
        // Without it, ten refunds of 499 would each pass under that threshold.
        .budget_for::<refund_payment>(
            "amount_cents",
            Budget::per_day("refunds", DAILY_REFUND_CENTS).then_review(),
        )
        // Its `critical` risk gates only models. A policy holds for a click in the UI as well.
        .policy_for::<set_bank_account>("four-eyes", |_, _| {
            Verdict::review("A second person checks every change of bank account.")
        })
        .rate_limit_for::<send_reminder>(Rate::per_hour(60))
}
