//! Each kind of contact.

use minirace_core::CarClass::{self, Gt, Kart, Rc};
use minirace_core::Hit;
use minirace_core::TickRate::{self, Hz30, Hz60};

use crate::Files;
use crate::scene::{COAST, Scene, field, setup, track};

/// A car's class, place, heading in degrees, speed and spin.
type Placed = (CarClass, [f64; 2], f64, f64, f64);

fn staged(about: &str, more: &str, rate: TickRate, cars: &[Placed]) -> Scene {
    let classes: Vec<_> = cars.iter().map(|car| car.0).collect();
    let compiled = if more.is_empty() || more.starts_with(',') { field(more) } else { track(more) };
    let mut scene = Scene::new(about, compiled, &setup(&classes, rate, 1));
    for (seat, &(_, pos, degrees, speed, spin)) in cars.iter().enumerate() {
        scene.put(seat, pos, degrees, speed, spin);
    }
    scene
}

fn between_cars(files: &mut Files) {
    let mut pair = |name: &str, about, rate, cars: [Placed; 2]| {
        let mut scene = staged(about, "", rate, &cars);
        scene.hold(1.5, COAST);
        scene.expect_all_hit();
        scene.save(&format!("contact-{name}"), files);
    };
    let first = (Gt, [0.0, 0.0], 0.0, 25.0, 0.0);
    pair("head-on", "Two faces meet.", Hz60, [first, (Gt, [14.0, 0.3], 180.0, 20.0, 0.0)]);
    pair(
        "corner",
        "A corner hits a spinning side.",
        Hz60,
        [first, (Gt, [9.0, 1.5], 55.0, 2.0, 2.0)],
    );
    pair("sideswipe", "Two sides rub.", Hz60, [first, (Gt, [1.0, 3.0], -14.0, 27.0, 0.0)]);
    pair(
        "masses",
        "A heavy car hits a light one.",
        Hz60,
        [first, (Kart, [8.0, 0.4], 90.0, 0.0, 0.0)],
    );
    let fast = [(Gt, [0.0, 0.0], 0.0, 78.0, 0.0), (Kart, [21.0, 0.2], 180.0, 30.0, 0.0)];
    pair("top-speed", "At 30 Hz, they close by more than a kart's length in a tick.", Hz30, fast);
    let small = [(Rc, [0.0, 0.0], 0.0, 15.0, 0.0), (Rc, [3.3, 0.05], 178.0, 15.0, 0.0)];
    pair("small-cars", "The same for the smallest class.", Hz30, small);

    let ring: Vec<Placed> =
        [[9, 0], [7, 6], [1, 10], [-6, 7], [-10, 1], [-7, -7], [0, -9], [6, -7]]
            .into_iter()
            .zip(0..)
            .map(|(pos, index)| {
                (Gt, pos.map(f64::from), 180.0 + 45.0 * f64::from(index), 20.0, 0.0)
            })
            .collect();
    let mut scene = staged("Eight cars meet at one spot, and keep pushing.", "", Hz60, &ring);
    scene.hold(2.5, [0.2, 1.0, 0.0]);
    scene.expect_all_hit();
    scene.save("contact-pile-up", files);
}

fn with_the_track(files: &mut Files) {
    let cars = [
        (Gt, [0.0, 0.0], 0.0, 30.0, 0.0),
        (Gt, [0.0, 41.5], 0.0, 30.0, -0.2),
        (Kart, [0.0, 80.0], 1.0, 25.0, 0.0),
        (Rc, [5.0, 120.0], 0.0, 15.0, 0.0),
    ];
    let at = |shape: &str| {
        let one = |y: i32| format!(r#"{{"pos": [10, {y}], {shape}}}"#);
        format!(r#", "obstacles": [{}]"#, [0, 40, 80, 120].map(one).join(","))
    };
    for (name, about, shape) in [
        ("round", "Round obstacles, hit by faces and by corners.", r#""r": 1"#),
        ("box", "Box obstacles, hit likewise.", r#""size": [3, 1.5], "rot": 0.6"#),
    ] {
        let mut scene = staged(about, &at(shape), Hz60, &cars);
        scene.hold(1.5, [0.0, 0.5, 0.0]);
        scene.expect_all_hit();
        assert!(scene.hits(|hit| hit == Hit::Obstacle) >= cars.len());
        scene.save(&format!("contact-obstacle-{name}"), files);
    }

    let square = r#"{"road": {"width": 14, "verge": 1,
        "centerline": [[0, 0], [90, 0], [90, 90], [-90, 90], [-90, 0]]}}"#;
    let cars = [
        (Gt, [-50.0, 0.0], -90.0, 25.0, 0.0),
        (Gt, [-20.0, -4.0], -12.0, 35.0, 0.0),
        (Gt, [87.0, 55.0], 90.0, 78.0, 0.0),
        (Kart, [0.0, 90.0], 250.0, 20.0, 6.0),
        (Rc, [-90.0, 45.0], 160.0, 15.0, 0.0),
    ];
    for rate in [Hz60, Hz30] {
        let about = "Walls: hit square on, scraped along, and met in a bend at top speed.";
        let mut scene = staged(about, square, rate, &cars);
        scene.hold(3.0, [-0.1, 1.0, 0.0]);
        scene.expect_all_hit();
        assert!(scene.hits(|hit| hit == Hit::Wall) >= cars.len());
        scene.save(&format!("contact-walls-{}hz", rate.hz()), files);
    }

    let cars = [
        (Gt, [-50.0, -6.5], 0.0, 0.0, 0.0),
        (Gt, [-50.5, 1.0], -90.0, 20.0, 0.0),
        (Gt, [-50.0, 5.7], -90.0, 25.0, 0.0),
    ];
    let mut scene = staged("Two cars press a third against a wall.", square, Hz60, &cars);
    scene.run(2.0, |seat, _, _| crate::scene::controls([0.0, seat.index() as f64, 0.0]));
    scene.expect_all_hit();
    scene.save("contact-squeeze", files);
}

pub fn add(files: &mut Files) {
    between_cars(files);
    with_the_track(files);
}
