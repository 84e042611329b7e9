//! Governance, checked and joined to the contracts that it governs. It needs no state and no store.

mod entry;
mod problem;
mod summary;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub(crate) use entry::{Charge, Entry, Unreachable};
pub use problem::BuildError;

use crate::declare::Declaration;
use crate::governance::{Attachment, Governance, Rate, Rule, Settings};
use crate::outside::{self, Origin};
use crate::view::Views;
use crate::{Contract, Gate, Registry};

/// serde_json stops at 128 levels, and a protocol's envelope takes some of them.
pub(crate) const DEEPEST_INPUT: usize = 120;

/// Every admitted capability.
pub(crate) struct Catalogue {
    /// In order of id.
    pub(crate) entries: Vec<Arc<Entry>>,
    /// Every policy, global or attached, by name.
    pub(crate) rules: Vec<Arc<Rule>>,
    pub(crate) settings: Settings,
    pub(crate) views: Views,
    /// The sources of outside tools, and the fallback routes that have grants.
    pub(crate) origins: BTreeMap<String, Arc<Origin>>,
    /// Only the domain's capabilities. Those of a view are found through a session.
    by_tool_name: foldhash::HashMap<String, Arc<Entry>>,
    /// By the address of the declaration.
    by_declaration: foldhash::HashMap<usize, Arc<Entry>>,
}

impl Catalogue {
    pub(crate) fn build(governance: Governance) -> Result<Self, BuildError> {
        let mut problems = BuildError::default();
        let catalogue = Self::gather(governance, &mut problems);
        problems.or(catalogue)
    }

    /// Builds what it can, so that the caller can look for further problems and report them all together.
    pub(crate) fn gather(governance: Governance, problems: &mut BuildError) -> Self {
        let Governance { registry, settings, global, attached, outside } = governance;
        check_settings(&settings, problems);
        let declarations = admitted(&registry, problems);
        let mut entries: BTreeMap<String, Entry> = declarations
            .iter()
            .filter_map(|(id, declaration)| {
                Some((id.clone(), entry_for(declaration, &settings, problems)?))
            })
            .collect();

        let mut rules: Vec<Rule> = global
            .into_iter()
            .map(|(policy, logic)| Rule { policy, capability: None, logic })
            .collect();
        for (declaration, attachment) in attached {
            let id = declaration.terms().id;
            if !declarations.get(&id).is_some_and(|&admitted| std::ptr::eq(admitted, declaration)) {
                problems.add(format!(
                    "`{id}` ({}) has a policy or limit but is not admitted; name its crate in `capabilities![…]`",
                    declaration.location()
                ));
            } else if let Some(Err(problem)) =
                entries.get_mut(&id).map(|entry| attach(entry, attachment, &mut rules))
            {
                problems.add(format!("`{id}`: {problem}"));
            }
        }
        let mut origins = BTreeMap::new();
        for (mut entry, attached) in outside::admit(outside, &settings, &mut origins, problems) {
            let id = entry.id.to_string();
            for problem in
                attached.into_iter().filter_map(|it| attach(&mut entry, it, &mut rules).err())
            {
                problems.add(format!("`{id}`: {problem}"));
            }
            if entries.insert(id.clone(), entry).is_some() {
                problems.add(format!("`{id}` is granted twice, or is also a capability's id; set another with `Grant::id`"));
            }
        }
        let rules = distribute(rules, &mut entries, problems);
        check_reviews_and_budgets(&entries, &settings, problems);

        let entries: Vec<_> = entries.into_values().map(Arc::new).collect();
        let by_tool_name = entries
            .iter()
            .filter(|entry| entry.contract.view().is_none())
            .map(|entry| (entry.contract.tool_name().to_owned(), Arc::clone(entry)))
            .collect();
        let by_declaration = (entries.iter())
            .filter_map(|entry| {
                Some((std::ptr::from_ref(*declarations.get(&*entry.id)?).addr(), Arc::clone(entry)))
            })
            .collect();
        let mut catalogue = Self {
            entries,
            rules,
            settings,
            views: Views::default(),
            origins,
            by_tool_name,
            by_declaration,
        };
        catalogue.views = Views::gather(registry.views(), &catalogue, problems);
        catalogue
    }

    pub(crate) fn declared(&self, declaration: &'static Declaration) -> Option<&Arc<Entry>> {
        self.by_declaration.get(&std::ptr::from_ref(declaration).addr())
    }

    pub(crate) fn find(&self, tool_name: &str) -> Option<&Arc<Entry>> {
        self.by_tool_name.get(tool_name)
    }

    pub(crate) fn get(&self, id: &str) -> Option<&Arc<Entry>> {
        self.entries.get(self.entries.binary_search_by(|entry| (*entry.id).cmp(id)).ok()?)
    }
}

fn admitted(
    registry: &Registry,
    problems: &mut BuildError,
) -> BTreeMap<String, &'static Declaration> {
    for name in registry.empty_crates() {
        problems.add(format!("`capabilities![…]` names `{name}`, which declares no capability; remove it from the list"));
    }
    for name in registry.ambiguous_crates() {
        problems.add(format!("`capabilities![…]` names `{name}`, and two linked crates answer to that name; depend on one version of it"));
    }
    let mut by_id = BTreeMap::new();
    for declaration in registry.declarations() {
        let id = declaration.terms().id;
        if let Some(first) = by_id.insert(id.clone(), declaration) {
            let (first, second) = (first.location(), declaration.location());
            problems.add(format!("`{id}` is declared at {first} and at {second}; give one of them another `id = \"…\"`"));
        }
    }
    by_id
}

fn entry_for(
    declaration: &'static Declaration,
    settings: &Settings,
    problems: &mut BuildError,
) -> Option<Entry> {
    let terms = declaration.terms();
    let place = format!("`{}` ({})", terms.id, declaration.location());
    let mut report = |side: &str, errors: Vec<_>| {
        for error in errors {
            problems.add(format!("{place}: {side} schema: {error}"));
        }
    };
    let input = declaration.input_schema().map_err(|errors| report("input", errors));
    let output = declaration.output_schema().map_err(|errors| report("output", errors));
    let (input, output) = (input.ok()?, output.ok()?);
    let handler = declaration.handler(input.layout());
    let entry = Entry::new(Contract::new(terms, input, output), handler, settings);
    let entry = entry.map_err(|problem| problems.add(format!("{place}: {problem}"))).ok()?;
    Some(Entry { states: declaration.states(), ..entry })
}

fn attach(entry: &mut Entry, attachment: Attachment, rules: &mut Vec<Rule>) -> Result<(), String> {
    let (mut rates, mut concurrency) = (entry.limiter.rates.clone(), entry.limiter.concurrency);
    match attachment {
        Attachment::Policy(policy, logic) => {
            rules.push(Rule { policy, capability: Some(entry.id.to_string()), logic })
        }
        Attachment::Rate(rate) => rates.push(usable(rate, "rate_limit_for")?),
        Attachment::Concurrency(0) => {
            return Err("`concurrency_limit_for` is 0; allow at least one call".into());
        }
        Attachment::Concurrency(calls) => {
            concurrency = Some(concurrency.map_or(calls, |other| other.min(calls)))
        }
        Attachment::Budget { field, budget } => {
            if entry.charges.iter().any(|charge| charge.budget.name == budget.name) {
                return Err(format!("budget {:?} is attached twice; count one field", budget.name));
            }
            entry.charges.push(Charge::new(field, budget, &entry.contract)?);
            entry.charges.sort_by(|a, b| a.budget.name.cmp(&b.budget.name));
        }
    }
    entry.limiter = Arc::new(crate::call::limiter::Limiter::new(rates, concurrency));
    Ok(())
}

fn usable(rate: Rate, setting: &str) -> Result<Rate, String> {
    if rate.calls == 0 || rate.period.is_zero() {
        return Err(format!(
            "`{setting}` is {rate}; allow at least one call, in a period above zero"
        ));
    }
    Ok(rate)
}

/// Gives each entry the policies that apply to it.
fn distribute(
    mut rules: Vec<Rule>,
    entries: &mut BTreeMap<String, Entry>,
    problems: &mut BuildError,
) -> Vec<Arc<Rule>> {
    rules.sort_by(|a, b| {
        (&a.policy.name.name, &a.capability).cmp(&(&b.policy.name.name, &b.capability))
    });
    let rules: Vec<_> = rules.into_iter().map(Arc::new).collect();
    let mut repeated = BTreeSet::new();
    for rule in &rules {
        let name = &rule.policy.name.name;
        let mut give = |entry: &mut Entry| {
            if entry.rules.last().is_some_and(|last| last.policy.name.name == *name) {
                repeated.insert(name);
            }
            entry.rules.push(Arc::clone(rule));
        };
        match &rule.capability {
            Some(id) => entries.get_mut(id).into_iter().for_each(&mut give),
            None => entries.values_mut().for_each(&mut give),
        }
    }
    for name in repeated {
        problems.add(format!(
            "two policies named {name:?} apply to one capability; the audit needs a name for each"
        ));
    }
    rules
}

fn check_settings(settings: &Settings, problems: &mut BuildError) {
    if let Err(problem) = usable(settings.rate_limit, "rate_limit") {
        problems.add(problem);
    }
    if settings.max_input_depth > DEEPEST_INPUT {
        problems.add(format!(
            "`max_input_depth` is {}; the most is {DEEPEST_INPUT}",
            settings.max_input_depth
        ));
    }
    let zero = [
        ("concurrency_limit", settings.concurrency_limit == Some(0)),
        ("max_input_bytes", settings.max_input_bytes == 0),
        ("max_input_depth", settings.max_input_depth == 0),
        ("max_output_bytes", settings.max_output_bytes == 0),
        ("max_sessions", settings.max_sessions == 0),
        ("max_mounts", settings.max_mounts == 0),
        ("timeout", settings.timeout.is_zero()),
        ("confirm_expiry", settings.confirm_expiry.is_zero()),
        ("review_expiry", settings.review_expiry.is_zero()),
        ("idempotency_window", settings.idempotency_window.is_zero()),
    ];
    for (setting, _) in zero.into_iter().filter(|&(_, is_zero)| is_zero) {
        problems.add(format!(
            "`{setting}` is zero, which does not mean unlimited; give it a value above zero"
        ));
    }
}

fn check_reviews_and_budgets(
    entries: &BTreeMap<String, Entry>,
    settings: &Settings,
    problems: &mut BuildError,
) {
    let mut budgets = BTreeMap::new();
    for (id, entry) in entries {
        let terms = entry.contract.terms();
        let declares_review =
            terms.expose.iter().any(|&surface| terms.gate(surface) == Gate::Review)
                || entry.charges.iter().any(|charge| charge.budget.then == Some(Gate::Review));
        if declares_review && settings.reviewers.is_none() {
            problems.add(format!("`{id}` needs a review, and no one can give it; add `.reviewers(\"role\")` to the governance"));
        }
        for Charge { budget, .. } in &entry.charges {
            if budget.window.is_zero() {
                problems.add(format!(
                    "budget {:?} has a window of zero, so it would count nothing",
                    budget.name
                ));
            }
            if *budgets.entry(&budget.name).or_insert(budget) != budget {
                problems.add(format!(
                    "`{id}` has a budget named {:?} that differs from another of that name",
                    budget.name
                ));
            }
        }
    }
}
