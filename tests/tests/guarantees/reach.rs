//! Deny by default, one decision, and the same answer for all that cannot be reached.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use capability_runtime::audit::Ruling;
use capability_runtime::prelude::*;
use capability_runtime::{Code, Invocation, Scope};
use serde_json::json;

use crate::bank::{self, *};

fn with_payroll_hidden() -> App {
    App::new(governance().hide_for::<salaries>("payroll-only", |actor| !actor.has_role("payroll")))
}

#[tokio::test]
async fn a_capability_is_listed_and_callable_on_exactly_the_surfaces_that_it_names() {
    let app = App::new(governance());
    for &surface in Surface::ALL {
        let exposed = matches!(surface, Surface::Mcp | Surface::AiSdk | Surface::Direct);
        assert_eq!(
            app.tools(&ada(), surface).contains(&"balance".to_owned()),
            exposed,
            "{surface}"
        );
        assert_eq!(
            app.call(&ada(), surface, "balance", json!({})).await.is_ok(),
            exposed,
            "{surface}"
        );
        assert_eq!(
            code(app.call(&ada(), surface, "unlisted", json!({"year": 1})).await),
            Code::NotFound
        );
    }
}

#[tokio::test]
async fn unknown_unexposed_and_hidden_get_the_same_answer_whatever_the_input() {
    let app = App::new(governance().hide_for::<salaries>("closed", |_| true).max_input_bytes(500));
    let gateway = app.runtime().gateway(Surface::Mcp);
    let unknown =
        gateway.call(Invocation::new(ada(), "nothing", "{}")).await.unwrap_err().to_json();
    assert!(!unknown.contains("call_id"), "{unknown}");
    for arguments in
        [r#"{"year":2026}"#, r#"{"year":"x"}"#, "{", &"[".repeat(100), &" ".repeat(501)]
    {
        for tool in ["nothing", "unlisted", "salaries"] {
            let answer = gateway.call(Invocation::new(ada(), tool, arguments)).await.unwrap_err();
            assert_eq!(answer.to_json(), unknown, "{tool} {arguments}");
        }
    }
}

#[tokio::test]
async fn hiding_depends_on_the_actor_and_the_audit_says_which_policy_hid() {
    let app = with_payroll_hidden();
    let clerk = Actor::user("lin").with_role("payroll");
    assert!(app.tools(&clerk, Surface::Mcp).contains(&"salaries".to_owned()));
    assert!(!app.tools(&ada(), Surface::Mcp).contains(&"salaries".to_owned()));
    assert_eq!(code(app.model("salaries", json!({"year": 1})).await), Code::NotFound);
    assert!(app.call(&clerk, Surface::Mcp, "salaries", json!({"year": 1})).await.is_ok());
    let hidden = &app.audit().await.unwrap()[0].policies[0];
    assert_eq!((hidden.policy.name.as_str(), hidden.verdict), ("payroll-only", Ruling::Hide));
}

#[tokio::test]
async fn having_been_listed_gives_no_right_to_call() {
    let hidden = Arc::new(AtomicBool::new(false));
    let switch = Arc::clone(&hidden);
    let app = App::new(governance().hide("switch", move |_, _| switch.load(Ordering::SeqCst)));
    assert!(!app.tools(&ada(), Surface::Mcp).is_empty());
    hidden.store(true, Ordering::SeqCst);
    assert_eq!(code(app.model("balance", json!({})).await), Code::NotFound);
}

#[tokio::test]
async fn a_hiding_policy_that_panics_hides() {
    let app = App::new(governance().hide("broken", |_, _| panic!("no directory")));
    assert!(app.tools(&ada(), Surface::Mcp).is_empty());
    assert_eq!(code(app.model("balance", json!({})).await), Code::NotFound);
}

#[tokio::test]
async fn listings_are_ordered_and_a_scope_only_narrows_them() {
    let app = with_payroll_hidden();
    assert_eq!(
        app.tools(&ada(), Surface::Mcp),
        ["balance", "close_books", "pay", "refund", "write_off"]
    );
    let gateway = app.runtime().gateway(Surface::Mcp);
    let listed = |scope| {
        gateway
            .list(&ada(), &scope)
            .iter()
            .map(|contract| contract.id().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(listed(Scope::tokens(["accounts", "payroll"])), ["balance"]);
    assert!(listed(Scope::tokens(["other"]).narrow(["accounts"])).is_empty());
}

#[tokio::test]
async fn arguments_cannot_name_the_actor_the_surface_or_an_approval() {
    let app = App::new(governance());
    for claim in ["actor", "surface", "call", "approved", "approval_id"] {
        assert_eq!(
            code(app.model("write_off", json!({"id": 7, claim: "direct"})).await),
            Code::InputInvalid
        );
    }
    assert!(app.bank.ran().is_empty());
}

pub mod stranger {
    use capability_runtime::prelude::*;

    /// Has the id of an admitted capability.
    #[capability(side_effect = "read", risk = "low", expose(direct))]
    pub async fn balance() -> i64 {
        0
    }
}

#[tokio::test]
async fn a_typed_call_reaches_only_the_function_that_it_names() {
    let app = App::new(governance());
    let direct = app.runtime().direct(ada());
    assert_eq!(direct.call::<bank::balance>(()).await, Ok(12_400));
    assert_eq!(
        direct.call::<stranger::balance>(()).await.unwrap_err().code(),
        Some(Code::NotFound)
    );
}
