//! Access tokens that are JWTs.

use std::sync::Arc;

use axum::http::{HeaderMap, header};
use capability_runtime::Actor;
use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::{Header, Validation, get_current_timestamp};
use serde_json::Value;

use super::keys::{KeySet, Keys};
use super::{Claims, Denial};
use crate::mcp::Error;

/// How far the issuer's clock may be from this one.
const LEEWAY_SECONDS: u64 = 30;
const MAX_TOKEN_BYTES: usize = 16 * 1024;

type ToActor = dyn Fn(&Claims) -> Result<Actor, Denial> + Send + Sync;

/// Accepts bearer tokens that one issuer signed for this endpoint, and that have not expired.
///
/// Only public-key algorithms are accepted. The actor's id is the token's `sub`, and it has no roles until
/// [`actor`](Self::actor) gives it some. It is a service unless the token [shows a person](Claims::is_person).
#[must_use]
pub struct Bearer {
    pub(super) issuer: String,
    scopes: Vec<RequiredScope>,
    service_roles: Vec<String>,
    audience: Option<String>,
    clients_without_audience: Vec<String>,
    keys: Keys,
    to_actor: Box<ToActor>,
}

struct RequiredScope {
    /// What a client asks the issuer for.
    advertised: String,
    /// What the token then holds.
    issued: String,
}

impl Bearer {
    /// Checks tokens of `issuer` against the key set at `jwks_url`.
    ///
    /// The set is fetched when it is first needed, every five minutes after that, and when none of its keys
    /// signed a token.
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
            service_roles: Vec::new(),
            audience: None,
            clients_without_audience: Vec::new(),
            keys,
            to_actor: Box::new(|claims| Ok(claims.actor())),
        }
    }

    /// The `aud` that tokens must have, for an issuer that does not use the endpoint's URL.
    pub fn audience(self, audience: impl Into<String>) -> Self {
        Self { audience: Some(audience.into()), ..self }
    }

    /// Also accepts tokens that have no `aud`, if their `client_id` is `client`. Cognito's machine tokens have none.
    ///
    /// Such a token does not say which API it is for, so also require a scope that only this one has.
    pub fn allow_client_without_audience(mut self, client: impl Into<String>) -> Self {
        self.clients_without_audience.push(client.into());
        self
    }

    /// Requires `scope` in each token's `scope` or `scp` claim.
    pub fn require_scope(self, scope: impl Into<String>) -> Self {
        let scope = scope.into();
        self.require_scope_as(scope.clone(), scope)
    }

    /// Tells clients to ask for the scope `advertised`, and requires `issued` in each token.
    ///
    /// Entra is asked for `api://ledger/use`, and issues `use`.
    pub fn require_scope_as(
        mut self,
        advertised: impl Into<String>,
        issued: impl Into<String>,
    ) -> Self {
        self.scopes.push(RequiredScope { advertised: advertised.into(), issued: issued.into() });
        self
    }

    /// Lets a token that shows no person have `role` in its `roles` claim in place of the required scopes.
    ///
    /// Entra gives a program's token roles, and never scopes.
    pub fn allow_service_role(mut self, role: impl Into<String>) -> Self {
        self.service_roles.push(role.into());
        self
    }

    /// Makes the actor from a valid token's claims. It runs on every request.
    ///
    /// Start from [`Claims::actor`]. Making an [`Actor::user`] is the application's word that a person stands
    /// behind the token.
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
        if !self.is_granted(&claims) {
            return Err(Denial::InsufficientScope(self.advertised_scopes()));
        }
        (self.to_actor)(&claims)
    }

    pub(super) fn advertised_scopes(&self) -> Vec<String> {
        self.scopes.iter().map(|scope| scope.advertised.clone()).collect()
    }

    fn is_granted(&self, claims: &Claims) -> bool {
        let has_scope = |scope: &RequiredScope| {
            claims.words("scope").chain(claims.words("scp")).any(|word| word == scope.issued)
        };
        let has_role = |role: &String| claims.words("roles").any(|word| word == role);
        self.scopes.iter().all(has_scope)
            || !claims.is_person() && self.service_roles.iter().any(has_role)
    }

    async fn verify(&self, token: &str, resource: &str) -> Result<Arc<Claims>, Denial> {
        let header = jsonwebtoken::decode_header(token)
            .map_err(|_| invalid("The token is not a signed JWT."))?;
        let verdict = self.keys.consult(|set| self.judge(token, &header, resource, set)).await?;
        verdict.unwrap_or_else(|| Err(invalid("The token is not signed with a key of its issuer.")))
    }

    /// `None` if no key of `set` signed the token.
    fn judge(
        &self,
        token: &str,
        header: &Header,
        resource: &str,
        set: &KeySet,
    ) -> Option<Result<Arc<Claims>, Denial>> {
        if let Some(claims) = set.verified(token) {
            return Some(Ok(claims));
        }
        let mut validation = Validation::new(header.alg);
        validation.set_issuer(&[&self.issuer]);
        validation.set_required_spec_claims(&["iss", "sub", "exp"]);
        (validation.validate_nbf, validation.leeway) = (true, LEEWAY_SECONDS);
        // `check_audience` does, since a named client's tokens may have none.
        validation.validate_aud = false;

        let signed = set.matching(header).find_map(|key| {
            match jsonwebtoken::decode(token, key, &validation) {
                Ok(token) => Some(Ok(Arc::new(Claims::new(token.claims)))),
                Err(error) => explain(error.kind()).map(Err),
            }
        })?;
        Some(signed.and_then(|claims| {
            self.check_audience(&claims, resource)?;
            if claims.subject().is_empty() {
                return Err(invalid("The token has no valid sub claim."));
            }
            set.remember(token, &claims);
            Ok(claims)
        }))
    }

    fn check_audience(&self, claims: &Claims, resource: &str) -> Result<(), Denial> {
        let own = self.audience.as_deref().unwrap_or(resource);
        let is_sender = |client: &String| claims.text("client_id") == Some(client);
        match claims.get("aud") {
            Some(Value::String(only)) if only == own => Ok(()),
            Some(Value::Array(all)) if all.iter().any(|one| one == own) => Ok(()),
            Some(_) => Err(invalid("The token is for another audience.")),
            None if self.clients_without_audience.iter().any(is_sender) => Ok(()),
            None => Err(invalid("The token has no valid aud claim.")),
        }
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
        ErrorKind::MissingRequiredClaim(name) | ErrorKind::InvalidClaimFormat(name) => {
            Denial::Invalid(format!("The token has no valid {name} claim."))
        }
        _ => return None,
    })
}

fn invalid(reason: &str) -> Denial {
    Denial::Invalid(reason.to_owned())
}
