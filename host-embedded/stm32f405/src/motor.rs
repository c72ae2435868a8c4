//! The wheel's motor, which SysTick runs whatever the main loop is doing.

use core::cell::RefCell;

use cortex_m::interrupt::{Mutex, free};
use cortex_m::peripheral::{SYST, syst::SystClkSource};
use minirace_cabinet::force::{ForceLine, Motor};
use stm32f4xx_hal::gpio::{Output, PA8, PB13, PB14};
use stm32f4xx_hal::timer::PwmChannel;
use stm32f4xx_hal::{pac::TIM1, prelude::*, rcc::Rcc};

use crate::platform::CORE_HZ;

/// Above hearing.
const PWM_HZ: u32 = 20_000;

pub static FORCE: ForceLine = ForceLine::new();

type WheelMotor = Motor<PwmChannel<TIM1, 0>, PB13<Output>, PB14<Output>>;

static MOTOR: Mutex<RefCell<Option<WheelMotor>>> = Mutex::new(RefCell::new(None));

pub fn start(
    mut systick: SYST,
    timer: TIM1,
    (pwm, direction, enable): (PA8, PB13, PB14),
    rcc: &mut Rcc,
) {
    let (_, (channel, ..)) = timer.pwm_hz(PWM_HZ.Hz(), rcc);
    let mut channel = channel.with(pwm);
    channel.enable();
    let motor =
        Motor::new(channel, direction.into_push_pull_output(), enable.into_push_pull_output());
    free(|lock| MOTOR.borrow(lock).replace(Some(motor)));

    systick.set_clock_source(SystClkSource::Core);
    systick.set_reload(CORE_HZ / 1000 - 1);
    systick.clear_current();
    systick.enable_interrupt();
    systick.enable_counter();
}

#[cortex_m_rt::exception]
fn SysTick() {
    free(|lock| MOTOR.borrow(lock).borrow_mut().as_mut().map(|motor| motor.tick(&FORCE)));
}
