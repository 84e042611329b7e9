//! `cargo capability`, run as a user runs it.

#![cfg(test)]

mod building;
mod drift;
mod fixture;
mod github;
mod init;
mod lint;
mod pin;
mod planes;
mod providers;
mod servers;
mod views;
