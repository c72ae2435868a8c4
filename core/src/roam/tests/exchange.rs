use super::*;
use crate::net::bad_network::{BadLink, Conditions, DriftingClock};

/// What the sender sends by itself until `end`.
fn sent_until(sender: &mut PoseSender, end: Instant) -> Vec<PoseUpdate> {
    core::iter::from_fn(|| {
        let due = sender.next_deadline().filter(|&due| due <= end)?;
        Some(sender.poll_transmit(due).expect("an update is due at the deadline"))
    })
    .collect()
}

fn sent(sender: &mut PoseSender, now: Instant, pose: Pose) -> PoseUpdate {
    sender.handle_pose(now, pose).unwrap();
    sender.poll_transmit(now).unwrap()
}

fn whole(now: Instant, pose: Pose) -> PoseUpdate {
    sent(&mut PoseSender::new(), now, pose)
}

#[test]
fn a_bad_pose_is_named_and_is_neither_sent_nor_received() {
    let good = Pose::default();
    for (pose, text) in [
        (Pose { vel: [0.0, f64::NAN, 0.0], ..good }, "`vel` has a number that is infinite or NaN"),
        (Pose { pos: [-1e9, 0.0, 0.0], ..good }, "`pos` has a number beyond ±100000000;"),
        (Pose { ang_vel: [0.0, 0.0, 2e5], ..good }, "`ang_vel` has a number beyond ±100000;"),
        (Pose { rot: [0.0; 4], ..good }, "`rot` is not a unit quaternion"),
        (Pose { rot: [1e300; 4], ..good }, "`rot` is not a unit quaternion"),
    ] {
        let mut sender = PoseSender::new();
        assert!(sender.handle_pose(at(0), pose).unwrap_err().to_string().starts_with(text));
        assert_eq!((sender.next_deadline(), sender.poll_transmit(at(0))), (None, None));
        let Pose { pos, rot, vel, ang_vel } = pose;
        let (pos, rot, vel, ang_vel) = (Some(pos), Some(rot), Some(vel), Some(ang_vel));
        let update = PoseUpdate { pos, rot, vel, ang_vel, ..PoseUpdate::default() };
        assert_eq!(PoseReceiver::new().handle_update(at(0), &update, ms(0)), None);
    }
}

#[test]
fn a_car_on_a_straight_sends_only_its_position_and_a_whole_pose_each_second() {
    let mut sender = PoseSender::new();
    for frame in 0..150 {
        let update = sent(&mut sender, at(frame * 20), driving(frame as f64 / 3.0, 16.0));
        assert_eq!(update.pos.unwrap()[0], (frame as f64 / 3.0 * 1e4).round() / 1e4);
        let others = [update.rot.is_some(), update.vel.is_some(), update.ang_vel.is_some()];
        assert_eq!(others, [frame < 4 || frame % 50 == 0; 3], "frame {frame}");
    }
}

#[test]
fn a_parked_car_that_trembles_sends_once_a_second() {
    let mut sender = PoseSender::new();
    let updates = (0..500).filter_map(|frame| {
        let tremble = if frame % 2 == 0 { 1e-4 } else { -1e-4 };
        sender.handle_pose(at(frame * 20), driving(5.0 + tremble, tremble)).unwrap();
        sender.poll_transmit(at(frame * 20))
    });
    let times: Vec<_> = updates.map(|update| update.time.to_micros() / 1000).collect();
    assert_eq!(times[..6], [0, 40, 120, 280, 1000, 2000]);
    assert_eq!(times.len(), 13);
}

#[test]
fn a_newcomer_sees_a_car_that_parked_long_ago() {
    let mut sender = PoseSender::new();
    sender.handle_pose(at(0), driving(5.0, 0.0)).unwrap();
    sent_until(&mut sender, at(60_300));
    assert_eq!(sender.poll_transmit(at(60_300)), None);
    sender.handle_newcomer();
    let update = sender.poll_transmit(at(60_300)).unwrap();
    let seen = PoseReceiver::new().handle_update(at(7), &update, ms(30));
    assert_eq!(seen, Some((driving(5.0, 0.0), ms(30))));
}

#[test]
fn the_pose_of_a_game_that_hung_while_moving_grows_old() {
    let mut sender = PoseSender::new();
    sender.handle_pose(at(0), driving(5.0, 30.0)).unwrap();
    let update = sent_until(&mut sender, at(9000)).pop().unwrap();
    assert_eq!(PoseReceiver::new().handle_update(at(7), &update, ms(30)).unwrap().1, ms(9030));
}

#[test]
fn a_stop_is_seen_though_three_updates_in_a_row_are_lost() {
    let (mut sender, mut receiver) = (PoseSender::new(), PoseReceiver::new());
    receiver.handle_update(at(0), &sent(&mut sender, at(0), driving(0.0, 9.0)), ms(0));
    sender.handle_pose(at(20), driving(0.1, 0.0)).unwrap();
    let last = sent_until(&mut sender, at(300))[3];
    assert_eq!(receiver.handle_update(last.time, &last, ms(0)).unwrap().0, driving(0.1, 0.0));
}

#[test]
fn partial_and_overtaken_updates_give_no_pose() {
    let mut receiver = PoseReceiver::new();
    let partial = PoseUpdate { time: at(40), pos: Some([2.0, 0.0, 0.0]), ..PoseUpdate::default() };
    assert_eq!(receiver.handle_update(at(0), &partial, ms(0)), None);
    receiver.handle_update(at(1), &whole(at(0), driving(0.0, 50.0)), ms(0));
    assert_eq!(receiver.handle_update(at(2), &partial, ms(0)).unwrap().0, driving(2.0, 50.0));
    assert_eq!(receiver.handle_update(at(3), &whole(at(20), driving(1.0, 50.0)), ms(0)), None);
}

#[test]
fn a_restarted_sender_is_accepted_whatever_its_clock_reads() {
    for (arrival, clock) in [(100, 0), (1100, 59_500), (100, 9_000_000)] {
        let mut receiver = PoseReceiver::new();
        receiver.handle_update(at(0), &whole(at(60_000), driving(1.0, 0.0)), ms(30));
        let seen =
            receiver.handle_update(at(arrival), &whole(at(clock), driving(2.0, 0.0)), ms(30));
        assert_eq!(seen, Some((driving(2.0, 0.0), ms(30))), "clock {clock}");
    }
}

#[test]
fn ages_are_true_on_a_jittery_link_between_clocks_that_drift() {
    let conditions =
        Conditions { delay: ms(75), jitter: ms(40), loss: 0.1, ..Conditions::default() };
    for parts_per_million in [-300, 300] {
        let clock = DriftingClock::new(at(86_400_000), parts_per_million);
        let (mut link, mut receiver) = (BadLink::new(conditions, 1), PoseReceiver::new());
        for now in (0..6000).map(|frame| at(frame * 50)) {
            let Some(arrival) = link.datagram(now).next() else { continue };
            let update = whole(clock.read(now), driving(0.0, 9.0));
            let (_, age) = receiver.handle_update(arrival, &update, ms(75)).unwrap();
            assert!(now < at(3000) || age.abs_diff(arrival.duration_since(now)) < ms(5), "{now:?}");
        }
    }
}
