//! Capabilities beside an existing rmcp handler.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::http::request::Parts;
use capability_runtime::Actor;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::*;
use rmcp::service::{RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler, tool, tool_handler, tool_router};
use serde_json::json;
use tokio::sync::mpsc;

use crate::wire::*;

#[derive(Clone)]
struct Old;

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Greeting {
    #[schemars(extend("x-mcp-header" = "Word"))]
    word: String,
}

#[tool_router]
impl Old {
    /// Greet the caller.
    #[tool]
    fn greet(
        &self,
        Parameters(greeting): Parameters<Greeting>,
        context: RequestContext<RoleServer>,
    ) -> String {
        json!(format!("{} {}", greeting.word, context.extensions.get::<Actor>().unwrap().id()))
            .to_string()
    }
}

#[tool_handler]
impl ServerHandler for Old {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_prompts().enable_tools().build())
            .with_server_info(Implementation::new("old", "1.0"))
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListPromptsResult, ErrorData> {
        Ok(ListPromptsResult::with_all_items(vec![Prompt::new("dun", Some("Chase a debt."), None)]))
    }
}

/// Lists `first` and then, on a second page and once `more` is set, tools named as capabilities are.
#[derive(Clone, Default)]
struct Paged {
    more: Arc<AtomicBool>,
}

impl ServerHandler for Paged {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
    }

    async fn list_tools(
        &self,
        request: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let is_first = request.and_then(|request| request.cursor).is_none();
        let names: &[_] = match (is_first, self.more.load(Ordering::SeqCst)) {
            (true, _) => &["first"],
            (false, false) => &["second"],
            (false, true) => &["second", "unexposed", "write_off"],
        };
        let tools = names.iter().map(|name| Tool::new(*name, "Old.", JsonObject::new())).collect();
        Ok(ListToolsResult {
            next_cursor: is_first.then(|| "2".into()),
            ..ListToolsResult::with_all_items(tools)
        })
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        Ok(CallToolResult::success(vec![ContentBlock::text(json!(request.arguments).to_string())])
            .into())
    }
}

#[tokio::test(start_paused = true)]
async fn old_prompts_and_tools_are_served_beside_capabilities_on_stdio() {
    for version in [MODERN, LEGACY] {
        let server = App::new().server().compose(|| Old).await.unwrap();
        assert_eq!(server.ungoverned(), ["greet"]);
        let mut client = Pipe::open(server, version, json!({})).await;
        let listed = client.ask(list()).await;
        assert!(names(&listed).starts_with(&["add"]) && names(&listed).ends_with(&["greet"]));
        assert_eq!(said(&client.ask(call("greet", json!({"word": "hello"}))).await), "hello ada");
        assert_eq!(said(&client.ask(call("add", json!({"a": 1, "b": 2}))).await)["sum"], 3);
        assert_eq!(
            client.ask(request(1, "prompts/list", json!({}))).await["result"]["prompts"][0]["name"],
            "dun"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn over_http_an_old_tool_knows_its_caller_and_keeps_its_header_checks() {
    let server = App::new().server().compose(|| Old).await.unwrap();
    let http = server.instructions("Be brief.").http(URL, identity()).unwrap();
    let greet = Post::new(call("greet", json!({"word": "hello"}))).set("x-user", "bob");
    assert_eq!(
        said(&greet.clone().add("mcp-param-word", "hello").to(&http).await.json().await),
        "hello bob"
    );
    assert_eq!(greet.add("mcp-param-word", "bye").to(&http).await.status, 400);
    let found = Post::new(request(1, "server/discover", json!({}))).to(&http).await.json().await;
    assert_eq!(found["result"]["_meta"]["io.modelcontextprotocol/serverInfo"]["name"], "old");
    assert_eq!(found["result"]["instructions"], "Be brief.");
}

#[tokio::test(start_paused = true)]
async fn a_hidden_capability_and_an_unknown_tool_still_get_the_same_bytes() {
    let http = App::new().server().compose(|| Old).await.unwrap().http(URL, identity()).unwrap();
    for arguments in [json!({}), json!(null), json!([5])] {
        let answer = async |name| {
            let mut reply = Post::new(call(name, arguments.clone())).to(&http).await;
            (reply.status, reply.headers.clone(), reply.text().await.replace(name, "NAME"))
        };
        assert_eq!(answer("salaries").await, answer("salariez").await);
    }
}

#[tokio::test(start_paused = true)]
async fn an_old_tool_cannot_take_a_capabilitys_name_at_start_up_or_later() {
    let (app, paged) = (App::new(), Paged::default());
    let compose = || {
        let paged = paged.clone();
        app.server().compose(move || paged.clone())
    };
    let mut client = Pipe::open(compose().await.unwrap(), MODERN, json!({})).await;
    paged.more.store(true, Ordering::SeqCst);
    assert!(compose().await.err().unwrap().to_string().contains("unexposed, write_off"));

    let cursor = client.ask(list()).await["result"]["nextCursor"].clone();
    assert_eq!(
        names(&client.ask(request(1, "tools/list", json!({"cursor": cursor}))).await),
        ["second"]
    );
    assert_eq!(said(&client.ask(call("second", json!({"a": 1}))).await), json!({"a": 1}));
    assert_eq!(
        said(&client.ask(call("write_off", json!({"id": 7}))).await)["status"],
        "approval_required"
    );
    assert_eq!(client.ask(call("unexposed", json!({}))).await["error"]["code"], -32602);
}

/// Reports whom `listen` finds in the request's own extensions, and whom in those of its `Parts`.
#[derive(Clone)]
struct Listening(mpsc::UnboundedSender<[Option<Actor>; 2]>);

impl ServerHandler for Listening {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(
            ServerCapabilities::builder().enable_prompts().enable_prompts_list_changed().build(),
        )
    }

    fn accepted_subscription_filter(
        &self,
        asked: &SubscriptionFilter,
    ) -> Option<SubscriptionFilter> {
        Some(asked.clone())
    }

    async fn listen(&self, context: SubscriptionContext) -> Result<(), ErrorData> {
        let extensions = &context.request_context().extensions;
        let in_parts = extensions.get::<Parts>().and_then(|parts| parts.extensions.get::<Actor>());
        self.0.send([extensions.get::<Actor>().cloned(), in_parts.cloned()]).unwrap();
        Ok(())
    }
}

#[tokio::test(start_paused = true)]
async fn an_old_handlers_listen_finds_its_caller_on_either_transport() {
    let (app, (sender, mut found)) = (App::new(), mpsc::unbounded_channel());
    let server = async || {
        let listening = Listening(sender.clone());
        app.server().compose(move || listening.clone()).await.unwrap()
    };
    let listen =
        request(1, "subscriptions/listen", json!({"notifications": {"promptsListChanged": true}}));

    let mut client = Pipe::open(server().await, MODERN, json!({})).await;
    client.send(listen.clone()).await;
    client.hear().await;
    assert_eq!(found.try_recv().unwrap()[0], Some(Actor::user("ada")));

    let http = server().await.http(URL, identity()).unwrap();
    Post::new(listen).set("x-user", "bob").to(&http).await.hear().await;
    assert_eq!(found.try_recv().unwrap()[1], Some(Actor::user("bob")));
}
