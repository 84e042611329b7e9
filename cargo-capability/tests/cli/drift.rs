use serde_json::json;

use crate::fixture::{ANSWERS, Folder, manifest};

const SNAPSHOT: &str = "capabilities.snapshot.json";

#[test]
fn check_exits_0_when_clean_1_on_drift_and_2_when_it_cannot_compare() {
    let folder = Folder::package(ANSWERS);
    folder.run("check").exits(2, "is missing; run `cargo capability snapshot`");
    folder.run("snapshot").exits(0, "Wrote capabilities.snapshot.json");
    assert_eq!(folder.read(SNAPSHOT), manifest(10));
    folder.run("check").exits(0, "not by code");

    folder.write("declared.json", &manifest(5));
    folder.run("check").exits(1, "changed from 10 to 5");
    folder.run("check --fail-on widening").exits(0, "changed from 10 to 5");
    folder.run("check --fail-on widening,breaking").exits(1, "1 breaking");
    folder.write("declared.json", &manifest(20));
    folder.run("check --fail-on widening").exits(1, "1 widening");
    assert_eq!(folder.read(SNAPSHOT), manifest(10));

    folder.write(SNAPSHOT, &format!("\u{feff}{}", manifest(20).replace('\n', "\r\n")));
    folder.run("check").exits(0, "No changes");
    folder.write(SNAPSHOT, &format!("<<<<<<< HEAD\n{}", manifest(20)));
    folder
        .run("check")
        .exits(2, "capabilities.snapshot.json has a merge conflict marker on line 1");
    folder.run("snapshot").exits(0, "Wrote");
    folder.run("check").exits(0, "No changes");
}

#[test]
fn writing_the_snapshot_again_hides_nothing_from_a_base_revision() {
    let folder = Folder::package(ANSWERS);
    folder.git("init -q");
    folder.git("commit -q --allow-empty -m empty");
    folder.run("snapshot").exits(0, "Wrote");
    folder.git(&format!("add {SNAPSHOT}"));
    folder.git("commit -q -m snapshot");

    folder.write("declared.json", &manifest(20));
    folder.run("snapshot").exits(0, "changed from 10 to 20");
    folder.run("check").exits(0, "No changes");
    folder.run("check --base HEAD").exits(1, "changed from 10 to 20");
    folder.run("check --base HEAD~1").exits(2, "at HEAD~1 is missing");
    folder.run("check --base nowhere").exits(2, "cannot find the revision `nowhere`");
}

#[cfg(unix)]
#[test]
fn a_snapshot_is_replaced_whole_and_keeps_its_permissions() {
    use std::fs;
    use std::os::unix::fs::PermissionsExt;

    let folder = Folder::package(ANSWERS);
    folder.write(SNAPSHOT, "before");
    fs::set_permissions(folder.path(SNAPSHOT), fs::Permissions::from_mode(0o640)).unwrap();
    let reader = fs::File::open(folder.path(SNAPSHOT)).unwrap();
    folder.run("snapshot").exits(0, "Wrote");
    assert_eq!(std::io::read_to_string(reader).unwrap(), "before");
    assert_eq!(fs::metadata(folder.path(SNAPSHOT)).unwrap().permissions().mode() & 0o777, 0o640);
}

fn tool_lists(description: &str) -> Folder {
    let list = |most: u32, description: &str| {
        let input = json!({"type": "object", "properties": {"limit": {"type": "integer", "maximum": most}}});
        json!({"tools": [{"name": "find", "description": description, "inputSchema": input}]})
            .to_string()
    };
    let folder = Folder::empty();
    folder.write("old.json", &list(10, "Find."));
    folder.write("new.json", &list(50, description));
    folder
}

#[test]
fn diff_writes_each_format() {
    let folder = tool_lists("Find.");
    let message = "input.limit: maximum changed from 10 to 50";
    let change = json!({"capability": "find", "path": "input.limit", "class": "widening", "breaking": false, "message": message});
    assert_eq!(
        folder.run("--format json diff old.json new.json").exits(1, "").json(),
        json!({"changes": [change]})
    );
    assert_eq!(
        folder.run("diff old.json old.json --format json").exits(0, "").json(),
        json!({"changes": []})
    );
    folder.run("diff old.json new.json").exits(1, &format!("widening  find        {message}\n"));
    folder
        .run("diff old.json new.json --format markdown")
        .exits(1, &format!("| widening | find | {message} |\n"));
    folder
        .run("diff old.json new.json --format github")
        .exits(1, &format!("::error file=new.json,title=find%3A widening::{message}\n"));
    folder
        .run("diff new.json old.json --format github --fail-on widening")
        .exits(0, "::notice file=old.json");
}

#[test]
fn text_from_a_file_acts_on_no_terminal_page_or_workflow() {
    let folder = tool_lists("\u{1b}[2J\u{9b}\u{202e}\n::error::x <img src=y> | z");
    for format in ["human", "json", "markdown", "github"] {
        let out = folder
            .run(&format!("diff old.json new.json --format {format}"))
            .exits(1, "description")
            .out;
        assert!(out.is_ascii() && !out.contains('\u{1b}') && !out.contains("\n::error::"), "{out}");
        assert!(format != "markdown" || out.contains(r"\<img src=y\> \| z"), "{out}");
    }
}

#[test]
fn diff_refuses_files_that_it_cannot_compare() {
    let folder = tool_lists("Find.");
    folder.write("manifest.json", &manifest(10));
    folder.run("diff manifest.json manifest.json").exits(0, "No changes");
    folder.run("diff old.json manifest.json").exits(2, "two of the same kind");
    folder.run("diff old.json absent.json").exits(2, "cannot read absent.json");
}
