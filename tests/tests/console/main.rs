//! Traces, dry runs and the console's pages. What needs a browser is in `tests/interop/console`.

mod access;
mod approvals;
mod inspector;
mod shop;
mod traces;
mod views;
mod workbench;
