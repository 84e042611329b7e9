//! Reads a file as it was at a git revision.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// The contents of `path` at `revision`, or `None` if that revision has no such file.
pub fn file_at(revision: &str, path: &Path) -> Result<Option<Vec<u8>>> {
    let path = std::path::absolute(path)?;
    let (folder, name) =
        path.parent().zip(path.file_name()).context("the snapshot's path names no file")?;
    let git = |arguments: &[&str]| {
        let output = Command::new("git")
            .current_dir(folder)
            .args(arguments)
            .output()
            .context("cannot run git")?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
        Ok(output.stdout)
    };
    let commit = git(&[
        "rev-parse",
        "--verify",
        "--end-of-options",
        &format!("{revision}^{{commit}}"),
    ])
    .with_context(|| {
        format!("git cannot find the revision `{revision}`; a shallow clone may need to fetch it")
    })?;
    let (commit, name) = (String::from_utf8(commit)?, name.to_string_lossy());
    if git(&["ls-tree", commit.trim(), "--", &name])?.is_empty() {
        return Ok(None);
    }
    git(&["cat-file", "blob", &format!("{}:./{name}", commit.trim())]).map(Some)
}
