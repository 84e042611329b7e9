use crate::fixture::{ANSWERS, Folder, NAMED, PACKAGE};

#[test]
fn a_binary_crate_is_named_once_and_keeps_its_comments_and_line_endings() {
    let folder = Folder::package(ANSWERS);
    let before = format!("# Ours.\n{PACKAGE}");
    folder.write("Cargo.toml", &before.replace('\n', "\r\n"));
    for _ in 0..2 {
        folder.run("init").exits(0, "export_if_asked(governance);` the first line of `main`");
        assert_eq!(folder.read("Cargo.toml"), format!("{before}{NAMED}").replace('\n', "\r\n"));
    }
    assert_eq!(folder.read("src/main.rs"), ANSWERS);
}

#[test]
fn a_library_gets_a_binary_that_cargo_finds() {
    for package in ["", "autobins = false\nmetadata = { other = 1 }\n"] {
        let folder = Folder::empty();
        folder.write("Cargo.toml", &format!("{}{package}", PACKAGE.replace("shop", "my-shop")));
        folder.write("src/lib.rs", "");
        folder.run("init").exits(0, "Add `pub fn governance()");
        assert!(
            folder
                .read("src/bin/my-shop-manifest.rs")
                .contains("export_if_asked(my_shop::governance);")
        );

        let once = folder.read("Cargo.toml");
        assert_eq!(folder.run("init --format json").exits(0, "").json()["bin"], "my-shop-manifest");
        assert_eq!(folder.read("Cargo.toml"), once);
    }
}

#[test]
fn among_several_binaries_none_is_guessed() {
    let folder = Folder::package(ANSWERS);
    folder.write("Cargo.toml", PACKAGE);
    folder.write("src/bin/migrate.rs", "fn main() {}");
    folder.run("init").exits(2, "--bin: migrate, shop");
    folder.run("init --bin shop").exits(0, "Named `shop`");
}
