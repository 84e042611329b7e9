//! Finds the package that the command is about.

mod build;
mod git;
pub mod init;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use capability_runtime::manifest::{Manifest, SNAPSHOT_FILE};
use serde::Deserialize;
use serde_json::Value;

pub use build::Build;
pub use git::file_at;

/// Cargo's own flags for choosing a package.
#[derive(clap::Args)]
#[command(next_help_heading = "Package")]
pub struct Selection {
    /// The package, where the workspace has several.
    #[arg(short, long, value_name = "NAME")]
    package: Option<String>,
    /// The path to Cargo.toml.
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
}

/// A workspace member, as `cargo metadata` describes it.
#[derive(Deserialize)]
pub struct Package {
    pub name: String,
    id: String,
    manifest_path: PathBuf,
    targets: Vec<Target>,
    dependencies: Vec<Dependency>,
    default_run: Option<String>,
    metadata: Value,
}

#[derive(Deserialize)]
struct Target {
    name: String,
    kind: Vec<String>,
    src_path: PathBuf,
}

#[derive(Deserialize)]
struct Dependency {
    name: String,
    kind: Option<String>,
}

#[derive(Deserialize)]
struct Workspace {
    packages: Vec<Package>,
}

impl Selection {
    /// The named package; or the one that the folder is in; or, at a workspace's root, the only one set up.
    pub fn package(&self) -> Result<Package> {
        let mut packages =
            self.ask::<Workspace>(&["metadata", "--no-deps", "--format-version", "1"])?.packages;
        let names = |packages: &[Package]| {
            packages.iter().map(|package| package.name.as_str()).collect::<Vec<_>>().join(", ")
        };
        if let Some(name) = &self.package {
            let found = packages.iter().position(|package| package.name == *name);
            let at = found.with_context(|| {
                format!("this workspace has no package `{name}`; it has {}", names(&packages))
            })?;
            return Ok(packages.swap_remove(at));
        }
        let nearest: Value = self.ask(&["locate-project"])?;
        if let Some(at) = packages
            .iter()
            .position(|package| nearest["root"] == *package.manifest_path.to_string_lossy())
        {
            return Ok(packages.swap_remove(at));
        }
        if packages.iter().any(|package| package.setting("bin").is_some()) {
            packages.retain(|package| package.setting("bin").is_some());
        }
        match <[Package; 1]>::try_from(packages) {
            Ok([package]) => Ok(package),
            Err(packages) => bail!("choose a package with -p: {}", names(&packages)),
        }
    }

    fn ask<T: serde::de::DeserializeOwned>(&self, arguments: &[&str]) -> Result<T> {
        let mut command = cargo();
        command.args(arguments);
        if let Some(path) = &self.manifest_path {
            command.arg("--manifest-path").arg(path);
        }
        let output = command.stderr(Stdio::inherit()).output().context("cannot run cargo")?;
        ensure!(output.status.success(), "cargo could not read the package");
        serde_json::from_slice(&output.stdout)
            .context("cannot read cargo's description of the package")
    }
}

impl Package {
    /// A key of `[package.metadata.capability]`.
    pub fn setting(&self, key: &str) -> Option<&Value> {
        self.metadata.get("capability")?.get(key)
    }

    /// Where its snapshot is committed.
    pub fn snapshot_path(&self) -> PathBuf {
        self.folder().join(SNAPSHOT_FILE)
    }

    fn folder(&self) -> &Path {
        self.manifest_path.parent().unwrap_or(Path::new("."))
    }

    fn targets(&self, kind: &str) -> impl Iterator<Item = &Target> {
        self.targets.iter().filter(move |target| target.kind.iter().any(|own| own == kind))
    }
}

/// Where a command that only reads a manifest gets it.
#[derive(clap::Args)]
pub struct Source {
    /// Read this manifest, and build nothing.
    #[arg(long, value_name = "FILE", conflicts_with_all = Build::FLAGS)]
    from: Option<PathBuf>,
    #[command(flatten)]
    build: Build,
}

impl Source {
    pub fn manifest(&self) -> Result<Manifest> {
        match &self.from {
            Some(path) => read(path, Manifest::read),
            None => self.build.manifest(&self.build.package()?),
        }
    }
}

/// Reads a file with `parse`, and names it in any error.
pub fn read<T, E: std::fmt::Display>(path: &Path, parse: fn(&[u8]) -> Result<T, E>) -> Result<T> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", shown(path)))?;
    parse(&bytes).map_err(|error| anyhow::anyhow!("{} {error}", shown(path)))
}

/// A path as the user would type it from here.
pub fn shown(path: &Path) -> String {
    let here = env::current_dir().unwrap_or_default();
    path.strip_prefix(here).unwrap_or(path).display().to_string()
}

/// A path as a GitHub annotation needs it: from the root of the checkout, whichever folder the step ran in.
pub fn in_repository(path: &Path) -> String {
    let absolute = std::path::absolute(path).unwrap_or_default();
    let inside = env::var_os("GITHUB_WORKSPACE").and_then(|root| absolute.strip_prefix(root).ok());
    inside.map_or_else(|| shown(path), |path| path.display().to_string())
}

/// The cargo that started this command, so that the toolchain stays the same.
fn cargo() -> Command {
    Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
}
