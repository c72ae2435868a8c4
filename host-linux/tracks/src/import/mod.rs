//! Reads JSON, CSV and GeoJSON into a [`Layout`].
