//! An invertible Bloom table: a digest of any number of ids, from which the few that differ
//! between two digests can be read back. `docs/forgetting.md` specifies it for senders.

use std::collections::BTreeSet;

use seamwatch_model::forgetting::DIGEST_PARTS;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Sketch {
    cells: Vec<Cell>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
struct Cell {
    count: i32,
    /// The XOR of its ids' checks.
    check: u64,
    /// The XOR of its ids, with no zeros at the end.
    ids: Vec<u8>,
}

/// What is left of one sketch once another is taken from it.
#[derive(Default)]
pub struct Remainder {
    pub only_first: BTreeSet<String>,
    pub only_second: BTreeSet<String>,
    /// Set if not all could be read: the first has at least so many more of its own.
    pub unread: Option<u64>,
}

impl Sketch {
    /// From the `digest` of a valid reading.
    pub fn parse(cells: &[String]) -> Option<Self> {
        let cells = cells.iter().map(|cell| Cell::parse(cell)).collect::<Option<Vec<_>>>()?;
        (cells.len() >= DIGEST_PARTS).then_some(Self { cells })
    }

    /// A sketch of `ids` that can be set against this one.
    pub fn alike<'a>(&self, ids: impl IntoIterator<Item = &'a str>) -> Self {
        let mut sketch = Self { cells: vec![Cell::default(); self.cells.len()] };
        ids.into_iter().for_each(|id| _ = sketch.enter(id, 1));
        sketch
    }

    pub fn remove<'a>(&mut self, ids: impl IntoIterator<Item = &'a str>) {
        ids.into_iter().for_each(|id| _ = self.enter(id, -1));
    }

    /// `None` if the two differ in size.
    pub fn minus(mut self, other: &Self) -> Option<Remainder> {
        if self.cells.len() != other.cells.len() {
            return None;
        }
        for (cell, taken) in self.cells.iter_mut().zip(&other.cells) {
            cell.add(taken.count.wrapping_neg(), taken.check, &taken.ids);
        }
        Some(self.read())
    }

    /// Takes out each id that is alone in a cell, which may leave others alone in theirs.
    fn read(mut self) -> Remainder {
        let mut remainder = Remainder::default();
        let mut unseen = Vec::from_iter(0..self.cells.len());
        // Each id empties a cell for good, so only a malformed digest gives more.
        let mut room = self.cells.len();
        while let Some(index) = unseen.pop().filter(|_| room > 0) {
            let count = self.cells[index].count;
            let Some(id) = self.cells[index].lone_id() else { continue };
            unseen.extend(self.enter(&id, -count));
            room -= 1;
            match count {
                1 => remainder.only_first.insert(id),
                _ => remainder.only_second.insert(id),
            };
        }
        if self.cells.iter().any(|cell| *cell != Cell::default()) {
            let surplus = |part: &[Cell]| -> u64 {
                part.iter().filter_map(|cell| u64::try_from(cell.count).ok()).sum()
            };
            remainder.unread = self.cells.chunks(self.width()).map(surplus).max();
        }
        remainder
    }

    /// Returns the indices of the id's cells.
    fn enter(&mut self, id: &str, count: i32) -> [usize; DIGEST_PARTS] {
        let (hash, width) = (IdHash::of(id), self.width());
        let indices = std::array::from_fn(|part| part * width + hash.slots[part] as usize % width);
        for index in indices {
            self.cells[index].add(count, hash.check, id.as_bytes());
        }
        indices
    }

    fn width(&self) -> usize {
        self.cells.len() / DIGEST_PARTS
    }
}

impl Cell {
    fn parse(cell: &str) -> Option<Self> {
        let bytes = hex::decode(cell).ok()?;
        let (count, rest) = bytes.split_first_chunk()?;
        let (check, ids) = rest.split_first_chunk()?;
        let mut cell = Self::default();
        cell.add(i32::from_be_bytes(*count), u64::from_be_bytes(*check), ids);
        Some(cell)
    }

    fn add(&mut self, count: i32, check: u64, ids: &[u8]) {
        self.count = self.count.wrapping_add(count);
        self.check ^= check;
        self.ids.resize(self.ids.len().max(ids.len()), 0);
        self.ids.iter_mut().zip(ids).for_each(|(own, other)| *own ^= other);
        while self.ids.pop_if(|byte| *byte == 0).is_some() {}
    }

    fn lone_id(&self) -> Option<String> {
        let id = str::from_utf8(&self.ids).ok().filter(|id| !id.contains('\0'))?;
        (matches!(self.count, 1 | -1) && IdHash::of(id).check == self.check).then(|| id.to_owned())
    }
}

struct IdHash {
    check: u64,
    slots: [u32; DIGEST_PARTS],
}

impl IdHash {
    fn of(id: &str) -> Self {
        let hash: [u8; 32] = Sha256::digest(id).into();
        let word = |index: usize| u32::from_be_bytes(hash.as_chunks().0[index]);
        Self {
            check: (u64::from(word(0)) << 32) | u64::from(word(1)),
            slots: std::array::from_fn(|part| word(2 + part)),
        }
    }
}

/// The `digest` that a store with these ids would send.
#[cfg(test)]
pub fn digest_of<'a>(ids: impl IntoIterator<Item = &'a str>, cells: usize) -> Vec<String> {
    let sketch = Sketch { cells: vec![Cell::default(); cells] }.alike(ids);
    let in_hex = |it: &Cell| format!("{:08x}{:016x}{}", it.count, it.check, hex::encode(&it.ids));
    sketch.cells.iter().map(in_hex).collect()
}
