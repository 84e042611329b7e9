//! A Rust UI mounts a view, answers calls on its own thread, and unmounts it.

use capability_runtime::{Code, Contract, Stage};
use serde_json::json;

use crate::app::*;

#[tokio::test]
async fn a_model_filters_sorts_and_reads_a_table_whose_state_is_not_send() {
    let (app, mut table) = (App::new(), Table::default());
    let mut mount = app.session.mount::<dyn Pending>(&table).unwrap();
    let state = serving(&mut mount, &mut table, async {
        output(app.call("view_invoices_pending_set_filters", json!({"min_cents": 500})).await);
        let sort = json!({"column": "cents", "direction": "descending"});
        output(app.call("view_invoices_pending_sort", sort).await);
        output(app.call("view_invoices_pending_set_columns", json!({"columns": ["cents"]})).await);
        output(app.call("view_invoices_pending_set_selection", json!({"ids": [2]})).await);
        output(app.call("view_invoices_pending_read_state", json!({})).await)
    })
    .await;
    assert_eq!(
        state,
        json!({
            "rows": [{"id": 2, "cents": 900}, {"id": 1, "cents": 500}],
            "total": 2,
            "filters": {"min_cents": 500},
            "columns": ["cents"],
            "sort": {"column": "cents", "direction": "descending"},
            "selection": [2],
        })
    );
    assert_eq!(*table.selection.borrow(), [2]);
}

#[tokio::test]
async fn a_ui_on_its_own_thread_is_woken_for_each_call() {
    let app = App::new();
    let (session, (mounted, has_mounted)) = (app.session.clone(), tokio::sync::oneshot::channel());
    let ui = std::thread::spawn(move || {
        let (mut table, (wake, woken)) = (Table::default(), std::sync::mpsc::channel());
        let mut mount = session.mount::<dyn Pending>(&table).unwrap();
        mount.on_call(move || wake.send(()).unwrap());
        mounted.send(()).unwrap();
        woken.recv().unwrap();
        mount.answer(&mut table).unwrap();
        table.selection.take()
    });
    has_mounted.await.unwrap();
    output(app.call("view_invoices_pending_set_selection", json!({"ids": [3]})).await);
    assert_eq!(ui.join().unwrap(), [3]);
}

#[tokio::test]
async fn dropping_the_guard_unmounts_the_view() {
    let app = App::new();
    let mount = app.session.mount::<dyn Pending>(&Table::default()).unwrap();
    let listed = app.list();
    assert_eq!(listed.tools.len(), 5);
    drop(mount);
    assert!(app.list().tools.is_empty());
    assert_eq!(failure(app.call(READ, json!({})).await).code, Code::NotFound);
    assert_eq!(failure(app.call_at(&listed.aim, READ, json!({})).await).code, Code::Stale);
}

#[tokio::test]
async fn a_call_aimed_at_an_earlier_mount_is_stale() {
    let app = App::new();
    let first = app.session.mount::<dyn Pending>(&Table::default()).unwrap();
    let (aim, earlier) = (app.list().aim, first.registration());
    drop(first);
    let second = app.session.mount::<dyn Pending>(&Table::default()).unwrap();
    assert_ne!(second.registration(), earlier);
    let refusal = failure(app.call_at(&aim, READ, json!({})).await);
    assert_eq!((refusal.code, refusal.stage), (Code::Stale, Stage::Resolve));
}

#[tokio::test]
async fn instances_share_one_definition_and_are_told_apart_by_label() {
    let app = App::new();
    let (mut left, right) = (String::from("left"), String::from("right"));
    let mut mount = app.session.mount_instance::<dyn Editor>("a", &left).unwrap();
    let alone = names(&app.list());
    let _other = app.session.mount_instance::<dyn Editor>("b", &right).unwrap();
    let listing = app.list();
    assert_eq!(names(&listing), alone);
    let labels: Vec<_> = listing.mounts.iter().map(|it| it.instance.as_deref().unwrap()).collect();
    assert_eq!(labels, ["a", "b"]);
    assert!(listing.tools.iter().all(|tool| tool.input().property("instance").is_some()));

    let set = |arguments| app.call("view_notes_editor_set_text", arguments);
    output(serving(&mut mount, &mut left, set(json!({"instance": "a", "text": "new"}))).await);
    assert_eq!(left, "new");
    assert_eq!(failure(set(json!({"text": "x"})).await).issues[0].path, "/instance");
    let unknown = failure(set(json!({"instance": "c", "text": "x"})).await);
    assert_eq!(unknown.code, Code::Stale);
    assert!(unknown.message.contains(r#"["a", "b"]"#), "{}", unknown.message);
}

#[tokio::test]
async fn an_unavailable_action_keeps_its_definition_and_gives_its_reason() {
    let (app, mut table) = (App::new(), Table::default());
    let mut mount = app.session.mount::<dyn Pending>(&table).unwrap();
    let before = app.list();
    let sort = || {
        app.call_at(
            &before.aim,
            "view_invoices_pending_sort",
            json!({"column": "id", "direction": "ascending"}),
        )
    };

    mount.disable::<PendingSort>("The table is still loading.");
    let after = app.list();
    let hashes = |tools: &[&Contract]| tools.iter().map(|tool| tool.hash()).collect::<Vec<_>>();
    assert_eq!(hashes(&after.tools), hashes(&before.tools));
    let reasons: Vec<_> =
        after.mounts[0].tools.iter().filter_map(|it| it.unavailable.as_deref()).collect();
    assert_eq!(reasons, ["The table is still loading."]);
    let refusal = failure(sort().await);
    assert_eq!(refusal.code, Code::Unavailable);
    assert!(refusal.message.ends_with("The table is still loading."));

    mount.enable::<PendingSort>();
    output(serving(&mut mount, &mut table, sort()).await);
}

#[tokio::test]
async fn a_binding_that_refuses_is_heard_and_one_that_panics_stays_private() {
    let (app, mut table) = (App::new(), Table::default());
    let mut mount = app.session.mount::<dyn Pending>(&table).unwrap();
    serving(&mut mount, &mut table, async {
        let refusal =
            failure(app.call("view_invoices_pending_set_selection", json!({"ids": [9]})).await);
        assert_eq!(
            (refusal.code, &*refusal.message),
            (Code::DomainError, "That row is not in the table.")
        );
        let panic =
            failure(app.call("view_invoices_pending_set_columns", json!({"columns": []})).await);
        assert_eq!(panic.code, Code::Internal);
        assert!(!panic.message.contains("layout"));
        output(app.call(READ, json!({})).await);
    })
    .await;
}

#[tokio::test(start_paused = true)]
async fn a_call_to_a_ui_that_hangs_times_out_and_does_not_run_when_it_wakes() {
    let (app, mut table) = (App::new(), Table::default());
    let mut mount = app.session.mount::<dyn Pending>(&table).unwrap();
    let late = failure(app.call("view_invoices_pending_set_selection", json!({"ids": [1]})).await);
    assert_eq!((late.code, late.stage), (Code::Timeout, Stage::Execute));
    mount.answer(&mut table).unwrap();
    assert!(table.selection.borrow().is_empty());
}

#[tokio::test]
async fn a_mount_that_goes_away_mid_call_tells_the_caller() {
    let app = App::new();
    let mut mount = app.session.mount::<dyn Pending>(&Table::default()).unwrap();
    let (reply, ()) = tokio::join!(app.call(READ, json!({})), async move { mount.ready().await });
    let gone = failure(reply);
    assert_eq!((gone.code, gone.stage), (Code::Stale, Stage::Execute));
}

#[tokio::test]
async fn a_queued_call_does_not_run_once_the_dialog_shows_another_row() {
    let (app, mut dialog) = (App::new(), Dialog(Some(7)));
    let mut mount = app.session.mount::<dyn ChaseDialog>(&dialog).unwrap();
    let (reply, ()) = tokio::join!(app.call("view_invoices_chase_next", json!({})), async {
        mount.ready().await;
        dialog.0 = Some(20);
        mount.answer(&mut dialog).unwrap();
    });
    assert_eq!((failure(reply).code, dialog.0), (Code::Stale, Some(20)));
}

#[tokio::test]
async fn a_binding_may_borrow_the_state_of_one_frame() {
    struct Frame<'a>(&'a mut String);
    impl Editor for Frame<'_> {
        fn text(&self) -> String {
            self.0.clone()
        }
        fn set_text(&mut self, text: String) {
            *self.0 = text;
        }
        fn discard(&mut self) {}
    }
    let (app, mut note) = (App::new(), String::from("draft"));
    let mut mount = app.session.mount_instance::<dyn Editor>("a", &Frame(&mut note)).unwrap();
    let read = app.call("view_notes_editor_text", json!({"instance": "a"}));
    assert_eq!(output(serving(&mut mount, &mut Frame(&mut note), read).await), "draft");
}
