//! Track plots and race reports for minirace.
//!
//! **Internal to minirace**: any release may change it.
//!
//! ```
//! let data = minirace_tracks::built_in("city")?;
//! let svg = minirace_charts::plot_track(&data.track(), "city");
//! assert!(svg.starts_with("<svg"));
//! # Ok::<(), minirace_tracks::TrackError>(())
//! ```

mod map;
mod markup;
mod plot;
mod report;

pub use plot::plot_track;
pub use report::report;
