//! One vocabulary for the acts that people speak of and that calls perform.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::words::{Topic, stem, stems};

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
    (Act::Email, "email mail sendmail gmail outlook correo 邮件"),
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

/// The acts that a topic names, as one bit each.
pub fn acts_in(topic: &Topic) -> u32 {
    topic.stems().map(fold).filter(|stem| is_act(*stem)).fold(0, |bits, act| bits | 1 << act)
}
