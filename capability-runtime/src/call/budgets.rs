//! What a call would draw from its budgets.

use super::trail::Trail;
use crate::approval::Approval;
use crate::catalogue::Entry;
use crate::decision::{Demand, Objection};
use crate::store::operations::{Account, Spend};
use crate::text::Span;
use crate::{Actor, Code, Gate};

/// An amount to reserve, and the gate that lets it pass its ceiling.
pub(crate) struct Draw {
    spend: Spend,
    lifted_by: Option<Gate>,
    is_over: bool,
}

impl Draw {
    /// The reservation for a call that runs under `approval`, which lifts only a ceiling that it names.
    pub(crate) fn under(self, approval: Option<&Approval>) -> Spend {
        let lifted = approval.zip(self.lifted_by).is_some_and(|(approval, gate)| {
            approval.gate >= gate && approval.over_budgets.contains(&self.spend.account.budget)
        });
        Spend { ceiling: self.spend.ceiling.filter(|_| !lifted), ..self.spend }
    }
}

/// The names of the budgets that `draws` would pass.
pub(crate) fn passed(draws: &[Draw]) -> Vec<String> {
    draws.iter().filter(|draw| draw.is_over).map(|draw| draw.spend.account.budget.clone()).collect()
}

pub(crate) fn accounts(entry: &Entry, actor: &Actor) -> Vec<Account> {
    let account = |budget: &crate::Budget| Account {
        budget: budget.name.clone(),
        actor: actor.id().to_owned(),
        window: budget.window,
    };
    entry.charges.iter().map(|charge| account(&charge.budget)).collect()
}

/// Weighs the call's amounts against what each of its [`accounts`] has `spent`.
pub(crate) fn weigh(
    entry: &Entry,
    arguments: &str,
    spent: &[u64],
    trail: &mut Trail,
) -> (Vec<Draw>, Vec<Objection>) {
    let (mut draws, mut objections) = (Vec::new(), Vec::new());
    for ((charge, account), &spent) in
        entry.charges.iter().zip(accounts(entry, trail.call.actor())).zip(spent)
    {
        let (budget, amount) = (&charge.budget, charge.amount(arguments));
        let limit = budget.limit.min(i64::MAX.unsigned_abs() - 1);
        let objection = (spent.saturating_add(amount) > limit).then(|| Objection {
            by: charge.name.clone(),
            demand: budget.then.map_or(Demand::Deny(Code::BudgetExceeded), Demand::Gate),
            reason: format!(
                "`{}` is over the budget of {limit} in {}, which has {} left.",
                charge.field,
                Span(budget.window),
                limit.saturating_sub(spent)
            ),
        });
        trail.note(|record| {
            record.policies.push(Objection::ruling(&charge.name, objection.as_ref()))
        });
        draws.push(Draw {
            spend: Spend { account, amount, ceiling: Some(limit) },
            lifted_by: budget.then,
            is_over: objection.is_some(),
        });
        objections.extend(objection);
    }
    (draws, objections)
}
