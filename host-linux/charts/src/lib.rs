//! Track plots and race reports for minirace.
