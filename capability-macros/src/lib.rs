//! Attribute macros for `capability-runtime`.
