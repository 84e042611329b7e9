//! Mounting by id, with JSON in and out. Typed mounts and connections to a browser are built on this.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;
use tokio::sync::Semaphore;

use super::screen::{Port, Registered, Screen, Shared, Showing};
use super::{Member, MountError, Registration, Session, ViewCall, ViewContract};
use crate::{Digest, fields, schema, text};

/// How many calls a mount may have unanswered.
pub(super) const MOST_UNANSWERED: usize = 32;
const LONGEST_LABEL: usize = 64;
const LONGEST_REASON: usize = 300;
/// Bound values are kept for as long as the mount, and are shown to the model at every turn.
const MOST_BOUND_BYTES: usize = 16 << 10;

/// A request to mount a view.
#[derive(Clone, Debug, Deserialize)]
pub struct Mounting {
    /// The view's id.
    pub view: String,
    /// The [`hash`](ViewContract::hash) of the contract that the UI was built against.
    pub hash: Digest,
    /// What tells this mount from others. A view with `instances` needs it, and no other takes it.
    #[serde(default)]
    pub instance: Option<String>,
    /// What it shows at first.
    #[serde(default)]
    pub state: MountState,
}

/// What a mounted UI says of itself.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MountState {
    /// For each reference, by name, an object with its bound keys. An unavailable reference may be left out.
    pub bound: BTreeMap<String, Value>,
    /// For each member that cannot be used now, by name, the reason that the model reads.
    pub unavailable: BTreeMap<String, String>,
}

/// A mounted view whose calls arrive as JSON. Dropping it unmounts the view.
#[must_use = "dropping it unmounts the view"]
pub struct RawMount {
    session: Arc<Shared>,
    pub(super) port: Arc<Port>,
}

impl Session {
    /// Mounts a view by its id.
    ///
    /// `deliver` is given each call of an observation or action once it has passed validation, policy and
    /// approval. It runs on the caller's task and must not block. A queue behind it needs no bound of its own:
    /// a mount never has more than 32 calls unanswered.
    pub fn mount_raw(
        &self,
        mounting: Mounting,
        deliver: impl Fn(ViewCall) + Send + Sync + 'static,
    ) -> Result<RawMount, MountError> {
        let Mounting { view: id, hash, instance, state } = mounting;
        let views = &self.shared().core.catalogue.views;
        let view = views.get(&id).ok_or_else(|| MountError::UnknownView(quoted(&id)))?;
        if view.hash() != hash {
            return Err(MountError::ContractDiffers(id));
        }
        self.mount_showing(view, instance, state.into_text(view)?, Box::new(deliver))
    }

    pub(super) fn mount_showing(
        &self,
        view: &Arc<ViewContract>,
        instance: Option<String>,
        showing: Showing,
        deliver: Box<dyn Fn(ViewCall) + Send + Sync>,
    ) -> Result<RawMount, MountError> {
        let session = Arc::clone(self.shared());
        check_label(view, instance.as_deref()).map_err(|problem| invalid(view, problem))?;
        let showing = checked(&session, view, showing)?;
        let room = Arc::new(Semaphore::new(MOST_UNANSWERED));
        let view = Arc::clone(view);
        let port = Arc::new(Port { view, instance, deliver, room, unmounted: Default::default() });

        let mut added = Ok(());
        session.screen.send_if_modified(|screen| {
            added = add(&session, screen, &port, showing);
            added.is_ok()
        });
        added.map(|()| RawMount { session, port })
    }
}

fn add(
    session: &Shared,
    screen: &mut Screen,
    port: &Arc<Port>,
    showing: Arc<Showing>,
) -> Result<(), MountError> {
    let (id, most) = (port.view.id(), session.core.catalogue.settings.max_mounts);
    let is_twin = |it: &Registered| it.port.view.id() == id && it.port.instance == port.instance;
    if screen.closed {
        return Err(MountError::Closed);
    }
    if screen.mounts.iter().any(is_twin) {
        return Err(MountError::AlreadyMounted(id.to_owned()));
    }
    if screen.mounts.len() >= most {
        return Err(MountError::TooManyMounts(most));
    }
    screen.serial += 1;
    let registration = Registration::new(id, &session.id, screen.serial);
    screen.mounts.push(Registered { port: Arc::clone(port), registration, showing });
    Ok(())
}

impl RawMount {
    /// Its current registration, unless it is no longer mounted.
    pub fn registration(&self) -> Option<Registration> {
        self.session.current(&self.port).map(|mount| mount.registration)
    }

    /// Replaces what it says of itself. Other bound values make a new registration, so that calls aimed at the old
    /// ones are stale.
    ///
    /// If `state` is refused, the view is unmounted: the old values are no longer what the user sees.
    pub fn update(&self, state: MountState) -> Result<Registration, MountError> {
        self.show(state.into_text(&self.port.view))
    }

    pub(super) fn show(
        &self,
        showing: Result<Showing, MountError>,
    ) -> Result<Registration, MountError> {
        let Self { session, port } = self;
        let showing = showing
            .and_then(|showing| checked(session, &port.view, showing))
            .inspect_err(|_| session.unmount(port))?;
        let mut registration = None;
        session.screen.send_if_modified(|Screen { mounts, serial, .. }| {
            let Some(mount) = mounts.iter_mut().find(|it| Arc::ptr_eq(&it.port, port)) else {
                return false;
            };
            if mount.showing.bound != showing.bound {
                *serial += 1;
                mount.registration = Registration::new(port.view.id(), &session.id, *serial);
            }
            registration = Some(mount.registration.clone());
            std::mem::replace(&mut mount.showing, showing) != mount.showing
        });
        registration.ok_or(MountError::Closed)
    }
}

impl Drop for RawMount {
    fn drop(&mut self) {
        self.session.unmount(&self.port);
    }
}

impl std::fmt::Debug for RawMount {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("RawMount").field(&self.registration()).finish()
    }
}

impl MountState {
    fn into_text(self, view: &ViewContract) -> Result<Showing, MountError> {
        // All are converted before any is refused, as only `to_text` can drop a very deep value.
        let texts: Vec<_> = (self.bound.into_iter())
            .map(|(name, values)| Ok((name, schema::to_text(values, usize::MAX)?)))
            .collect();
        let bound = (texts.into_iter().collect::<Result<_, schema::ParseError>>())
            .map_err(|error| invalid(view, format!("a bound value is refused: {error}")))?;
        Ok(Showing { bound, unavailable: self.unavailable })
    }
}

fn check_label(view: &ViewContract, label: Option<&str>) -> Result<(), String> {
    match (view.has_instances(), label) {
        (false, None) => Ok(()),
        (false, Some(_)) => Err("it takes no label; add `instances` to its `#[view(…)]`".into()),
        (true, None) => Err("it has `instances`, so each mount needs a label".into()),
        (true, Some(label))
            if !label.is_empty()
                && quoted(label) == label
                && label.chars().count() <= LONGEST_LABEL =>
        {
            Ok(())
        }
        (true, Some(_)) => Err(format!("a label is 1 to {LONGEST_LABEL} visible characters")),
    }
}

/// The same state in one spelling, if it fits the contract.
fn checked(
    session: &Shared,
    view: &ViewContract,
    mut showing: Showing,
) -> Result<Arc<Showing>, MountError> {
    let refuse = |problem| Err(invalid(view, problem));
    for (name, reason) in &mut showing.unavailable {
        if view.member(name).is_none() {
            return refuse(format!("it declares no `{}` to be unavailable", quoted(name)));
        }
        *reason = text::one_line(reason, LONGEST_REASON);
    }
    let is_reference = |name: &&String| view.member(name).is_some_and(|it| it.bound.is_some());
    if let Some(name) = showing.bound.keys().find(|name| !is_reference(name)) {
        return refuse(format!("it declares no reference `{}`", quoted(name)));
    }
    let deepest = session.core.catalogue.settings.max_input_depth;
    for member in view.members.iter().filter(|member| member.bound.is_some()) {
        let (name, sent) = (member.name, showing.bound.get(member.name));
        if sent.is_none() && showing.unavailable.contains_key(name) {
            continue;
        }
        match check_values(member, sent.map_or("{}", String::as_str), deepest) {
            Ok(values) => showing.bound.insert(name.to_owned(), values),
            Err(problem) => {
                return refuse(format!("the values of `{name}` are refused: {problem}"));
            }
        };
    }
    Ok(Arc::new(showing))
}

fn check_values(member: &Member, values: &str, deepest: usize) -> Result<String, String> {
    if values.len() > MOST_BOUND_BYTES {
        return Err(format!("they are {} bytes, and the most is {MOST_BOUND_BYTES}", values.len()));
    }
    let parsed = schema::parse(values, deepest).map_err(|error| error.to_string())?;
    let given = fields::all(values);
    if let Some(key) = member.bound_keys().iter().find(|&&key| !given.contains_key(key)) {
        return Err(format!("`{key}` has none; supply it, or make the reference unavailable"));
    }
    let Some(bound) = &member.bound else { return Err("it is not a reference".into()) };
    // Never repaired: these come from the application's own code.
    match bound.schema.check(parsed, false) {
        Ok(values) => Ok(schema::canonical(&values.text)),
        Err(issues) => {
            let issues: Vec<_> =
                issues.iter().map(|it| format!("{}: {}", it.path, it.message)).collect();
            Err(issues.join("; "))
        }
    }
}

pub(super) fn invalid(view: &ViewContract, problem: String) -> MountError {
    MountError::Invalid { view: view.id().to_owned(), problem }
}

/// A name that a page chose, fit for a message.
fn quoted(name: &str) -> String {
    text::one_line(name, LONGEST_LABEL)
}
