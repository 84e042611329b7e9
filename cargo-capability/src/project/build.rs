//! Builds the application's binary and asks it for its manifest.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use capability_runtime::manifest::{EXPORT_VARIABLE, Manifest};
use serde::Deserialize;

use super::{Package, Selection, cargo, shown};

const HOOK: &str = "make `capability_runtime::manifest::export_if_asked(governance);` the first line of its `main`";

/// Cargo's own flags for a build. Features and the profile can change what a binary declares.
#[derive(clap::Args)]
#[command(next_help_heading = "Package")]
pub struct Build {
    #[command(flatten)]
    selection: Selection,
    /// Features to turn on, separated by commas or spaces.
    #[arg(short = 'F', long)]
    features: Vec<String>,
    /// Turn on every feature.
    #[arg(long)]
    all_features: bool,
    /// Turn off the default features.
    #[arg(long)]
    no_default_features: bool,
    /// Build with the release profile.
    #[arg(short, long)]
    release: bool,
    /// Fail if Cargo.lock would change.
    #[arg(long)]
    locked: bool,
    /// How long the built binary may take to answer.
    #[arg(long, value_name = "SECONDS", default_value_t = 20)]
    timeout: u64,
}

#[derive(Deserialize)]
struct Artifact {
    executable: PathBuf,
}

impl Build {
    /// The flags that make no sense when a file is read instead.
    pub const FLAGS: [&str; 7] = [
        "package",
        "manifest_path",
        "features",
        "all_features",
        "no_default_features",
        "release",
        "locked",
    ];

    pub fn package(&self) -> Result<Package> {
        self.selection.package()
    }

    /// What the package's code declares now.
    pub fn manifest(&self, package: &Package) -> Result<Manifest> {
        let bin = named_binary(package)?;
        let executable = self.compile(package, bin)?;
        let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
        let (answer, log) = (scratch.path().join("manifest.json"), scratch.path().join("stderr"));
        // Files, not pipes: a process that the binary leaves behind could hold a pipe open for ever.
        let child = Command::new(&executable)
            .env(EXPORT_VARIABLE, &answer)
            .current_dir(package.folder())
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(File::create(&log)?)
            .spawn()
            .with_context(|| format!("cannot run {}", shown(&executable)))?;
        match wait(child, Duration::from_secs(self.timeout))? {
            None => bail!(
                "`{bin}` did not answer within {} s and was stopped; {HOOK}{}",
                self.timeout,
                said(&log)
            ),
            Some(status) if !status.success() => {
                bail!("`{bin}` failed ({status}) and gave no manifest{}", said(&log))
            }
            Some(_) if !answer.exists() => bail!("`{bin}` exited and wrote no manifest; {HOOK}"),
            Some(_) => Manifest::read(&fs::read(answer)?)
                .map_err(|error| anyhow!("the manifest from `{bin}` {error}")),
        }
    }

    fn compile(&self, package: &Package, bin: &str) -> Result<PathBuf> {
        let switches = [
            ("--all-features", self.all_features),
            ("--no-default-features", self.no_default_features),
            ("--release", self.release),
            ("--locked", self.locked),
        ];
        let output = cargo()
            .args([
                "build",
                "--message-format=json-render-diagnostics",
                "--package",
                &package.id,
                "--bin",
                bin,
            ])
            .arg("--manifest-path")
            .arg(&package.manifest_path)
            .args(self.features.iter().map(|features| format!("--features={features}")))
            .args(switches.iter().filter(|(_, on)| *on).map(|(switch, _)| switch))
            .stderr(Stdio::inherit())
            .output()
            .context("cannot run cargo")?;
        ensure!(output.status.success(), "the build of `{bin}` failed");
        let mut messages = output.stdout.split(|byte| *byte == b'\n');
        let artifact =
            messages.find_map(|message| serde_json::from_slice::<Artifact>(message).ok());
        Ok(artifact.with_context(|| format!("cargo built no executable for `{bin}`"))?.executable)
    }
}

/// Never a guess: a binary without the hook would start doing its real work.
fn named_binary(package: &Package) -> Result<&str> {
    let cargo_toml = shown(&package.manifest_path);
    let binaries: Vec<_> = package.targets("bin").map(|target| target.name.as_str()).collect();
    let Some(setting) = package.setting("bin") else {
        bail!(
            "package `{}` names no binary to ask for its manifest, so nothing was run.\n\
             Run `cargo capability init`, or add this to {cargo_toml}:\n\n    \
             [package.metadata.capability]\n    bin = \"{}\"\n\nand {HOOK}.",
            package.name,
            binaries.first().unwrap_or(&"NAME"),
        );
    };
    setting.as_str().filter(|bin| binaries.contains(bin)).with_context(|| {
        format!(
            "`bin = {setting}` in {cargo_toml} is not one of the package's binaries: [{}]",
            binaries.join(", ")
        )
    })
}

/// How the child ended, or `None` if it had to be stopped.
fn wait(mut child: Child, limit: Duration) -> Result<Option<ExitStatus>> {
    let started = Instant::now();
    while started.elapsed() < limit {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        thread::sleep(Duration::from_millis(5));
    }
    child.kill()?;
    child.wait()?;
    Ok(None)
}

/// The end of what the binary wrote to standard error.
fn said(log: &Path) -> String {
    let bytes = fs::read(log).unwrap_or_default();
    match String::from_utf8_lossy(&bytes[bytes.len().saturating_sub(16_384)..]).trim() {
        "" => String::new(),
        text => format!(". It said:\n{text}"),
    }
}
