//! `validator` and `garde` rules run with no set-up, and their messages reach the caller with paths.

use std::collections::{BTreeMap, HashMap};

use capability_runtime::Code;
use capability_runtime::prelude::*;
use serde_json::json;
use validator::{Validate, ValidationError};

use crate::app::failure;
use crate::bounds::refused;

fn positive(cents: i64) -> Result<(), ValidationError> {
    let error = ValidationError::new("positive").with_message("must be positive".into());
    (cents > 0).then_some(()).ok_or(error)
}

mod of_validator {
    use super::*;

    #[derive(Debug, Serialize, Deserialize, JsonSchema, Validate)]
    #[serde(rename_all = "camelCase")]
    struct Line {
        #[validate(custom(function = positive))]
        unit_cents: i64,
        #[serde(rename = "qty")]
        #[validate(range(min = 1, message = "order at least one"))]
        quantity: Option<u8>,
        #[validate(range(exclusive_max = 10))]
        percent_off: Option<u8>,
    }

    #[derive(Debug, Deserialize, JsonSchema, Validate)]
    #[validate(schema(function = has_lines))]
    struct Order {
        #[validate(nested)]
        lines: Vec<Line>,
        #[validate(skip)]
        draft: Option<Line>,
        #[validate(length(max = 3))]
        note: Option<String>,
        #[schemars(extend("x-secret" = true))]
        #[validate(custom(function = quoting), must_match(other = "again"))]
        #[serde(default)]
        password: String,
        #[schemars(extend("x-secret" = true))]
        #[serde(default)]
        again: String,
    }

    fn has_lines(order: &Order) -> Result<(), ValidationError> {
        (!order.lines.is_empty()).then_some(()).ok_or(ValidationError::new("has_lines"))
    }

    fn quoting(password: &str) -> Result<(), ValidationError> {
        let error =
            ValidationError::new("short").with_message(format!("{password:?} is short").into());
        (!(1..8).contains(&password.len())).then_some(()).ok_or(error)
    }
    taking!(Order);

    /// Places an order.
    #[capability(side_effect = "destructive", risk = "high", expose(mcp, direct))]
    fn place(line: Line) {
        let _ = line;
    }

    #[test]
    fn each_message_comes_once_at_its_path_in_json() {
        let lines = json!([{"unitCents": 1}, {"unitCents": -500, "percentOff": 10}]);
        assert_eq!(
            app!(self).unwrap().refused(json!({ "lines": lines })),
            [
                "/lines/1/percentOff: the value breaks the rule `range` (exclusive_max = 10)",
                "/lines/1/unitCents: must be positive"
            ]
        );
    }

    #[test]
    fn a_rule_of_the_whole_struct_runs() {
        let issues = app!(self).unwrap().refused(json!({"lines": []}));
        assert_eq!(issues, [": the value breaks the rule `has_lines`"]);
    }

    #[test]
    fn a_bounds_own_message_goes_with_the_schemas_and_a_stock_one_does_not() {
        assert_eq!(
            app!(self)
                .unwrap()
                .refused(json!({"lines": [{"unitCents": 1, "qty": 0}], "note": "long"})),
            [
                "/lines/0/qty: order at least one",
                "/lines/0/qty: 0 is less than the minimum, 1",
                "/note: \"long\" is longer than the maximum length, 3"
            ]
        );
    }

    #[test]
    fn a_skipped_field_is_left_alone() {
        app!(self).unwrap().ran(json!({"lines": [{"unitCents": 1}], "draft": {"unitCents": 0}}));
    }

    #[test]
    fn no_message_shows_a_secret() {
        let sent = json!({"lines": [{"unitCents": 1}], "password": "hu\"nter", "again": "hunter3"});
        assert_eq!(
            app!(self).unwrap().refused(sent),
            [
                "/password: the value breaks a rule, whose message would show a secret",
                "/password: the value breaks the rule `must_match`"
            ]
        );
    }

    #[test]
    fn many_broken_rules_get_ten_issues() {
        let lines = vec![json!({"unitCents": 0}); 5000];
        assert_eq!(app!(self).unwrap().refused(json!({ "lines": lines })).len(), 10);
    }

    #[test]
    fn no_one_is_asked_about_a_call_that_breaks_a_rule_and_no_edit_or_typed_call_can_break_one() {
        let (app, ada) = (app!(self).unwrap(), Actor::user("ada"));
        assert_eq!(failure(app.call("place", r#"{"unitCents":-500}"#)).code, Code::InputInvalid);

        let waiting = app.call("place", r#"{"unitCents":500}"#).unwrap_err();
        let (approvals, id) = (app.runtime.approvals(), &waiting.waiting().unwrap().approval_id);
        let edit = app.tokio.block_on(approvals.edit(id, &ada, r#"{"unitCents":-500}"#));
        assert!(format!("{:?}", edit.unwrap_err()).contains("must be positive"));

        let direct = app.runtime.direct(ada);
        let typed = app.tokio.block_on(direct.call::<place>(Line {
            unit_cents: 0,
            quantity: None,
            percent_off: None,
        }));
        assert_eq!(typed.unwrap_err().code(), Some(Code::InputInvalid));
    }
}

mod of_garde {
    use super::*;

    #[derive(Debug, Deserialize, JsonSchema, garde::Validate)]
    #[serde(rename_all = "snake_case")]
    enum Contact {
        Phone {
            #[garde(prefix("+"))]
            number: String,
        },
    }

    #[derive(Debug, Deserialize, JsonSchema, garde::Validate)]
    #[garde(allow_unvalidated)]
    struct Customer {
        #[garde(dive)]
        contacts: Vec<Contact>,
        #[garde(inner(length(min = 2)))]
        tags: Option<Vec<String>>,
        #[garde(matches(name))]
        again: Option<String>,
        name: Option<String>,
    }
    taking!(Customer);

    #[test]
    fn a_message_comes_once_at_its_path_through_a_variant() {
        let sent = json!({"contacts": [{"phone": {"number": "1"}}], "again": "a"});
        assert_eq!(
            app!(self).unwrap().refused(sent),
            [
                "/again: does not match name field",
                "/contacts/0/phone/number: value does not begin with \"+\""
            ]
        );
    }

    #[test]
    fn inner_opens_an_option_as_garde_does() {
        let app = app!(self).unwrap();
        app.ran(json!({"contacts": [], "tags": ["a", "b"]}));
        assert_eq!(
            app.refused(json!({"contacts": [], "tags": ["ab"]})),
            ["/tags: length is lower than 2"]
        );
    }
}

mod without_the_preludes_derive {
    use super::*;

    #[derive(Debug, Serialize, Deserialize, schemars::JsonSchema, Validate)]
    #[serde(rename_all = "camelCase")]
    struct Refund {
        #[validate(custom(function = positive))]
        amount_cents: i64,
    }

    #[derive(Debug, Deserialize, schemars::JsonSchema, garde::Validate)]
    struct Name(#[garde(ascii)] String);

    #[derive(Debug, Deserialize, JsonSchema)]
    struct Batch {
        refunds: BTreeMap<String, Refund>,
    }
    taking!(Refund);
    giving!(Vec<Refund>);

    #[derive(Debug, Deserialize, JsonSchema)]
    struct Flattened {
        #[serde(flatten)]
        refund: Refund,
    }

    /// Takes one whose rules leave no trace in any schema.
    #[capability(side_effect = "none", risk = "low", expose(mcp))]
    fn flattened(input: Flattened) {
        let _ = input;
    }

    /// Takes several.
    #[capability(side_effect = "none", risk = "low", expose(mcp))]
    fn several(
        one: Option<Refund>,
        many: Option<HashMap<u8, Refund>>,
        name: Option<Name>,
        batch: Option<Batch>,
    ) {
        let _ = (one, many, name, batch);
    }

    #[test]
    fn the_rules_of_a_parameter_a_result_and_a_field_still_run() {
        let (app, bad) = (app!(self).unwrap(), json!({"amountCents": -500}));
        assert_eq!(app.refused(&bad), ["/amountCents: must be positive"]);
        assert_eq!(failure(app.give(&json!([bad]))).code, Code::OutputInvalid);
        assert_eq!(failure(app.call("flattened", &bad)).issues[0].path, "/amountCents");
        for (sent, path) in [
            (json!({"one": bad}), "/one/amountCents"),
            (json!({"many": {"7": bad}}), "/many/7/amountCents"),
            (json!({"name": "é"}), "/name"),
            (json!({"batch": {"refunds": {"a": bad}}}), "/batch/refunds/a/amountCents"),
        ] {
            assert_eq!(failure(app.call("several", sent)).issues[0].path, path);
        }
    }
}

mod where_no_value_leads {
    use super::*;

    #[derive(Clone, Debug, Serialize, Deserialize, JsonSchema, Validate)]
    struct Raw {
        #[validate(custom(function = positive))]
        cents: i64,
    }

    #[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
    #[serde(from = "Raw", into = "Raw")]
    struct Converted(i64);

    impl From<Raw> for Converted {
        fn from(raw: Raw) -> Self {
            Self(raw.cents)
        }
    }

    impl From<Converted> for Raw {
        fn from(Converted(cents): Converted) -> Self {
            Self { cents }
        }
    }

    #[derive(Debug, Serialize, Deserialize, JsonSchema)]
    struct Keyed<K: Ord, V> {
        map: BTreeMap<K, V>,
    }

    #[derive(Debug, Serialize, Deserialize, schemars::JsonSchema)]
    struct Plain {
        raw: Raw,
    }

    #[derive(Debug, Serialize, Deserialize, JsonSchema)]
    struct Flat {
        #[serde(flatten)]
        plain: Plain,
    }

    #[derive(Debug, Serialize, Deserialize, JsonSchema)]
    struct All {
        flat: Option<Flat>,
        converted: Option<Converted>,
        keyed: Option<Keyed<String, Raw>>,
        pairs: Option<Vec<(Raw, rust_decimal::Decimal)>>,
        plain: Option<Plain>,
        locked: Option<std::sync::Mutex<Raw>>,
        direct: Option<Raw>,
    }
    taking!(All);
    giving!(All);

    #[test]
    fn the_rules_run_on_the_json_both_ways() {
        let shapes = |raw: serde_json::Value| {
            [
                (json!({"converted": raw}), "/converted"),
                (json!({"keyed": {"map": {"a": raw}}}), "/keyed/map/a"),
                (json!({"pairs": [[raw, "1"]]}), "/pairs/0/0"),
                (json!({"plain": {"raw": raw}}), "/plain/raw"),
                (json!({"flat": {"raw": raw}}), "/flat/raw"),
                (json!({"locked": raw}), "/locked"),
                (json!({"direct": raw}), "/direct"),
            ]
        };
        let app = app!(self).unwrap();
        for ((good, _), (bad, path)) in
            shapes(json!({"cents": 1})).into_iter().zip(shapes(json!({"cents": 0})))
        {
            app.ran(&good);
            app.give(&good).unwrap();
            assert_eq!(app.refused(&bad), [format!("{path}/cents: must be positive")]);
            assert_eq!(failure(app.give(&bad)).code, Code::OutputInvalid, "{bad}");
        }
        let (input, output) = (app.contract("take").input(), app.contract("give").output());
        for schema in
            [input.json(), input.stable(), output.json(), output.stable(), output.for_model()]
        {
            assert!(!schema.to_string().contains("x-"), "{schema}");
        }
    }
}

mod with_secrets {
    use super::*;

    fn differs(password: &Secret<String>) -> impl FnOnce(&str, &()) -> garde::Result {
        let password = password.expose().clone();
        move |user, ()| {
            (user != password).then_some(()).ok_or(garde::Error::new(format!("is {password}")))
        }
    }

    #[derive(Debug, Serialize, Deserialize, JsonSchema, garde::Validate, Validate)]
    #[garde(allow_unvalidated)]
    struct Login {
        #[garde(custom(differs(&self.password)))]
        user: String,
        password: Secret<String>,
        #[validate(custom(function = positive))]
        tries: i64,
    }

    #[derive(Debug, Serialize, Deserialize, JsonSchema, garde::Validate)]
    struct Session {
        #[garde(dive)]
        login: Login,
    }
    taking!(Session);
    giving!(Session);

    #[test]
    fn a_message_about_another_field_shows_none_to_the_caller_or_the_log() {
        let (app, sent) = (
            app!(self).unwrap(),
            json!({"login": {"user": "hunter2", "password": "hunter2", "tries": 1}}),
        );
        assert_eq!(
            app.refused(&sent),
            ["/login/user: the value breaks a rule, whose message would show a secret"]
        );
        let (_, log) = crate::app::logged(|| failure(app.give(&sent)));
        assert!(log.contains("at `/login/user`") && !log.contains("hunter2"), "{log}");
    }

    #[test]
    fn one_librarys_dive_does_not_stand_for_the_others_rules() {
        let sent = json!({"login": {"user": "ada", "password": "hunter2", "tries": 0}});
        assert_eq!(app!(self).unwrap().refused(sent), ["/login/tries: must be positive"]);
    }
}

mod with_a_context {
    use super::*;

    struct Limits(i64);

    fn within(cents: &i64, limits: &Limits) -> garde::Result {
        (*cents <= limits.0).then_some(()).ok_or(garde::Error::new("too much"))
    }

    #[derive(Debug, Deserialize, JsonSchema, garde::Validate)]
    #[garde(context(Limits))]
    struct Input {
        #[garde(custom(within))]
        cents: i64,
    }

    mod and_a_function_to_run_it {
        use super::*;

        fn check(input: &Input) -> Result<()> {
            garde::Validate::validate_with(input, &Limits(5))
                .map_err(|it| Error::domain(it.to_string()))
        }

        /// Takes an amount.
        #[capability(side_effect = "none", risk = "low", expose(mcp), validate = check)]
        fn take(input: Input) {
            let _ = input;
        }

        #[test]
        fn is_left_to_that_function() {
            assert_eq!(
                failure(app!(self).unwrap().call("take", r#"{"cents":6}"#)).code,
                Code::DomainError
            );
        }
    }

    refused! {
        and_no_such_function ["Input.cents` need a context", "`validate` function"] {}
    }
}

refused! {
    a_rule_with_no_validate ["`custom` on", "Input.cents` would never run", "derive `Validate`"] {
        #[derive(Debug, Deserialize, JsonSchema)]
        struct Input { #[validate(custom(function = positive))] cents: i64 }
    }
    a_generic_type_that_nothing_leads_to ["at `/line`", "Line` would never run"] {
        #[derive(Debug, Deserialize, JsonSchema, Validate)]
        struct Line<T> { #[validate(custom(function = positive))] cents: i64, note: T }
        #[derive(Debug, Deserialize, schemars::JsonSchema)]
        struct Input { line: Line<u8> }
    }
    a_rule_on_a_key ["Sku` would never run", "a map's key"] {
        #[derive(Debug, Deserialize, JsonSchema, garde::Validate, PartialEq, Eq, PartialOrd, Ord)]
        struct Sku(#[garde(ascii)] String);
        #[derive(Debug, Deserialize, JsonSchema)]
        struct Input { stock: BTreeMap<Sku, u8> }
    }
}
