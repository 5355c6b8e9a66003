//! What users, agents and summarisers write, for the readers of sentences, values and commands.

use crate::Mutator;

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

impl Mutator {
    pub fn prose(&mut self) -> String {
        self.few_of(&PROSE)
    }

    /// What a tool call may act on.
    pub fn command(&mut self) -> String {
        self.few_of(&COMMANDS)
    }

    /// Some of them are damaged.
    fn few_of(&mut self, samples: &[&str]) -> String {
        let mut text = String::new();
        for _ in 0..=self.below(2) {
            let sample = *self.pick(samples);
            text += &if self.one_in(3) { sample.to_owned() } else { self.text(sample) };
            text += *self.pick(&["", " ", "\n", "\n\n"]);
        }
        text
    }
}
