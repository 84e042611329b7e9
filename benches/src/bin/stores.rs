//! Group commit, and the cost of a page of the audit as it grows.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use benches::measure::{self, Target, median};
use benches::{governed, work};
use capability_runtime::audit::{AuditQuery, Event, Order};
use capability_runtime::{Invocation, Runtime, Store, Surface};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let open = async |name: &str| {
        governed::runtime(
            Store::open(&format!("sqlite:{}/{name}.db", folder.path().display())).await?,
        )
    };
    group_commit(&open("writes").await?).await?;
    let many = filled(open("many").await?, 1_000_000).await?;
    for (name, records) in [("10,000", 10_000), ("100,000", 100_000)] {
        pages(name, &filled(open(name).await?, records).await?, &many).await?;
    }
    Ok(())
}

async fn group_commit(runtime: &Runtime) -> Result<()> {
    let (gateway, arguments, actor) =
        (runtime.gateway(Surface::Mcp), work::small().to_string(), governed::staff("ada"));
    let rate = async |in_flight: usize| {
        let started = Instant::now();
        let callers = (0..in_flight).map(async |_| {
            let mut calls = 0_u32;
            while started.elapsed() < Duration::from_millis(500) {
                gateway.call(Invocation::new(actor.clone(), "place", &arguments)).await?;
                calls += 1;
            }
            anyhow::Ok(calls)
        });
        let calls: u32 = futures_util::future::try_join_all(callers).await?.into_iter().sum();
        anyhow::Ok(f64::from(calls) / started.elapsed().as_secs_f64())
    };
    let mut rounds = Vec::new();
    for _ in 0..5 {
        rounds.push((rate(1).await?, rate(64).await?));
    }
    measure::table(
        "Durable writes a second, on SQLite",
        &["One at a time", "64 in flight", "Ratio"],
    );
    let ratio = Target::AtLeast(10.0).judge(median(rounds.iter().map(|(one, many)| many / one)));
    println!(
        "| {:.0} | {:.0} | {ratio} |",
        median(rounds.iter().map(|round| round.0)),
        median(rounds.iter().map(|round| round.1))
    );
    Ok(())
}

/// Fifty busy actors, and one whose 100 refused calls are spread over the whole audit.
async fn filled(runtime: Runtime, records: usize) -> Result<Store> {
    let (gateway, arguments) = (runtime.gateway(Surface::Mcp), work::small().to_string());
    for n in 0..records {
        let (actor, tool) = if n % (records / 100) == 0 {
            ("rare".to_owned(), "reverse")
        } else {
            (format!("actor-{}", n % 50), "quote")
        };
        let reply = gateway.call(Invocation::new(governed::staff(actor), tool, &arguments)).await;
        ensure!(reply.is_ok() == (tool == "quote"), "{reply:?}");
    }
    runtime.store().flush().await?;
    Ok(runtime.store().clone())
}

async fn pages(size: &str, few: &Store, many: &Store) -> Result<()> {
    measure::table(
        "A page of 100 audit records, in µs",
        &["Query", &format!("Of {size}"), "Of 1,000,000", "Ratio"],
    );
    let all = AuditQuery::default;
    let queries = [
        ("newest", all()),
        ("oldest", AuditQuery { order: Order::OldestFirst, ..all() }),
        ("a busy actor", AuditQuery { actor: Some("actor-7".into()), ..all() }),
        ("a rare actor", AuditQuery { actor: Some("rare".into()), ..all() }),
        ("a rare capability", AuditQuery { capability: Some("reverse".into()), ..all() }),
        ("a rare event", AuditQuery { event: Some(Event::Refused), ..all() }),
    ];
    for (name, query) in queries {
        let page = async |store: &Store| {
            ensure!(
                store.audit().query(query.clone()).await?.entries.len() == 100,
                "{name}: a short page"
            );
            Ok(())
        };
        measure::pair(async || page(few).await, async || page(many).await)
            .await?
            .print(name, Target::AtMost(2.0));
    }
    Ok(())
}
