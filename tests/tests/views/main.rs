//! Views, mounted from Rust with no browser.

mod app;
mod building;
mod governing;
mod manifests;
mod model;
mod mounting;
mod references;
mod sessions;
mod untyped;
