//! A race as its inputs.
