//! The `cargo capability` command.
fn main() {}
