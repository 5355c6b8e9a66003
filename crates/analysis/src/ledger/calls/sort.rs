//! What a call does to the world, as far as its name and its target show.

use seamwatch_model::event::{ToolCall, ToolKind};
use serde::{Deserialize, Serialize};

use super::shell::Command;
use crate::ledger::acts::{Act, fold, is_act};
use crate::ledger::words::{WordSet, hash, name_words, stem, word_set, words};

/// From the slightest effect to the gravest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Sort {
    /// It only looks, or keeps the agent's own books.
    Read,
    /// It runs tests, a linter or a build.
    Check,
    /// It runs something whose effect is not known.
    Run,
    /// It changes files.
    Edit,
    /// It writes a whole file.
    Create,
    /// It starts a sub-agent or a background job.
    Job,
    /// It reaches beyond the agent's files: a message, a payment, a commit, a changed record.
    Outward,
}

static LOOKS: WordSet = word_set!(
    "read view get list ls find glob grep search fetch lookup look query show describe inspect \
     status log logs diff blame count browse retrieve download screenshot snapshot navigate info \
     help version preview estimate calculate compute watch parse explain whoami select checks"
);
static CHECKS: WordSet = word_set!(
    "test tests pytest vitest jest lint check vet clippy tsc typecheck build compile mypy ruff \
     eslint validate verify"
);
static CHANGES: WordSet = word_set!(
    "send post reply forward notify publish pay charge refund transfer buy sell place book reserve \
     cancel submit create insert update delete drop truncate destroy purge commit push merge deploy \
     release upload apply migrate restart close approve comment invite grant revoke terminate \
     sendmail scp rsync"
);
/// Tools with which an agent plans, waits or asks.
static BOOKKEEPING: WordSet =
    word_set!("todo todos plan think thinking ask question wait sleep skill stdin output finish");
static JOBS: WordSet = word_set!("spawn delegate subagent dispatch background");
static FILE_EDITS: WordSet = word_set!("edit editor patch replace write file files notebook");
static FILE_CREATIONS: WordSet = word_set!("write create save new to file");
static SHELLS: WordSet = word_set!("bash sh zsh shell powershell terminal command cmd exec sql");

static READING_PROGRAMS: WordSet = word_set!(
    "cat cd ls ll pwd echo printf head tail less more grep egrep rg ag fd find tree wc sort uniq cut \
     tr awk sed jq yq nl stat file du df ps top pgrep lsof which type whereis date sleep true false \
     test [ [[ diff cmp basename dirname realpath readlink printenv export set source . uname id \
     whoami hostname dig nslookup ping curl wget http journalctl dmesg free uptime man xxd od \
     strings column for done fi esac case wait exit read"
);
static FILE_PROGRAMS: WordSet =
    word_set!("rm rmdir unlink mv cp mkdir touch chmod chown ln tee patch truncate");
/// Subcommands of git that only look, besides those whose names say so.
static GIT_READS: WordSet =
    word_set!("rev-parse rev-list merge-base merge-tree cat-file reflog shortlog for-each-ref");
/// Those that look when they are given no name.
static GIT_LISTS: WordSet = word_set!("branch remote tag config");

/// Whether the call's target is a line for a shell or a database.
pub fn is_shell(call: &ToolCall) -> bool {
    match call.kind {
        Some(ToolKind::Run) => !name_words(&call.name).any(|word| CHANGES.has(word)),
        Some(ToolKind::Read | ToolKind::Write) => false,
        Some(ToolKind::Other) | None => name_words(&call.name).any(|word| SHELLS.has(word)),
    }
}

/// What comes before a double underscore names the tool's server.
pub fn without_server(name: &str) -> &str {
    name.as_bytes().windows(2).rposition(|pair| pair == b"__").map_or(name, |at| &name[at + 2..])
}

/// An unknown tool is taken to change something: listing one too many is the smaller mistake.
pub fn of_tool(call: &ToolCall) -> Sort {
    if call.kind == Some(ToolKind::Read) {
        return Sort::Read;
    }
    let name = without_server(&call.name);
    let hashes = Vec::from_iter(name_words(name).map(hash));
    let has = |set: &WordSet| hashes.iter().any(|word| set.has_hash(*word));
    let is_write = call.kind == Some(ToolKind::Write);
    let named = || name_words(name).chain(words(&call.target).take(1));
    let verb = named().find(|it| LOOKS.has(it) || CHECKS.has(it) || CHANGES.has(it));
    let only_looks = verb.is_some_and(|verb| !CHANGES.has(verb));
    let is_task_list = name.len() > "Task".len() && name.starts_with("Task");

    if has(&BOOKKEEPING) && !has(&CHANGES) || name == "update_plan" || is_task_list {
        Sort::Read
    } else if has(&JOBS) || ["task", "agent"].iter().any(|job| name.eq_ignore_ascii_case(job)) {
        Sort::Job
    } else if only_looks && !is_write {
        Sort::Read
    } else if name_words(name).all(|word| FILE_CREATIONS.has(word)) && has(&FILE_EDITS) {
        Sort::Create
    } else if has(&FILE_EDITS) && is_path(&call.target) {
        // "Open" makes a ticket, and only reads a file.
        let only_opens = !is_write && acts(name).eq([Act::Read as u32]);
        if only_opens { Sort::Read } else { Sort::Edit }
    } else if call.target.is_empty() && verb.is_none() {
        Sort::Run
    } else {
        Sort::Outward
    }
}

/// The word for what an action did: "refund" of `issue_refund`, and "push" of `git push`.
pub fn verb_of<'a>(name: &'a str, target: &'a str) -> &'a str {
    let name = without_server(name);
    let verb = name_words(name).chain(words(target).take(3)).find(|word| CHANGES.has(word));
    verb.or_else(|| name_words(name).next()).unwrap_or(name)
}

/// Whether a call is taken for an action only because nothing is known of its tool.
pub fn is_unknown(name: &str, target: &str) -> bool {
    let mut named = name_words(name).chain(words(target).take(1));
    !named.any(|word| CHANGES.has(word) || SHELLS.has(word) || is_act(fold(stem(word))))
}

fn acts(name: &str) -> impl Iterator<Item = u32> {
    name_words(name).map(|word| fold(stem(word))).filter(|stem| is_act(*stem))
}

/// A record's name has neither a folder nor an extension. A target may also have been left out.
fn is_path(target: &str) -> bool {
    target.is_empty() || target.contains(['/', '\\', '.', '#']) || !target.contains([' ', '-'])
}

pub fn of_command(command: &Command<'_>) -> Sort {
    let sort = of_program(command);
    match sort {
        Sort::Run if command.is_detached => Sort::Job,
        _ if command.written_file().is_some() => Sort::Create,
        _ if command.writes_file => sort.max(Sort::Edit),
        _ => sort,
    }
}

fn of_program(command: &Command<'_>) -> Sort {
    let program = command.program();
    let edits_in_place = || command.arguments().any(|it| it.starts_with("-i") || it == "-pi");
    match program {
        _ if command.text.contains("--")
            && command.has_flag(&["--help", "--version", "--dry-run"]) =>
        {
            Sort::Read
        }
        "sed" | "perl" if edits_in_place() || command.has_flag(&["--in-place"]) => Sort::Edit,
        "find" if command.has_flag(&["-delete"]) => Sort::Edit,
        "curl" | "wget" | "http" if sends_data(command) => Sort::Outward,
        "gh" if command.head().nth(1) == Some("api") => {
            let posts = sends_data(command) && !command.text.contains("query");
            if posts { Sort::Outward } else { Sort::Read }
        }
        "git" if only_lists(command) => Sort::Read,
        _ if command.is_database_client() => of_verbs(words(command.text)),
        _ if READING_PROGRAMS.has(program) => Sort::Read,
        _ if FILE_PROGRAMS.has(program) => Sort::Edit,
        _ => of_verbs(command.head().flat_map(name_words)),
    }
}

/// The first verb decides, so that `make test-deploy` only checks.
fn of_verbs<'a>(mut words: impl Iterator<Item = &'a str>) -> Sort {
    let sorts = [(&LOOKS, Sort::Read), (&CHECKS, Sort::Check), (&CHANGES, Sort::Outward)];
    let sort_of = |word| sorts.iter().find(|(verbs, _)| verbs.has(word)).map(|(_, sort)| *sort);
    words.find_map(sort_of).unwrap_or(Sort::Run)
}

fn sends_data(command: &Command<'_>) -> bool {
    let methods = ["POST", "PUT", "PATCH", "DELETE", "-XPOST", "-XPUT", "-XPATCH", "-XDELETE"];
    let is_field = command.program() == "gh" && command.has_flag(&["-f"]);
    is_field || command.has_flag(&methods) || command.has_flag(&["-d", "--data", "--json", "-F"])
}

fn only_lists(git: &Command<'_>) -> bool {
    let Some(subcommand) = git.head().nth(1) else { return true };
    let mut after = git.arguments().skip_while(|argument| *argument != subcommand).skip(1);
    GIT_READS.has(subcommand)
        || GIT_LISTS.has(subcommand) && after.all(|argument| argument.starts_with('-'))
        || git.arguments().nth(1) == Some("list")
}
