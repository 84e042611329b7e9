//! Every way to spell a result.

use std::any::TypeId;
use std::{fmt, io, thread};

use capability_runtime::call::Rich;
use capability_runtime::{Capability, Code, Content, Error, Result, capabilities, capability};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use crate::{call, contract, harness, output};

const SECRET: &str = "hunter2";

/// Serializable, so that a `Result` of it is too.
#[derive(Debug, Serialize, JsonSchema)]
struct Leaky(String);

impl fmt::Display for Leaky {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Leaky {}

type Outcome = std::result::Result<u8, Leaky>;

trait Service {
    type Answer;
}

impl Service for Leaky {
    type Answer = Result<u8, String>;
}

macro_rules! fallible {
    ($($name:ident -> $returned:ty = $value:expr, $error:expr;)+) => {
        $(
            /// Give seven, or fail.
            #[capability(side_effect = "none", risk = "low", expose(mcp))]
            async fn $name(fail: bool) -> $returned {
                if fail { Err($error) } else { Ok($value) }
            }
        )+
        const FALLIBLE: &[(&str, TypeId)] =
            &[$((stringify!($name), TypeId::of::<<$name as Capability>::Output>())),+];
    };
}

fallible! {
    own -> Result<u8> = 7, Error::private(SECRET);
    with_anyhow -> anyhow::Result<u8> = 7, anyhow::anyhow!(SECRET);
    with_io -> io::Result<u8> = 7, io::Error::other(SECRET);
    boxed -> Result<u8, Box<dyn std::error::Error + Send + Sync>> = 7, SECRET.into();
    text -> std::result::Result<u8, &'static str> = 7, SECRET;
    aliased -> Outcome = 7, Leaky(SECRET.into());
    projected -> <Leaky as Service>::Answer = 7, SECRET.into();
    rich -> Result<Rich<u8>, Leaky> = Rich::new(7), Leaky(SECRET.into());
}

#[tokio::test]
async fn a_result_gives_its_value_and_keeps_its_error_however_it_is_spelt() {
    let harness = harness(capabilities![self]);
    for &(id, output_type) in FALLIBLE {
        assert_eq!(output_type, TypeId::of::<u8>(), "{id}");
        assert_eq!(
            contract(&harness, id, |c| c.output().json()["type"].clone()),
            "integer",
            "{id}"
        );
        assert_eq!(output(&harness, id, json!({"fail": false})).await, 7, "{id}");

        let error = call(&harness, id, json!({"fail": true})).await.unwrap_err();
        assert_eq!(error.code(), Some(Code::Internal), "{id}");
        assert!(!error.to_json().contains(SECRET), "{id}");
    }
}

struct AlreadyPaid;

impl From<AlreadyPaid> for Error {
    fn from(_: AlreadyPaid) -> Self {
        Self::domain("Already paid.")
    }
}

/// Refuse.
#[capability(side_effect = "none", risk = "low", expose(mcp))]
fn refuse() -> Result<(), AlreadyPaid> {
    Err(AlreadyPaid)
}

#[tokio::test]
async fn an_applications_own_error_can_convert_into_one_that_the_caller_reads() {
    let error = call(&harness(capabilities![self]), "refuse", json!({})).await.unwrap_err();
    let failure = error.failure().unwrap();
    assert_eq!((failure.code, failure.message.as_str()), (Code::DomainError, "Already paid."));
}

/// Draw a chart.
#[capability(side_effect = "none", risk = "low", expose(mcp))]
fn chart() -> Rich<u8> {
    Rich::new(7).with(Content::image(b"png", "image/png"))
}

/// Draw a chart, if possible.
#[capability(side_effect = "none", risk = "low", expose(mcp))]
async fn try_chart() -> Result<Rich<u8>> {
    Ok(chart())
}

#[tokio::test]
async fn rich_content_travels_beside_the_output() {
    for id in ["chart", "try_chart"] {
        let success = call(&harness(capabilities![self]), id, json!({})).await.unwrap();
        assert_eq!(success.json, "7");
        assert_eq!(success.content, [Content::image(b"png", "image/png")]);
    }
}

/// Name the thread.
#[capability(side_effect = "none", risk = "low", expose(mcp))]
fn blocking() -> String {
    format!("{:?}", thread::current().id())
}

#[tokio::test]
async fn a_sync_function_runs_off_the_async_thread() {
    assert_ne!(output(&harness(capabilities![self]), "blocking", json!({})).await, blocking());
}

/// Its schema accepts any value.
#[derive(JsonSchema)]
#[schemars(with = "serde_json::Value")]
struct Unserializable;

impl Serialize for Unserializable {
    fn serialize<S: serde::Serializer>(&self, _: S) -> Result<S::Ok, S::Error> {
        Err(serde::ser::Error::custom(SECRET))
    }
}

/// Write, then give what cannot be sent.
#[capability(side_effect = "write", risk = "low", expose(mcp))]
async fn unsendable() -> Unserializable {
    Unserializable
}

#[tokio::test]
async fn an_output_that_fails_to_serialize_is_withheld_and_reported_as_executed() {
    let error = call(&harness(capabilities![self]), "unsendable", json!({})).await.unwrap_err();
    let failure = error.failure().unwrap();
    assert_eq!((failure.code, failure.executed), (Code::OutputInvalid, true));
    assert!(!error.to_json().contains(SECRET));
}
