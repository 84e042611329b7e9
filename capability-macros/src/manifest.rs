//! The dependencies of the package being compiled. Only its manifest knows what a renamed one really is.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;
use std::{env, fs};

use toml::de::{DeTable, DeValue};

#[derive(Clone, Debug, PartialEq)]
pub struct Dependency {
    /// Its key in the manifest, as code spells it.
    pub name: String,
    pub package: String,
    /// The numbers that its version must start with. Empty if the manifest does not settle them.
    pub series: Vec<String>,
    /// Whether it is given by a path.
    pub is_local: bool,
}

/// The last manifest read, with the time it was modified: an editor keeps this process alive across edits.
static LAST: Mutex<Option<(PathBuf, SystemTime, Vec<Dependency>)>> = Mutex::new(None);

/// Empty if there is no manifest to read, as under a build system that cannot rename crates this way.
pub fn dependencies() -> Vec<Dependency> {
    let read = || {
        let directory = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR")?);
        let modified = fs::metadata(directory.join("Cargo.toml")).ok()?.modified().ok()?;
        let mut last = LAST.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((cached, then, dependencies)) = &*last
            && (cached, *then) == (&directory, modified)
        {
            return Some(dependencies.clone());
        }
        let text = manifest(&directory)?;
        let root = workspace(&directory, &text).unwrap_or_default();
        let dependencies = listed(&parse(&text)?, &parse(&root)?);
        *last = Some((directory, modified, dependencies.clone()));
        Some(dependencies)
    };
    read().unwrap_or_default()
}

fn manifest(directory: &Path) -> Option<String> {
    fs::read_to_string(directory.join("Cargo.toml")).ok()
}

fn parse(text: &str) -> Option<DeValue<'_>> {
    Some(DeValue::Table(DeTable::parse(text).ok()?.into_inner()))
}

fn get<'a, 'i>(value: &'a DeValue<'i>, path: &[&str]) -> Option<&'a DeValue<'i>> {
    path.iter().try_fold(value, |value, key| Some(value.get(*key)?.get_ref()))
}

fn entries<'a, 'i>(
    table: Option<&'a DeValue<'i>>,
) -> impl Iterator<Item = (&'a str, &'a DeValue<'i>)> {
    let entries = table.and_then(DeValue::as_table).into_iter().flatten();
    entries.map(|(key, value)| (&**key.get_ref(), value.get_ref()))
}

/// The text of the workspace's manifest, found as Cargo finds it.
fn workspace(directory: &Path, member: &str) -> Option<String> {
    if let Some(root) = get(&parse(member)?, &["package", "workspace"]) {
        return manifest(&directory.join(root.as_str()?));
    }
    let is_root = |text: &String| parse(text).is_some_and(|root| root.get("workspace").is_some());
    directory.ancestors().filter_map(manifest).find(is_root)
}

fn listed(member: &DeValue<'_>, root: &DeValue<'_>) -> Vec<Dependency> {
    let targets = entries(get(member, &["target"])).map(|(_, target)| target);
    let mut dependencies = Vec::new();
    for section in std::iter::once(member).chain(targets) {
        for kind in ["dependencies", "dev-dependencies"] {
            for (key, entry) in entries(get(section, &[kind])) {
                let inherited = get(root, &["workspace", "dependencies", key]);
                let entry = inherited.filter(|_| entry.get("workspace").is_some()).unwrap_or(entry);
                let text = |key| get(entry, &[key]).and_then(DeValue::as_str);
                dependencies.push(Dependency {
                    name: key.replace('-', "_"),
                    package: text("package").unwrap_or(key).to_owned(),
                    is_local: text("path").is_some(),
                    series: entry
                        .as_str()
                        .or_else(|| text("version"))
                        .map(series)
                        .unwrap_or_default(),
                });
            }
        }
    }
    dependencies
}

/// Cargo links one version from each compatible series, which ends at the first number that is not zero.
fn series(requirement: &str) -> Vec<String> {
    let version = requirement.trim_start_matches(['^', '~', '=', ' ']);
    let numbers = version.split(['.', '-', '+']).take(3);
    let mut series: Vec<_> = numbers.map_while(|number| number.parse::<u64>().ok()).collect();
    if let Some(first) = series.iter().position(|&number| number != 0) {
        series.truncate(first + 1);
    }
    series.iter().map(u64::to_string).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_requirement_settles_a_series_unless_it_is_a_range() {
        for (requirement, expected) in [
            ("2.1", "2"),
            ("^0.3.1", "0.3"),
            ("= 0.0.4-beta.1", "0.0.4"),
            ("~1.2", "1"),
            ("0.*", "0"),
            ("*", ""),
            (">=1, <3", ""),
        ] {
            assert_eq!(series(requirement).join("."), expected, "{requirement}");
        }
    }

    #[test]
    fn a_rename_is_followed_in_every_table_and_through_the_workspace() {
        let member = r#"
            [dependencies]
            plain-name = "1"
            inherited.workspace = true
            [dev-dependencies.fixtures]
            package = "acme-fixtures"
            [target.'cfg(unix)'.dependencies]
            pay = { package = "acme-pay", version = "2" }
            [build-dependencies]
            cc = "1"
        "#;
        let root = r#"workspace.dependencies.inherited = { package = "acme-billing" }"#;
        let found = listed(&parse(member).unwrap(), &parse(root).unwrap());
        let mut found: Vec<_> = found.iter().map(|d| (&*d.name, &*d.package)).collect();
        found.sort_unstable();
        assert_eq!(
            found,
            [
                ("fixtures", "acme-fixtures"),
                ("inherited", "acme-billing"),
                ("pay", "acme-pay"),
                ("plain_name", "plain-name"),
            ]
        );
    }
}
