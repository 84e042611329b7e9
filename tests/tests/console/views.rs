//! The trace of a call that comes through a mounted view.

use capability_runtime::prelude::*;
use capability_runtime::trace::Capture;
use capability_runtime::{Invocation, Scope};

/// Record how collecting an invoice is going.
#[capability(side_effect = "write", risk = "low", expose(contextual))]
async fn chase(invoice: u64, status: String) -> String {
    format!("{invoice} is {status}")
}

/// The dialog for one invoice.
#[view(id = "invoice", expose(ai_sdk))]
trait Dialog {
    #[reference(capability = chase, bind("invoice"))]
    fn invoice(&self) -> u64;
}

struct Seven;

impl Dialog for Seven {
    fn invoice(&self) -> u64 {
        7
    }
}

#[tokio::test]
async fn it_names_the_mount_and_shows_the_values_that_the_screen_supplied() {
    let runtime = Runtime::builder(Governance::new(capabilities![self]))
        .store(Store::memory())
        .build()
        .unwrap();
    let (traces, ada) = (runtime.capture(Capture::default()), Actor::user("ada"));
    let session = runtime.open_session(ada.clone()).unwrap();
    let _mount = session.mount::<dyn Dialog>(&Seven).unwrap();
    let gateway = runtime.gateway(Surface::AiSdk);
    let listing = gateway.list_views(&ada, &session, &Scope::all());

    let call = Invocation::new(ada, "chase", r#"{"status":"late"}"#).aim(listing.aim);
    let trace = traces.get(gateway.call(call).await.unwrap().call_id).unwrap();
    assert_eq!(trace.registration.as_deref(), Some(listing.mounts[0].registration.as_str()));
    assert_eq!(trace.offer.as_ref().unwrap().tools, ["chase"]);
    assert_eq!(trace.proposed.text(), Some(r#"{"status":"late"}"#));
    assert_eq!(trace.validated.as_ref().unwrap().text(), Some(r#"{"invoice":7,"status":"late"}"#));
}
