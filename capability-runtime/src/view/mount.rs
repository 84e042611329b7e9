//! Mounting a view from Rust.

use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::value::RawValue;
use tokio::sync::mpsc;

use super::raw::{MOST_UNANSWERED, invalid};
use super::screen::Showing;
use super::{
    MountError, RawMount, Registration, Session, View, ViewCall, ViewContract, ViewMember,
};
use crate::{Result, contain};

type Wake = Arc<dyn Fn() + Send + Sync>;

/// A mounted view. Dropping it unmounts the view.
///
/// It does not own the UI's state, which therefore need not be `Send`. Calls wait in it until the UI's own thread
/// lends that state to [`answer`](Self::answer).
#[must_use = "dropping it unmounts the view"]
pub struct Mount<V: View + ?Sized> {
    // Dropped before the calls, so that their callers find the view already gone.
    raw: RawMount,
    calls: mpsc::UnboundedReceiver<ViewCall>,
    /// Taken from `calls` by `ready`.
    next: Option<ViewCall>,
    wake: Arc<Mutex<Option<Wake>>>,
    showing: Showing,
    view: PhantomData<fn(&V)>,
}

impl Session {
    /// Mounts the view `V`, as in `session.mount::<dyn PendingInvoices>(&table)`. `ui` supplies its bound values.
    pub fn mount<V: View + ?Sized>(&self, ui: &V::Bindings<'_>) -> Result<Mount<V>, MountError> {
        Mount::new(self, None, ui)
    }

    /// Mounts one instance of a view that declares `instances`. The model picks it by `label`.
    pub fn mount_instance<V: View + ?Sized>(
        &self,
        label: impl Into<String>,
        ui: &V::Bindings<'_>,
    ) -> Result<Mount<V>, MountError> {
        Mount::new(self, Some(label.into()), ui)
    }
}

impl<V: View + ?Sized> Mount<V> {
    fn new(
        session: &Session,
        label: Option<String>,
        ui: &V::Bindings<'_>,
    ) -> Result<Self, MountError> {
        let declaration = V::declaration();
        // A view from a crate that was not admitted must not stand in for another that has its id.
        let view = (session.shared().core.catalogue.views.get(declaration.id))
            .filter(|view| std::ptr::eq(view.declaration, declaration))
            .ok_or_else(|| MountError::UnknownView(declaration.id.to_owned()))?;
        let showing = Self::read(view, Showing::default(), ui)?;

        let (sender, calls) = mpsc::unbounded_channel();
        let wake = Arc::new(Mutex::new(None::<Wake>));
        let waker = Arc::clone(&wake);
        let deliver = move |call| {
            // If the mount has just been dropped, dropping the call tells its caller.
            let _ = sender.send(call);
            let wake = waker.lock().clone();
            wake.inspect(|wake| wake());
        };
        let raw = session.mount_showing(view, label, showing.clone(), Box::new(deliver))?;
        Ok(Self { raw, calls, next: None, wake, showing, view: PhantomData })
    }

    /// Reads the bound values from `ui` again, and runs the calls that wait. It never blocks.
    ///
    /// Call it on every frame, or whenever a call is [`ready`](Self::ready) or a bound value has changed. A binding
    /// that panics fails its call and no more. After an error the view is no longer mounted.
    pub fn answer(&mut self, ui: &mut V::Bindings<'_>) -> Result<(), MountError> {
        self.refresh(ui)?;
        // Bounded, so that a caller who never stops cannot hold the UI's thread.
        for _ in 0..MOST_UNANSWERED {
            let Some(call) = self.next.take().or_else(|| self.calls.try_recv().ok()) else { break };
            let Some(call) = call.accept() else { continue };
            let (name, ViewCall { reply, decoded, .. }) = (call.member(), call);
            let result =
                contain::now(|| V::run(ui, name, decoded).ok_or("the view has no such method")?);
            // Before the answer, so that a listing made after it shows what the call changed.
            let refreshed = self.refresh(ui);
            reply.send(result);
            refreshed?;
        }
        Ok(())
    }

    /// Waits until there is a call to [`answer`](Self::answer), or the session has closed. It is cancel-safe, and
    /// works on any executor.
    pub async fn ready(&mut self) {
        if self.next.is_none() {
            let unmounted = &self.raw.port.unmounted;
            self.next = unmounted.run_until_cancelled(self.calls.recv()).await.flatten();
        }
    }

    /// Calls `wake`, from any thread, whenever a call arrives: to ask for a frame, or to post to an event loop.
    pub fn on_call(&mut self, wake: impl Fn() + Send + Sync + 'static) {
        let wake: Wake = Arc::new(wake);
        *self.wake.lock() = Some(Arc::clone(&wake));
        if self.next.is_some() || !self.calls.is_empty() {
            wake();
        }
    }

    /// Makes an observation or action unavailable. The model reads `reason`.
    ///
    /// A reference is unavailable while its method returns [`Error::domain`](crate::Error::domain).
    pub fn disable<M: ViewMember<View = V>>(&mut self, reason: impl Into<String>) {
        self.showing.unavailable.insert(M::DECLARED.name.to_owned(), reason.into());
        self.publish();
    }

    /// Makes it available again.
    pub fn enable<M: ViewMember<View = V>>(&mut self) {
        self.showing.unavailable.remove(M::DECLARED.name);
        self.publish();
    }

    /// Its current registration, unless it is no longer mounted.
    pub fn registration(&self) -> Option<Registration> {
        self.raw.registration()
    }

    fn publish(&self) {
        // The values were accepted before, so this fails only once unmounted, which `answer` reports.
        let _ = self.raw.show(Ok(self.showing.clone()));
    }

    fn refresh(&mut self, ui: &V::Bindings<'_>) -> Result<(), MountError> {
        if self.raw.port.unmounted.is_cancelled() {
            return Err(MountError::Closed);
        }
        let now = Self::read(&self.raw.port.view, self.showing.clone(), ui);
        if now.as_ref() == Ok(&self.showing) {
            return Ok(());
        }
        self.raw.show(now.inspect(|now| self.showing.clone_from(now))).map(drop)
    }

    /// `showing`, with each reference as `ui` now has it.
    fn read(
        view: &ViewContract,
        mut showing: Showing,
        ui: &V::Bindings<'_>,
    ) -> Result<Showing, MountError> {
        for member in view.members.iter().filter(|member| member.bound.is_some()) {
            let name = member.name;
            showing.bound.remove(name);
            showing.unavailable.remove(name);
            let values = contain::now(|| {
                let output = V::values(ui, name).ok_or("the view has no such method")??;
                name_values(member.bound_keys(), &output.json)
            });
            match values {
                Ok(values) => showing.bound.insert(name.to_owned(), values),
                Err(error) => {
                    let failed = || invalid(view, format!("`{name}` failed: {error}"));
                    let reason = error.domain_message().ok_or_else(failed)?;
                    showing.unavailable.insert(name.to_owned(), reason.to_owned())
                }
            };
        }
        Ok(showing)
    }
}

/// A method returns `()` for no key, the value for one, and a tuple for several.
fn name_values(keys: &[&str], returned: &str) -> Result<String> {
    let values: Vec<&RawValue> = match keys {
        [] => Vec::new(),
        [_] => vec![serde_json::from_str(returned)?],
        _ => serde_json::from_str(returned).unwrap_or_default(),
    };
    if values.len() != keys.len() {
        return Err(format!("it must return a tuple with a value for each of {keys:?}").into());
    }
    Ok(serde_json::to_string(&keys.iter().zip(values).collect::<BTreeMap<_, _>>())?)
}

impl<V: View + ?Sized> std::fmt::Debug for Mount<V> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Mount").field(&self.registration()).finish()
    }
}
