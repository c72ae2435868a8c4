//! Takes the product's log: confirmed worlds go to the judge, and the rest is printed on request.

use std::fmt::{Debug, Write};

use tracing::field::{Field, Visit};
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber};

use crate::judge;
use crate::machines::{Process, now};

const CONFIRMED: &str = "confirmed";

pub struct Log {
    pub is_printed: bool,
}

impl Subscriber for Log {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target() == CONFIRMED || self.is_printed && metadata.target().starts_with("faults")
    }

    fn event(&self, event: &Event<'_>) {
        let mut fields = Fields::default();
        event.record(&mut fields);
        match (event.metadata().target(), &fields.numbers[..]) {
            (CONFIRMED, &[seed, tick, checksum]) => {
                judge::with(|judge| judge.confirmed(seed as u32, tick as u32, checksum));
            }
            _ => {
                let (at_s, host) = (now().to_micros() as f64 / 1e6, Process::current().host);
                println!("{at_s:8.3} {host}:{}", fields.text);
            }
        }
    }

    fn new_span(&self, _: &Attributes<'_>) -> Id {
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}

    fn record_follows_from(&self, _: &Id, _: &Id) {}

    fn enter(&self, _: &Id) {}

    fn exit(&self, _: &Id) {}
}

#[derive(Default)]
struct Fields {
    /// The seed, the tick and the checksum of a confirmed world.
    numbers: [u64; 3],
    text: String,
}

impl Visit for Fields {
    fn record_u64(&mut self, field: &Field, value: u64) {
        match ["seed", "tick", "checksum"].iter().position(|name| *name == field.name()) {
            Some(index) => self.numbers[index] = value,
            None => self.record_debug(field, &value),
        }
    }

    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        _ = match field.name() {
            "message" => write!(self.text, " {value:?}"),
            name => write!(self.text, " {name}={value:?}"),
        };
    }
}
