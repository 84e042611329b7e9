use serde_json::Value;

use crate::fixture::{closed_validator, input_changes, lines, verdict};

#[test]
#[ignore = "needs GITHUB_MCP_DATA"]
fn real_schema_changes_are_classed_as_their_witnesses_show() {
    let pairs: Vec<Value> = capability_tests::github_mcp("schema-changes.jsonl")
        .lines()
        .map(|line| line.parse().unwrap())
        .collect();
    assert_eq!(pairs.len(), 82);
    for pair in pairs {
        let (before, after) = (closed_validator(&pair["before"]), closed_validator(&pair["after"]));
        let (accepted, refused) = (&pair["newly_accepted"], &pair["newly_refused"]);
        assert!(
            accepted.is_null() || after.is_valid(accepted) && !before.is_valid(accepted),
            "a false witness: {pair}"
        );
        assert!(
            refused.is_null() || before.is_valid(refused) && !after.is_valid(refused),
            "a false witness: {pair}"
        );

        let changes = input_changes(&pair["before"], &pair["after"]);
        assert!(!changes.is_empty(), "{}", pair["tool"]);
        assert_eq!(
            verdict(&changes),
            (!accepted.is_null(), !refused.is_null()),
            "{}: {:#?}",
            pair["tool"],
            lines(&changes)
        );
    }
}
