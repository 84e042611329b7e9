//! Bounds where they meet other features, and those that the build refuses.

use std::collections::{BTreeMap, BTreeSet};

use capability_runtime::prelude::*;
use serde_json::json;

use crate::app::assert_says;

macro_rules! with_either_derive {
    ($($body:tt)*) => {
        mod ours { use super::*; $($body)* }
        mod plain {
            use capability_runtime::{Secret, capability};
            use {schemars::JsonSchema, serde::Deserialize, serde_json::json};
            $($body)*
        }
    };
}

mod a_field_and_its_type {
    use super::*;

    with_either_derive! {
        /// An amount.
        #[derive(Debug, Deserialize, JsonSchema)]
        struct Cents(#[schemars(range(min = 10, max = 1000))] u32);

        #[derive(Debug, Deserialize, JsonSchema)]
        struct Code(#[schemars(regex(pattern = "^[A-Z]+$"))] String);

        #[derive(Debug, Deserialize, JsonSchema)]
        struct Payment {
            /// What to pay.
            #[schemars(range(min = 1, max = 100))]
            cents: Cents,
            #[schemars(contains(pattern = "X"))]
            code: Option<Code>,
            #[schemars(range(max = 100))]
            pin: Option<Secret<Cents>>,
        }
        taking!(Payment);

        #[test]
        fn the_tighter_bound_is_advertised_and_enforced() {
            let app = app!(self).unwrap();
            let description = "What to pay.\n\nAn amount.";
            let cents = json!({"type": "integer", "minimum": 10, "maximum": 100, "description": description});
            assert_eq!(app.input()["properties"]["cents"], cents);
            assert_eq!(app.refused(r#"{"cents":5000}"#), ["/cents: 5000 is more than the maximum, 100"]);
            assert_eq!(app.refused(r#"{"cents":5}"#), ["/cents: 5 is less than the minimum, 10"]);
        }

        #[test]
        fn both_patterns_hold() {
            let app = app!(self).unwrap();
            app.ran(r#"{"cents":10,"code":"AX"}"#);
            app.refused(r#"{"cents":10,"code":"aX"}"#);
            app.refused(r#"{"cents":10,"code":"AB"}"#);
        }

        #[test]
        fn a_secret_is_bounded_and_not_quoted() {
            let issues = app!(self).unwrap().refused(r#"{"cents":10,"pin":777}"#);
            assert_eq!(issues, ["/pin: the number is more than the maximum, 100"]);
        }
    }
}

mod recursive_lists {
    use super::*;

    #[derive(Debug, Deserialize, JsonSchema)]
    struct Forest(Vec<Tree>);

    #[derive(Debug, Deserialize, JsonSchema)]
    struct Tree {
        #[schemars(length(max = 1))]
        children: Forest,
    }
    taking!(Forest);

    #[test]
    fn a_bound_holds_on_the_type_that_recurses() {
        let (app, leaf) = (app!(self).unwrap(), json!({"children": []}));
        app.ran(json!({"value": [leaf, {"children": [leaf]}]}));
        assert_eq!(
            app.refused(json!({"value": [{"children": [{"children": [leaf, leaf]}]}]})),
            ["/value/0/children/0/children: the array has more items than the maximum, 1"]
        );
    }
}

mod keys {
    use super::*;

    #[derive(Debug, Deserialize, JsonSchema, PartialEq, Eq, PartialOrd, Ord)]
    struct Sku(#[schemars(length(max = 3))] String);

    #[derive(Debug, Deserialize, JsonSchema, PartialEq, Eq, PartialOrd, Ord)]
    struct Code(#[schemars(regex(pattern = "^[A-Z]+$"))] String);

    #[derive(Debug, Deserialize, JsonSchema, PartialEq, Eq, PartialOrd, Ord)]
    enum Size {
        Small,
    }

    #[derive(Debug, Default, Deserialize, JsonSchema)]
    #[serde(default)]
    struct Stock {
        counts: BTreeMap<Sku, u8>,
        codes: BTreeMap<Code, u8>,
        first: Option<Sku>,
        #[schemars(inner(range(max = 5)))]
        sizes: BTreeMap<Size, u8>,
        #[schemars(range(min = 0.1_f32))]
        share: Option<f32>,
        owners: BTreeMap<uuid::Uuid, u8>,
        approvers: BTreeSet<uuid::Uuid>,
        prices: BTreeSet<rust_decimal::Decimal>,
    }
    taking!(Stock);

    #[test]
    fn the_bounds_of_a_key_hold() {
        let app = app!(self).unwrap();
        app.ran(json!({"counts": {"abc": 1}, "codes": {"A": 1}, "first": "abc"}));
        app.refused(json!({"counts": {"abcd": 1}}));
        app.refused(json!({"counts": {"abc": 256}}));
        app.refused(json!({"codes": {"a": 1}}));
        app.refused(json!({"first": "abcd"}));
        app.ran(json!({"sizes": {"Small": 5}, "share": 0.1}));
        app.refused(json!({"sizes": {"Small": 6}}));
        let codes = &app.input()["properties"]["codes"];
        assert!(
            codes["patternProperties"]["^[A-Z]+$"].is_object()
                && codes.get("propertyNames").is_none()
        );
        assert!(!app.input().to_string().contains("x-"), "{}", app.input());
    }

    #[test]
    fn two_spellings_of_one_key_or_item_are_refused_and_not_merged() {
        let (app, id) = (app!(self).unwrap(), "67e55044-10b1-426f-9247-bb680e5fe0c8");
        let twice = "has one value in two spellings; send each once";
        assert_eq!(
            app.refused(json!({"owners": {id: 1, id.to_uppercase(): 2}})),
            [format!("/owners: the object {twice}")]
        );
        app.refused(json!({"approvers": [id, id.to_uppercase()]}));
        app.refused(json!({"prices": ["1.50", 1.5]}));
        app.ran(json!({"approvers": [id, uuid::Uuid::nil()], "prices": ["1.50", 15]}));
    }
}

mod other_generators {
    use super::*;

    macro_rules! order {
        ($derive:path) => {
            #[derive(Deserialize, $derive)]
            struct Sku(#[schemars(length(max = 3))] String);
            #[derive(Deserialize, $derive)]
            #[serde(transparent)]
            struct Note(Option<Sku>);
            #[derive(Deserialize, $derive)]
            #[schemars(with = "String")]
            struct Id(Sku);
            /// An order.
            #[derive(Deserialize, $derive)]
            #[serde(rename_all = "camelCase")]
            pub struct Order {
                #[schemars(length(min = 1))]
                first_sku: Sku,
                note: Note,
                id: Option<Id>,
                #[serde(alias = "when")]
                at: Option<uuid::Uuid>,
            }
        };
    }
    mod ours {
        use super::*;
        order!(JsonSchema);
    }
    mod plain {
        use super::*;
        order!(schemars::JsonSchema);
    }

    #[test]
    fn the_derive_gives_them_what_schemars_own_does() {
        assert_eq!(schemars::schema_for!(ours::Order), schemars::schema_for!(plain::Order));
    }
}

/// Each module must be refused at build, with these words.
macro_rules! refused {
    ($($name:ident $says:tt { $($item:item)* })*) => {$(
        mod $name {
            use super::*;

            $($item)*
            taking!(Input);

            #[test]
            fn is_refused_by_name() {
                crate::app::assert_says(&app!(self).unwrap_err(), &$says);
            }
        }
    )*};
}
pub(crate) use refused;

refused! {
    range_on_text ["`range` on `types::bounds::range_on_text::Input.name`", "cannot apply"] {
        #[derive(Debug, Deserialize, JsonSchema)]
        struct Input { #[schemars(range(max = 1))] name: String }
    }
    range_on_a_list ["`range` on", "Input.counts", "inner(…)"] {
        #[derive(Debug, Deserialize, JsonSchema)]
        struct Input { #[schemars(range(max = 1))] counts: Vec<u8> }
    }
    length_on_a_number ["`length` on", "Input.count"] {
        #[derive(Debug, Deserialize, JsonSchema)]
        struct Input { #[schemars(length(max = 1))] count: Option<u8> }
    }
    length_on_a_struct ["`length` on", "Input.line"] {
        #[derive(Debug, Deserialize, JsonSchema)]
        struct Line { sku: String }
        #[derive(Debug, Deserialize, JsonSchema)]
        struct Input { #[schemars(length(max = 1))] line: Line }
    }
    on_a_value_that_has_another_form ["`range` on", "Input.count"] {
        #[serde_with::serde_as]
        #[derive(Debug, Deserialize, JsonSchema)]
        struct Input {
            #[serde_as(as = "serde_with::PickFirst<(_, serde_with::DisplayFromStr)>")]
            #[schemars(range(max = 5))]
            count: u32,
        }
    }
    inner_on_text ["`length` on", "Input.name"] {
        #[derive(Debug, Deserialize, JsonSchema)]
        struct Input { #[schemars(inner(length(max = 1)))] name: String }
    }
    email_on_a_list ["at `/to`", "`email` cannot apply"] {
        #[derive(Debug, Deserialize, schemars::JsonSchema)]
        struct Input { #[schemars(email)] to: Vec<String> }
    }
    a_keyword_for_another_type ["at `/tags`", "`maxLength` cannot apply"] {
        #[derive(Debug, Deserialize, JsonSchema)]
        struct Input { #[schemars(extend("maxLength" = 1))] tags: Vec<String> }
    }
    on_a_flattened_field ["does not read the attributes of", "Extra.rest"] {
        #[derive(Debug, Deserialize, JsonSchema)]
        struct Extra { #[serde(flatten)] #[schemars(length(max = 1))] rest: BTreeMap<String, u8> }
        #[derive(Debug, Deserialize, JsonSchema)]
        struct Input { extra: Extra }
    }
    a_secret_mark_on_a_flattened_field ["does not read the attributes of", "Input.login"] {
        #[derive(Debug, Deserialize, JsonSchema)]
        struct Login { password: String }
        #[derive(Debug, Deserialize, JsonSchema)]
        struct Input { #[serde(flatten)] #[schemars(extend("x-secret" = true))] login: Login }
    }
    on_a_type_that_another_describes ["does not read the attributes of", "Input.count"] {
        #[derive(Deserialize, JsonSchema)]
        struct Raw { count: u8 }
        #[derive(Debug, Deserialize, JsonSchema)]
        #[serde(from = "Raw")]
        struct Input { #[schemars(range(max = 1))] count: u8 }
        impl From<Raw> for Input {
            fn from(Raw { count }: Raw) -> Self { Self { count } }
        }
    }
    on_an_integer_key ["Floor` is a map's key"] {
        #[derive(Debug, Deserialize, JsonSchema, PartialEq, Eq, PartialOrd, Ord)]
        struct Floor(#[schemars(range(max = 9))] u8);
        #[derive(Debug, Deserialize, JsonSchema)]
        struct Input { rooms: BTreeMap<Floor, u8> }
    }
    a_default_outside_its_bounds ["at `/limit`", "the default breaks"] {
        #[derive(Debug, Deserialize, schemars::JsonSchema)]
        struct Input { #[serde(default)] #[schemars(range(min = 1))] limit: u8 }
    }
    required_with_a_default ["Input.name` is `required`"] {
        #[derive(Debug, Deserialize, JsonSchema)]
        struct Input { #[serde(default)] #[schemars(required)] name: Option<String> }
    }
    where_schemars_own_derive_hides_it ["at `Tree/children`", "`capability_runtime::prelude`"] {
        #[derive(Debug, Deserialize, schemars::JsonSchema)]
        struct Input(Vec<Tree>);
        #[derive(Debug, Deserialize, schemars::JsonSchema)]
        struct Tree { #[schemars(length(max = 1))] children: Input }
    }
}

mod converted_newtypes {
    use super::*;

    #[derive(Debug, Deserialize, JsonSchema)]
    #[serde(from = "u32")]
    struct Cents(#[schemars(range(max = 100))] u32);

    impl From<u32> for Cents {
        fn from(cents: u32) -> Self {
            Self(cents)
        }
    }
    taking!(Cents);

    #[test]
    fn a_bound_holds_on_a_newtype_that_is_read_through_its_content() {
        let app = app!(self).unwrap();
        assert_eq!(app.ran(r#"{"value":100}"#), "Cents(100)");
        assert_says(&app.refused(r#"{"value":101}"#)[0], &["more than the maximum, 100"]);
    }
}
