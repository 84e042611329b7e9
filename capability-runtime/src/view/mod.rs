//! What the user is looking at, offered to a model through declared meaning.
//!
//! A [`view`](macro@crate::view) is a trait whose methods are observations, actions and references to domain
//! capabilities. A UI mounts it in one user's [`Session`], and a surface lists that session and [`Aim`]s calls at
//! what it listed. Those calls take the same path as any other.

mod aim;
mod call;
mod contract;
pub(crate) mod declaration;
mod error;
mod listing;
mod mount;
mod offer;
mod raw;
mod screen;
mod session;
mod table;
mod target;

pub use aim::{Aim, Registration};
pub use call::ViewCall;
pub(crate) use call::deliver;
pub(crate) use contract::Views;
pub use contract::{Member, MemberKind, ViewContract};
pub use declaration::{View, ViewMember};
pub use error::MountError;
pub use listing::{Listing, Mounted, ToolState};
pub use mount::Mount;
pub use raw::{MountState, Mounting, RawMount};
pub(crate) use session::Sessions;
pub use session::{Changes, Session, SessionId};
pub use table::{Direction, Sort};
pub(crate) use target::{Located, Miss, Target, locate, relocate};
