//! Which authorities a store trusts to vouch for Postgres.

use capability_tests::places::postgres_server;

use crate::site::Site;

/// `authority` signed the server's certificate, which names 127.0.0.1. `stranger` did not.
fn certificate(name: &str) -> String {
    let folder = std::env::var("CAPABILITY_TEST_CERTIFICATES").expect("their folder is named");
    format!("{folder}/{name}.pem")
}

fn open(site: &Site, parameters: &str, environment: &[(&str, &str)]) -> Result<(), String> {
    site.open_in_process(
        &format!("{}&{parameters}", site.by_way_of(&postgres_server())),
        environment,
    )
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

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_certificate_that_the_system_trusts_for_another_host_does_not_pass_for_postgres() {
    let site = Site::postgres().await;
    let (authority, stranger) = (certificate("authority"), certificate("stranger"));
    let public = ("SSL_CERT_FILE", authority.as_str());
    let other_name = "host=localhost&hostaddr=127.0.0.1";
    for (parameters, environment) in [
        (format!("sslmode=verify-ca&sslrootcert={stranger}"), &[public][..]),
        (format!("sslmode=require&sslrootcert={stranger}"), &[public]),
        ("sslmode=verify-ca".into(), &[public]),
        (String::new(), &[public, ("PGSSLMODE", "require"), ("PGSSLROOTCERT", &stranger)]),
    ] {
        let opened = open(&site, &format!("{other_name}&{parameters}"), environment);
        assert_refused(opened, "`?host=NAME&hostaddr=ADDRESS`");
    }
    for mode in ["require", "verify-ca"] {
        open(&site, &format!("sslmode={mode}&sslrootcert={authority}"), &[]).unwrap();
    }
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_misspelt_pgsslmode_does_not_let_postgres_go_unchecked() {
    let site = Site::postgres().await;
    for mode in ["verify_full", ""] {
        assert_refused(open(&site, "", &[("PGSSLMODE", mode)]), "PGSSLMODE");
        open(&site, "sslmode=require", &[("PGSSLMODE", mode)]).unwrap();
    }
}
