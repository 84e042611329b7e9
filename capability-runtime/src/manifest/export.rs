//! The two ways in which an application gives up its manifest: to the command line, and to a test.

use std::error::Error;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::{env, process};

use super::Manifest;
use crate::Governance;

/// The environment variable in which `cargo capability` names the file that it wants the manifest in.
pub const EXPORT_VARIABLE: &str = "CAPABILITY_MANIFEST_OUT";

/// The name of the committed manifest, which lies beside the package's `Cargo.toml`.
pub const SNAPSHOT_FILE: &str = "capabilities.snapshot.json";

/// Answers `cargo capability` and exits, if that is who started the process. Otherwise does nothing.
///
/// Call it on the first line of `main`, before anything reads arguments, opens a store or binds a port. The
/// manifest then comes from the binary that ships, built with the features that it ships with.
///
/// ```
/// use capability_runtime::prelude::*;
///
/// fn governance() -> Governance {
///     Governance::new(capabilities![crate])
/// }
///
/// fn main() {
///     capability_runtime::manifest::export_if_asked(governance);
/// }
/// ```
pub fn export_if_asked(governance: impl FnOnce() -> Governance) {
    let Some(path) = env::var_os(EXPORT_VARIABLE).filter(|path| !path.is_empty()) else { return };
    if let Err(error) = export(governance(), Path::new(&path)) {
        eprintln!("{error}");
        process::exit(2);
    }
    process::exit(0);
}

fn export(governance: Governance, path: &Path) -> Result<(), Box<dyn Error>> {
    let json = Manifest::of(governance)?.to_json();
    // Only a new file: whoever sets the variable must not be able to overwrite one with it.
    let written = File::create_new(path).and_then(|mut file| file.write_all(json.as_bytes()));
    Ok(written
        .map_err(|error| format!("cannot write the manifest to {}: {error}", path.display()))?)
}

/// `cargo capability check` as a test: compares `governance` with the package's committed snapshot.
///
/// ```no_run
/// # use capability_runtime::prelude::*;
/// # fn governance() -> Governance { Governance::new(capabilities![crate]) }
/// capability_runtime::manifest::assert_snapshot(governance);
/// ```
///
/// It never writes. A test build also sees capabilities under `cfg(test)`, which the snapshot leaves out.
///
/// # Panics
/// If anything has changed, listing each change, or if the snapshot is missing or unreadable.
#[track_caller]
#[expect(clippy::panic, reason = "this is how a test fails")]
pub fn assert_snapshot(governance: impl FnOnce() -> Governance) {
    // Cargo runs a test in its package's folder.
    if let Err(problem) = compare(governance(), Path::new(SNAPSHOT_FILE)) {
        panic!(
            "{problem}\nIf the code is right, run `cargo capability snapshot` and commit the file."
        );
    }
}

pub(super) fn compare(governance: Governance, snapshot: &Path) -> Result<(), String> {
    let name = snapshot.display();
    let current = Manifest::of(governance).map_err(|error| error.to_string())?;
    let bytes = fs::read(snapshot).map_err(|error| format!("cannot read {name}: {error}"))?;
    let committed = Manifest::read(&bytes).map_err(|error| format!("{name} {error}"))?;
    let changes: Vec<_> =
        committed.diff(&current).iter().map(|change| format!("\n  {change}")).collect();
    if changes.is_empty() {
        Ok(())
    } else {
        Err(format!("The code differs from {name}:{}", changes.concat()))
    }
}
