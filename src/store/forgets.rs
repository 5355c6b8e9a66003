//! The forgets in the log, by boundary and by record.
