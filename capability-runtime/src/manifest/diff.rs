//! Classifies every difference between two manifests.
//!
//! Each struct is taken apart without `..`, so a new field does not compile until it is classified here.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::change::{
    Change, Changes, Class, NARROWS, REFUSES, WIDENS, allowance, guard, opaque, paired, prose, show,
};
use super::format::{BudgetEntry, Entry, Manifest, PolicyEntry, RateEntry, Settings};
use super::schema_diff::{self, Flow};
use crate::contract::Network;
use crate::outside::Provenance;
use crate::{Gate, Surface};

impl Manifest {
    /// Every change from this manifest to `new`: the application's own, then each capability's by id.
    pub fn diff(&self, new: &Self) -> Vec<Change> {
        // The reader has already refused a format that means something else.
        let Self {
            format: _,
            settings: old_settings,
            policies: old_policies,
            capabilities,
            views: _,
        } = self;
        let mut changes = Changes::default();
        settings(&mut changes, old_settings, &new.settings);
        policies(&mut changes, old_policies, &new.policies);
        for (id, before, after) in
            paired(capabilities, &new.capabilities, |entry| entry.id.as_str())
        {
            changes.about(id, |changes| match (before, after) {
                (Some(before), Some(after)) => capability(changes, (self, before), (new, after)),
                (None, Some(entry)) => presence(changes, entry, "added", WIDENS),
                (Some(entry), None) => presence(changes, entry, "removed", REFUSES),
                (None, None) => {}
            });
        }
        super::view_diff::diff(&mut changes, self, new);
        changes.into_vec()
    }
}

fn settings(changes: &mut Changes, old: &Settings, new: &Settings) {
    let Settings {
        reviewers,
        rate_limit,
        concurrency_limit,
        max_input_bytes,
        max_input_depth,
        max_output_bytes,
        timeout_ms,
        confirm_expiry_ms,
        review_expiry_ms,
        max_pending_approvals,
        idempotency_window_ms,
        max_sessions,
        max_mounts,
        trust_remote_confirmation,
    } = old;
    // With no reviewers a review denies, so naming any role lets more through.
    changes.field("reviewers", reviewers, &new.reviewers, |_, new| {
        if new.is_none() { REFUSES } else { WIDENS }
    });
    rates(changes, "rate_limit", &[*rate_limit], &[new.rate_limit]);
    changes.field(
        "concurrency_limit",
        concurrency_limit,
        &new.concurrency_limit,
        optional_allowance,
    );
    changes.field("max_input_bytes", max_input_bytes, &new.max_input_bytes, allowance);
    changes.field("max_input_depth", max_input_depth, &new.max_input_depth, allowance);
    changes.field("max_output_bytes", max_output_bytes, &new.max_output_bytes, allowance);
    changes.field("timeout_ms", timeout_ms, &new.timeout_ms, allowance);
    changes.field("confirm_expiry_ms", confirm_expiry_ms, &new.confirm_expiry_ms, allowance);
    changes.field("review_expiry_ms", review_expiry_ms, &new.review_expiry_ms, allowance);
    changes.field(
        "max_pending_approvals",
        max_pending_approvals,
        &new.max_pending_approvals,
        allowance,
    );
    changes.field("max_sessions", max_sessions, &new.max_sessions, allowance);
    changes.field("max_mounts", max_mounts, &new.max_mounts, allowance);
    // A shorter window lets a repeat run again sooner.
    changes.field(
        "idempotency_window_ms",
        idempotency_window_ms,
        &new.idempotency_window_ms,
        safeguard,
    );
    changes.field(
        "trust_remote_confirmation",
        trust_remote_confirmation,
        &new.trust_remote_confirmation,
        waiver,
    );
}

fn presence(changes: &mut Changes, entry: &Entry, what: &str, (class, breaking): (Class, bool)) {
    let surfaces: BTreeSet<_> = entry.expose.iter().chain(entry.gates.keys()).collect();
    let Entry { side_effect, risk, .. } = entry;
    if surfaces.is_empty() {
        return changes.push(
            "capability",
            Class::Neutral,
            false,
            format_args!("{what}, exposed nowhere"),
        );
    }
    let on: Vec<_> = surfaces
        .iter()
        .map(|surface| format!("{surface} (gate {})", gate_on(entry, **surface)))
        .collect();
    let waiver = entry
        .ungated
        .as_ref()
        .map(|reason| format!(", ungated because {}", show(reason)))
        .unwrap_or_default();
    let message = format!("{what}: {side_effect}, {risk} risk, on {}{waiver}", on.join(", "));
    changes.push("capability", class, breaking, message);
}

fn gate_on(entry: &Entry, surface: Surface) -> Gate {
    entry.gates.get(&surface).copied().unwrap_or(Gate::None)
}

/// Compares every field on its own, and trusts neither hash nor gates to stand for others: a file can be edited.
fn capability(
    changes: &mut Changes,
    (before, old): (&Manifest, &Entry),
    (after, new): (&Manifest, &Entry),
) {
    let Entry {
        id: _,
        title,
        version,
        description,
        side_effect,
        risk,
        expose,
        gates,
        approval,
        ungated,
        tags,
        scope,
        network,
        summary,
        validates,
        previews,
        idempotent,
        idempotency_key,
        retry,
        timeout_ms,
        max_output_bytes,
        outside,
        policies: old_policies,
        rate_limits,
        concurrency_limit,
        budgets: old_budgets,
        input,
        output,
        hash,
    } = old;
    let recorded = changes.len();
    changes.field("title", title, &new.title, prose);
    changes.field("version", version, &new.version, prose);
    changes.field("description", description, &new.description, prose);
    changes.field("summary", summary, &new.summary, prose);
    provenance(changes, outside.as_ref(), new.outside.as_ref());
    changes.field("side_effect", side_effect, &new.side_effect, opaque);
    changes.field("risk", risk, &new.risk, safeguard);
    for surface in new.expose.difference(expose) {
        let message = format!("now exposed on {surface} (gate {})", gate_on(new, *surface));
        changes.push(format!("expose.{surface}"), Class::Widening, false, message);
    }
    for surface in expose.difference(&new.expose) {
        changes.push(
            format!("expose.{surface}"),
            Class::Narrowing,
            true,
            format_args!("no longer exposed on {surface}"),
        );
    }
    changes.field("approval", approval, &new.approval, safeguard);
    changes.field("ungated", ungated, &new.ungated, waiver);
    // Tags grant nothing by themselves, but a policy over all capabilities may pick its targets by them.
    changes.field("tags", tags, &new.tags, if after.policies.is_empty() { prose } else { opaque });
    changes.field("scope", scope, &new.scope, restriction);
    changes.field("network", network, &new.network, |_, new| {
        if *new == Network::Allowed { WIDENS } else { NARROWS }
    });
    changes.field("validates", validates, &new.validates, guard);
    changes.field("previews", previews, &new.previews, safeguard);
    changes.field("idempotent", idempotent, &new.idempotent, |old, new| safeguard(new, old));
    changes.field("idempotency_key", idempotency_key, &new.idempotency_key, restriction);
    changes.field("retry", retry, &new.retry, |old, new| safeguard(new, old));
    let (was, is) = (&before.settings, &after.settings);
    changes.field(
        "timeout_ms",
        timeout_ms,
        &new.timeout_ms,
        overriding(was.timeout_ms, is.timeout_ms),
    );
    let in_place = overriding(was.max_output_bytes, is.max_output_bytes);
    changes.field("max_output_bytes", max_output_bytes, &new.max_output_bytes, in_place);
    for (flow, old_schema, new_schema) in
        [(Flow::Input, input, &new.input), (Flow::Output, output, &new.output)]
    {
        if *hash != new.hash || !equal_as_doubles(old_schema, new_schema) {
            schema_diff::compare(changes, flow, old_schema, new_schema);
        }
    }
    if *hash != new.hash {
        let changed = format!("changed from {hash:.12} to {:.12}", new.hash);
        if !old.matches_its_hash() || !new.matches_its_hash() {
            let why = "and does not match the fields beside it: the file was edited, so what changed cannot be analysed";
            changes.push("hash", Class::Widening, false, format_args!("{changed} {why}"));
        } else if changes.len() == recorded {
            changes.push(
                "hash",
                Class::Neutral,
                false,
                format_args!("{changed}; only the spelling of a schema differs"),
            );
        }
    }

    // What follows is outside the definition hash.
    for surface in Surface::ALL
        .iter()
        .filter(|surface| expose.contains(surface) == new.expose.contains(surface))
    {
        changes.field(
            &format!("gates.{surface}"),
            &gates.get(surface),
            &new.gates.get(surface),
            |old, new| old.zip(*new).map_or(WIDENS, |(old, new)| guard(old, new)),
        );
    }
    policies(changes, old_policies, &new.policies);
    rates(changes, "rate_limits", rate_limits, &new.rate_limits);
    changes.field(
        "concurrency_limit",
        concurrency_limit,
        &new.concurrency_limit,
        optional_allowance,
    );
    budgets(changes, old_budgets, &new.budgets);
}

/// Other code now stands behind the tool, or may, so only a change of its claims alone could be neutral.
fn provenance(changes: &mut Changes, old: Option<&Provenance>, new: Option<&Provenance>) {
    let (Some(Provenance { origin, name, pin, claims }), Some(new)) = (old, new) else {
        return changes.field(
            "outside",
            &old.map(|it| &it.origin),
            &new.map(|it| &it.origin),
            opaque,
        );
    };
    changes.field("outside.origin", origin, &new.origin, opaque);
    changes.field("outside.name", name, &new.name, opaque);
    changes.field("outside.pin", pin, &new.pin, opaque);
    changes.field("outside.claims", claims, &new.claims, prose);
}

/// JavaScript and older jq round the bounds of 64-bit integers when they reformat a file. Under an unchanged
/// hash, that is no change.
fn equal_as_doubles(old: &Value, new: &Value) -> bool {
    match (old, new) {
        (Value::Number(a), Value::Number(b)) => a.as_f64() == b.as_f64(),
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| equal_as_doubles(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len()
                && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| equal_as_doubles(a, b)))
        }
        _ => old == new,
    }
}

fn policies(changes: &mut Changes, old: &[PolicyEntry], new: &[PolicyEntry]) {
    for ((name, _), old, new) in paired(old, new, |policy| (policy.name.as_str(), policy.kind)) {
        let path = format!("policies.{name}");
        let (Some(PolicyEntry { name: _, kind: _, version, thresholds }), Some(new)) = (old, new)
        else {
            rule_presence(changes, path, old, new);
            continue;
        };
        changes.field(&format!("{path}.version"), version, &new.version, opaque);
        // Only the policy's code knows whether a higher threshold is stricter or looser.
        for key in thresholds.keys().chain(new.thresholds.keys()).collect::<BTreeSet<_>>() {
            let spelt =
                |thresholds: &BTreeMap<String, Value>| thresholds.get(key).map(schema_diff::spell);
            if spelt(thresholds) != spelt(&new.thresholds) {
                changes.field(
                    &format!("{path}.thresholds.{key}"),
                    &thresholds.get(key),
                    &new.thresholds.get(key),
                    opaque,
                );
            }
        }
    }
}

fn budgets(changes: &mut Changes, old: &[BudgetEntry], new: &[BudgetEntry]) {
    for (name, old, new) in paired(old, new, |budget| budget.name.as_str()) {
        let path = format!("budgets.{name}");
        let (Some(BudgetEntry { name: _, field, limit, window_ms, then }), Some(new)) = (old, new)
        else {
            rule_presence(changes, path, old, new);
            continue;
        };
        changes.field(&format!("{path}.field"), field, &new.field, |_, _| (Class::Widening, true));
        changes.field(&format!("{path}.limit"), limit, &new.limit, allowance);
        changes.field(&format!("{path}.window_ms"), window_ms, &new.window_ms, guard);
        changes.field(&format!("{path}.then"), then, &new.then, guard);
    }
}

fn rule_presence<T: std::fmt::Display>(
    changes: &mut Changes,
    path: String,
    old: Option<&T>,
    new: Option<&T>,
) {
    match (old, new) {
        (Some(rule), _) => {
            changes.push(path, Class::Widening, false, format_args!("removed {rule}"))
        }
        (_, Some(rule)) => changes.push(path, Class::Narrowing, true, format_args!("added {rule}")),
        (None, None) => {}
    }
}

fn rates(changes: &mut Changes, path: &str, old: &[RateEntry], new: &[RateEntry]) {
    if old == new {
        return;
    }
    // One rate is within another if neither its burst nor its pace is greater.
    let within = |&RateEntry { calls, period_ms }: &RateEntry, other: &RateEntry| {
        calls <= other.calls
            && u128::from(calls) * u128::from(other.period_ms)
                <= u128::from(other.calls) * u128::from(period_ms)
    };
    let keeps = |rates: &[RateEntry], others: &[RateEntry]| {
        others.iter().all(|other| rates.iter().any(|rate| within(rate, other)))
    };
    let class = match (keeps(new, old), keeps(old, new)) {
        (false, _) => Class::Widening,
        (true, false) => Class::Narrowing,
        (true, true) => Class::Neutral,
    };
    let list = |rates: &[RateEntry]| match rates {
        [] => "unset".into(),
        _ => rates.iter().map(RateEntry::to_string).collect::<Vec<_>>().join(" and "),
    };
    changes.push(
        path,
        class,
        !keeps(old, new),
        format_args!("changed from {} to {}", list(old), list(new)),
    );
}

/// Less of it widens. More of it refuses no call by itself; a gate that follows from it is its own change.
fn safeguard<T: PartialOrd>(old: &T, new: &T) -> (Class, bool) {
    if new < old { WIDENS } else { NARROWS }
}

/// A limit that may be absent.
fn optional_allowance(old: &Option<u32>, new: &Option<u32>) -> (Class, bool) {
    allowance(&old.map_or(u64::MAX, u64::from), &new.map_or(u64::MAX, u64::from))
}

/// A capability's own limit, which stands in place of the application's.
fn overriding(before: u64, after: u64) -> impl Fn(&Option<u64>, &Option<u64>) -> (Class, bool) {
    move |old, new| match (old.unwrap_or(before), new.unwrap_or(after)) {
        (old, new) if old == new => prose(&old, &new),
        (old, new) => allowance(&old, &new),
    }
}

/// A reason for going without a protection.
fn waiver(old: &Option<String>, new: &Option<String>) -> (Class, bool) {
    match (old, new) {
        (None, _) => WIDENS,
        (_, None) => REFUSES,
        _ => prose(old, new),
    }
}

/// Something that restricts by being there, and whose values have no order.
fn restriction(old: &Option<String>, _: &Option<String>) -> (Class, bool) {
    if old.is_none() { NARROWS } else { WIDENS }
}
