//! The 117 schemas of github/github-mcp-server, from `tools.json` in the folder `GITHUB_MCP_DATA`.

use std::hint::black_box;

use anyhow::{Result, bail};
use benches::governed;
use benches::measure::{self, Target};
use capability_runtime::manifest::{Listing, Tool};
use capability_runtime::outside::{Grant, Mishap, Pins, Task};
use capability_runtime::{Governance, Invocation, Rich, Risk, Runtime, SideEffect, Store, Surface};
use capability_surfaces::llm::{Provider, Toolbox};
use serde_json::{Value, json};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let Ok(folder) = std::env::var("GITHUB_MCP_DATA") else {
        println!("\nreal-tools was not run: GITHUB_MCP_DATA is not set.");
        return Ok(());
    };
    let Listing::Tools(list) = Listing::read(&std::fs::read(format!("{folder}/tools.json"))?)?
    else {
        bail!("tools.json is not a list of tools");
    };
    let pins = Pins::of(&list.tools).to_json();
    let runtime = start(&list.tools, &pins)?;
    let connection =
        runtime.connect("hub", async |_: Task| Ok::<_, Mishap>(Rich::new(json!("done"))))?;
    connection.offer(&list.tools);
    let actor = governed::staff("ada");

    measure::table("A real server's tools, in µs", &["Work", "Cost"]);
    let cost = measure::cost(async || start(&list.tools, &pins).map(drop)).await?;
    println!("| Start-up | {cost:.0} |");
    let chat = Toolbox::new(&runtime).conversation(actor.clone(), "bench");
    let block = async || {
        black_box(chat.tools(Provider::OpenAiChat));
        Ok(())
    };
    block().await?;
    println!("| OpenAI's tool block | {:.0} |", measure::cost(block).await?);

    measure::table(
        "Their calls, in µs",
        &["Tool", "Reading into a `Value`", "The whole call path", "Ratio"],
    );
    let file = json!({"path": "src/lib.rs", "content": "fn main() {\n    println!(\"hello\");\n}\n".repeat(50)});
    let calls = [
        (
            "list_issues",
            json!({"owner": "acme", "repo": "anvils", "state": "OPEN", "labels": ["bug"], "perPage": 30}),
        ),
        (
            "issue_write",
            json!({"method": "create", "owner": "acme", "repo": "anvils", "title": "It fell", "assignees": ["ada"]}),
        ),
        (
            "push_files",
            json!({"owner": "acme", "repo": "anvils", "branch": "main", "message": "Add", "files": vec![file; 10]}),
        ),
    ];
    let gateway = runtime.gateway(Surface::Mcp);
    for (name, arguments) in calls {
        let (tool, arguments) = (format!("hub_{name}"), arguments.to_string());
        let read = async || Ok(arguments.parse::<Value>().map(black_box).map(drop)?);
        let call = async || {
            Ok(gateway.call(Invocation::new(actor.clone(), &tool, &arguments)).await.map(drop)?)
        };
        measure::pair(read, call).await?.print(name, Target::None);
    }
    Ok(())
}

fn start(tools: &[Tool], pins: &str) -> Result<Runtime> {
    let grant = |tool: &Tool| {
        Grant::new(&tool.name, SideEffect::Read, Risk::Low).expose([Surface::Mcp, Surface::AiSdk])
    };
    let governance =
        Governance::new(Default::default()).admit("hub", pins, tools.iter().map(grant));
    Ok(Runtime::builder(governed::with_policies(governance)).store(Store::memory()).build()?)
}
