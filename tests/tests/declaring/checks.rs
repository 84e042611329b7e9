//! `validate` and `preview`.

use capability_runtime::approval::Preview;
use capability_runtime::{Actor, Error, Result, Stage, State, capabilities, capability};
use serde_json::json;

use crate::{Ledger, ada, call, harness};

/// Send money.
#[capability(
    side_effect = "external",
    risk = "low",
    expose(mcp),
    validate = affordable,
    preview = wording::transfer
)]
async fn transfer(_to: String, _ledger: State<Ledger>, _cents: u64, _actor: Actor) {}

fn affordable(to: &str, ledger: &Ledger, cents: &u64, _: &Actor) -> Result<()> {
    if *cents > ledger.balance {
        return Err(Error::domain(format!("There is not {cents} to send to {to}.")));
    }
    Ok(())
}

mod wording {
    use super::*;

    pub async fn transfer(
        to: &str,
        ledger: &State<Ledger>,
        cents: &u64,
        actor: &Actor,
    ) -> Result<Preview> {
        tokio::task::yield_now().await;
        assert_eq!(*actor, ada());
        Ok(Preview::new(format!("Send {cents} of {} to {to}", ledger.balance)))
    }
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Account {
    name: String,
}

/// Close an account.
#[capability(
    side_effect = "destructive",
    risk = "low",
    expose(mcp),
    validate = Account::exists,
    preview = Account::closing
)]
fn close(_account: Account) {}

impl Account {
    async fn exists(&self) -> anyhow::Result<()> {
        anyhow::ensure!(self.name == "savings", "no row in table accounts");
        Ok(())
    }

    fn closing(&self) -> Result<Preview> {
        Ok(Preview::new(format!("Close {}", self.name)))
    }
}

/// Close the books.
#[capability(side_effect = "destructive", risk = "low", expose(mcp), validate = too_early)]
fn close_books() {}

fn too_early() -> Result<()> {
    Err(Error::domain("The year has not ended."))
}

#[tokio::test]
async fn validate_sees_the_parameters_and_refuses_before_anyone_is_asked() {
    let harness = harness(capabilities![self]);
    for (id, arguments, message) in [
        ("transfer", json!({"to": "Bo", "cents": 101}), "There is not 101 to send to Bo."),
        ("close_books", json!({}), "The year has not ended."),
    ] {
        let error = call(&harness, id, arguments).await.unwrap_err();
        let failure = error.failure().unwrap();
        assert_eq!((failure.stage, failure.message.as_str()), (Stage::Domain, message));
    }
}

#[tokio::test]
async fn any_other_error_from_validate_stays_private() {
    let error =
        call(&harness(capabilities![self]), "close", json!({"name": "x"})).await.unwrap_err();
    assert_eq!(error.stage(), Stage::Domain);
    assert!(!error.to_json().contains("accounts"));
}

#[tokio::test]
async fn the_approver_sees_a_sync_or_an_async_preview() {
    let harness = harness(capabilities![self]);
    for (id, arguments, text) in [
        ("transfer", json!({"to": "Bo", "cents": 30}), "Send 30 of 100 to Bo"),
        ("close", json!({"name": "savings"}), "Close savings"),
    ] {
        let waiting = call(&harness, id, arguments).await.unwrap_err();
        let approval = harness.approve(&waiting, &ada()).await.unwrap();
        assert_eq!(approval.proposal().preview.as_ref().unwrap().text, text);
    }
}
