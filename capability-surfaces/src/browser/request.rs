//! Reads the JSON that a page sends.

use axum::body::{Body, Bytes};
use axum::http::StatusCode;
use axum::http::header::{CONTENT_ENCODING, CONTENT_TYPE};
use axum::http::request::Parts;

use super::Refusal;
use crate::body::BodyReader;

/// The body of a request that says it is JSON.
///
/// The type is required even of an empty body. No form can send it, and no script on another origin can
/// without the server's consent, so it also protects a browser that sends no `Origin`.
pub(crate) async fn read_json(
    reader: &BodyReader,
    request: &Parts,
    body: Body,
) -> Result<Bytes, Refusal> {
    let unsupported =
        |message| Refusal::malformed(message).with_status(StatusCode::UNSUPPORTED_MEDIA_TYPE);
    let declared = request.headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
    let essence = declared.and_then(|declared| declared.split(';').next()).unwrap_or_default();
    if !essence.trim().eq_ignore_ascii_case("application/json") {
        return Err(unsupported("Send `Content-Type: application/json`."));
    }
    if request.headers.contains_key(CONTENT_ENCODING) {
        return Err(unsupported("Send the body without a `Content-Encoding`."));
    }
    Ok(reader.read(body).await?)
}

pub(crate) fn utf8(body: &[u8]) -> Result<&str, Refusal> {
    str::from_utf8(body)
        .map_err(|error| Refusal::malformed(format!("The body is not UTF-8: {error}.")))
}
