//! Rates and concurrency, per actor, in this process.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use parking_lot::Mutex;

use crate::Actor;
use crate::governance::Rate;

/// Idle actors are forgotten whenever their number has doubled, but not below this.
const SWEEP_FLOOR: usize = 1024;

/// A set of limits and each actor's use of them.
#[derive(Default)]
pub(crate) struct Limiter {
    pub(crate) rates: Vec<Rate>,
    pub(crate) concurrency: Option<u32>,
    actors: Mutex<Actors>,
}

#[derive(Default)]
struct Actors {
    by_id: foldhash::HashMap<Box<str>, Usage>,
    sweep_at: usize,
}

struct Usage {
    /// For each rate, the time in nanoseconds at which the actor's whole burst is back.
    refilled_at: Box<[i64]>,
    running: u32,
}

/// The limit that a call met.
pub(crate) enum Exceeded {
    Rate { rate: Rate, wait: Duration },
    Concurrency(u32),
}

/// A place among an actor's running calls, given back on drop.
pub(crate) struct Slot {
    limiter: Arc<Limiter>,
    actor: Actor,
}

impl Limiter {
    pub(crate) fn new(mut rates: Vec<Rate>, concurrency: Option<u32>) -> Self {
        rates.sort_by_key(|rate| (rate.period, rate.calls));
        Self { rates, concurrency, actors: Mutex::default() }
    }

    /// Counts one call, unless that would pass a limit.
    pub(crate) fn enter(
        self: &Arc<Self>,
        actor: &Actor,
        now: Timestamp,
    ) -> Result<Option<Slot>, Exceeded> {
        if self.rates.is_empty() && self.concurrency.is_none() {
            return Ok(None);
        }
        let now = now.as_microsecond().saturating_mul(1000);
        let mut actors = self.actors.lock();
        if let Some(usage) = actors.by_id.get_mut(actor.id()) {
            self.count(usage, now)?;
        } else {
            let mut usage =
                Usage { refilled_at: self.rates.iter().map(|_| now).collect(), running: 0 };
            self.count(&mut usage, now)?;
            actors.sweep(now);
            actors.by_id.insert(actor.id().into(), usage);
        }
        Ok(self.concurrency.map(|_| Slot { limiter: Arc::clone(self), actor: actor.clone() }))
    }

    fn count(&self, usage: &mut Usage, now: i64) -> Result<(), Exceeded> {
        if let Some(most) = self.concurrency.filter(|&most| usage.running >= most) {
            return Err(Exceeded::Concurrency(most));
        }
        for (&rate, refilled_at) in self.rates.iter().zip(&mut usage.refilled_at) {
            let (period, cost) = nanoseconds(rate);
            // The upper bound matters when the system's clock is set back.
            *refilled_at = (*refilled_at).clamp(now, now.saturating_add(period));
            let early = (*refilled_at - now).saturating_add(cost) - period;
            if early > 0 {
                return Err(Exceeded::Rate {
                    rate,
                    wait: Duration::from_nanos(early.unsigned_abs()),
                });
            }
        }
        for (&rate, refilled_at) in self.rates.iter().zip(&mut usage.refilled_at) {
            *refilled_at = refilled_at.saturating_add(nanoseconds(rate).1);
        }
        usage.running += u32::from(self.concurrency.is_some());
        Ok(())
    }
}

/// A rate's period, and the part of it that one call uses.
fn nanoseconds(rate: Rate) -> (i64, i64) {
    let period = i64::try_from(rate.period.as_nanos()).unwrap_or(i64::MAX);
    (period, period / i64::from(rate.calls.max(1)))
}

impl Actors {
    fn sweep(&mut self, now: i64) {
        if self.by_id.len() >= self.sweep_at {
            self.by_id.retain(|_, usage| {
                usage.running > 0 || usage.refilled_at.iter().any(|&at| at > now)
            });
            self.sweep_at = (self.by_id.len() * 2).max(SWEEP_FLOOR);
            self.by_id.shrink_to(self.sweep_at);
        }
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        if let Some(usage) = self.limiter.actors.lock().by_id.get_mut(self.actor.id()) {
            usage.running = usage.running.saturating_sub(1);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn second(second: i64) -> Timestamp {
        Timestamp::from_second(1_800_000_000 + second).unwrap()
    }

    #[test]
    fn idle_actors_are_forgotten() {
        let limiter = Arc::new(Limiter::new(vec![Rate::per_second(1)], None));
        for n in 0..20_000 {
            assert!(limiter.enter(&Actor::user(n.to_string()), second(n / 100)).is_ok());
        }
        assert!(limiter.actors.lock().by_id.len() <= SWEEP_FLOOR);
    }

    #[test]
    fn a_crowd_of_others_frees_no_one_from_a_limit() {
        for (rates, concurrency) in [(vec![Rate::per_minute(1)], None), (vec![], Some(1))] {
            let limiter = Arc::new(Limiter::new(rates, concurrency));
            let ada = Actor::user("ada");
            let _running = limiter.enter(&ada, second(0));
            for n in 0..5_000 {
                assert!(limiter.enter(&Actor::user(n.to_string()), second(1)).is_ok());
            }
            assert!(limiter.enter(&ada, second(1)).is_err());
        }
    }

    #[test]
    fn a_clock_set_back_locks_no_one_out_for_longer_than_the_period() {
        let limiter = Arc::new(Limiter::new(vec![Rate::per_second(1)], None));
        let ada = Actor::user("ada");
        assert!(limiter.enter(&ada, second(3600)).is_ok());
        assert!(limiter.enter(&ada, second(0)).is_err());
        assert!(limiter.enter(&ada, second(1)).is_ok());
    }
}
