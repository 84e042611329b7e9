//! MCP over Streamable HTTP.

use axum::http::header::AUTHORIZATION;
use capability_surfaces::mcp::{Denial, Error, Http, Identity, Server};

use super::App;

pub fn url(app: &App) -> String {
    format!("{}/mcp", app.origin)
}

/// With an OAuth server, `Bearer` takes the place of this resolver and checks its JWTs.
pub fn endpoint(app: &App) -> Result<Http, Error> {
    let credentials = app.credentials.clone();
    let identity = Identity::resolver(move |request| {
        std::future::ready(credentials.bearer(&request.headers).ok_or_else(|| {
            match request.headers.get(AUTHORIZATION) {
                Some(_) => Denial::Invalid("The token is not known.".into()),
                None => Denial::Missing,
            }
        }))
    });
    Server::new(app.runtime.clone()).http(&url(app), identity)
}
