//! The reader and the diff, on files that have been damaged or edited.

use std::cell::Cell;

use capability_runtime::manifest::{Change, Class, Listing, Manifest};
use capability_tests::fuzz::{Damage, damage, holds};
use proptest::strategy::Strategy;
use serde_json::{Value, json};

use crate::fixture::{as_json, manifest};

fn edits() -> impl Strategy<Value = Damage> {
    damage(json!([
        "mcp", "direct", "none", "review", "read", "low", "object", "integer", "#", "#/$defs/a", "(", 1, 0.5, -1e300,
        ["string", "null"], {"$ref": "#"}, {"$ref": "#/nowhere"}, {"anyOf": []}, {"not": {}},
        {"allOf": [{"$ref": "#"}, {"$ref": "#"}]}, {"type": "array", "items": {"$ref": "#"}},
        {"enum": [1, 1.0, "a"]}, {"multipleOf": 0}, {"pattern": "("}, {"required": ["a"]}
    ]))
}

#[test]
fn a_damaged_snapshot_is_refused_or_compared_and_no_change_goes_unreported() {
    let (original, changed) = (manifest(), Cell::new(0));
    let document = as_json(&original);
    holds(edits(), |damage| {
        let Ok(edited) = Manifest::read(damage.done_to(document.clone()).as_bytes()) else {
            return;
        };
        assert_eq!(edited.diff(&edited), []);
        assert_eq!(Manifest::read(edited.to_json().as_bytes()).unwrap(), edited);
        let (there, back) = (original.diff(&edited), edited.diff(&original));
        assert_eq!(there.is_empty(), back.is_empty(), "{there:?} {back:?}");
        for (entry, was) in edited.capabilities.iter().zip(&original.capabilities) {
            // Only a schema can be spelt another way.
            let [is, was] = [entry, was].map(|entry| {
                let mut fields = json!(entry);
                (fields["input"], fields["output"]) = (Value::Null, Value::Null);
                fields
            });
            assert!(is == was || !there.is_empty(), "{was} became {is}");
            drop(entry.to_contract());
        }
        assert!(edited.settings == original.settings || !there.is_empty());
        // What one direction takes away, the other gives back.
        let has = |changes: &[_], class| changes.iter().any(|it: &Change| it.class == class);
        assert!(!has(&there, Class::Narrowing) || has(&back, Class::Widening), "{there:?}");
        changed.update(|n| n + usize::from(!there.is_empty()));
    });
    assert!(changed.get() > 150, "only {changed:?} were read and differed");
}

#[test]
fn any_two_damaged_tool_lists_are_refused_or_compared() {
    let tools = manifest().capabilities.into_iter().map(|entry| {
        json!({
            "name": entry.id, "description": entry.description, "inputSchema": entry.input,
            "outputSchema": entry.output, "annotations": {"readOnlyHint": false}
        })
    });
    let (document, compared) = (json!({"tools": Vec::from_iter(tools)}), Cell::new(0));
    holds((edits(), edits()), |(first, second)| {
        let read = |damage: Damage| Listing::read(damage.done_to(document.clone()).as_bytes());
        let (Ok(Listing::Tools(old)), Ok(Listing::Tools(new))) = (read(first), read(second)) else {
            return;
        };
        assert_eq!(new.diff(&new), []);
        assert_eq!(old.diff(&new).is_empty(), new.diff(&old).is_empty());
        compared.update(|n| n + 1);
    });
    assert!(compared.get() > 300, "only {compared:?} pairs were read");
}
