//! Clocks, medians and memory. Linux only.

use std::time::Duration;

use anyhow::{Context as _, Result};
use nix::time::ClockId;
use nix::unistd::Pid;

/// The CPU time of a process so far: all threads, user and system.
pub fn cpu_of(process: u32) -> Result<Duration> {
    Ok(ClockId::pid_cpu_clock_id(Pid::from_raw(process.try_into()?))?.now()?.into())
}

/// A line of `/proc/PID/status`, such as `VmHWM`, in MB.
pub fn megabytes(process: u32, field: &str) -> Result<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status"))?;
    let line = status.lines().find(|line| line.starts_with(field)).context("no such field")?;
    Ok(line.split_whitespace().nth(1).context("no value")?.parse::<f64>()? / 1024.0)
}

/// The value that `part` of `values` are below.
pub fn quantile(values: impl IntoIterator<Item = f64>, part: f64) -> f64 {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values.get((values.len() as f64 * part) as usize).copied().unwrap_or(f64::NAN)
}

/// The middle value.
pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    quantile(values, 0.5)
}

/// This process's CPU for one run of `work`, in µs, averaged over about 50 ms of runs.
pub async fn cost(mut work: impl AsyncFnMut() -> Result<()>) -> Result<f64> {
    let (started, mut runs) = (cpu_of(std::process::id())?, 0_u32);
    loop {
        let batch = runs + 1;
        for _ in 0..batch {
            work().await?;
        }
        runs += batch;
        let spent = cpu_of(std::process::id())? - started;
        if spent > Duration::from_millis(50) {
            return Ok(spent.as_secs_f64() * 1e6 / f64::from(runs));
        }
    }
}

/// Two costs in µs, measured in turns.
pub struct Pair {
    /// The median of the first.
    pub first: f64,
    /// The median of the second.
    pub second: f64,
    /// The median of second over first.
    pub ratio: f64,
}

/// Measures two pieces of work in nine interleaved rounds.
pub async fn pair(
    mut first: impl AsyncFnMut() -> Result<()>,
    mut second: impl AsyncFnMut() -> Result<()>,
) -> Result<Pair> {
    let mut rounds = Vec::new();
    for _ in 0..9 {
        rounds.push((cost(&mut first).await?, cost(&mut second).await?));
    }
    Ok(Pair {
        first: median(rounds.iter().map(|round| round.0)),
        second: median(rounds.iter().map(|round| round.1)),
        ratio: median(rounds.iter().map(|round| round.1 / round.0)),
    })
}

/// What a ratio should be.
#[derive(Clone, Copy)]
pub enum Target {
    /// This or more.
    AtLeast(f64),
    /// This or less.
    AtMost(f64),
    /// It is only reported.
    None,
}

impl Target {
    /// The ratio, with its target and whether it was met.
    pub fn judge(self, ratio: f64) -> String {
        let (sign, target, met) = match self {
            Self::AtLeast(target) => ('≥', target, ratio >= target),
            Self::AtMost(target) => ('≤', target, ratio <= target),
            Self::None => return format!("{ratio:.2}x"),
        };
        format!("{ratio:.2}x ({sign} {target}{})", if met { "" } else { ", MISSED" })
    }
}

/// Starts a Markdown table.
pub fn table(title: &str, columns: &[&str]) {
    println!("\n## {title}\n\n| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}

impl Pair {
    /// Prints a row: the name, both costs and the ratio.
    pub fn print(&self, name: &str, target: Target) {
        println!(
            "| {name} | {:.2} | {:.2} | {} |",
            self.first,
            self.second,
            target.judge(self.ratio)
        );
    }
}
