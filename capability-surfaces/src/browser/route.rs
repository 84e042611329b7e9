//! What JSON routes have in common.

use axum::extract::FromRequestParts as _;
use axum::extract::path::RawPathParams;
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::Response;
use capability_runtime::approval::ApprovalError;
use capability_runtime::call::Failure;
use capability_runtime::{Code, Stage};
use serde::Serialize;

use super::{Refusal, json};

/// The `{id}` of the route. It is the last parameter, since the application may nest the routes under its own.
/// One that is not UTF-8 names nothing, and is answered like any other unknown id.
pub(crate) async fn id_in_path(request: &mut Parts) -> String {
    let parameters = RawPathParams::from_request_parts(request, &()).await.ok();
    let last = parameters.as_ref().and_then(|parameters| parameters.iter().last());
    last.map(|(_, id)| id.to_owned()).unwrap_or_default()
}

pub(crate) fn ok(body: &impl Serialize) -> Result<Response, Refusal> {
    let text = serde_json::to_string(body).map_err(|error| {
        capability_runtime::log::error(format_args!("a response does not serialize: {error}"));
        Failure::new(Code::Internal, Stage::Result, "The answer could not be written.")
    })?;
    Ok(json(StatusCode::OK, text))
}

/// axum adds the `Allow` header.
pub(crate) async fn wrong_method() -> Refusal {
    Refusal::malformed("This route does not take that method.")
        .with_status(StatusCode::METHOD_NOT_ALLOWED)
}

impl From<ApprovalError> for Refusal {
    fn from(error: ApprovalError) -> Self {
        let failure = |code, message: &str| Failure::new(code, Stage::Approval, message).into();
        match error {
            ApprovalError::NotFound => failure(Code::NotFound, "There is no such approval."),
            ApprovalError::NotAllowed(_) => {
                Refusal::forbidden(format!("You may not decide this: {error}."))
            }
            ApprovalError::Closed(status) => {
                failure(Code::ApprovalInvalid, &format!("The approval is already {status}."))
            }
            ApprovalError::EditRefused(failure) => (*failure).into(),
            private => {
                capability_runtime::log::error(format_args!(
                    "approvals are unavailable: {private}"
                ));
                failure(Code::Unavailable, "Approvals are unavailable. Try again later.")
            }
        }
    }
}
