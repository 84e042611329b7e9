use axum::Router;
use axum::http::Request;
use capability_runtime::{Actor, Runtime, Surface};
use capability_surfaces::{SignIn, web};
use futures_util::future::LocalBoxFuture;

use super::{Driver, Heard, exchange, names};

/// The browser module, on behalf of the browser's agent.
pub struct Webmcp;

async fn post(runtime: &Runtime, actor: &Actor, path: &str, body: &str) -> Heard {
    let actor = actor.clone();
    let sign_in = SignIn::new(move |_| std::future::ready(Ok(Some(actor.clone()))));
    let router: Router = web::routes(runtime, sign_in);
    let request = Request::post(path).header("sec-fetch-site", "same-origin");
    let (status, json, wire) = exchange(router, request, body.to_owned()).await;
    let heard = Heard { json, wire };
    assert_eq!(status == 200, heard.outcome() == "ok", "{heard:?}");
    heard
}

impl Driver for Webmcp {
    fn surface(&self) -> Surface {
        Surface::Webmcp
    }

    fn list<'a>(
        &'a self,
        runtime: &'a Runtime,
        actor: &'a Actor,
    ) -> LocalBoxFuture<'a, Vec<String>> {
        Box::pin(async { names(&post(runtime, actor, "/tools", "{}").await.json["tools"], "name") })
    }

    fn call<'a>(
        &'a self,
        runtime: &'a Runtime,
        actor: &'a Actor,
        name: &'a str,
        arguments: &'a str,
    ) -> LocalBoxFuture<'a, Heard> {
        Box::pin(async move { post(runtime, actor, &format!("/tools/{name}"), arguments).await })
    }
}
