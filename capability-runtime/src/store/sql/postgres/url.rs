//! What a `postgres://` URL asks for.

use std::net::IpAddr;

use sqlx::ConnectOptions as _;
use sqlx::postgres::{PgConnectOptions, PgSslMode};
use url::Url;

use super::session::Setting;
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

pub(super) struct Address {
    pub(super) options: PgConnectOptions,
    /// What the URL's `options` set. They are not sent on connecting, where a pooler refuses or ignores them.
    pub(super) settings: Vec<Setting>,
    /// The URL without its secrets.
    pub(super) shown: String,
}

pub(super) fn read(text: &str) -> Result<Address, StoreError> {
    let invalid = StoreError::Url(
        "it is not a Postgres URL (percent-encode any `/`, `?`, `#` or `@` in the password)",
    );
    let mut url: Url = text.parse().map_err(|_| invalid.clone())?;
    let pairs: Vec<_> = url.query_pairs().into_owned().collect();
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
    let parse = |url: &Url| PgConnectOptions::from_url(url).map_err(|_| invalid.clone());
    let whole = parse(&url)?;
    let (options, settings) = match whole.get_options().and_then(settings) {
        Some(settings) => (parse(&without(&url, |name| name.starts_with("options")))?, settings),
        None => (whole, Vec::new()),
    };
    let options = secure(options, &pairs)?;

    _ = url.set_password(None);
    let shown = without(&url, |name| SECRET.contains(&name)).into();
    Ok(Address { options, settings, shown })
}

fn without(url: &Url, is_unwanted: impl Fn(&str) -> bool) -> Url {
    let mut rest = url.clone();
    rest.set_query(None);
    for (name, value) in url.query_pairs().filter(|(name, _)| !is_unwanted(name)) {
        rest.query_pairs_mut().append_pair(&name, &value);
    }
    rest
}

/// Reads `-c NAME=VALUE` and `--NAME=VALUE` as Postgres does. `None` if there is anything else, such as the words
/// by which a host's proxy finds a database.
fn settings(options: &str) -> Option<Vec<Setting>> {
    let (mut words, mut letters) = (vec![String::new()], options.chars());
    while let Some(letter) = letters.next() {
        match letter {
            '\\' => words.last_mut()?.extend(letters.next()),
            _ if letter.is_ascii_whitespace() => words.push(String::new()),
            _ => words.last_mut()?.push(letter),
        }
    }
    let mut words = words.iter().map(String::as_str).filter(|word| !word.is_empty());
    let mut settings = Vec::new();
    while let Some(word) = words.next() {
        let setting = match word {
            "-c" => words.next(),
            _ => word.strip_prefix("--").or(word.strip_prefix("-c")),
        };
        let (name, value) = setting?.split_once('=')?;
        settings.push((name.replace('-', "_"), value.into()));
    }
    Some(settings)
}

/// Decides what the server must prove.
fn secure(
    options: PgConnectOptions,
    pairs: &[(String, String)],
) -> Result<PgConnectOptions, StoreError> {
    let stated = |names: &[&str], variable| {
        let pair = pairs.iter().rfind(|(name, _)| names.contains(&&**name));
        pair.map(|(_, value)| value.into()).or_else(|| std::env::var_os(variable))
    };
    let mode = stated(&MODE, "PGSSLMODE");
    let has_mode = mode.is_some();
    // sqlx takes a variable that it cannot read for `prefer`, which checks nothing.
    if mode.is_some_and(|mode| mode.to_string_lossy().parse::<PgSslMode>().is_err()) {
        return Err(StoreError::Url(
            "PGSSLMODE is none of `disable`, `allow`, `prefer`, `require`, `verify-ca` and `verify-full`",
        ));
    }
    let authority = stated(&AUTHORITY, "PGSSLROOTCERT");
    if authority.as_ref().is_some_and(|authority| authority == "system") {
        if has_mode && !matches!(options.get_ssl_mode(), PgSslMode::VerifyFull) {
            return Err(StoreError::Url(
                "`sslrootcert=system` goes only with `sslmode=verify-full`, since anyone can get a certificate \
                 from a public authority",
            ));
        }
        let mode = if is_socket(&options) { PgSslMode::Disable } else { PgSslMode::VerifyFull };
        // sqlx always trusts the system's authorities, and would look for a file of this name to add to them.
        return Ok(options.ssl_root_cert_from_pem(Vec::new()).ssl_mode(mode));
    }
    let is_local = is_local(&options) && stated(&["hostaddr"], "PGHOSTADDR").is_none();
    let mode = match options.get_ssl_mode() {
        // The driver's default takes any certificate, or none, and a store carries secrets and approvals.
        _ if !is_local && !has_mode => PgSslMode::VerifyFull,
        // Here libpq trusts only the given authority, and checks no name. sqlx cannot be kept from trusting the
        // system's too, so without the name, anyone's certificate for any host would pass.
        PgSslMode::VerifyCa => PgSslMode::VerifyFull,
        PgSslMode::Require if authority.is_some() => PgSslMode::VerifyFull,
        stated => stated,
    };
    Ok(options.ssl_mode(mode))
}

fn is_socket(options: &PgConnectOptions) -> bool {
    options.get_socket().is_some() || options.get_host().starts_with('/')
}

fn is_local(options: &PgConnectOptions) -> bool {
    let host = options.get_host();
    is_socket(options)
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
            ("postgres://db.example/shop?sslmode=require&sslrootcert=ca.pem", "VerifyFull"),
            ("postgres://db.example/shop?sslmode=verify-ca", "VerifyFull"),
            ("postgres://localhost/shop", "Prefer"),
            ("postgres://127.0.0.1/shop", "Prefer"),
            ("postgres://[::1]/shop", "Prefer"),
            ("postgres:///shop?host=/run/postgresql", "Prefer"),
            ("postgres://localhost/shop?sslrootcert=system", "VerifyFull"),
            ("postgres:///shop?host=/run/postgresql&sslrootcert=system", "Disable"),
        ] {
            assert_eq!(format!("{:?}", read(url).unwrap().options.get_ssl_mode()), mode, "{url}");
        }
    }

    #[test]
    fn settings_are_taken_out_of_the_startup_message_however_they_are_written() {
        for query in [
            "options[search_path]=a,+b&options[work_mem]=8MB",
            r"options=-c+search_path%3Da,\+b++-cwork_mem%3D8MB",
            r"options=--search-path%3Da,\+b&options[work_mem]=8MB",
        ] {
            let address = read(&format!("postgres://localhost/shop?{query}")).unwrap();
            let expected = [("search_path", "a, b"), ("work_mem", "8MB")];
            assert_eq!(address.settings, expected.map(|(name, value)| (name.into(), value.into())));
            assert_eq!(address.options.get_options(), None, "{query}");
        }
    }

    #[test]
    fn options_that_are_not_settings_are_sent_as_they_are() {
        let address = read("postgres://localhost/shop?options=endpoint%3Dnorth").unwrap();
        assert_eq!(address.options.get_options(), Some("endpoint=north"));
        assert_eq!(address.settings, []);
    }
}
