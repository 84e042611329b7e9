//! Server CPU per request, beside ungoverned servers that return the same results.

mod cases;
mod client;
mod serve;
mod wire;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, ensure};
use benches::measure::{self, Target, median};
use benches::work;
use cases::Case;
use clap::Parser;
use client::{Client, Transport};
use tokio::process::Command;
use wire::Request;

#[derive(Parser)]
struct Arguments {
    /// Runs only the cases whose names contain this.
    #[arg(default_value = "")]
    filter: String,
    /// How many times each server is measured, in turns.
    #[arg(long, default_value_t = 5)]
    rounds: usize,
    /// Another server's program, measured for context.
    #[arg(long)]
    peer: Vec<PathBuf>,
    /// Be a server: ours on this store, or "rmcp".
    #[arg(long, hide = true)]
    serve: Option<String>,
    #[arg(long, hide = true)]
    http: bool,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let arguments = Arguments::parse();
    if let Some(store) = &arguments.serve {
        return serve::serve(Some(store.as_str()).filter(|&store| store != "rmcp"), arguments.http)
            .await;
    }
    measure::table(
        "Servers",
        &[
            "Work",
            "Server",
            "CPU µs",
            "rmcp's CPU over this",
            "Requests/s",
            "p50 µs",
            "p99 µs",
            "Peak MB",
        ],
    );
    for case in cases::all().iter().filter(|case| case.name.contains(&arguments.filter)) {
        compare(case, &arguments).await.with_context(|| case.name.clone())?;
    }
    if "memory".contains(&arguments.filter) {
        memory().await?;
    }
    Ok(())
}

fn own_server(store: &str) -> Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args(["--serve", store]);
    Ok(command)
}

struct Contender {
    name: String,
    target: Target,
    client: Client,
    /// The length of its first answer, which was checked whole.
    answer_bytes: usize,
    /// Requests in a round.
    count: usize,
    cpu: Vec<f64>,
    rates: Vec<f64>,
    latencies: Vec<f64>,
}

impl Contender {
    async fn round(&mut self, request: &Request) -> Result<()> {
        let (cpu, started) = (measure::cpu_of(self.client.process)?, Instant::now());
        let heard = |answer: &[u8], latency| {
            ensure!(
                answer.len() == self.answer_bytes,
                "{} answered {:.300}",
                self.name,
                String::from_utf8_lossy(answer)
            );
            self.latencies.push(latency);
            Ok(())
        };
        self.client.send(request, self.count, heard).await?;
        self.rates.push(self.count as f64 / started.elapsed().as_secs_f64());
        // Longer than the audit writer lingers, so that its last batch counts.
        tokio::time::sleep(Duration::from_millis(150)).await;
        self.cpu.push(
            (measure::cpu_of(self.client.process)? - cpu).as_secs_f64() * 1e6 / self.count as f64,
        );
        Ok(())
    }
}

async fn compare(case: &Case, arguments: &Arguments) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let mut servers = vec![
        ("rmcp".to_owned(), own_server("rmcp")?, Target::None),
        (
            "ours, SQLite".to_owned(),
            own_server(&format!("sqlite:{}/audit.db", folder.path().display()))?,
            case.targets[0],
        ),
        ("ours, memory".to_owned(), own_server("memory:")?, case.targets[1]),
    ];
    for peer in arguments.peer.iter().filter(|_| case.for_context) {
        servers.push((
            peer.file_stem().unwrap_or_default().display().to_string(),
            Command::new(peer),
            Target::None,
        ));
    }

    let (mut contenders, mut expected) = (Vec::new(), None);
    for (name, command, target) in servers {
        let mut client =
            Client::start(command, case.transport, case.request.revision, case.in_flight).await?;
        let mut answer_bytes = 0;
        let check = |answer: &[u8], _| {
            let substance = wire::substance(answer)?;
            ensure!(
                *expected.get_or_insert_with(|| substance.clone()) == substance,
                "its result differs from rmcp's"
            );
            answer_bytes = answer.len();
            Ok(())
        };
        client.send(&case.request, 2, check).await.with_context(|| name.clone())?;
        let count = warm_up(&mut client, case).await?;
        contenders.push(Contender {
            name,
            target,
            client,
            answer_bytes,
            count,
            cpu: vec![],
            rates: vec![],
            latencies: vec![],
        });
    }
    for _ in 0..arguments.rounds {
        for contender in &mut contenders {
            contender.round(&case.request).await?;
        }
    }

    let rmcp = contenders.first().context("no server")?;
    for it in &contenders {
        println!(
            "| {} | {} | {:.1} | {} | {:.0} | {:.0} | {:.0} | {:.0} |",
            if std::ptr::eq(it, rmcp) { &case.name } else { "" },
            it.name,
            median(it.cpu.iter().copied()),
            it.target.judge(median(rmcp.cpu.iter().zip(&it.cpu).map(|(theirs, own)| theirs / own))),
            median(it.rates.iter().copied()),
            median(it.latencies.iter().copied()),
            measure::quantile(it.latencies.iter().copied(), 0.99),
            measure::megabytes(it.client.process, "VmHWM")?,
        );
    }
    Ok(())
}

/// Finds how many requests make a round of about a third of a second.
async fn warm_up(client: &mut Client, case: &Case) -> Result<usize> {
    let mut count = case.in_flight;
    loop {
        let started = Instant::now();
        client.send(&case.request, count, |_, _| Ok(())).await?;
        count *= 2;
        if started.elapsed() > Duration::from_millis(120) {
            return Ok(count);
        }
    }
}

async fn memory() -> Result<()> {
    measure::table(
        "Resident memory on stdio, in MB",
        &[
            "Store",
            "100,000 calls",
            "1,000,000 calls",
            "Ratio",
            "Then a client stops reading lists",
        ],
    );
    let folder = tempfile::tempdir()?;
    let (call, list) = (
        Request::new(wire::MODERN, Some(("quote", work::small()))),
        Request::new(wire::MODERN, None),
    );
    for (name, store) in [
        ("SQLite", format!("sqlite:{}/audit.db", folder.path().display())),
        ("memory", "memory:".to_owned()),
    ] {
        let mut client =
            Client::start(own_server(&store)?, Transport::Pipes, wire::MODERN, 32).await?;
        let mut sizes = [0.0; 2];
        for (size, calls) in sizes.iter_mut().zip([100_000, 900_000]) {
            client.send(&call, calls, |_, _| Ok(())).await?;
            *size = measure::megabytes(client.process, "VmRSS")?;
        }
        let taken = client.flood(&list, 100_000).await?;
        let ([few, many], stalled) = (sizes, measure::megabytes(client.process, "VmRSS")?);
        let ratio = Target::AtMost(1.1).judge(many / few);
        println!(
            "| {name} | {few:.1} | {many:.1} | {ratio} | {stalled:.1}, after {taken} requests |"
        );
    }
    Ok(())
}
