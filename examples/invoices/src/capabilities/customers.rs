//! Customers and their bank accounts.

use capability_runtime::prelude::*;

use super::find_customer;
use crate::ledger::{Customer, Ledger};

/// Get one customer by their number.
#[capability(side_effect = "read", risk = "low", expose(mcp, direct, ai_sdk), tags("customers"))]
pub async fn get_customer(ledger: State<Ledger>, customer_id: u32) -> Result<Customer> {
    find_customer(&mut ledger.read().await?, customer_id).await
}

/// A customer's new bank account.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct BankAccount {
    /// Whose it is.
    pub customer_id: u32,
    /// Its IBAN, in capitals and without spaces.
    #[schemars(extend("pattern" = "^[A-Z]{2}[0-9]{2}[A-Z0-9]{11,30}$"))]
    pub iban: Secret<String>,
}

/// Change the bank account that a customer's refunds go to.
#[capability(
    side_effect = "write",
    risk = "critical",
    expose(mcp, direct),
    tags("customers"),
    summary = "Change the bank account of customer {customer_id}",
    preview = preview_account
)]
pub async fn set_bank_account(
    ledger: State<Ledger>,
    call: Call,
    account: BankAccount,
) -> Result<Customer> {
    let mut books = ledger.write().await?;
    let mut customer = find_customer(&mut books, account.customer_id).await?;
    call.check_revision(&redirection(&customer, &account))?;
    customer.iban = account.iban;
    books.save_customer(&mut customer).await?;
    books.commit().await?;
    Ok(customer)
}

async fn preview_account(
    ledger: &State<Ledger>,
    _: &Call,
    account: &BankAccount,
) -> Result<Preview> {
    Ok(redirection(&find_customer(&mut ledger.read().await?, account.customer_id).await?, account))
}

/// The arguments are shown with the IBAN masked, so this gives the reviewer its end to check by phone.
fn redirection(customer: &Customer, account: &BankAccount) -> Preview {
    let iban = account.iban.expose();
    let end = iban.get(iban.len().saturating_sub(4)..).unwrap_or_default();
    Preview::new(format!("Send refunds for {} to the account that ends in {end}", customer.name))
        .revision(customer.version)
}
