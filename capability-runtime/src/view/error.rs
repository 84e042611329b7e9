//! Why a session did not open or a view did not mount.

/// Why a session did not open or a view did not mount. The text is for the UI's developer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum MountError {
    /// No admitted view has this id.
    #[error("there is no view `{0}`; check its id, and that `capabilities![…]` names its crate")]
    UnknownView(String),
    /// The UI was built against another version of the contract.
    #[error("the contract of view `{0}` differs from the server's; reload the page")]
    ContractDiffers(String),
    /// The session already has this view, or this instance of it.
    #[error(
        "view `{0}` is already mounted; unmount it first, or declare `instances` and label each"
    )]
    AlreadyMounted(String),
    /// The label, bound values or availability do not fit the contract.
    #[error("view `{view}`: {problem}")]
    Invalid {
        /// The view's id.
        view: String,
        /// What is wrong.
        problem: String,
    },
    /// The actor has as many sessions as `max_sessions` allows.
    #[error("too many open sessions: `max_sessions` is {0}")]
    TooManySessions(usize),
    /// The session has as many mounts as `max_mounts` allows.
    #[error("too many mounted views: `max_mounts` is {0}")]
    TooManyMounts(usize),
    /// The session has closed, or a refused update has unmounted the view.
    #[error("the session is closed, or the view is no longer mounted")]
    Closed,
}
