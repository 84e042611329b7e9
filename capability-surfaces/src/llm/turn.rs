//! The results of one model turn.

use capability_runtime::Reply;
use capability_runtime::call::Waiting;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Provider, wire};

/// Why no call of a turn was looked at. A fault in one call is that call's result instead.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TurnError {
    /// The text is not one whole response from that provider.
    #[error("this is not a whole {provider} response: {reason}")]
    Unreadable {
        /// The provider that was named.
        provider: Provider,
        /// What is wrong with it.
        reason: String,
    },
    /// The turn was made in another conversation, or for another actor.
    #[error("this turn belongs to another conversation or actor")]
    Foreign,
}

/// One result for each call in a model's response, in order.
///
/// Serialize it to keep it while a person decides. It holds only what the model may read and no
/// authority: on [resuming](super::Conversation::resume), the stored approval alone says what runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    pub(super) provider: Provider,
    pub(super) conversation: String,
    pub(super) actor: String,
    pub(super) model: Option<String>,
    pub(super) answers: Vec<Answer>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Answer {
    pub id: Option<String>,
    pub name: String,
    #[serde(with = "marked")]
    pub reply: Reply,
}

impl Turn {
    /// Whether the model called no function. The response's own stop reason says whether it has finished.
    pub fn is_empty(&self) -> bool {
        self.answers.is_empty()
    }

    /// The name that each call gave and what it got, for the application's own use.
    pub fn replies(&self) -> impl ExactSizeIterator<Item = (&str, &Reply)> {
        self.answers.iter().map(|answer| (answer.name.as_str(), &answer.reply))
    }

    /// The approvals that its calls wait for.
    pub fn waiting(&self) -> impl Iterator<Item = &Waiting> {
        self.answers.iter().filter_map(|answer| answer.reply.as_ref().err()?.waiting())
    }

    /// What to add to the history after the model's own message, in the provider's form.
    ///
    /// A call that still waits is answered with `approval_required`, so the conversation can also go on
    /// without it. The model then repeats the call once the person has decided.
    pub fn messages(&self) -> Vec<Value> {
        wire::messages(self.provider, &self.answers)
    }
}

/// A success does not serialize the mark that it was replayed, and a kept turn must not lose it.
mod marked {
    use capability_runtime::Reply;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(reply: &Reply, serializer: S) -> Result<S::Ok, S::Error> {
        (reply, reply.as_ref().is_ok_and(|success| success.replayed)).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Reply, D::Error> {
        let (mut reply, replayed) = <(Reply, bool)>::deserialize(deserializer)?;
        if let Ok(success) = &mut reply {
            success.replayed = replayed;
        }
        Ok(reply)
    }
}
