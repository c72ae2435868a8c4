//! The invariants, and what is kept of a run in order to check them.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt::{self, Display};

use minirace_core::World;
use minirace_core::net::{Instant, Occupant, Phase};
use minirace_member::{MemberId, Roster};

use crate::machines::{Host, Process, now};
use crate::referee::{House, Referee, Witness};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Invariant {
    Worlds,
    Ghosts,
    Ending,
    Memory,
}

impl Invariant {
    pub const ALL: [Self; 4] = [Self::Worlds, Self::Ghosts, Self::Ending, Self::Memory];

    pub fn name(self) -> &'static str {
        ["worlds", "ghosts", "ending", "memory"][self as usize]
    }
}

impl Display for Invariant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let all =
            ["confirmed worlds agree", "no ghost members", "every race ends", "memory is bounded"];
        f.write_str(all[*self as usize])
    }
}

/// How often things happened, by name.
pub type Counts = BTreeMap<&'static str, u64>;

/// What is known of the program on one machine.
#[derive(Debug, Default)]
pub struct Client {
    /// When it last confirmed a tick of a race in which it has a car.
    pub drove_at: Option<Instant>,
    /// When it last got a race's results.
    pub results_at: Option<Instant>,
    /// The names in the race room, as it has them.
    pub roster: Vec<String>,
    /// The race and the tick that were last checked.
    checked: Option<(u32, u32)>,
}

#[derive(Default)]
pub struct Judge {
    /// The first that was found.
    pub violation: Option<String>,
    pub counts: Counts,
    pub peaks: Counts,
    /// The checksum of each tick of each race, by the race's seed, as its referee had it.
    truth: BTreeMap<u32, Vec<u64>>,
    /// The last tick and checksum of each finished race.
    finishes: Vec<(u32, String)>,
    clients: Vec<(Host, Client)>,
    /// The newest referee, with its room's phase and the names in its roster.
    pub referee: Option<(Process, Phase, Vec<String>)>,
    /// Set once the run's last race is over, so that leaving does not count as aborting.
    pub is_closing: bool,
}

thread_local! {
    static JUDGE: RefCell<Judge> = RefCell::default();
}

pub fn with<T>(act: impl FnOnce(&mut Judge) -> T) -> T {
    JUDGE.with_borrow_mut(act)
}

pub fn take() -> Judge {
    JUDGE.take()
}

pub fn count(what: &'static str) {
    with(|judge| judge.count(what));
}

pub fn fail(invariant: Invariant, how: impl Display) {
    with(|judge| judge.fail(invariant, how));
}

pub fn names(roster: &Roster) -> Vec<String> {
    let mut names: Vec<_> = roster.members.iter().map(|entry| entry.name.clone()).collect();
    names.sort();
    names
}

impl Judge {
    fn count(&mut self, what: &'static str) {
        *self.counts.entry(what).or_default() += 1;
    }

    fn fail(&mut self, invariant: Invariant, how: impl Display) {
        let at_s = now().to_micros() as f64 / 1e6;
        self.violation.get_or_insert_with(|| format!("\"{invariant}\" at {at_s:.3} s: {how}"));
    }

    pub fn client(&mut self, host: Host) -> &mut Client {
        let index = self.clients.iter().position(|(it, _)| *it == host).unwrap_or_else(|| {
            self.clients.push((host, Client::default()));
            self.clients.len() - 1
        });
        &mut self.clients[index].1
    }

    /// The memory that the judge itself holds and that grows with a run.
    pub fn bytes(&self) -> usize {
        self.truth.values().map(|ticks| ticks.capacity() * size_of::<u64>()).sum()
    }

    /// The current process has confirmed this world.
    pub fn confirmed(&mut self, seed: u32, tick: u32, checksum: u64) {
        let host = Process::current().host;
        if tick == 0 || self.client(host).checked.replace((seed, tick)) == Some((seed, tick)) {
            return;
        }
        self.count("confirmed worlds compared");
        let ticks = self.truth.get(&seed).map_or(&[][..], Vec::as_slice);
        let truth = ticks.get(tick as usize - 1);
        if truth != Some(&checksum) {
            let how = format!(
                "{host} confirmed {checksum:x} for tick {tick} of race {seed}; the referee had {truth:x?}"
            );
            self.fail(Invariant::Worlds, how);
        }
        // A spectator has the last world, and no other.
        if self.finishes.iter().all(|&(last, _)| last != tick) {
            self.client(host).drove_at = Some(now());
        }
    }

    pub fn is_racing(&self) -> bool {
        self.phase() == Some(Phase::Racing)
    }

    /// The phase of the newest referee's room, while that referee runs.
    pub fn phase(&self) -> Option<Phase> {
        self.referee.as_ref().filter(|(process, ..)| process.task_count() > 0).map(|it| it.1)
    }

    pub fn has_finish(&self, checksum: &str) -> bool {
        self.finishes.iter().any(|(_, known)| known == checksum)
    }

    /// The current process has been told how a race ended.
    pub fn results(&mut self, tick: u32, checksum: &str) {
        let host = Process::current().host;
        self.count("results compared");
        self.client(host).results_at = Some(now());
        if !self.finishes.iter().any(|it| (it.0, it.1.as_str()) == (tick, checksum)) {
            let how = format!("{host} has the results {checksum} at tick {tick}, of no race");
            self.fail(Invariant::Worlds, how);
        }
    }
}

/// A house whose referees are watched.
pub fn house() -> std::sync::Arc<House> {
    let mut house = House::default();
    house.make_witnesses.push(Box::new(|_| Box::new(Watch::default())));
    house.into()
}

#[derive(Default)]
struct Watch {
    /// The seed of the race that is on.
    race: Option<u32>,
    roster_json: String,
}

impl Witness for Watch {
    fn observe(&mut self, referee: &Referee, roster: &Roster) {
        let room = referee.room();
        with(|judge| {
            match &mut judge.referee {
                Some((process, phase, _))
                    if *process == Process::current() && self.roster_json == roster.json =>
                {
                    *phase = room.phase();
                }
                newest => {
                    *newest = Some((Process::current(), room.phase(), names(roster)));
                    self.roster_json.clone_from(&roster.json);
                }
            }
            for (seat, occupant) in room.seats() {
                if let Occupant::Player(peer) = occupant
                    && MemberId::new(peer.0).and_then(|id| roster.member(id)).is_none()
                {
                    judge.fail(Invariant::Ghosts, format!("{peer:?} has left, and has {seat:?}"));
                }
            }
            if referee.counters().expulsions > 0 {
                let offences: Vec<_> =
                    referee.counters().offences().filter(|it| it.1 > 0).collect();
                judge
                    .fail(Invariant::Ending, format!("an honest player is expelled: {offences:?}"));
            }
            if let Some((seed, world)) = room.race_seed().zip(referee.world()) {
                self.note(judge, seed, world);
            }
        });
    }
}

impl Watch {
    fn note(&mut self, judge: &mut Judge, seed: u32, world: &World) {
        let (tick, ticks) = (world.tick().get(), judge.truth.entry(seed).or_default());
        if tick as usize > ticks.len() {
            ticks.push(world.checksum().to_bits());
        }
        if !world.is_over() {
            self.race = Some(seed);
        } else if self.race.take().is_some() {
            judge.finishes.push((tick, world.checksum().to_string()));
            let has_winner = world.cars().iter().any(|car| car.finish_time().is_some());
            if !judge.is_closing {
                judge.count(if has_winner { "races finished" } else { "races that all left" });
            }
        }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        with(|judge| {
            if self.race.is_some() && !judge.is_closing {
                judge.count("races aborted");
            }
        });
    }
}
