//! A small application with a table, a dialog, a navigation bar and notes, and a model's way to call them.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Mutex;

use capability_runtime::call::Failure;
use capability_runtime::prelude::*;
use capability_runtime::testing::Harness;
use capability_runtime::view::{Aim, Direction, Listing, Mount, Session, Sort, View};
use capability_runtime::{Gateway, Invocation, Reply, Scope};
use serde_json::Value;

pub const READ: &str = "view_invoices_pending_read_state";

/// What the domain capabilities have done.
#[derive(Default)]
pub struct Ledger(Mutex<Vec<String>>);

#[derive(Deserialize, JsonSchema)]
pub struct Chase {
    #[serde(alias = "id")]
    #[schemars(range(min = 1))]
    pub invoice_id: u64,
    pub status: String,
}

/// Record how collecting an invoice is going.
#[capability(side_effect = "write", risk = "low", expose(contextual, direct), tags("collections"))]
pub fn update_collection_status(ledger: State<Ledger>, call: Call, input: Chase) -> Surface {
    ledger.0.lock().unwrap().push(format!("{} {}", input.status, input.invoice_id));
    call.surface()
}

/// Write an invoice off.
#[capability(
    side_effect = "destructive",
    risk = "high",
    expose(contextual),
    summary = "Write off invoice {invoice_id}"
)]
pub fn write_off(ledger: State<Ledger>, invoice_id: u64, reason: String) {
    ledger.0.lock().unwrap().push(format!("wrote off {invoice_id}: {reason}"));
}

/// Count the invoices.
#[capability(side_effect = "read", risk = "low", expose(ai_sdk), tags("invoices"))]
fn count_invoices() -> u32 {
    3
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Invoice {
    pub id: u64,
    pub cents: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Column {
    Id,
    Cents,
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Filters {
    pub min_cents: Option<u64>,
}

/// The table of pending invoices.
#[view(id = "invoices.pending", expose(ai_sdk, webmcp))]
#[table(row = Invoice, filters = Filters, columns = Column, sort = Column, selection = u64)]
pub trait Pending {}

/// Not `Send`, like the state of most UIs.
#[derive(Default)]
pub struct Table {
    pub filters: Filters,
    pub columns: Vec<Column>,
    pub sort: Option<Sort<Column>>,
    pub selection: Rc<RefCell<Vec<u64>>>,
}

impl Pending for Table {
    fn read_state(&self) -> PendingState {
        let all = [(1, 500), (2, 900), (3, 100)].map(|(id, cents)| Invoice { id, cents });
        let mut rows: Vec<_> =
            all.into_iter().filter(|row| Some(row.cents) >= self.filters.min_cents).collect();
        if let Some(Sort { column, direction }) = self.sort {
            rows.sort_by_key(|row| if column == Column::Id { row.id } else { row.cents });
            if direction == Direction::Descending {
                rows.reverse();
            }
        }
        PendingState {
            total: rows.len() as u64,
            rows,
            filters: self.filters.clone(),
            columns: self.columns.clone(),
            sort: self.sort,
            selection: self.selection.borrow().clone(),
        }
    }

    fn set_filters(&mut self, filters: Filters) -> Result<()> {
        self.filters = filters;
        Ok(())
    }

    fn set_columns(&mut self, columns: Vec<Column>) -> Result<()> {
        assert!(!columns.is_empty(), "the layout engine divided by zero");
        self.columns = columns;
        Ok(())
    }

    fn sort(&mut self, sort: Sort<Column>) -> Result<()> {
        self.sort = Some(sort);
        Ok(())
    }

    fn set_selection(&mut self, ids: Vec<u64>) -> Result<()> {
        if ids.iter().any(|id| *id > 3) {
            return Err(Error::domain("That row is not in the table."));
        }
        self.selection.replace(ids);
        Ok(())
    }
}

/// The dialog for one invoice.
#[view(id = "invoices.chase", expose(ai_sdk, webmcp))]
pub trait ChaseDialog {
    /// It applies to the open invoice.
    #[reference(capability = update_collection_status, bind("invoice_id"))]
    fn chase(&self) -> Result<u64>;

    #[reference(capability = write_off, bind("invoice_id"), tool = "write_off_open_invoice")]
    fn write_off(&self) -> Result<u64>;

    /// Move to the next invoice.
    #[action(side_effect = "local_state")]
    fn next(&mut self);
}

pub struct Dialog(pub Option<u64>);

impl ChaseDialog for Dialog {
    fn chase(&self) -> Result<u64> {
        self.0.ok_or_else(|| Error::domain("No invoice is open."))
    }

    fn write_off(&self) -> Result<u64> {
        self.chase()
    }

    fn next(&mut self) {
        self.0 = self.0.map(|id| id + 1);
    }
}

/// A note that the user is writing.
#[view(id = "notes.editor", expose(ai_sdk), instances)]
pub trait Editor {
    /// Read the note.
    #[observation]
    fn text(&self) -> String;

    /// Replace the note.
    #[action(side_effect = "local_state", idempotent)]
    fn set_text(
        &mut self,
        /// The whole new text.
        text: String,
    );

    /// Throw the note away.
    #[action(side_effect = "local_state", approval = "confirm")]
    fn discard(&mut self);
}

impl Editor for String {
    fn text(&self) -> String {
        self.clone()
    }

    fn set_text(&mut self, text: String) {
        *self = text;
    }

    fn discard(&mut self) {
        self.clear();
    }
}

pub fn ada() -> Actor {
    Actor::user("ada")
}

pub fn governance() -> Governance {
    Governance::new(capabilities![self])
}

/// The application, with a session of Ada's.
pub struct App {
    pub harness: Harness,
    pub session: Session,
    pub gateway: Gateway,
    ledger: State<Ledger>,
}

impl App {
    pub fn new() -> Self {
        Self::under(governance())
    }

    pub fn under(governance: Governance) -> Self {
        let ledger = State::new(Ledger::default());
        let harness =
            Harness::new(Runtime::builder(governance).shared_state(ledger.clone())).unwrap();
        let session = harness.runtime().open_session(ada()).unwrap();
        Self { gateway: harness.runtime().gateway(Surface::AiSdk), harness, session, ledger }
    }

    pub fn list(&self) -> Listing<'_> {
        self.gateway.list_views(&ada(), &self.session, &Scope::all())
    }

    /// Calls what is on screen now.
    pub async fn call(&self, tool: &str, arguments: Value) -> Reply {
        self.call_at(&self.list().aim, tool, arguments).await
    }

    pub async fn call_at(&self, aim: &Aim, tool: &str, arguments: Value) -> Reply {
        self.gateway.call(Invocation::with_value(ada(), tool, arguments).aim(aim.clone())).await
    }

    pub fn ledger(&self) -> Vec<String> {
        self.ledger.0.lock().unwrap().clone()
    }
}

/// Runs a UI's event loop until `model` is done.
pub async fn serving<V: View + ?Sized, T>(
    mount: &mut Mount<V>,
    ui: &mut V::Bindings<'_>,
    model: impl Future<Output = T>,
) -> T {
    let mut model = std::pin::pin!(model);
    loop {
        tokio::select! {
            done = &mut model => return done,
            () = mount.ready() => mount.answer(ui).unwrap(),
        }
    }
}

pub fn names<'a>(listing: &Listing<'a>) -> Vec<&'a str> {
    listing.tools.iter().map(|tool| tool.tool_name()).collect()
}

#[track_caller]
pub fn output(reply: Reply) -> Value {
    reply.unwrap().parse().unwrap()
}

#[track_caller]
pub fn failure(reply: Reply) -> Failure {
    reply.unwrap_err().failure().unwrap().clone()
}
