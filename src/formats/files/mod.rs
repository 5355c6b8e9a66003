//! Files of events and harness transcripts, recognised by their content.
