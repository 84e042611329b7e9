//! rmcp's side: its own `#[tool]`, in a static router, with no checks.

use std::sync::LazyLock;

use rmcp::handler::server::router::tool::ToolRouter;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::{ServerCapabilities, ServerConfig};
use rmcp::{Json, ServerHandler, tool, tool_handler, tool_router};

use crate::work::{self, Order, Quote, Rows, Search};

/// The server.
#[derive(Clone)]
pub struct Plain;

#[tool_router]
impl Plain {
    #[tool(description = work::DESCRIPTION)]
    async fn quote(&self, Parameters(order): Parameters<Order>) -> Json<Quote> {
        Json(work::quote(order))
    }

    #[tool(description = work::DESCRIPTION)]
    async fn reverse(&self, Parameters(input): Parameters<Rows>) -> Json<Rows> {
        Json(work::reverse(input))
    }

    #[tool(description = work::DESCRIPTION)]
    async fn search(&self, Parameters(input): Parameters<Search>) -> Json<Search> {
        Json(input)
    }
}

/// The same 300 tools as ours.
pub static ROUTER: LazyLock<ToolRouter<Plain>> = LazyLock::new(|| {
    let names = (4..work::TOOLS).map(|n| format!("quote_{n:03}")).chain(["place".to_owned()]);
    names.fold(Plain::tool_router(), |router, name| {
        let mut tool = Plain::quote_tool_attr();
        tool.name = name.into();
        router.with_route((tool, Plain::quote))
    })
});

#[tool_handler(router = ROUTER)]
impl ServerHandler for Plain {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
    }
}
