//! The firmware in QEMU races desktop clients. It needs QEMU and the firmware, so `cargo test`
//! leaves it out; `.ci/checks/cabinet` builds those and runs it.
//!
//! `MINIRACE_FIRMWARE` lists an ELF file for each cabinet, with commas between. The first track of
//! each is `oval`. Figures are printed as lines of a name, a number and the cabinet's index.

mod emulated;
mod process;
mod screen;

use std::time::Duration;

use minirace::launcher::{Config, Launcher, Mode};
use minirace_cabinet::controls::Buttons;
use minirace_cabinet::link::DEFAULT_BAUD;
use tokio::time::{Instant, sleep};

use self::emulated::Emulated;
use self::process::minirace;
use self::screen::Screen;

const ROOM: &str = "0042";

#[tokio::test(flavor = "multi_thread")]
async fn emulated_cabinets_take_a_coin_and_finish_a_race_against_desktops_after_a_cut() {
    let (_server, ports) = minirace(&["serve", "--tcp-port=0", "--http-port=0", "--udp-port=0"]);
    let relay = format!("tcp://127.0.0.1:{}", ports["tcp"]);
    let mut cabinets = Vec::new();
    for (index, firmware) in std::env::var("MINIRACE_FIRMWARE").unwrap().split(',').enumerate() {
        let cabinet = Emulated::start(firmware, &relay, index + 1).await;
        choose_one_lap(&cabinet).await;
        cabinets.push(cabinet);
    }
    let desktops = ["Desktop 1", "Desktop 2"].map(|name| {
        let launcher = Launcher::spawn(Config::new(vec![relay.parse().unwrap()], name)).unwrap();
        launcher.join(ROOM, &Mode::Race.into()).unwrap();
        Screen::of_desktop(launcher)
    });
    for (screen, _) in &desktops {
        screen.wait("a race of one lap", |it| it.race["settings"]["laps"] == 1).await;
    }

    for cabinet in &cabinets {
        cabinet.insert_coin();
        cabinet
            .screen
            .wait("a credit", |it| {
                it.cabinet["prompt"] == "Press start" && it.cabinet["linked"] == true
            })
            .await;
    }
    desktops.iter().for_each(|(_, ready)| ready.notify_one());
    for cabinet in &cabinets {
        cabinet.press(Buttons::START).await;
    }
    for cabinet in &cabinets {
        cabinet
            .screen
            .wait("a linked race", |it| {
                it.cabinet["mode"] == "racing" && it.has_desktops() && it.tick > 300
            })
            .await;
    }
    cabinets.iter().for_each(|cabinet| cabinet.set_cut(true));
    sleep(Duration::from_secs(3)).await;
    cabinets.iter().for_each(|cabinet| cabinet.set_cut(false));
    let (mended, bytes) =
        (Instant::now(), cabinets.iter().map(Emulated::bytes).collect::<Vec<_>>());

    let results = desktops[0].0.wait("the results", |it| !it.results.is_null()).await.results;
    assert_eq!(
        desktops[1].0.wait("the results", |it| !it.results.is_null()).await.results,
        results
    );
    for (index, (cabinet, before)) in cabinets.iter().zip(bytes).enumerate() {
        for (name, bytes, before) in
            [("up", cabinet.bytes().0, before.0), ("down", cabinet.bytes().1, before.1)]
        {
            let rate = (bytes - before) as f64 / mended.elapsed().as_secs_f64();
            assert!(
                rate > 100.0 && rate < f64::from(DEFAULT_BAUD) / 10.0,
                "{rate} bytes a second {name}"
            );
            println!("link_{name} {rate:.0} {index}");
        }
        let seen = cabinet.screen.wait("the results", |it| !it.results.is_null()).await;
        assert_eq!(seen.results, results);
        assert_eq!(
            (&seen.cabinet["credits"], &seen.cabinet["result"]["desyncs"]),
            (&0.into(), &0.into())
        );
        let own = results["standings"]
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["car"] == seen.race["you"]);
        assert_eq!(own.unwrap()["finished"], true, "{results}");
    }
    println!("all end at tick {} with {}", results["ticks"], results["checksum"]);

    // Watching the desktops' next race is the last thing that could need more stack.
    desktops.iter().for_each(|(_, ready)| ready.notify_one());
    for (index, cabinet) in cabinets.iter_mut().enumerate() {
        let is_watching = |it: &screen::Seen| {
            it.cabinet["mode"] == "attract" && it.has_desktops() && (60..600).contains(&it.tick)
        };
        cabinet.screen.wait("the others' race", is_watching).await;
        println!("stack {} {index}", cabinet.stack_bytes().await);
    }
}

async fn choose_one_lap(cabinet: &Emulated) {
    cabinet
        .screen
        .wait("attract mode", |it| it.cabinet["prompt"] == "Insert coin" && it.tick > 0)
        .await;
    cabinet.press(Buttons::TEST).await;
    for label in ["Laps", "Exit"] {
        loop {
            let menu = &cabinet
                .screen
                .wait("the menu", |it| it.cabinet["mode"] == "test")
                .await
                .cabinet["menu"];
            if menu["rows"][menu["selected"].as_u64().unwrap() as usize]["label"] == label {
                break;
            }
            cabinet.press(Buttons::SERVICE).await;
            cabinet
                .screen
                .wait("the next row", |it| it.cabinet["menu"]["selected"] != menu["selected"])
                .await;
        }
        cabinet.press(Buttons::TEST).await;
    }
}
