//! What a type writes is delivered, unless it is not what the handler returned.

use capability_runtime::Code;
use capability_runtime::prelude::*;
use rust_decimal::Decimal;
use serde_json::json;

use crate::app::{assert_says, failure, logged};

fn seconds<S: serde::Serializer>(
    at: &chrono::DateTime<chrono::Utc>,
    to: S,
) -> Result<S::Ok, S::Error> {
    to.serialize_i64(at.timestamp())
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(tag = "object")]
struct Ticket {
    id: u8,
    #[serde(serialize_with = "rust_decimal::serde::float::serialize")]
    #[schemars(range(max = 10))]
    price: Decimal,
    #[serde(serialize_with = "seconds")]
    at: chrono::DateTime<chrono::Utc>,
    #[serde(serialize_with = "Option::serialize")]
    pin: Option<Secret<u16>>,
    /// Who opened it.
    #[schemars(email)]
    by: String,
}
giving!(Ticket);

#[derive(Serialize, schemars::JsonSchema)]
#[serde(tag = "object")]
struct Unknown {
    id: u8,
}

/// Returns a struct whose tag schemars' own derive does not describe.
#[capability(side_effect = "none", risk = "low", expose(mcp))]
async fn unknown() -> Unknown {
    Unknown { id: 1 }
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Ratios {
    mean: Option<f64>,
    all: Vec<Option<f32>>,
}

/// Divides.
#[capability(side_effect = "none", risk = "low", expose(mcp, direct))]
async fn divide(mean: Option<f64>, each: f32) -> Ratios {
    Ratios { mean: mean.map(f64::recip), all: vec![None, Some(each.ln() / each.ln().abs())] }
}

fn ticket(price: &str) -> serde_json::Value {
    json!({"id": 1, "price": price, "at": "1970-01-01T00:01:00Z", "pin": 7, "by": "the front desk"})
}

#[test]
fn a_tag_a_custom_writer_and_a_loose_format_are_all_delivered() {
    let result = app!(self).unwrap().give(&ticket("1.5")).unwrap();
    assert_eq!(
        result.json,
        r#"{"object":"Ticket","id":1,"price":1.5,"at":60,"by":"the front desk"}"#
    );
}

#[test]
fn a_bound_still_holds_under_a_custom_writer() {
    assert_eq!(failure(app!(self).unwrap().give(&ticket("11"))).code, Code::OutputInvalid);
}

#[test]
fn a_client_is_told_the_format_in_words_so_that_it_does_not_assert_it() {
    let app = app!(self).unwrap();
    let output = app.contract("give").output();
    let described = json!({"type": "string", "description": "Who opened it.\n\nFormat: email."});
    assert_eq!(output.for_model()["properties"]["by"], described);
    assert_eq!(output.json()["properties"]["by"]["format"], "email");
}

#[test]
fn where_the_schema_is_wrong_the_log_names_the_field_and_the_fix() {
    let app = app!(self).unwrap();
    let (reply, log) = logged(|| app.call("unknown", "{}"));
    assert_eq!(failure(reply).code, Code::OutputInvalid);
    assert_says(&log, &["at `/object`", "derive `JsonSchema` from `capability_runtime::prelude`"]);
}

#[test]
fn a_float_that_is_not_finite_is_withheld_and_never_null() {
    let app = app!(self).unwrap();
    assert_eq!(
        app.call("divide", r#"{"each":2}"#).unwrap().json,
        r#"{"mean":null,"all":[null,1.0]}"#
    );
    for (sent, says) in [
        (r#"{"mean":0,"each":2}"#, "`mean`, JSON has no number for inf"),
        (r#"{"each":0}"#, "`all`"),
    ] {
        let (reply, log) = logged(|| app.call("divide", sent));
        let failure = failure(reply);
        assert!(failure.code == Code::OutputInvalid && failure.executed);
        assert_says(&log, &[says]);
    }
}

#[test]
fn a_typed_call_does_not_turn_such_a_float_into_none() {
    let app = app!(self).unwrap();
    let direct = app.runtime.direct(Actor::user("ada"));
    let refusal = app.tokio.block_on(direct.call::<divide>((Some(f64::NAN), 1.0))).err().unwrap();
    assert_eq!(refusal.code(), Some(Code::InputInvalid));
}
