//! Figures that change nothing.

use capability_runtime::prelude::*;

use super::LARGEST_AMOUNT;
use crate::ledger::{Cents, Ledger, today};

/// What is owed, by how late it is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Aging {
    /// Not yet overdue.
    pub current_cents: Cents,
    /// Up to 30 days late.
    pub up_to_30_days_cents: Cents,
    /// From 31 to 90 days late.
    pub up_to_90_days_cents: Cents,
    /// Later still.
    pub over_90_days_cents: Cents,
}

/// Sum up what is owed today, by how late it is.
#[capability(side_effect = "read", risk = "low", expose(mcp, direct, ai_sdk), tags("reports"))]
pub async fn aging_report(ledger: State<Ledger>) -> Result<Aging> {
    let (mut aging, today) = (Aging::default(), today());
    for (due_on, owed) in ledger.read().await?.outstanding_by_due_date().await? {
        let bucket = match today.since(due_on)?.get_days() {
            ..=0 => &mut aging.current_cents,
            1..=30 => &mut aging.up_to_30_days_cents,
            31..=90 => &mut aging.up_to_90_days_cents,
            91.. => &mut aging.over_90_days_cents,
        };
        *bucket = *bucket + owed;
    }
    Ok(aging)
}

/// A late payment.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Lateness {
    /// What is owed, in euro cents.
    #[schemars(range(max = LARGEST_AMOUNT))]
    pub amount_cents: Cents,
    /// For how many days.
    #[schemars(range(max = 3650))]
    pub days: u16,
    /// The yearly rate in hundredths of a percent: 800 is 8%.
    #[schemars(range(max = 10_000))]
    pub rate_basis_points: u16,
}

/// Work out simple interest on a late payment, in cents, rounded down. A year is 365 days.
#[capability(side_effect = "none", risk = "low", expose(mcp, direct, ai_sdk), tags("reports"))]
pub fn late_interest(late: Lateness) -> Result<Cents> {
    let product = i128::from(late.amount_cents.get())
        * i128::from(late.days)
        * i128::from(late.rate_basis_points);
    Ok(Cents::new((product / (365 * 10_000)).try_into()?))
}
