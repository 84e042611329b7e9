//! The manifest covers views that nothing has mounted, and its diff classifies them.

use capability_runtime::manifest::Class::{Narrowing, Neutral, Widening};
use capability_runtime::manifest::Manifest;
use serde_json::{Value, json};

use crate::app::governance;

#[test]
fn views_references_and_bound_keys_appear_with_nothing_mounted() {
    let manifest = Manifest::of(governance()).unwrap();
    let ids: Vec<_> = manifest.views.iter().map(|view| &view.id).collect();
    assert_eq!(ids, ["invoices.chase", "invoices.pending", "notes.editor"]);
    assert_eq!(
        json!(manifest.views[0].references[1]),
        json!({"name": "write_off", "capability": "write_off", "tool": "write_off_open_invoice", "bound": ["invoice_id"]})
    );
    assert!(manifest.capability("view:invoices.pending.sort").unwrap().idempotent);
    assert_eq!(Manifest::read(manifest.to_json().as_bytes()).unwrap(), manifest);
}

#[test]
fn each_change_to_a_view_is_classified_both_ways() {
    let base = Manifest::of(governance()).unwrap();
    let only_chase = json!([base.views[0].references[0]]);
    let cases: [(&str, Value, &str, _, _); 8] = [
        ("/description", json!("Other words."), "description", (Neutral, false), (Neutral, false)),
        ("/expose", json!(["ai_sdk"]), "expose.webmcp", (Narrowing, true), (Widening, false)),
        ("/instances", json!(true), "instances", (Widening, true), (Narrowing, true)),
        ("/hash", json!("0".repeat(64)), "hash", (Neutral, false), (Neutral, false)),
        ("/references", only_chase, "references.write_off", (Narrowing, true), (Widening, false)),
        (
            "/references/0/bound",
            json!([]),
            "references.chase.bound.invoice_id",
            (Widening, true),
            (Narrowing, true),
        ),
        (
            "/references/0/capability",
            json!("write_off"),
            "references.chase.capability",
            (Widening, true),
            (Widening, true),
        ),
        (
            "/references/0/tool",
            json!("chase"),
            "references.chase.tool",
            (Neutral, true),
            (Neutral, true),
        ),
    ];
    for (pointer, value, path, forward, backward) in cases {
        let mut json = json!(base);
        *json["views"][0].pointer_mut(pointer).unwrap() = value;
        let changed: Manifest = serde_json::from_value(json).unwrap();
        for (changes, expected) in [(base.diff(&changed), forward), (changed.diff(&base), backward)]
        {
            let found: Vec<_> = changes
                .iter()
                .map(|it| (it.capability.as_deref(), &*it.path, (it.class, it.breaking)))
                .collect();
            assert_eq!(found, [(Some("view:invoices.chase"), path, expected)]);
        }
    }
}

#[test]
fn a_new_view_widens_and_names_what_it_references() {
    let new = Manifest::of(governance()).unwrap();
    let mut old = new.clone();
    old.views.remove(0);
    let changes = old.diff(&new);
    assert!(changes.iter().all(|change| change.class == Widening));
    assert_eq!(
        changes[2].message,
        r#"references.write_off: added: write_off, with ["invoice_id"] bound"#
    );
}
