//! The tyre model, with nothing to hit.

use minirace_core::CarClass::{Gt, Kart, Rc};
use minirace_core::{TickRate, Vec2};

use crate::Files;
use crate::scene::{COAST, Scene, field, setup};

pub fn add(files: &mut Files) {
    for rate in [TickRate::Hz60, TickRate::Hz30] {
        let about =
            "Each class pulls away, turns, slides, is caught, brakes, reverses and comes to rest.";
        let mut scene = Scene::new(about, field(""), &setup(&[Gt, Kart, Rc], rate, 1));
        (0..3).for_each(|seat| scene.put(seat, [0.0, 150.0 * seat as f64 - 150.0], 10.0, 0.0, 0.0));
        for (seconds, axes) in [
            (3.0, [0.0, 1.0, 0.0]),
            (1.0, [0.3, 0.5, 0.0]),
            (1.0, [-1.0, 1.0, 0.0]),
            (0.5, [1.0, 0.0, 0.6]),
            (0.5, [-0.01, 1.0, 1.0]),
            (3.5, [0.0, 0.0, 1.0]),
            (1.0, [1.0, 0.0, 1.0]),
            (0.5, [0.0, 1.0, 0.0]),
        ] {
            scene.hold(seconds, axes);
        }
        while scene.world.cars().iter().any(|car| car.motion().vel != Vec2::ZERO) {
            scene.hold(0.5, COAST);
        }
        assert_eq!(scene.hits(|_| true), 0);
        scene.save(&format!("tyres-{}hz", rate.hz()), files);
    }

    let patches = r#", "surfaces": {"mud": {"grip": 0.4, "drag": 1.5}}, "patches": [
        {"surface": "ice", "pos": [30, 0], "r": 25},
        {"surface": "gravel", "pos": [35, 100], "size": [50, 40], "rot": 0.3},
        {"surface": "mud", "pos": [35, 100], "r": 6},
        {"surface": "wet", "pos": [20, 200], "r": 30}]"#;
    let about = "Cars cross ice, gravel, mud and water, two of them spinning, one at top speed.";
    let cars = setup(&[Gt, Gt, Kart, Gt], TickRate::Hz60, 1);
    let mut scene = Scene::new(about, field(patches), &cars);
    scene.put(0, [0.0, 0.0], 0.0, 25.0, 3.0);
    scene.put(1, [0.0, 100.0], 0.0, 30.0, 0.0);
    scene.put(2, [0.0, 200.0], 0.0, 15.0, -8.0);
    scene.put(3, [-300.0, -200.0], 5.0, 78.0, 0.0);
    let mut surfaces = std::collections::BTreeSet::new();
    for step in 0..30 {
        scene.hold(0.1, [if step < 12 { 0.0 } else { 0.7 }, 1.0, 0.0]);
        surfaces.extend(scene.world.cars().iter().map(|car| car.surface()));
    }
    assert_eq!(surfaces.len(), 5);
    scene.save("tyres-surfaces", files);
}
