//! The manifest: what it records, how it is read, and how changes to it are classed.

mod classes;
mod fixture;
mod fuzz;
mod labelled;
mod reading;
mod recording;
mod schemas;
mod soundness;
