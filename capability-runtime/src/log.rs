//! The operator's log.

use std::fmt;
use std::io::Write as _;

use tracing::subscriber::NoSubscriber;

/// Logs a cause that no caller is told. With no `tracing` subscriber it goes to standard error, or it would be lost.
pub fn error(message: fmt::Arguments<'_>) {
    write(message, |line| tracing::error!("{line}"));
}

/// Logs, in the same way, something that the operator should know although nothing failed.
pub fn warn(message: fmt::Arguments<'_>) {
    write(message, |line| tracing::warn!("{line}"));
}

fn write(message: fmt::Arguments<'_>, trace: fn(&str)) {
    // A cause can quote a model's text.
    let message = crate::text::one_line(&message.to_string(), 8192);
    if tracing::dispatcher::get_default(|dispatch| dispatch.is::<NoSubscriber>()) {
        // One write, so that lines from several processes do not mix.
        let _ = std::io::stderr().write_all(format!("capability: {message}\n").as_bytes());
    } else {
        trace(&message);
    }
}
