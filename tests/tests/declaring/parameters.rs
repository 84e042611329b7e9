//! Which parameters are injected, and how the rest become one object.

use capability_runtime::{
    Actor, Call, Capability, Code, Governance, Runtime, State, Store, Surface, capabilities,
    capability,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Ledger, ada, call, contract, harness, output};

fn properties(id: &str) -> Vec<String> {
    let schema = contract(&harness(capabilities![self]), id, |c| c.input().json().clone());
    let mut names: Vec<_> = schema["properties"].as_object().unwrap().keys().cloned().collect();
    names.sort();
    names
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Range {
    from: u64,
    to: u64,
}

/// Measure a range.
#[capability(side_effect = "none", risk = "low", expose(mcp, direct))]
async fn length(_: Actor, Range { from, to }: Range, _call: Call) -> u64 {
    to - from
}

#[tokio::test]
async fn a_lone_struct_is_the_whole_input_whatever_is_injected_around_it() {
    assert_eq!(properties("length"), ["from", "to"]);
    assert_eq!(
        output(&harness(capabilities![self]), "length", json!({"from": 2, "to": 7})).await,
        5
    );
}

/// Double a number.
#[capability(side_effect = "none", risk = "low", expose(mcp, direct))]
fn double(mut number: u64) -> u64 {
    number *= 2;
    number
}

#[tokio::test]
async fn a_lone_scalar_is_a_property_and_keeps_every_digit() {
    let doubled =
        output(&harness(capabilities![self]), "double", json!({"number": (1_u64 << 60) + 1})).await;
    assert_eq!(doubled, (1_u64 << 61) + 2);
}

/// Describe a payment.
#[capability(side_effect = "read", risk = "low", expose(mcp, direct))]
async fn describe(
    /// Who is paid.
    payee: String,
    ledger: State<Ledger>,
    payer: String,
    r#type: Option<String>,
    days: Range,
    _memo: Option<String>,
) -> String {
    format!("{payer}>{payee} {type:?} {}..{} of {}", days.from, days.to, ledger.balance)
}

#[tokio::test]
async fn several_parameters_are_matched_by_name_and_an_absent_option_is_none() {
    assert_eq!(properties("describe"), ["days", "memo", "payee", "payer", "type"]);
    let arguments = json!({"days": {"from": 1, "to": 2}, "payer": "a", "payee": "b"});
    assert_eq!(
        output(&harness(capabilities![self]), "describe", arguments).await,
        "a>b None 1..2 of 100"
    );
}

#[test]
fn a_parameters_doc_comment_describes_its_property() {
    let schema = contract(&harness(capabilities![self]), "describe", |c| c.input().json().clone());
    assert_eq!(schema["properties"]["payee"]["description"], "Who is paid.");
    assert_eq!(schema["properties"]["payer"].get("description"), None);
}

type Books = State<Ledger>;
use capability_runtime::Actor as Who;

/// Say who asks.
#[capability(side_effect = "read", risk = "low", expose(mcp, direct))]
fn whoami(books: Books, who: Who, call: capability_runtime::call::Call) -> (u64, bool, String) {
    (books.balance, who == ada(), call.surface().to_string())
}

#[tokio::test]
async fn injected_types_are_known_under_any_name_and_never_come_from_arguments() {
    let harness = harness(capabilities![self]);
    assert!(properties("whoami").is_empty());
    assert_eq!(output(&harness, "whoami", json!({})).await, json!([100, true, "mcp"]));
    let forged = call(&harness, "whoami", json!({"who": "root"})).await.unwrap_err();
    assert_eq!(forged.code(), Some(Code::InputInvalid));
}

mod film {
    #[derive(serde::Deserialize, schemars::JsonSchema)]
    pub struct Actor {
        pub name: String,
    }
}

/// Cast an actor.
#[capability(side_effect = "none", risk = "low", expose(mcp))]
fn cast(actor: film::Actor) -> String {
    actor.name
}

#[tokio::test]
async fn a_type_that_is_only_named_like_an_injected_one_is_input() {
    assert_eq!(
        output(&harness(capabilities![self]), "cast", json!({"name": "Garbo"})).await,
        "Garbo"
    );
}

/// Add a pair.
#[capability(side_effect = "none", risk = "low", expose(mcp, direct))]
fn add(pair: (u8, u8)) -> u8 {
    pair.0 + pair.1
}

#[tokio::test]
async fn a_typed_call_takes_unit_the_parameter_or_a_tuple() {
    let direct = harness(capabilities![self]).typed(&ada(), Surface::Direct);
    assert_eq!(direct.call::<whoami>(()).await.unwrap(), (100, true, "direct".to_owned()));
    assert_eq!(direct.call::<double>(4).await.unwrap(), 8);
    assert_eq!(direct.call::<add>((1, 2)).await.unwrap(), 3);
    assert_eq!(direct.call::<length>(Range { from: 1, to: 4 }).await.unwrap(), 3);

    let input: <describe as Capability>::Input =
        ("b\"".into(), "a".into(), Some("card".into()), Range { from: 1, to: 2 }, None);
    assert_eq!(direct.call::<describe>(input).await.unwrap(), r#"a>b" Some("card") 1..2 of 100"#);
}

/// Take the most parameters.
#[capability(side_effect = "none", risk = "low", expose(mcp))]
#[expect(clippy::too_many_arguments)]
#[rustfmt::skip]
fn most(
    a: u8, b: u8, c: u8, d: u8, e: u8, f: u8, g: u8, h: u8, i: u8, j: u8, k: u8, l: u8, m: u8, n: u8, o: u8, p: u8,
) -> [u8; 16] {
    [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p]
}

#[tokio::test]
async fn sixteen_parameters_of_one_type_keep_their_order() {
    let arguments: Value =
        ('a'..='p').zip(0..).map(|(name, value)| (name.to_string(), value)).collect();
    assert_eq!(
        output(&harness(capabilities![self]), "most", arguments).await,
        (0..16).collect::<Value>()
    );
}

#[test]
fn missing_state_is_reported_by_build() {
    let builder = Runtime::builder(Governance::new(capabilities![self])).store(Store::memory());
    let error = builder.build().unwrap_err().to_string();
    assert!(error.contains("declaring::Ledger") && error.contains("whoami"), "{error}");
}

#[test]
fn the_function_is_still_a_function() {
    assert_eq!(double(21), 42);
}
