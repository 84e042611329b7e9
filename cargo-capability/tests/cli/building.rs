use crate::fixture::{ANSWERS, Folder, NAMED, PACKAGE, manifest};

#[test]
fn without_the_key_nothing_is_built_and_the_error_says_what_to_add() {
    let folder = Folder::package(ANSWERS);
    folder.write("Cargo.toml", PACKAGE);
    folder.run("inspect").exits(2, "[package.metadata.capability]\n    bin = \"shop\"");
    assert!(!folder.path("target/debug").exists());

    folder.write("Cargo.toml", &format!("{PACKAGE}{}", NAMED.replace("shop", "shpo")));
    folder.run("inspect").exits(2, "is not one of the package's binaries: [shop]");
}

#[test]
fn a_binary_that_gives_no_manifest_is_an_error_and_leaves_the_snapshot_alone() {
    let folder = Folder::package("");
    folder.write("capabilities.snapshot.json", "before");
    for (body, cause) in [
        ("not rust", "the build of `shop` failed"),
        (r#"panic!("no database \x1b[2J")"#, r"no database \u{1b}[2J"),
        (
            "",
            "wrote no manifest; make `capability_runtime::manifest::export_if_asked(governance);` the first line",
        ),
        (
            r#"std::fs::write(std::env::var("CAPABILITY_MANIFEST_OUT").unwrap(), "{").unwrap()"#,
            "is cut short",
        ),
    ] {
        folder.write("src/main.rs", &format!("fn main() {{ {body} }}"));
        folder.run("snapshot").exits(2, cause);
    }
    assert_eq!(folder.read("capabilities.snapshot.json"), "before");
}

#[test]
fn a_binary_that_hangs_is_stopped() {
    let folder = Folder::package("fn main() { loop { std::thread::park() } }");
    folder.run("check --timeout 1").exits(2, "did not answer within 1 s");
}

#[test]
fn features_and_the_profile_reach_the_build() {
    let folder = Folder::package(ANSWERS);
    folder.write("extra.json", &manifest(21));
    folder.write("release.json", &manifest(22));
    for (flags, pending) in [("--features extra", 21), ("--release", 22)] {
        let shown = folder.run(&format!("inspect --format json {flags}")).exits(0, "").json();
        assert_eq!(shown["settings"]["max_pending_approvals"], pending);
    }
}

#[test]
fn in_a_workspace_the_package_is_the_only_one_set_up_or_the_one_named() {
    let folder = Folder::empty();
    folder.write("Cargo.toml", "[workspace]\nresolver = \"3\"\nmembers = [\"shop\", \"till\"]\n");
    for name in ["shop", "till"] {
        folder.write(&format!("{name}/src/main.rs"), ANSWERS);
        folder.write(&format!("{name}/declared.json"), &manifest(10));
    }
    folder.write("shop/Cargo.toml", &format!("{PACKAGE}{NAMED}"));
    folder.write("till/Cargo.toml", &PACKAGE.replace("shop", "till"));
    folder.run("snapshot").exits(0, "3 capabilities");
    assert!(folder.path("shop/capabilities.snapshot.json").exists());

    folder.write("till/Cargo.toml", &format!("{PACKAGE}{NAMED}").replace("shop", "till"));
    folder.run("check").exits(2, "choose a package with -p: shop, till");
    folder.run("check -p shop").exits(0, "No changes");
    folder.run("check --manifest-path shop/Cargo.toml").exits(0, "No changes");
    folder.run("check -p till").exits(2, "is missing");
    folder.run("check -p other").exits(2, "no package `other`");
}
