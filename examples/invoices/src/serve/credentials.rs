//! The demo's credentials: random tokens that last until the server stops. It has no passwords.
//!
//! A real application has its own sessions and an OAuth server. What to keep from here is that a person's
//! cookie and a model's bearer token are different secrets, and that neither is accepted as the other.

use std::collections::HashMap;
use std::sync::Arc;

use axum::http::HeaderMap;
use axum::http::header::{AUTHORIZATION, COOKIE};
use capability_runtime::Actor;
use parking_lot::RwLock;
use uuid::Uuid;

#[derive(Clone)]
pub struct Credentials {
    cookie_name: Arc<str>,
    issued: Arc<RwLock<HashMap<String, Grant>>>,
}

/// What a token is good for.
#[derive(Clone)]
enum Grant {
    Link { session: String, destination: &'static str },
    Session(Actor),
    Bearer(Actor),
}

impl Credentials {
    pub fn new(port: u16) -> Self {
        // A browser sends a host's cookies to all its ports, so two servers need two names.
        Self { cookie_name: format!("invoices_session_{port}").into(), issued: Arc::default() }
    }

    /// A token for a link that signs `person` in and then opens `destination`.
    pub fn issue_link(&self, person: Actor, destination: &'static str) -> String {
        self.issue(Grant::Link { session: self.issue(Grant::Session(person)), destination })
    }

    /// A token for a model that works for `person`.
    pub fn issue_bearer(&self, person: Actor) -> String {
        self.issue(Grant::Bearer(person))
    }

    /// The `Set-Cookie` value that a link's token is exchanged for, and where the link leads.
    pub fn redeem_link(&self, token: &str) -> Option<(String, &'static str)> {
        let Grant::Link { session, destination } = self.find(token)? else { return None };
        // `Lax`, so that an approval link from a chat opens signed in. Behind TLS, add `Secure`.
        Some((
            format!("{}={session}; Path=/; HttpOnly; SameSite=Lax", self.cookie_name),
            destination,
        ))
    }

    /// The person whose session cookie this request carries.
    pub fn signed_in(&self, headers: &HeaderMap) -> Option<Actor> {
        // As bytes, since another program on this host may have set a cookie that is not ASCII.
        let cookies = String::from_utf8_lossy(headers.get(COOKIE)?.as_bytes());
        let mut pairs = cookies.split(';').filter_map(|pair| pair.trim().split_once('='));
        let (_, token) = pairs.find(|(name, _)| *name == &*self.cookie_name)?;
        let Grant::Session(person) = self.find(token)? else { return None };
        Some(person)
    }

    /// The person whose model's bearer token this request carries.
    pub fn bearer(&self, headers: &HeaderMap) -> Option<Actor> {
        let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
        let Grant::Bearer(person) = self.find(token)? else { return None };
        scheme.eq_ignore_ascii_case("bearer").then_some(person)
    }

    fn issue(&self, grant: Grant) -> String {
        let token = Uuid::new_v4().simple().to_string();
        self.issued.write().insert(token.clone(), grant);
        token
    }

    fn find(&self, token: &str) -> Option<Grant> {
        self.issued.read().get(token).cloned()
    }
}
