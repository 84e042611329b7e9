//! The application's own sign-in.

use std::fmt;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use axum::http::header::AUTHORIZATION;
use axum::http::request::Parts;
use capability_runtime::{Actor, Result};
use futures_util::FutureExt as _;
use futures_util::future::BoxFuture;

use super::{Refusal, origin};

/// How long the application has to say who is signed in.
const PATIENCE: Duration = Duration::from_secs(10);

/// The schemes that a browser sends by itself. Any other is a token that a program holds.
const BROWSER_SCHEMES: [&[u8]; 4] = [b"basic", b"digest", b"negotiate", b"ntlm"];

type Resolver = dyn Fn(Parts) -> BoxFuture<'static, Result<Option<Actor>>> + Send + Sync;

/// Finds the person behind a request, by the application's own sign-in. Cloning is cheap.
///
/// Before the application is asked, a request is refused if another site made the browser send it, or if it
/// carries a bearer token, which is what a model's client holds.
#[derive(Clone)]
#[must_use]
pub struct SignIn {
    resolver: Arc<Resolver>,
    trusted_origins: Vec<String>,
    accepts_tokens: bool,
}

impl SignIn {
    /// Asks `resolver` on every request, so that a sign-out or a lost role counts at once.
    ///
    /// It gets the head of the request, with whatever the application's middleware has put in its
    /// extensions, and answers `None` if no one is signed in. If it fails, panics or takes ten seconds, the
    /// request is refused and the cause goes to the log.
    ///
    /// ```
    /// use capability_runtime::Actor;
    /// use capability_surfaces::SignIn;
    ///
    /// // Here the application's own middleware has already checked the cookie.
    /// let sign_in = SignIn::new(async |request| Ok(request.extensions.get::<Actor>().cloned()));
    /// ```
    pub fn new<F>(resolver: impl Fn(Parts) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<Option<Actor>>> + Send + 'static,
    {
        Self {
            resolver: Arc::new(move |request| resolver(request).boxed()),
            trusted_origins: Vec::new(),
            accepts_tokens: false,
        }
    }

    /// Treats pages from `origin`, such as `https://app.example.com`, as the application's own.
    ///
    /// It is matched whole, with no wildcards. The browser also needs CORS headers, which the application adds.
    pub fn trust_origin(mut self, origin: impl AsRef<str>) -> Self {
        self.trusted_origins.push(origin.as_ref().trim_end_matches('/').to_owned());
        self
    }

    /// Passes bearer tokens on to the resolver, for a UI that signs in with one.
    ///
    /// The resolver must then refuse every token that a model's client can get, by audience. Otherwise a
    /// model can skip its gates and approve its own calls. For a token that shows no person, it must give an
    /// [`Actor::service`], which decides nothing.
    pub fn accept_bearer_tokens(self) -> Self {
        Self { accepts_tokens: true, ..self }
    }

    /// The person who sent this request from one of the application's own pages.
    pub(crate) async fn admit(&self, request: &Parts) -> Result<Actor, Refusal> {
        if origin::is_foreign(request, &self.trusted_origins) {
            return Err(Refusal::forbidden("This request comes from another site."));
        }
        if !self.accepts_tokens && carries_token(request) {
            return Err(Refusal::forbidden(
                "These routes take a person's session, not a bearer token.",
            ));
        }
        let resolving = AssertUnwindSafe(async { (self.resolver)(request.clone()).await });
        let cause = match tokio::time::timeout(PATIENCE, resolving.catch_unwind()).await {
            Ok(Ok(Ok(actor))) => return actor.ok_or_else(Refusal::signed_out),
            Ok(Ok(Err(error))) => error.to_string(),
            Ok(Err(_)) => "it panicked".to_owned(),
            Err(elapsed) => elapsed.to_string(),
        };
        capability_runtime::log::error(format_args!("the session resolver failed: {cause}"));
        Err(Refusal::unavailable("The session could not be checked. Try again shortly."))
    }
}

fn carries_token(request: &Parts) -> bool {
    request.headers.get_all(AUTHORIZATION).iter().any(|value| {
        let scheme = value.as_bytes().split(u8::is_ascii_whitespace).next().unwrap_or_default();
        !BROWSER_SCHEMES.iter().any(|known| known.eq_ignore_ascii_case(scheme))
    })
}

impl fmt::Debug for SignIn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SignIn")
            .field("trusted_origins", &self.trusted_origins)
            .field("accepts_tokens", &self.accepts_tokens)
            .finish_non_exhaustive()
    }
}
