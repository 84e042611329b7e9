//! Access tokens that are JWTs.

use std::sync::Arc;

use axum::http::{HeaderMap, header};
use capability_runtime::Actor;
use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::{Validation, get_current_timestamp};
use serde_json::{Map, Value};

use super::Denial;
use super::keys::{KeySet, Keys};
use crate::mcp::Error;

/// How far the issuer's clock may be from this one.
const LEEWAY_SECONDS: u64 = 30;
const MAX_TOKEN_BYTES: usize = 16 * 1024;

type ToActor = dyn Fn(&Claims) -> Result<Actor, Denial> + Send + Sync;

/// Accepts bearer tokens that one issuer signed for this endpoint, and that have not expired.
///
/// Only public-key algorithms are accepted. The actor's id is the token's `sub`, and it has no roles until
/// [`actor`](Self::actor) gives it some.
#[must_use]
pub struct Bearer {
    pub(super) issuer: String,
    pub(super) scopes: Vec<String>,
    audience: Option<String>,
    keys: Keys,
    to_actor: Box<ToActor>,
}

/// What a valid token says.
#[derive(Debug)]
pub struct Claims {
    all: Map<String, Value>,
    expires: u64,
}

impl Claims {
    /// The `sub` claim, which is never empty.
    pub fn subject(&self) -> &str {
        self.get("sub").and_then(Value::as_str).unwrap_or_default()
    }

    /// Any claim.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.all.get(name)
    }

    /// The words of a claim that is a list of strings or one string with spaces, such as `scope` or `roles`.
    pub fn words(&self, name: &str) -> impl Iterator<Item = &str> {
        let claim = self.get(name);
        let listed =
            claim.and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str);
        claim.and_then(Value::as_str).unwrap_or_default().split_ascii_whitespace().chain(listed)
    }

    /// The subject as an actor with no roles: a service if it is the OAuth client itself, and otherwise a user.
    pub fn actor(&self) -> Actor {
        let subject = self.subject();
        // RFC 9068, section 2.2: with no person involved, `sub` identifies the client.
        let is_client =
            ["client_id", "azp"].iter().any(|name| self.get(name).is_some_and(|id| id == subject));
        if is_client { Actor::service(subject) } else { Actor::user(subject) }
    }
}

impl Bearer {
    /// Checks tokens of `issuer` against the key set at `jwks_url`.
    ///
    /// The set is fetched when it is first needed, every five minutes after that, and when a token names a key
    /// that it lacks.
    ///
    /// # Errors
    ///
    /// If `jwks_url` is neither `https` nor on loopback.
    pub fn new(issuer: impl Into<String>, jwks_url: &str) -> Result<Self, Error> {
        Ok(Self::with(issuer.into(), Keys::at(jwks_url)?))
    }

    /// Checks tokens of `issuer` against a fixed key set, given as JWKS text.
    ///
    /// # Errors
    ///
    /// If `jwks` holds no public signing key.
    pub fn with_keys(issuer: impl Into<String>, jwks: &str) -> Result<Self, Error> {
        let set = KeySet::parse(jwks.as_bytes()).map_err(Error::Setting)?;
        Ok(Self::with(issuer.into(), Keys::Fixed(set.into())))
    }

    fn with(issuer: String, keys: Keys) -> Self {
        Self {
            issuer,
            scopes: Vec::new(),
            audience: None,
            keys,
            to_actor: Box::new(|claims| Ok(claims.actor())),
        }
    }

    /// The `aud` that tokens must have, for an issuer that does not use the endpoint's URL.
    pub fn audience(self, audience: impl Into<String>) -> Self {
        Self { audience: Some(audience.into()), ..self }
    }

    /// Requires `scope` in each token's `scope` or `scp` claim.
    pub fn require_scope(mut self, scope: impl Into<String>) -> Self {
        self.scopes.push(scope.into());
        self
    }

    /// Makes the actor from a valid token's claims. It runs on every request.
    pub fn actor(
        self,
        to_actor: impl Fn(&Claims) -> Result<Actor, Denial> + Send + Sync + 'static,
    ) -> Self {
        Self { to_actor: Box::new(to_actor), ..self }
    }

    pub(super) async fn resolve(
        &self,
        headers: &HeaderMap,
        resource: &str,
    ) -> Result<Actor, Denial> {
        let token = token(headers)?;
        let claims = match self.keys.current().and_then(|set| set.verified(token)) {
            Some(claims) => claims,
            None => Box::pin(self.verify(token, resource)).await?,
        };
        if claims.expires.saturating_add(LEEWAY_SECONDS) < get_current_timestamp() {
            return Err(invalid("The token has expired."));
        }
        let granted = |scope: &String| {
            claims.words("scope").chain(claims.words("scp")).any(|word| word == scope)
        };
        if !self.scopes.iter().all(granted) {
            return Err(Denial::InsufficientScope(self.scopes.clone()));
        }
        (self.to_actor)(&claims)
    }

    async fn verify(&self, token: &str, resource: &str) -> Result<Arc<Claims>, Denial> {
        let header = jsonwebtoken::decode_header(token)
            .map_err(|_| invalid("The token is not a signed JWT."))?;
        let set = self.keys.holding(&header).await?;
        let mut validation = Validation::new(header.alg);
        validation.set_issuer(&[&self.issuer]);
        validation.set_audience(&[self.audience.as_deref().unwrap_or(resource)]);
        validation.set_required_spec_claims(&["iss", "aud", "sub", "exp"]);
        (validation.validate_nbf, validation.leeway) = (true, LEEWAY_SECONDS);

        let mut denial = invalid("The token is not signed with a key of its issuer.");
        for key in set.matching(&header) {
            let all = match jsonwebtoken::decode::<Map<String, Value>>(token, key, &validation) {
                Ok(token) => token.claims,
                Err(error) => {
                    denial = explain(error.kind()).unwrap_or(denial);
                    continue;
                }
            };
            let expires = all.get("exp").and_then(Value::as_f64).unwrap_or_default() as u64;
            let claims = Arc::new(Claims { all, expires });
            if claims.subject().is_empty() {
                return Err(invalid("The token has no valid sub claim."));
            }
            set.remember(token, &claims);
            return Ok(claims);
        }
        Err(denial)
    }
}

fn token(headers: &HeaderMap) -> Result<&str, Denial> {
    let mut values = headers.get_all(header::AUTHORIZATION).into_iter();
    let value = values.next().ok_or(Denial::Missing)?;
    if values.next().is_some() || value.len() > MAX_TOKEN_BYTES {
        return Err(invalid("The request must have one Authorization header, of at most 16 KiB."));
    }
    let (scheme, token) = str::from_utf8(value.as_bytes())
        .ok()
        .and_then(|text| text.split_once(' '))
        .ok_or(Denial::Missing)?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim_ascii()).ok_or(Denial::Missing)
}

/// What is wrong with the claims of a token whose signature is good.
fn explain(error: &ErrorKind) -> Option<Denial> {
    Some(match error {
        ErrorKind::ExpiredSignature => invalid("The token has expired."),
        ErrorKind::ImmatureSignature => invalid("The token is not valid yet."),
        ErrorKind::InvalidIssuer => invalid("The token is from another issuer."),
        ErrorKind::InvalidAudience => invalid("The token is for another audience."),
        ErrorKind::MissingRequiredClaim(name) | ErrorKind::InvalidClaimFormat(name) => {
            Denial::Invalid(format!("The token has no valid {name} claim."))
        }
        _ => return None,
    })
}

fn invalid(reason: &str) -> Denial {
    Denial::Invalid(reason.to_owned())
}
