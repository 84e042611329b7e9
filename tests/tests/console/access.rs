//! Who gets in, and what every response carries.

use axum::Router;
use reqwest::Url;

use crate::shop::{Shop, Site, console};

async fn operators_pages(shop: &Shop) -> Vec<String> {
    let call = format!("/calls/{}", shop.latest().await);
    ["/", "/calls", &call, "/catalogue", "/catalogue/refund", "/workbench"].map(String::from).into()
}

#[tokio::test]
async fn a_visitor_without_a_session_sees_and_changes_nothing() {
    let shop = Shop::new();
    let (site, approval) = (shop.console(), shop.ask("ada", 70).await);
    let mut pages = operators_pages(&shop).await;
    pages.extend(["/approvals".to_owned(), approval.clone(), format!("{approval}/edit")]);
    let writes = ["approve", "edit", "reject"].map(|verb| format!("{approval}/{verb}"));
    let requests = (pages.iter().map(|path| ("GET", &**path)))
        .chain(writes.iter().map(|path| ("POST", &**path)))
        .chain([("POST", "/workbench")]);
    for (method, path) in requests {
        let page = site.send(method, path, &[], "").await;
        assert_eq!(page.status, 401, "{method} {path}");
        page.omits("efund").omits("Shop");
    }
    site.get("ada", &approval).await.says("pending");
}

#[tokio::test]
async fn someone_who_may_confirm_their_own_call_sees_only_their_approvals() {
    let shop = Shop::new();
    let (site, own, anothers) =
        (shop.console(), shop.ask("ada", 70).await, shop.ask("bob", 81).await);
    for path in operators_pages(&shop).await {
        assert_eq!(site.get("ada", &path).await.status, 403, "{path}");
        assert_eq!(site.get("op", &path).await.status, 200, "{path}");
    }
    assert_eq!(site.post("ada", "/workbench", "capability=echo").await.status, 403);
    site.get("ada", "/approvals").await.says("Refund 70").omits("Refund 81").omits("Inspector");
    site.get("ada", &own).await.says("Pay 70").omits("calls/");
    for person in ["ada", "op"] {
        assert_eq!(site.get(person, &anothers).await.status, 404);
        assert_eq!(site.post(person, &format!("{anothers}/approve"), "").await.status, 404);
    }
}

#[tokio::test]
async fn another_site_or_a_bearer_token_cannot_write() {
    let shop = Shop::new();
    let (site, approval) = (shop.console(), shop.ask("op", 70).await);
    let writes = ["approve", "edit", "reject"].map(|verb| format!("{approval}/{verb}"));
    let foreign = [
        ("origin", "http://other.example"),
        ("origin", "null"),
        ("sec-fetch-site", "same-site"),
        ("authorization", "Bearer x"),
    ];
    for path in writes.iter().map(String::as_str).chain(["/workbench"]) {
        for header in foreign {
            let page = site.send("POST", path, &[("cookie", "op"), header], "arguments={}").await;
            assert_eq!(page.status, 403, "{path} {header:?}");
        }
    }
    assert_eq!(site.get("op", &writes[0]).await.status, 405);
    site.get("op", &approval).await.says("pending");
}

#[tokio::test]
async fn every_response_is_confined_and_no_page_has_inline_code() {
    let shop = Shop::new();
    let (site, approval) = (shop.console(), shop.ask("op", 70).await);
    let mut paths = operators_pages(&shop).await;
    paths.extend([approval, "/calls/none".into(), "/assets/live.js".into()]);
    for (path, person) in paths.iter().flat_map(|path| [(path, "op"), (path, "ada")]) {
        let page = site.get(person, path).await;
        let policy = page.headers["content-security-policy"].to_str().unwrap();
        assert!(
            policy.starts_with("default-src 'none'") && policy.contains("frame-ancestors 'none'")
        );
        assert!(!policy.contains("unsafe"));
        assert_eq!(page.headers["cache-control"], "no-store");
        assert_eq!(page.headers["referrer-policy"], "same-origin");
        page.omits("style=").omits("<style").omits("<script>");
    }
}

#[tokio::test]
async fn links_lead_to_pages_under_any_prefix() {
    let shop = Shop::new();
    let approval = shop.ask("op", 70).await;
    for (pattern, prefix) in [("/ops", "/ops"), ("/t/{tenant}/ops", "/t/a:b/ops")] {
        let site = Site(Router::new().nest(pattern, console(&shop.runtime).router()));
        let mut paths = operators_pages(&shop).await;
        paths.extend([approval.clone(), format!("{approval}/edit")]);
        for path in paths {
            let here =
                Url::parse(&format!("http://shop.example{prefix}{}", path.trim_end_matches('/')))
                    .unwrap();
            let page = site.get("op", here.path()).await;
            assert_eq!(page.status, 200, "{here}");
            for link in page.html.split("href=\"").skip(1) {
                let there = here.join(link.split('"').next().unwrap()).unwrap();
                assert_eq!(site.get("op", there.path()).await.status, 200, "{there} from {here}");
            }
        }
    }
}
