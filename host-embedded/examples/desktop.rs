//! A cabinet with no hardware, to try a screen on. It listens where a launcher can reach it:
//!
//! ```text
//! cargo run -p minirace-cabinet --example desktop
//! minirace launcher --cabinet tcp://127.0.0.1:4455 --http-port 8080
//! ```
//!
//! Type letters and Enter: `c` is a coin, `s` start, `t` test and `v` service. A bot takes the wheel.

use std::error::Error;
use std::io::{self, ErrorKind, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, iter, thread};

use minirace_cabinet::controls::Buttons;
use minirace_cabinet::force::ForceLine;
use minirace_cabinet::link::{DEFAULT_BAUD, Deframer, FromCabinet, MAX_FRAME_FROM_CABINET_BYTES};
use minirace_cabinet::simulated::{Flash, Machine, Player};
use minirace_core::TrackData;
use minirace_core::net::Instant;

/// A button is down for half of this, and up for the rest.
const PRESS_MS: u64 = 100;

fn main() -> Result<(), Box<dyn Error>> {
    let listener = TcpListener::bind(env::args().nth(1).unwrap_or("127.0.0.1:4455".to_owned()))?;
    listener.set_nonblocking(true)?;
    println!("tcp://{}", listener.local_addr()?);
    let (typed, keys) = mpsc::channel();
    thread::spawn(move || {
        io::stdin().lock().bytes().map_while(Result::ok).try_for_each(|key| typed.send(key))
    });

    let compiled: Result<Vec<_>, _> =
        minirace_tracks::built_in_names().map(minirace_tracks::built_in).collect();
    let compiled = compiled?;
    let tracks: Result<Vec<_>, _> =
        compiled.iter().map(|data| TrackData::new(data.track().bytes())).collect();
    let (tracks, force) = (tracks?, ForceLine::new());
    let mut machine = Machine::new(&tracks, &force, Flash::default(), DEFAULT_BAUD);
    let mut deframer = Deframer::<MAX_FRAME_FROM_CABINET_BYTES>::default();
    let (mut player, mut race, mut launcher) = (Player::default(), None, None);

    let started = std::time::Instant::now();
    for ms in 0.. {
        thread::sleep(Duration::from_millis(ms).saturating_sub(started.elapsed()));
        if ms % (PRESS_MS / 2) == 0 {
            // The I/O board takes a second to start.
            let key = (ms % PRESS_MS == 0 && ms > 1500).then(|| keys.try_recv().ok()).flatten();
            machine.io.coins[0] += u16::from(key == Some(b'c'));
            machine.io.buttons = match key {
                Some(b's') => Buttons::START,
                Some(b't') => Buttons::TEST,
                Some(b'v') => Buttons::SERVICE,
                _ => Buttons::NONE,
            };
        }
        machine.poll(Instant::from_micros(ms * 1000));
        machine.run_hardware();

        let sent: Vec<u8> = iter::from_fn(|| machine.poll_byte()).collect();
        for &byte in &sent {
            match deframer.push(byte) {
                Some(Ok(FromCabinet::Panel(panel))) => race = panel.race,
                Some(Ok(FromCabinet::View(view))) => {
                    let is_raced = |data: &&TrackData<_>| {
                        Some(data.track().hash()) == race.as_ref().map(|race| race.track)
                    };
                    if let Some(data) = tracks.iter().find(is_raced) {
                        machine.io.drive(player.watch(&data.track(), race.as_ref(), &view));
                    }
                }
                _ => {}
            }
        }
        if let Ok((stream, _)) = listener.accept() {
            stream.set_nonblocking(true).and(stream.set_nodelay(true))?;
            launcher = Some(stream);
        }
        launcher.take_if(|stream| {
            exchange(stream, &sent, &mut machine)
                .is_err_and(|error| error.kind() != ErrorKind::WouldBlock)
        });
    }
    Ok(())
}

fn exchange(stream: &mut TcpStream, sent: &[u8], machine: &mut Machine<'_>) -> io::Result<()> {
    stream.write_all(sent)?;
    let mut received = [0; 512];
    let count = stream.read(&mut received)?;
    machine.receive(&received[..count]);
    Ok(())
}
