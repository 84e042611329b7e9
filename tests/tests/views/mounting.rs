//! A Rust UI mounts a view, answers calls on its own thread, and unmounts it.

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
