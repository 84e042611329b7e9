//! The model APIs whose messages this surface speaks.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A model API.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Provider {
    /// OpenAI's Chat Completions, and the servers that imitate it.
    #[serde(rename = "openai-chat")]
    OpenAiChat,
    /// OpenAI's Responses.
    #[serde(rename = "openai-responses")]
    OpenAiResponses,
    /// Anthropic's Messages.
    #[serde(rename = "anthropic")]
    Anthropic,
    /// Gemini's `generateContent`.
    #[serde(rename = "gemini")]
    Gemini,
}

impl Provider {
    /// Every provider.
    pub const ALL: &[Self] =
        &[Self::OpenAiChat, Self::OpenAiResponses, Self::Anthropic, Self::Gemini];
}

/// Its name in `cargo capability export --format`.
impl fmt::Display for Provider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
