//! Tokens as each issuer shapes them, and what their actors may decide.

use axum::body::Body;
use axum::http::Request;
use capability_runtime::Actor;
use capability_runtime::approval::{ApprovalId, Status};
use capability_surfaces::console::Console;
use capability_surfaces::mcp::{Bearer, Http};
use capability_surfaces::{SignIn, http, web};
use capability_tests::mcp::governance;
use serde_json::{Value, json};
use tower::ServiceExt as _;

use crate::bearer::{Key, claims, endpoint, fixed, present};
use crate::wire::*;

/// What each issuer puts in a signed-in user's token, beside `iss`, `aud` and `exp`.
fn people() -> [Value; 8] {
    [
        json!({"sub": "auth0|6553da60", "azp": "desk", "scope": "openid"}),
        json!({"sub": "google-oauth2|1034", "client_id": "desk", "act": {"sub": "agt_72jb"}}),
        json!({"sub": "5f0c-77", "typ": "Bearer", "azp": "desk", "auth_time": 1_700_000_000, "preferred_username": "ada"}),
        json!({"sub": "ada@shop.example", "cid": "0oa1", "uid": "00u1", "scp": ["use"]}),
        json!({"sub": "pairwise", "oid": "9c1e", "tid": "72f9", "azp": "desk", "scp": "use", "ver": "2.0"}),
        json!({"sub": "pairwise", "tid": "72f9", "appid": "desk", "scp": "use", "idtyp": "user", "xms_act_fct": "11"}),
        json!({"sub": "a1b2", "token_use": "access", "client_id": "desk", "username": "ada"}),
        json!({"sub": "ada", "sub_profile": "user"}),
    ]
}

/// The same for a program's token, and then tokens that do not say.
fn programs() -> [Value; 16] {
    [
        json!({"sub": "cron@clients", "azp": "cron", "gty": "client-credentials"}),
        json!({"sub": "cron@clients", "client_id": "cron"}),
        json!({"sub": "agt_72jb", "client_id": "cron"}),
        json!({"sub": "fleet|7", "azp": "cron", "gty": "client-credentials"}),
        json!({"sub": "fleet|7", "client_id": "cron", "sub_profile": "ai_agent"}),
        json!({"sub": "8e1d-40", "typ": "Bearer", "azp": "cron", "client_id": "cron", "preferred_username": "service-account-cron"}),
        json!({"sub": "8e1d-40", "typ": "Bearer", "azp": "cron", "auth_time": 0, "sid": "c4"}),
        json!({"sub": "0oa2", "cid": "0oa2", "scp": ["use"], "auth_time": 1_700_000_000}),
        json!({"sub": "nightly", "cid": "0oa2", "scp": ["use"]}),
        json!({"sub": "3d2a", "oid": "3d2a", "tid": "72f9", "azp": "cron", "roles": ["Run"], "ver": "2.0"}),
        json!({"sub": "pairwise", "tid": "72f9", "scp": "use", "idtyp": "user", "xms_sub_fct": "3 13"}),
        json!({"sub": "3d2a", "tid": "72f9", "scp": "use", "idtyp": "app"}),
        json!({"sub": "cron", "token_use": "access", "client_id": "cron", "auth_time": 1_700_000_000}),
        json!({"sub": "cron", "token_use": "access", "client_id": "cron", "username": "added"}),
        json!({"sub": "ada"}),
        json!({"sub": "ada", "azp": "desk", "email": "ada@shop.example", "auth_time": 1_700_000_000}),
    ]
}

fn token(shape: &Value) -> String {
    Key(1).sign(&claims(shape.clone()))
}

fn bearing(shape: &Value, post: Post) -> Post {
    post.add("authorization", &format!("Bearer {}", token(shape)))
}

async fn whoami(shape: &Value, http: &Http) -> Value {
    said(&present(&token(shape), "whoami", http).await.json().await)
}

async fn status(shape: Value, http: &Http) -> u16 {
    present(&token(&shape), "whoami", http).await.status.as_u16()
}

fn write_off() -> Value {
    call("write_off", json!({"id": 7}))
}

fn trusting_forms() -> App {
    App::governed(governance().trust_remote_confirmation("Only our own client connects."))
}

#[tokio::test]
async fn a_token_gives_a_user_only_if_it_shows_a_person() {
    let http = endpoint(fixed());
    for (kind, shapes) in [("user", &people()[..]), ("service", &programs())] {
        for shape in shapes {
            let expected = format!("{kind} {}", shape["sub"].as_str().unwrap());
            assert_eq!(whoami(shape, &http).await, expected, "{shape}");
        }
    }
}

#[tokio::test]
async fn the_application_can_show_a_person_where_the_token_does_not() {
    let http = endpoint(fixed().actor(|claims| {
        let is_person = claims.is_person() || claims.get("employee").is_some();
        Ok(if is_person { Actor::user(claims.subject()) } else { claims.actor() })
    }));
    assert_eq!(whoami(&json!({"employee": 7}), &http).await, "user ada");
    assert_eq!(whoami(&json!({}), &http).await, "service ada");
}

#[tokio::test]
async fn a_person_is_asked_to_confirm_and_any_other_token_waits_for_a_review_whatever_it_answers() {
    for (mode, app) in [("form", trusting_forms()), ("url", App::new())] {
        let http = app.server().http(URL, fixed()).unwrap();
        let offer = json!({"elicitation": {"form": {}, "url": {}}});
        let send = async |shape: &Value, message| {
            bearing(shape, Post::offering(message, &offer)).to(&http).await.json().await
        };
        for shape in &people() {
            let asked = send(shape, write_off()).await;
            assert_eq!(asked["result"]["inputRequests"]["approval"]["params"]["mode"], mode);
        }
        for shape in &programs() {
            let waiting = said(&send(shape, write_off()).await);
            assert_eq!(waiting["gate"], "review", "{shape}");
            let again = said(&send(shape, confirming(&waiting["approval_id"])).await);
            assert_eq!(again["approval_id"], waiting["approval_id"]);
        }
        assert!(app.books.history().is_empty());
    }
}

fn confirming(approval: &Value) -> Value {
    let mut call = write_off();
    call["params"]["requestState"] = approval.clone();
    call["params"]["inputResponses"] =
        json!({"approval": {"action": "accept", "content": {"confirm": true}}});
    call
}

#[tokio::test]
async fn a_token_with_a_persons_id_and_no_person_cannot_answer_what_they_were_asked() {
    let (person, namesake) = (json!({"sub_profile": "user"}), json!({}));
    let forms = json!({"elicitation": {"form": {}}});
    let app = trusting_forms();
    let http = app.server().http(URL, fixed()).unwrap();

    let opened = bearing(&person, Post::legacy(&initialize(LEGACY, &forms))).to(&http).await;
    let in_session = |shape, message: &Value| {
        let post = Post::legacy(message).add("mcp-session-id", opened.header("mcp-session-id"));
        bearing(shape, post).to(&http)
    };
    let mut events = in_session(&person, &write_off()).await;
    let result = json!({"action": "accept", "content": {"confirm": true}});
    let yes = json!({"jsonrpc": "2.0", "id": only(events.hear().await)["id"], "result": result});
    assert_eq!(in_session(&namesake, &yes).await.status, 404);

    let alone = |shape, message| bearing(shape, Post::offering(message, &forms)).to(&http);
    let asked = alone(&person, write_off()).await.json().await;
    let claim = alone(&namesake, confirming(&asked["result"]["requestState"])).await.json().await;
    assert_eq!(said(&claim)["gate"], "review");
    assert!(app.books.history().is_empty());
}

#[tokio::test]
async fn a_service_decides_nothing_on_the_applications_routes_though_it_has_the_id_and_the_role() {
    let app = App::new();
    let mcp = app.http();
    let waiting = async |message| -> ApprovalId {
        said(&Post::new(message).to(&mcp).await.json().await)["approval_id"]
            .as_str()
            .unwrap()
            .into()
    };
    let (confirm, review) =
        (waiting(write_off()).await, waiting(call("close_year", json!({}))).await);
    let post = async |actor: &Actor, path: String| {
        let actor = actor.clone().with_role("controller");
        let sign_in = SignIn::new(move |_| std::future::ready(Ok(Some(actor.clone()))));
        let sign_in = sign_in.accept_bearer_tokens();
        let routes = axum::Router::new()
            .nest("/api", http::approvals(&app.runtime, sign_in.clone()))
            .nest("/agent", web::routes(&app.runtime, sign_in.clone()))
            .nest("/console", Console::new(&app.runtime, sign_in, |_| true).router());
        let (kind, body) = if path.starts_with("/console") {
            ("application/x-www-form-urlencoded", "")
        } else {
            ("application/json", "{}")
        };
        let request = Request::post(path).header("authorization", "Bearer t");
        let request = request.header("content-type", kind).body(Body::from(body)).unwrap();
        routes.oneshot(request).await.unwrap().status().as_u16()
    };

    for (id, decider) in [(&confirm, "ada"), (&review, "ben")] {
        for path in [
            format!("/api/approvals/{id}/approve"),
            format!("/api/approvals/{id}/reject"),
            format!("/console/approvals/{id}/approve"),
            format!("/console/approvals/{id}/reject"),
            format!("/agent/confirmations/{id}/accept"),
        ] {
            let status = post(&Actor::service(decider), path.clone()).await;
            assert!(matches!(status, 403 | 404), "{path}: {status}");
        }
        assert_eq!(app.runtime.approvals().get(id).await.unwrap().status, Status::Pending);
    }
    assert_eq!(post(&Actor::user("ada"), format!("/api/approvals/{confirm}/approve")).await, 200);
    assert_eq!(
        post(&Actor::user("ben"), format!("/console/approvals/{review}/approve")).await,
        303
    );
}

fn entra() -> Bearer {
    fixed().require_scope_as("api://ledger/use", "use").allow_service_role("Run")
}

#[tokio::test]
async fn a_scope_is_advertised_by_one_name_and_required_by_the_one_that_is_issued() {
    let http = endpoint(entra());
    let path = "/.well-known/oauth-protected-resource/mcp".into();
    let metadata = Post { method: "GET", path, ..Post::new(list()) }.to(&http).await.json().await;
    assert_eq!(metadata["scopes_supported"], json!(["api://ledger/use"]));
    let lacking = present(&token(&json!({"tid": "72f9", "scp": "other"})), "whoami", &http).await;
    for (refused, status) in [(Post::new(list()).to(&http).await, 401), (lacking, 403)] {
        assert_eq!(refused.status, status);
        assert!(refused.header("www-authenticate").contains(r#"scope="api://ledger/use""#));
    }
    assert_eq!(status(json!({"tid": "72f9", "scp": "other use"}), &http).await, 200);
}

#[tokio::test]
async fn a_role_stands_in_for_scopes_only_if_it_is_named_and_the_token_is_not_a_persons() {
    let http = endpoint(entra());
    assert_eq!(status(json!({"tid": "72f9", "roles": ["Run"]}), &http).await, 200);
    assert_eq!(status(json!({"tid": "72f9", "roles": ["use"]}), &http).await, 403);
    assert_eq!(status(json!({"tid": "72f9"}), &http).await, 403);
    assert_eq!(status(json!({"tid": "72f9", "scp": "other", "roles": ["Run"]}), &http).await, 403);
}

#[tokio::test]
async fn only_a_named_clients_token_may_lack_an_audience_and_none_may_have_another() {
    let machine = |client, aud| json!({"sub": client, "client_id": client, "token_use": "access", "aud": aud});
    let http = endpoint(fixed().allow_client_without_audience("cron"));
    assert_eq!(whoami(&machine("cron", Value::Null), &http).await, "service cron");
    assert_eq!(status(machine("other", json!(URL)), &http).await, 200);
    assert_eq!(status(machine("other", Value::Null), &http).await, 401);
    assert_eq!(status(machine("cron", json!("https://other.example")), &http).await, 401);
    assert_eq!(status(machine("cron", Value::Null), &endpoint(fixed())).await, 401);
}
