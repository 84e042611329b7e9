//! `--format github`, with more to report than GitHub keeps.

use serde_json::{Value, json};

use crate::fixture::{ANSWERS, Folder, manifest};

fn annotations(log: &str) -> Vec<&str> {
    log.lines().filter(|line| line.starts_with("::")).collect()
}

fn rows(markdown: &str) -> usize {
    markdown.lines().filter(|line| line.starts_with("| ")).count() - 1
}

/// Two lists of tools. Of `count` changes all but three raise a maximum, and those three sort last by name.
fn lists(count: usize) -> Folder {
    let tool = |name: String, most: u32| {
        let input =
            json!({"type": "object", "properties": {"n": {"type": "integer", "maximum": most}}});
        json!({"name": name, "description": "Find.", "inputSchema": input})
    };
    let list = |most, only: &str, description: &str| {
        let mut tools: Vec<_> = (3..count).map(|n| tool(format!("find_{n}"), most)).collect();
        tools.extend([tool(only.into(), 1), tool("reworded".into(), 1)]);
        tools.last_mut().unwrap()["description"] = description.into();
        json!({"tools": tools}).to_string()
    };
    let folder = Folder::empty();
    folder.write("old.json", &list(10, "went", "Find."));
    folder.write("new.json", &list(50, "wipe", "Look up."));
    folder
}

#[test]
fn of_156_changes_the_ten_that_matter_most_are_annotated_and_all_are_in_the_step_summary() {
    let folder = lists(156);
    folder.write("summary.md", "Earlier in the step.");
    let log = folder.run("diff old.json new.json --format github").exits(1, "146 more").out;
    let first = annotations(&log);
    assert!(first.len() == 10 && first.iter().all(|line| line.contains("%3A widening")), "{log}");
    assert!(first[0].starts_with("::error file=new.json,title=wipe"), "{log}");
    assert_eq!(rows(&log), 146);

    let summary = folder.read("summary.md");
    assert!(summary.starts_with("Earlier in the step.\n156 changes (154 widening, 1 breaking)"));
    assert_eq!(rows(&summary), 156);
    let last: Vec<_> = summary.lines().rev().take(2).collect();
    assert!(last[0].contains("| reworded |") && last[1].contains("| went |"), "{last:?}");
}

#[test]
fn what_fails_the_gate_is_annotated_before_what_does_not() {
    let arguments = "diff old.json new.json --format github --fail-on breaking";
    let log = lists(156).run(arguments).exits(1, "").out;
    let first = annotations(&log);
    assert!(first[0].starts_with("::error file=new.json,title=went"), "{log}");
    assert!(first[1..].iter().all(|line| line.starts_with("::notice")) && first.len() == 10);
}

#[test]
fn check_annotates_a_lost_gate_before_any_number_of_new_capabilities() {
    let folder = Folder::package(ANSWERS);
    folder.run("snapshot").exits(0, "Wrote");
    folder.run("check --format github").exits(0, "No changes");
    assert!(!folder.path("summary.md").exists());

    let mut changed: Value = manifest(10).parse().unwrap();
    let entries = changed["capabilities"].as_array_mut().unwrap();
    let refund = entries.last_mut().unwrap();
    refund["gates"]["mcp"] = "none".into();
    let refund = refund.clone();
    for n in 0..20 {
        entries.insert(0, refund.clone());
        entries[0]["id"] = format!("a_{n}").into();
    }
    folder.write("declared.json", &changed.to_string());
    let log = folder.run("check --format github").exits(1, "21 changes").out;
    assert!(annotations(&log)[0].contains("refund%3A widening::gates.mcp"), "{log}");
    assert_eq!(rows(&folder.read("summary.md")), 21);
}

#[test]
fn a_summary_stays_within_the_mebibyte_that_github_shows() {
    let folder = lists(156);
    folder.write("summary.md", &"x".repeat(1024 * 1024 - 4000));
    folder.run("diff old.json new.json --format github").exits(1, "");
    let summary = folder.read("summary.md");
    let shown = rows(&summary);
    assert!(summary.len() <= 1024 * 1024 && shown > 10);
    assert!(summary.ends_with(&format!("The step's log has {} rows more.\n", 156 - shown)));
}

#[test]
fn lint_reports_in_the_same_way() {
    let folder = Folder::empty();
    let input = json!({"type": "object", "properties": {"action": {"type": "string"}}});
    let tool = |n| json!({"name": format!("pay_{n}"), "description": "Pays.", "annotations": {"destructiveHint": true}, "inputSchema": input});
    folder.write("tools.json", &json!({"tools": (0..12).map(tool).collect::<Value>()}).to_string());
    let findings = folder.run("lint tools.json --format json").json()["findings"].take();
    let log = folder.run("lint tools.json --format github").exits(1, "more, also in").out;
    assert_eq!(annotations(&log).len(), 10);
    assert_eq!(rows(&folder.read("summary.md")), findings.as_array().unwrap().len());
}
