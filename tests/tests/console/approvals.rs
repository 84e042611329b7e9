//! Deciding on the approval page.

use crate::shop::Shop;

const SEVENTY: &str = r#"{"cents":70}"#;

#[tokio::test]
async fn an_edit_is_what_runs_and_the_trace_shows_both_inputs() {
    let shop = Shop::new();
    let (site, approval) = (shop.console(), shop.ask("ada", 70).await);
    let edited = site.post("ada", &format!("{approval}/edit"), r#"arguments={"cents":41}"#).await;
    assert_eq!(edited.status, 303);
    site.get("ada", &approval).await.says("Edited and approved by ada").says("Pay 41");

    let ran = shop.call("ada", "refund", SEVENTY).await.unwrap();
    assert_eq!(ran.json, "41");
    (site.get("op", &format!("/calls/{}", ran.call_id)).await)
        .says(r#"Proposed{ "cents": 70 }"#)
        .says(r#"Validated{ "cents": 41 }"#)
        .says("Edited and approved by ada")
        .says("The handler reports: Sent 41 cents");
}

#[tokio::test]
async fn a_refused_edit_says_why_keeps_what_was_typed_and_decides_nothing() {
    let shop = Shop::new();
    let (site, approval) = (shop.console(), shop.ask("ada", 70).await);
    let page = site.post("ada", &format!("{approval}/edit"), r#"arguments={"cent":41}"#).await;
    assert_eq!(page.status, 422);
    page.says("Refused at schema").says(r#"{"cent":41}"#).says("pending");
    assert_eq!(site.post("ada", &format!("{approval}/edit"), "arguments=").await.status, 400);
}

#[tokio::test]
async fn a_rejection_reaches_the_model_and_cannot_be_turned_into_an_approval() {
    let shop = Shop::new();
    let (site, approval) = (shop.console(), shop.ask("ada", 70).await);
    let reject = format!("{approval}/reject");
    assert_eq!(
        site.post("ada", &reject, &format!("reason={}", "x".repeat(2001))).await.status,
        400
    );
    assert_eq!(site.post("ada", &reject, "reason=Wrong+customer").await.status, 303);
    assert_eq!(site.post("ada", &format!("{approval}/approve"), "").await.status, 409);
    let told = shop.call("ada", "refund", SEVENTY).await.unwrap_err().to_string();
    assert!(told.contains("Wrong customer"), "{told}");
    site.get("op", "/").await.says("rejected by ada");
}
