use axum::Router;
use axum::http::Request;
use capability_runtime::{Actor, Runtime, Surface};
use capability_surfaces::{SignIn, http};
use futures_util::future::LocalBoxFuture;

use super::{Driver, Heard, exchange, names};

/// The application's own page.
pub struct Direct;

fn router(runtime: &Runtime, actor: &Actor) -> Router {
    let actor = actor.clone();
    http::capabilities(runtime, SignIn::new(move |_| std::future::ready(Ok(Some(actor.clone())))))
}

impl Driver for Direct {
    fn surface(&self) -> Surface {
        Surface::Direct
    }

    fn list<'a>(
        &'a self,
        runtime: &'a Runtime,
        actor: &'a Actor,
    ) -> LocalBoxFuture<'a, Vec<String>> {
        let listing =
            exchange(router(runtime, actor), Request::get("/capabilities"), String::new());
        Box::pin(async { names(&listing.await.1, "id") })
    }

    fn call<'a>(
        &'a self,
        runtime: &'a Runtime,
        actor: &'a Actor,
        name: &'a str,
        arguments: &'a str,
    ) -> LocalBoxFuture<'a, Heard> {
        Box::pin(async move {
            let request = Request::post(format!("/capabilities/{name}"))
                .header("sec-fetch-site", "same-origin");
            let (status, json, wire) =
                exchange(router(runtime, actor), request, arguments.to_owned()).await;
            let heard = Heard { json, wire };
            assert_eq!(status == 200, heard.outcome() == "ok", "{heard:?}");
            heard
        })
    }
}
