use capability_runtime::Invocation;
use capability_runtime::audit::Event;
use capability_runtime::contract::Route;
use capability_runtime::outside::{Grant, Mishap, Task};

use super::*;

/// Book a room.
#[capability(side_effect = "write", risk = "high", expose(webmcp))]
async fn book(room: u32) -> u32 {
    room
}

fn governance() -> Governance {
    Governance::new(capabilities![self])
}

async fn submit(app: &Harness, route: Route, surface: Surface, operation: &str) -> Reply {
    app.runtime()
        .fallback(route, surface)
        .submit(Invocation::new(ada(), operation, r#"{"room":7}"#))
        .await
}

#[tokio::test]
async fn a_fallback_is_recorded_and_denied_whatever_a_capability_was_allowed() {
    let app = harness(governance());
    let waiting = app.call(&ada(), Surface::Webmcp, "book", json!({"room": 7})).await.unwrap_err();
    app.approve(&waiting, &ada()).await.unwrap();
    for route in [Route::Dom, Route::Visual] {
        assert_eq!(code(submit(&app, route, Surface::Webmcp, "book").await), Code::PolicyDenied);
        let record = app.audit().await.unwrap().pop().unwrap();
        assert_eq!(
            (record.route, record.event, &*record.capability),
            (route, Event::Refused, &*format!("{route}:book"))
        );
    }
    assert_eq!(
        code(submit(&app, Route::Structured, Surface::Webmcp, "book").await),
        Code::NotFound
    );
}

#[tokio::test]
async fn a_grant_covers_one_operation_route_and_surface_under_the_same_gate() {
    let click = Grant::new("click", SideEffect::External, Risk::Medium).expose([Surface::Webmcp]);
    let app = harness(governance().grant_fallback(Route::Dom, [click]));
    let perform = async |task: Task| {
        Ok::<_, Mishap>(Rich::new(json!(format!("{} {}", task.name, task.arguments))))
    };
    let _page = app.runtime().connect_fallback(Route::Dom, perform).unwrap();

    let others = [
        (Route::Visual, Surface::Webmcp, "click"),
        (Route::Dom, Surface::AiSdk, "click"),
        (Route::Dom, Surface::Webmcp, "type"),
    ];
    for (route, surface, operation) in others {
        assert_eq!(code(submit(&app, route, surface, operation).await), Code::PolicyDenied);
    }
    assert_eq!(app.tools(&ada(), Surface::Webmcp), ["book"]);
    assert_eq!(
        code(app.call(&ada(), Surface::Webmcp, "dom:click", json!({})).await),
        Code::NotFound
    );
    assert_eq!(app.audit().await.unwrap().pop().unwrap().route, Route::Structured);

    let waiting = submit(&app, Route::Dom, Surface::Webmcp, "click").await.unwrap_err();
    let approval = app.approve(&waiting, &ada()).await.unwrap();
    let done = app.approvals().resume(&approval.id, ada()).await.unwrap();
    assert_eq!(done.parse::<String>().unwrap(), r#"click {"room":7}"#);
    let audit = app.audit().await.unwrap();
    let last: Vec<_> =
        audit.iter().rev().take(4).map(|record| (record.event, record.route)).collect();
    assert_eq!(
        last,
        [Event::Succeeded, Event::Started, Event::Approved, Event::Waiting]
            .map(|event| (event, Route::Dom))
    );
}
