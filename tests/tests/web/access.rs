//! Who may connect, and for how long that holds.

use capability_runtime::{Actor, Invocation, Scope, Surface};
use serde_json::json;

use crate::app::{App, ada, get, names, post};
use crate::page::{Page, handshake};

#[tokio::test(start_paused = true)]
async fn only_a_signed_in_person_on_the_applications_own_page_connects() {
    let app = App::new();
    let refusal = async |headers: &[_]| handshake(&app, headers).await.err();
    let cookie = ("cookie", "user=ada");
    assert_eq!(refusal(&[cookie, ("origin", "http://app.test")]).await, None);
    assert_eq!(refusal(&[("origin", "http://app.test")]).await, Some(401));
    for origin in ["http://other.test", "http://app.test:81", "null"] {
        assert_eq!(refusal(&[cookie, ("origin", origin)]).await, Some(403), "{origin}");
    }
    assert_eq!(refusal(&[cookie, ("authorization", "Bearer x")]).await, Some(403));
}

#[tokio::test(start_paused = true)]
async fn every_route_but_the_module_itself_is_guarded_alike() {
    let app = App::new();
    let posts = ["tools", "tools/echo", "confirmations/x/accept", "confirmations/x/decline"];
    let gets = ["views.js", "confirmations/x"];
    for (method, path) in posts.map(|it| ("POST", it)).into_iter().chain(gets.map(|it| ("GET", it)))
    {
        assert_eq!(app.send(post("nobody", path).method(method), json!({})).await.0, 401, "{path}");
        let foreign = post("ada", path).method(method).header("sec-fetch-site", "cross-site");
        assert_eq!(app.send(foreign, json!({})).await.0, 403, "{path}");
    }
    assert_eq!(app.send(get("nobody", "index.js"), json!({})).await.0, 200);
}

#[tokio::test(start_paused = true)]
async fn a_demotion_counts_at_the_next_call_and_ends_the_socket() {
    let app = App::new();
    let (mut page, session) = Page::with_counter(&app).await;
    let echo = async || app.send(post("ada", "tools/echo"), json!({"number": 1})).await.0;
    assert_eq!(echo().await, 200);
    app.people.lock().unwrap().insert("user=ada".into(), Actor::user("ada"));
    assert_eq!(echo().await, 404);
    assert!(!names(&app.tools(&session).await).contains(&"echo"));
    assert_eq!(page.farewell().await, "the person's sign-in has ended or changed");
}

#[tokio::test(start_paused = true)]
async fn a_signed_out_tab_is_sent_no_call() {
    let app = App::new();
    let (mut page, session) = Page::with_counter(&app).await;
    let (runtime, id) = (app.harness.runtime(), session.into());
    let model = runtime.gateway(Surface::AiSdk);
    let aim = model.list_views(&ada(), &runtime.session(&ada(), &id).unwrap(), &Scope::all()).aim;
    app.people.lock().unwrap().clear();

    let call = model.call(Invocation::new(ada(), "view_counter_read", "{}").aim(aim));
    let (reply, reason) = tokio::join!(call, page.farewell());
    assert!(reply.unwrap_err().to_string().starts_with("STALE"));
    assert!(reason.contains("sign-in has ended"));
    assert!(runtime.session(&ada(), &id).is_none());
}

#[tokio::test(start_paused = true)]
async fn someone_elses_tab_is_answered_like_a_closed_one() {
    let app = App::new();
    let (_page, session) = Page::with_counter(&app).await;
    for path in ["tools", "tools/view_counter_read"] {
        let ask =
            |session| app.send(post("bob", path).header("capability-session", session), json!({}));
        let theirs = ask(session.as_str()).await;
        assert_eq!(theirs.1["code"], "STALE");
        assert_eq!(theirs, ask("ses_none").await);
    }
}

#[tokio::test(start_paused = true)]
async fn the_application_can_end_a_tabs_connection() {
    let app = App::new();
    let (mut page, session) = Page::with_counter(&app).await;
    app.harness.runtime().session(&ada(), &session.into()).unwrap().close();
    assert_eq!(page.farewell().await, "the application closed the session");
}
