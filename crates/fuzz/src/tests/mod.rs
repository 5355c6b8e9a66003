mod analysis;
mod drafts;
mod events;
mod files;
mod masking;
mod memory;
mod otlp;
mod resume;
