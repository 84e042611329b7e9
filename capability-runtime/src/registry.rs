//! The capabilities that an application admits.

use std::fmt;

use crate::declare::{Declaration, Linked, Origin, linked};
use crate::view::declaration::ViewDeclaration;

/// The capabilities of the crates and modules named in [`capabilities!`](crate::capabilities).
///
/// Whatever else is linked into the program stays out. The default registry is empty.
#[derive(Clone, Default)]
pub struct Registry {
    declarations: Vec<&'static Declaration>,
    views: Vec<&'static ViewDeclaration>,
    empty: Vec<&'static str>,
    ambiguous: Vec<&'static str>,
}

impl Registry {
    /// Ordered by id and then by location, so that the linker's order never shows.
    pub(crate) fn declarations(&self) -> Vec<&'static Declaration> {
        self.declarations.clone()
    }

    /// In the same order. Their observations and actions are among the declarations.
    pub(crate) fn views(&self) -> &[&'static ViewDeclaration] {
        &self.views
    }

    fn admit(&mut self, linked: Linked) {
        match linked {
            Linked::Capability(declaration) => self.declarations.push(declaration),
            Linked::View(view) => {
                self.views.push(view);
                self.declarations.extend(view.members.iter().map(|member| member.declaration));
            }
        }
    }

    /// The names that matched no declaration.
    pub(crate) fn empty_crates(&self) -> Vec<&str> {
        self.empty.clone()
    }

    /// The names that matched more than one crate, such as two versions of a package. They admit nothing.
    pub(crate) fn ambiguous_crates(&self) -> Vec<&str> {
        self.ambiguous.clone()
    }

    /// The ids of the admitted capabilities, in order.
    pub fn ids(&self) -> impl Iterator<Item = &'static str> {
        self.declarations.iter().map(|declaration| declaration.stated.id)
    }
}

impl fmt::Debug for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.ids()).finish()
    }
}

/// One entry of `capabilities![…]`.
#[doc(hidden)]
pub struct Source {
    /// As the application wrote it.
    pub written: &'static str,
    pub within: Crate,
    /// A `module_path!()` to start from, or `""` for the crate's root.
    pub from: &'static str,
    /// The modules below that. Empty for the whole.
    pub modules: &'static [&'static str],
}

/// A crate that the application named.
pub enum Crate {
    /// The one that `capabilities![…]` is written in.
    This(Origin),
    /// The library of a package that the manifest lists, and the numbers that its version starts with.
    Package(&'static str, &'static [&'static str]),
    /// A library that is known by its own name and not by its package's.
    Library(&'static str),
}

impl Source {
    fn admits(&self, origin: &Origin) -> bool {
        let mut path = segments(origin.module);
        let name = path.next();
        let in_crate = match &self.within {
            Crate::This(this) => {
                package(this) == package(origin)
                    && this.library == origin.library
                    && segments(this.module).next() == name
            }
            Crate::Package(package, series) => {
                let mut version = origin.version.split(['.', '-', '+']);
                origin.library
                    && origin.package == *package
                    && series.iter().all(|&number| version.next() == Some(number))
            }
            Crate::Library(library) => origin.library && name == Some(library),
        };
        let mut wanted = segments(self.from).skip(1).chain(self.modules.iter().copied());
        in_crate && wanted.all(|module| path.next() == Some(module))
    }
}

fn segments(module_path: &str) -> impl Iterator<Item = &str> {
    module_path.split("::").map(|segment| segment.trim_start_matches("r#"))
}

fn package(origin: &Origin) -> (&str, &str) {
    (origin.package, origin.version)
}

/// What `capabilities![…]` calls.
pub fn registry(sources: &[Source]) -> Registry {
    let mut registry = Registry::default();
    for source in sources {
        let found: Vec<_> = linked().filter(|found| source.admits(found.origin())).collect();
        match found.first() {
            None => registry.empty.push(source.written),
            Some(first) if found.iter().any(|d| package(d.origin()) != package(first.origin())) => {
                registry.ambiguous.push(source.written);
            }
            Some(_) => found.into_iter().for_each(|linked| registry.admit(linked)),
        }
    }
    // The address comes last so that a function named twice, by its crate and its module, is adjacent to itself.
    registry.declarations.sort_by_key(|d| (d.stated.id, d.file, d.line, std::ptr::from_ref(*d)));
    registry.declarations.dedup_by(|a, b| std::ptr::eq(*a, *b));
    registry.views.sort_by_key(|v| (v.id, v.file, v.line, std::ptr::from_ref(*v)));
    registry.views.dedup_by(|a, b| std::ptr::eq(*a, *b));
    registry
}
