//! The words that contracts are written in.

use std::collections::BTreeSet;

use crate::words::words;

words! {
    /// What a call does to the world.
    #[non_exhaustive]
    pub enum SideEffect {
        /// Computes an answer from its input alone.
        None = "none",
        /// Reads state.
        Read = "read",
        /// Makes a draft and commits nothing.
        Prepare = "prepare",
        /// Changes what a view shows.
        LocalState = "local_state",
        /// Moves the user to another view.
        Navigation = "navigation",
        /// Makes a change that can be undone.
        Write = "write",
        /// Makes a change that cannot be undone.
        Destructive = "destructive",
        /// Acts on another system, such as by sending mail or money.
        External = "external",
    }
}

impl SideEffect {
    /// Whether the call leaves everything as it was.
    pub const fn is_read_only(self) -> bool {
        matches!(self, Self::None | Self::Read)
    }

    /// Whether the call commits a lasting change, and so is recorded durably before it starts.
    pub const fn commits(self) -> bool {
        matches!(self, Self::Write | Self::Destructive | Self::External)
    }
}

words! {
    /// How much harm a wrong call can do.
    pub enum Risk {
        /// Little or none.
        Low = "low",
        /// Some, which is easy to put right.
        Medium = "medium",
        /// Enough that a model must ask its user first.
        High = "high",
        /// Enough that a second person must agree.
        Critical = "critical",
    }
}

words! {
    /// A way in to the application.
    #[non_exhaustive]
    pub enum Surface {
        /// The application's own code and UI.
        Direct = "direct",
        /// A model loop inside the application.
        AiSdk = "ai_sdk",
        /// An MCP client.
        Mcp = "mcp",
        /// An agent in the user's browser.
        Webmcp = "webmcp",
        /// A model, through a reference that a mounted view offers.
        Contextual = "contextual",
        /// The application's tests.
        Test = "test",
    }
}

impl Surface {
    /// Whether a model chooses the calls that arrive here.
    pub const fn is_model_driven(self) -> bool {
        !matches!(self, Self::Direct | Self::Test)
    }
}

/// The surfaces that a contract lists.
pub type Surfaces = BTreeSet<Surface>;

words! {
    /// Who must agree before a call runs, from the weakest gate to the strongest.
    pub enum Gate {
        /// No one.
        None = "none",
        /// The requester, outside the model.
        Confirm = "confirm",
        /// Someone other than the requester, who holds the reviewers' role.
        Review = "review",
    }
}

words! {
    /// Whether a capability declares that it may use the network. This informs policies and is not a sandbox.
    #[non_exhaustive]
    pub enum Network {
        /// It may.
        Allowed = "allowed",
        /// It declares that it does not.
        Forbidden = "forbidden",
    }
}

words! {
    /// How an operation reaches the application.
    #[non_exhaustive]
    pub enum Route {
        /// Through a declared contract.
        Structured = "structured",
        /// Through an operation derived from a page's DOM.
        Dom = "dom",
        /// Through an action chosen from a screenshot.
        Visual = "visual",
    }
}

impl Route {
    /// The route of the entry with this id. Those of a fallback route are `dom:NAME` and `visual:NAME`.
    pub fn of(id: &str) -> Self {
        id.split_once(':').and_then(|(route, _)| route.parse().ok()).unwrap_or(Self::Structured)
    }
}
