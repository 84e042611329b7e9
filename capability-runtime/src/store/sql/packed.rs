//! Audit records as bytes, and the terms by which they are indexed.

use std::borrow::Cow;
use std::str::FromStr;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize, Serializer};

use super::database::number_for;
use crate::audit::{AuditQuery, PolicyName, PolicyRuling, Record};
use crate::{Actor, CallId, Digest};

/// The part of a stored record that is indexed. It comes first, so that indexing need not read the rest.
///
/// This and [`Details`] are the format on disk, in postcard's encoding. Words are spelt out, so that no
/// reordering of an enum can change what an old record says.
#[derive(Serialize, Deserialize)]
pub(super) struct Heading<'a> {
    pub(super) at: i64,
    #[serde(with = "uuid::serde::compact")]
    call_id: uuid::Uuid,
    event: &'a str,
    actor: &'a str,
    capability: &'a str,
    run: Option<&'a str>,
}

#[derive(Serialize, Deserialize)]
struct Details<'a, Policies> {
    micros_since_start: i64,
    actor_kind: &'a str,
    as_operator: bool,
    surface: Option<&'a str>,
    route: &'a str,
    definition: Option<&'a [u8]>,
    selector: Option<&'a str>,
    policies: Policies,
    approval_id: Option<&'a str>,
    approver: Option<&'a str>,
    summary: Option<&'a str>,
    input_digest: Option<&'a [u8]>,
    code: Option<&'a str>,
    stage: Option<&'a str>,
}

/// Writes each ruling as name, version and verdict.
struct Rulings<'a>(&'a [PolicyRuling]);

impl Serialize for Rulings<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let words =
            self.0.iter().map(|it| (&it.policy.name, &it.policy.version, it.verdict.as_str()));
        serializer.collect_seq(words)
    }
}

/// Appends the record's bytes.
pub(super) fn encode(record: &Record, bytes: &mut Vec<u8>) {
    let heading = Heading {
        at: record.at.as_microsecond(),
        call_id: record.call_id.0,
        event: record.event.as_str(),
        actor: record.actor.id(),
        capability: &record.capability,
        run: record.run.as_deref(),
    };
    let details = Details {
        micros_since_start: heading.at - record.started_at.as_microsecond(),
        actor_kind: record.actor.kind().as_str(),
        as_operator: record.as_operator,
        surface: record.surface.map(|surface| surface.as_str()),
        route: record.route.as_str(),
        definition: record.definition.as_ref().map(|digest| &digest.0[..]),
        selector: record.selector.as_deref(),
        policies: Rulings(&record.policies),
        approval_id: record.approval_id.as_ref().map(|id| id.as_str()),
        approver: record.approver.as_deref(),
        summary: record.summary.as_deref(),
        input_digest: record.input_digest.as_ref().map(|digest| &digest.0[..]),
        code: record.code.map(|code| code.as_str()),
        stage: record.stage.map(|stage| stage.as_str()),
    };
    // Numbers, strings and lists of known length always serialize, and a vector always takes them.
    _ = postcard::serialize_with_flavor(&(heading, details), Append(bytes));
}

struct Append<'a>(&'a mut Vec<u8>);

impl postcard::ser_flavors::Flavor for Append<'_> {
    type Output = ();

    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.0.push(byte);
        Ok(())
    }

    fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        self.0.extend_from_slice(bytes);
        Ok(())
    }

    fn finalize(self) -> postcard::Result<()> {
        Ok(())
    }
}

pub(super) fn decode(bytes: &[u8]) -> Option<Record> {
    fn word<T: FromStr>(word: Option<&str>) -> Option<Option<T>> {
        word.map(str::parse).transpose().ok()
    }
    let digest = |bytes: Option<&[u8]>| bytes.map(|it| it.try_into().map(Digest)).transpose().ok();
    let ruling = |(name, version, verdict): (String, String, Cow<str>)| {
        Some(PolicyRuling {
            policy: Arc::new(PolicyName { name, version }),
            verdict: verdict.parse().ok()?,
        })
    };
    let (heading, details): (Heading, Details<Vec<_>>) = postcard::from_bytes(bytes).ok()?;
    let started_at = heading.at.checked_sub(details.micros_since_start)?;
    Some(Record {
        event: heading.event.parse().ok()?,
        call_id: CallId(heading.call_id),
        actor: Actor::new(details.actor_kind.parse().ok()?, heading.actor),
        as_operator: details.as_operator,
        surface: word(details.surface)?,
        route: details.route.parse().ok()?,
        capability: heading.capability.into(),
        definition: digest(details.definition)?,
        selector: details.selector.map(Arc::from),
        run: heading.run.map(Arc::from),
        policies: details.policies.into_iter().map(ruling).collect::<Option<_>>()?,
        approval_id: details.approval_id.map(Into::into),
        approver: details.approver.map(Into::into),
        summary: details.summary.map(Into::into),
        input_digest: digest(details.input_digest)?,
        code: word(details.code)?,
        stage: word(details.stage)?,
        started_at: Timestamp::from_microsecond(started_at).ok()?,
        at: Timestamp::from_microsecond(heading.at).ok()?,
    })
}

/// Encoded records, end to end.
#[derive(Default)]
pub(super) struct Packed {
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Packed {
    pub(super) fn push(&mut self, record: &Record) {
        encode(record, &mut self.bytes);
        self.ends.push(self.bytes.len());
    }

    pub(super) fn len(&self) -> usize {
        self.ends.len()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// Empties it, and keeps as much of its room as an ordinary batch needs.
    pub(super) fn clear(&mut self) {
        self.bytes.clear();
        self.bytes.shrink_to(2 << 20);
        self.ends.clear();
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &[u8]> {
        let starts = std::iter::once(&0).chain(&self.ends);
        starts.zip(&self.ends).map(|(start, end)| &self.bytes[*start..*end])
    }
}

/// Something that a query can ask for. The index lists the blocks in which each term occurs, so records that share
/// a block and a term share one row of it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Term<'a> {
    /// The calls that arrived within the same 16 ms. A row for each call would cost more than its record.
    Calls(i64),
    Run(&'a str),
    Actor(&'a str),
    Capability(&'a str),
    Event(&'a str),
}

impl<'a> Term<'a> {
    /// The terms that a matching record has, with the one that is likely to be rarest first.
    pub(super) fn of_query(query: &'a AuditQuery) -> impl Iterator<Item = Self> {
        let terms = [
            query.call_id.map(|id| Self::of_call(id.0)),
            query.run.as_deref().map(Self::Run),
            query.actor.as_deref().map(Self::Actor),
            query.capability.as_deref().map(Self::Capability),
            query.event.map(|event| Self::Event(event.as_str())),
        ];
        terms.into_iter().flatten()
    }

    fn of_call(id: uuid::Uuid) -> Self {
        // A call id starts with 48 bits of milliseconds.
        Self::Calls((id.as_u128() >> 84) as i64)
    }

    pub(super) fn number(self) -> i64 {
        match self {
            Self::Calls(period) => period,
            Self::Run(run) => number_for(b'r', run.as_bytes()),
            Self::Actor(id) => number_for(b'a', id.as_bytes()),
            Self::Capability(id) => number_for(b'c', id.as_bytes()),
            Self::Event(word) => number_for(b'e', word.as_bytes()),
        }
    }
}

impl<'a> Heading<'a> {
    pub(super) fn of(record: &'a [u8]) -> Option<Self> {
        postcard::from_bytes(record).ok()
    }

    pub(super) fn terms(&self) -> impl Iterator<Item = Term<'a>> + use<'a> {
        let always = [
            Term::of_call(self.call_id),
            Term::Actor(self.actor),
            Term::Capability(self.capability),
            Term::Event(self.event),
        ];
        always.into_iter().chain(self.run.map(Term::Run))
    }
}
