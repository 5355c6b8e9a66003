//! A field that later events inherit, and that is therefore sent only when it changes.

use std::mem;

use serde::{Deserialize, Serialize};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Inherited {
    value: Option<String>,
    is_unsent: bool,
}

impl Inherited {
    pub fn is_known(&self) -> bool {
        self.value.is_some()
    }

    /// An absent or blank value changes nothing.
    pub fn set(&mut self, value: Option<&str>) {
        let value = value.map(str::trim).filter(|value| !value.is_empty());
        if value.is_some() && value != self.value.as_deref() {
            *self = Self { value: value.map(str::to_owned), is_unsent: true };
        }
    }

    /// The value, if no event has carried it yet.
    pub fn take_unsent(&mut self) -> Option<String> {
        mem::take(&mut self.is_unsent).then(|| self.value.clone())?
    }
}
