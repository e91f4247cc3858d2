//! An error as an HTTP reply.

use axum::Json;
use axum::http::StatusCode;
use axum::http::header::{RETRY_AFTER, WWW_AUTHENTICATE};
use axum::response::{IntoResponse, Response};
use serde_json::json;
use toolwright_model::{Error, ErrorCode};
use toolwright_runtime::Caller;

pub(crate) struct Refusal {
    status: StatusCode,
    error: Error,
}

impl Refusal {
    /// With only as much of the error as the caller may see.
    pub(super) fn to(caller: &Caller, error: Error) -> Self {
        Self { status: status_of(&error), error: caller.shown(error) }
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self { status: status_of(&error), error }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let challenge = (self.status == StatusCode::UNAUTHORIZED).then_some([(WWW_AUTHENTICATE, "Bearer")]);
        let pause = self.error.details.retry_after_ms.map(|millis| [(RETRY_AFTER, millis.div_ceil(1_000))]);
        (self.status, challenge, pause, Json(json!({"error": self.error}))).into_response()
    }
}

pub(crate) fn status_of(error: &Error) -> StatusCode {
    match error.code {
        // A script's refusal or a workflow's failure may have any code, but it does not get to speak for the server.
        _ if error.report.deliberate || error.report.step.is_some() => StatusCode::UNPROCESSABLE_ENTITY,
        ErrorCode::InvalidRequest => StatusCode::BAD_REQUEST,
        ErrorCode::Unauthorized => StatusCode::UNAUTHORIZED,
        ErrorCode::Forbidden => StatusCode::FORBIDDEN,
        ErrorCode::NotFound => StatusCode::NOT_FOUND,
        ErrorCode::Conflict => StatusCode::CONFLICT,
        ErrorCode::PayloadTooLarge => StatusCode::PAYLOAD_TOO_LARGE,
        ErrorCode::Busy | ErrorCode::QuotaExceeded => StatusCode::TOO_MANY_REQUESTS,
        ErrorCode::Internal => StatusCode::INTERNAL_SERVER_ERROR,
        ErrorCode::Halted | ErrorCode::Unavailable | ErrorCode::StorageError => StatusCode::SERVICE_UNAVAILABLE,
        _ => StatusCode::UNPROCESSABLE_ENTITY,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_in_trouble_says_so_in_its_status() {
        let codes = [ErrorCode::Busy, ErrorCode::Internal, ErrorCode::Unavailable, ErrorCode::StorageError];
        assert_eq!(codes.map(|code| status_of(&Error::new(code, "")).as_u16()), [429, 500, 503, 503]);
    }
}
