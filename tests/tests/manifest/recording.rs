use std::process::Command;
use std::{env, fs};

use capability_runtime::manifest::{self, EXPORT_VARIABLE, Manifest};
use capability_runtime::{Governance, Rate, capabilities};
use serde_json::{Value, json};

use crate::fixture::{as_json, governance, manifest};

#[test]
fn it_records_gates_waivers_policies_limits_and_secrets() {
    let json = as_json(&manifest());
    let (archive, refund) = (&json["capabilities"][0], &json["capabilities"][1]);
    assert_eq!(json["policies"], json!([{"name": "staff-only", "version": "1", "kind": "hide"}]));
    assert_eq!(json["settings"]["confirm_expiry_ms"], 900_000);
    assert_eq!(
        (&archive["gates"], &archive["ungated"]),
        (&json!({"ai_sdk": "none"}), &json!("kept for 30 days"))
    );
    assert_eq!(refund["gates"], json!({"direct": "none", "mcp": "confirm"}));
    assert_eq!(
        refund["policies"],
        json!([{"name": "large-refunds", "version": "2", "kind": "verdict", "thresholds": {"cents": 500}}])
    );
    assert_eq!(refund["rate_limits"], json!([{"calls": 10, "period_ms": 60_000}]));
    assert_eq!(
        refund["budgets"],
        json!([{"name": "refunds", "field": "cents", "limit": 2000, "window_ms": 3_600_000, "then": "review"}])
    );
    assert_eq!(refund["input"]["properties"]["cents"]["maximum"], 5000);
    assert_eq!(refund["output"]["properties"]["card"]["x-secret"], true);
}

#[test]
fn the_same_source_gives_the_same_bytes() {
    let first = manifest().to_json();
    assert_eq!(first, manifest().to_json());
    assert!(!first.contains("fixture"), "no path or line number belongs in {first}");
}

#[test]
fn schemas_are_written_in_key_order_even_when_serde_json_preserves_order() {
    for entry in manifest().capabilities {
        for schema in [entry.input, entry.output] {
            let mut sorted = schema.clone();
            sorted.sort_all_objects();
            assert_eq!(schema.to_string(), sorted.to_string());
        }
    }
}

#[test]
fn an_entry_gives_back_the_contract_that_it_records() {
    for entry in manifest().capabilities {
        assert_eq!(entry.to_contract().unwrap().hash(), entry.hash);
    }
}

#[test]
fn governance_that_could_not_be_served_has_no_manifest() {
    let error = Manifest::of(Governance::new(capabilities![crate]).rate_limit(Rate::per_second(0)))
        .unwrap_err();
    assert!(error.to_string().contains("rate_limit"), "{error}");
}

#[test]
fn the_published_schema_describes_the_format() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/manifest.schema.json");
    let mut current = schemars::schema_for!(Manifest).to_value();
    current.sort_all_objects();
    if env::var_os("UPDATE_SCHEMA").is_some() {
        fs::write(path, format!("{current:#}\n")).unwrap();
    }
    let published: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    assert!(
        published == current,
        "docs/manifest.schema.json is stale; run this test with UPDATE_SCHEMA=1"
    );

    let (validator, mut json) =
        (jsonschema::validator_for(&published).unwrap(), as_json(&manifest()));
    validator.validate(&json).unwrap();
    json["capabilities"][0]["risk"] = "slight".into();
    assert!(!validator.is_valid(&json));
}

/// Runs one of this file's tests again as a process of its own, where `CHILD` is set.
fn child(test: &str) -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", &format!("recording::{test}"), "--nocapture"]).env("CHILD", "1");
    command
}

#[test]
fn a_binary_that_is_asked_writes_a_new_file_and_goes_no_further() {
    if env::var_os("CHILD").is_some() {
        manifest::export_if_asked(governance);
        std::process::exit(42);
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("manifest.json");
    let run = |path: &std::path::Path| {
        let mut child = child("a_binary_that_is_asked_writes_a_new_file_and_goes_no_further");
        child.env(EXPORT_VARIABLE, path).output().unwrap().status.code()
    };
    assert_eq!(run("".as_ref()), Some(42));
    assert_eq!(run(&path), Some(0));
    assert_eq!(fs::read_to_string(&path).unwrap(), manifest().to_json());

    fs::write(&path, "precious").unwrap();
    assert_eq!(run(&path), Some(2));
    assert_eq!(fs::read_to_string(&path).unwrap(), "precious");
}

#[test]
fn the_one_line_test_passes_on_a_true_snapshot_only() {
    if env::var_os("CHILD").is_some() {
        return manifest::assert_snapshot(governance);
    }
    let package = tempfile::tempdir().unwrap();
    let snapshot = package.path().join(manifest::SNAPSHOT_FILE);
    let failure = || {
        let output = child("the_one_line_test_passes_on_a_true_snapshot_only")
            .current_dir(&package)
            .output()
            .unwrap();
        (!output.status.success()).then(|| String::from_utf8(output.stderr).unwrap())
    };
    assert!(failure().unwrap().contains("cannot read capabilities.snapshot.json"));
    assert!(!snapshot.exists());

    fs::write(&snapshot, manifest().to_json()).unwrap();
    assert_eq!(failure(), None);

    fs::write(&snapshot, Manifest::of(governance().max_pending_approvals(5)).unwrap().to_json())
        .unwrap();
    assert!(failure().unwrap().contains("max_pending_approvals: changed from 5 to 100 (widening)"));
}
