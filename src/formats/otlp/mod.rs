//! OpenTelemetry traces and logs.
