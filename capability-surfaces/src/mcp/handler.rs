//! The rmcp handler: capabilities first, and the composed handler for everything else.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::pin::pin;
use std::sync::Arc;

use capability_runtime::{Actor, Scope};
use futures_util::future::maybe_done;
use rmcp::model::{self, CallToolRequestParams, CallToolResponse, ElicitResult, Extensions};
use rmcp::model::{Implementation, ListToolsResult, PaginatedRequestParams, ServerConfig, Tool};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde::Deserialize;
use tokio::sync::OwnedSemaphorePermit;

use super::call::{Call, Client};
use super::progress::{Feed, Step};
use super::question::{self, Modes, Said};
use super::results::Page;
use super::tools::{Era, Tools};

type Context = RequestContext<RoleServer>;

/// Marks a cursor as the composed handler's.
const THEIR_CURSOR: &str = "then:";

/// What the transport knows of a request, passed through rmcp in its extensions.
pub(super) struct Caller {
    pub(super) actor: Actor,
    /// The scope of this request's lists, in place of the server's.
    pub(super) scope: Option<Scope>,
    /// The arguments of a `tools/call`, as they were sent.
    pub(super) arguments: Option<String>,
    /// Whether the client could answer a request from the server.
    pub(super) has_session: bool,
    /// The request's share of the transport's bound, given back when it has been handled.
    pub(super) _place: Option<OwnedSemaphorePermit>,
}

impl Caller {
    /// Takes the caller out of `extensions`, and leaves its actor for a composed handler to read.
    fn take(extensions: &mut Extensions) -> Result<Arc<Self>, ErrorData> {
        let caller = extensions.remove::<Arc<Self>>();
        #[cfg(feature = "mcp-http")]
        let caller = caller.or_else(|| {
            extensions.get_mut::<axum::http::request::Parts>()?.extensions.remove::<Arc<Self>>()
        });
        let caller =
            caller.ok_or_else(|| ErrorData::internal_error("The request has no caller.", None))?;
        extensions.insert(caller.actor.clone());
        Ok(caller)
    }
}

pub(super) struct Handler<H> {
    pub(super) tools: Arc<Tools>,
    pub(super) other: H,
}

impl<H: ServerHandler> Handler<H> {
    /// Adds this server's own part to what the composed handler says of itself.
    fn introduce(&self, mut info: ServerConfig) -> ServerConfig {
        let options = &self.tools.options;
        info.capabilities.tools.get_or_insert_default();
        if let Some(identity) = &options.identity {
            info.server_info = identity.clone();
        } else if !options.composed {
            let program = std::env::current_exe().unwrap_or_default();
            let name = program.file_stem().unwrap_or_default().to_string_lossy();
            info.server_info = Implementation::new(name, "0.0.0");
        }
        info.instructions = options.instructions.clone().or(info.instructions);
        info
    }

    async fn their_page(
        &self,
        cursor: Option<String>,
        context: Context,
    ) -> Result<ListToolsResult, ErrorData> {
        if !self.tools.options.composed || self.other.get_info().capabilities.tools.is_none() {
            return Ok(ListToolsResult::default());
        }
        let request = PaginatedRequestParams::default().with_cursor(cursor);
        let mut page = self.other.list_tools(Some(request), context).await?;
        // Its list may have changed since start-up.
        page.tools.retain(|tool| !self.tools.reserves(&tool.name));
        Ok(page)
    }

    /// Whether the composed handler has the tool. An unknown name is never left to it, since its refusal
    /// would differ from the one for a hidden capability.
    async fn is_theirs(&self, name: &str, context: &Context) -> bool {
        if !self.tools.may_be_ungoverned(name) {
            return false;
        }
        if self.other.get_tool(name).is_some() {
            return true;
        }
        let (mut cursor, mut seen) = (None, BTreeSet::new());
        while let Ok(page) = self.their_page(cursor, context.clone()).await {
            if page.tools.iter().any(|tool| tool.name == name) {
                return true;
            }
            cursor = page.next_cursor.filter(|next| seen.insert(next.clone()));
            if cursor.is_none() {
                break;
            }
        }
        false
    }

    async fn call_capability(
        &self,
        request: &CallToolRequestParams,
        arguments: &str,
        caller: &Caller,
        context: &Context,
    ) -> Result<CallToolResponse, ErrorData> {
        let revision = context.protocol_version();
        let client = match Era::of(revision.as_ref()) {
            Era::Legacy if caller.has_session => Client::Legacy(&context.peer),
            Era::Legacy => {
                Client::Sessionless(revision.unwrap_or(model::ProtocolVersion::V_2025_03_26))
            }
            Era::Modern => Client::Modern {
                modes: Modes::of(&context.client_capabilities().unwrap_or_default()),
                said: request.request_state.as_ref().and_then(|about| {
                    let response = request.input_responses.as_ref()?.get(question::KEY)?;
                    Some((about.into(), Said::of(&ElicitResult::deserialize(response).ok()?)))
                }),
            },
        };
        let feed = context.meta.get_progress_token().map(Feed::new);
        let call = Call {
            tools: &self.tools,
            actor: &caller.actor,
            name: &request.name,
            arguments,
            client,
            feed: feed.as_ref(),
        };
        let mut answer = pin!(maybe_done(call.answer()));
        loop {
            match Feed::next(feed.as_ref(), answer.as_mut()).await {
                // Progress that cannot be sent changes nothing about the call.
                Step::Progress(report) => _ = context.peer.send_notification(*report).await,
                Step::Done(answer) => return answer.into_rmcp(),
            }
        }
    }
}

/// Hands requests to the composed handler.
macro_rules! forward {
    ($($method:ident($($request:ident: $params:ty)?) -> $result:ty;)+) => {
        $(async fn $method(&self, $($request: $params,)? mut context: Context) -> Result<$result, ErrorData> {
            let _caller = Caller::take(&mut context.extensions)?;
            self.other.$method($($request,)? context).await
        })+
    };
}

/// Hands notifications to the composed handler.
macro_rules! pass_on {
    ($($method:ident($($notification:ident: $params:ty)?);)+) => {
        $(async fn $method(&self, $($notification: $params,)? mut context: NotificationContext<RoleServer>) {
            if let Ok(_caller) = Caller::take(&mut context.extensions) {
                self.other.$method($($notification,)? context).await;
            }
        })+
    };
}

#[allow(deprecated, reason = "a composed handler may still serve logging and subscriptions")]
impl<H: ServerHandler> ServerHandler for Handler<H> {
    fn get_info(&self) -> ServerConfig {
        self.introduce(self.other.get_info())
    }

    fn supported_protocol_versions(&self) -> Cow<'static, [model::ProtocolVersion]> {
        self.other.supported_protocol_versions()
    }

    async fn initialize(
        &self,
        request: model::InitializeRequestParams,
        mut context: Context,
    ) -> Result<model::InitializeResult, ErrorData> {
        let _caller = Caller::take(&mut context.extensions)?;
        Ok(self.introduce(self.other.initialize(request, context).await?))
    }

    async fn discover(&self, mut context: Context) -> Result<model::DiscoverResult, ErrorData> {
        let _caller = Caller::take(&mut context.extensions)?;
        let mut found = self.other.discover(context).await?;
        let info = self.get_info();
        found.capabilities.tools.get_or_insert_default();
        found.instructions = info.instructions.or(found.instructions);
        Ok(found.with_server_info(info.server_info))
    }

    async fn list_tools(
        &self,
        request: Option<PaginatedRequestParams>,
        mut context: Context,
    ) -> Result<ListToolsResult, ErrorData> {
        let caller = Caller::take(&mut context.extensions)?;
        let cursor = request.and_then(|request| request.cursor);
        let theirs = cursor.as_deref().and_then(|cursor| cursor.strip_prefix(THEIR_CURSOR));
        let theirs = theirs.filter(|_| self.tools.options.composed).map(str::to_owned);
        // rmcp marks the list as private and not to be kept, since nothing here says otherwise.
        let mut list = ListToolsResult::default();
        if theirs.is_none() {
            let era = Era::of(context.protocol_version().as_ref());
            let scope = caller.scope.as_ref().unwrap_or(&self.tools.options.scope);
            let page = match &cursor {
                Some(cursor) => Page::at(&self.tools, &caller.actor, scope, era, cursor)?,
                None => Page::first(&self.tools, &caller.actor, scope, era),
            };
            list.tools = page.tools();
            list.next_cursor = page.next;
        }
        if list.next_cursor.is_none() {
            let page = self.their_page(theirs, context).await?;
            list.tools.extend(page.tools);
            list.next_cursor = page.next_cursor.map(|cursor| format!("{THEIR_CURSOR}{cursor}"));
        }
        Ok(list)
    }

    async fn call_tool(
        &self,
        mut request: CallToolRequestParams,
        mut context: Context,
    ) -> Result<CallToolResponse, ErrorData> {
        let caller = Caller::take(&mut context.extensions)?;
        let unreadable =
            |cause: &str| ErrorData::invalid_params(format!("Invalid arguments: {cause}."), None);
        let arguments =
            caller.arguments.as_deref().ok_or_else(|| unreadable("the call is ambiguous"))?;
        let arguments = super::arguments::text(arguments);
        if !self.is_theirs(&request.name, &context).await {
            let call = self.call_capability(&request, arguments, &caller, &context);
            // rmcp sends nothing for a request that was cancelled.
            let cancelled = || Err(ErrorData::internal_error("The call was cancelled.", None));
            return context.ct.run_until_cancelled(call).await.unwrap_or_else(cancelled);
        }
        if !arguments.is_empty() {
            request.arguments =
                serde_json::from_str(arguments).map_err(|error| unreadable(&error.to_string()))?;
        }
        self.other.call_tool(request, context).await
    }

    /// rmcp asks this before it knows the actor, so it must not tell of capabilities.
    fn get_tool(&self, name: &str) -> Option<Tool> {
        self.other.get_tool(name).filter(|_| self.tools.may_be_ungoverned(name))
    }

    fn accepted_subscription_filter(
        &self,
        requested: &model::SubscriptionFilter,
    ) -> Option<model::SubscriptionFilter> {
        self.other.accepted_subscription_filter(requested)
    }

    async fn listen(&self, context: SubscriptionContext) -> Result<(), ErrorData> {
        self.tools.closing.run_until_cancelled(self.other.listen(context)).await.unwrap_or(Ok(()))
    }

    forward! {
        ping() -> ();
        complete(request: model::CompleteRequestParams) -> model::CompleteResult;
        set_level(request: model::SetLevelRequestParams) -> ();
        get_prompt(request: model::GetPromptRequestParams) -> model::GetPromptResponse;
        list_prompts(request: Option<PaginatedRequestParams>) -> model::ListPromptsResult;
        list_resources(request: Option<PaginatedRequestParams>) -> model::ListResourcesResult;
        list_resource_templates(request: Option<PaginatedRequestParams>) -> model::ListResourceTemplatesResult;
        read_resource(request: model::ReadResourceRequestParams) -> model::ReadResourceResponse;
        read_resource_directory(request: model::ReadResourceDirectoryRequestParams) -> model::ReadResourceDirectoryResult;
        subscribe(request: model::SubscribeRequestParams) -> ();
        unsubscribe(request: model::UnsubscribeRequestParams) -> ();
        get_task(request: model::GetTaskParams) -> model::GetTaskResult;
        update_task(request: model::UpdateTaskParams) -> ();
        cancel_task(request: model::CancelTaskParams) -> ();
        list_skills(request: Option<PaginatedRequestParams>) -> model::ListSkillsResult;
        get_skill(request: model::GetSkillRequestParams) -> model::GetSkillResult;
        on_custom_request(request: model::CustomRequest) -> model::CustomResult;
    }

    pass_on! {
        on_cancelled(notification: model::CancelledNotificationParam);
        on_progress(notification: model::ProgressNotificationParam);
        on_initialized();
        on_roots_list_changed();
        on_custom_notification(notification: model::CustomNotification);
    }
}
