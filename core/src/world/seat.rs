//! Seats, and one input for each.

use core::ops::{Index, IndexMut};

use crate::car::Input;

/// Cars in a race.
pub const MAX_CARS: usize = 8;

/// The number by which messages and standings know the car in the first seat.
const FIRST_CAR_ID: u32 = 1001;

/// One of the eight places in a race.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Seat(u8);

impl Seat {
    /// The seat with this index, from 0 to 7.
    pub const fn new(index: usize) -> Option<Self> {
        if index < MAX_CARS { Some(Self(index as u8)) } else { None }
    }

    /// From 0 to 7.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize % MAX_CARS
    }

    /// The number of this seat's car in messages and standings: 1001 to 1008.
    pub const fn car_id(self) -> u32 {
        FIRST_CAR_ID + self.0 as u32
    }

    /// The first `count` seats.
    pub(crate) fn first(count: u8) -> impl ExactSizeIterator<Item = Self> + Clone {
        (0..count.min(MAX_CARS as u8)).map(Self)
    }

    /// For an index into an array of cars.
    #[inline]
    pub(crate) const fn at(index: usize) -> Self {
        Self((index % MAX_CARS) as u8)
    }
}

/// Every seat's input for one tick.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Inputs([Input; MAX_CARS]);

impl Index<Seat> for Inputs {
    type Output = Input;
    #[inline]
    fn index(&self, seat: Seat) -> &Input {
        &self.0[seat.index()]
    }
}

impl IndexMut<Seat> for Inputs {
    #[inline]
    fn index_mut(&mut self, seat: Seat) -> &mut Input {
        &mut self.0[seat.index()]
    }
}
