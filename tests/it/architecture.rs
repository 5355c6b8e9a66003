//! Holds the binary's modules to the layers in `docs/architecture.md`. Cargo holds the crates.

use std::fs;
use std::path::Path;

use regex::Regex;
use walkdir::WalkDir;

/// A module imports only from the rows above its own.
const ROWS: [&[&str]; 5] =
    [&["config"], &["store", "notify", "metrics", "client"], &["service"], &["http"], &["cli"]];

/// What only some modules may know: its name, how it shows in code, and who may.
const RESERVED: [(&str, &str, &[&str]); 5] = [
    ("SQL", r"\bsqlx\b", &["store"]),
    ("HTTP types", r"\b(axum|hyper|maud)::", &["http"]),
    ("outgoing requests", r"\breqwest::", &["notify", "client", "cli"]),
    ("Prometheus", r"\bprometheus::", &["metrics"]),
    ("the readers", r"\bseamwatch_sources::", &["client", "service", "http", "cli"]),
];

/// Each source file's top-level module, its path, and its code without comments and tests.
fn sources() -> Vec<(String, String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let inline_tests = Regex::new(r"(?s)#\[cfg\(test\)\]\s*mod \w+ \{.*").unwrap();
    let comments = Regex::new(r"(?m)^\s*//.*$").unwrap();
    let mut sources = Vec::new();
    for file in WalkDir::new(&root).into_iter().map(Result::unwrap) {
        let path = file.path().strip_prefix(&root).unwrap().to_str().unwrap().to_owned();
        let module = path.split(['/', '.']).next().unwrap().to_owned();
        let is_test = path.contains("tests") || path.ends_with("testing.rs");
        if path.ends_with(".rs") && !is_test && !["lib", "main"].contains(&module.as_str()) {
            let code = fs::read_to_string(file.path()).unwrap();
            let code = comments.replace_all(&inline_tests.replace(&code, ""), "").into_owned();
            sources.push((module, path, code));
        }
    }
    assert!(sources.len() > 100, "the sources were not found");
    sources
}

#[test]
fn modules_import_only_from_the_rows_above() {
    let row = |module: &str| ROWS.iter().position(|row| row.contains(&module)).unwrap();
    let imports = Regex::new(r"\bcrate::(\w+|\{[^}]*\})").unwrap();
    let mut breaches = Vec::new();
    for (module, path, code) in sources() {
        for import in imports.captures_iter(&code) {
            let names = import[1].split(|letter: char| !letter.is_alphanumeric());
            let used = names.filter(|name| ROWS.concat().contains(name) && *name != module);
            breaches.extend(
                used.filter(|used| row(used) >= row(&module))
                    .map(|used| format!("{path} uses {used}")),
            );
        }
    }
    assert_eq!(breaches, [""; 0]);
}

#[test]
fn each_module_knows_only_what_it_must() {
    let (sources, mut breaches) = (sources(), Vec::new());
    for (name, pattern, allowed) in RESERVED {
        let pattern = Regex::new(pattern).unwrap();
        let users: Vec<_> = sources.iter().filter(|(.., code)| pattern.is_match(code)).collect();
        assert!(!users.is_empty(), "nothing uses {name}, so its pattern is out of date");
        let strangers = users.iter().filter(|(module, ..)| !allowed.contains(&module.as_str()));
        breaches.extend(strangers.map(|(_, path, _)| format!("{path} uses {name}")));
    }
    assert_eq!(breaches, [""; 0]);
}
