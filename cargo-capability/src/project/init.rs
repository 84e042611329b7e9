//! `init`: sets a package up to answer `cargo capability`.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;
use toml_edit::{DocumentMut, Item, Table, value};

use super::{Package, Selection, Target, shown};
use crate::output::{self, Format, printable};

const HOOK: &str = "export_if_asked";

#[derive(clap::Args)]
pub struct Init {
    /// The binary that declares the capabilities, where the package has several.
    #[arg(long, value_name = "NAME")]
    bin: Option<String>,
    #[command(flatten)]
    selection: Selection,
}

impl Init {
    pub fn run(self, format: Format) -> Result<ExitCode> {
        let package = self.selection.package()?;
        let (mut done, mut next) = (Vec::new(), Vec::new());
        if !package
            .dependencies
            .iter()
            .any(|dependency| dependency.name == "capability-runtime" && dependency.kind.is_none())
        {
            next.push("Add capability-runtime to [dependencies].".to_owned());
        }
        let (bin, created) = match self.binary(&package)? {
            Some(target) => {
                if !fs::read_to_string(&target.src_path)?.contains(HOOK) {
                    next.push(format!(
                        "Make `capability_runtime::manifest::{HOOK}(governance);` the first line of `main` in {}, \
                         where `governance` is the function that returns your Governance.",
                        shown(&target.src_path)
                    ));
                }
                (target.name.clone(), false)
            }
            None => (add_binary(&package, &mut done, &mut next)?, true),
        };
        if package.setting("bin").is_none_or(|named| *named != *bin) || created {
            name_binary(&package.manifest_path, &bin, created)?;
            done.push(format!(
                "Named `{bin}` under [package.metadata.capability] in {}.",
                shown(&package.manifest_path)
            ));
        }
        next.push("Run `cargo capability snapshot` and commit the file.".to_owned());

        if format == Format::Json {
            output::print_json(&json!({"bin": bin, "done": done, "next": next}))?;
        } else {
            let done = done.iter().map(|line| format!("{}\n", printable(line)));
            let next = next
                .iter()
                .zip(1..)
                .map(|(line, number)| format!("  {number}. {}\n", printable(line)));
            output::print(&done.chain(["Next:\n".to_owned()]).chain(next).collect::<String>())?;
        }
        Ok(ExitCode::SUCCESS)
    }

    /// The binary to ask, or `None` for a library that has none yet.
    fn binary<'a>(&self, package: &'a Package) -> Result<Option<&'a Target>> {
        let binaries: Vec<_> = package.targets("bin").collect();
        let names =
            binaries.iter().map(|target| target.name.as_str()).collect::<Vec<_>>().join(", ");
        let named = package.setting("bin").and_then(|bin| bin.as_str());
        match (
            self.bin.as_deref().or(named).or(package.default_run.as_deref()),
            binaries.as_slice(),
        ) {
            (Some(name), _) => {
                let found = binaries.into_iter().find(|target| target.name == name);
                found.map(Some).with_context(|| {
                    format!("`{name}` is not one of the package's binaries: [{names}]")
                })
            }
            (None, []) => Ok(None),
            (None, [only]) => Ok(Some(only)),
            (None, _) => {
                bail!("choose the binary that declares the capabilities with --bin: {names}")
            }
        }
    }
}

/// Gives a library a binary that does nothing but answer. Its name is unique within a workspace.
fn add_binary(package: &Package, done: &mut Vec<String>, next: &mut Vec<String>) -> Result<String> {
    let library = package.targets("lib").chain(package.targets("rlib")).next();
    let library = library.context("the package has neither a binary nor a Rust library")?;
    let bin = format!("{}-manifest", package.name);
    let folder = package.folder().join("src/bin");
    let path = folder.join(format!("{bin}.rs"));
    let source = format!(
        "//! Answers `cargo capability`.\n\nfn main() {{\n    capability_runtime::manifest::{HOOK}({}::governance);\n}}\n",
        library.name
    );
    fs::create_dir_all(folder)
        .and_then(|()| File::create_new(&path)?.write_all(source.as_bytes()))
        .with_context(|| format!("cannot write {}", shown(&path)))?;
    done.push(format!("Wrote {}.", shown(&path)));
    if !fs::read_to_string(&library.src_path)?.contains("governance") {
        next.push(format!(
            "Add `pub fn governance() -> Governance {{ Governance::new(capabilities![crate]) }}` to {}.",
            shown(&library.src_path)
        ));
    }
    Ok(bin)
}

/// Edits Cargo.toml in place, keeping its comments, layout and line endings.
fn name_binary(cargo_toml: &Path, bin: &str, created: bool) -> Result<()> {
    let text = fs::read_to_string(cargo_toml)?;
    let mut document: DocumentMut = text.parse()?;
    let undiscovered =
        created && document["package"].get("autobins").and_then(Item::as_bool) == Some(false);
    let mut table = &mut document["package"];
    for key in ["metadata", "capability"] {
        let mut new = Table::new();
        new.set_implicit(true);
        let new =
            if table.is_inline_table() { value(new.into_inline_table()) } else { Item::Table(new) };
        table = table[key].or_insert(new);
        ensure!(table.is_table_like(), "`{key}` in {} is not a table", shown(cargo_toml));
    }
    table["bin"] = value(bin);
    let mut edited = document.to_string();
    if undiscovered {
        edited += &format!("\n[[bin]]\nname = \"{bin}\"\npath = \"src/bin/{bin}.rs\"\n");
    }
    if text.contains("\r\n") {
        edited = edited.replace("\r\n", "\n").replace('\n', "\r\n");
    }
    output::write_atomically(cargo_toml, &edited)
}
