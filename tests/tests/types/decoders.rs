//! Where serde and a schema disagree, the developer hears of it, and the model is not blamed.

use std::collections::BTreeMap;

use capability_runtime::Code;
use capability_runtime::prelude::*;
use serde::Deserializer;
use serde_json::json;

use crate::app::{assert_says, failure, logged};
use crate::bounds::refused;

fn as_it_is<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<T, D::Error> {
    T::deserialize(deserializer)
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
struct Iban(String);

impl TryFrom<String> for Iban {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if text.starts_with("DE") { Ok(Self(text)) } else { Err("an IBAN starts with its country") }
    }
}

refused! {
    integer_keys_in_a_tagged_enum ["at `/change/notes`", "integer keys", "`String` keys"] {
        #[derive(Debug, Deserialize, schemars::JsonSchema)]
        #[serde(tag = "kind")]
        enum Change { Clear, Set { notes: BTreeMap<u32, String> } }
        #[derive(Debug, Deserialize, schemars::JsonSchema)]
        struct Input { change: Change }
    }
    integer_keys_in_an_untagged_enum ["integer keys"] {
        #[derive(Debug, Deserialize, JsonSchema)]
        #[serde(untagged)]
        enum Input { Text(String), Notes(BTreeMap<i8, String>) }
    }
    a_wide_integer_in_a_flattened_struct ["at `/total`", "128-bit"] {
        #[derive(Debug, Deserialize, JsonSchema)]
        struct Sum { total: u128 }
        #[derive(Debug, Deserialize, JsonSchema)]
        struct Input { #[serde(flatten)] sum: Sum }
    }
    an_option_that_serde_requires ["at `/line/note`", "`#[serde(default)]`"] {
        #[derive(Debug, Deserialize, schemars::JsonSchema)]
        struct Line { #[serde(deserialize_with = "as_it_is")] note: Option<String> }
        #[derive(Debug, Deserialize, schemars::JsonSchema)]
        struct Input { line: Line }
    }
    a_flattened_option_beside_a_field_that_refuses_samples ["Input.period` is a flattened `Option`"] {
        #[derive(Debug, Deserialize, JsonSchema)]
        struct Period { from: u8, to: u8 }
        #[derive(Debug, Deserialize, JsonSchema)]
        struct Input { iban: Iban, #[serde(flatten)] period: Option<Period> }
    }
    untagged_recursion_under_one_key ["at `Input`", "variants 1 and 2", "doubles", "tag the enum"] {
        #[derive(Debug, Deserialize, schemars::JsonSchema)]
        #[serde(untagged)]
        enum Input {
            Folder { children: Vec<Input>, name: String },
            Group { children: Vec<Input>, label: String },
        }
    }
    untagged_recursion_through_structs ["doubles"] {
        #[derive(Debug, Deserialize, JsonSchema)]
        struct Folder { child: Option<Box<Input>>, name: String }
        #[derive(Debug, Deserialize, JsonSchema)]
        struct Group { child: Option<Box<Input>>, label: String }
        #[derive(Debug, Deserialize, JsonSchema)]
        #[serde(untagged)]
        enum Input { Folder(Folder), Group(Group) }
    }
    a_variant_that_may_refuse_and_lose_its_key ["variant 1", "deny_unknown_fields"] {
        #[derive(Debug, Deserialize, JsonSchema)]
        #[serde(untagged)]
        enum Input { Elsewhere { cents: u32, iban: Iban }, Usual { cents: u32 } }
    }
    a_skipped_variant_behind_free_text ["something that the schema skips"] {
        #[derive(Debug, Deserialize, JsonSchema)]
        enum Role { Reader, #[schemars(skip)] Admin }
        #[derive(Debug, Deserialize, JsonSchema)]
        #[serde(untagged)]
        enum Input { Known(Role), Other(String) }
    }
    a_skipped_untagged_variant ["something that the schema skips"] {
        #[derive(Debug, Deserialize, JsonSchema)]
        #[serde(untagged)]
        enum Input { #[schemars(skip)] Admin(u8), Count(u32) }
    }
    an_alias_that_another_variant_lists ["an alias"] {
        #[derive(Debug, Deserialize, JsonSchema)]
        #[serde(untagged)]
        enum Input {
            Small { #[serde(alias = "total")] #[schemars(range(max = 1))] cents: u32 },
            Large { total: u32 },
        }
    }
    a_skipped_field_beside_a_flattened_map ["a flattened map accepts every key"] {
        #[derive(Debug, Deserialize, JsonSchema)]
        struct Extra {
            #[schemars(skip)] #[serde(default)] admin: bool,
            #[serde(flatten)] rest: BTreeMap<String, bool>,
        }
        #[derive(Debug, Deserialize, JsonSchema)]
        struct Input { extra: Extra }
    }
    a_stated_format_before_free_text ["tag the enum"] {
        #[derive(Debug, Deserialize, JsonSchema)]
        #[serde(untagged)]
        enum Input { Address(#[schemars(ip)] String), Name(String) }
    }
    structs_that_only_their_ignored_tags_tell_apart ["tag the enum"] {
        #[derive(Debug, Deserialize, JsonSchema)]
        #[serde(tag = "object")]
        struct Charge { id: u8 }
        #[derive(Debug, Deserialize, JsonSchema)]
        #[serde(tag = "object")]
        struct Refund { id: u8 }
        #[derive(Debug, Deserialize, JsonSchema)]
        #[serde(untagged)]
        enum Input { Charge(Charge), Refund(Refund) }
    }
}

mod recursion_that_is_linear {
    use super::*;

    #[derive(Debug, Serialize, Deserialize, JsonSchema)]
    #[serde(untagged)]
    enum Filter {
        All { all: Vec<Filter> },
        Any { any: Vec<Filter> },
        Word(String),
    }

    #[derive(Debug, Serialize, Deserialize, JsonSchema)]
    #[serde(tag = "kind")]
    enum Node {
        Folder { children: Vec<Node> },
        Group { children: Vec<Node> },
    }

    #[derive(Debug, Serialize, Deserialize, JsonSchema)]
    struct Both {
        filter: Filter,
        node: Node,
        numbered: BTreeMap<u32, u128>,
    }
    taking!(Both);
    giving!(Both);

    /// At two to the thirtieth, this would not end.
    #[test]
    fn deep_values_are_answered() {
        let (mut filter, mut node) = (json!("a"), json!({"children": [], "kind": "Group"}));
        for _ in 0..14 {
            (filter, node) =
                (json!({"any": [filter]}), json!({"children": [node], "kind": "Group"}));
        }
        let app = app!(self).unwrap();
        app.ran(json!({"filter": filter, "node": node, "numbered": {"1": 2}}));
        for _ in 0..16 {
            (filter, node) =
                (json!({"any": [filter]}), json!({"children": [node], "kind": "Group"}));
        }
        app.give(&json!({"filter": filter, "node": node, "numbered": {}})).unwrap();
    }
}

mod at_run_time {
    use super::*;

    #[derive(Debug, Deserialize, JsonSchema)]
    struct Input {
        iban: Iban,
        // The sample of `iban` is refused first, so `build()` does not find this.
        #[serde(deserialize_with = "as_it_is")]
        note: Option<String>,
        #[serde(default)]
        #[schemars(with = "Option<String>")]
        pin: Option<Secret<u32>>,
    }
    taking!(Input);

    #[test]
    fn a_wrong_schema_is_logged_and_the_model_is_not_told_to_change_its_call() {
        let app = app!(self).unwrap();
        let (reply, log) = logged(|| app.call("take", r#"{"iban":"DE1"}"#));
        assert_eq!(failure(reply).code, Code::Internal);
        assert_says(
            &log,
            &["serde refused arguments that fit", "missing field `note`", "#[schemars(with"],
        );

        let (reply, log) =
            logged(|| app.call("take", r#"{"iban":"DE1","note":null,"pin":"1234"}"#));
        assert_eq!(failure(reply).code, Code::Internal);
        assert!(log.contains("serde refused") && !log.contains("1234"), "{log}");
    }

    #[test]
    fn a_value_that_its_type_refuses_is_the_callers_to_mend_and_is_logged_too() {
        let app = app!(self).unwrap();
        let (_, log) = logged(|| app.refused(r#"{"iban":"XX1","note":null}"#));
        assert_says(&log, &["of take: serde refused arguments that fit the input schema"]);
    }

    #[test]
    fn a_secret_stays_one_under_another_types_schema() {
        let app = app!(self).unwrap();
        assert_eq!(app.contract("take").input().mask(r#"{"pin":"1234"}"#), r#"{"pin":"[secret]"}"#);
    }
}
