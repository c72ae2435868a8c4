//! Free roam.
