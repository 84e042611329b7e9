//! Calls to the capabilities that this suite declares.

use std::sync::LazyLock;

use capability_runtime::call::{Invocation, Reply};
use capability_runtime::prelude::*;
use capability_runtime::schema::{InputSchema, Parameter, Reach};
pub use capability_tests::failure;
use serde_json::Value;

static TOKIO: LazyLock<tokio::runtime::Runtime> =
    LazyLock::new(|| tokio::runtime::Runtime::new().unwrap());

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    let _context = TOKIO.enter();
    let governance = Governance::new(capabilities![crate]).rate_limit(Rate::per_second(1_000_000));
    Runtime::builder(governance).store(Store::memory()).build().unwrap()
});

pub fn contract(tool: &str) -> &'static capability_runtime::Contract {
    RUNTIME.contracts().find(|contract| contract.id() == tool).unwrap()
}

/// The input schema that callers are shown.
pub fn input(tool: &str) -> &'static Value {
    contract(tool).input().json()
}

pub fn call(surface: Surface, tool: &str, arguments: &str) -> Reply {
    TOKIO.block_on(RUNTIME.gateway(surface).call(Invocation::new(
        Actor::user("ada"),
        tool,
        arguments,
    )))
}

pub fn call_with_value(tool: &str, arguments: Value) -> Reply {
    let invocation = Invocation::with_value(Actor::user("ada"), tool, arguments);
    TOKIO.block_on(RUNTIME.gateway(Surface::Mcp).call(invocation))
}

/// What an approver is shown for a model's call that waits.
pub fn shown(tool: &str, arguments: &str) -> String {
    let waiting = call(Surface::Mcp, tool, arguments).unwrap_err();
    let approvals = RUNTIME.approvals();
    let approval = TOKIO.block_on(approvals.get(&waiting.waiting().unwrap().approval_id));
    approval.unwrap().requested.shown
}

/// What an echoing capability ran with, when a model called it.
#[track_caller]
pub fn ran(tool: &str, arguments: &str) -> String {
    call(Surface::Mcp, tool, arguments).unwrap().parse().unwrap()
}

/// The issues of a model's call that is refused, each as `path: message`.
#[track_caller]
pub fn refused(tool: &str, arguments: &str) -> Vec<String> {
    let failure = failure(call(Surface::Mcp, tool, arguments));
    assert_eq!(failure.code, capability_runtime::Code::InputInvalid);
    failure.issues.iter().map(|issue| format!("{}: {}", issue.path, issue.message)).collect()
}

/// The schema of a lone parameter, or what `build()` would say of it. A function that took such a
/// type would stop the whole suite's runtime from building.
pub fn schema_of<T: JsonSchema>() -> Result<InputSchema, String> {
    let parameter = Parameter {
        name: "input",
        description: None,
        schema: |generator| generator.subschema_for::<T>(),
        reach: Reach::Fields,
    };
    InputSchema::of(&[parameter], false, &|_, _| Err("not tried".into()))
        .map_err(|errors| errors[0].to_string())
}
