//! What the benchmarks share: the work, the two servers that do it, and how it is measured.

pub mod governed;
pub mod measure;
pub mod ungoverned;
pub mod work;
