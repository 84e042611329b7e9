//! Dry runs leave nothing behind, and real runs are the operator's own reads.

use std::sync::atomic::Ordering::SeqCst;

use capability_runtime::prelude::*;

use crate::shop::Shop;

async fn records(shop: &Shop) -> usize {
    shop.runtime.store().audit().query(Default::default()).await.unwrap().entries.len()
}

fn refund(surface: &str, actor: usize, cents: u32) -> String {
    format!(r#"capability=refund&surface={surface}&actor={actor}&arguments={{"cents":{cents}}}"#)
}

#[tokio::test]
async fn a_dry_run_records_nothing_asks_no_one_and_uses_no_rate_or_budget() {
    let shop = Shop::new();
    let site = shop.console();
    for _ in 0..6 {
        site.post("op", "/workbench", &refund("direct", 0, 1000)).await.says("Admitted by policy");
        (site.post("op", "/workbench", &refund("mcp", 0, 1000)).await)
            .says("would wait at the confirm gate")
            .says("Pay 1000");
    }
    assert_eq!((records(&shop).await, shop.till.refunds.load(SeqCst)), (0, 0));
    assert!(shop.runtime.approvals().list(Default::default()).await.unwrap().is_empty());

    shop.runtime.direct(Actor::user("op")).call::<crate::shop::refund>(1000).await.unwrap();
    site.post("op", "/workbench", &refund("direct", 0, 1)).await.says("BUDGET_EXCEEDED");
}

#[tokio::test]
async fn a_dry_run_as_someone_else_gives_verdicts_and_none_of_their_data() {
    let shop = Shop::new();
    let site = shop.console();
    (site.post("op", "/workbench", &refund("mcp", 1, 70)).await)
        .says("would wait at the confirm gate")
        .says("domain: skipped")
        .omits("private account");
    site.post("op", "/workbench", &refund("mcp", 1, 9000))
        .await
        .says("deny ceiling")
        .omits("balance");
    site.post("op", "/workbench", &refund("mcp", 2, 70)).await.says("hide no-guests");
    assert_eq!(shop.till.validations.load(SeqCst), 0);
    site.post("op", "/workbench", &refund("mcp", 0, 9000)).await.says("Their balance is 5000");
    assert_eq!(site.post("op", "/workbench", &refund("mcp", 3, 70)).await.status, 400);
}

#[tokio::test]
async fn only_a_read_is_run_and_only_as_the_signed_in_actor() {
    let shop = Shop::new();
    let site = shop.console();
    let echo = |actor| {
        format!(
            r#"action=run&capability=echo&surface=mcp&actor={actor}&arguments={{"text":"ab","times":2}}"#
        )
    };
    for form in [format!("action=run&{}", refund("direct", 0, 70)), echo(1)] {
        assert_eq!(site.post("op", "/workbench", &form).await.status, 403);
    }
    site.get("op", &format!("/workbench?{}", echo(0).replace(['{', '}', '"'], "")))
        .await
        .omits("Stages");
    assert_eq!(records(&shop).await, 0);

    site.post("op", "/workbench", &echo(0)).await.says("Succeeded").says("abab");
    site.get("op", "/").await.says("op mcp · workbench");
}
