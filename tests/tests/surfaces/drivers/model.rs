use std::sync::atomic::{AtomicUsize, Ordering};

use capability_runtime::{Actor, Runtime, Surface};
use capability_surfaces::llm::{Provider, Toolbox};
use capability_tests::providers::{ask, offered, response, results};
use futures_util::future::LocalBoxFuture;
use serde_json::Value;

use super::{Driver, Heard};

/// A model in the application's own loop, which makes one call in each turn.
pub struct Model(pub Provider);

impl Driver for Model {
    fn surface(&self) -> Surface {
        Surface::AiSdk
    }

    fn list<'a>(
        &'a self,
        runtime: &'a Runtime,
        actor: &'a Actor,
    ) -> LocalBoxFuture<'a, Vec<String>> {
        let tools = Toolbox::new(runtime).conversation(actor.clone(), "chat").tools(self.0);
        Box::pin(
            async move { offered(self.0, tools.get()).into_iter().map(|tool| tool.name).collect() },
        )
    }

    fn call<'a>(
        &'a self,
        runtime: &'a Runtime,
        actor: &'a Actor,
        name: &'a str,
        arguments: &'a str,
    ) -> LocalBoxFuture<'a, Heard> {
        static TURNS: AtomicUsize = AtomicUsize::new(0);
        Box::pin(async move {
            let chat = Toolbox::new(runtime).conversation(actor.clone(), "chat");
            let body = response(self.0, "response", &[ask("call", name, arguments)]);
            let turn =
                chat.answer(self.0, TURNS.fetch_add(1, Ordering::Relaxed), &body).await.unwrap();
            let messages = turn.messages();
            let [told] = <[_; 1]>::try_from(results(self.0, &messages)).unwrap();
            // Gemini's result repeats the name that the caller gave.
            Heard { json: told.json, wire: Value::from(messages).to_string().replace(name, "NAME") }
        })
    }
}
