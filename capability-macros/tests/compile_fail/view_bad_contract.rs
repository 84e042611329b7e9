use capability_runtime::view;

#[view(id = "invoices..pending", expose(mcp))]
trait Pending<T> {}

/// A view whose tool name is too long for a model provider.
#[view(id = "accounts.receivable.invoices.pending.by_customer")]
#[table(sort = u32)]
trait Long {
    /// Look.
    #[observation]
    fn read_everything(&self);
}

#[view(id = "table")]
struct Table;

fn main() {}
