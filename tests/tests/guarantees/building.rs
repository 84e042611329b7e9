//! Mistakes are found before any call, all together.

use std::time::Duration;

use capability_runtime::prelude::*;

use crate::bank;

mod faulty {
    use capability_runtime::prelude::*;

    pub struct Ledger;

    /// One.
    #[capability(id = "twin", side_effect = "read", risk = "low")]
    async fn first() {}

    /// Two.
    #[capability(id = "twin", side_effect = "read", risk = "low")]
    async fn second() {}

    /// Needs state and a review.
    #[capability(side_effect = "read", risk = "critical", expose(mcp))]
    async fn needy(_ledger: State<Ledger>) {}

    #[derive(Deserialize, JsonSchema)]
    struct Doubled {
        #[schemars(pattern(r"(a+)\1"))]
        text: String,
    }

    /// Has a pattern that only a backtracking engine can run.
    #[capability(side_effect = "read", risk = "low")]
    async fn slow(input: Doubled) -> String {
        input.text
    }
}

mod empty {}

#[track_caller]
fn assert_problems(builder: capability_runtime::Builder, expected: &[&[&str]]) {
    let error = builder.build().unwrap_err();
    for words in expected {
        assert!(
            error.problems().iter().any(|problem| words.iter().all(|word| problem.contains(word))),
            "{words:?} in {error}"
        );
    }
    assert_eq!(error.problems().len(), expected.len(), "{error}");
}

#[test]
fn mistakes_in_declarations_are_reported_together() {
    let registry = capabilities![crate::building::faulty, crate::building::empty];
    assert_problems(
        Runtime::builder(Governance::new(registry)),
        &[
            &["`twin` is declared at", "building.rs:15", "building.rs:19"],
            &["empty", "declares no capability"],
            &["`needy`", "Ledger", ".state("],
            &["`needy`", ".reviewers("],
            &["`slow`", "input schema"],
            &["no store is chosen"],
        ],
    );
}

#[test]
fn mistakes_in_governance_are_reported_together() {
    let governance = bank::governance()
        .policy("same", |_| Verdict::Allow)
        .policy_for::<bank::refund>("same", |_, _| Verdict::Allow)
        .policy_for::<crate::reach::stranger::balance>("lost", |_, _| Verdict::Allow)
        .budget_for::<bank::refund>("reference", Budget::per_day("text", 1))
        .budget_for::<bank::refund>("cents", Budget::per_day("shared", 1))
        .budget_for::<bank::pay>("cents", Budget::per_day("shared", 2))
        .rate_limit(Rate::per_second(0))
        .timeout(Duration::ZERO)
        .max_input_depth(121);
    assert_problems(
        Runtime::builder(governance).shared_state(bank::Bank::new()).store(Store::memory()),
        &[
            &["two policies named \"same\""],
            &["`balance`", "is not admitted"],
            &["`reference`", "not a required integer"],
            &["\"shared\"", "differs"],
            &["`rate_limit`"],
            &["`timeout` is zero"],
            &["`max_input_depth`", "120"],
        ],
    );
}
