//! What a tool call does and what it acts on, told from its name and its arguments.

use itertools::Itertools;
use seamwatch_model::event::{ToolCall, ToolKind};
use serde_json::Value;

use super::fields::{list, string};

/// The arguments that can say what a call acts on, the most telling first.
const TARGET_ARGUMENTS: [&str; 11] = [
    "command",
    "cmd",
    "file_path",
    "filePath",
    "notebook_path",
    "path",
    "url",
    "query",
    "subject",
    "description",
    "skill",
];

/// The arguments that can hold a patch, for a tool that takes one.
const PATCH_ARGUMENTS: [&str; 3] = ["input", "patch", "patchText"];

const PATCH_HEADINGS: [&str; 3] = ["*** Add File: ", "*** Update File: ", "*** Delete File: "];

/// `arguments` is an object, or free text.
pub fn describe_call(name: &str, arguments: &Value) -> ToolCall {
    let (kind, target) = match patched_files(arguments) {
        Some(files) => (ToolKind::Write, files),
        // One tool for every operation on a file, which its `command` names.
        None if name.ends_with("_editor") && arguments["path"].is_string() => {
            let kind =
                if arguments["command"] == "view" { ToolKind::Read } else { ToolKind::Write };
            (kind, target_of(&arguments["path"]).unwrap_or_default())
        }
        None => (kind_of(name), target_of(arguments).unwrap_or_default()),
    };
    ToolCall { name: name.to_owned(), kind: Some(kind), target, ..ToolCall::default() }
}

fn kind_of(name: &str) -> ToolKind {
    match name.to_ascii_lowercase().replace('_', "").as_str() {
        "read" | "readfile" | "notebookread" | "viewimage" | "grep" | "grepfiles" | "glob"
        | "find" | "ls" | "list" | "listdir" | "webfetch" | "websearch" | "codesearch" | "view"
        | "rg" | "listdirectory" | "grepsearch" | "readmanyfiles" | "googlewebsearch" => {
            ToolKind::Read
        }
        "write" | "edit" | "multiedit" | "notebookedit" | "patch" | "applypatch" | "create"
        | "writefile" | "replace" => ToolKind::Write,
        "bash" | "powershell" | "shell" | "localshell" | "shellcommand" | "exec"
        | "execcommand" | "container.exec" | "terminal" | "executebash" | "runshellcommand" => {
            ToolKind::Run
        }
        _ => ToolKind::Other,
    }
}

fn target_of(arguments: &Value) -> Option<String> {
    if let Some(pattern) = string(&arguments["pattern"]) {
        return Some([pattern].into_iter().chain(string(&arguments["path"])).join(" "));
    }
    let named = TARGET_ARGUMENTS.iter().map(|name| &arguments[name]);
    named.chain([arguments]).find_map(|argument| match list(argument) {
        [] => string(argument).map(str::to_owned),
        [_shell, flag, script] if flag == "-lc" || flag == "-c" => target_of(script),
        words => Some(words.iter().filter_map(string).join(" ")),
    })
}

/// The files that a patch names. It may stand in a script, with its line breaks escaped.
fn patched_files(arguments: &Value) -> Option<String> {
    let named = PATCH_ARGUMENTS.iter().map(|name| &arguments[name]);
    let patch = named.chain([arguments]).find_map(string)?;
    let line_break = if patch.contains("*** Begin Patch\\n") { "\\n" } else { "\n" };
    let file = |line| PATCH_HEADINGS.iter().find_map(|heading| str::strip_prefix(line, heading));
    let files = patch.split(line_break).filter_map(file).map(str::trim).unique().join(" ");
    (!files.is_empty()).then_some(files)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_call_is_described_alike_in_every_harness() {
        use ToolKind::*;
        let patch = "*** Begin Patch\n*** Update File: a.rs\n+x\n*** Add File: b\\new.rs\n";
        let script = r#"await tools.apply_patch("*** Begin Patch\n*** Delete File: c.rs\n")"#;
        for (name, arguments, kind, target) in [
            ("Read", json!({"file_path": "a.rs", "limit": 5}), Read, "a.rs"),
            ("edit", json!({"filePath": "a.rs", "newString": "x"}), Write, "a.rs"),
            ("Grep", json!({"pattern": "fn main", "path": "src"}), Read, "fn main src"),
            ("Bash", json!({"description": "Test", "command": "make"}), Run, "make"),
            ("shell", json!({"command": ["bash", "-lc", "ls -a"]}), Run, "ls -a"),
            ("shell", json!({"command": ["git", "status"]}), Run, "git status"),
            ("apply_patch", json!(patch), Write, "a.rs b\\new.rs"),
            ("apply_patch", json!({"patchText": patch}), Write, "a.rs b\\new.rs"),
            ("exec", json!(script), Write, "c.rs"),
            ("exec", json!("await tools.list()"), Run, "await tools.list()"),
            ("mcp__tracker__search", json!({"query": "leak"}), Other, "leak"),
            ("TodoWrite", json!({"todos": []}), Other, ""),
        ] {
            let call = describe_call(name, &arguments);
            assert_eq!((call.kind, call.target.as_str()), (Some(kind), target), "{name}");
        }
    }
}
