//! Which authorities a store trusts to vouch for Postgres. Each try is a process, for the sake of its environment.

use std::process::{Command, Stdio};

use capability_tests::places::postgres_server;

use crate::site::Site;

/// `authority` signed the server's certificate, which names 127.0.0.1. `stranger` did not.
fn certificate(name: &str) -> String {
    let folder = std::env::var("CAPABILITY_TEST_CERTIFICATES").expect("their folder is named");
    format!("{folder}/{name}.pem")
}

/// Opens the site's store with `parameters` added to its URL, and gives the error if that fails.
fn open(site: &Site, parameters: &str, environment: &[(&str, &str)]) -> Result<(), String> {
    let output = Command::new(env!("CARGO_BIN_EXE_crash-server"))
        .arg(format!("{}&{parameters}", site.by_way_of(&postgres_server())))
        .arg(site.folder.path().join("ledger"))
        .env_clear()
        .envs(environment.iter().copied())
        .stdin(Stdio::null())
        .output()
        .unwrap();
    if output.status.success() { Ok(()) } else { Err(String::from_utf8(output.stderr).unwrap()) }
}

#[track_caller]
fn assert_refused(opened: Result<(), String>, cause: &str) {
    let error = opened.unwrap_err();
    assert!(error.contains(cause), "{error}");
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn sslrootcert_system_has_postgres_prove_its_name_to_the_systems_authorities() {
    let (site, system) = (Site::postgres().await, "sslrootcert=system");
    let (authority, stranger) = (certificate("authority"), certificate("stranger"));
    let trusted = ("SSL_CERT_FILE", authority.as_str());
    open(&site, system, &[trusted]).unwrap();
    open(&site, "sslrootcert=system&sslmode=verify-full", &[trusted]).unwrap();
    open(&site, "", &[("PGSSLROOTCERT", "system"), trusted]).unwrap();

    assert_refused(open(&site, system, &[]), "UnknownIssuer");
    assert_refused(open(&site, "", &[("PGSSLROOTCERT", "system")]), "UnknownIssuer");
    assert_refused(open(&site, system, &[("SSL_CERT_FILE", &stranger)]), "UnknownIssuer");
    let other_name = "sslrootcert=system&host=localhost&hostaddr=127.0.0.1";
    assert_refused(open(&site, other_name, &[trusted]), "not valid for name");
    for weak in ["disable", "prefer", "require", "verify-ca"] {
        let cause = "goes only with `sslmode=verify-full`";
        assert_refused(open(&site, &format!("{system}&sslmode={weak}"), &[trusted]), cause);
        assert_refused(open(&site, system, &[trusted, ("PGSSLMODE", weak)]), cause);
    }
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_private_authority_for_postgres_is_given_in_the_url_or_the_environment() {
    let (site, full) = (Site::postgres().await, "sslmode=verify-full");
    let authority = certificate("authority");
    assert_refused(open(&site, full, &[]), "`?sslrootcert=FILE`");
    open(&site, &format!("{full}&sslrootcert={authority}"), &[]).unwrap();
    open(&site, full, &[("SSL_CERT_FILE", &authority)]).unwrap();

    let folder = tempfile::tempdir().unwrap();
    std::fs::copy(&authority, folder.path().join("0123abcd.0")).unwrap();
    open(&site, full, &[("SSL_CERT_DIR", folder.path().to_str().unwrap())]).unwrap();

    let other = format!("sslmode=require&sslrootcert={}", certificate("stranger"));
    assert_refused(open(&site, &other, &[]), "UnknownIssuer");
}
