//! One call as the stages that it passed, with the one that stopped it marked.

use askama::Template;
use askama::filters::HtmlSafe;
use capability_runtime::approval::{Approval, Status};
use capability_runtime::audit::{Event, PolicyRuling, Record};
use capability_runtime::trace::{Fault, Rehearsal, Trace};
use capability_runtime::{Code, Gate, Stage};

use super::json::Json;
use super::parts::{Pill, Remark, Remarks, Tone};
use super::wording::{count, moment, plain};

/// What is known of a call. Only the record is sure to be there.
#[derive(Clone, Copy)]
pub(super) struct Evidence<'a> {
    pub(super) record: &'a Record,
    pub(super) trace: Option<&'a Trace>,
    pub(super) approval: Option<&'a Approval>,
    /// Set when nothing really ran.
    pub(super) rehearsal: Option<&'a Rehearsal>,
}

impl<'a> From<&'a Rehearsal> for Evidence<'a> {
    fn from(rehearsal: &'a Rehearsal) -> Self {
        let Rehearsal { record, trace, .. } = rehearsal;
        Self { record, trace: Some(trace), approval: None, rehearsal: Some(rehearsal) }
    }
}

#[derive(Template)]
#[template(path = "timeline.html")]
pub(super) struct Timeline {
    steps: Vec<Step>,
}

impl HtmlSafe for Timeline {}

struct Step {
    stage: Stage,
    state: State,
    text: String,
    remarks: Remarks,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Passed,
    Stopped,
    Waiting,
    Skipped,
}

impl State {
    fn word(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Stopped => "stopped",
            Self::Waiting => "waiting",
            Self::Skipped => "skipped",
        }
    }
}

/// The answer to "what went wrong?", in a line.
#[derive(Template)]
#[template(path = "diagnosis.html")]
pub(super) struct Diagnosis {
    tone: Tone,
    headline: String,
    advice: &'static str,
}

impl HtmlSafe for Diagnosis {}

/// Proposed and validated arguments, side by side.
#[derive(Template)]
#[template(path = "arguments.html")]
pub(super) struct Arguments {
    proposed: Json,
    validated: Json,
}

impl HtmlSafe for Arguments {}

impl Evidence<'_> {
    pub(super) fn timeline(self) -> Timeline {
        Timeline { steps: Stage::ALL.iter().map(|&stage| self.step(stage)).collect() }
    }

    pub(super) fn arguments(self) -> Option<Arguments> {
        let Trace { proposed, validated, .. } = self.trace?;
        let validated = validated.as_ref().map_or_else(
            || Json::absent("The call stopped before its arguments had passed the schema."),
            Json::of,
        );
        Some(Arguments { proposed: Json::of(proposed), validated })
    }

    pub(super) fn diagnosis(self) -> Diagnosis {
        let Record { event, stage, .. } = *self.record;
        let say = |tone, headline: &str, advice| Diagnosis {
            tone,
            headline: headline.to_owned(),
            advice,
        };
        if let Some((fault, stage)) = Fault::of(self.record)
            .zip(stage)
            .filter(|_| matches!(event, Event::Refused | Event::Failed))
        {
            let (tone, advice) = match fault {
                Fault::Selection => (
                    Tone::Refused,
                    "The caller chose a tool that was not there for it. Look at what was on offer.",
                ),
                Fault::Arguments => {
                    (Tone::Refused, "The tool was there, and the arguments were wrong for it.")
                }
                Fault::Policy => {
                    (Tone::Refused, "A policy, a limit or a person did not let the call run.")
                }
                Fault::Implementation => (
                    Tone::Bad,
                    "The application, or something that it depends on, failed. The log has the cause, by call id.",
                ),
            };
            return say(tone, &format!("Stopped at {stage}: a fault of {fault}"), advice);
        }
        match (self.rehearsal.map(|it| (it.gate, it.is_own)), event) {
            (Some((Some(Gate::None), true)), _) => say(
                Tone::Good,
                "Admitted by policy",
                "It would run now. This was a dry run, so nothing did.",
            ),
            (Some((Some(Gate::None), false)), _) => say(
                Tone::Good,
                "Admitted by policy",
                "Domain rules are not run as someone else, and may still refuse it.",
            ),
            (Some((Some(gate), _)), _) => say(
                Tone::Waiting,
                &format!("It would wait at the {gate} gate"),
                "This was a dry run, so no one was asked.",
            ),
            (_, Event::Succeeded) => {
                say(Tone::Good, "Succeeded", "It ran, and its result met the contract.")
            }
            (_, Event::Waiting) => say(
                Tone::Waiting,
                "It asked a person",
                "This call did not run. An approved one runs as a new call, when it is repeated or resumed.",
            ),
            (_, Event::Replayed) => say(
                Tone::Quiet,
                "Answered from an earlier run",
                "It repeated a call that had already run, so it did not run again.",
            ),
            (_, Event::Started) => say(
                Tone::Waiting,
                "Started, with no outcome yet",
                "It is still running, or its process died.",
            ),
            (_, Event::Resolved) => say(
                Tone::Quiet,
                "Settled by an operator",
                "It started and never reported an outcome.",
            ),
            _ => say(Tone::Quiet, "Cancelled", "The caller stopped waiting."),
        }
    }

    fn state(self, stage: Stage) -> State {
        let Record { event, code, stage: stopped_at, .. } = *self.record;
        let upto = |last: Stage, state| match stage.cmp(&last) {
            std::cmp::Ordering::Less => State::Passed,
            std::cmp::Ordering::Equal => state,
            std::cmp::Ordering::Greater => State::Skipped,
        };
        // The store is asked about keys and approvals straight after `policy`, and its answer can end a call there.
        let ended_by_store = event == Event::Replayed
            || stopped_at == Some(Stage::Record)
            || matches!(code, Some(Code::ApprovalRejected | Code::ApprovalInvalid));
        match (self.rehearsal, event, stopped_at) {
            (_, Event::Replayed, _) => upto(Stage::Policy, State::Passed),
            (_, _, Some(last)) if ended_by_store && stage != last => {
                upto(Stage::Policy, State::Passed)
            }
            (_, _, Some(last)) => upto(last, State::Stopped),
            (Some(rehearsal), ..) if !rehearsal.is_own && stage == Stage::Domain => State::Skipped,
            (Some(rehearsal), ..) if rehearsal.gate == Some(Gate::None) => {
                upto(Stage::Approval, State::Passed)
            }
            (Some(_), ..) | (_, Event::Waiting, _) => upto(Stage::Approval, State::Waiting),
            (_, Event::Started | Event::Resolved, _) => upto(Stage::Execute, State::Waiting),
            _ => State::Passed,
        }
    }

    fn step(self, stage: Stage) -> Step {
        let (state, trace) = (self.state(stage), self.trace);
        let mut remarks = Remarks::default();
        let stopped_at = self.record.stage;
        // A policy that hides speaks at `resolve`.
        if stage == if stopped_at == Some(Stage::Resolve) { Stage::Resolve } else { Stage::Policy }
        {
            remarks.all.extend(self.record.policies.iter().map(ruling));
        }
        if let Some(trace) = trace {
            let repair = |issue| Remark {
                verdict: Some(Pill::new(Tone::Waiting, "repaired")),
                ..Remark::from(issue)
            };
            match stage {
                Stage::Schema => remarks.all.extend(trace.repairs.iter().map(repair)),
                Stage::Result => remarks.all.extend(trace.breaches.iter().map(Remark::from)),
                _ => {}
            }
            if state == State::Stopped {
                remarks.all.extend(trace.issues.iter().map(Remark::from));
            }
        }
        let text = match state {
            State::Skipped
                if stage == Stage::Domain && self.rehearsal.is_some_and(|it| it.gate.is_some()) =>
            {
                "Domain rules are not run as someone else.".to_owned()
            }
            State::Skipped => String::new(),
            State::Passed | State::Waiting => self.account(stage, state),
            State::Stopped => {
                let code = self.record.code.map_or("", Code::as_str);
                match trace.and_then(|trace| trace.message.as_deref()).filter(|it| !it.is_empty()) {
                    Some(message) => format!("{code}: {message}"),
                    None => code.to_owned(),
                }
            }
        };
        Step { stage, state, text: plain(&text), remarks }
    }

    /// What happened at a stage that did not stop the call.
    fn account(self, stage: Stage, state: State) -> String {
        let record = self.record;
        match stage {
            Stage::Resolve => format!(
                "Exposed on {}, and not hidden from {}.",
                record.surface.map_or("its surface", |it| it.as_str()),
                record.actor.id()
            ),
            Stage::Limit if self.rehearsal.is_some() => {
                "Within the size bound. A dry run meets no rate.".into()
            }
            Stage::Limit => "Within its rate and size.".into(),
            Stage::Parse => "One well-formed JSON value.".into(),
            Stage::Schema => match self.trace.map_or(0, |trace| trace.repairs.len()) {
                0 => "It matches the input schema.".into(),
                repairs => {
                    format!("It matches the input schema after {}.", count(repairs, "repair"))
                }
            },
            Stage::Policy if record.policies.is_empty() => "No policy applies.".into(),
            Stage::Policy => "No policy denies it.".into(),
            Stage::Domain => "No domain rule objects.".into(),
            Stage::Approval => self.decision(),
            Stage::Record => "On record in the audit.".into(),
            Stage::Execute if state == State::Waiting => {
                "The handler has not reported an outcome.".into()
            }
            Stage::Execute => match self.trace.and_then(|trace| trace.effect.as_deref()) {
                Some(effect) => format!("The handler reports: {effect}"),
                None => "The handler ran.".into(),
            },
            Stage::Result => "It meets the output schema.".into(),
        }
    }

    fn decision(self) -> String {
        if let Some(Rehearsal {
            gate: Some(gate @ (Gate::Confirm | Gate::Review)), preview, ..
        }) = self.rehearsal
        {
            let who = if *gate == Gate::Review {
                "A reviewer would be asked."
            } else {
                "The requester would be asked."
            };
            return preview
                .as_ref()
                .map_or_else(|| who.to_owned(), |it| format!("{who} They would see: {}", it.text));
        }
        let Some(approval) = self.approval else { return "No one needs to be asked.".into() };
        let Some(decided) = &approval.decided else {
            return format!(
                "No one has decided at the {} gate, and the request is {}.",
                approval.gate, approval.status
            );
        };
        let verb = match (approval.status, &approval.edited) {
            (Status::Rejected, _) => "Rejected",
            (_, Some(_)) => "Edited and approved",
            (_, None) => "Approved",
        };
        format!("{verb} by {} at {}.", decided.by, moment(decided.at))
    }
}

fn ruling(PolicyRuling { policy, verdict, .. }: &PolicyRuling) -> Remark {
    Remark {
        subject: plain(&policy.name),
        text: plain(&format!("version {}", policy.version)),
        verdict: Some((*verdict).into()),
    }
}
