//! The patterns of outside tools, which are written for JavaScript's engine or Python's.

use std::io::Write as _;
use std::process::{Command, Stdio};

use capability_runtime::schema::{InputSchema, OutputSchema, parse};
use serde_json::{Value, json};

use crate::outside::check;

fn taking(schema: Value) -> InputSchema {
    InputSchema::from_json(json!({"properties": {"v": schema}})).unwrap()
}

/// The first thing that is wrong with `value`.
fn issue(input: &InputSchema, value: Value) -> Option<String> {
    let text = json!({"v": value}).to_string();
    input.check(parse(&text, 64).unwrap(), true).err().map(|issues| issues[0].message.clone())
}

#[test]
fn what_javascript_or_python_accepts_is_admitted_and_checked() {
    for (pattern, accepted, refused) in [
        (r"^(?!\.)[a-z.]+@[a-z]+\.[a-z]+$", "a.b@c.de", ".a@c.de"),
        (r"^[\w-.]+$", "a-b.c", "a,b"),
        (r"^[.-\w]+$", "a-b.c", "a/b"),
        (r"^[a-z-]+(?<!-)$", "a-b", "a-"),
        (r"(?<=^\d+px )wide", "120px wide", "px wide"),
        (r#"^(['"]).*\1$"#, "'a'", "'a\""),
        (r"^(?<half>\w+)-\k<half>$", "ab-ab", "ab-ba"),
        (r"^(?P<half>\w+)-(?P=half)\Z", "ab-ab", "ab-ab\n"),
        (r"(?i)\A(é)(?!x)\1", "éÉ", "ée"),
        (r"^(<)?\w+(?(1)>)$", "<a>", "<a"),
        (r"^(?>a+)b|^c++c", "aab", "ccc"),
        (r"^{\w+}\_\e$", "{a}_e", "a_e"),
        (r"^a{,2}(?#few)$", "aa", "aaa"),
        (r"^\p{L}{1,9000}$", "Müller", "M1"),
        (r"^[\w-\uD83C\uDF89\0-\x08]+$", "a🎉\u{1}", "🎊"),
        (r"^\d(?<!x)$", "1", "١"),
    ] {
        let input = taking(json!({"pattern": pattern}));
        assert_eq!(input.json()["properties"]["v"]["pattern"], pattern);
        assert_eq!(issue(&input, json!(accepted)), None, "{pattern}");
        assert_eq!(issue(&input, json!(5)), None, "{pattern}");
        let told = issue(&input, json!(refused)).unwrap_or_default();
        assert!(
            told.ends_with(&format!("does not match the pattern `{pattern}`")),
            "{pattern}: {told}"
        );
        let output = OutputSchema::from_json(json!({"pattern": pattern})).unwrap();
        assert!(output.check(&json!(accepted).to_string()).is_ok());
        assert!(output.check(&json!(refused).to_string()).is_err());
    }
}

#[test]
fn a_pattern_for_keys_decides_which_members_are_known_at_every_depth() {
    let input = InputSchema::from_json(json!({
        "properties": {"_id": {}, "names": {"propertyNames": {"pattern": "^[\\w-.]+$"}}},
        "patternProperties": {"^n(?!o)[\\w-.]*$": {"type": ["integer", "object"]}, "^sub(?<!x)": {"$ref": "#"}},
    }))
    .unwrap();
    let fitting = json!({"_id": "a", "n.1": 1, "names": {"a-b": 1}, "sub": {"sub": {"n-2": 2}}});
    assert_eq!(check(&input, fitting.clone()), Ok(fitting));
    for (refused, path) in [
        (json!({"no": 1}), "/no"),
        (json!({"n.1": true}), "/n.1"),
        (json!({"names": {"a b": 1}}), "/names"),
        (json!({"sub": {"sub": {"other": 1}}}), "/sub/sub/other"),
    ] {
        assert_eq!(check(&input, refused).unwrap_err(), [path]);
    }
}

/// It matches any text, but tries every way to split a run of `a` first.
const SLOW: &str = r"^(?:(a*)*\1b|.*)";

#[test]
fn a_match_that_is_cut_short_refuses_the_call_wherever_the_pattern_is() {
    let (slow, long) = (json!({"pattern": SLOW}), "a".repeat(40));
    for (schema, value) in [
        (slow.clone(), json!(long)),
        (json!({"not": slow}), json!(long)),
        (json!({"if": slow, "then": false}), json!(long)),
        (json!({"oneOf": [slow, {}]}), json!(long)),
        (json!({"patternProperties": {SLOW: false}}), json!({&long: 1})),
    ] {
        let input = taking(schema.clone());
        assert!(issue(&input, value.clone()).unwrap().contains("takes too long"), "{schema}");
        assert!(OutputSchema::from_json(schema).unwrap().check(&value.to_string()).is_err());
    }
    assert_eq!(issue(&taking(slow), json!("aaa")), None);
}

#[test]
fn the_allowance_covers_the_whole_call_and_the_work_inside_a_look_ahead() {
    let list = taking(json!({"items": {"pattern": SLOW}}));
    assert_eq!(issue(&list, json!(["a".repeat(12)])), None);
    assert!(issue(&list, json!(vec!["a".repeat(12); 5_000])).unwrap().contains("takes too long"));

    let quadratic = taking(json!({"pattern": "^(?:(?=.*$).)*$"}));
    assert!(issue(&quadratic, json!("a".repeat(100_000))).unwrap().contains("takes too long"));
    assert_eq!(
        issue(&taking(json!({"pattern": r"^[\w-.]+(?<!\.)$"})), json!("a".repeat(1 << 20))),
        None
    );
}

#[test]
fn parts_that_overlap_at_every_level_use_up_the_allowance_too() {
    let part = |key: &str| json!({"patternProperties": {key: {"$ref": "#"}}});
    let input = InputSchema::from_json(json!({"allOf": [part("v(?!x)"), part("v(?!y)")]})).unwrap();
    let nested = (0..60).fold(json!({}), |inner, _| json!({"v": inner}));
    assert!(issue(&input, nested).unwrap().contains("takes too long"));
}

#[test]
fn a_pattern_that_the_linear_engine_takes_stays_on_it_beside_one_that_it_does_not() {
    let input = taking(json!({"prefixItems": [{"pattern": "^(a*)*b|c"}, {"pattern": "a(?!b)"}]}));
    assert_eq!(issue(&input, json!(["a".repeat(10_000) + "c", "a"])), None);
}

#[test]
fn a_secret_behind_a_match_that_is_cut_short_hides_everything() {
    let input = taking(json!({"patternProperties": {SLOW: {"x-secret": true}}}));
    assert_eq!(input.mask(r#"{"v":{"a":"hunter2"}}"#), r#"{"v":{"a":"[secret]"}}"#);
    assert_eq!(input.mask(&json!({"v": {"a".repeat(40): "hunter2"}}).to_string()), r#""[secret]""#);
}

#[test]
fn a_pattern_that_no_engine_reads_is_refused_with_the_cause() {
    for (schema, cause) in [
        (json!({"pattern": "[a"}), "`[a` cannot be read: a `[` is never closed"),
        (json!({"pattern": r"(a)\2"}), "missing group"),
        (json!({"pattern": r"\p{Elvish}"}), "unknown class"),
        (json!({"patternProperties": {"(a": {}}}), "`(a` cannot be read"),
        (
            json!({"patternProperties": {"a(?!b)": {}}, "unevaluatedProperties": false}),
            "cannot go with",
        ),
    ] {
        let error = InputSchema::from_json(schema).unwrap_err()[0].to_string();
        assert!(error.contains(cause), "{error}");
    }
}

fn random_pattern(random: &mut fastrand::Rng, depth: usize) -> String {
    const ATOMS: [&str; 14] = [
        "a", "b", "é", ".", "-", r"\w", r"\W", r"\s", r"\d", "[ab]", "[^a]", r"[\w-.]", r"[^\W1]",
        r"\1",
    ];
    const REPEATS: [&str; 12] = ["", "", "", "", "*", "+", "?", "*?", "+?", "??", "{2}", "{1,2}?"];
    let mut pattern = String::new();
    for _ in 0..random.usize(1..4) {
        let repeat = random.choice(REPEATS).unwrap();
        let (kind, look) = (random.usize(..if depth == 0 { 6 } else { 11 }), random.usize(..4));
        pattern += &match kind {
            0..5 => format!("{}{repeat}", random.choice(ATOMS).unwrap()),
            5 => ["^", "$", r"\b", r"\B"][look].to_owned(),
            6 | 7 => format!("({}){repeat}", random_pattern(random, depth - 1)),
            8 => {
                let [left, right] = [(); 2].map(|()| random_pattern(random, depth - 1));
                format!("(?:{left}|{right}){repeat}")
            }
            _ => {
                format!("(?{}{})", ["=", "!", "<=", "<!"][look], random_pattern(random, depth - 1))
            }
        };
    }
    pattern
}

#[test]
#[ignore = "needs Node"]
fn backtracking_agrees_with_javascript() {
    let mut random = fastrand::Rng::with_seed(2027);
    // The empty group is there for `\1`, and the look-behind keeps each pattern off the linear engine.
    let patterns: Vec<_> =
        (0..3_000).map(|_| random_pattern(&mut random, 2) + "()(?<!x)").collect();
    let mut text = |length| -> String {
        (0..length)
            .map(|_| random.choice(['a', 'a', 'b', 'é', '-', ' ', '1', '\n']).unwrap())
            .collect()
    };
    let texts: Vec<_> = (0..40).map(|index| text(index % 7)).collect();

    let script = "const [patterns, texts] = JSON.parse(fs.readFileSync(0)); \
                  JSON.stringify(patterns.map((it) => texts.map((text) => new RegExp(it).test(text))))";
    let mut node = Command::new("node");
    let node = node.args(["-p", script]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut node = node.spawn().unwrap();
    write!(node.stdin.take().unwrap(), "{}", json!([patterns, texts])).unwrap();
    let verdicts: Vec<Vec<bool>> =
        serde_json::from_slice(&node.wait_with_output().unwrap().stdout).unwrap();

    assert_eq!(verdicts.len(), patterns.len());
    for (pattern, verdicts) in patterns.iter().zip(verdicts) {
        let schema = OutputSchema::from_json(json!({"pattern": pattern})).unwrap();
        for (text, verdict) in texts.iter().zip(verdicts) {
            assert_eq!(
                schema.check(&json!(text).to_string()).is_ok(),
                verdict,
                "{pattern} on {text:?}"
            );
        }
    }
}
