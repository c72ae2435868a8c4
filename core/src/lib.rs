//! Deterministic fixed-point racing and its rollback netcode, with no heap and no I/O.
