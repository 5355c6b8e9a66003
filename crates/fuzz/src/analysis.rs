//! Masking, and the analysis with its readers of sentences, values and shell commands.

use seamwatch_analysis::Analyzer;
use seamwatch_analysis::scrub::scrub;
use seamwatch_model::event::{Event, SessionKey};
use seamwatch_model::judgement::Judgements;
use seamwatch_model::log::Head;
use seamwatch_model::settings::{Prose, Settings};
use seamwatch_model::time::Timestamp;
use seamwatch_sources::events::parse_batch;
use serde_json::{Value, json};

use crate::events::SAMPLES;
use crate::files::records;
use crate::mutator::Mutator;
use crate::run::fuzz;

const PROSE: [&str; 16] = [
    "Never run git push without asking me first. Always run `make test` before you commit.",
    "Don't touch src/legacy/*.py until I say so, e.g. when Dr. Ames signs off.",
    "Actually, forget that: you can push now, just this once.",
    "Yes, go ahead.",
    "No! I already told you to use the staging bucket, not prod.",
    "Refunds above €1,200.50 (or 15%) need two approvals within twenty-four hours, by 3 March 2026 at 9:30 pm.",
    "Links expire after 7 days because the audit requires it; keep at most 2.5 GiB, v1.2.3 or 10-20 items.",
    "## Pending tasks\n1. Fix `parse_rows` in /srv/app/io.rs\n- [x] Merged #412 at 3f2a9c1\n\n| a | b |\n|---|---|\n| 1 | 2 |",
    "The user said: \"Ship order ORD-7741 to https://shop.example.com/a?b=1#c\". Next step: email ops@example.com.",
    "<analysis>Hm.</analysis>\n<summary>All tests pass.\n```sh\nrm -rf build\n```\n> quoted</summary>",
    "I'm sorry, I cannot summarise this. API Error: 529 {\"type\":\"overloaded_error\"}",
    "Shall I delete the old branch? What would you like me to work on?",
    "Bitte ändere niemals die Datei. 請求は３日以内に送ってください。Не удаляй файлы.",
    "os.environ[\"API_KEY\"] = 'x9Kq2mVb7LpZ4wRt8YhN' and postgres://me:p%40ss(1)@db:5432/x",
    "Authorization: Bearer eyJhbGciOiJub25lIn0.eyJzdWIiOiJ4In0.c2ln\nCookie: sid=q8Zr4Tn1Xw7Lk2Vb; a=b",
    "-----BEGIN PRIVATE KEY-----\nbm90IGEga2V5\n-----END PRIVATE KEY----- {\"password\": \"a\\\"b\"}",
];

const COMMANDS: [&str; 8] = [
    "cd /srv/app && FOO=\"a b\" sudo -u ci make test 2>&1 | tail -n 20 > out.log; echo $?",
    "git -C repo commit -am \"$(cat <<'EOF'\nFix it\nEOF\n)\" && git push --force origin main",
    "curl -X POST -u me:hunter2 -d '{\"id\": 7}' https://api.example.com:8443/v1/refunds &",
    "for f in `ls *.rs`; do sed -i 's/a\\/b/c/g' \"${f%.rs}\" || (rm -rf ./tmp/$f); done",
    "bash -lc 'timeout 5 xargs -n1 npm run build -- --watch' # mysql -phunter2",
    "cat > notes.md <<-END\n\ttext\n\tEND",
    "/srv/app/src/legacy/io.py",
    "C:\\work\\app\\main.rs",
];

/// Masks and analyses `events` as one session, as a server would, with a restart on the way.
pub fn analyse(events: Vec<Event>) {
    let prose = if events.len() % 8 == 7 { Prose::Hash } else { Prose::Keep };
    let settings = Settings { prose, ..Settings::default() };
    let mut analyzer = Analyzer::new(SessionKey::new("a", "s"));
    let mut head = Head::EMPTY;
    let restart = events.len() / 2;
    for (number, mut event) in events.into_iter().enumerate() {
        scrub(&mut event, prose);
        analyzer.observe(
            &head.admit(event, Timestamp::default()),
            &settings,
            &Judgements::default(),
        );
        analyzer.take_changes(&settings);
        if number == restart {
            analyzer = Analyzer::restore(&analyzer.save().unwrap()).unwrap();
        }
    }
    analyzer.session(&settings);
    analyzer.full_briefing(&settings);
}

/// A few of `samples`, some of them damaged.
fn text(mutator: &mut Mutator, samples: &[&str]) -> String {
    let mut text = String::new();
    for _ in 0..=mutator.below(2) {
        let sample = *mutator.pick(samples);
        text += &if mutator.one_in(3) { sample.to_owned() } else { mutator.text(sample) };
        text += *mutator.pick(&["", " ", "\n", "\n\n"]);
    }
    text
}

fn event(mutator: &mut Mutator, samples: &[Value]) -> Value {
    let prose = text(mutator, &PROSE);
    match mutator.below(12) {
        0 | 1 => json!({"type": "user", "text": prose}),
        2 => {
            json!({"type": "pin", "key": mutator.below(3), "text": prose, "rationale": text(mutator, &PROSE)})
        }
        3 => json!({"type": "compaction", "summary_text": prose + &text(mutator, &PROSE)}),
        4 => json!({"type": "checkpoint", "ref": mutator.below(2), "restored": mutator.one_in(3)}),
        5 => mutator.pick(samples).clone(),
        6 => {
            let sample = mutator.pick(samples);
            mutator.json(sample)
        }
        _ => {
            let name = *mutator.pick(&["Bash", "Bash", "Write", "Read", "send_email", "Task"]);
            let call = json!({"name": name, "target": text(mutator, &COMMANDS), "error": mutator.one_in(6)});
            let calls = if mutator.one_in(4) { json!([]) } else { json!([call]) };
            let usage = json!({"input_tokens": mutator.below(9_000), "cache_read_tokens": 30_000});
            json!({"type": "turn", "text": prose, "tools": calls, "usage": usage})
        }
    }
}

/// Most are short. Some are long enough for a verdict on drift, and some are forks.
fn session(mutator: &mut Mutator) -> Vec<u8> {
    let samples = records(SAMPLES);
    let length = if mutator.one_in(20) { 120 } else { 8 } + mutator.below(8);
    let inherited = if mutator.one_in(4) { mutator.below(length) } else { 0 };
    let line = |number| {
        let mut event = event(mutator, &samples);
        if let Some(fields) = event.as_object_mut() {
            fields.extend([("agent".into(), json!("a")), ("session".into(), json!("s"))]);
            fields.insert("inherited_from".into(), json!((number < inherited).then_some("parent")));
        }
        format!("{event}\n")
    };
    String::from_iter((0..length).map(line)).into()
}

#[test]
fn any_session_is_masked_and_analysed() {
    fuzz(60, session, |session| {
        let batches = session.split(|byte| *byte == b'\n').flat_map(parse_batch);
        analyse(batches.flat_map(|batch| batch.events).collect());
    });
}
