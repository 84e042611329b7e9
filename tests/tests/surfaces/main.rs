//! The guarantees that a surface could break, written once and run on every surface through its wire format.
//!
//! To add a surface, write a [`drivers::Driver`] and give it a line in `on_every_surface!`.

/// Makes a test of each `async fn name(way: Way)` for every way in.
macro_rules! on_every_surface {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            use capability_surfaces::llm::Provider;

            use $crate::drivers::direct::Direct;
            use $crate::drivers::mcp::{Http, Route, Stream};
            use $crate::drivers::model::Model;
            use $crate::drivers::webmcp::Webmcp;

            on_every_surface! { @$test:
                mcp_stream = Stream(Route::FastLane),
                mcp_stream_through_rmcp = Stream(Route::Rmcp),
                mcp_stream_2025 = Stream(Route::Legacy),
                mcp_http = Http(Route::FastLane),
                mcp_http_through_rmcp = Http(Route::Rmcp),
                mcp_http_2025 = Http(Route::Legacy),
                openai_chat = Model(Provider::OpenAiChat),
                openai_responses = Model(Provider::OpenAiResponses),
                anthropic = Model(Provider::Anthropic),
                gemini = Model(Provider::Gemini),
                direct_http = Direct,
                webmcp = Webmcp,
            }
        }
    )+};
    (@$test:ident: $($name:ident = $driver:expr,)+) => {$(
        #[tokio::test(start_paused = true)]
        async fn $name() {
            super::$test(&$driver).await;
        }
    )+};
}

mod app;
mod approvals;
mod bounds;
mod drivers;
mod privacy;
mod reach;
mod values;
