//! Who may use the routes, and from where.

use std::time::Duration;

use capability_surfaces::SignIn;
use serde_json::json;

use crate::shop::{Shop, person, post, request, sign_in};

const ROUTES: [(&str, &str); 8] = [
    ("GET", "/capabilities"),
    ("POST", "/capabilities/whoami"),
    ("GET", "/approvals"),
    ("GET", "/approvals/apr_1"),
    ("POST", "/approvals/apr_1/approve"),
    ("POST", "/approvals/apr_1/edit"),
    ("POST", "/approvals/apr_1/reject"),
    ("POST", "/approvals/apr_1/resume"),
];

async fn status_with(shop: &Shop, headers: &[(&str, &str)]) -> u16 {
    let request = (headers.iter())
        .fold(post("ada", "/capabilities/whoami"), |request, &(name, value)| {
            request.header(name, value)
        });
    shop.send(request, ()).await.status
}

#[tokio::test]
async fn every_route_needs_a_session() {
    let shop = Shop::open();
    for (method, path) in ROUTES {
        let answer =
            shop.send(request(method, path).header("content-type", "application/json"), ()).await;
        assert_eq!(answer.refusal(), (401, "UNAUTHENTICATED"), "{path}");
        assert!(answer.headers.contains_key("www-authenticate"));
    }
}

#[tokio::test]
async fn every_route_refuses_a_bearer_token_or_another_site_even_with_a_session() {
    let shop = Shop::open();
    for (method, path) in ROUTES {
        for (name, value) in [("authorization", "Bearer t"), ("origin", "https://other.example")] {
            let answer = shop.send(post("ada", path).method(method).header(name, value), ()).await;
            assert_eq!(answer.refusal(), (403, "FORBIDDEN"), "{path} {name}");
        }
    }
}

#[tokio::test]
async fn a_token_is_refused_however_it_is_spelt() {
    let shop = Shop::open();
    for token in ["bearer t", "BEARER\tt", " Bearer t", "DPoP t", "Token t", "t"] {
        assert_eq!(status_with(&shop, &[("authorization", token)]).await, 403, "{token}");
    }
    let basic = ("authorization", "Basic YTpi");
    assert_eq!(status_with(&shop, &[basic, ("authorization", "Bearer t")]).await, 403);
    assert_eq!(status_with(&shop, &[basic]).await, 200);
}

#[tokio::test]
async fn an_application_can_take_tokens_on_its_own_responsibility() {
    let shop = Shop::with(sign_in().accept_bearer_tokens());
    assert_eq!(status_with(&shop, &[("authorization", "Bearer t")]).await, 200);
}

#[tokio::test]
async fn only_the_applications_own_pages_may_call() {
    let shop = Shop::with(sign_in().trust_origin("https://app.example/"));
    let (site, origin) = (|site| ("sec-fetch-site", site), |origin| ("origin", origin));
    for (headers, expected) in [
        // Behind a proxy that rewrites `Host`.
        (&[site("same-origin"), origin("https://public.example")][..], 200),
        (&[origin("https://shop.example")], 200),
        (&[site("cross-site"), origin("https://app.example")], 200),
        (&[site("cross-site"), origin("http://app.example")], 403),
        (&[site("cross-site"), origin("http://shop.example")], 403),
        (&[site("cross-site"), ("sec-fetch-dest", "document")], 403),
        (&[site("same-site"), origin("https://blog.shop.example")], 403),
        (&[origin("https://shop.example:8443")], 403),
        (&[origin("https://shop.example.other.example")], 403),
        (&[origin("https://app.example.other.example")], 403),
        (&[origin("null")], 403),
    ] {
        assert_eq!(status_with(&shop, headers).await, expected, "{headers:?}");
    }
}

#[tokio::test]
async fn a_link_from_elsewhere_opens_but_a_frame_or_script_does_not() {
    let shop = Shop::open();
    for (destination, expected) in
        [("document", 200), ("iframe", 403), ("script", 403), ("empty", 403)]
    {
        let link = (request("GET", "/approvals").header("cookie", "ada"))
            .header("sec-fetch-site", "cross-site")
            .header("sec-fetch-dest", destination);
        assert_eq!(shop.send(link, ()).await.status, expected, "{destination}");
    }
}

#[tokio::test]
async fn nothing_that_a_form_can_send_is_accepted() {
    let shop = Shop::open();
    let pay = || request("POST", "/capabilities/pay").header("cookie", "ada");
    let body = r#"{"cents": 1}"#;
    assert_eq!(shop.send(pay(), body).await.status, 415);
    for kind in ["text/plain", "text/plain; application/json", "application/x-www-form-urlencoded"]
    {
        assert_eq!(shop.send(pay().header("content-type", kind), body).await.status, 415, "{kind}");
    }
    assert_eq!(shop.paid(), 0);
    let json = pay().header("content-type", "Application/JSON; charset=utf-8");
    assert_eq!(shop.send(json, body).await.status, 200);
}

#[tokio::test(start_paused = true)]
async fn a_resolver_that_fails_panics_or_hangs_lets_no_one_in_and_tells_nothing() {
    for sign_in in [
        SignIn::new(async |_| Err("the password is hunter2".into())),
        SignIn::new(async |_| panic!("the password is hunter2")),
        SignIn::new(async |_| std::future::pending().await),
    ] {
        let answer = Shop::with(sign_in).post("ada", "/capabilities/whoami", json!({})).await;
        assert_eq!(answer.refusal(), (503, "UNAVAILABLE"));
        assert!(!answer.text.contains("hunter2"));
    }
}

#[tokio::test(start_paused = true)]
async fn a_resolver_has_10_seconds() {
    for (millis, expected) in [(9_999, 200), (10_001, 503)] {
        let slow = SignIn::new(move |_| async move {
            tokio::time::sleep(Duration::from_millis(millis)).await;
            Ok(Some(person("ada")))
        });
        assert_eq!(status_with(&Shop::with(slow), &[]).await, expected);
    }
}
