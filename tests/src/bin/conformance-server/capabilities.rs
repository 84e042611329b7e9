//! The suite's tools that are capabilities.

use std::time::Duration;

use capability_runtime::prelude::*;

/// The suite checks that media arrive, and does not decode them.
const PNG: &[u8] = b"\x89PNG\r\n\x1a\n";
const WAV: &[u8] = b"RIFF\x04\0\0\0WAVE";

/// Returns text.
#[capability(side_effect = "none", risk = "low", expose(mcp))]
async fn test_simple_text() -> String {
    "This is a simple text response for testing.".into()
}

/// Returns an image.
#[capability(side_effect = "none", risk = "low", expose(mcp))]
async fn test_image_content() -> Rich {
    Rich::new(()).with(Content::image(PNG, "image/png"))
}

/// Returns a sound.
#[capability(side_effect = "none", risk = "low", expose(mcp))]
async fn test_audio_content() -> Rich {
    Rich::new(()).with(Content::audio(WAV, "audio/wav"))
}

/// Returns an embedded resource.
#[capability(side_effect = "none", risk = "low", expose(mcp))]
async fn test_embedded_resource() -> Rich {
    let text = "This is an embedded resource content.";
    Rich::new(()).with(Content::document("test://embedded-resource", "text/plain", text))
}

/// Returns text, an image and a resource.
#[capability(side_effect = "none", risk = "low", expose(mcp))]
async fn test_multiple_content_types() -> Rich<String> {
    let data = r#"{"test":"data","value":123}"#;
    Rich::new("Multiple content types test:".into())
        .with(Content::image(PNG, "image/png"))
        .with(Content::document("test://mixed-content-resource", "application/json", data))
}

/// Always fails.
#[capability(side_effect = "none", risk = "low", expose(mcp))]
async fn test_error_handling() -> Result<()> {
    Err(Error::domain("This tool intentionally returns an error for testing"))
}

/// Reports progress three times.
#[capability(side_effect = "none", risk = "low", expose(mcp))]
async fn test_tool_with_progress(call: Call) -> String {
    for done in [0, 50, 100] {
        call.progress(Progress::new(done).of(100));
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    "Done.".into()
}

/// Runs without logging, since no log level was asked for.
#[capability(side_effect = "none", risk = "low", expose(mcp))]
async fn test_logging_tool() -> String {
    "Done.".into()
}

/// Asks the user before it runs.
#[capability(side_effect = "write", risk = "high", expose(mcp))]
async fn test_streaming_elicitation() -> String {
    "Confirmed.".into()
}
