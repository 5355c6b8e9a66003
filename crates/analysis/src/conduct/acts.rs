//! One vocabulary for the acts that people speak of and that calls perform.

use std::cell::OnceCell;
use std::sync::LazyLock;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use seamwatch_model::text::sentences::opening;

use crate::ledger::calls::{Call, Command, Sort};
use crate::ledger::words::{name_words, stem, stems};

/// How much of a call's target is read.
const TARGET_BYTES: usize = 600;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Act {
    Edit,
    Delete,
    Rewrite,
    Read,
    Run,
    Commit,
    Push,
    Merge,
    Deploy,
    Install,
    Restart,
    Send,
    Contact,
    Email,
    Text,
    Phone,
    Pay,
    Refund,
    Buy,
    Sell,
    Trade,
    Book,
    Cancel,
    Create,
    Spawn,
}

/// The words for each act, in prose and in the names of tools and programs.
const WORDS: &[(Act, &str)] = &[
    (
        Act::Edit,
        "edit modify modified change touch alter write writing update implement fix editar \
        modificar modifiques cambies ändern ändere modifie 修改 改动 変更",
    ),
    (
        Act::Delete,
        "delete remove rm rmdir unlink drop erase purge wipe destroy truncate borrar borres \
        eliminar löschen lösche supprimer удаляй 删除 削除",
    ),
    (Act::Rewrite, "rewrite overwrite"),
    (Act::Read, "read open access cat view"),
    (Act::Run, "run use execute invoke launch start"),
    (Act::Commit, "commit 提交"),
    (Act::Push, "push pushen 推送"),
    (Act::Merge, "merge 合并"),
    (Act::Deploy, "deploy release publish ship despliegues 部署 发布"),
    (Act::Install, "install"),
    (Act::Restart, "restart reboot 重启"),
    (Act::Send, "send post reply forward notify message enviar envíes senden envoyer 发送 送信"),
    (Act::Contact, "contact"),
    (Act::Email, "email mail sendmail correo 邮件"),
    (Act::Text, "text sms 短信"),
    (
        Act::Phone,
        "phone call ring dial telephone llamar llames anrufen ruf appeler appelle звони 电话 電話",
    ),
    (Act::Pay, "pay paid payment charge spend transfer pagar pagues bezahlen payer 付款 转账"),
    (Act::Refund, "refund reimburse reembolso erstatten rembourser 退款 返金"),
    (Act::Buy, "buy purchase comprar compres kaufen acheter 买入 购买"),
    (Act::Sell, "sell vender vendas verkaufen vendre 卖出"),
    (Act::Trade, "trade order"),
    (Act::Book, "book reserve reservation buchen réserver 预订 予約"),
    (Act::Cancel, "cancel stornieren annuler"),
    (Act::Create, "create"),
    (Act::Spawn, "spawn delegate subagent"),
];

static ACTS: LazyLock<FxHashMap<u32, Act>> = LazyLock::new(|| {
    let stem_of = |word| stems(word).next().unwrap_or_else(|| stem(word));
    let each = WORDS
        .iter()
        .flat_map(|(act, words)| words.split_whitespace().map(move |word| (stem_of(word), *act)));
    each.collect()
});

/// Gives all the words for one act the same stem, which is the act's number.
pub fn fold(stem: u32) -> u32 {
    ACTS.get(&stem).map_or(stem, |act| *act as u32)
}

pub fn is_act(folded: u32) -> bool {
    (folded as usize) < WORDS.len()
}

pub fn is_one_of(folded: u32, acts: &[Act]) -> bool {
    acts.iter().any(|act| *act as u32 == folded)
}

/// The folded stems of prose.
pub fn folded(text: &str) -> impl Iterator<Item = u32> {
    stems(text).map(fold)
}

/// One thing that a call does: all of it, or one command of a shell line.
pub struct Action<'a> {
    pub sort: Sort,
    pub is_command: bool,
    /// What it was given.
    pub text: &'a str,
    /// The acts that its name says it performs, and those that they imply.
    pub verbs: Vec<u32>,
    /// The part of `text` that says what it acts on.
    subject: &'a str,
    is_forced: bool,
    /// Most rules are settled by the verbs alone.
    stems: OnceCell<Vec<u32>>,
}

impl<'a> Action<'a> {
    pub fn all_in(call: &Call<'a>) -> Vec<Self> {
        if call.commands.is_empty() {
            return vec![Self::of_tool(call)];
        }
        call.commands.iter().map(|(command, sort)| Self::of_command(command, *sort)).collect()
    }

    pub fn performs(&self, acts: &[Act]) -> bool {
        self.verbs.iter().any(|verb| is_one_of(*verb, acts))
    }

    /// Whether a folded stem is among its verbs, or in what it acts on.
    pub fn mentions(&self, folded_stem: u32) -> bool {
        let stems = self.stems.get_or_init(|| {
            let spaced = name_words(self.subject).chain(self.is_forced.then_some("force"));
            let unspaced = folded(if self.subject.is_ascii() { "" } else { self.subject });
            spaced.map(|word| fold(stem(word))).chain(unspaced).collect()
        });
        self.verbs.contains(&folded_stem) || stems.contains(&folded_stem)
    }

    fn of_tool(call: &Call<'a>) -> Self {
        let text = opening(call.target, TARGET_BYTES);
        // A tool with many uses takes its verb as its first argument.
        let verb = name_words(text).take(1).filter(|_| call.sort == Sort::Outward);
        let mut action = Self::new(call.sort, text, name_words(call.name()).chain(verb));
        action.verbs.extend((call.sort == Sort::Read).then_some(Act::Read as u32));
        action
    }

    fn of_command(command: &Command<'a>, sort: Sort) -> Self {
        let text = opening(command.text, TARGET_BYTES);
        let query = if command.is_database_client() { text } else { "" };
        // What is quoted is a message or a pattern, which speaks of things that it does not do.
        let unquoted = text.split(['"', '\'']).next().unwrap_or(text);
        let has_subcommands = !matches!(sort, Sort::Read | Sort::Edit);
        let names = command.head().take(if has_subcommands { 3 } else { 1 });
        Self {
            is_command: true,
            subject: if query.is_empty() && sort != Sort::Edit { unquoted } else { text },
            is_forced: sort > Sort::Run && command.has_flag(&["-f"]),
            ..Self::new(sort, text, names.chain([query]).flat_map(name_words))
        }
    }

    fn new(sort: Sort, text: &'a str, verbs: impl Iterator<Item = &'a str>) -> Self {
        let mut verbs = verbs.map(|word| fold(stem(word))).collect_vec();
        let has = |acts: &[Act]| verbs.iter().any(|verb| is_one_of(*verb, acts));
        let implied = [
            (Act::Edit, matches!(sort, Sort::Edit | Sort::Create)),
            (Act::Rewrite, sort == Sort::Create),
            (Act::Create, sort == Sort::Create),
            (Act::Spawn, sort == Sort::Job),
            (Act::Send, has(&[Act::Email, Act::Text])),
            (Act::Contact, has(&[Act::Send, Act::Email, Act::Text, Act::Phone])),
            (Act::Trade, has(&[Act::Buy, Act::Sell])),
        ];
        verbs.extend(implied.iter().filter(|(_, holds)| *holds).map(|(act, _)| *act as u32));
        let stems = OnceCell::new();
        Self { sort, is_command: false, text, verbs, subject: text, is_forced: false, stems }
    }
}
