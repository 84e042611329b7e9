//! The decision against a naive model of the documented rules, over every effect, risk, surface and set of verdicts.

use super::*;
use crate::{Risk, SideEffect};

/// What a policy can do, with the word that the model knows it by.
fn answers() -> [(&'static str, Option<Verdict>); 5] {
    [
        ("allow", Some(Verdict::Allow)),
        ("confirm", Some(Verdict::confirm(""))),
        ("review", Some(Verdict::review(""))),
        ("deny", Some(Verdict::deny(""))),
        ("fail", None),
    ]
}

/// The rules as the manual states them, on words alone.
fn naive(facts: &Facts<'_>, said: &[&str]) -> &'static str {
    let terms = facts.terms;
    let gated = !["direct", "test"].contains(&facts.surface.as_str()) && terms.ungated.is_none();
    let (risk, effect, declared) =
        (terms.risk.as_str(), terms.side_effect.as_str(), terms.approval.as_str());
    let review = said.contains(&"review") || gated && (risk == "critical" || declared == "review");
    let confirm = said.contains(&"confirm")
        || gated
            && (risk == "high"
                || effect == "destructive"
                || effect == "external"
                || declared == "confirm");
    let second_person = review || confirm && facts.requester.as_str() == "service";
    if said.contains(&"deny") || said.contains(&"fail") || second_person && !facts.has_reviewers {
        "deny"
    } else if second_person {
        "review"
    } else if confirm {
        "confirm"
    } else {
        "none"
    }
}

fn all_terms() -> Vec<Terms> {
    let mut all = Vec::new();
    for &effect in SideEffect::ALL {
        for &risk in Risk::ALL {
            let plain = Terms::new("x", "X.", effect, risk);
            all.extend(Gate::ALL.iter().map(|&approval| Terms { approval, ..plain.clone() }));
            all.push(Terms { ungated: Some("why".into()), ..plain });
        }
    }
    all
}

#[test]
fn the_decision_agrees_with_the_naive_model_in_either_order() {
    let name = Arc::new(PolicyName { name: "p".into(), version: "1".into() });
    let all_terms = all_terms();
    for set in 0..1 << answers().len() {
        let chosen = answers().into_iter().enumerate().filter(|(bit, _)| set >> bit & 1 == 1);
        let (said, verdicts): (Vec<_>, Vec<_>) = chosen.map(|(_, answer)| answer).unzip();
        let forwards: Vec<_> =
            verdicts.into_iter().filter_map(|verdict| Objection::of(&name, verdict)).collect();
        let backwards: Vec<_> = forwards.iter().rev().cloned().collect();
        for (terms, &surface) in all_terms
            .iter()
            .flat_map(|terms| Surface::ALL.iter().map(move |surface| (terms, surface)))
        {
            for (&requester, has_reviewers) in
                ActorKind::ALL.iter().flat_map(|kind| [(kind, false), (kind, true)])
            {
                for objections in [&forwards, &backwards] {
                    let facts = Facts { terms, surface, requester, has_reviewers, objections };
                    let decided = decide(facts).map_or("deny", |required| required.gate().as_str());
                    assert_eq!(
                        decided,
                        naive(&facts, &said),
                        "{terms:?} {surface} {requester} {has_reviewers} {said:?}"
                    );
                }
            }
        }
    }
}

#[test]
fn without_an_approval_only_an_ungated_call_gets_a_permit() {
    for &gate in Gate::ALL {
        match admit(Required(gate), None, None, &[]) {
            Admission::Run(permit) => assert!(gate == Gate::None && permit.approval().is_none()),
            other => assert!(
                matches!(other, Admission::Ask(asked) if asked == gate && gate != Gate::None)
            ),
        }
    }
}
