//! Edits the hooks in the text of a settings file, and keeps the rest with its comments and order.

use std::env;

use anyhow::{Context, ensure};
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use jsonc_parser::{ParseOptions, json};
use seamwatch_model::text::shell_word;
use serde_json::Value;

use crate::cli::hook::harness::HookedHarness;
use crate::cli::hook::settings::Handler;

const BYTE_ORDER_MARK: &str = "\u{feff}";

pub struct Document {
    byte_order_mark: &'static str,
    root: CstRootNode,
}

impl Document {
    pub fn parse(text: &str) -> anyhow::Result<Self> {
        let options = ParseOptions {
            allow_comments: true,
            allow_trailing_commas: true,
            allow_loose_object_property_names: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            allow_hexadecimal_numbers: false,
            allow_unary_plus_numbers: false,
            allow_bare_decimal_point_numbers: false,
            allow_non_finite_numbers: false,
            allow_extended_string_escapes: false,
        };
        let byte_order_mark = if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK } else { "" };
        let root = CstRootNode::parse(&text[byte_order_mark.len()..], &options);
        Ok(Self { byte_order_mark, root: root.context("it is not JSON")? })
    }

    /// The text with `handler` at each event. It goes last, since Codex trusts a hook by its place.
    pub fn with(&self, handler: &Handler) -> anyhow::Result<String> {
        let settings = self.root.object_value_or_create().context("it is not a JSON object")?;
        let is_one_line = !settings.properties().is_empty() && !self.text().trim().contains('\n');
        ensure_single(&settings, "hooks")?;
        let hooks = settings.object_value_or_create("hooks").context("`hooks` is not an object")?;
        for event in Handler::events() {
            ensure_single(&hooks, &event.to_string())?;
            let groups = hooks.array_value_or_create(&event.to_string());
            let groups = groups.with_context(|| format!("`hooks.{event}` is not an array"))?;
            let (command, seconds) = (handler.command.as_str(), handler.seconds_at(event));
            match handlers(&groups).find(|known| runs_hook(known, handler.harness)) {
                Some(known) if is_plain(&known, handler.harness) => {
                    if command_of(&known) != command {
                        set(&known, "command", command.into());
                        set(&known, "timeout", seconds.into());
                    }
                }
                Some(_) => {}
                None => {
                    let new = json!({"type": "command", "command": command, "timeout": seconds});
                    groups.append(json!({"hooks": [new]}));
                }
            }
        }
        let (text, object) = (self.text(), settings.to_string());
        if !is_one_line {
            return Ok(text);
        }
        // The editor breaks the line, which uninstalling could not undo.
        Ok(text.replacen(&object, &object.lines().map(str::trim_start).collect::<String>(), 1))
    }

    /// The text less the hook, and less whatever that leaves empty.
    pub fn without(&self, harness: HookedHarness) -> String {
        let Some(hooks) = self.hooks() else { return self.text() };
        let had_events = !hooks.properties().is_empty();
        for event in hooks.properties() {
            if let Some(groups) = event.array_value()
                && remove_from(&groups, harness)
                && is_bare(&groups.children())
            {
                event.remove();
            }
        }
        if had_events
            && is_bare(&hooks.children())
            && let Some(property) = self.root.object_value().and_then(|root| root.get("hooks"))
        {
            property.remove();
        }
        self.text()
    }

    pub fn runs_hook(&self, harness: HookedHarness) -> bool {
        self.all_handlers().any(|handler| runs_hook(&handler, harness))
    }

    /// Whether it is what installing writes where there is no file.
    pub fn is_as_created(&self, harness: HookedHarness) -> bool {
        let text = self.text();
        let settings = serde_json::from_str::<Value>(&text).unwrap_or_default();
        settings.as_object().is_some_and(|settings| settings.len() == 1)
            && text == format!("{settings:#}\n")
            && self.all_handlers().all(|handler| is_plain(&handler, harness))
    }

    fn hooks(&self) -> Option<CstObject> {
        self.root.object_value()?.object_value("hooks")
    }

    fn all_handlers(&self) -> impl Iterator<Item = CstObject> {
        let events = self.hooks().into_iter().flat_map(|hooks| hooks.properties());
        events.filter_map(|event| event.array_value()).flat_map(|groups| handlers(&groups))
    }

    fn text(&self) -> String {
        format!("{}{}", self.byte_order_mark, self.root)
    }
}

/// Merging by hand can leave a name twice, and the hook could go where the harness does not look.
fn ensure_single(object: &CstObject, name: &str) -> anyhow::Result<()> {
    let names = object.properties().into_iter().filter_map(|it| it.name()?.decoded_value().ok());
    ensure!(names.filter(|it| it == name).count() < 2, "`{name}` is given twice; join the two");
    Ok(())
}

fn objects(array: &CstArray) -> impl Iterator<Item = CstObject> + use<> {
    array.elements().into_iter().filter_map(|element| element.as_object())
}

/// An event has groups, and each group a list of handlers.
fn handlers(groups: &CstArray) -> impl Iterator<Item = CstObject> + use<> {
    objects(groups).filter_map(|group| group.array_value("hooks")).flat_map(|list| objects(&list))
}

/// Says whether there was anything to remove.
fn remove_from(groups: &CstArray, harness: HookedHarness) -> bool {
    let mut has_removed = false;
    for group in objects(groups) {
        let Some(list) = group.array_value("hooks") else { continue };
        let ours: Vec<_> = objects(&list).filter(|handler| is_plain(handler, harness)).collect();
        if ours.is_empty() {
            continue;
        }
        has_removed = true;
        ours.into_iter().for_each(CstObject::remove);
        if is_bare(&list.children()) {
            group.remove();
        }
    }
    has_removed
}

/// Whether a container with these children holds no value and no comment.
fn is_bare(children: &[CstNode]) -> bool {
    children.iter().all(|node| node.is_token() || node.is_whitespace() || node.is_newline())
}

fn set(object: &CstObject, name: &str, value: CstInputValue) {
    match object.get(name) {
        Some(property) => property.set_value(value),
        None => drop(object.append(name, value)),
    }
}

fn command_of(handler: &CstObject) -> String {
    let literal = handler.get("command").and_then(|command| command.value()?.as_string_lit());
    literal.and_then(|literal| literal.decoded_value().ok()).unwrap_or_default()
}

/// What stands before and after `hook HARNESS` in a command that runs seamwatch's hook.
fn around_hook(handler: &CstObject, harness: HookedHarness) -> Option<(String, String)> {
    let command = command_of(handler);
    let (program, flags) = command.split_once(&format!(" hook {}", harness.agent()))?;
    let this = env::current_exe().map(|path| shell_word(&path.display().to_string()));
    let name = program.rsplit(['/', '\\']).next()?;
    let is_seamwatch = name.contains("seamwatch") || this.is_ok_and(|this| this == program);
    is_seamwatch.then(|| (program.to_owned(), flags.to_owned()))
}

fn runs_hook(handler: &CstObject, harness: HookedHarness) -> bool {
    around_hook(handler, harness).is_some()
}

/// Whether it runs the hook and does nothing else. Any other command is the user's own.
fn is_plain(handler: &CstObject, harness: HookedHarness) -> bool {
    let unquoted =
        |text: &str| text.replace(r"'\''", "").split('\'').step_by(2).collect::<String>();
    around_hook(handler, harness).is_some_and(|(program, flags)| {
        !unquoted(&program).contains([' ', ';', '&', '|'])
            && !unquoted(&flags).contains([';', '&', '|', '<', '>', '\n'])
    })
}

#[cfg(test)]
mod tests {
    use seamwatch_fuzz::{Mutator, fuzz};

    use super::*;

    const SETTINGS: &str = r#"{"model": "small", "hooks": {
        "Stop": [{"matcher": "", "hooks": [{"type": "command", "command": "say 'done'"}]}],
        "PreCompact": [{"hooks": [{"type": "command", "command": "'/a b/seamwatch' hook codex"}]}]}}"#;

    fn settings(mutator: &mut Mutator) -> Vec<u8> {
        let json = mutator.json(&serde_json::from_str(SETTINGS).unwrap());
        match mutator.below(4) {
            0 => mutator.text(SETTINGS).into(),
            1 => format!("// Mine\n{json:#}").replace("],", "], /* too */").into(),
            2 => format!("{json:#}").into(),
            _ => json.to_string().into(),
        }
    }

    #[test]
    fn fuzz_settings_stay_readable_with_the_hook_and_without() {
        fuzz(200, settings, |text| {
            let harness = HookedHarness::Codex;
            let handler = Handler { harness, command: "seamwatch hook codex".into(), seconds: 9 };
            let document = Document::parse(str::from_utf8(text).unwrap());
            let Ok(with) = document.and_then(|document| document.with(&handler)) else { return };
            let with = Document::parse(&with).unwrap();
            assert!(with.runs_hook(harness));
            // A command that the user has built around the hook stays theirs to remove.
            let without = Document::parse(&with.without(harness)).unwrap();
            assert!(!without.all_handlers().any(|handler| is_plain(&handler, harness)));
        });
    }
}
