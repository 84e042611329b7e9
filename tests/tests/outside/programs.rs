//! Servers that run as programs, in either era of the protocol.

use capability_runtime::outside::{Grant, Pins, Standing};
use capability_surfaces::upstream::{Upstream, list_tools};
use rmcp::model::ProtocolVersion;
use rmcp::service::{ClientLifecycleMode, ClientServiceExt as _};
use rmcp::transport::TokioChildProcess;
use tokio::process::Command;

use super::*;

fn old_server() -> Command {
    Command::new(env!("CARGO_BIN_EXE_old-server"))
}

#[tokio::test]
async fn a_server_that_exits_unless_initialize_comes_first_is_pinned_and_called() {
    let pins = Pins::of(&list_tools(old_server()).await.unwrap().tools).to_json();
    let greet = Grant::new("greet", SideEffect::Read, Risk::Low).expose([Surface::Mcp]);
    let app = harness(nothing().admit("old", &pins, [greet]));
    let _upstream = Upstream::connect(app.runtime(), "old", old_server()).await.unwrap();
    let greeting = app.call(&ada(), Surface::Mcp, "old_greet", json!({})).await.unwrap();
    assert_eq!(greeting.json, r#""Hello.""#);
}

#[tokio::test]
async fn a_transport_that_cannot_start_such_a_server_again_is_told_what_to_pass() {
    let refusal = list_tools(TokioChildProcess::new(old_server()).unwrap()).await.unwrap_err();
    assert!(refusal.to_string().contains("pass its `Command`"), "{refusal}");
}

#[tokio::test]
async fn a_server_of_both_eras_matches_the_pins_of_its_later_era() {
    let folder = tempfile::tempdir().unwrap();
    let server = || {
        let mut server = Command::new(env!("CARGO_BIN_EXE_mcp-server"));
        server.arg(format!("sqlite:{}", folder.path().join("store.db").display())).arg("ada");
        server
    };
    let pinned_in = async |lifecycle| {
        let transport = TokioChildProcess::new(server()).unwrap();
        let client = ().serve_with_lifecycle(transport, lifecycle).await.unwrap();
        Pins::of(&tools(&json!(client.list_all_tools().await.unwrap())))
    };
    let preferred_versions = vec![ProtocolVersion::V_2026_07_28];
    let pins = pinned_in(ClientLifecycleMode::Discover { preferred_versions }).await;
    assert_ne!(pins, pinned_in(ClientLifecycleMode::Initialize).await);

    let grants = pins.names().map(|name| Grant::new(name, SideEffect::Read, Risk::Low));
    let app = harness(nothing().admit("shop", &pins.to_json(), grants));
    let _upstream = Upstream::connect(app.runtime(), "shop", server()).await.unwrap();
    for name in pins.names() {
        let standing = app.runtime().standing(&format!("shop_{name}"));
        assert!(matches!(standing, Some(Standing::Live(_))), "{name}: {standing:?}");
    }
}
