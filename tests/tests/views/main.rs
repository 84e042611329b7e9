//! Views, mounted from Rust with no browser.

mod app;
mod mounting;
