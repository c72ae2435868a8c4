//! The JSON that a minirace game sends and reads in a race room.
