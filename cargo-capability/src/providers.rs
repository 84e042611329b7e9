//! The `ai_sdk` tools as model providers are shown them, from the code that serves them.

use std::collections::BTreeMap;

use anyhow::Result;
use capability_runtime::Surface;
use capability_runtime::manifest::Manifest;
use capability_surfaces::llm::{self, NotStrict, Provider};

use crate::export::contracts;
use crate::output;

/// Prints the very bytes that a request carries, for an actor from whom nothing is hidden.
pub fn export(manifest: &Manifest, provider: Provider) -> Result<()> {
    let tools = llm::definitions(provider, &contracts(manifest, Surface::AiSdk)?);
    output::print(&format!("{tools}\n"))
}

/// Each capability that is not strict, and why. Providers that share a reason share a finding.
pub fn not_strict(manifest: &Manifest) -> Result<impl Iterator<Item = (String, String)>> {
    let contracts = contracts(manifest, Surface::AiSdk)?;
    let mut found = BTreeMap::<_, Vec<_>>::new();
    for (provider, vendor) in [(Provider::OpenAiChat, "OpenAI"), (Provider::Anthropic, "Anthropic")]
    {
        for NotStrict { capability, path, reason, .. } in llm::not_strict(provider, &contracts) {
            found.entry((capability, path, reason)).or_default().push(vendor);
        }
    }
    Ok(found.into_iter().map(|((capability, path, reason), vendors)| {
        let place = if path.is_empty() { path } else { format!(" because of `{path}`") };
        (capability, format!("is not strict for {}{place}: {reason}", vendors.join(" or ")))
    }))
}
