use capability_runtime::manifest::Manifest;
use capability_runtime::prelude::*;
use capability_runtime::schema::InputSchema;
use capability_runtime::{Contract, Scope};
use capability_surfaces::llm::{self, Provider, Toolbox};
use capability_tests::providers::{Offered, offered};
use serde_json::{Value, json};

use crate::bank::{Bank, ada};
use crate::shapes;

const OPENAI: [Provider; 2] = [Provider::OpenAiChat, Provider::OpenAiResponses];

fn tools(provider: Provider) -> String {
    let toolbox = Toolbox::new(&shapes::runtime(shapes::governance()));
    toolbox.conversation(ada(), "chat").tools(provider).get().to_owned()
}

fn tool(provider: Provider, name: &str) -> Offered {
    offered(provider, &tools(provider)).into_iter().find(|tool| tool.name == name).unwrap()
}

fn why_not_strict(provider: Provider, name: &str) -> Option<String> {
    let gateway = shapes::runtime(shapes::governance()).gateway(Surface::AiSdk);
    let finding =
        llm::not_strict(provider, gateway.contracts()).into_iter().find(|it| it.capability == name);
    assert_eq!(tool(provider, name).is_strict, finding.is_none());
    finding.map(|finding| format!("{}: {}", finding.path, finding.reason))
}

/// Contracts with these inputs and effects, as the command line rebuilds them from a manifest.
pub fn contracts(inputs: impl IntoIterator<Item = (Value, SideEffect)>) -> Vec<Contract> {
    let mut entry =
        Manifest::of(shapes::governance()).unwrap().capability("nothing").unwrap().clone();
    let contracts = inputs.into_iter().enumerate().map(|(at, (input, side_effect))| {
        let input = InputSchema::from_json(input).unwrap().stable().clone();
        (entry.id, entry.input, entry.side_effect) = (format!("tool_{at:03}"), input, side_effect);
        entry.to_contract().unwrap()
    });
    contracts.collect()
}

fn object(count: usize, property: Value, are_required: bool) -> Value {
    let names: Vec<_> = (0..count).map(|n| format!("p{n}")).collect();
    let properties: Value = names.iter().map(|name| (name, property.clone())).collect();
    let required = if are_required { names } else { Vec::new() };
    json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
}

#[test]
fn the_list_follows_the_actor_and_the_scope() {
    let bank = Bank::new();
    for &provider in Provider::ALL {
        let names = |actor, scope| {
            let tools = bank.toolbox.conversation(actor, "chat").scope(scope).tools(provider);
            offered(provider, tools.get())
                .into_iter()
                .map(|tool| tool.name)
                .collect::<Vec<_>>()
                .join(" ")
        };
        assert_eq!(names(ada(), Scope::all()), "accrue balance deposit mirror send statement");
        assert_eq!(
            names(Actor::user("bob"), Scope::all()),
            "accrue balance deposit mirror statement"
        );
        assert_eq!(names(ada(), Scope::tokens(["reading"])), "balance statement");
        assert_eq!(names(ada(), Scope::tokens(["none"])), "");
    }
}

#[test]
fn a_definition_has_exactly_these_bytes() {
    let gateway = Bank::new().harness.runtime().gateway(Surface::AiSdk);
    let schema = |cents: &str| {
        format!(
            r#"{{"additionalProperties":false,"properties":{{"cents":{cents}}},"required":["cents"],"type":"object"}}"#
        )
    };
    let bounded = schema(r#"{"maximum":4294967295,"minimum":0,"type":"integer"}"#);
    let worded = schema(r#"{"description":"(maximum: 4294967295, minimum: 0)","type":"integer"}"#);
    let about = r#""description":"Pay money in.""#;
    let expected = [
        format!(
            r#"[{{"function":{{{about},"name":"deposit","parameters":{bounded},"strict":true}},"type":"function"}}]"#
        ),
        format!(
            r#"[{{{about},"name":"deposit","parameters":{bounded},"strict":true,"type":"function"}}]"#
        ),
        format!(r#"[{{{about},"input_schema":{worded},"name":"deposit","strict":true}}]"#),
        format!(r#"[{{{about},"name":"deposit","parametersJsonSchema":{bounded}}}]"#),
    ];
    for (&provider, expected) in Provider::ALL.iter().zip(expected) {
        assert_eq!(llm::definitions(provider, gateway.contract("deposit")).get(), expected);
    }
}

#[test]
fn another_runtime_and_the_manifest_give_the_same_bytes() {
    let manifest = Manifest::of(shapes::governance()).unwrap();
    let exposed =
        manifest.capabilities.iter().filter(|entry| entry.expose.contains(&Surface::AiSdk));
    let rebuilt: Vec<_> = exposed.map(|entry| entry.to_contract().unwrap()).collect();
    for &provider in Provider::ALL {
        assert_eq!(tools(provider), tools(provider));
        assert_eq!(llm::definitions(provider, &rebuilt).get(), tools(provider));
    }
}

#[test]
fn a_tagged_enum_is_an_any_of_whose_variants_start_with_their_tag() {
    for provider in OPENAI.into_iter().chain([Provider::Anthropic]) {
        let Offered { schema, is_strict, .. } = tool(provider, "tagged");
        assert!(is_strict && !schema.to_string().contains("oneOf"));
        assert_eq!(schema["properties"]["method"]["anyOf"].as_array().unwrap().len(), 3);
        assert!(
            tools(provider)
                .contains(r#""properties":{"kind":{"const":"bank","type":"string"},"iban":"#)
        );
    }
}

#[test]
fn tuples_maps_and_free_form_values_are_not_strict_and_the_reason_is_given() {
    for provider in OPENAI.into_iter().chain([Provider::Anthropic]) {
        let reason = |name| why_not_strict(provider, name).unwrap();
        assert!(reason("tuple").starts_with("/points/*: a tuple"));
        assert!(reason("map").starts_with("/by_year: a strict object lists all its keys"));
        assert!(reason("free_form").starts_with("/meta: a free-form value"));
        assert_eq!(why_not_strict(provider, "nothing"), None);
    }
    for &provider in Provider::ALL {
        let map = jsonschema::validator_for(&tool(provider, "map").schema).unwrap();
        assert!(
            map.is_valid(&json!({ "totals": { "a": 1 }, "by_year": { "2020": 1 } })),
            "{provider}"
        );
    }
}

#[test]
fn an_effect_with_an_optional_nullable_field_is_not_strict_where_null_would_stand_for_leave() {
    for provider in OPENAI {
        assert!(
            why_not_strict(provider, "patch")
                .unwrap()
                .starts_with("/note: the model would have to send null")
        );
        assert_eq!(tool(provider, "patch").schema["required"], json!(["id"]));
        assert_eq!(why_not_strict(provider, "search"), None, "a read has nothing to clear");
        assert_eq!(why_not_strict(provider, "stamp"), None, "its optional field is not nullable");
    }
    assert_eq!(why_not_strict(Provider::Anthropic, "patch"), None);
    assert_eq!(tool(Provider::Anthropic, "patch").schema["required"], json!(["id"]));
}

#[test]
fn recursion_is_strict_only_for_openai() {
    assert_eq!(why_not_strict(Provider::OpenAiChat, "recursive"), None);
    assert!(why_not_strict(Provider::Anthropic, "recursive").unwrap().contains("recursive"));
}

#[test]
fn a_constraint_that_a_provider_does_not_take_is_put_into_words() {
    let text = |provider| tool(provider, "search").schema["properties"]["text"].clone();
    let lengths = "The words to find.\n\n(maxLength: 40, minLength: 2";
    let pattern = "^[a-z ]+$";
    assert_eq!(
        text(Provider::OpenAiChat),
        json!({ "type": "string", "pattern": pattern, "description": format!("{lengths})") })
    );
    for provider in [Provider::Anthropic, Provider::Gemini] {
        assert_eq!(
            text(provider),
            json!({ "type": "string", "description": format!("{lengths}, pattern: \"{pattern}\")") })
        );
    }
}

#[test]
fn gemini_gets_enums_for_constants_and_nothing_beside_a_reference() {
    let schema = tool(Provider::Gemini, "recursive").schema;
    let not = &schema["$defs"]["Filter"]["oneOf"][1]["properties"];
    assert_eq!(not["op"], json!({ "type": "string", "enum": ["not"] }));
    assert_eq!(
        not["inner"],
        json!({ "description": "What must not hold.", "anyOf": [{ "$ref": "#/$defs/Filter" }] })
    );
}

#[test]
fn a_schema_is_strict_up_to_each_of_openais_limits_and_not_past_it() {
    let string = || json!({ "type": "string" });
    let nested = |levels| (0..levels).fold(string(), |inner, _| object(1, inner, true));
    let choice = |count, width: usize| {
        object(
            1,
            json!({ "type": "string", "enum": (0..count).map(|n| format!("{n:width$}")).collect::<Value>() }),
            true,
        )
    };
    let with_one_of = |width: usize, mut choice: Value| {
        choice["properties"]["p0"]["enum"][0] = "x".repeat(width).into();
        choice
    };
    for (within, past, what) in [
        (object(5_000, string(), true), object(5_001, string(), true), "5001 properties"),
        (nested(10), nested(11), "11 levels"),
        (choice(1_000, 4), choice(1_001, 4), "1001 enum values"),
        (choice(250, 61), choice(251, 61), "in an enum of over 250"),
        (choice(300, 50), with_one_of(51, choice(300, 50)), "15001 characters in an enum"),
        // The property's name has two more.
        (
            with_one_of(1_198, choice(100, 1_200)),
            with_one_of(1_199, choice(100, 1_200)),
            "120001 characters",
        ),
    ] {
        let findings = llm::not_strict(
            Provider::OpenAiChat,
            &contracts([within, past].map(|it| (it, SideEffect::Read))),
        );
        let [only] = &findings[..] else { panic!("{what}: {findings:?}") };
        assert!(only.capability == "tool_001" && only.reason.contains(what), "{only:?}");
    }
}

#[test]
fn anthropics_allowance_for_a_request_goes_to_effects_first() {
    let nullable = json!({ "type": ["string", "null"] });
    for (input, fit, what) in [
        (object(1, json!({ "type": "string" }), true), 20, "20 strict tools"),
        (object(6, json!({ "type": "string" }), false), 4, "24 optional"),
        (object(8, nullable, true), 2, "16 unions"),
    ] {
        let effects = (0..22).map(|at| if at == 21 { SideEffect::Write } else { SideEffect::Read });
        let contracts = contracts(effects.map(|effect| (input.clone(), effect)));
        let tools =
            offered(Provider::Anthropic, llm::definitions(Provider::Anthropic, &contracts).get());
        let strict: Vec<_> = (0..22).filter(|&at| tools[at].is_strict).collect();
        assert_eq!(strict, (0..fit - 1).chain([21]).collect::<Vec<_>>());
        let findings = llm::not_strict(Provider::Anthropic, &contracts);
        assert!(findings.len() == 22 - fit && findings.iter().all(|it| it.reason.contains(what)));
    }
}
