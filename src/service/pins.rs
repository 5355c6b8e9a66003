//! The pins in force, their promotion, and the briefing.
