//! A refusal names the place and the fix, and stays short whatever was sent.

use std::collections::BTreeMap;

use capability_runtime::prelude::*;

use crate::calls::refused;

#[derive(Debug, Deserialize, JsonSchema)]
enum Status {
    Open,
    Paid,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(tag = "by")]
enum Sort {
    Date,
    Amount { descending: bool },
}

#[derive(Debug, Deserialize, JsonSchema)]
struct Query {
    #[schemars(range(min = 1, max = 10))]
    limit: Option<u32>,
    status: Option<Status>,
    sort: Option<Sort>,
    #[schemars(regex(pattern = "^[A-Z]{3}$"))]
    currency: Option<String>,
    #[serde(default)]
    totals: BTreeMap<String, Vec<u8>>,
    between: Option<(u8, String)>,
}

echo! {
    query(input: Query);
}

#[test]
fn each_fault_is_worded_with_what_would_be_accepted() {
    for (sent, expected) in [
        (r#"{"limit":50}"#, "/limit: 50 is more than the maximum, 10"),
        (r#"{"limit":"many"}"#, r#"/limit: "many" is not an integer or null"#),
        (r#"{"status":"paid"}"#, r#"/status: "paid" is not one of "Open", "Paid""#),
        (r#"{"currency":"eur"}"#, r#"/currency: "eur" does not match the pattern `^[A-Z]{3}$`"#),
        (r#"{"sort":{"by":"Amount"}}"#, "/sort/descending: `descending` is required: a boolean"),
        (
            r#"{"sort":{"by":"Name"}}"#,
            r#"/sort: the object is none of: an object whose `by` is "Date"; an object whose `by` is "Amount""#,
        ),
        (r#"{"totals":{"a/b~":[1,-1]}}"#, "/totals/a~1b~0/1: -1 is less than the minimum, 0"),
        (r#"{"between":[1,2]}"#, "/between/1: 2 is not a string"),
        (r#"{"between":[1]}"#, "/between: the array has fewer items than the minimum, 2"),
    ] {
        assert_eq!(refused("query", sent), [expected]);
    }
}

#[test]
fn all_faults_are_reported_at_once_and_what_can_be_repaired_is_not_one() {
    let issues = refused("query", r#"{"limit":"5","status":1,"currency":""}"#);
    assert_eq!(issues.len(), 2, "{issues:?}");
}

#[test]
fn a_huge_faulty_input_gets_a_short_answer() {
    let long = "é".repeat(100_000);
    let keys: String = (0..20_000).map(|key| format!(r#""{key}":1,"#)).collect();
    for (sent, count) in [
        (format!(r#"{{"totals":{{"{long}":[{}-1]}}}}"#, "-1,".repeat(100_000)), 10),
        (format!(r#"{{{keys}"limit":1}}"#), 10),
        (format!(r#"{{"{long}":1,"status":"{long}","limit":1{}}}"#, "0".repeat(200)), 3),
    ] {
        let issues = refused("query", &sent);
        assert_eq!(issues.len(), count);
        assert!(issues.iter().all(|issue| issue.len() < 300), "{issues:?}");
    }
}
