//! Policies only tighten, in any order, and one that gives no verdict denies.

use std::sync::atomic::Ordering;
use std::time::Duration;

use capability_runtime::audit::Ruling;
use capability_runtime::prelude::*;
use capability_runtime::{Code, Stage};
use serde_json::json;

use crate::bank::*;

async fn rulings(app: &App) -> Vec<(String, String, Ruling)> {
    let record = app.audit().await.unwrap().pop().unwrap();
    record
        .policies
        .iter()
        .map(|it| (it.policy.name.clone(), it.policy.version.clone(), it.verdict))
        .collect()
}

#[tokio::test]
async fn a_typed_policy_sees_the_input_and_gates_every_surface() {
    let large = |_: Request<'_>, input: &Refund| {
        if input.cents >= 500 { Verdict::review("It is large.") } else { Verdict::Allow }
    };
    let app = App::new(governance().policy_for::<refund>("large", large));
    assert!(app.model("refund", json!({"cents": 499})).await.is_ok());
    for surface in [Surface::Mcp, Surface::Direct] {
        let id = waiting(app.call(&ada(), surface, "refund", json!({"cents": 500})).await);
        let approval = app.approvals().get(&id).await.unwrap();
        assert_eq!(
            (approval.gate, approval.reasons),
            (Gate::Review, vec!["It is large.".to_owned()])
        );
    }
    assert_eq!(app.bank.ran(), ["refund 499"]);
}

#[tokio::test]
async fn a_policy_cannot_lower_a_gate() {
    let app = App::new(
        governance()
            .policy("easy", |_| Verdict::Allow)
            .policy("mild", |_| Verdict::confirm("Ask.")),
    );
    let reply = app.model("close_books", json!({})).await;
    assert_eq!(reply.unwrap_err().waiting().unwrap().gate, Gate::Review);
}

#[tokio::test]
async fn the_answer_and_the_audit_do_not_depend_on_the_order_of_policies() {
    let add = [
        |g: Governance| g.policy("a", |_| Verdict::confirm("Ask.")),
        |g: Governance| {
            g.async_policy(Policy::named("b").version(3), async |_| {
                tokio::task::yield_now().await;
                Ok(Verdict::deny("Closed today."))
            })
        },
        |g: Governance| g.policy("c", |_| Verdict::deny("Never.")),
    ];
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        let app = App::new(order.iter().fold(governance(), |governance, &n| add[n](governance)));
        assert_eq!(failure(app.model("balance", json!({})).await).message, "Closed today. (b)");
        let expected =
            [("a", "1", Ruling::Confirm), ("b", "3", Ruling::Deny), ("c", "1", Ruling::Deny)];
        assert_eq!(
            rulings(&app).await,
            expected.map(|(name, version, verdict)| (name.into(), version.into(), verdict))
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_policy_that_fails_panics_or_hangs_denies_and_keeps_its_cause_private() {
    let broken = [
        governance().policy("p", |_| panic!("hunter2")),
        governance().async_policy("p", async |_| panic!("hunter2")),
        governance().async_policy("p", async |_| Err("hunter2".into())),
        governance().async_policy("p", async |_| Err(Error::domain("hunter2"))),
        governance()
            .async_policy("p", async |request| request.state::<String>().map(|_| Verdict::Allow)),
        governance().async_policy("p", async |_| std::future::pending().await),
    ];
    for governance in broken {
        let app = App::new(governance);
        let denial = failure(app.model("refund", json!({"cents": 1})).await);
        assert_eq!((denial.code, denial.stage), (Code::PolicyDenied, Stage::Policy));
        assert!(!denial.message.contains("hunter2"));
        assert_eq!(rulings(&app).await[0].2, Ruling::Error);
        assert!(app.bank.ran().is_empty());
    }
}

#[tokio::test]
async fn a_synchronous_policy_that_outlasts_the_timeout_denies() {
    let slow = |_: Request<'_>| {
        std::thread::sleep(Duration::from_millis(30));
        Verdict::Allow
    };
    let app = App::new(governance().timeout(Duration::from_millis(10)).policy("slow", slow));
    assert_eq!(code(app.model("refund", json!({"cents": 1})).await), Code::PolicyDenied);
    assert!(app.bank.ran().is_empty());
}

#[tokio::test]
async fn an_async_typed_policy_can_borrow_the_input_and_read_state() {
    let app =
        App::new(governance().async_policy_for::<refund>("covered", async |request, input| {
            let bank = request.state::<Bank>()?;
            tokio::task::yield_now().await;
            Ok(if input.cents > bank.owed.load(Ordering::SeqCst) {
                Verdict::deny("Too much.")
            } else {
                Verdict::Allow
            })
        }));
    assert!(app.model("refund", json!({"cents": 12_400})).await.is_ok());
    assert_eq!(code(app.model("refund", json!({"cents": 12_401})).await), Code::PolicyDenied);
}

#[tokio::test]
async fn a_denied_caller_learns_nothing_from_the_domain_rules() {
    let app = App::new(governance().policy("never", |_| Verdict::deny("No.")));
    app.bank.owed.store(0, Ordering::SeqCst);
    assert_eq!(code(app.write_off().await), Code::PolicyDenied);
}

mod unreviewed {
    use capability_runtime::prelude::*;

    /// Read.
    #[capability(side_effect = "read", risk = "low", expose(mcp))]
    async fn peek() {}

    #[tokio::test]
    async fn a_policys_review_denies_when_no_one_can_review() {
        let app = crate::bank::App::new(
            Governance::new(capabilities![self]).policy("p", |_| Verdict::review("Ask.")),
        );
        let denial = crate::bank::failure(app.model("peek", serde_json::json!({})).await);
        assert!(
            denial.code == capability_runtime::Code::PolicyDenied
                && denial.message.contains("reviewers")
        );
    }
}
