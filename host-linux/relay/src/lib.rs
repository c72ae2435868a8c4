//! Rooms and forwarding over TCP, WebSocket and UDP.
