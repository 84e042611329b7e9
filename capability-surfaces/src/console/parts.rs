//! The small pieces that several pages share.

use std::fmt::Display;

use askama::Template;
use askama::filters::HtmlSafe;
use capability_runtime::approval::Status;
use capability_runtime::audit::{Event, Ruling};
use capability_runtime::{Gate, Issue, Risk};

use super::wording::plain;

/// How a thing is coloured. A word always stands beside the colour.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tone {
    Good,
    Waiting,
    Refused,
    Bad,
    Quiet,
}

impl Tone {
    pub(super) fn class(self) -> &'static str {
        match self {
            Self::Good => "good",
            Self::Waiting => "waiting",
            Self::Refused => "refused",
            Self::Bad => "bad",
            Self::Quiet => "quiet",
        }
    }
}

/// A word with a colour.
#[derive(Template)]
#[template(ext = "html", source = r#"<span class="pill {{ tone.class() }}">{{ word }}</span>"#)]
pub(super) struct Pill {
    pub(super) tone: Tone,
    pub(super) word: String,
}

impl HtmlSafe for Pill {}

impl Pill {
    pub(super) fn new(tone: Tone, word: impl Display) -> Self {
        Self { tone, word: word.to_string() }
    }
}

impl From<Event> for Pill {
    fn from(event: Event) -> Self {
        let tone = match event {
            Event::Succeeded | Event::Approved | Event::Edited => Tone::Good,
            Event::Waiting => Tone::Waiting,
            Event::Refused | Event::Rejected => Tone::Refused,
            Event::Failed => Tone::Bad,
            _ => Tone::Quiet,
        };
        // The record of a call that waited stays as it is once the wait is over.
        Self::new(tone, if event == Event::Waiting { "asked" } else { event.as_str() })
    }
}

impl From<Ruling> for Pill {
    fn from(ruling: Ruling) -> Self {
        let tone = match ruling {
            Ruling::Allow => Tone::Good,
            Ruling::Confirm | Ruling::Review => Tone::Waiting,
            Ruling::Deny | Ruling::Hide => Tone::Refused,
            Ruling::Error => Tone::Bad,
        };
        Self::new(tone, ruling)
    }
}

impl From<Status> for Pill {
    fn from(status: Status) -> Self {
        let tone = match status {
            Status::Pending => Tone::Waiting,
            Status::Approved | Status::Used => Tone::Good,
            Status::Rejected => Tone::Refused,
            Status::Void | Status::Expired => Tone::Quiet,
        };
        Self::new(tone, status)
    }
}

impl From<Risk> for Pill {
    fn from(risk: Risk) -> Self {
        let tone = match risk {
            Risk::Low | Risk::Medium => Tone::Quiet,
            Risk::High => Tone::Refused,
            Risk::Critical => Tone::Bad,
        };
        Self::new(tone, format_args!("{risk} risk"))
    }
}

impl From<Gate> for Pill {
    fn from(gate: Gate) -> Self {
        match gate {
            Gate::None => Self::new(Tone::Good, "admitted"),
            Gate::Confirm => Self::new(Tone::Waiting, "needs confirmation"),
            Gate::Review => Self::new(Tone::Waiting, "needs review"),
        }
    }
}

/// Names and their values.
#[derive(Default, Template)]
#[template(path = "facts.html")]
pub(super) struct Facts(Vec<Fact>);

impl HtmlSafe for Facts {}

struct Fact {
    name: &'static str,
    value: String,
    is_code: bool,
    href: Option<String>,
}

/// Each method leaves out a fact that has no value.
impl Facts {
    pub(super) fn text(self, name: &'static str, value: Option<impl Display>) -> Self {
        self.add(name, value.map(|value| (value, None)), false)
    }

    pub(super) fn code(self, name: &'static str, value: Option<impl Display>) -> Self {
        self.add(name, value.map(|value| (value, None)), true)
    }

    pub(super) fn link(self, name: &'static str, to: Option<(impl Display, String)>) -> Self {
        self.add(name, to.map(|(value, href)| (value, Some(href))), false)
    }

    fn add(
        mut self,
        name: &'static str,
        fact: Option<(impl Display, Option<String>)>,
        is_code: bool,
    ) -> Self {
        self.0.extend(fact.map(|(value, href)| Fact {
            name,
            value: plain(&value.to_string()),
            is_code,
            href,
        }));
        self
    }

    fn all(&self) -> &[Fact] {
        &self.0
    }
}

/// One line of a list: what it is about, what there is to say, and perhaps a verdict.
pub(super) struct Remark {
    pub(super) subject: String,
    pub(super) text: String,
    pub(super) verdict: Option<Pill>,
}

impl From<&Issue> for Remark {
    fn from(Issue { path, message, .. }: &Issue) -> Self {
        Self { subject: plain(path), text: plain(message), verdict: None }
    }
}

#[derive(Default, Template)]
#[template(path = "remarks.html")]
pub(super) struct Remarks {
    pub(super) all: Vec<Remark>,
}

impl HtmlSafe for Remarks {}

impl<T: Into<Remark>> FromIterator<T> for Remarks {
    fn from_iter<I: IntoIterator<Item = T>>(remarks: I) -> Self {
        Self { all: remarks.into_iter().map(Into::into).collect() }
    }
}

/// The options of a `select`.
#[derive(Template)]
#[template(path = "options.html")]
pub(super) struct Options {
    all: Vec<Choice>,
}

impl HtmlSafe for Options {}

struct Choice {
    value: String,
    label: String,
    is_chosen: bool,
}

impl Options {
    pub(super) fn labelled(
        options: impl Iterator<Item = (impl Display, String)>,
        chosen: &str,
    ) -> Self {
        let choice = |(value, label): (String, String)| Choice {
            is_chosen: value == chosen,
            value,
            label: plain(&label),
        };
        Self { all: options.map(|(value, label)| choice((value.to_string(), label))).collect() }
    }

    pub(super) fn new(values: impl IntoIterator<Item = impl Display>, chosen: &str) -> Self {
        Self::labelled(
            values.into_iter().map(|value| (value.to_string(), value.to_string())),
            chosen,
        )
    }
}
