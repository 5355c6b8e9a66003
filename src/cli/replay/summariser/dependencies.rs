//! What a command's answer depends on besides its input: the folder that it runs in, and the files
//! and variables that it names, itself or through its scripts.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

const FILES_FOLLOWED: usize = 256;
/// A larger file is a program or a model, and is known by its size and its time.
const BYTES_READ: u64 = 1 << 20;
const SCRIPT_ENDINGS: [&str; 10] =
    ["sh", "bash", "py", "js", "mjs", "ts", "rb", "pl", "ps1", "bat"];

#[derive(Default, Serialize, Deserialize)]
pub struct Dependencies {
    /// A digest of each, by its name.
    files: BTreeMap<String, String>,
    variables: BTreeMap<String, String>,
    folder: String,
    scripts: BTreeSet<String>,
    /// The files that the command itself wrote, such as a log.
    outputs: BTreeSet<String>,
}

impl Dependencies {
    pub fn of(line: &str) -> Self {
        let folder = env::current_dir().unwrap_or_default();
        let mut found = Self { folder: folder.display().to_string(), ..Self::default() };
        let search = env::var_os("PATH").unwrap_or_default();
        for word in words(line) {
            let mut programs = env::split_paths(&search).map(|folder| folder.join(word));
            programs.find(|path| path.is_file()).iter().for_each(|path| found.add(path));
        }
        found.read(line, &folder);
        found
    }

    /// Sets aside what changed while the command ran. A script that did was edited meanwhile.
    pub fn less_outputs(mut self, after: &Self) -> Self {
        let names = self.files.keys().chain(after.files.keys());
        let changed = names.filter(|name| self.files.get(*name) != after.files.get(*name));
        self.outputs = changed.filter(|name| !self.scripts.contains(*name)).cloned().collect();
        self
    }

    pub fn still_hold(&self, now: &Self) -> bool {
        let is_input = |(name, _): &(&String, &String)| !self.outputs.contains(*name);
        self.folder == now.folder
            && self.variables == now.variables
            && self.files.iter().filter(is_input).eq(now.files.iter().filter(is_input))
    }

    /// Any word of `script` may name something. `folder` is the one that it lies in.
    fn read(&mut self, script: &str, folder: &Path) {
        for word in words(script) {
            let name = word.split('/').next().unwrap_or_default();
            if let Some(value) = variable(name) {
                self.variables
                    .insert(name.to_owned(), digest(value.as_os_str().as_encoded_bytes()));
            }
            meanings(word, folder).iter().for_each(|path| self.add(path));
        }
    }

    fn add(&mut self, path: &Path) {
        let is_device = path.starts_with("/dev") || path.starts_with("/proc");
        if is_device || self.files.len() >= FILES_FOLLOWED || !path.is_file() {
            return;
        }
        let (Ok(path), Ok(about)) = (path.canonicalize(), path.metadata()) else { return };
        let name = path.display().to_string();
        if self.files.contains_key(&name) {
            return;
        }
        let content = match about.len() {
            ..=BYTES_READ => fs::read(&path).unwrap_or_default(),
            size => format!("{size} {:?}", about.modified().ok()).into_bytes(),
        };
        self.files.insert(name.clone(), digest(&content));

        let ending = path.extension().unwrap_or_default();
        if content.starts_with(b"#!") || SCRIPT_ENDINGS.iter().any(|known| ending == *known) {
            self.scripts.insert(name);
            self.read(&String::from_utf8_lossy(&content), path.parent().unwrap_or(&path));
        }
    }
}

/// Runs of the characters that paths are made of, and whatever stands between quotation marks.
fn words(text: &str) -> BTreeSet<&str> {
    let plain = text.split(|c: char| !c.is_alphanumeric() && !"/._-~+".contains(c));
    plain.chain(text.split(['"', '\''])).filter(|word| !word.is_empty()).collect()
}

/// The paths that a word may stand for: as written, beside its script, as a Python module, and
/// under a folder that a variable holds.
fn meanings(word: &str, folder: &Path) -> Vec<PathBuf> {
    let module = word.trim_start_matches('.').replace('.', "/") + ".py";
    let mut paths =
        vec![word.into(), folder.join(word.trim_start_matches('/')), folder.join(module)];
    if let Some((first, rest)) = word.split_once('/') {
        let start = if first == "~" { env::home_dir() } else { variable(first) };
        paths.extend(start.into_iter().chain([folder.to_owned()]).map(|start| start.join(rest)));
    }
    paths
}

/// The shell sets `_` anew for every command.
fn variable(name: &str) -> Option<PathBuf> {
    let is_name = name.len() > 1 && name.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_');
    is_name.then(|| env::var_os(name))?.map(PathBuf::from)
}

fn digest(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}
