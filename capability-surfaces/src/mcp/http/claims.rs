//! What a valid token says, and whether it shows a person.

use capability_runtime::Actor;
use serde_json::{Map, Value};

/// What a valid token says.
#[derive(Debug)]
pub struct Claims {
    all: Map<String, Value>,
    pub(super) expires: u64,
    is_person: bool,
}

impl Claims {
    pub(super) fn new(all: Map<String, Value>) -> Self {
        let expires = all.get("exp").and_then(Value::as_f64).unwrap_or_default() as u64;
        let claims = Self { all, expires, is_person: false };
        Self { is_person: claims.names_a_user() && !claims.names_a_program(), ..claims }
    }

    /// The `sub` claim, which is never empty.
    pub fn subject(&self) -> &str {
        self.text("sub").unwrap_or_default()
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

    /// Whether the token shows that its subject is a person, as those of Auth0, Cognito, Entra, Keycloak and
    /// Okta can. It is false for a program's token, and for one that does not say.
    pub fn is_person(&self) -> bool {
        self.is_person
    }

    /// The subject as an actor with no roles: a user if the token [shows a person](Self::is_person), and
    /// otherwise a service, which decides no approval.
    pub fn actor(&self) -> Actor {
        if self.is_person { Actor::user(self.subject()) } else { Actor::service(self.subject()) }
    }

    pub(super) fn text(&self, name: &str) -> Option<&str> {
        self.get(name)?.as_str().filter(|text| !text.is_empty())
    }

    /// Whether it has something that its issuer gives only to a user's token.
    ///
    /// No standard claim does for all. Some issuers give a program `auth_time`, and some a `sub` of its own.
    fn names_a_user(&self) -> bool {
        let has = |name| self.text(name).is_some();
        let okta = has("cid") && has("uid");
        let entra = has("tid") && has("scp");
        let cognito = self.text("token_use") == Some("access") && has("username");
        // Keycloak notes the time only when someone signs in through a browser.
        let keycloak = self.text("typ") == Some("Bearer")
            && self.get("auth_time").and_then(Value::as_u64).is_some_and(|time| time > 0);
        // A user's id at Auth0 is `PROVIDER|ID`.
        let auth0 = self.subject().contains('|');
        let declared = self.words("sub_profile").any(|profile| profile == "user");
        okta || entra || cognito || keycloak || auth0 || declared
    }

    /// Whether anything in it says that the subject is a program. This outweighs any sign of a user.
    fn names_a_program(&self) -> bool {
        let subject = self.subject();
        // RFC 9068, section 2.2: with no person involved, `sub` identifies the client.
        let is_client = ["client_id", "azp", "cid"].iter().any(|id| self.text(id) == Some(subject));
        let auth0 = subject.ends_with("@clients") || self.text("gty") == Some("client-credentials");
        // The facets 11 and 13 are an agent's identity and an agent's own user account.
        let entra = self.text("idtyp").is_some_and(|kind| kind != "user")
            || self.words("xms_sub_fct").any(|facet| matches!(facet, "11" | "13"));
        let declared = self.words("sub_profile").any(|profile| profile != "user");
        is_client || auth0 || entra || declared
    }
}
