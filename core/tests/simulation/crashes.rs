//! Nothing passes through anything, nothing snags, and a snapshot is the whole of a crash.

use std::f64::consts::{PI, TAU};

use minirace_core::{CarClass, Event, Hit, Input, MAX_KEYFRAME_BYTES, TickRate};
use parry2d_f64::query::PointQuery;

use crate::scene::*;

/// Whether a point that moves from `from` to `to` passes through a wall.
fn passes_wall(walls: &[[Vector; 2]], from: Vector, to: Vector) -> bool {
    let sides = |[a, b]: [Vector; 2], ends: [Vector; 2]| ends.map(|end| (b - a).perp_dot(end - a));
    walls.iter().any(|&wall| {
        let ([before, after], [first, second]) = (sides(wall, [from, to]), sides([from, to], wall));
        before > 0.0 && after < 0.0 && first * second <= 0.0
    })
}

fn walls(scene: &Scene) -> Vec<[Vector; 2]> {
    scene.track().walls().map(|wall| [vector(wall.from), vector(wall.to)]).collect()
}

/// Whether `pos` is between the walls, by the number of them to its east.
fn is_inside(walls: &[[Vector; 2]], pos: Vector) -> bool {
    let is_east = |&&[a, b]: &&[Vector; 2]| {
        (a.y > pos.y) != (b.y > pos.y) && pos.x < a.x + (b.x - a.x) * (pos.y - a.y) / (b.y - a.y)
    };
    walls.iter().filter(is_east).count() % 2 == 1
}

#[test]
fn no_car_at_top_speed_and_30_hz_passes_through_a_wall() {
    let mut dice = Dice(1);
    for (name, &class) in ["city", "figure8"]
        .into_iter()
        .flat_map(|name| CarClass::ALL.iter().map(move |class| (name, class)))
    {
        let start = Scene::new(&built_in(name), class, 1, TickRate::Hz30);
        let (walls, top) = (walls(&start), class.spec().top_speed_mps.to_f64());
        let road: Vec<_> = start.track().road().collect();
        let mut hits = 0;
        for shot in 0..400 {
            let (mut scene, pos) = (start.clone(), vector(road[dice.below(road.len())].centre));
            // Every other shot is at the joint between two walls.
            let joints = walls.iter().map(|wall| wall[0] - pos).filter(|to| to.length() < 20.0);
            let joints: Vec<_> = joints.filter(|_| shot % 2 == 0).collect();
            let course = joints.get(dice.below(joints.len()));
            let course =
                course.map_or(Vector::from_angle(dice.between(0.0, TAU)), |to| to.normalize());
            let (skew, spin) = (dice.between(-PI, PI), dice.between(-3.0, 3.0));
            // A small car that is thrown sideways would stop before it got there.
            let share = if class == CarClass::Rc { 0.05 } else { 1.0 };
            scene.put(0, pos, course.to_angle() + skew * share, course * top, spin * share);
            scene.hold(keys(0.0, 1.0, 0.0), 1.4);
            assert!(is_inside(&walls, scene.pos(0)), "{name} {class:?} shot {shot}");
            hits += scene.count(|event| matches!(event, Event::Collision { .. })).min(1);
        }
        assert!(hits > 200, "{name} {class:?}: {hits}");
    }
}

#[test]
fn no_car_escapes_through_the_corner_of_a_field() {
    let (compiled, mut dice) = (plain(""), Dice(2));
    let corner = vector(compiled.track().bounds()[1]);
    for &class in CarClass::ALL {
        let spec = class.spec();
        for shot in 0..300 {
            let mut scene = Scene::new(&compiled, class, 1, TickRate::Hz30);
            let course = Vector::from_angle(dice.between(0.2, PI / 2.0 - 0.2));
            let pos = corner - course * spec.length_m.to_f64() * dice.between(3.0, 5.0);
            scene.put(0, pos, dice.between(0.0, TAU), course * spec.top_speed_mps.to_f64(), 0.0);
            for _ in 0..30 {
                scene.step(keys(0.0, 1.0, 0.0));
                let room = (corner - scene.pos(0)).min_element();
                assert!(room > 0.3 * spec.width_m.to_f64(), "{class:?} shot {shot}: {room}");
            }
            assert!(scene.car(0).collisions() > 0);
        }
    }
}

#[test]
fn no_car_passes_through_the_thinnest_obstacles() {
    let mut dice = Dice(3);
    for obstacle in [r#""r": 0.02"#, r#""size": [0.04, 20]"#] {
        let compiled = plain(&format!(r#", "obstacles": [{{"pos": [0, 0], {obstacle}}}]"#));
        for &class in CarClass::ALL {
            let (length, top) =
                (class.spec().length_m.to_f64(), class.spec().top_speed_mps.to_f64());
            for shot in 0..200 {
                let mut scene = Scene::new(&compiled, class, 1, TickRate::Hz30);
                let pos = Vector::new(-length - dice.between(0.0, top / 30.0), 0.0);
                scene.put(0, pos, f64::from(shot % 4) * PI / 2.0, Vector::X * top, 0.0);
                scene.hold(Input::default(), 0.2);
                assert!(scene.pos(0).x < 0.0, "{obstacle} {class:?} shot {shot}");
                assert!(scene.car(0).collisions() > 0);
            }
        }
    }
}

#[test]
fn oncoming_cars_at_top_speed_and_30_hz_never_pass_through_each_other() {
    let (compiled, mut dice) = (plain(""), Dice(4));
    for (&a, &b) in CarClass::ALL.iter().flat_map(|a| CarClass::ALL.iter().map(move |b| (a, b))) {
        let specs = [a.spec(), b.spec()];
        for shot in 0..200 {
            let mut scene = Scene::with(&compiled, &specs, 1, TickRate::Hz30);
            for (index, side) in [(0, -1.0), (1, 1.0)] {
                let (spec, heading) = (specs[index], dice.below(4) as f64 * PI / 2.0);
                let pos = Vector::X * side * spec.length_m.to_f64() * dice.between(1.0, 2.0);
                scene.put(
                    index,
                    pos,
                    heading,
                    Vector::X * -side * spec.top_speed_mps.to_f64(),
                    0.0,
                );
            }
            while scene.events.is_empty() {
                scene.step(Input::default());
                assert!(scene.pos(0).x < scene.pos(1).x, "{a:?} {b:?} shot {shot}");
            }
            assert!(matches!(scene.events[0], Event::Collision { hit: Hit::Car(_), .. }));
            // An uneven hit spins them past each other, but never through.
            let least_m = (specs[0].width_m + specs[1].width_m).to_f64() / 2.0;
            for _ in 0..15 {
                let from = scene.pos(0) - scene.pos(1);
                scene.step(Input::default());
                let path = parry2d_f64::shape::Segment::new(from, scene.pos(0) - scene.pos(1));
                let nearest_m = path.distance_to_local_point(Vector::ZERO, true);
                assert!(nearest_m > 0.5 * least_m, "{a:?} {b:?} shot {shot}: {nearest_m}");
            }
        }
    }
}

#[test]
fn a_pack_cannot_push_a_car_through_a_wall() {
    let mut dice = Dice(5);
    let specs = [CarClass::Gt, CarClass::Rc, CarClass::Gt, CarClass::Kart].map(CarClass::spec);
    let start = Scene::with(&built_in("city"), &[specs, specs].concat(), 3, TickRate::Hz30);
    let walls = walls(&start);
    for round in 0..150 {
        let mut scene = start.clone();
        let target = Vector::new(dice.between(60.0, 120.0), -7.0);
        for index in 0..8 {
            let pos = target + Vector::new(6.0 * (index as f64 - 3.5), dice.between(2.0, 12.0));
            let top = specs[index % 4].top_speed_mps.to_f64();
            scene.launch(index, pos, (target - pos).to_angle(), top);
        }
        for _ in 0..45 {
            let before: Vec<_> = (0..8).map(|index| scene.pos(index)).collect();
            scene.step(keys(0.0, 1.0, 0.0));
            for (index, &from) in before.iter().enumerate() {
                assert!(!passes_wall(&walls, from, scene.pos(index)), "round {round}, car {index}");
            }
        }
    }
}

#[test]
fn sliding_along_a_wall_never_snags() {
    // A ring of short walls: the outer one turns toward the car, and the inner one away.
    let points = (0..360).map(|degree| Vector::from_angle(f64::from(degree).to_radians()) * 150.0);
    let points: Vec<_> = points.map(|point| point.to_string()).collect();
    let ring =
        compile(&format!(r#"{{"road": {{"verge": 0, "centerline": [{}]}}}}"#, points.join(",")));
    for (rate, &class) in
        RATES.into_iter().flat_map(|rate| CarClass::ALL.iter().map(move |class| (rate, class)))
    {
        for side in [-1.0, 1.0] {
            let mut scene = Scene::new(&ring, class, 1, rate);
            let (half_width, top) =
                (class.spec().width_m.to_f64() / 2.0, class.spec().top_speed_mps.to_f64());
            let against_wall = 150.0 - side * (6.0 - half_width);
            scene.launch(
                0,
                Vector::X * (against_wall + side * 0.05 * half_width),
                PI / 2.0,
                top / 4.0,
            );
            let mut touching = 0;
            for tick in 0..scene.ticks_in(20.0) {
                let speed = scene.vel(0).length();
                scene.step(keys(side * 0.5, if speed < top / 4.0 { 1.0 } else { 0.1 }, 0.0));
                let kept = scene.vel(0).length() / speed;
                assert!(
                    kept > 0.97 || tick < 15,
                    "{class:?} {rate:?} side {side}, tick {tick}: {kept}"
                );
                touching +=
                    u32::from((scene.pos(0).length() - against_wall).abs() < half_width / 2.0);
            }
            assert!(touching > scene.ticks_in(18.0), "{class:?} {rate:?} side {side}: {touching}");
            assert!(scene.vel(0).length() > top / 5.0, "{class:?} {rate:?} side {side}");
        }
    }
}

#[test]
fn restoring_a_snapshot_in_mid_contact_changes_nothing() {
    let mut scene = Scene::new(&built_in("city"), CarClass::Gt, 8, TickRate::Hz60);
    let (start, mut dice, mut restored) = (scene.clone(), Dice(6), 0);
    let mut held = [Input::default(); 8];
    for _ in 0..3000 {
        held[dice.below(8)] = dice.input();
        scene.events.clear();
        scene.step_each(|_, seat| held[seat.index()]);
        if scene.count(|event| matches!(event, Event::Collision { .. })) == 0 {
            continue;
        }
        let (mut buffer, mut other) = ([0; MAX_KEYFRAME_BYTES], start.clone());
        let keyframe = scene.world.write_keyframe(&mut buffer);
        assert!(keyframe.len() < 500);
        other.world.read_keyframe(&start.track(), keyframe).unwrap();
        scene.events.clear();
        for _ in 0..10 {
            scene.step_each(|_, seat| held[seat.index()]);
            other.step_each(|_, seat| held[seat.index()]);
        }
        assert_eq!((other.world, &other.events), (scene.world, &scene.events));
        restored += 1;
    }
    assert!(restored > 20, "{restored}");
}

#[test]
fn a_square_hit_bounces_by_the_restitution_and_an_offset_one_spins() {
    let compiled = plain(r#", "obstacles": [{"pos": [0, 0], "size": [2, 10]}]"#);
    let hit = |y: f64| {
        let mut scene = Scene::new(&compiled, CarClass::Gt, 1, TickRate::Hz60);
        scene.launch(0, Vector::new(-3.4, y), 0.0, 20.0);
        scene.step(Input::default());
        scene
    };
    let square = hit(0.0);
    let Event::Collision { hit: Hit::Obstacle, speed_mps, point, .. } = square.events[0] else {
        panic!("{:?}", square.events)
    };
    assert!((speed_mps.to_f64() - 20.0).abs() < 0.1 && (vector(point) + Vector::X).length() < 0.25);
    assert!((square.vel(0).x + 5.0).abs() < 0.05 && square.spin(0) == 0.0);
    assert!(hit(5.5).spin(0) < -3.0 && hit(-5.5).spin(0) > 3.0);
}
