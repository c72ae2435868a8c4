use super::*;
use crate::controls::Axes;
use crate::link::Item;

fn in_menu() -> Arcade {
    let mut arcade = Arcade::alone();
    arcade.press(0, Buttons::TEST);
    arcade
}

fn act_on(arcade: &mut Arcade, item: Item) {
    let selected = |arcade: &Arcade| {
        let menu = arcade[0].panel.menu.as_ref().unwrap();
        menu.rows[usize::from(menu.selected)].0
    };
    while selected(arcade) != item {
        arcade.press(0, Buttons::SERVICE);
    }
    arcade.press(0, Buttons::TEST);
}

fn value(arcade: &Arcade, item: Item) -> i32 {
    arcade[0].panel.menu.as_ref().unwrap().rows.iter().find(|row| row.0 == item).unwrap().1
}

#[test]
fn a_price_a_track_and_odd_coins_outlast_a_power_cut() {
    let mut arcade = in_menu();
    [Item::CoinsPerCredit, Item::Track, Item::Laps, Item::Exit]
        .into_iter()
        .for_each(|item| act_on(&mut arcade, item));
    (0..3).for_each(|_| arcade.insert_coin(0));
    arcade.press(0, Buttons::SERVICE);
    arcade[0].reboot();
    arcade.run(1500);
    let (panel, choice) = (&arcade[0].panel, arcade[0].panel.choice.unwrap());
    assert_eq!((panel.credits, panel.coins, panel.coins_per_credit), (2, 1, 2));
    assert_eq!((choice.track, choice.laps), (TRACKS[1].track().hash(), 1));
    arcade.press(0, Buttons::TEST);
    assert_eq!([Item::Coins, Item::ServiceCredits].map(|item| value(&arcade, item)), [3, 1]);
}

#[test]
fn free_play_takes_no_credit_and_returns_none() {
    let mut arcade = in_menu();
    [Item::FreePlay, Item::Exit].into_iter().for_each(|item| act_on(&mut arcade, item));
    arcade.press(0, Buttons::START);
    assert_eq!(arcade[0].panel.mode, Mode::Racing);
    arcade.press(0, Buttons::TEST);
    assert_eq!((arcade[0].panel.mode, arcade[0].credits()), (Mode::Test, 0));
}

#[test]
fn calibration_learns_a_backward_wheel_and_refuses_a_dead_pedal() {
    let mut arcade = in_menu();
    let rest = Axes { wheel: 30_000, throttle: 9000, brake: 50_000 };
    let left = Axes { wheel: 45_000, ..rest };
    for (brake, verdict, steer) in [(50_000, -1, -47), (20_000, 1, 127)] {
        let steps = [
            rest,
            rest,
            left,
            Axes { wheel: 15_000, ..rest },
            Axes { throttle: 30_000, ..rest },
            Axes { brake, ..rest },
        ];
        for axes in steps {
            arcade[0].machine.io.axes = axes;
            act_on(&mut arcade, Item::Calibrate);
        }
        arcade[0].machine.io.axes = left;
        arcade.run(100);
        assert_eq!(value(&arcade, Item::Calibrate), verdict);
        assert!(
            value(&arcade, Item::Wheel).abs_diff(steer) <= 1,
            "{}",
            value(&arcade, Item::Wheel)
        );
    }
}

#[test]
fn the_force_test_pulls_within_the_limit_either_way() {
    let mut arcade = in_menu();
    act_on(&mut arcade, Item::ForceTest);
    assert_eq!(arcade[0].torque, 250);
    [Item::Force, Item::ForceReversed, Item::ForceTest]
        .into_iter()
        .for_each(|item| act_on(&mut arcade, item));
    assert_eq!(arcade[0].torque, -300);
    arcade.run(1000);
    assert_eq!(arcade[0].torque, 0);
}

#[test]
fn a_jammed_coin_and_a_failed_flash_are_shown() {
    let mut arcade = Arcade::alone();
    arcade[0].machine.board.store.flash.power_on(Some(0));
    arcade.insert_coin(0);
    arcade[0].machine.io.coins[1] = 0x4000;
    arcade.run(100);
    assert_eq!(arcade[0].panel.notices, [Notice::CoinJam, Notice::NotSaved]);
    assert_eq!(arcade[0].panel.credits, 1);
}
