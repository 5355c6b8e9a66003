//! Reads a shell line just far enough to tell what it runs.

use seamwatch_model::text::sentences::opening;

use crate::byte_set::ByteSet;
use crate::ledger::words::{WordSet, word_set};

const LINE_BYTES: usize = 2 << 10;
const COMMANDS: usize = 16;

static SYNTAX: ByteSet = ByteSet::EMPTY.and(b"\\\"'<>&;|\n");

/// Words that come before the program which does the work.
static WRAPPERS: WordSet = word_set!(
    "sudo time timeout nohup env xargs exec command npx bunx uvx do then else if while until !"
);
/// Flags whose value would be taken for a subcommand.
const FLAGS_WITH_VALUES: [&str; 8] =
    ["-C", "-c", "-n", "-R", "--filter", "--repo", "--namespace", "--context"];

/// One program of a line, with its arguments.
#[derive(Debug, Clone, Copy)]
pub struct Command<'a> {
    /// From the program's name on.
    pub text: &'a str,
    /// With all that comes before that name.
    whole: &'a str,
    program: &'a str,
    /// It was sent to the background.
    pub is_detached: bool,
    /// Its output goes to a file that lasts.
    pub writes_file: bool,
}

impl<'a> Command<'a> {
    pub fn program(&self) -> &'a str {
        self.program
    }

    /// Where its text begins in the line that it was read from.
    pub fn start_in(&self, line: &str) -> usize {
        self.text.as_ptr().addr() - line.as_ptr().addr()
    }

    /// The programs through which it is run, such as `sudo`.
    pub fn wrappers(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let before = self.whole.rsplit_once(self.text).map_or("", |(before, _)| before);
        before.split([' ', '(', '"', '\'']).filter(|word| *word == "ssh" || WRAPPERS.has(word))
    }

    pub fn arguments(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.text.split_ascii_whitespace().skip(1)
    }

    /// Whether what it does is told by a query among its arguments.
    pub fn is_database_client(&self) -> bool {
        ["psql", "mysql", "sqlite3"].contains(&self.program())
    }

    /// The file that it writes whole, as `cat > file <<END` does.
    pub fn written_file(&self) -> Option<&'a str> {
        let is_whole = self.writes_file && self.program() == "cat" && self.text.contains("<<");
        let (_, after_arrow) = is_whole.then_some(self.text)?.split_once('>')?;
        after_arrow
            .split_ascii_whitespace()
            .next()
            .filter(|file| !file.starts_with('>'))
            .map(|file| file.trim_matches(['"', '\'']))
    }

    pub fn has_flag(&self, flags: &[&str]) -> bool {
        self.arguments().any(|argument| flags.contains(&argument))
    }

    /// The program and the names that follow it, as in `gh pr create` or `npm run deploy`.
    pub fn head(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let mut is_value = false;
        let unquoted = self.arguments().take_while(|it| !it.contains(['"', '\'', '>', '<']));
        let names = unquoted.filter(move |argument| {
            let was_value = std::mem::replace(&mut is_value, FLAGS_WITH_VALUES.contains(argument));
            !was_value && !argument.starts_with('-')
        });
        let most = if self.program() == "git" { 1 } else { 2 };
        let names = names.take(most).map(last_part);
        [self.program()].into_iter().chain(names)
    }
}

/// The commands of a line, up to the text of its first here-document.
pub fn commands(line: &str) -> Vec<Command<'_>> {
    let line = opening(line, LINE_BYTES);
    let bytes = line.as_bytes();
    let mut found = Vec::new();
    let (mut start, mut quote, mut writes_file, mut has_document) = (0, None, false, false);
    let mut places = (0..=bytes.len()).filter(|at| bytes.get(*at).is_none_or(|it| SYNTAX.has(*it)));
    while let Some(at) = places.next() {
        let next = bytes.get(at + 1).copied();
        match (bytes.get(at).copied(), quote) {
            (Some(b'\\'), _) if next.is_some_and(|next| SYNTAX.has(next)) => drop(places.next()),
            (Some(byte), Some(open)) => quote = quote.filter(|_| byte != open),
            (Some(byte @ (b'"' | b'\'')), None) => quote = Some(byte),
            (Some(b'<'), None) => has_document |= next == Some(b'<'),
            (Some(b'>'), None) => writes_file |= is_lasting_file(&line[at + 1..]),
            (Some(b'&'), None) if next == Some(b'>') || line[..at].ends_with('>') => {}
            (end @ (None | Some(b';' | b'|' | b'&' | b'\n')), _) => {
                let is_detached = end == Some(b'&') && next != Some(b'&');
                let whole = &line[start..at];
                let text = unwrapped(whole);
                if !text.is_empty() {
                    let program = last_part(text.split_ascii_whitespace().next().unwrap_or(""));
                    found.push(Command { text, whole, program, is_detached, writes_file });
                }
                if found.len() == COMMANDS || has_document && end == Some(b'\n') {
                    break;
                }
                (start, writes_file) = (at + 1, false);
            }
            _ => {}
        }
    }
    found
}

fn last_part(path: &str) -> &str {
    &path[path.bytes().rposition(|byte| byte == b'/').map_or(0, |slash| slash + 1)..]
}

fn is_lasting_file(after_arrow: &str) -> bool {
    let file = after_arrow.trim_start_matches([' ', '"', '\'']);
    !file.starts_with(['&', '>', '=']) && !is_scratch(file)
}

/// Whether a path is one whose contents nobody means to keep, or a variable that may be any.
pub fn is_scratch(path: &str) -> bool {
    let folders = ["/dev/", "/tmp/", "/private/", "/var/folders/", "/var/tmp/", "$"];
    folders.iter().any(|folder| path.starts_with(folder))
}

/// A command without the variables, wrappers and remote shell that come before its program.
fn unwrapped(command: &str) -> &str {
    let mut rest = command.trim().trim_start_matches(['(', '{', ' ']);
    while let Some((word, after)) = rest.split_once([' ', '\t']) {
        let is_duration = word.starts_with(|first: char| first.is_ascii_digit());
        rest = match after.trim_start().split_once(' ') {
            Some((host, remote)) if word == "ssh" && !host.starts_with('-') => {
                remote.trim_matches([' ', '"', '\''])
            }
            Some(("-c" | "-lc", script)) if word.ends_with("sh") => {
                script.trim_matches([' ', '"', '\''])
            }
            _ if word.contains('=') || is_duration || WRAPPERS.has(word) => after.trim_start(),
            _ => break,
        };
    }
    if rest.starts_with('#') { "" } else { rest }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    fn heads(line: &str) -> Vec<String> {
        commands(line).iter().map(|command| command.head().join(" ")).collect()
    }

    #[test]
    fn a_line_is_cut_into_what_it_runs() {
        assert_eq!(
            heads("cd app && CI=1 sudo /bin/git -C lib push origin 2>&1 | grep 'a; rm b'"),
            ["cd app", "git push", "grep"]
        );
        assert_eq!(heads("ssh web1 'systemctl restart nginx'"), ["systemctl restart nginx"]);
        assert_eq!(heads("cat <<END\nrm -r everything\nEND"), ["cat"]);
    }

    #[test]
    fn a_command_starts_where_it_is_run_and_not_where_it_is_quoted() {
        let line = "echo 'git push' && git push";
        assert_eq!(commands(line).iter().map(|it| it.start_in(line)).collect_vec(), [0, 19]);
    }

    #[test]
    fn redirections_and_background_jobs_are_seen() {
        let read =
            |line| commands(line).iter().map(|it| (it.writes_file, it.is_detached)).collect_vec();
        assert_eq!(read("echo a >> notes && serve 2>/dev/null &"), [(true, false), (false, true)]);
        assert_eq!(read("echo '>' é\\"), [(false, false)]);
    }
}
