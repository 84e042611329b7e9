//! Two replicas race over one store while they are killed at random points.
//!
//! `CAPABILITY_CRASH_KILLS` sets the number of kills and `CAPABILITY_CRASH_SEED` the seed. The seed fixes the work
//! and the waits; the operating system still decides how the processes interleave.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

use capability_runtime::approval::{ApprovalId, Status};
use capability_runtime::audit::{Event, Record};
use capability_runtime::{CallId, Store};
use fastrand::Rng;
use futures_util::future::join_all;
use serde_json::{Value, json};
use tokio::sync::watch;

use crate::application::{KEY, entries};
use crate::replica::Replica;
use crate::site::Site;

on_both_databases! {
    no_kill_loses_a_record_or_a_decision_or_repeats_an_effect,
}

const CLIENTS: usize = 12;
/// Each actor's budget in `crash-server`.
const BUDGET: u64 = 1000;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect(name))
}

/// The replicas, and what they have told their clients.
struct Fleet {
    replicas: [RefCell<Rc<Replica>>; 2],
    answers: watch::Sender<u64>,
    orders: Cell<u64>,
    is_over: Cell<bool>,
    successes: RefCell<BTreeSet<CallId>>,
    decisions: RefCell<Vec<(ApprovalId, bool)>>,
}

impl Fleet {
    async fn ask(&self, replica: usize, command: &Value) -> Value {
        let replica = Rc::clone(&self.replicas[replica].borrow());
        let Some(answer) = replica.ask(command).await else {
            tokio::time::sleep(Duration::from_millis(1)).await;
            return Value::Null;
        };
        self.answers.send_modify(|answers| *answers += 1);
        self.successes
            .borrow_mut()
            .extend(answer["succeeded"].as_str().map(|id| id.parse::<CallId>().unwrap()));
        answer
    }

    async fn race(&self, first: &Value, second: &Value) -> [Value; 2] {
        tokio::join!(self.ask(0, first), self.ask(1, second)).into()
    }

    async fn pay(&self, actor: &str, order: u64, rng: &mut Rng) {
        let call = json!({"call": {"actor": actor, "name": "pay", "arguments": {"order": order}}});
        let answers = self.race(&call, &call).await;
        let Some(id) = answers.iter().find_map(|answer| answer["waiting"].as_str()) else { return };

        let verdicts = [rng.u8(..4) > 0, rng.u8(..4) > 0];
        let [first, second] =
            verdicts.map(|approve| json!({"decide": {"approval": id, "approve": approve}}));
        for (answer, approve) in self.race(&first, &second).await.iter().zip(verdicts) {
            if answer["decided"] == true {
                self.decisions.borrow_mut().push((id.into(), approve));
            }
        }
        let resume = json!({"resume": {"actor": actor, "approval": id}});
        for _ in 0..2 {
            self.race([&call, &resume][rng.usize(..2)], &resume).await;
        }
    }

    async fn refund(&self, actor: &str, order: u64, rng: &mut Rng) {
        let arguments = json!({"order": order, "cents": rng.u64(100..500)});
        let call = json!({"call": {"actor": actor, "name": "refund", "arguments": arguments}});
        let look = json!({"call": {"actor": actor, "name": "look", "arguments": {}}});
        self.race(&call, &call).await;
        self.race(&look, &call).await;
    }

    async fn keep_busy(&self, mut rng: Rng) {
        while !self.is_over.get() {
            let order = self.orders.replace(self.orders.get() + 1);
            // Clients share an actor for a while, so that they race for its budget.
            let actor = format!("actor{}", order / 10);
            match rng.bool() {
                true => self.pay(&actor, order, &mut rng).await,
                false => self.refund(&actor, order, &mut rng).await,
            }
        }
    }

    /// Waits for answers rather than time, so that a slow machine does as much work between kills. Now and then it
    /// waits for none, and so kills a replica that is starting or creating the tables.
    async fn kill_at_random(&self, site: &Site, kills: u64, mut rng: Rng) {
        for kill in 0..kills {
            let work = if kill == 0 || rng.u8(..8) == 0 { 0 } else { rng.u64(1..120) };
            let (due, mut answers) = (*self.answers.borrow() + work, self.answers.subscribe());
            let progress = tokio::time::timeout(
                Duration::from_secs(60),
                answers.wait_for(|count| *count >= due),
            );
            progress.await.expect("the replicas still answer").unwrap();
            tokio::time::sleep(Duration::from_millis(rng.u64(..25))).await;
            self.replicas[rng.usize(..2)].replace(Rc::new(Replica::start(site))).kill().await;
        }
        self.is_over.set(true);
    }
}

async fn no_kill_loses_a_record_or_a_decision_or_repeats_an_effect(site: &Site) {
    let (kills, seed) =
        (setting("CAPABILITY_CRASH_KILLS", 30), setting("CAPABILITY_CRASH_SEED", 1));
    let mut rng = Rng::with_seed(seed);
    let fleet = Fleet {
        replicas: [(); 2].map(|()| RefCell::new(Rc::new(Replica::start(site)))),
        answers: watch::Sender::new(0),
        orders: Cell::default(),
        is_over: Cell::default(),
        successes: RefCell::default(),
        decisions: RefCell::default(),
    };
    let clients = join_all((0..CLIENTS).map(|_| fleet.keep_busy(rng.fork())).collect::<Vec<_>>());
    tokio::join!(clients, fleet.kill_at_random(site, kills, rng));
    for replica in fleet.replicas {
        Rc::into_inner(replica.into_inner()).unwrap().finish().await;
    }

    let store = Store::options().must_exist().key(KEY).open(&site.url).await.unwrap();
    let records: Vec<_> = entries(&store).await.into_iter().map(|entry| entry.record).collect();
    let verified = store.audit().verify().await.unwrap();
    assert_eq!((verified.broken, verified.records), (None, records.len() as u64));

    let ledger = std::fs::read_to_string(site.folder.path().join("ledger")).unwrap();
    let effects: Vec<Effect> =
        ledger.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let decisions = fleet.decisions.into_inner();
    check_effects(&effects);
    check_decisions(&store, &decisions, &records, &effects).await;
    let unresolved = check_records(&store, &records, &effects, &fleet.successes.into_inner()).await;
    println!(
        "seed {seed}: {kills} kills, {} effects, {} decisions, {unresolved} unresolved, {} records",
        effects.len(),
        decisions.len(),
        records.len(),
    );
    assert!(effects.iter().any(|effect| effect.approval.is_some()), "no approved call ran");
}

/// A line of the ledger.
#[derive(serde::Deserialize)]
struct Effect {
    call: CallId,
    approval: Option<ApprovalId>,
    actor: String,
    order: u64,
    cents: u64,
}

fn once_each<T: Ord + std::fmt::Debug>(what: &str, items: impl Iterator<Item = T>) -> BTreeSet<T> {
    let mut seen = BTreeSet::new();
    for item in items {
        assert_eq!(seen.replace(item), None, "{what}");
    }
    seen
}

fn check_effects(effects: &[Effect]) {
    once_each(
        "an approval ran twice",
        effects.iter().filter_map(|effect| effect.approval.as_ref()),
    );
    once_each("an order was paid or refunded twice", effects.iter().map(|effect| effect.order));
    let mut spent = BTreeMap::<&str, u64>::new();
    for effect in effects {
        assert_eq!(
            effect.approval.is_some(),
            effect.cents == 0,
            "only a refund runs with no approval"
        );
        *spent.entry(&effect.actor).or_default() += effect.cents;
    }
    assert_eq!(spent.iter().find(|(_, cents)| **cents > BUDGET), None, "a budget was passed");
}

async fn check_decisions(
    store: &Store,
    told: &[(ApprovalId, bool)],
    records: &[Record],
    effects: &[Effect],
) {
    once_each("two clients were told that they had decided", told.iter().map(|(id, _)| id));
    let decisions =
        records.iter().filter(|record| matches!(record.event, Event::Approved | Event::Rejected));
    once_each("an approval has two decisions", decisions.clone().map(|record| &record.approval_id));
    let recorded: BTreeMap<_, _> = decisions
        .map(|record| (record.approval_id.as_ref().unwrap(), record.event == Event::Approved))
        .collect();
    for (id, approve) in told {
        assert_eq!(recorded.get(id), Some(approve), "the decision on {id} has no record");
        let status = store.operator().approval(id).await.unwrap().status;
        let expected =
            if *approve { &[Status::Approved, Status::Used][..] } else { &[Status::Rejected] };
        assert!(expected.contains(&status), "the decision on {id} was lost: it is {status}");
    }
    for id in effects.iter().filter_map(|effect| effect.approval.as_ref()) {
        assert_eq!(recorded.get(id), Some(&true), "{id} ran and was not approved");
    }
}

/// Gives the number of unresolved calls.
async fn check_records(
    store: &Store,
    records: &[Record],
    effects: &[Effect],
    told: &BTreeSet<CallId>,
) -> usize {
    let calls = |event| {
        let writes = records
            .iter()
            .filter(move |record| record.event == event && &*record.capability != "look");
        once_each("a record was written twice", writes.map(|record| record.call_id))
    };
    let (started, succeeded) = (calls(Event::Started), calls(Event::Succeeded));
    let ran: BTreeSet<_> = effects.iter().map(|effect| effect.call).collect();
    assert_eq!(ran.difference(&started).next(), None, "an effect has no record");
    assert_eq!(succeeded.difference(&ran).next(), None, "a success had no effect");
    assert_eq!((&(told & &ran) - &succeeded).first(), None, "a success was told and not recorded");

    let ended = &(&succeeded | &calls(Event::Failed)) | &calls(Event::Refused);
    let unresolved = store.audit().unresolved().await.unwrap();
    let listed: BTreeSet<_> = unresolved.iter().map(|call| call.record.call_id).collect();
    assert_eq!(listed, &started - &ended, "the calls with no outcome are the unresolved ones");
    listed.len()
}
