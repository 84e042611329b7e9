//! A mount belongs to one actor's session.

use capability_runtime::prelude::*;
use capability_runtime::view::MountError;
use capability_runtime::{Invocation, Scope};
use futures_util::FutureExt as _;
use serde_json::json;

use crate::app::*;

#[tokio::test]
async fn without_the_session_a_mounted_tool_is_an_unknown_tool_whatever_the_input() {
    let app = App::new();
    let _table = app.session.mount::<dyn Pending>(&Table::default()).unwrap();
    let _dialog = app.session.mount::<dyn ChaseDialog>(&Dialog(Some(7))).unwrap();
    let (runtime, aim) = (app.harness.runtime(), app.list().aim);
    let other_tab = runtime.open_session(ada()).unwrap();
    let other_runtime = App::new();
    let unknown = app.call("no_such_tool", json!({})).await;

    for tool in [READ, "view:invoices.pending.read_state", "update_collection_status"] {
        for arguments in ["{}", r#"{"status": "chased"}"#, r#"{"invoice_id": 1}"#, "{"] {
            let by = |actor| Invocation::new(actor, tool, arguments);
            let calls = [
                (app.gateway.clone(), by(ada())),
                (app.gateway.clone(), by(Actor::user("eve")).aim(aim.clone())),
                (app.gateway.clone(), by(Actor::service("ada")).aim(aim.clone())),
                (app.gateway.clone(), by(ada()).aim(other_tab.aim(aim.registrations().to_vec()))),
                (other_runtime.gateway.clone(), by(ada()).aim(aim.clone())),
                (runtime.gateway(Surface::Mcp), by(ada()).aim(aim.clone())),
                (runtime.gateway(Surface::Contextual), by(ada()).aim(aim.clone())),
            ];
            for (case, (gateway, invocation)) in calls.into_iter().enumerate() {
                assert_eq!(
                    gateway.call(invocation).await,
                    unknown,
                    "case {case}: {tool} {arguments}"
                );
            }
        }
    }
    assert!(app.ledger().is_empty());
}

#[test]
fn no_one_else_can_find_or_list_a_session() {
    let (app, eve) = (App::new(), Actor::user("eve"));
    let _table = app.session.mount::<dyn Pending>(&Table::default()).unwrap();
    let listing = app.gateway.list_views(&eve, &app.session, &Scope::all());
    assert!(
        listing.tools.is_empty()
            && listing.mounts.is_empty()
            && listing.aim.registrations().is_empty()
    );
    assert!(app.harness.runtime().session(&eve, app.session.id()).is_none());
    assert!(app.harness.runtime().session(&ada(), app.session.id()).is_some());
    assert_eq!(app.harness.tools(&ada(), Surface::AiSdk), ["count_invoices"]);
    assert!(app.harness.tools(&ada(), Surface::Contextual).is_empty());
}

#[test]
fn a_view_is_listed_only_on_its_own_surfaces() {
    let app = App::new();
    let _note = app.session.mount_instance::<dyn Editor>("a", &String::new()).unwrap();
    let browser = app.harness.runtime().gateway(Surface::Webmcp);
    assert_eq!(app.list().tools.len(), 3);
    assert!(browser.list_views(&ada(), &app.session, &Scope::all()).tools.is_empty());
}

#[tokio::test]
async fn closing_a_session_unmounts_everything() {
    let (app, mut table) = (App::new(), Table::default());
    let mut mount = app.session.mount::<dyn Pending>(&table).unwrap();
    let aim = app.list().aim;
    app.session.close();
    mount.ready().await;
    assert_eq!(mount.answer(&mut table), Err(MountError::Closed));
    assert_eq!(app.session.mount::<dyn Pending>(&table).unwrap_err(), MountError::Closed);
    assert_eq!(
        failure(app.call_at(&aim, READ, json!({})).await).code,
        capability_runtime::Code::Stale
    );
    assert!(app.harness.runtime().session(&ada(), app.session.id()).is_none());
}

#[test]
fn sessions_and_mounts_are_bounded_and_their_places_come_back() {
    let app = App::under(governance().max_sessions(2).max_mounts(2));
    let runtime = app.harness.runtime();
    let second = runtime.open_session(ada()).unwrap();
    assert_eq!(runtime.open_session(ada()).unwrap_err(), MountError::TooManySessions(2));
    runtime.open_session(Actor::user("eve")).unwrap();
    drop(second);
    runtime.open_session(ada()).unwrap();

    let mount = |label| app.session.mount_instance::<dyn Editor>(label, &String::new());
    let (first, _second) = (mount("a").unwrap(), mount("b").unwrap());
    assert_eq!(mount("a").unwrap_err(), MountError::AlreadyMounted("notes.editor".into()));
    assert_eq!(mount("c").unwrap_err(), MountError::TooManyMounts(2));
    drop(first);
    drop(mount("c").unwrap());
}

#[test]
fn by_default_an_actor_has_32_sessions_and_a_session_64_mounts() {
    let app = App::new();
    let open = || app.harness.runtime().open_session(ada());
    // The application has opened the first.
    let _sessions: Vec<_> = (2..=32).map(|_| open().unwrap()).collect();
    assert_eq!(open().unwrap_err(), MountError::TooManySessions(32));

    let mount = |n: u8| app.session.mount_instance::<dyn Editor>(&n.to_string(), &String::new());
    let _mounts: Vec<_> = (1..=64).map(|n| mount(n).unwrap()).collect();
    assert_eq!(mount(65).unwrap_err(), MountError::TooManyMounts(64));
}

#[test]
fn a_watcher_hears_of_each_change_and_of_nothing_else() {
    let (app, mut dialog) = (App::new(), Dialog(Some(7)));
    let mut changes = app.session.changes();
    let mut heard = || changes.changed().now_or_never();
    assert_eq!(heard(), None);
    let mut mount = app.session.mount::<dyn ChaseDialog>(&dialog).unwrap();
    assert_eq!(heard(), Some(true));
    mount.answer(&mut dialog).unwrap();
    mount.enable::<ChaseDialogNext>();
    assert_eq!(heard(), None);
    mount.disable::<ChaseDialogNext>("This is the last.");
    assert_eq!(heard(), Some(true));
    mount.answer(&mut Dialog(Some(8))).unwrap();
    assert_eq!(heard(), Some(true));
    drop(mount);
    assert_eq!(heard(), Some(true));
    app.session.close();
    assert_eq!((heard(), heard()), (Some(false), Some(false)));
}
