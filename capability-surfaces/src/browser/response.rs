//! Turns replies and refusals into responses.

use axum::body::Body;
use axum::http::header::{
    CACHE_CONTROL, CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE, X_CONTENT_TYPE_OPTIONS,
};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use capability_runtime::call::{Failure, Retry};
use capability_runtime::{CallError, CallId, Code, Reply, Stage};
use serde_json::json;

use crate::body::BodyError;

/// A JSON response that nothing may keep.
pub(crate) fn json(status: StatusCode, text: String) -> Response {
    let headers = [
        (CONTENT_TYPE, "application/json"),
        (CACHE_CONTROL, "no-store"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    let headers = headers.map(|(name, value)| (name, HeaderValue::from_static(value)));
    (status, headers, Body::from(text)).into_response()
}

/// The output itself, or the object that every surface sends.
pub(crate) fn reply(reply: Reply) -> Response {
    match reply {
        Ok(success) => {
            let mut response = json(StatusCode::OK, success.json);
            describe_call(&mut response, Some(success.call_id), success.replayed);
            if success.edited {
                response
                    .headers_mut()
                    .insert("capability-edited", HeaderValue::from_static("true"));
            }
            response
        }
        Err(CallError::Failed(failure)) => Refusal::from(*failure).into_response(),
        Err(waiting) => json(StatusCode::ACCEPTED, waiting.to_json()),
    }
}

fn describe_call(response: &mut Response, id: Option<CallId>, replayed: bool) {
    let headers = response.headers_mut();
    if let Some(Ok(id)) = id.map(|id| HeaderValue::try_from(id.to_string())) {
        headers.insert("capability-call-id", id);
    }
    if replayed {
        headers.insert("capability-replayed", HeaderValue::from_static("true"));
    }
}

/// An error response. Its body has the same shape whether the call path or the route refused.
#[derive(Debug)]
pub(crate) struct Refusal {
    pub(crate) status: StatusCode,
    reason: Reason,
}

#[derive(Debug)]
enum Reason {
    Failure(Box<Failure>),
    /// Who is asking is settled before the call path, which therefore has no codes for it.
    Access {
        code: &'static str,
        message: String,
    },
}

impl Refusal {
    pub(crate) fn signed_out() -> Self {
        let reason = Reason::Access { code: "UNAUTHENTICATED", message: "Sign in first.".into() };
        Self { status: StatusCode::UNAUTHORIZED, reason }
    }

    pub(crate) fn forbidden(message: impl Into<String>) -> Self {
        let reason = Reason::Access { code: "FORBIDDEN", message: message.into() };
        Self { status: StatusCode::FORBIDDEN, reason }
    }

    pub(crate) fn malformed(message: impl Into<String>) -> Self {
        Failure::new(Code::InputInvalid, Stage::Parse, message).into()
    }

    pub(crate) fn unavailable(message: &str) -> Self {
        Failure::new(Code::Unavailable, Stage::Resolve, message).into()
    }

    pub(crate) fn with_status(self, status: StatusCode) -> Self {
        Self { status, ..self }
    }
}

impl From<Failure> for Refusal {
    fn from(failure: Failure) -> Self {
        let status = match failure.code {
            Code::NotFound => StatusCode::NOT_FOUND,
            Code::RateLimited => StatusCode::TOO_MANY_REQUESTS,
            Code::InputTooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Code::InputInvalid if failure.stage == Stage::Parse => StatusCode::BAD_REQUEST,
            Code::InputInvalid | Code::IdempotencyConflict => StatusCode::UNPROCESSABLE_ENTITY,
            Code::PolicyDenied | Code::BudgetExceeded | Code::ApprovalRejected => {
                StatusCode::FORBIDDEN
            }
            Code::DomainError | Code::ApprovalInvalid | Code::Stale => StatusCode::CONFLICT,
            Code::Timeout => StatusCode::GATEWAY_TIMEOUT,
            Code::Unavailable | Code::Cancelled => StatusCode::SERVICE_UNAVAILABLE,
            // `OUTCOME_UNKNOWN` is here and not with the timeouts, since proxies and clients retry a 503 or 504.
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self { status, reason: Reason::Failure(Box::new(failure)) }
    }
}

impl From<BodyError> for Refusal {
    fn from(error: BodyError) -> Self {
        let (code, stage) = match error {
            BodyError::TooLarge => (Code::InputTooLarge, Stage::Limit),
            BodyError::TooSlow => (Code::Timeout, Stage::Limit),
            BodyError::CutShort => (Code::InputInvalid, Stage::Parse),
            BodyError::Busy => (Code::Unavailable, Stage::Limit),
        };
        Self::from(Failure::new(code, stage, error.to_string())).with_status(error.status())
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let Self { status, reason } = self;
        match reason {
            Reason::Failure(failure) => {
                let (call_id, replayed) = (failure.call_id, failure.replayed);
                let wait = failure.retry_after_ms.map_or(1, |wait| wait.div_ceil(1000));
                let mut response = json(status, CallError::Failed(failure).to_json());
                describe_call(&mut response, call_id, replayed);
                if matches!(status, StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE)
                {
                    response.headers_mut().insert(RETRY_AFTER, wait.into());
                }
                response
            }
            Reason::Access { code, message } => {
                let body = json!({
                    "status": "error", "code": code, "stage": Stage::Resolve, "message": message,
                    "retry": Retry::Never,
                });
                let mut response = json(status, body.to_string());
                if status == StatusCode::UNAUTHORIZED {
                    // HTTP requires a challenge. A browser shows no dialog for this one.
                    response
                        .headers_mut()
                        .insert(WWW_AUTHENTICATE, HeaderValue::from_static("Session"));
                }
                response
            }
        }
    }
}
