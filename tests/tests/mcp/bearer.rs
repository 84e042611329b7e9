//! Bearer tokens, against an issuer on loopback.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use capability_surfaces::mcp::{Bearer, Http};
use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, EncodingKey, Header, get_current_timestamp};
use serde_json::{Value, json};

use crate::wire::*;

const ISSUER: &str = "https://login.example";

/// An Ed25519 key whose seed is one byte repeated, which is also its key id.
pub struct Key(pub u8);

impl Key {
    fn private(&self) -> EncodingKey {
        let pkcs8 = b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20";
        EncodingKey::from_ed_der(&[pkcs8.as_slice(), &[self.0; 32]].concat())
    }

    fn jwks(&self) -> String {
        let mut jwk = Jwk::from_encoding_key(&self.private(), Algorithm::EdDSA).unwrap();
        jwk.common.key_id = Some(self.0.to_string());
        json!({"keys": [{"kty": "unheard of"}, {"kty": "oct", "kid": "shared", "k": "c2VjcmV0"}, jwk]}).to_string()
    }

    pub fn sign(&self, claims: &Value) -> String {
        self.sign_as(self.0, claims)
    }

    fn sign_as(&self, id: u8, claims: &Value) -> String {
        let mut header = Header::new(Algorithm::EdDSA);
        header.kid = Some(id.to_string());
        jsonwebtoken::encode(&header, claims, &self.private()).unwrap()
    }
}

/// Good claims, with `changes`. A null removes a claim.
pub fn claims(changes: Value) -> Value {
    let mut claims =
        json!({"iss": ISSUER, "aud": URL, "sub": "ada", "exp": get_current_timestamp() + 600});
    let fields = claims.as_object_mut().unwrap();
    fields.extend(changes.as_object().unwrap().clone());
    fields.retain(|_, value| !value.is_null());
    claims
}

pub fn endpoint(bearer: Bearer) -> Http {
    App::new().server().http(URL, bearer).unwrap()
}

pub fn fixed() -> Bearer {
    Bearer::with_keys(ISSUER, &Key(1).jwks()).unwrap()
}

pub async fn present(token: &str, tool: &str, http: &Http) -> Reply {
    Post::new(call(tool, json!({}))).add("authorization", &format!("Bearer {token}")).to(http).await
}

#[tokio::test]
async fn a_challenge_leads_to_the_metadata_that_names_the_issuer() {
    let http = endpoint(fixed().require_scope("ledger"));
    let refused = Post::new(list()).to(&http).await;
    let path = "/.well-known/oauth-protected-resource/mcp";
    let challenge = format!(
        r#"Bearer realm="mcp", scope="ledger", resource_metadata="https://ledger.example{path}""#
    );
    assert_eq!(
        (refused.status.as_u16(), refused.header("www-authenticate")),
        (401, challenge.as_str())
    );
    let metadata =
        Post { method: "GET", path: path.into(), ..Post::new(list()) }.to(&http).await.json().await;
    let expected = json!({
        "resource": URL, "authorization_servers": [ISSUER], "scopes_supported": ["ledger"],
        "bearer_methods_supported": ["header"],
    });
    assert_eq!(metadata, expected);
}

#[tokio::test]
async fn a_token_gives_its_subject_and_roles_only_by_the_applications_mapping() {
    let token = |changes| Key(1).sign(&claims(changes));
    let http = endpoint(fixed());
    let whoami =
        async |changes| said(&present(&token(changes), "whoami", &http).await.json().await);
    assert_eq!(whoami(json!({"aud": ["other", URL]})).await, "service ada");
    assert_eq!(whoami(json!({"sub": "cron", "client_id": "cron"})).await, "service cron");

    let payroll = token(json!({"roles": ["payroll"]}));
    assert_eq!(present(&payroll, "salaries", &http).await.json().await["error"]["code"], -32602);
    let mapped = fixed().actor(|claims| {
        Ok(claims.words("roles").fold(claims.actor(), |actor, role| actor.with_role(role)))
    });
    assert_eq!(
        said(&present(&payroll, "salaries", &endpoint(mapped)).await.json().await),
        json!([100])
    );
}

#[tokio::test]
async fn a_bad_token_is_refused_with_its_cause() {
    let http = endpoint(fixed());
    let (now, good) = (get_current_timestamp(), claims(json!({})));
    let token = |changes| Key(1).sign(&claims(changes));
    let mut shared = Header::new(Algorithm::HS256);
    shared.kid = Some("shared".into());
    let unsigned =
        format!("eyJhbGciOiJub25lIn0.{}.", Key(1).sign(&good).split('.').nth(1).unwrap());
    let cases = [
        (token(json!({"exp": now - 60})), "expired"),
        (token(json!({"nbf": now + 600})), "not valid yet"),
        (token(json!({"iss": "https://other.example"})), "another issuer"),
        (token(json!({"aud": "https://other.example/mcp"})), "another audience"),
        (token(json!({"aud": format!("other {URL}")})), "another audience"),
        (token(json!({"aud": 7})), "another audience"),
        (token(json!({"aud": []})), "another audience"),
        (token(json!({"exp": null})), "exp claim"),
        (token(json!({"aud": null})), "aud claim"),
        (token(json!({"iss": null})), "iss claim"),
        (token(json!({"sub": ""})), "sub claim"),
        (Key(2).sign_as(1, &good), "not signed with a key"),
        (
            jsonwebtoken::encode(&shared, &good, &EncodingKey::from_secret(b"secret").unwrap())
                .unwrap(),
            "not signed with a key",
        ),
        (unsigned, "not a signed JWT"),
        ("x".repeat(20_000), "16 KiB"),
    ];
    for (token, cause) in cases {
        let refused = present(&token, "whoami", &http).await;
        let challenge = refused.header("www-authenticate");
        assert!(
            refused.status == 401
                && challenge.contains("invalid_token")
                && challenge.contains(cause),
            "{cause}: {challenge}"
        );
    }
}

#[tokio::test]
async fn the_issuers_clock_may_be_30_seconds_off_either_way() {
    let http = endpoint(fixed());
    for (claim, offset, expected) in
        [("exp", -30, 200), ("exp", -31, 401), ("nbf", 30, 200), ("nbf", 31, 401)]
    {
        // Tokens go by the system's clock, so only a try that falls within one second counts.
        let status = loop {
            let now = get_current_timestamp();
            let token = Key(1).sign(&claims(json!({claim: now.saturating_add_signed(offset)})));
            let status = present(&token, "whoami", &http).await.status;
            if get_current_timestamp() == now {
                break status;
            }
        };
        assert_eq!(status, expected, "{claim} {offset}");
    }
}

#[tokio::test]
async fn an_audience_that_is_set_takes_the_place_of_the_url() {
    let http = endpoint(fixed().audience("api://ledger"));
    let token = |audience| Key(1).sign(&claims(json!({"aud": audience})));
    assert_eq!(present(&token("api://ledger"), "whoami", &http).await.status, 200);
    let refused = present(&token(URL), "whoami", &http).await;
    assert!(refused.header("www-authenticate").contains("another audience"));
}

#[tokio::test]
async fn a_token_that_was_accepted_is_refused_once_it_expires() {
    let http = endpoint(fixed());
    // Thirty seconds of leeway leave it three.
    let token = Key(1).sign(&claims(json!({"exp": get_current_timestamp() - 27})));
    assert_eq!(present(&token, "whoami", &http).await.status, 200);
    tokio::time::sleep(Duration::from_secs(4)).await;
    assert_eq!(present(&token, "whoami", &http).await.status, 401);
}

#[tokio::test]
async fn a_missing_scope_is_403_with_the_scopes_to_ask_for() {
    let http = endpoint(fixed().require_scope("ledger").require_scope("mcp"));
    let refused =
        present(&Key(1).sign(&claims(json!({"scope": "mcp ledgers"}))), "whoami", &http).await;
    let challenge = refused.header("www-authenticate");
    assert!(
        refused.status == 403
            && challenge.contains("insufficient_scope")
            && challenge.contains(r#"scope="ledger mcp""#)
    );
    assert_eq!(
        present(&Key(1).sign(&claims(json!({"scp": ["mcp", "ledger"]}))), "whoami", &http)
            .await
            .status,
        200
    );
}

/// An endpoint whose issuer publishes `Key(1)`, the text that it publishes, and how often that was fetched.
async fn with_published_keys() -> (Http, Arc<Mutex<String>>, Arc<AtomicUsize>) {
    let (published, fetches) = (Arc::new(Mutex::new(Key(1).jwks())), Arc::new(AtomicUsize::new(0)));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/jwks", listener.local_addr().unwrap());
    let (keys, count) = (published.clone(), fetches.clone());
    let jwks = axum::routing::get(async move || {
        count.fetch_add(1, Ordering::SeqCst);
        keys.lock().unwrap().clone()
    });
    tokio::spawn(axum::serve(listener, axum::Router::new().route("/jwks", jwks)).into_future());
    (endpoint(Bearer::new(ISSUER, &url).unwrap()), published, fetches)
}

async fn pass(seconds: u64) {
    tokio::time::pause();
    tokio::time::advance(Duration::from_secs(seconds)).await;
    tokio::time::resume();
}

#[tokio::test]
async fn a_new_key_is_503_while_its_issuer_is_down_and_is_judged_once_it_is_back() {
    let (http, published, fetches) = with_published_keys().await;
    let good = claims(json!({}));
    let status = async |key| present(&Key(key).sign(&good), "whoami", &http).await.status.as_u16();
    assert_eq!(status(1).await, 200);

    *published.lock().unwrap() = "down for repairs".into();
    pass(11).await;
    assert_eq!([status(2).await, status(2).await, status(1).await], [503, 503, 200]);
    assert_eq!(fetches.load(Ordering::SeqCst), 2);
    let expired = Key(1).sign(&claims(json!({"exp": 1})));
    assert_eq!(present(&expired, "whoami", &http).await.status, 401);

    *published.lock().unwrap() = Key(2).jwks();
    pass(11).await;
    assert_eq!([status(2).await, status(3).await], [200, 401]);
}

#[tokio::test]
async fn a_new_key_is_found_even_if_tokens_name_no_key() {
    let (http, published, _) = with_published_keys().await;
    let status = async |key: Key| {
        let header = Header::new(Algorithm::EdDSA);
        let token = jsonwebtoken::encode(&header, &claims(json!({})), &key.private()).unwrap();
        present(&token, "whoami", &http).await.status.as_u16()
    };
    assert_eq!(status(Key(1)).await, 200);
    *published.lock().unwrap() = Key(2).jwks();
    pass(11).await;
    assert_eq!([status(Key(2)).await, status(Key(1)).await], [200, 401]);
}

#[tokio::test]
async fn published_keys_are_fetched_every_5_minutes_follow_rotation_and_outlast_an_hours_outage() {
    let (http, published, fetches) = with_published_keys().await;
    let good = claims(json!({}));
    let status = async |key| present(&Key(key).sign(&good), "whoami", &http).await.status.as_u16();

    assert_eq!([status(1).await, status(2).await, status(3).await], [200, 401, 401]);
    assert_eq!(fetches.load(Ordering::SeqCst), 1);
    *published.lock().unwrap() = Key(2).jwks();
    pass(11).await;
    assert_eq!([status(2).await, status(1).await], [200, 401]);
    *published.lock().unwrap() = "down for repairs".into();
    // The clock runs on between steps, so each stops five seconds short of its limit.
    for (seconds, expected) in [(295, (200, 2)), (5, (200, 3)), (3295, (200, 4))] {
        pass(seconds).await;
        assert_eq!((status(2).await, fetches.load(Ordering::SeqCst)), expected, "{seconds}");
    }
    pass(5).await;
    assert_eq!(status(2).await, 503);
}

#[test]
fn keys_that_cannot_be_trusted_are_refused_at_start_up() {
    assert!(Bearer::new(ISSUER, "http://login.example/jwks").is_err());
    assert!(Bearer::with_keys(ISSUER, r#"{"keys":[{"kty":"oct","k":"c2VjcmV0"}]}"#).is_err());
}
