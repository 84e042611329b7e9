//! Tools that the application did not write, and routes that bypass contracts.
//!
//! Both become entries of the same catalogue and go down the same call path. The application assigns their
//! effect, risk and exposure in a [`Grant`], and an [`Executor`] runs them.

mod admit;
mod fallback;
mod grant;
mod link;
mod pins;
mod relay;

pub(crate) use admit::{Admission, admit};
pub use fallback::Fallback;
pub use grant::Grant;
pub use link::{Connection, Standing, UnknownOrigin};
pub(crate) use link::{Link, Origin};
pub use pins::{Pins, PinsError, Provenance};
pub use relay::{Executor, Mishap, Task};
