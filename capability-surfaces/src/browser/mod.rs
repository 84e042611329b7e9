//! What the surfaces that a signed-in person reaches have in common: who is asking, from where, and how
//! they are answered.

mod origin;
mod request;
mod response;
mod sessions;

pub(crate) use request::{read_json, utf8};
pub(crate) use response::{Refusal, json, reply};
pub use sessions::Sessions;
