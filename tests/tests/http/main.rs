//! The routes of the application's own UI, and the exports that describe them.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod access;
mod approvals;
mod bodies;
mod calls;
mod exports;
mod shop;
