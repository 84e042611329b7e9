//! Other people's schemas, with what would make a provider refuse every request.

use capability_runtime::manifest::Tool;
use capability_runtime::outside::{Connection, Grant, Mishap, Pins, Task};
use capability_runtime::prelude::*;
use capability_surfaces::llm::{self, Conversation, Provider, Toolbox};
use capability_tests::providers::{MODEL, Offered, ask, offered, response, results};
use serde_json::{Value, json};

use crate::bank::{ada, outcomes};
use crate::definitions::contracts;

const LETTERS: &str = r"^\p{L}+$";

/// A conversation whose one tool, `other_tool`, takes `input`.
struct Admitted {
    chat: Conversation,
    _connection: Connection,
}

impl Admitted {
    fn new(input: &Value) -> Self {
        let tool = json!([{ "name": "tool", "description": "Do it.", "inputSchema": input }]);
        let tools: Vec<Tool> = serde_json::from_value(tool).unwrap();
        let grant = Grant::new("tool", SideEffect::Read, Risk::Low).expose([Surface::AiSdk]);
        let governance = Governance::new(Default::default()).admit(
            "other",
            &Pins::of(&tools).to_json(),
            [grant],
        );
        let runtime = Runtime::builder(governance).store(Store::memory()).build().unwrap();
        let executor = async |_: Task| Ok::<_, Mishap>(Rich::new(json!(true)));
        let connection = runtime.connect("other", executor).unwrap();
        connection.offer(&tools);
        Self { chat: Toolbox::new(&runtime).conversation(ada(), "chat"), _connection: connection }
    }

    fn offered(&self, provider: Provider) -> Offered {
        offered(provider, self.chat.tools(provider).get()).remove(0)
    }

    /// What each provider is shown, and then rig.
    fn schemas(&self) -> Vec<Value> {
        let rig = self.chat.rig_tools(MODEL)[0].definition().parameters;
        Provider::ALL.iter().map(|&provider| self.offered(provider).schema).chain([rig]).collect()
    }

    /// Every projection takes `good`, which runs, and the contract still refuses `bad`.
    async fn tells_apart(&self, good: &[Value], bad: &[Value]) {
        for schema in self.schemas() {
            for value in good {
                assert!(jsonschema::is_valid(&schema, value), "{value} in {schema}");
            }
        }
        for &provider in Provider::ALL {
            let calls: Vec<_> =
                good.iter().chain(bad).map(|it| ask("a", "other_tool", it)).collect();
            let turn = self.chat.answer(provider, 0, &response(provider, "r", &calls)).await;
            let expected = [vec!["true"; good.len()], vec!["INPUT_INVALID"; bad.len()]].concat();
            assert_eq!(outcomes(&results(provider, &turn.unwrap().messages())), expected);
        }
    }
}

fn object(properties: Value) -> Value {
    let required: Vec<_> = properties.as_object().unwrap().keys().collect();
    json!({ "type": "object", "properties": properties, "required": required })
}

/// Inputs that are strict once something in them is put into words.
pub fn worded_inputs() -> [Value; 2] {
    let size = json!({ "type": "string", "enum": ["13\"", "two\nlines", "a\\b", "plain"] });
    [
        object(json!({ "name": { "type": "string", "pattern": LETTERS } })),
        object(json!({ "size": size, "unit": { "const": "\"" }, "kind": { "enum": ["a", "b"] } })),
    ]
}

#[tokio::test]
async fn a_union_at_the_root_becomes_one_object_that_says_how_its_fields_combine() {
    let (id, path) = (json!({ "type": "integer" }), json!({ "type": "string" }));
    let branches = [
        object(json!({ "by": { "const": "id" }, "id": id })),
        object(json!({ "by": { "const": "path" }, "path": path })),
    ];
    for union in ["anyOf", "oneOf"] {
        let tool = Admitted::new(&json!({ "type": "object", union: branches }));
        for schema in tool.schemas() {
            assert!(schema["type"] == "object" && schema.get(union).is_none(), "{schema}");
            assert_eq!([&schema["properties"]["id"], &schema["properties"]["path"]], [&id, &path]);
            assert_eq!(schema["properties"]["by"]["anyOf"].as_array().unwrap().len(), 2);
            assert_eq!(schema["required"], json!(["by"]));
            let words = schema["description"].as_str().unwrap();
            assert!(
                words.contains(union) && words.contains(r#""required":["by","id"]"#),
                "{words}"
            );
            assert!(!words.contains("integer"), "{words}");
        }
        let good = [json!({ "by": "id", "id": 1 }), json!({ "by": "path", "path": "a" })];
        tool.tells_apart(&good, &[json!({ "by": "id", "path": "a" })]).await;
    }
}

#[tokio::test]
async fn no_other_keyword_that_providers_refuse_is_left_at_the_root() {
    let fields = json!({ "a": { "type": "integer" }, "b": { "type": "integer" } });
    let nested =
        json!([{ "anyOf": [{ "properties": { "c": { "type": "integer" } }, "required": ["c"] }] }]);
    let (a, both) = (json!({ "a": 1 }), json!({ "a": 1, "b": 2 }));
    for (keyword, rule, good, bad) in [
        ("anyOf", json!([{ "required": ["a"] }, { "required": ["b"] }]), &a, &json!({})),
        ("allOf", nested, &json!({ "a": 1, "c": 1 }), &a),
        ("not", json!({ "required": ["a", "b"] }), &a, &both),
        ("enum", json!([a]), &a, &both),
        ("const", a.clone(), &a, &both),
    ] {
        let tool = Admitted::new(&json!({ "type": "object", "properties": fields, keyword: rule }));
        for schema in tool.schemas() {
            assert!(schema.get(keyword).is_none(), "{schema}");
            assert!(schema["description"].as_str().unwrap().contains(keyword), "{schema}");
            let mut sent = good.as_object().unwrap().keys();
            assert!(sent.all(|name| schema["properties"][name]["type"] == "integer"), "{schema}");
        }
        tool.tells_apart(std::slice::from_ref(good), std::slice::from_ref(bad)).await;
    }
}

#[tokio::test]
async fn a_pattern_that_a_provider_cannot_compile_is_words_and_the_tool_stays_strict() {
    let tool = Admitted::new(&worded_inputs()[0]);
    assert!(tool.offered(Provider::OpenAiChat).is_strict);
    let worded = json!({ "type": "string", "description": r#"(pattern: "^\\p{L}+$")"# });
    assert!(tool.schemas().iter().all(|schema| schema["properties"]["name"] == worded));
    tool.tells_apart(&[json!({ "name": "Zoë" })], &[json!({ "name": "R2" })]).await;
}

#[tokio::test]
async fn so_it_is_at_any_depth_of_a_tool_that_is_not_strict() {
    let letters = json!({ "type": "string", "pattern": LETTERS });
    let numbers = json!({ "type": "string", "pattern": r"^\p{N}+$" });
    let closed_map = json!({ "type": "object", "patternProperties": { LETTERS: {} }, "additionalProperties": false });
    for (field, good, bad) in [
        (json!({ "type": "array", "prefixItems": [letters] }), json!(["é"]), json!(["1"])),
        (
            json!({ "type": "object", "additionalProperties": letters }),
            json!({ "a": "é" }),
            json!({ "a": "1" }),
        ),
        (
            json!({ "type": "object", "propertyNames": letters }),
            json!({ "é": 1 }),
            json!({ "1": 1 }),
        ),
        (
            json!({ "type": "array", "contains": letters, "maxContains": 1 }),
            json!(["é", "1"]),
            json!(["1"]),
        ),
        (json!({ "not": letters }), json!("1"), json!("é")),
        (json!({ "if": letters, "then": { "maxLength": 1 } }), json!("12"), json!("ab")),
        (json!({ "oneOf": [letters, numbers] }), json!("1"), json!("a1")),
        (closed_map, json!({ "é": 1 }), json!({ "1": 1 })),
    ] {
        // A property may be called `pattern`, and the free-form one keeps the tool from being strict.
        let kept = json!({ "type": "string", "pattern": "^a$" });
        let tool = Admitted::new(&object(json!({ "field": field, "pattern": kept, "any": {} })));
        assert_eq!(tool.offered(Provider::OpenAiChat).schema["properties"]["pattern"], kept);
        for schema in tool.schemas() {
            // In a description, the backslash is escaped once more.
            let text = schema.to_string();
            assert!(text.contains(r"^\\\\p{L}") && !text.contains(r"^\\p{"), "{text}");
        }
        let sending = |field| [json!({ "field": field, "pattern": "a", "any": 1 })];
        tool.tells_apart(&sending(good), &sending(bad)).await;
    }
}

#[tokio::test]
async fn a_strict_schema_has_no_constant_that_needs_an_escape() {
    let tool = Admitted::new(&worded_inputs()[1]);
    for provider in [Provider::OpenAiChat, Provider::OpenAiResponses, Provider::Anthropic] {
        let Offered { schema, is_strict, .. } = tool.offered(provider);
        let expected = json!({
            "size": { "type": "string", "description": r#"(enum: ["13\"","two\nlines","a\\b","plain"])"# },
            "unit": { "type": "string", "description": r#"(const: "\"")"# },
            "kind": { "type": "string", "enum": ["a", "b"] },
        });
        assert_eq!((is_strict, &schema["properties"]), (true, &expected));
    }
    let sending = |size| [json!({ "size": size, "unit": "\"", "kind": "a" })];
    tool.tells_apart(&sending("13\""), &sending("13")).await;
}

#[tokio::test]
async fn a_name_that_anthropic_refuses_at_the_root_is_given_in_words() {
    let number = json!({ "type": "integer" });
    let tool = Admitted::new(&object(json!({ "$top": number, "page": number })));
    let Offered { schema, is_strict, .. } = tool.offered(Provider::Anthropic);
    assert!(!is_strict && tool.offered(Provider::OpenAiChat).is_strict);
    assert_eq!(
        (&schema["properties"], &schema["required"]),
        (&json!({ "page": number }), &json!(["page"]))
    );
    assert!(schema["description"].as_str().unwrap().contains(r#"{"$top":{"type":"integer"}}"#));
    assert_eq!(tool.schemas().pop().unwrap(), schema);
    tool.tells_apart(&[json!({ "$top": 1, "page": 1 })], &[json!({ "$top": "x", "page": 1 })])
        .await;
}

#[test]
fn a_name_that_needs_an_escape_or_a_null_that_is_not_the_default_is_not_strict_and_says_why() {
    let flag = json!({ "type": ["boolean", "null"], "default": true });
    let inputs = [
        object(json!({ "size": object(json!({ "13\"": { "type": "integer" } })) })),
        json!({ "type": "object", "properties": { "open": flag } }),
    ];
    let contracts = contracts(inputs.map(|input| (input, SideEffect::Read)));
    let [name, null] = &llm::not_strict(Provider::OpenAiChat, &contracts)[..] else { panic!() };
    assert!(name.path == "/size/13\"" && name.reason.contains("no quote"), "{name:?}");
    assert!(null.path == "/open" && null.reason.contains("use the default"), "{null:?}");
}
