//! Every bound that schemars, validator and garde have, on every shape that it can sit on, both ways.
//!
//! Each row gives a value that keeps the bound and one that breaks it. What cannot hold is in `bounds` and `rules`.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use capability_runtime::Code;
use capability_runtime::prelude::*;
use serde_json::{Value, json};

use crate::app::{App, failure};

/// The JSON of each shape around one value, and the path to that value.
fn shapes(v: &Value) -> Vec<(Value, &'static str)> {
    vec![
        (json!({"field": {"v": v}}), "/field/v"),
        (json!({"optional": {"v": v}}), "/optional/v"),
        (json!({"newtype": v}), "/newtype"),
        (json!({"list": [{"v": v}]}), "/list/0/v"),
        (json!({"map": {"a b": [{"v": v}]}}), "/map/a b/0/v"),
        (json!({"tuple": [1, {"v": v}]}), "/tuple/1/v"),
        (json!({"flattened": {"n": 1, "v": v}}), "/flattened/v"),
        (json!({"external": {"Holds": {"v": v}}}), "/external/Holds/v"),
        (json!({"internal": {"kind": "Holds", "item": {"v": v}}}), "/internal/item/v"),
        (json!({"adjacent": {"kind": "Holds", "with": {"v": v}}}), "/adjacent/with/v"),
        (json!({"untagged": {"v": v}}), "/untagged/v"),
        (
            json!({"tree": {"children": [{"children": [], "item": {"v": v}}]}}),
            "/tree/children/0/item/v",
        ),
        (json!({"generic": {"rows": [{"v": v}]}}), "/generic/rows/0/v"),
    ]
}

/// The shapes on which only schemars' own bounds can sit, since the libraries need traits of their own there.
fn named_shapes(v: &Value) -> Vec<(Value, &'static str)> {
    vec![
        (json!({"named": v}), "/named"),
        (json!({"twice_named": v}), "/twice_named"),
        (json!({"items": [v]}), "/items/0"),
        (json!({"named_items": [v]}), "/named_items/0"),
        (json!({"named_list": [v]}), "/named_list/0"),
        (json!({"variant": {"Tuple": [1, v]}}), "/variant/Tuple/1"),
        (json!({"variant": {"Newtype": v}}), "/variant/Newtype"),
        (json!({"recursive": {"next": {"v": v}}}), "/recursive/next/v"),
    ]
}

type Shapes = fn(&Value) -> Vec<(Value, &'static str)>;

#[track_caller]
fn holds(app: &App, shapes: Shapes, [good, bad]: [Value; 2], withholds: bool) {
    for ((good, _), (bad, path)) in shapes(&good).into_iter().zip(shapes(&bad)) {
        assert!(app.call("take", &good).is_ok(), "{good}: {:?}", app.call("take", &good));
        assert!(app.give(&good).is_ok(), "{good} as a result");
        assert!(app.call("take", &bad).is_err(), "{bad} runs");
        let issues = app.refused(&bad);
        assert!(issues.iter().all(|issue| issue.starts_with(path)), "{bad}: {issues:?}");
        match withholds {
            true => assert_eq!(failure(app.give(&bad)).code, Code::OutputInvalid, "{bad}"),
            false => assert!(app.give(&bad).is_ok(), "{bad} as a result"),
        }
    }
}

macro_rules! types {
    ($schema:path; $($item:item)*) => {$(
        #[derive(Debug, Serialize, Deserialize, $schema)]
        $item
    )*};
}

/// Only `Item` and its like know of the library. What holds them has no set-up at all.
macro_rules! in_shapes {
    ($schema:path, [$($derive:path)?], #[$bound:meta], $kind:ty, $values:tt, $withholds:expr) => {
        use super::*;

        types! { $schema;
            $(#[derive($derive)])? struct Item { #[$bound] v: $kind }
            $(#[derive($derive)])? struct Optional { #[$bound] v: Option<$kind> }
            $(#[derive($derive)])? #[serde(transparent)] struct Newtype { #[$bound] v: $kind }
            struct Flattened { n: u8, #[serde(flatten)] item: Item }
            enum External { Empty, Holds(Item) }
            #[serde(tag = "kind")] enum Internal { Empty, Holds { item: Item } }
            #[serde(tag = "kind", content = "with")] enum Adjacent { Empty, Holds(Item) }
            #[serde(untagged)] enum Untagged { Flag(bool), Holds(Item) }
            struct Tree { item: Option<Item>, children: Vec<Tree> }
            struct Page<T> { rows: T }
            struct All {
                field: Option<Item>,
                optional: Option<Optional>,
                newtype: Option<Newtype>,
                list: Option<Vec<Item>>,
                map: Option<HashMap<String, Vec<Item>>>,
                tuple: Option<(u8, Box<Item>)>,
                flattened: Option<Flattened>,
                external: Option<External>,
                internal: Option<Internal>,
                adjacent: Option<Adjacent>,
                untagged: Option<Untagged>,
                tree: Option<Tree>,
                generic: Option<Page<Vec<Item>>>,
            }
        }
        taking!(All);
        giving!(All);

        #[test]
        fn holds_on_every_shape() {
            let values = serde_json::from_value(json!($values)).unwrap();
            holds(&app!(self).unwrap(), shapes, values, $withholds);
        }
    };
}

macro_rules! on_named_types {
    ($schema:path, ($($bound:tt)*), $kind:ty, $values:tt, $withholds:expr) => {
        use super::*;

        types! { $schema;
            struct Named($kind);
            struct TwiceNamed(Named);
            struct List(Vec<Named>);
            enum Variant { Tuple(u8, #[schemars($($bound)*)] Named), Newtype(#[schemars($($bound)*)] Named) }
            struct Chain { #[schemars($($bound)*)] v: Option<Named>, next: Option<Box<Chain>> }
            struct All {
                #[schemars($($bound)*)] named: Option<Named>,
                #[schemars($($bound)*)] twice_named: Option<TwiceNamed>,
                #[schemars(inner($($bound)*))] items: Option<Vec<$kind>>,
                #[schemars(inner($($bound)*))] named_items: Option<Vec<Named>>,
                #[schemars(inner($($bound)*))] named_list: Option<List>,
                variant: Option<Variant>,
                recursive: Option<Chain>,
                unbounded: Option<Named>,
            }
        }
        taking!(All);
        giving!(All);

        #[test]
        fn holds_beside_every_named_type_and_only_there() {
            let (app, values) = (app!(self).unwrap(), json!($values));
            app.ran(json!({"unbounded": values[1]}));
            holds(&app, named_shapes, serde_json::from_value(values).unwrap(), $withholds);
        }
    };
}

/// Each row runs with the prelude's derive, and with schemars' own where that shows the bound at all.
macro_rules! schemars_bounds {
    ($($name:ident: $bound:tt on $kind:ty, $values:tt, withholds = $withholds:expr $(, $plain:ident)?;)*) => {$(
        mod $name {
            use super::*;

            mod shapes { in_shapes!(JsonSchema, [], #[schemars $bound], $kind, $values, $withholds); }
            mod named { on_named_types!(JsonSchema, $bound, $kind, $values, $withholds); }
            $(mod $plain { on_named_types!(schemars::JsonSchema, $bound, $kind, $values, $withholds); })?
        }
    )*};
}

macro_rules! library_rules {
    ($derive:path; $($name:ident: #[$rule:meta] $kind:ty, $values:tt;)*) => {$(
        mod $name { in_shapes!(JsonSchema, [$derive], #[$rule], $kind, $values, true); }
    )*};
}

mod of_schemars {
    use rust_decimal::Decimal;

    use super::*;

    schemars_bounds! {
        range: (range(min = 1, max = 100)) on u32, [100, 5000], withholds = true, plain;
        range_of_floats: (range(min = 0.5)) on f64, [0.5, 0.25], withholds = true, plain;
        range_of_decimals: (range(min = 1, max = 100)) on Decimal, ["100.00", "100.01"], withholds = true;
        length_of_text: (length(max = 2)) on String, ["éé", "abc"], withholds = true, plain;
        length_of_lists: (length(equal = 1)) on Vec<u8>, [[1], []], withholds = true, plain;
        length_of_maps: (length(max = 1)) on BTreeMap<String, u8>, [{"a": 1}, {"a": 1, "b": 2}], withholds = true;
        length_of_bytes: (length(max = 1)) on bytes::Bytes, ["a", "é"], withholds = true, plain;
        values_of_maps: (inner(range(max = 1))) on BTreeMap<String, u8>, [{"a": 1}, {"a": 2}], withholds = true;
        regex: (regex(pattern = "^a")) on String, ["ab", "ba"], withholds = true, plain;
        pattern: (pattern("^a")) on String, ["ab", "ba"], withholds = true, plain;
        contains: (contains(pattern = "a.")) on String, ["ba.", "bab"], withholds = true, plain;
        email: (email) on String, ["bob@müller.example", "bob"], withholds = false, plain;
        url: (url) on String, ["https://a.example/?ids[]=1", "https://a .example"], withholds = false, plain;
        ip: (ip) on String, ["::1", "1.2.3"], withholds = false, plain;
        ipv4: (ipv4) on String, ["1.2.3.4", "::1"], withholds = false, plain;
        ipv6: (ipv6) on String, ["::1", "1.2.3.4"], withholds = false, plain;
    }
}

static STARTS_WITH_A: LazyLock<regex::Regex> = LazyLock::new(|| regex::Regex::new("^a").unwrap());

mod of_validator {
    use super::*;

    fn positive(cents: impl Serialize) -> Result<(), validator::ValidationError> {
        let is_positive = json!(cents).as_i64().is_some_and(|cents| cents > 0);
        is_positive.then_some(()).ok_or(validator::ValidationError::new("positive"))
    }

    library_rules! { validator::Validate;
        range: #[validate(range(min = 1, max = 100))] i32, [1, 0];
        exclusive_range: #[validate(range(exclusive_min = 0))] i32, [1, 0];
        length: #[validate(length(min = 1))] String, ["a", ""];
        length_of_maps: #[validate(length(max = 1))] BTreeMap<String, u8>, [{"a": 1}, {"a": 1, "b": 2}];
        email: #[validate(email)] String, ["bob@müller.example", "bob"];
        url: #[validate(url)] String, ["https://a.example/?ids[]=1", "a.example"];
        ip: #[validate(ip(v4))] String, ["1.2.3.4", "::1"];
        pattern: #[validate(regex(path = *STARTS_WITH_A))] String, ["ab", "ba"];
        contains: #[validate(contains(pattern = "a"))] String, ["ba", "b"];
        does_not_contain: #[validate(does_not_contain(pattern = "a"))] String, ["b", "ba"];
        credit_card: #[validate(credit_card)] String, ["4539571147647251", "4539571147647252"];
        non_control_character: #[validate(non_control_character)] String, ["a", "\u{7}"];
        custom: #[validate(custom(function = positive))] i64, [500, -500];
    }
}

mod of_garde {
    use super::*;

    fn positive(cents: &impl Serialize, (): &()) -> garde::Result {
        let is_positive = json!(cents).as_i64().is_some_and(|cents| cents > 0);
        is_positive.then_some(()).ok_or(garde::Error::new("must be positive"))
    }

    library_rules! { garde::Validate;
        range: #[garde(range(min = 1, max = 100))] i32, [1, 0];
        length: #[garde(length(max = 2))] String, ["ab", "éé"];
        length_in_graphemes: #[garde(length(graphemes, max = 1))] String, ["e\u{301}", "ab"];
        length_in_bytes: #[garde(length(bytes, min = 2))] String, ["é", "a"];
        length_of_maps: #[garde(length(max = 1))] BTreeMap<String, u8>, [{"a": 1}, {"a": 1, "b": 2}];
        ascii: #[garde(ascii)] String, ["a", "é"];
        alphanumeric: #[garde(alphanumeric)] String, ["a1", "a-"];
        email: #[garde(email)] String, ["bob@a.example", "bob"];
        url: #[garde(url)] String, ["https://a.example/?ids[]=1", "a.example"];
        ip: #[garde(ip)] String, ["::1", "1.2.3"];
        ipv4: #[garde(ipv4)] String, ["1.2.3.4", "::1"];
        ipv6: #[garde(ipv6)] String, ["::1", "1.2.3.4"];
        credit_card: #[garde(credit_card)] String, ["4539571147647251", "4539571147647252"];
        phone_number: #[garde(phone_number)] String, ["+14152370800", "12"];
        contains: #[garde(contains("a"))] String, ["ba", "b"];
        prefix: #[garde(prefix("a"))] String, ["ab", "ba"];
        suffix: #[garde(suffix("a"))] String, ["ba", "ab"];
        pattern: #[garde(pattern("^a"))] String, ["ab", "ba"];
        custom: #[garde(custom(positive))] i64, [500, -500];
        conditional: #[garde(if(cond = true, ascii))] String, ["a", "é"];
    }
}
