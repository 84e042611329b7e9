//! The routes for a page, against a scripted page and against real Chromium.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod access;
mod app;
mod bounds;
mod calls;
mod chromium;
mod confirmations;
mod fuzz;
mod page;
