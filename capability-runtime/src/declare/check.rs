//! The functions that `validate` and `preview` name, which may be sync or async.

use futures_util::future::BoxFuture;

use super::arguments::Lent;
use super::output::ErrorType;
use crate::Result;

/// Calls such a function with a capability's parameters.
pub type Check<T> = for<'a> fn(Lent<'a>) -> BoxFuture<'a, Result<T>>;

/// What such a function returns. `Timing` is inferred, and keeps the two impls apart.
#[diagnostic::on_unimplemented(
    message = "this function must return `Result<{T}>`",
    label = "returns `{Self}`",
    note = "`validate` names a function that returns `Result<()>`, and `preview` one that returns `Result<Preview>`"
)]
pub trait Checked<T, Timing> {
    /// Its answer.
    fn answer(self) -> impl Future<Output = Result<T>> + Send;
}

pub struct Now;
pub struct Later;

#[diagnostic::do_not_recommend]
impl<T: Send, E: ErrorType> Checked<T, Now> for Result<T, E> {
    fn answer(self) -> impl Future<Output = Result<T>> + Send {
        std::future::ready(self.map_err(Into::into))
    }
}

#[diagnostic::do_not_recommend]
impl<T, F: Future<Output: Checked<T, Now>> + Send> Checked<T, Later> for F {
    async fn answer(self) -> Result<T> {
        let answer = self.await.answer();
        answer.await
    }
}

/// The answer of a sync or an async function.
pub fn checked<T, Timing, R: Checked<T, Timing>>(
    returned: R,
) -> impl Future<Output = Result<T>> + Send {
    returned.answer()
}
