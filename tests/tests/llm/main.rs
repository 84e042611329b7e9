//! The `ai_sdk` surface: tool definitions, turns, approvals and rig.

mod approvals;
mod arguments;
mod bank;
mod content;
mod definitions;
mod fuzz;
mod outside;
mod rig_agent;
mod sdks;
mod shapes;
mod turns;
