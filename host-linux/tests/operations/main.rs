//! Servers as an operator runs them, on loopback beside real Redis, nginx and Prometheus programs.
//! `cargo test` leaves these out; `.ci/checks/nodes` and `.ci/checks/operations` run them.

mod nodes;
mod rig;
mod server;
