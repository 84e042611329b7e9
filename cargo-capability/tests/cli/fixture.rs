//! Real manifests, in crates that build in an instant because they depend on nothing.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use capability_runtime::manifest::Manifest;
use capability_runtime::prelude::*;
use serde_json::Value;
use tempfile::TempDir;

/// Refund an order.
#[capability(side_effect = "external", risk = "high", expose(mcp, direct))]
async fn refund(order: u32, note: Option<String>) -> Result<String> {
    Ok(format!("{order} {note:?}"))
}

/// List the orders.
#[capability(side_effect = "read", risk = "low", expose(ai_sdk))]
async fn list_orders() -> Result<Vec<u32>> {
    Ok(Vec::new())
}

/// Not offered yet.
#[capability(side_effect = "none", risk = "low")]
async fn draft() -> Result<u32> {
    Ok(0)
}

/// A manifest that allows `pending` waiting approvals, so that more of them is widening.
pub fn manifest(pending: usize) -> String {
    let governance = Governance::new(capabilities![self])
        .hide("staff-only", |actor, _| !actor.has_role("staff"));
    Manifest::of(governance.max_pending_approvals(pending)).unwrap().to_json()
}

/// A `main` that answers as `export_if_asked` does, with a file that a test can change without a rebuild.
pub const ANSWERS: &str = r#"fn main() {
    let file = if cfg!(feature = "extra") { "extra.json" } else if cfg!(debug_assertions) { "declared.json" } else { "release.json" };
    println!("noise");
    std::fs::copy(file, std::env::var("CAPABILITY_MANIFEST_OUT").unwrap()).unwrap();
}"#;

pub const PACKAGE: &str = "[package]\nname = \"shop\"\nedition = \"2024\"\n";
pub const NAMED: &str = "\n[package.metadata.capability]\nbin = \"shop\"\n";

/// A folder to run the command in.
pub struct Folder(TempDir);

impl Folder {
    pub fn empty() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A package that is set up, whose binary is `main`.
    pub fn package(main: &str) -> Self {
        let folder = Self::empty();
        folder.write("Cargo.toml", &format!("{PACKAGE}{NAMED}\n[features]\nextra = []\n"));
        folder.write("src/main.rs", main);
        folder.write("declared.json", &manifest(10));
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn git(&self, arguments: &str) {
        let settings = [
            "-c",
            "user.name=Test",
            "-c",
            "user.email=test@example.com",
            "-c",
            "commit.gpgsign=false",
        ];
        let output = Command::new("git")
            .args(settings)
            .args(arguments.split(' '))
            .current_dir(&self.0)
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
    }

    /// Runs `cargo capability` with space-separated arguments.
    pub fn run(&self, arguments: &str) -> Outcome {
        let output = Command::new(env!("CARGO_BIN_EXE_cargo-capability"))
            .arg("capability")
            .args(arguments.split(' '))
            .current_dir(&self.0)
            .envs(
                ["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"]
                    .map(|name| (name, self.path("target"))),
            )
            .env_remove("CLICOLOR_FORCE")
            .env_remove("GITHUB_WORKSPACE")
            .env("GITHUB_STEP_SUMMARY", self.path("summary.md"))
            .output()
            .unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Outcome { code: output.status.code(), out: text(output.stdout), error: text(output.stderr) }
    }
}

#[derive(Debug)]
pub struct Outcome {
    code: Option<i32>,
    pub out: String,
    pub error: String,
}

impl Outcome {
    /// Checks the exit code, and that the answer (or, on 2, the error) holds `text`.
    #[track_caller]
    pub fn exits(self, code: i32, text: &str) -> Self {
        let said = if code == 2 { &self.error } else { &self.out };
        assert!(
            self.code == Some(code) && said.contains(text),
            "wanted {code} and {text:?}, got {:?}\n{}\n{}",
            self.code,
            self.out,
            self.error
        );
        self
    }

    pub fn json(&self) -> Value {
        self.out.parse().unwrap()
    }
}
