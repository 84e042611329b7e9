//! Everywhere that the attribute can be written.

use capability_runtime::{Capability, Surface, capabilities, capability};
use serde_json::json;

use crate::{ada, contract, harness, output};

macro_rules! constant {
    ($(#[$meta:meta])* $vis:vis $name:ident($input:ident: $ty:ty) $body:block, $risk:literal, $effect:expr, $surface:ident, $check:path, $tag:expr, $summary:expr) => {
        $(#[$meta])*
        #[doc = concat!("Made for ", stringify!($name), ".")]
        #[capability(side_effect = $effect, risk = $risk, expose($surface), validate = $check, tags($tag), summary = $summary)]
        $vis async fn $name($input: $ty, extra: Option<u8>) -> $ty {
            let value: $ty = $body;
            value + <$ty>::from(extra.unwrap_or(0))
        }
    };
}

fn anything(_: &u32, _: &Option<u8>) -> capability_runtime::Result<()> {
    Ok(())
}

constant!(
    /// Triple a number.
    pub(crate) triple(number: u32) { number * 3 }, "low", "none", mcp, self::anything, "sums", "Triple {number}"
);

#[tokio::test]
async fn every_kind_of_macro_rules_fragment_works() {
    let harness = harness(capabilities![self]);
    assert_eq!(output(&harness, "triple", json!({"number": 2, "extra": 1})).await, 7);
    let terms = contract(&harness, "triple", |contract| contract.terms().clone());
    assert_eq!(terms.description, "Triple a number.\nMade for triple.");
    assert_eq!(terms.tags, ["sums"]);
}

/// Exist.
#[cfg(test)]
#[capability(side_effect = "none", risk = "low", expose(mcp))]
fn conditional() -> bool {
    true
}

/// Do not exist.
#[capability(side_effect = "none", risk = "low", expose(mcp))]
#[cfg(not(test))]
fn conditional(missing: NoSuchType) -> bool {
    false
}

/// Be a capability.
#[cfg_attr(test, capability(side_effect = "none", risk = "low", expose(mcp)))]
fn attributed() -> bool {
    true
}

#[tokio::test]
async fn cfg_works_above_and_below_the_attribute() {
    let harness = harness(capabilities![self]);
    assert_eq!(output(&harness, "conditional", json!({})).await, true);
    assert_eq!(output(&harness, "attributed", json!({})).await, true);
}

mod r#in {
    /// Match.
    #[capability_runtime::capability(side_effect = "none", risk = "low", expose(mcp, direct))]
    pub fn r#match(r#ref: u8) -> u8 {
        r#ref
    }
}

#[tokio::test]
async fn raw_identifiers_lose_their_prefix() {
    let harness = harness(capabilities![self::r#in]);
    assert_eq!(output(&harness, "match", json!({"ref": 1})).await, 1);
    assert_eq!(harness.typed(&ada(), Surface::Direct).call::<r#in::r#match>(2).await.unwrap(), 2);
}

mod archive {
    /// Archive.
    #[capability_runtime::capability(side_effect = "none", risk = "low", expose(direct), handle = Archive)]
    pub fn archive() -> u8 {
        4
    }
}
use archive::{Archive, archive};

#[tokio::test]
async fn a_renamed_handle_leaves_the_name_to_a_module() {
    let direct = harness(capabilities![self]).typed(&ada(), Surface::Direct);
    assert_eq!(direct.call::<Archive>(()).await.unwrap(), archive());
}

mod private {
    use capability_runtime::{State, capability};

    #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
    pub(super) struct Note {
        pub(super) text: String,
    }

    /// Echo.
    #[capability(side_effect = "none", risk = "low", expose(direct))]
    pub fn echo(_ledger: State<crate::Ledger>, note: Note) -> Note {
        note
    }
}

#[tokio::test]
async fn a_public_function_may_use_private_types() {
    let direct = harness(capabilities![self]).typed(&ada(), Surface::Direct);
    let note: <private::echo as Capability>::Input = private::Note { text: "hi".into() };
    assert_eq!(direct.call::<private::echo>(note).await.unwrap().text, "hi");
}

#[no_implicit_prelude]
mod bare {
    /// Be named like the generated code's own things.
    #[::capability_runtime::capability(side_effect = "none", risk = "low", expose(mcp))]
    async fn input(call: u8, arguments: u8) -> u8 {
        call + arguments
    }
}

#[tokio::test]
async fn generated_code_needs_no_names_in_scope_and_takes_none() {
    assert_eq!(
        output(&harness(capabilities![self]), "input", json!({"call": 1, "arguments": 2})).await,
        3
    );
}

#[tokio::test]
async fn a_capability_can_be_local_or_deprecated() {
    /// Be local.
    #[capability(side_effect = "none", risk = "low", expose(mcp))]
    #[deprecated]
    const fn local() -> u8 {
        1
    }
    assert_eq!(output(&harness(capabilities![self]), "local", json!({})).await, 1);
}
