//! Hands an admitted call to the code that can run it, and bounds the wait.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use serde_json::Value;

use super::link::Link;
use crate::contract::Terms;
use crate::error::Fault;
use crate::governance::Settings;
use crate::handler::{Handler, Input, Output, Work};
use crate::text::Span;
use crate::{Call, Code, Error, Result, Rich, log, schema, text};

/// The most of an outside error's text that a caller is shown.
const LONGEST_REPORT: usize = 2000;

/// A call that has passed validation, policy and approval.
#[derive(Debug)]
#[non_exhaustive]
pub struct Task {
    /// The tool's name at its origin, or the fallback operation's.
    pub name: String,
    /// The validated arguments, as a JSON object.
    pub arguments: String,
    /// The call that it serves.
    pub call: Call,
    /// The id of its entry in the catalogue.
    id: String,
}

impl Task {
    /// Whether `output`, as JSON text, fits the tool's output schema.
    pub fn may_return(&self, output: &str) -> bool {
        let entry = self.call.core().catalogue.get(&self.id);
        entry.is_some_and(|entry| entry.contract.output().check(output).is_ok())
    }
}

/// Why an executor has no result.
#[derive(Debug)]
#[non_exhaustive]
pub enum Mishap {
    /// The tool answered with an error, whose text the caller reads.
    Reported(String),
    /// The tool refused the call without acting on it, for a reason that the caller reads.
    Refused(String),
    /// The call never reached the tool, so nothing happened. Only the log gets the cause.
    NotSent(String),
    /// The call was sent and no usable answer came, so it may have taken effect. Only the log gets the cause.
    Lost(String),
}

/// Runs outside tools or fallback operations. An async closure over a [`Task`] is one.
pub trait Executor: Send + Sync + 'static {
    /// Runs `task`. The future is dropped when the call's timeout passes, and its result is checked against the contract.
    fn execute(&self, task: Task) -> BoxFuture<'static, Result<Rich<Value>, Mishap>>;

    /// Runs `task` and gives its output as JSON text, which is what the runtime asks for. Write this as well if an
    /// output can have a number that a `Value` would round.
    fn execute_to_text(&self, task: Task) -> BoxFuture<'static, Result<Rich<String>, Mishap>> {
        let answer = self.execute(task);
        Box::pin(async {
            let Rich { value, content } = answer.await?;
            let text = schema::to_text(value, usize::MAX);
            Ok(Rich { value: text.map_err(|error| Mishap::Lost(error.to_string()))?, content })
        })
    }

    /// Runs before each call and its last check against the pin: the moment to list the origin's tools again.
    fn refresh(&self) -> BoxFuture<'static, ()> {
        Box::pin(std::future::ready(()))
    }
}

impl<F, Fut> Executor for F
where
    F: Fn(Task) -> Fut + Send + Sync + 'static,
    Fut: Future<Output = Result<Rich<Value>, Mishap>> + Send + 'static,
{
    fn execute(&self, task: Task) -> BoxFuture<'static, Result<Rich<Value>, Mishap>> {
        Box::pin(self(task))
    }
}

/// The handler of every outside tool and fallback operation.
#[derive(Clone)]
pub(super) struct Relay {
    id: String,
    link: Arc<Link>,
    commits: bool,
    /// The application's own effects run to their end, but someone else's may never end.
    patience: Duration,
}

impl Relay {
    pub(super) fn new(link: &Arc<Link>, terms: &Terms, settings: &Settings) -> Self {
        Self {
            id: terms.id.clone(),
            link: Arc::clone(link),
            commits: terms.side_effect.commits(),
            patience: terms.timeout.unwrap_or(settings.timeout),
        }
    }

    async fn relay(self, task: Task) -> Result<Output> {
        let refused = |code, message: &str| Error(Fault::Refused(code, message.to_owned()));
        let executor = || self.link.executor().map_err(|why| refused(Code::Unavailable, why));
        let (id, patience) = (task.call.id(), self.patience);
        let silent = || format!("no answer came in {}", Span(patience));

        let answer = match tokio::time::timeout(patience, executor()?.refresh()).await {
            Err(_) => Err(Mishap::NotSent(silent())),
            Ok(()) => tokio::time::timeout(patience, executor()?.execute_to_text(task))
                .await
                .unwrap_or_else(|_| Err(Mishap::Lost(silent()))),
        };
        let (cause, code, message) = match answer {
            Ok(Rich { value, content }) => {
                return Ok(Output { json: value, content, broken: Vec::new() });
            }
            Err(Mishap::Refused(reason)) => {
                return Err(Error::domain(text::one_line(&reason, LONGEST_REPORT)));
            }
            Err(Mishap::Reported(report)) => {
                return Err(Error(Fault::Reported(text::one_line(&report, LONGEST_REPORT))));
            }
            Err(Mishap::NotSent(cause)) => (
                cause,
                Code::Unavailable,
                "This tool's source could not be reached or did not take the call, so it did not run.",
            ),
            Err(Mishap::Lost(cause)) if self.commits => (
                cause,
                Code::OutcomeUnknown,
                "This tool's source gave no answer, so the outcome is unknown. Do not repeat the call; check whether it took effect.",
            ),
            Err(Mishap::Lost(cause)) => {
                (cause, Code::Unavailable, "This tool's source gave no answer.")
            }
        };
        log::error(format_args!(
            "call {id} of the outside tool {} failed: {cause}",
            self.link.name
        ));
        Err(refused(code, message))
    }
}

impl Handler for Relay {
    fn decode(&self, _: &str) -> Result<Input, serde_json::Error> {
        Ok(Box::new(()))
    }

    fn run(&self, _: Input, arguments: &str, call: &Call) -> Result<Work> {
        let task = Task {
            name: self.link.name.clone(),
            arguments: arguments.to_owned(),
            call: call.clone(),
            id: self.id.clone(),
        };
        Ok(Work::Async(Box::pin(self.clone().relay(task))))
    }
}
