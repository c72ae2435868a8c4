//! The minirace client as WebAssembly, for the page.
