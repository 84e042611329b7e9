//! A decimal runs with the digits that were shown, and within its bounds however it is spelt.

use bigdecimal::BigDecimal;
use capability_runtime::prelude::*;
use capability_tests::fuzz::holds;
use proptest::prelude::*;
use rust_decimal::Decimal;
use serde_json::json;

#[derive(Debug, Deserialize, schemars::JsonSchema)]
struct Amounts {
    #[schemars(range(min = 1, max = 100))]
    bounded: Option<Decimal>,
    #[schemars(extend("multipleOf" = 0.05, "exclusiveMinimum" = -1))]
    stepped: Option<Decimal>,
    #[schemars(regex(pattern = r"^\d+\.\d\d$"))]
    two_places: Option<Decimal>,
    #[serde(default, with = "rust_decimal::serde::str")]
    #[schemars(with = "Decimal")]
    only_text: Decimal,
}
taking!(Amounts);

/// Pays an amount.
#[capability(side_effect = "external", risk = "high", expose(mcp), summary = "Pay {amount}")]
fn pay(amount: Decimal) -> String {
    amount.to_string()
}

/// Says an amount.
#[capability(side_effect = "none", risk = "low", expose(mcp))]
fn say(amount: Option<Decimal>, big: Option<BigDecimal>) -> String {
    amount.map(|it| it.to_string()).or(big.map(|it| it.to_plain_string())).unwrap()
}

#[test]
fn a_range_holds_for_strings_as_for_numbers() {
    let app = app!(self).unwrap();
    for sent in ["5000", r#""5000""#, r#""5e3""#, r#""100.0000000000000000001""#, r#""00101""#] {
        let issues = app.refused(format!(r#"{{"bounded":{sent}}}"#));
        assert_eq!(issues, [format!("/bounded: {sent} is more than the maximum, 100")]);
    }
    for sent in ["100.0000000000000000001", r#""0.99""#, r#""-5""#, r#""1e999999999999""#] {
        app.refused(format!(r#"{{"bounded":{sent}}}"#));
    }
    for sent in ["1", "99.5", r#""100.00""#, r#""1e2""#, "null"] {
        app.ran(format!(r#"{{"bounded":{sent}}}"#));
    }
}

#[test]
fn steps_and_patterns_hold_for_both_spellings() {
    let app = app!(self).unwrap();
    for sent in [
        r#"{"stepped":"0.15"}"#,
        r#"{"stepped":"0"}"#,
        r#"{"stepped":"20"}"#,
        r#"{"two_places":1.50}"#,
    ] {
        app.ran(sent);
    }
    for sent in [
        r#"{"stepped":"0.16"}"#,
        r#"{"stepped":"0.051"}"#,
        r#"{"stepped":"-1"}"#,
        r#"{"two_places":1.234}"#,
    ] {
        app.refused(sent);
    }
}

#[test]
fn a_decimal_that_takes_only_strings_says_so() {
    let app = app!(self).unwrap();
    assert_eq!(app.input()["properties"]["only_text"]["type"], json!(["string"]));
    app.refused(r#"{"only_text":5}"#);
    app.ran(r#"{"only_text":"5"}"#);
}

#[test]
fn every_digit_that_an_approver_sees_runs() {
    let (app, sent) = (app!(self).unwrap(), r#"{"amount":1234567890.123456789}"#);
    let waiting = app.call("pay", sent).unwrap_err();
    let waiting = waiting.waiting().unwrap();
    assert_eq!(waiting.summary, "Pay 1234567890.123456789");
    app.tokio
        .block_on(app.runtime.approvals().approve(&waiting.approval_id, &Actor::user("ada")))
        .unwrap();
    assert_eq!(app.call("pay", sent).unwrap().json, r#""1234567890.123456789""#);
}

#[test]
fn digits_that_would_be_rounded_away_are_refused() {
    let app = app!(self).unwrap();
    for sent in
        [r#""0.12345678901234567890123456789012""#, "1e-30", r#""79228162514264337593543950336""#]
    {
        let failure = crate::app::failure(app.call("say", format!(r#"{{"amount":{sent}}}"#)));
        assert_eq!(
            failure.issues[0].message,
            format!("{sent} would be rounded; send at most 28 digits")
        );
    }
}

#[test]
fn a_decimal_runs_exactly_as_it_was_sent_or_not_at_all() {
    let app = app!(self).unwrap();
    let literal = r"-?(0|[1-9][0-9]{0,30})(\.[0-9]{1,32})?(e-?[0-9]{1,2})?";
    holds((literal, any::<bool>()), |(literal, is_quoted)| {
        let sent = if is_quoted { format!("{literal:?}") } else { literal.clone() };
        let exact: BigDecimal = literal.parse().unwrap();
        let ran = |name: &str| {
            let reply = app.call("say", format!(r#"{{"{name}":{sent}}}"#));
            reply.ok().map(|it| it.parse::<String>().unwrap().parse::<BigDecimal>().unwrap())
        };
        assert_eq!(ran("big"), Some(exact.clone()));
        let fits = literal.len() <= 28 && !literal.contains('e');
        assert!(ran("amount").map_or(!fits, |it| it == exact), "{sent} ran as {:?}", ran("amount"));
    });
}
