//! The demo's sign-in: one person, and one link that lasts until the server stops.

use std::net::SocketAddr;

use axum::Router;
use axum::extract::Query;
use axum::http::StatusCode;
use axum::http::header::{CACHE_CONTROL, COOKIE, SET_COOKIE};
use axum::response::Redirect;
use axum::routing::get;
use capability_runtime::{Actor, Digest};
use capability_surfaces::SignIn;
use serde::Deserialize;
use uuid::Uuid;

#[derive(Clone)]
pub struct Door {
    person: Actor,
    address: SocketAddr,
    token: String,
    /// As `name=value`.
    cookie: String,
}

#[derive(Deserialize)]
struct Link {
    token: String,
}

impl Door {
    pub fn new(person: Actor, address: SocketAddr) -> Self {
        // A browser sends a host's cookies to all its ports, so two servers need two names.
        let cookie = format!("book_session_{}={}", address.port(), Uuid::new_v4().simple());
        Self { person, address, token: Uuid::new_v4().simple().to_string(), cookie }
    }

    pub fn link(&self) -> String {
        format!("http://{}/sign-in?token={}", self.address, self.token)
    }

    pub fn sign_in(&self) -> SignIn {
        let Self { person, cookie, .. } = self.clone();
        SignIn::new(move |request| {
            let sent = request.headers.get(COOKIE).map(|it| it.as_bytes()).unwrap_or_default();
            let is_signed_in =
                sent.split(|byte| *byte == b';').any(|pair| is_secret(pair.trim_ascii(), &cookie));
            std::future::ready(Ok(is_signed_in.then(|| person.clone())))
        })
    }

    /// Exchanges the link's token for a cookie, and redirects so that it does not stay in the address bar.
    pub fn routes(self, destination: &'static str) -> Router {
        let exchange = move |Query(link): Query<Link>| async move {
            if !is_secret(link.token.as_bytes(), &self.token) {
                return Err((
                    StatusCode::FORBIDDEN,
                    "Use the link that the server printed when it last started.",
                ));
            }
            let cookie = format!("{}; Path=/; HttpOnly; SameSite=Lax", self.cookie);
            Ok((
                [(SET_COOKIE, cookie), (CACHE_CONTROL, "no-store".to_owned())],
                Redirect::to(destination),
            ))
        };
        Router::new().route("/sign-in", get(exchange))
    }
}

/// By digest, so that the time it takes says nothing about the secret.
fn is_secret(sent: &[u8], secret: &str) -> bool {
    Digest::of(sent) == Digest::of(secret.as_bytes())
}
