//! Deciding and resuming.

use std::time::Duration;

use capability_runtime::{Code, Reply, Surface};
use serde_json::{Value, json};

use crate::shop::{Shop, person, post};

/// Ada asks, from the UI, for a payment that Rita must review.
async fn review(shop: &Shop) -> String {
    let answer = shop.post("ada", "/capabilities/pay", json!({"cents": 600, "card": "4242"})).await;
    assert_eq!((answer.status, &answer.json["status"]), (202, &json!("approval_required")));
    format!("/approvals/{}", answer.json["approval_id"].as_str().unwrap())
}

async fn model_pays(shop: &Shop) -> Reply {
    shop.app.call(&person("ada"), Surface::Mcp, "pay", json!({"cents": 5})).await
}

/// Ada's model asks for a payment that she must confirm.
async fn confirmation(shop: &Shop) -> String {
    format!("/approvals/{}", model_pays(shop).await.unwrap_err().waiting().unwrap().approval_id)
}

#[tokio::test]
async fn a_reviewer_approves_and_the_requester_resumes_once() {
    let shop = Shop::open();
    let path = review(&shop).await;
    let resume = async || shop.post("ada", &format!("{path}/resume"), json!({})).await;
    assert_eq!((resume().await.status, shop.paid()), (202, 0));

    let approved = shop.post("rita", &format!("{path}/approve"), json!({})).await.json;
    assert_eq!(
        (&approved["status"], &approved["decided"]["by"]),
        (&json!("approved"), &json!("rita"))
    );
    let by_reviewer = shop.post("rita", &format!("{path}/resume"), json!({})).await;
    assert_eq!((by_reviewer.refusal(), shop.paid()), ((403, "FORBIDDEN"), 0));

    assert_eq!(resume().await.json, 600);
    assert_eq!((resume().await.refusal(), shop.paid()), ((409, "APPROVAL_INVALID"), 600));
}

#[tokio::test]
async fn each_inbox_holds_what_its_owner_may_decide() {
    let shop = Shop::open();
    review(&shop).await;
    confirmation(&shop).await;
    for (who, expected) in [("ada", &["Pay 5"][..]), ("rita", &["Pay 600"]), ("bob", &[])] {
        let inbox = shop.get(who, "/approvals").await.json;
        let summaries: Vec<_> =
            inbox.as_array().unwrap().iter().map(|it| it["summary"].clone()).collect();
        assert_eq!(summaries, expected, "{who}");
    }
}

#[tokio::test]
async fn an_inbox_lists_the_newest_100() {
    let shop = Shop::open();
    let ask = async |n: u32| {
        shop.post(&format!("user{n}"), "/capabilities/pay", json!({"cents": 500 + n})).await;
        // Requests of one microsecond would have no order.
        shop.app.advance(Duration::from_secs(1));
    };
    for n in 1..100 {
        ask(n).await;
    }
    for (n, newest, oldest) in [(100, "Pay 600", "Pay 501"), (101, "Pay 601", "Pay 502")] {
        ask(n).await;
        let inbox = shop.get("rita", "/approvals").await.json;
        assert_eq!(inbox.as_array().unwrap().len(), 100);
        assert_eq!([&inbox[0]["summary"], &inbox[99]["summary"]], [newest, oldest]);
    }
}

#[tokio::test]
async fn an_approval_is_shown_with_its_secrets_masked() {
    let shop = Shop::open();
    let path = review(&shop).await;
    for (who, may_decide) in [("ada", false), ("rita", true)] {
        let shown = shop.get(who, &path).await.json;
        assert_eq!(shown["arguments"], json!({"card": "[secret]", "cents": 600}));
        assert_eq!(
            (&shown["reasons"], &shown["may_decide"]),
            (&json!(["It is large."]), &json!(may_decide))
        );
    }
}

#[tokio::test]
async fn someone_elses_approval_does_not_exist() {
    let shop = Shop::open();
    for (who, path) in [("bob", review(&shop).await), ("rita", confirmation(&shop).await)] {
        assert_eq!(shop.get(who, &path).await, shop.get(who, "/approvals/apr_1").await);
        for verb in ["approve", "edit", "reject", "resume"] {
            let theirs = shop.post(who, &format!("{path}/{verb}"), json!({})).await;
            assert_eq!(theirs.refusal(), (404, "NOT_FOUND"));
            assert_eq!(
                theirs,
                shop.post(who, &format!("/approvals/apr_1/{verb}"), json!({})).await
            );
        }
    }
}

#[tokio::test]
async fn a_requester_cannot_decide_their_own_review() {
    let shop = Shop::open();
    let path = review(&shop).await;
    for (verb, body) in [("approve", json!({})), ("edit", json!({"arguments": {"cents": 601}}))] {
        assert_eq!(
            shop.post("ada", &format!("{path}/{verb}"), body).await.refusal(),
            (403, "FORBIDDEN")
        );
    }
}

#[tokio::test]
async fn a_models_call_that_its_user_resumes_is_collected_and_not_run_again() {
    let shop = Shop::open();
    let path = confirmation(&shop).await;
    shop.post("ada", &format!("{path}/approve"), json!({})).await;
    assert_eq!(shop.post("ada", &format!("{path}/resume"), json!({})).await.json, 5);

    let collected = model_pays(&shop).await.unwrap();
    assert_eq!((collected.replayed, shop.paid()), (true, 5));
}

#[tokio::test]
async fn an_edit_is_checked_keeps_the_secret_and_is_what_runs() {
    let shop = Shop::open();
    let path = review(&shop).await;
    let edit = async |cents: u32| {
        let edited = json!({"arguments": {"cents": cents, "card": "[secret]"}});
        shop.post("rita", &format!("{path}/edit"), edited).await
    };
    assert_eq!(edit(5000).await.refusal(), (422, "INPUT_INVALID"));
    assert_eq!(edit(950).await.refusal(), (403, "POLICY_DENIED"));
    let edited = edit(550).await.json;
    assert_eq!(
        (&edited["arguments"]["cents"], &edited["edited_from"]["cents"]),
        (&json!(550), &json!(600))
    );

    let ran = shop.post("ada", &format!("{path}/resume"), json!({})).await;
    assert_eq!(ran.json, 550);
    assert_eq!(ran.headers["capability-edited"], "true");
}

#[tokio::test]
async fn the_model_reads_a_rejection_and_it_cannot_be_undone() {
    let shop = Shop::open();
    let path = confirmation(&shop).await;
    shop.post("ada", &format!("{path}/reject"), json!({"reason": "Not today."})).await;
    let late = shop.post("ada", &format!("{path}/approve"), json!({})).await;
    assert_eq!(late.refusal(), (409, "APPROVAL_INVALID"));

    let rejected = model_pays(&shop).await.unwrap_err();
    assert_eq!(rejected.code(), Some(Code::ApprovalRejected));
    assert!(rejected.to_string().contains("Not today."));
}

#[tokio::test]
async fn a_reason_of_2000_characters_reaches_the_model_whole() {
    let (shop, reason) = (Shop::open(), "é".repeat(2000));
    let path = confirmation(&shop).await;
    let rejected = shop.post("ada", &format!("{path}/reject"), json!({"reason": reason})).await;
    assert_eq!(rejected.status, 200);
    assert!(model_pays(&shop).await.unwrap_err().to_string().contains(&reason));
}

#[tokio::test]
async fn an_expired_approval_cannot_be_decided() {
    let shop = Shop::open();
    let path = confirmation(&shop).await;
    shop.app.advance(Duration::from_secs(3600));
    let late = shop.post("ada", &format!("{path}/approve"), json!({})).await;
    assert_eq!(late.json["message"], "The approval is already expired.");
}

#[tokio::test]
async fn a_malformed_decision_decides_nothing() {
    let shop = Shop::open();
    let path = review(&shop).await;
    let deep = format!(r#"{{"arguments": {}{}}}"#, "[".repeat(40_000), "]".repeat(40_000));
    for (verb, body, status) in [
        ("approve", json!({"arguments": {"cents": 1}}).to_string(), 400),
        ("approve", Value::from("x".repeat(100_000)).to_string(), 400),
        ("edit", String::new(), 400),
        ("edit", r#"{"arguments": {"cents": 5"#.to_owned(), 400),
        ("edit", deep, 413),
        ("reject", json!({"reason": "x".repeat(2001)}).to_string(), 422),
    ] {
        let answer = shop.send(post("rita", &format!("{path}/{verb}")), body).await;
        assert_eq!(answer.status, status, "{verb}: {}", answer.text);
        assert!(answer.text.len() < 1000);
    }
    assert_eq!(shop.get("rita", &path).await.json["status"], "pending");
}
