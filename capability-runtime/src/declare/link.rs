//! Collects declarations at link time, with inventory or, under the `linkme` feature, with linkme.

use super::Declaration;
use crate::view::declaration::ViewDeclaration;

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
#[derive(Clone, Copy)]
pub enum Entry {
    Capability(&'static Declaration),
    View(&'static ViewDeclaration),
}

impl Entry {
    pub(crate) fn origin(self) -> &'static Origin {
        match self {
            Self::Capability(declaration) => &declaration.origin,
            Self::View(view) => &view.origin,
        }
    }
}

#[cfg(not(feature = "linkme"))]
inventory::collect!(Entry);

/// Every declaration. linkme allows one slice of a name in a program, so the name carries the version.
#[cfg(feature = "linkme")]
#[linkme::distributed_slice]
pub static CAPABILITY_RUNTIME_0_1: [Entry];

/// Every declaration in the program, admitted or not, in no particular order.
pub(crate) fn linked() -> impl Iterator<Item = Entry> {
    #[cfg(not(feature = "linkme"))]
    let all = inventory::iter::<Entry>.into_iter();
    #[cfg(feature = "linkme")]
    let all = CAPABILITY_RUNTIME_0_1.iter();
    all.copied()
}

// The choice is made here and not in the procedural macro, so that it follows this crate's features.
#[cfg(not(feature = "linkme"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __register {
    ($kind:ident, $declaration:ident) => {
        $crate::__private::inventory::submit!($crate::__private::Entry::$kind(&$declaration));
    };
}

#[cfg(feature = "linkme")]
#[doc(hidden)]
#[macro_export]
macro_rules! __register {
    ($kind:ident, $declaration:ident) => {
        #[$crate::__private::linkme::distributed_slice($crate::__private::CAPABILITY_RUNTIME_0_1)]
        #[linkme(crate = $crate::__private::linkme)]
        static __ENTRY: $crate::__private::Entry = $crate::__private::Entry::$kind(&$declaration);
    };
}
