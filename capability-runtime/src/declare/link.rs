//! Collects declarations at link time, with inventory or, under the `linkme` feature, with linkme.

use super::Declaration;

/// The crate and module that some code was compiled in.
#[derive(Clone, Copy, Debug)]
pub struct Origin {
    pub package: &'static str,
    pub version: &'static str,
    /// False for a binary, an example or a test, which may have the same name as its package's library.
    pub library: bool,
    /// Its `module_path!()`, which starts with the crate's name.
    pub module: &'static str,
}

/// What the linker collects.
pub struct Entry(pub &'static Declaration);

#[cfg(not(feature = "linkme"))]
inventory::collect!(Entry);

/// Every declaration. linkme allows one slice of a name in a program, so the name carries the version.
#[cfg(feature = "linkme")]
#[linkme::distributed_slice]
pub static CAPABILITY_RUNTIME_0_1: [Entry];

/// Every declaration in the program, admitted or not, in no particular order.
pub(crate) fn linked() -> impl Iterator<Item = &'static Declaration> {
    #[cfg(not(feature = "linkme"))]
    let all = inventory::iter::<Entry>.into_iter();
    #[cfg(feature = "linkme")]
    let all = CAPABILITY_RUNTIME_0_1.iter();
    all.map(|entry| entry.0)
}

// The choice is made here and not in the procedural macro, so that it follows this crate's features.
#[cfg(not(feature = "linkme"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __register {
    ($declaration:ident) => {
        $crate::__private::inventory::submit!($crate::__private::Entry(&$declaration));
    };
}

#[cfg(feature = "linkme")]
#[doc(hidden)]
#[macro_export]
macro_rules! __register {
    ($declaration:ident) => {
        #[$crate::__private::linkme::distributed_slice($crate::__private::CAPABILITY_RUNTIME_0_1)]
        #[linkme(crate = $crate::__private::linkme)]
        static __ENTRY: $crate::__private::Entry = $crate::__private::Entry(&$declaration);
    };
}
