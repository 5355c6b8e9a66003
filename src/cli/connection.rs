//! The flags of commands that talk to a server.
