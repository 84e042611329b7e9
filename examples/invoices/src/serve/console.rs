//! The Inspector, the approval pages, the catalogue and the workbench.

use axum::Router;
use capability_surfaces::console::Console;
use invoices::staff;

use super::App;

pub const PATH: &str = "/console";

/// Everyone who is signed in can decide their approvals here. Only an operator sees the rest.
pub fn routes(app: &App) -> Router {
    let console =
        Console::new(&app.runtime, app.sign_in.clone(), |actor| actor.has_role(staff::OPERATOR));
    Router::new().nest(PATH, console.title("Invoices").actors(staff::everyone()).router())
}
