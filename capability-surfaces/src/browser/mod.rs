//! What the surfaces that a signed-in person reaches have in common: who is asking, from where, and how
//! they are answered.

mod origin;
mod request;
mod response;
#[cfg(any(feature = "http", feature = "web"))]
mod route;
mod sign_in;

pub(crate) use request::{read_json, utf8};
pub(crate) use response::{Refusal, json, reply};
#[cfg(any(feature = "http", feature = "web"))]
pub(crate) use route::{id_in_path, ok, wrong_method};
pub use sign_in::SignIn;
