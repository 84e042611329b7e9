//! Who sent a request, and what a request without an actor is told.

use axum::http::request::Parts;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::Response;
use capability_runtime::Actor;
use futures_util::FutureExt as _;
use futures_util::future::BoxFuture;
use serde_json::{Value, json};

use super::address::Address;
#[cfg(feature = "jwt")]
use super::bearer::Bearer;

type Resolver = dyn Fn(&Parts) -> BoxFuture<'static, Result<Actor, Denial>> + Send + Sync;

/// How an endpoint learns the actor of each request: a `Bearer` (feature `jwt`), or the application's own resolver.
#[must_use]
pub struct Identity {
    source: Source,
    issuers: Vec<String>,
    scopes: Vec<String>,
}

enum Source {
    #[cfg(feature = "jwt")]
    Bearer(Box<Bearer>),
    Resolver(Box<Resolver>),
}

/// Why a request has no actor.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Denial {
    /// It carried no credential. The client gets 401 and a challenge.
    Missing,
    /// Its credential is not valid, for a reason that the client may read. It gets 401 and `invalid_token`.
    Invalid(String),
    /// Its credential needs all of these scopes. The client gets 403 and `insufficient_scope`.
    InsufficientScope(Vec<String>),
    /// Its sender is known and is not let in, so asking again would not help. The client gets 403.
    Forbidden,
    /// The credential cannot be checked now. The client gets 503, and keeps its credential.
    Unavailable,
}

impl Identity {
    /// Asks `resolve` about every request. Take what you need from the request before the future starts:
    ///
    /// ```
    /// # use capability_runtime::Actor;
    /// # use capability_surfaces::mcp::{Denial, Identity};
    /// # async fn owner_of(key: &[u8]) -> Option<Actor> { None }
    /// let identity = Identity::resolver(|request| {
    ///     let key = request.headers.get("x-api-key").cloned();
    ///     async move {
    ///         let owner = owner_of(key.ok_or(Denial::Missing)?.as_bytes()).await;
    ///         owner.ok_or(Denial::Invalid("The key is not known.".into()))
    ///     }
    /// });
    /// ```
    pub fn resolver<F>(resolve: impl Fn(&Parts) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<Actor, Denial>> + Send + 'static,
    {
        let source = Source::Resolver(Box::new(move |request| resolve(request).boxed()));
        Self { source, issuers: Vec::new(), scopes: Vec::new() }
    }

    /// Names an OAuth server from which clients can get a token, in the protected-resource metadata.
    pub fn authorization_server(mut self, issuer: impl Into<String>) -> Self {
        self.issuers.push(issuer.into());
        self
    }

    #[cfg_attr(
        not(feature = "jwt"),
        expect(unused_variables, reason = "only tokens have an audience")
    )]
    pub(super) async fn resolve(
        &self,
        request: &Parts,
        address: &Address,
    ) -> Result<Actor, Denial> {
        match &self.source {
            #[cfg(feature = "jwt")]
            Source::Bearer(bearer) => bearer.resolve(&request.headers, &address.resource).await,
            Source::Resolver(resolve) => resolve(request).await,
        }
    }

    /// The document of RFC 9728.
    pub(super) fn metadata(&self, address: &Address) -> Option<Value> {
        let mut document = json!({
            "resource": address.resource,
            "authorization_servers": self.issuers,
            "bearer_methods_supported": ["header"],
        });
        if !self.scopes.is_empty() {
            document["scopes_supported"] = json!(self.scopes);
        }
        (!self.issuers.is_empty()).then_some(document)
    }

    /// The response of RFC 6750, section 3.
    pub(super) fn challenge(&self, denial: Denial, address: &Address) -> Response {
        let (status, error, message, scopes) = match &denial {
            Denial::Missing => {
                (StatusCode::UNAUTHORIZED, None, "The request has no credential.", &self.scopes)
            }
            Denial::Invalid(reason) => {
                (StatusCode::UNAUTHORIZED, Some("invalid_token"), reason.as_str(), &self.scopes)
            }
            Denial::InsufficientScope(needed) => (
                StatusCode::FORBIDDEN,
                Some("insufficient_scope"),
                "The token lacks a scope.",
                needed,
            ),
            Denial::Forbidden => {
                return super::refusal(StatusCode::FORBIDDEN, "You may not use this server.");
            }
            Denial::Unavailable => {
                return super::refusal(
                    StatusCode::SERVICE_UNAVAILABLE,
                    "Credentials cannot be checked now.",
                );
            }
        };
        let parameters = [
            ("error", error.map(str::to_owned)),
            ("error_description", error.map(|_| message.to_owned())),
            ("scope", (!scopes.is_empty()).then(|| scopes.join(" "))),
            ("resource_metadata", (!self.issuers.is_empty()).then(|| address.metadata_url())),
        ];
        let mut challenge = String::from(r#"Bearer realm="mcp""#);
        for (name, value) in parameters {
            if let Some(value) = value {
                // The RFC allows no escapes here.
                let quotable =
                    value.replace(|c| !matches!(c, ' '..='~') || c == '"' || c == '\\', "?");
                challenge += &format!(r#", {name}="{quotable}""#);
            }
        }
        let mut response = super::refusal(status, message.to_owned());
        response.headers_mut().extend(
            HeaderValue::try_from(challenge).map(|value| (header::WWW_AUTHENTICATE, value)),
        );
        response
    }
}

#[cfg(feature = "jwt")]
impl From<Bearer> for Identity {
    fn from(bearer: Bearer) -> Self {
        let (issuers, scopes) = (vec![bearer.issuer.clone()], bearer.advertised_scopes());
        Self { source: Source::Bearer(Box::new(bearer)), issuers, scopes }
    }
}
