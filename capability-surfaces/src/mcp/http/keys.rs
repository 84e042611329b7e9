//! An issuer's signing keys, and the tokens that they have vouched for.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use capability_runtime::log;
use http_body_util::{BodyExt as _, Limited};
use jsonwebtoken::jwk::{Jwk, KeyOperations, PublicKeyUse};
use jsonwebtoken::{AlgorithmFamily, DecodingKey, Header};
use parking_lot::RwLock;
use serde::Deserialize;
use tokio::sync::OwnedMutexGuard;
use tokio::time::Instant;
use url::Url;

use super::address::{is_loopback, web_url};
use super::{Claims, Denial};
use crate::mcp::Error;

/// How long a fetched set is used before it is fetched again, and so how long a withdrawn key still works.
const FRESH: Duration = Duration::from_secs(5 * 60);
/// How long it is used while the issuer cannot be reached.
const STALE: Duration = Duration::from_secs(60 * 60);
/// The least time between fetches, so that tokens with made-up key ids cannot flood the issuer.
const PAUSE: Duration = Duration::from_secs(10);
const FETCH_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_SET_BYTES: usize = 1024 * 1024;
const REMEMBERED_TOKENS: usize = 4096;

pub(super) struct KeySet {
    keys: Vec<(Jwk, DecodingKey)>,
    /// Checking a signature costs many times what a call does. They are forgotten with the keys.
    verified: RwLock<HashMap<Box<str>, Arc<Claims>>>,
}

impl KeySet {
    pub(super) fn parse(jwks: &[u8]) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Document {
            keys: Vec<serde_json::Value>,
        }
        let document: Document = serde_json::from_slice(jwks)
            .map_err(|cause| format!("the key set is not JWKS: {cause}"))?;
        // RFC 7517 has a reader skip the keys that it cannot use.
        let keys: Vec<_> = document.keys.into_iter().filter_map(signing_key).collect();
        if keys.is_empty() {
            return Err("the key set holds no public signing key".into());
        }
        Ok(Self { keys, verified: RwLock::default() })
    }

    /// The keys that could have signed a token with `header`.
    pub(super) fn matching<'a>(
        &'a self,
        header: &'a Header,
    ) -> impl Iterator<Item = &'a DecodingKey> {
        self.keys.iter().filter_map(move |(jwk, key)| {
            let fits = (header.kid.is_none() || header.kid == jwk.common.key_id)
                && key.family().algorithms().contains(&header.alg)
                && jwk.common.key_algorithm.is_none_or(|only| only == header.alg.into());
            fits.then_some(key)
        })
    }

    pub(super) fn verified(&self, token: &str) -> Option<Arc<Claims>> {
        self.verified.read().get(token).cloned()
    }

    pub(super) fn remember(&self, token: &str, claims: &Arc<Claims>) {
        let mut verified = self.verified.write();
        if verified.len() >= REMEMBERED_TOKENS {
            verified.clear();
        }
        verified.insert(token.into(), claims.clone());
    }
}

fn signing_key(entry: serde_json::Value) -> Option<(Jwk, DecodingKey)> {
    let jwk: Jwk = serde_json::from_value(entry).ok()?;
    let key = DecodingKey::from_jwk(&jwk).ok()?;
    // A shared secret in a published set would let any reader sign.
    let usable = key.family() != AlgorithmFamily::Hmac
        && jwk
            .common
            .public_key_use
            .as_ref()
            .is_none_or(|purpose| *purpose == PublicKeyUse::Signature)
        && jwk
            .common
            .key_operations
            .as_ref()
            .is_none_or(|allowed| allowed.contains(&KeyOperations::Verify));
    usable.then_some((jwk, key))
}

pub(super) enum Keys {
    Fixed(Arc<KeySet>),
    Published(Arc<Published>),
}

pub(super) struct Published {
    url: Url,
    client: reqwest::Client,
    fetched: RwLock<Option<(Instant, Arc<KeySet>)>>,
    /// The last fetch. It is held during one, so that there is one at a time.
    tried: Arc<tokio::sync::Mutex<Option<Attempt>>>,
}

#[derive(Clone, Copy)]
struct Attempt {
    ended: Instant,
    succeeded: bool,
}

impl Keys {
    pub(super) fn at(jwks_url: &str) -> Result<Self, Error> {
        let url = web_url(jwks_url)?;
        let mut client = reqwest::Client::builder().timeout(FETCH_TIMEOUT);
        if is_loopback(&url) {
            client = client.no_proxy().redirect(reqwest::redirect::Policy::none());
        } else if url.scheme() == "https" {
            client = client.https_only(true);
        } else {
            return Err(Error::Setting(format!("the key set at {url} must be fetched over https")));
        }
        let client = client
            .build()
            .map_err(|cause| Error::Setting(format!("no HTTP client for the key set: {cause}")))?;
        Ok(Self::Published(Arc::new(Published {
            url,
            client,
            fetched: RwLock::default(),
            tried: Arc::default(),
        })))
    }

    /// The set, unless it is due to be fetched.
    pub(super) fn current(&self) -> Option<Arc<KeySet>> {
        match self {
            Self::Fixed(set) => Some(set.clone()),
            Self::Published(published) => published.younger_than(FRESH),
        }
    }

    /// What `judge` says of a token, or `None` if no key of the issuer's signed it.
    ///
    /// The set is fetched again if it is old, or if `judge` finds no such key in it.
    pub(super) async fn consult<T>(
        &self,
        judge: impl Fn(&KeySet) -> Option<T>,
    ) -> Result<Option<T>, Denial> {
        let published = match self {
            Self::Fixed(set) => return Ok(judge(set)),
            Self::Published(published) => published,
        };
        let is_fresh = published.younger_than(FRESH).is_some();
        let known = published.younger_than(STALE);
        let verdict = known.as_deref().and_then(&judge);
        if is_fresh && verdict.is_some() {
            return Ok(verdict);
        }
        let tried = match published.tried.clone().try_lock_owned() {
            Ok(tried) => tried,
            // Another request is fetching. An issuer that hangs must not hold up all the rest.
            Err(_) if verdict.is_some() => return Ok(verdict),
            Err(_) => published.tried.clone().lock_owned().await,
        };
        let attempt = match *tried {
            Some(recent) if recent.ended.elapsed() < PAUSE => {
                drop(tried);
                recent
            }
            // In a task, so that a client which hangs up cannot abandon a fetch and start another.
            _ => (tokio::spawn(published.clone().refresh(tried)).await)
                .map_err(|_| Denial::Unavailable)?,
        };
        let set = published.younger_than(STALE).ok_or(Denial::Unavailable)?;
        let is_same = known.is_some_and(|known| Arc::ptr_eq(&known, &set));
        match if is_same { verdict } else { judge(&set) } {
            // The key may be a new one. A 401 would make the client throw away a good token.
            None if !attempt.succeeded => Err(Denial::Unavailable),
            verdict => Ok(verdict),
        }
    }
}

impl Published {
    async fn refresh(self: Arc<Self>, mut tried: OwnedMutexGuard<Option<Attempt>>) -> Attempt {
        let fetched = self.fetch().await;
        let attempt = Attempt { ended: Instant::now(), succeeded: fetched.is_ok() };
        match fetched {
            Ok(set) => *self.fetched.write() = Some((attempt.ended, set.into())),
            Err(cause) => {
                let cause = capability_runtime::Error::private(cause);
                log::error(format_args!(
                    "the key set at {} could not be fetched: {cause}",
                    self.url
                ));
            }
        }
        *tried.insert(attempt)
    }

    fn younger_than(&self, age: Duration) -> Option<Arc<KeySet>> {
        self.fetched
            .read()
            .as_ref()
            .filter(|(at, _)| at.elapsed() < age)
            .map(|(_, set)| set.clone())
    }

    async fn fetch(&self) -> Result<KeySet, axum::BoxError> {
        let response = self.client.get(self.url.clone()).send().await?.error_for_status()?;
        let body = Limited::new(reqwest::Body::from(response), MAX_SET_BYTES).collect().await?;
        Ok(KeySet::parse(&body.to_bytes())?)
    }
}
