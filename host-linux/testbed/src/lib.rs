//! Whole minirace rooms in virtual time, and their network figures.
