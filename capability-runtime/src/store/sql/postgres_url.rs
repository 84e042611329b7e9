//! What a `postgres://` URL asks for.

use std::net::IpAddr;

use sqlx::ConnectOptions as _;
use sqlx::postgres::{PgConnectOptions, PgSslMode};
use url::Url;

use crate::StoreError;

const MODE: [&str; 2] = ["sslmode", "ssl-mode"];
const AUTHORITY: [&str; 3] = ["sslrootcert", "ssl-root-cert", "ssl-ca"];
const SECRET: [&str; 3] = ["password", "sslkey", "ssl-key"];
/// The rest that sqlx reads. It ignores any other, after logging its value.
const OTHER: [&str; 10] = [
    "sslcert",
    "ssl-cert",
    "statement-cache-capacity",
    "host",
    "hostaddr",
    "port",
    "dbname",
    "user",
    "application_name",
    "options",
];

/// How to connect, and the URL without its secrets.
pub(super) fn read(text: &str) -> Result<(PgConnectOptions, String), StoreError> {
    let invalid = StoreError::Url(
        "it is not a Postgres URL (percent-encode any `/`, `?`, `#` or `@` in the password)",
    );
    let mut url: Url = text.parse().map_err(|_| invalid.clone())?;
    let mut pairs: Vec<_> = url.query_pairs().into_owned().collect();
    // With such a character left bare, part of the password would be taken for a host or a database, and be
    // quoted in the server's errors.
    let is_misread = url.path().contains('@')
        || url.fragment().is_some()
        || pairs.iter().any(|(name, _)| name.contains('@'));
    if url.cannot_be_a_base() || is_misread {
        return Err(invalid);
    }
    let known = [&MODE[..], &AUTHORITY, &SECRET, &OTHER].concat();
    if !pairs.iter().all(|(name, _)| known.contains(&&**name) || name.starts_with("options[")) {
        return Err(StoreError::Url(
            "the driver would ignore one of its parameters, as it does `channel_binding` and `connect_timeout`",
        ));
    }
    let options = PgConnectOptions::from_url(&url).map_err(|_| invalid)?;

    let has = |names: &[&str], variable| {
        pairs.iter().any(|(name, _)| names.contains(&&**name))
            || std::env::var_os(variable).is_some()
    };
    let is_local = is_local(&options) && !has(&["hostaddr"], "PGHOSTADDR");
    let mode = match options.get_ssl_mode() {
        // The driver's default takes any certificate, or none, and a store carries secrets and approvals.
        _ if !is_local && !has(&MODE, "PGSSLMODE") => PgSslMode::VerifyFull,
        // As libpq does. sqlx would leave the authority unused.
        PgSslMode::Require if has(&AUTHORITY, "PGSSLROOTCERT") => PgSslMode::VerifyCa,
        stated => stated,
    };

    _ = url.set_password(None);
    url.set_query(None);
    pairs.retain(|(name, _)| !SECRET.contains(&&**name));
    if !pairs.is_empty() {
        url.query_pairs_mut().extend_pairs(pairs);
    }
    Ok((options.ssl_mode(mode), url.into()))
}

fn is_local(options: &PgConnectOptions) -> bool {
    let host = options.get_host();
    options.get_socket().is_some()
        || host.starts_with('/')
        || host == "localhost"
        || host.trim_matches(['[', ']']).parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_on_another_machine_must_prove_its_name_unless_the_url_says_otherwise() {
        for (url, mode) in [
            ("postgres://db.example/shop", "VerifyFull"),
            ("postgres://localhost/shop?host=db.example", "VerifyFull"),
            ("postgres://db.example/shop?sslmode=disable", "Disable"),
            ("postgres://db.example/shop?sslmode=require", "Require"),
            ("postgres://db.example/shop?sslmode=require&sslrootcert=ca.pem", "VerifyCa"),
            ("postgres://localhost/shop", "Prefer"),
            ("postgres://127.0.0.1/shop", "Prefer"),
            ("postgres://[::1]/shop", "Prefer"),
            ("postgres:///shop?host=/run/postgresql", "Prefer"),
        ] {
            assert_eq!(format!("{:?}", read(url).unwrap().0.get_ssl_mode()), mode, "{url}");
        }
    }
}
