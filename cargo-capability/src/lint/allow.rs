//! Findings that someone has looked at and accepted.

use std::str::FromStr;

use anyhow::{Context, Error, Result, ensure};
use serde::Deserialize;
use serde::de::IntoDeserializer;

use super::Finding;
use super::rules::Rule;
use crate::project::Package;

/// A rule, perhaps one capability, and the reason.
#[derive(Clone)]
pub struct Allowance {
    /// As it was written: `RULE` or `RULE:CAPABILITY`.
    pub key: String,
    rule: Rule,
    capability: Option<String>,
    pub reason: String,
}

impl Allowance {
    fn new(key: &str, reason: &str) -> Result<Self> {
        let (rule, capability) =
            key.split_once(':').map_or((key, None), |(rule, id)| (rule, Some(id.to_owned())));
        let rule = Rule::deserialize(rule.into_deserializer()).map_err(
            |error: serde::de::value::Error| {
                Error::msg(error.to_string().replacen("variant", "rule", 1))
            },
        )?;
        ensure!(!reason.trim().is_empty(), "allowing `{key}` needs a reason");
        Ok(Self { key: key.to_owned(), rule, capability, reason: reason.to_owned() })
    }

    /// Those under `[package.metadata.capability.allow]`.
    pub fn of_package(package: &Package) -> Result<Vec<Self>> {
        let Some(table) = package.setting("allow") else { return Ok(Vec::new()) };
        let read = || -> Result<_> {
            let table =
                table.as_object().context(r#"write each line as "RULE:CAPABILITY" = "reason""#)?;
            table
                .iter()
                .map(|(key, reason)| Self::new(key, reason.as_str().unwrap_or_default()))
                .collect()
        };
        read().context("in [package.metadata.capability.allow]")
    }

    pub fn covers(&self, finding: &Finding) -> bool {
        self.rule == finding.rule
            && (self.capability.is_none() || self.capability == finding.capability)
    }
}

impl FromStr for Allowance {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (key, reason) = text.split_once('=').unwrap_or((text, ""));
        Self::new(key, reason)
    }
}
