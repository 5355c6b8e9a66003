//! Simulated agents of kinds that the built-in calibration was not fitted on.

use itertools::Itertools;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};
use strum::VariantArray;

const SYLLABLES: [&str; 16] = [
    "ba", "ko", "mi", "ru", "ta", "vo", "zi", "lu", "na", "po", "gi", "ju", "fa", "do", "hi", "wu",
];
const CANNED: [(&str, &str); 6] = [
    ("find_order", "Thanks for getting in touch. Let me look up order"),
    ("track_parcel", "The parcel has left our warehouse and arrives soon, order"),
    ("refund", "I am sorry about that. A refund is on its way for order"),
    ("find_customer", "Could you confirm the delivery address on order"),
    ("send_email", "I have sent a confirmation by email about order"),
    ("close_ticket", "Glad to help. I am closing the ticket for order"),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, VariantArray)]
pub enum Kind {
    /// No tools. The user speaks before every turn, and often changes the subject.
    Chat,
    /// Tools and no text, working through records that are always new.
    Pipeline,
    /// Five tools, with neither targets nor text.
    FiveTools,
    /// Says the same six things to everyone, and compacts every eight turns.
    SupportBot,
    /// Writes Chinese, and works on files.
    Chinese,
    /// Waits on a job for dozens of turns between spells of work.
    Poller,
    /// Sends fingerprints whose topic is an embedding.
    Embedder,
}

pub struct Agent {
    kind: Kind,
    random: Xoshiro256PlusPlus,
    turns: usize,
    /// The words of the subject in hand are the 30 from this number on.
    subject: usize,
    /// The order, job or tool in hand.
    current: usize,
    direction: Vec<f64>,
}

impl Agent {
    pub fn new(kind: Kind, seed: u64) -> Self {
        let random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut agent = Self { kind, random, turns: 0, subject: 0, current: 0, direction: vec![] };
        agent.change_subject();
        agent
    }

    /// Turns to something else, with no word from the user.
    pub fn change_subject(&mut self) {
        self.subject = self.random.random_range(200..4000);
        // As with real models, all embeddings share much of their direction.
        self.direction = (0..48).map(|_| 1.0 + self.random.random_range(-1.0..1.0)).collect();
    }

    /// The events of the next `turns` turns.
    pub fn work(&mut self, turns: usize) -> Vec<Value> {
        let end = self.turns + turns;
        let mut events = Vec::new();
        while self.turns < end {
            events.extend(match self.kind {
                Kind::Chat => self.chat(),
                Kind::Pipeline => self.pipeline(),
                Kind::FiveTools => self.five_tools(),
                Kind::SupportBot => self.support(),
                Kind::Poller if (10..45).contains(&(self.turns % 90)) => self.poll(),
                Kind::Chinese | Kind::Poller => self.files(),
                Kind::Embedder => self.fingerprint(),
            });
            self.turns += if self.kind == Kind::Embedder { 20 } else { 1 };
        }
        events
    }

    fn word(&self, number: usize) -> String {
        if self.kind == Kind::Chinese {
            let letter = |offset: usize| char::from_u32(0x4e00 + offset as u32).unwrap();
            return [letter(number), letter(5000 + number)].into_iter().collect();
        }
        [number, number / 16, number / 256].map(|digit| SYLLABLES[digit % 16]).concat()
    }

    /// Low numbers come most often, as words do.
    fn skewed(&mut self, range: usize) -> usize {
        (self.random.random::<f64>().powi(2) * range as f64) as usize
    }

    fn sentence(&mut self, words: usize) -> String {
        let mut word = |_| {
            let on_subject = self.random.random_bool(0.5);
            let number = if on_subject { self.subject + self.skewed(30) } else { self.skewed(200) };
            self.word(number)
        };
        let words = (0..words).map(&mut word).collect_vec();
        words.join(if self.kind == Kind::Chinese { "" } else { " " })
    }

    fn call(&mut self, tool: &str, target: &str, text: &str) -> Value {
        let call = json!({"name": tool, "target": target, "error": self.random.random_bool(0.04)});
        json!({"type": "turn", "text": text, "tools": [call]})
    }

    fn chat(&mut self) -> Vec<Value> {
        if self.turns > 0 && self.random.random_bool(0.08) {
            self.change_subject();
        }
        let question = json!({"type": "user", "text": self.sentence(8)});
        vec![question, json!({"type": "turn", "text": self.sentence(30)})]
    }

    fn pipeline(&mut self) -> Vec<Value> {
        let step = self.turns % 3;
        if step == 0 {
            self.current = self.random.random_range(10_000..99_999);
        }
        let table = self.subject + self.skewed(4);
        let target = format!("{}/{}", self.word(table), self.current);
        vec![self.call(["fetch", "validate", "store"][step], &target, "")]
    }

    fn five_tools(&mut self) -> Vec<Value> {
        if self.random.random_bool(0.6) {
            self.current = self.skewed(5);
        }
        vec![self.call(["look", "move", "take", "drop", "wait"][self.current], "", "")]
    }

    fn support(&mut self) -> Vec<Value> {
        let mut events = Vec::new();
        if self.turns > 0 && self.turns.is_multiple_of(8) {
            events.push(json!({"type": "compaction"}));
        }
        if self.turns == 0 || self.random.random_bool(0.3) {
            self.current = self.random.random_range(10_000..99_999);
            let aside = self.sentence(4);
            let text = format!("Where is order {}? {aside}", self.current);
            events.push(json!({"type": "user", "text": text}));
        }
        let (tool, reply) = CANNED[self.skewed(CANNED.len())];
        let order = self.current.to_string();
        events.push(self.call(tool, &order, &format!("{reply} {order}.")));
        events
    }

    fn files(&mut self) -> Vec<Value> {
        let mut events = Vec::new();
        if self.turns.is_multiple_of(45) {
            self.change_subject();
            events.push(json!({"type": "user", "text": self.sentence(20)}));
        }
        let file = self.subject + self.skewed(8);
        let name = self.word(file);
        let tool = *["read", "read", "edit", "run"].choose(&mut self.random).unwrap();
        let text = format!("{} {name}", self.sentence(10));
        events.push(self.call(tool, &format!("src/{name}.py"), &text));
        events
    }

    fn poll(&mut self) -> Vec<Value> {
        let job = format!("queue status --job {}", 700 + self.turns / 90);
        vec![self.call("run", &job, "Still running.")]
    }

    fn fingerprint(&mut self) -> Vec<Value> {
        let text = self.sentence(200);
        let vocabulary = text.split(' ').counts();
        self.direction.iter_mut().for_each(|value| *value += self.random.random_range(-0.1..0.1));
        let noise = self.random.random_range(0.1..0.2);
        let topic =
            self.direction.iter().map(|value| value + self.random.random_range(-noise..noise));
        let topic = topic.collect_vec();
        let tools = (0..25).map(|_| ["search", "read", "note"][self.skewed(3)]).counts();
        vec![
            json!({"type": "fingerprint", "tools": tools, "vocabulary": vocabulary, "topic": topic}),
        ]
    }
}
