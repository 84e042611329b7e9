//! The macros of `capability-runtime`. Use them through that crate, which re-exports them.

mod attribute;
mod capability;
mod libraries;
mod manifest;
mod origin;
mod problems;
mod registry;
mod schema;
mod view;
mod words;

use proc_macro::TokenStream;

/// Declares a function as a capability. The function stays a plain function.
///
/// `side_effect`, `risk` and a doc comment are required. Values are literals.
///
/// | Key | Meaning |
/// |---|---|
/// | `side_effect` | `"none"`, `"read"`, `"prepare"`, `"write"`, `"destructive"` or `"external"` |
/// | `risk` | `"low"`, `"medium"`, `"high"` or `"critical"` |
/// | `description` | What the model reads, in place of the doc comment |
/// | `expose(…)` | Any of `direct`, `ai_sdk`, `mcp`, `webmcp`, `contextual` and `test`; absent means nowhere |
/// | `id` | The audit identity and tool name; by default the function's name |
/// | `title`, `version`, `tags("…")` | A name for people, the author's version, and the scope tokens of discovery |
/// | `scope`, `network = "forbidden"` | Declared reach, for policies and reviewers; not a sandbox |
/// | `approval = "confirm"` or `"review"` | Raises the default gate |
/// | `ungated = "why"` | Waives the default gate |
/// | `summary = "Write off invoice {id}"` | The line in approvals and the audit |
/// | `validate = path`, `preview = path` | Domain rules, and what an approver sees; both take the parameters by reference |
/// | `timeout = "30s"`, `max_output_bytes` | Its own bounds |
/// | `idempotent`, `retry = 2` | `retry` on an effect needs `idempotent` |
/// | `idempotency_key = "field"` | The input field that holds an idempotency key |
/// | `handle = Name` | Names the typed handle, which otherwise has the function's name |
///
/// `State<T>`, `Actor` and `Call` parameters are injected. Every other parameter comes from the caller and needs
/// `Deserialize` and `JsonSchema`: a lone struct is the whole input, and otherwise each is a property.
///
/// The function may be sync or async. It returns `T` or `Rich<T>`, in a `Result` or not, where `T` has
/// `Serialize` and `JsonSchema`.
#[proc_macro_attribute]
pub fn capability(attribute: TokenStream, item: TokenStream) -> TokenStream {
    capability::expand(attribute.into(), item.into()).into()
}

/// Declares a trait as a view: what a screen lets a model read and steer.
///
/// `id` and a doc comment are required. Values are literals.
///
/// | Key | Meaning |
/// |---|---|
/// | `id = "invoices.pending"` | Names joined by dots. Each prefix is a scope token |
/// | `expose(…)` | `ai_sdk`, `webmcp` or both; absent means nowhere |
/// | `instances` | A session may mount it several times, and its tools take an `instance` label |
/// | `description` | What the model reads, in place of the doc comment |
///
/// Each method is synchronous, has no body, and has one of these attributes:
///
/// | Attribute | Meaning |
/// |---|---|
/// | `#[observation]` | Reads what the view shows. It takes `&self` |
/// | `#[action(side_effect = "local_state")]` | Changes it, or with `"navigation"` leaves it. It may be `idempotent` |
/// | `#[reference(capability = path, bind("key"))]` | Offers a domain capability. The method returns the key's value, or a tuple for several. `tool = "…"` renames it |
///
/// Observations and actions take parameters and return results as a `#[capability]` does, and accept its `risk`
/// (by default `"low"`), `description`, `title`, `version`, `approval`, `summary`, `timeout` and
/// `max_output_bytes`. Each gets a typed handle named after the trait and the method, such as `PendingSort`.
///
/// `#[table(row = Row, …)]` below `#[view]` declares `read_state`, a struct for it to return (`PendingState` for
/// the trait `Pending`), and an action for each other part that it names:
///
/// | Part | Method |
/// |---|---|
/// | `filters = Filters` | `set_filters(&mut self, filters: Filters) -> Result<()>` |
/// | `columns = Column` | `set_columns(&mut self, columns: Vec<Column>) -> Result<()>` |
/// | `sort = Column` | `sort(&mut self, sort: Sort<Column>) -> Result<()>` |
/// | `selection = Id` | `set_selection(&mut self, ids: Vec<Id>) -> Result<()>` |
#[proc_macro_attribute]
pub fn view(attribute: TokenStream, item: TokenStream) -> TokenStream {
    view::expand(attribute.into(), item.into()).into()
}

/// Gives the `Registry` of the crates that it names, as in `capabilities![crate, billing]`.
///
/// A dependency is named as it is in code, and naming it here links it. A path, such as `crate::refunds` or
/// `self`, admits only what is written in that module and below it.
#[proc_macro]
pub fn capabilities(input: TokenStream) -> TokenStream {
    registry::expand(input.into()).into()
}

/// Derives schemars' `JsonSchema`, and shows the runtime what that derive leaves out of a schema.
///
/// It takes the same attributes and gives the same schema. Beside that, it lets `build()` enforce or refuse a bound
/// that schemars drops, such as `length` on a map, and lets a call run the `validator` and `garde` rules of a field's
/// type.
#[proc_macro_derive(JsonSchema, attributes(schemars, serde, validate, garde))]
pub fn json_schema(item: TokenStream) -> TokenStream {
    schema::expand(item.into()).into()
}

/// Removes its item, once the derives above it have seen it.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn erase(_: TokenStream, _: TokenStream) -> TokenStream {
    TokenStream::new()
}
