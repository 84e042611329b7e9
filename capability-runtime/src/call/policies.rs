//! The `policy` stage: asks every policy, and hands what they said to the decision.

use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt as _, StreamExt as _};

use super::trail::Trail;
use super::{Call, Failure};
use crate::catalogue::Entry;
use crate::decision::{self, Facts, Objection, Required};
use crate::governance::{Logic, Request, Rule};
use crate::handler::Input;
use crate::{Result, Stage, Verdict, contain};

/// Every policy is asked even after one denies, so that the audit has each verdict whatever their order.
pub(crate) async fn ask(
    entry: &Entry,
    arguments: &str,
    input: &Input,
    trail: &mut Trail,
) -> Vec<Objection> {
    trail.stage = Stage::Policy;
    let mut objections = Vec::new();
    if entry.rules.is_empty() {
        return objections;
    }
    let call = trail.call.clone();
    let request = Request { call: &call, contract: &entry.contract, arguments };
    let mut rulings = Vec::with_capacity(entry.rules.len() + entry.charges.len());
    let mut unanswered = Vec::new();
    for (position, rule) in entry.rules.iter().enumerate() {
        let objection = match &rule.logic {
            // It did not hide the capability, or the call would have ended at `resolve`.
            Logic::Hide(_) => None,
            Logic::Sync(judge) => objection(rule, contain::now(|| judge(request, input)), trail),
            Logic::Async(judge) => {
                unanswered.push(
                    contain::later(async move { judge(request, input).await })
                        .map(move |verdict| (position, rule, verdict)),
                );
                // If the time runs out, this is what the audit says of it.
                rulings.push(Objection::ruling(
                    &rule.policy.name,
                    Objection::of(&rule.policy.name, None).as_ref(),
                ));
                continue;
            }
        };
        rulings.push(Objection::ruling(&rule.policy.name, objection.as_ref()));
        objections.extend(objection);
    }
    trail.note(|record| record.policies = rulings);

    if !unanswered.is_empty() {
        let mut answers: FuturesUnordered<_> = unanswered.into_iter().collect();
        while let Some((position, rule, verdict)) = answers.next().await {
            let objection = objection(rule, verdict, trail);
            let ruling = Objection::ruling(&rule.policy.name, objection.as_ref());
            trail.note(|record| {
                record
                    .policies
                    .get_mut(position)
                    .into_iter()
                    .for_each(|slot| *slot = ruling.clone())
            });
            objections.extend(objection);
        }
        objections.sort_by(|a, b| a.by.name.cmp(&b.by.name));
    }
    objections
}

fn objection(rule: &Rule, verdict: Result<Verdict>, trail: &Trail) -> Option<Objection> {
    let name = &rule.policy.name;
    let verdict =
        verdict.inspect_err(|cause| trail.log(&format_args!("policy {}: {cause}", name.name)));
    Objection::of(name, verdict.ok())
}

pub(crate) fn decide(
    entry: &Entry,
    objections: &[Objection],
    trail: &Trail,
) -> Result<Required, Failure> {
    let call: &Call = &trail.call;
    decision::decide(Facts {
        terms: entry.contract.terms(),
        surface: call.surface(),
        requester: call.actor().kind(),
        has_reviewers: call.core().catalogue.settings.reviewers.is_some(),
        objections,
    })
}
