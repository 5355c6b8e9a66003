//! The shape of a pi session, which can move from any record to any other.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::files::identity::IdHash;

/// How far back a move is followed to where its two branches part.
const STEPS: usize = 10_000;
/// How many compactions are remembered, with their summaries.
const CUTS: usize = 8;

/// Records are numbered in the file's order, so a parent's number is below its child's.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Tree {
    nodes: Vec<Node>,
    numbers: BTreeMap<IdHash, usize>,
    cuts: BTreeMap<usize, Cut>,
    /// The record that the next one follows.
    head: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Node {
    id: IdHash,
    parent: Option<usize>,
    is_prompt: bool,
    /// The latest compaction on the way here.
    cut: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Cut {
    pub summary: Option<String>,
    pub first_kept: Option<String>,
    /// How many records there were when it was last made an event.
    told_at: usize,
}

/// What a move to another record does to the context.
pub struct Move<'a> {
    /// The earliest prompt that it leaves behind.
    pub undoes: Option<IdHash>,
    /// A compaction that was not in force, or is undone with that prompt, and is in force after it.
    pub redoes: Option<&'a Cut>,
}

impl Tree {
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn add(&mut self, id: &str, is_prompt: bool) {
        let id = IdHash::of(id);
        let parent = self.head.replace(self.nodes.len());
        let cut = parent.and_then(|parent| self.nodes[parent].cut);
        self.numbers.insert(id, self.nodes.len());
        self.nodes.push(Node { id, parent, is_prompt, cut });
    }

    /// The latest record is a compaction.
    pub fn cut(&mut self, summary: Option<String>, first_kept: Option<String>) {
        let Some(head) = self.head else { return };
        self.nodes[head].cut = Some(head);
        self.cuts.insert(head, Cut { summary, first_kept, told_at: head });
        if self.cuts.len() > CUTS {
            self.cuts.pop_first();
        }
    }

    /// Makes the next record follow `parent`, or start afresh. `None` if the file lacks `parent`,
    /// as it does after a damaged line.
    pub fn move_to(&mut self, parent: Option<&str>) -> Option<Move<'_>> {
        let target = match parent {
            Some(parent) => Some(*self.numbers.get(&IdHash::of(parent))?),
            None => None,
        };
        let (mut left, mut joined) = (std::mem::replace(&mut self.head, target), target);
        let mut undone = None;
        for _ in 0..STEPS {
            match (left, joined) {
                (Some(at), _) if left > joined => {
                    undone = Some(at).filter(|&at| self.nodes[at].is_prompt).or(undone);
                    left = self.nodes[at].parent;
                }
                (_, Some(at)) if joined > left => joined = self.nodes[at].parent,
                _ => break,
            }
        }
        let undoes = undone.map(|at| self.nodes[at].id);
        let latest = target.and_then(|at| self.nodes[at].cut);
        let Some(cut) = latest.and_then(|at| self.cuts.get_mut(&at)) else {
            return Some(Move { undoes, redoes: None });
        };
        let is_redone = latest > joined || undone.is_some_and(|prompt| prompt < cut.told_at);
        if is_redone {
            cut.told_at = self.nodes.len();
        }
        Some(Move { undoes, redoes: is_redone.then_some(cut) })
    }
}
