//! Secrets are masked where arguments are shown, and never reach a model.

use std::collections::BTreeMap;

use capability_runtime::prelude::*;
use capability_runtime::schema::OutputSchema;
use serde_json::{Value, json};

use crate::calls::{call, contract, failure, refused, schema_of, shown};

const HIDDEN: &str = "hunter2";

fn hidden() -> Secret<String> {
    HIDDEN.to_owned().into()
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Login {
    user: String,
    #[serde(default = "hidden")]
    #[schemars(length(min = 7), example = hidden())]
    password: Secret<String>,
}

impl Default for Login {
    fn default() -> Self {
        Self { user: "ada".to_owned(), password: hidden() }
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", content = "value")]
enum Credential {
    Token(Secret<String>),
    Label(String),
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Vault {
    #[schemars(extend("x-secret" = true))]
    pin: Option<u16>,
    owner: Login,
    backup: Option<Secret<Login>>,
    codes: Vec<Secret<String>>,
    headers: BTreeMap<String, Secret<String>>,
    sealed: Secret<BTreeMap<u8, u8>>,
    credentials: Vec<Credential>,
    inner: Vec<Vault>,
}

const FULL: &str = r#"{"inner":[{"pin":1234,"owner":{"user":"ada","password":"hunter2"},"backup":{"user":"hunter2"},
    "codes":["hunter2"],"headers":{"key":"hunter2"},"sealed":{"1":2},
    "credentials":[{"value":"hunter2","kind":"Token"},{"kind":"Label","value":"work"}]}],"pin":null}"#;

/// Waits for a person.
#[capability(side_effect = "external", risk = "high", expose(mcp))]
fn store_vault(input: Vault) -> usize {
    input.inner.len()
}

/// Gives back what it is given.
#[capability(side_effect = "none", risk = "low", expose(mcp, direct))]
fn open_vault(input: Vault) -> Vault {
    input
}

/// What a model gets of `value`, which must satisfy the schema that the model was shown.
fn redacted<T: Serialize + JsonSchema>(value: T) -> Value {
    let schema = OutputSchema::of(
        |generator| generator.subschema_for::<T>(),
        capability_runtime::schema::Reach::Fields,
    )
    .unwrap();
    let whole = serde_json::to_string(&value).unwrap();
    schema.check(&whole).unwrap();
    let redacted = serde_json::from_str(&schema.redact(whole)).unwrap();
    jsonschema::validate(schema.for_model(), &redacted).unwrap();
    redacted
}

#[test]
fn an_approver_sees_everything_but_the_secrets() {
    let mask = "[secret]";
    let expected = json!({ "pin": null, "inner": [{
        "pin": mask, "owner": { "user": "ada", "password": mask }, "backup": mask,
        "codes": [mask], "headers": { "key": mask }, "sealed": mask,
        "credentials": [{ "kind": "Token", "value": mask }, { "kind": "Label", "value": "work" }],
    }] });
    assert_eq!(serde_json::from_str::<Value>(&shown("store_vault", FULL)).unwrap(), expected);
}

#[test]
fn a_model_gets_no_secret_field_and_the_application_gets_all() {
    let result: Value = call(Surface::Mcp, "open_vault", FULL).unwrap().parse().unwrap();
    let credentials = json!([{ "kind": "Token" }, { "kind": "Label", "value": "work" }]);
    let inner = json!({ "owner": { "user": "ada" }, "credentials": credentials, "inner": [] });
    assert_eq!(result, json!({ "owner": { "user": "ada" }, "credentials": [], "inner": [inner] }));

    let schema = contract("open_vault").output().for_model();
    jsonschema::validate(schema, &result).unwrap();
    for name in ["pin", "password", "backup", "codes", "headers", "sealed"] {
        assert!(!schema.to_string().contains(name), "{name}");
    }
    assert_eq!(call(Surface::Direct, "open_vault", FULL).unwrap().json.matches(HIDDEN).count(), 7);
}

#[test]
fn no_schema_shows_a_secret_s_default_or_example() {
    let contract = contract("open_vault");
    let (input, output) = (contract.input(), contract.output());
    for schema in [input.json(), input.stable(), output.json(), output.for_model(), output.stable()]
    {
        assert!(!schema.to_string().contains(HIDDEN), "{schema}");
    }
}

#[test]
fn the_mark_is_in_the_manifest_and_not_in_what_clients_read() {
    let contract = contract("open_vault");
    for stable in [contract.input().stable(), contract.output().stable()] {
        assert_eq!(stable["properties"]["backup"]["x-secret"], true);
    }
    assert!(!contract.input().json().to_string().contains("x-secret"));
}

#[test]
fn a_refusal_quotes_no_secret_nor_a_key_inside_one() {
    assert_eq!(
        refused("open_vault", r#"{"owner":{"user":"ada","password":"hunter"}}"#),
        ["/owner/password: the string is shorter than the minimum length, 7"]
    );
    for sent in [
        r#"{"pin":"hunter2"}"#,
        r#"{"pin":77777}"#,
        r#"{"owner":"ada:hunter2"}"#,
        r#"{"owner":{"user":"ada","pasword":"hunter2"}}"#,
        r#"{"backup":{"user":77777,"hunter2":1}}"#,
        r#"{"codes":"hunter2"}"#,
        r#"{"sealed":{"hunter2":1}}"#,
        r#"{"sealed":{"77777":1}}"#,
        r#"{"credentials":[{"kind":"Token","value":77777}]}"#,
        r#"{"credentials":[{"value":77777}]}"#,
        r#"{"pin":"hunter2""#,
    ] {
        let answer = format!("{:?}", failure(call(Surface::Mcp, "open_vault", sent)).issues);
        assert!(!answer.contains(HIDDEN) && !answer.contains("77777"), "{answer}");
    }
}

#[test]
fn text_that_does_not_match_the_schema_is_masked_wherever_a_secret_could_be() {
    for sent in [
        r#"{"owner":"ada:hunter2"}"#,
        r#"{"owner":["ada","hunter2"]}"#,
        r#"{"owner":{"user":"ada","pasword":"hunter2"}}"#,
        r#"{"owner":{"p\u0061ssword":"hunter2"}}"#,
        r#"{"codes":["hunter2"],"codes":[]}"#,
        r#"{"credentials":[{"kind":"token","value":"hunter2"}]}"#,
        r#"{"pin":"hunter2"#,
    ] {
        let masked = contract("open_vault").input().mask(sent);
        assert!(masked.contains("[secret]") && !masked.contains(HIDDEN), "{masked}");
    }
}

#[test]
fn an_input_that_is_secret_as_a_whole_keeps_its_keys() {
    let schema = schema_of::<Secret<Login>>().unwrap();
    assert_eq!(schema.mask(r#"{"user":"ada"}"#), r#"{"user":"[secret]"}"#);
}

#[test]
fn a_result_that_is_secret_as_a_whole_is_null() {
    assert_eq!(redacted(hidden()), Value::Null);
    assert_eq!(redacted(vec![Some(hidden())]), Value::Null);
    assert_eq!(redacted(Secret::new(Login::default())), Value::Null);
    assert_eq!(redacted(("ada", hidden())), Value::Null);
}

#[test]
fn what_is_left_of_each_variant_satisfies_the_model_s_schema() {
    #[derive(Serialize, JsonSchema)]
    enum Grant {
        Nothing,
        Key(Secret<String>),
        Pin(Secret<u8>),
        Login(Login),
    }
    let grants = vec![
        Grant::Nothing,
        Grant::Key(hidden()),
        Grant::Pin(1.into()),
        Grant::Login(Login::default()),
    ];
    assert_eq!(redacted(grants), json!(["Nothing", {}, {}, { "Login": { "user": "ada" } }]));
}

#[test]
fn where_variants_cannot_be_told_apart_the_secret_one_wins() {
    #[derive(Serialize, Deserialize, JsonSchema)]
    #[serde(untagged)]
    enum Entry {
        Public { value: String },
        Private { value: Secret<String> },
    }
    #[derive(Serialize, JsonSchema)]
    struct Row {
        id: u8,
        entry: Entry,
    }
    assert_eq!(
        redacted(Row { id: 1, entry: Entry::Private { value: hidden() } }),
        json!({ "id": 1 })
    );
    let masked =
        schema_of::<Entry>().unwrap().mask(r#"{"input":{"value":"hunter2"}}"#).into_owned();
    assert_eq!(masked, r#"{"input":{"value":"[secret]"}}"#);
}

#[test]
fn a_flattened_secret_is_found() {
    #[derive(Serialize, JsonSchema)]
    struct Session {
        #[serde(flatten)]
        login: Login,
        #[serde(flatten)]
        credential: Credential,
    }
    let session = Session { login: Login::default(), credential: Credential::Token(hidden()) };
    assert_eq!(redacted(session), json!({ "user": "ada", "kind": "Token" }));
}
