//! The C library of minirace.
