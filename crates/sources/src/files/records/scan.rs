//! Finds where a JSON object ends, without parsing it.

/// Why a scan stopped.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    /// The object's last brace.
    Closed,
    /// The object cannot go on from here.
    Broken,
    /// The bracket that opens an array which is a field of the object itself.
    ArrayField,
}

/// The state of a scan that began at an opening brace.
#[derive(Debug, Default)]
pub struct Scan {
    depth: usize,
    in_string: bool,
    escaped: bool,
    /// Whether the last byte was a line break outside any string.
    at_line_start: bool,
    /// Whether the grammar lets a value come next.
    wants_value: bool,
    array_fields: usize,
    values: usize,
}

impl Scan {
    /// Returns how many of `bytes` belong to the object and, if it stopped there, why.
    pub fn advance(&mut self, bytes: &[u8]) -> (usize, Option<Stop>) {
        let mut at = 0;
        loop {
            if self.in_string && !self.escaped {
                let rest = &bytes[at..];
                at += memchr::memchr3(b'"', b'\\', b'\n', rest).unwrap_or(rest.len());
            }
            let Some(&byte) = bytes.get(at) else { return (at, None) };
            if byte == b'{' && self.at_line_start && !self.wants_value {
                return (at, Some(Stop::Broken));
            }
            at += 1;
            let stop = if self.in_string { self.inside(byte) } else { self.outside(byte) };
            if stop.is_some() {
                return (at, stop);
            }
        }
    }

    /// How many times the scan has stopped at an [`Stop::ArrayField`].
    pub fn array_fields(&self) -> usize {
        self.array_fields
    }

    /// About how many JSON values the scan has passed.
    pub fn values(&self) -> usize {
        self.values
    }

    fn inside(&mut self, byte: u8) -> Option<Stop> {
        let escaped = std::mem::take(&mut self.escaped);
        match byte {
            b'\n' => return Some(Stop::Broken),
            b'\\' => self.escaped = !escaped,
            b'"' => self.in_string = escaped,
            _ => {}
        }
        None
    }

    fn outside(&mut self, byte: u8) -> Option<Stop> {
        self.at_line_start = byte == b'\n';
        if !byte.is_ascii_whitespace() {
            self.wants_value = matches!(byte, b'[' | b',' | b':');
            self.values += usize::from(matches!(byte, b'{' | b'[' | b','));
        }
        match byte {
            b'"' => self.in_string = true,
            b'{' | b'[' => self.depth += 1,
            b'}' | b']' => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
        if byte == b'[' && self.depth == 2 {
            self.array_fields += 1;
            return Some(Stop::ArrayField);
        }
        (self.depth == 0).then_some(Stop::Closed)
    }
}
