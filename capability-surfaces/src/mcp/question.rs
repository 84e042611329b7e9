//! What a user is asked through elicitation, and what they say.

use std::fmt::Write as _;

use capability_runtime::approval::Approval;
use capability_runtime::call::Waiting;
use rmcp::model::{
    ClientCapabilities, ElicitRequest, ElicitRequestParams, ElicitResult, ElicitationAction,
    ElicitationSchema,
};

/// The question's key in `inputRequests` and `inputResponses`.
pub(super) const KEY: &str = "approval";
/// The form's one field. A form with none could be accepted by a client without showing it.
const FIELD: &str = "confirm";
/// A longer text cannot be read in a dialog, and cutting it would hide part of what runs.
const MAX_FORM_BYTES: usize = 16 * 1024;

#[derive(Clone, Copy)]
pub(super) enum Mode {
    Form,
    Url,
}

/// The kinds of elicitation that a client offers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Modes {
    pub(super) form: bool,
    pub(super) url: bool,
}

impl Modes {
    pub(super) fn of(capabilities: &ClientCapabilities) -> Self {
        capabilities.elicitation.as_ref().map_or_else(Self::default, |offered| Self {
            // Naming no mode is how revision 2025-06-18 offers forms.
            form: offered.form.is_some() || offered.url.is_none(),
            url: offered.url.is_some(),
        })
    }
}

/// What the client reports of its user.
#[derive(Clone, Copy)]
pub(super) enum Said {
    Accepted {
        confirmed: Option<bool>,
    },
    Declined,
    Nothing,
    /// Nothing, before the approval was decided elsewhere or expired.
    TooLate,
}

impl Said {
    pub(super) fn of(result: &ElicitResult) -> Self {
        match result.action {
            ElicitationAction::Accept => Self::Accepted {
                confirmed: result.content.as_ref().and_then(|form| form[FIELD].as_bool()),
            },
            ElicitationAction::Decline => Self::Declined,
            _ => Self::Nothing,
        }
    }
}

/// Shows what would run, and asks for a yes or a no.
pub(super) fn form(approval: &Approval) -> Option<ElicitRequest> {
    let proposal = approval.proposal();
    let mut message = one_line(&proposal.summary);
    if let Some(preview) = &proposal.preview {
        message.push('\n');
        preview.text.lines().for_each(|line| _ = write!(message, "\n{}", one_line(line)));
    }
    for reason in &approval.reasons {
        let _ = write!(message, "\n\nWhy you are asked: {}", one_line(reason));
    }
    let _ = write!(message, "\n\nRuns {} with {}", approval.capability, one_line(&proposal.shown));
    if message.len() > MAX_FORM_BYTES {
        return None;
    }
    let requested_schema = ElicitationSchema::builder()
        .required_bool_with(FIELD, |field| field.title("Allow this once"))
        .build()
        .ok()?;
    Some(ElicitRequest::new(ElicitRequestParams::FormElicitationParams {
        meta: None,
        message,
        requested_schema,
    }))
}

/// Sends the user to the application's own approval page, if it has one.
pub(super) fn link(waiting: &Waiting) -> Option<ElicitRequest> {
    Some(ElicitRequest::new(ElicitRequestParams::UrlElicitationParams {
        meta: None,
        message: format!("This needs your approval: {}", one_line(&waiting.summary)),
        url: waiting.url.clone()?,
        elicitation_id: waiting.approval_id.to_string(),
    }))
}

/// All of `text`, with the characters spelt out that could forge a line, or reorder or hide part of one.
pub(super) fn one_line(text: &str) -> String {
    capability_runtime::text::one_line(text, usize::MAX)
}
