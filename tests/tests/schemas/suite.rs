//! The JSON Schema Test Suite for draft 2020-12, with each schema as the one argument of an outside tool.

use capability_runtime::schema::{InputSchema, parse};
use serde_json::{Value, json};

/// `schema` with its pointers into itself moved to where it now is.
fn moved(schema: &Value) -> Value {
    let member = |(key, value): (&String, &Value)| match (key.as_str(), value.as_str()) {
        ("$ref", Some(to)) if to == "#" || to.starts_with("#/") => {
            (key.clone(), json!(format!("#/properties/value{}", &to[1..])))
        }
        ("enum" | "const", _) => (key.clone(), value.clone()),
        _ => (key.clone(), moved(value)),
    };
    match schema {
        Value::Object(members) => members.iter().map(member).collect(),
        Value::Array(items) => items.iter().map(moved).collect(),
        other => other.clone(),
    }
}

/// The input of a tool that takes `schema` as `value`.
fn wrapped(schema: &Value) -> Value {
    let mut inner = moved(schema);
    let mut root = json!({"type": "object", "required": ["value"]});
    for keyword in ["$schema", "$id"] {
        if let Some(value) = inner.as_object_mut().and_then(|it| it.remove(keyword)) {
            root[keyword] = value;
        }
    }
    root["properties"] = json!({"value": inner});
    root
}

/// Why it is right to refuse `sent`, which `schema` accepts, going by the first issue and by another validator.
fn excuse(
    schema: &Value,
    sent: &Value,
    description: &str,
    issues: &[capability_runtime::Issue],
) -> Option<&'static str> {
    let asserting = jsonschema::draft202012::options().should_validate_formats(true);
    // That validator is built without IDNA, so there the suite's own word counts.
    if !asserting.build(schema).unwrap().is_valid(sent) || description.starts_with("invalid idn-") {
        return issues.iter().all(|it| it.message.contains("is not a valid")).then_some("format");
    }
    // Each issue must be a key that is there, and that no schema lists or requires.
    let text = schema.to_string();
    let is_unknown_key = |issue: &capability_runtime::Issue| {
        let key = issue.path.rsplit('/').next().unwrap();
        issue.message.contains("is not a property")
            && sent.pointer(&issue.path).is_some()
            && !text.contains(&json!(key).to_string())
    };
    issues.iter().all(is_unknown_key).then_some("closed")
}

#[test]
#[ignore = "needs JSON_SCHEMA_SUITE"]
fn nothing_invalid_is_accepted_and_only_unknown_keys_and_formats_are_refused_besides() {
    let folder =
        std::env::var("JSON_SCHEMA_SUITE").expect("JSON_SCHEMA_SUITE names the suite's folder");
    let files = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let (mut tally, mut wrong) = (std::collections::BTreeMap::<_, usize>::new(), Vec::new());
    for file in files.filter(|file| file.extension().is_some_and(|it| it == "json")) {
        let groups: Vec<Value> = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
        for group in groups {
            let schema = wrapped(&group["schema"]);
            let input = InputSchema::from_json(schema.clone());
            for test in group["tests"].as_array().unwrap() {
                let sent = json!({"value": test["data"]});
                let text = sent.to_string();
                let verdict = input.as_ref().map(|it| it.check(parse(&text, 64).unwrap(), false));
                let outcome = match (&verdict, test["valid"] == true) {
                    (Err(_), _) => Some("not taken"),
                    (Ok(Ok(_)), true) | (Ok(Err(_)), false) => Some("agreed"),
                    (Ok(Ok(_)), false) => None,
                    (Ok(Err(issues)), true) => {
                        excuse(&schema, &sent, test["description"].as_str().unwrap(), issues)
                    }
                };
                match outcome {
                    Some(outcome) => *tally.entry(outcome).or_default() += 1,
                    None => wrong.push(format!("{schema}\n  {sent}\n  {verdict:?}")),
                }
            }
        }
    }
    println!("{tally:?}");
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    let taken = tally["agreed"] + tally["closed"] + tally["format"];
    assert!(taken >= 1_164, "the schemas of only {taken} tests were taken");
}
