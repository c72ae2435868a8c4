//! The faults, and throwing them.

use std::time::Duration;

use minirace_core::net::Instant;

use crate::cast::Order;
use crate::machines::{Host, Outage, now};
use crate::system::{Program, Site, System};
use crate::{dice, judge, memory};

/// Throws a fault that lasts this long at a site, or at what the site stands for. `None` if there
/// is nothing to throw it at.
type Throw = fn(&mut Storm<'_>, usize, Duration) -> Option<()>;

/// Each fault's name, how likely it is against the others, and how it is thrown.
pub const FAULTS: [(&str, u64, Throw); 25] = [
    ("leave", 3, |storm, site, _| storm.order(site, Order::Leave)),
    ("join another room", 1, |storm, site, _| storm.order(site, Order::Wander)),
    ("kick", 2, |storm, site, _| storm.order(site, Order::Kick)),
    ("close the room", 1, |storm, site, _| storm.order(site, Order::Close)),
    ("set up another race", 3, |storm, site, _| storm.order(site, Order::Setup)),
    ("watch the replay", 1, |storm, site, _| storm.order(site, Order::Replay)),
    ("quit, and join afresh", 2, |storm, site, span| {
        storm.order(site, Order::Quit).map(|()| storm.start_in(Some(site), span))
    }),
    ("freeze a client", 4, |storm, site, span| storm.site(site).process.map(|it| it.freeze(span))),
    ("freeze the referee", 2, |_, _, span| referee().map(|it| it.freeze(span))),
    ("freeze the relay", 1, |storm, _, span| storm.system.relay.map(|it| it.freeze(span))),
    ("freeze the controller", 3, |storm, site, span| match &storm.site(site).program {
        Program::Cabinet { controller, .. } => {
            controller.freeze(span);
            Some(())
        }
        _ => None,
    }),
    ("partition", 3, |storm, site, span| storm.cut(site, &[Outage::Up, Outage::Down], span)),
    ("partition one way", 3, |storm, site, span| {
        storm.cut(site, &[dice::pick(&[Outage::Up, Outage::Down])], span)
    }),
    ("partition UDP alone", 2, |storm, site, span| storm.cut(site, &[Outage::Udp], span)),
    ("partition the relay", 1, |storm, _, span| {
        let mut sites = 0..storm.system.sites.len();
        sites.try_for_each(|site| storm.cut(site, &[Outage::Up, Outage::Down], span))
    }),
    ("break a connection", 4, |storm, site, _| storm.host(site).map(Host::break_connections)),
    ("change an address", 1, |storm, site, _| storm.host(site).map(Host::change_address)),
    ("damage datagrams", 3, |storm, site, span| storm.cut(site, &[Outage::Damage], span)),
    ("noise on the cable", 6, |storm, site, span| {
        storm.stall(site).map(|mut stall| stall.noisy_until = now() + span)
    }),
    ("unplug the cable", 4, |storm, site, span| {
        storm.stall(site).map(|mut stall| stall.unplugged_until = now() + span)
    }),
    ("restart the controller", 8, |storm, site, span| {
        storm.stall(site).map(|mut stall| stall.off_until = now() + span)
    }),
    ("restart a client", 3, |storm, site, span| storm.restart(site, span, false)),
    ("restart a client, resuming", 3, |storm, site, span| storm.restart(site, span, true)),
    ("restart the referee", 2, |storm, _, span| {
        let referee = referee()?;
        match storm.system.sites.iter().position(|site| site.process == Some(referee)) {
            Some(site) => storm.restart(site, span, dice::one_in(2)),
            None => {
                referee.kill(false);
                Some(())
            }
        }
    }),
    ("restart the relay", 2, |storm, _, span| {
        memory::kill(storm.system.relay.take()?, dice::one_in(2), memory::RELAY);
        storm.start_in(None, span);
        Some(())
    }),
];

pub struct Storm<'a> {
    pub system: &'a mut System,
    /// When to start which site's launcher, or with `None` the relay.
    starts: Vec<(Instant, Option<usize>)>,
    /// What has been thrown, in words.
    pub story: &'a mut Vec<String>,
    /// When the last of it is over.
    pub ends_at: Instant,
}

fn referee() -> Option<crate::machines::Process> {
    judge::with(|judge| judge.referee.as_ref().map(|it| it.0)).filter(|it| it.task_count() > 0)
}

impl<'a> Storm<'a> {
    /// The relay starts at once, and the launchers soon or in mid-race.
    pub fn new(system: &'a mut System, story: &'a mut Vec<String>) -> Self {
        system.start_relay();
        let mut storm = Self { system, starts: Vec::new(), story, ends_at: now() };
        for site in 0..storm.system.sites.len() {
            let latest_ms = if dice::one_in(4) { 8000 } else { 300 };
            storm.start_in(Some(site), dice::millis(0..=latest_ms));
        }
        storm
    }

    /// Throws one fault, if one can be found that applies.
    pub fn throw(&mut self) {
        let longest_ms = dice::pick(&[200, 1000, 1000, 3000, 3000, 8000]);
        let longest_ms = if dice::one_in(60) { 25_000 } else { longest_ms };
        for _ in 0..FAULTS.len() {
            let weighted = FAULTS.iter().flat_map(|fault| (0..fault.1).map(move |_| fault));
            let Some((name, _, throw)) = weighted.clone().nth(dice::index(weighted.count())) else {
                return;
            };
            let (site, span) =
                (dice::index(self.system.sites.len()), dice::millis(10..=longest_ms));
            if throw(self, site, span).is_some() {
                judge::count(name);
                if judge::with(|judge| judge.is_racing()) {
                    judge::count("faults thrown in mid-race");
                }
                self.ends_at = self.ends_at.max(now() + span);
                return self.tell(format!("{name} ({}, {span:?})", self.system.sites[site].host));
            }
        }
    }

    fn tell(&mut self, what: String) {
        tracing::info!("*** {what}");
        self.story.push(format!("{:8.3} {what}", now().to_micros() as f64 / 1e6));
    }

    /// Starts the programs whose time has come.
    pub fn tend(&mut self) {
        for (_, site) in self.starts.extract_if(.., |(at, _)| *at <= now()).collect::<Vec<_>>() {
            let Some(site) = site else {
                self.system.start_relay();
                self.tell("the relay starts".to_owned());
                continue;
            };
            self.site(site).start();
            judge::count("join");
            self.tell(format!("{} starts", self.system.sites[site].name()));
        }
    }

    fn start_in(&mut self, site: Option<usize>, span: Duration) {
        self.starts.retain(|&(_, other)| other != site);
        self.starts.push((now() + span, site));
        self.ends_at = self.ends_at.max(now() + span);
    }

    fn site(&mut self, site: usize) -> &mut Site {
        &mut self.system.sites[site]
    }

    fn host(&mut self, site: usize) -> Option<Host> {
        self.site(site).process.map(|process| process.host)
    }

    fn stall(&mut self, site: usize) -> Option<std::cell::RefMut<'_, crate::cast::arcade::Stall>> {
        match &self.system.sites[site].program {
            Program::Cabinet { stall, .. } => Some(stall.borrow_mut()),
            _ => None,
        }
    }

    fn order(&mut self, site: usize, order: Order) -> Option<()> {
        self.site(site).order(order).then_some(())
    }

    fn cut(&mut self, site: usize, outages: &[Outage], span: Duration) -> Option<()> {
        outages.iter().for_each(|&outage| self.site(site).host.begin_outage(outage, span));
        Some(())
    }

    fn restart(&mut self, site: usize, span: Duration, resumes: bool) -> Option<()> {
        self.site(site).process?;
        match &self.site(site).program {
            Program::Game { ticket, .. } | Program::Thin { ticket } => {
                _ = ticket.borrow_mut().take_if(|_| !resumes)
            }
            // It keeps no ticket.
            Program::Cabinet { .. } if resumes => return None,
            Program::Cabinet { .. } => {}
        }
        self.site(site).stop(dice::one_in(2));
        self.start_in(Some(site), span);
        Some(())
    }
}
