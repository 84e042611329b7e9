//! What `#[view]` leaves behind.

use crate::declare::__private::{Arguments, Declaration, Origin};
use crate::handler::Output;
use crate::{Result, Surface};

/// A view, named by its trait, as in `session.mount::<dyn PendingInvoices>(…)`. `#[view]` implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a view",
    note = "write `dyn Trait`, where the trait has `#[view(…)]`"
)]
pub trait View: 'static {
    /// Any implementation of the trait, including one that borrows.
    type Bindings<'a>: ?Sized + 'a;

    #[doc(hidden)]
    fn declaration() -> &'static ViewDeclaration;

    /// Calls an observation or action.
    #[doc(hidden)]
    fn run(ui: &mut Self::Bindings<'_>, name: &str, arguments: Arguments)
    -> Option<Result<Output>>;

    /// Calls a reference's method, for the values of its bound keys.
    #[doc(hidden)]
    fn values(ui: &Self::Bindings<'_>, name: &str) -> Option<Result<Output>>;
}

/// The typed handle of an observation or action: the trait's name and the method's, as in `PendingInvoicesSort`.
///
/// It is also a [`Capability`](crate::Capability), so policies and limits attach to it.
pub trait ViewMember {
    /// The view that declares it.
    type View: ?Sized;

    #[doc(hidden)]
    const DECLARED: Declared;
}

/// Everything that `#[view]` knows about a trait.
#[doc(hidden)]
pub struct ViewDeclaration {
    pub origin: Origin,
    pub file: &'static str,
    pub line: u32,
    pub id: &'static str,
    pub description: &'static str,
    pub expose: &'static [Surface],
    pub instances: bool,
    pub members: &'static [Declared],
    pub references: &'static [DeclaredReference],
}

/// An observation or action.
#[doc(hidden)]
pub struct Declared {
    pub name: &'static str,
    pub declaration: &'static Declaration,
}

#[doc(hidden)]
pub struct DeclaredReference {
    pub name: &'static str,
    pub capability: fn() -> &'static Declaration,
    pub tool: Option<&'static str>,
    pub description: Option<&'static str>,
    pub keys: &'static [&'static str],
}

impl ViewDeclaration {
    pub(crate) fn location(&self) -> String {
        format!("{}:{}", self.file, self.line)
    }
}
