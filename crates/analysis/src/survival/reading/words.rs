//! The few words and signs that the rules know.
//!
//! A negation, a limit or a revision only ever makes the rules unsure. So one too many costs a
//! question to a model, and the languages can share a list.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Notes leave it out.
    Filler,
    /// Ends one clause and opens the next.
    Break,
    /// Only ends one, since what comes before it may limit what follows: "On Fridays, close early".
    Comma,
    /// A word that ends one clause and opens the next.
    Conjunction,
    /// A clause may start after it.
    Opener,
    /// A mark that does the same.
    Quotation,
    /// "Do not" and "never" say the same.
    Not,
    /// Negates its sentence, or makes it hold only at some times.
    Limit,
    /// May take back another sentence too.
    Revision,
}

const SPACED: &[(Role, &str)] = &[
    (Role::Filler, "a an the is are do der die das le la les el los las il * _ `"),
    (Role::Break, ". ; : ! = | ( ) [ ] - – — 。 ।"),
    (Role::Comma, ", 、 ،"),
    (Role::Conjunction, "and because"),
    (Role::Opener, "as since so always also please"),
    (Role::Quotation, "\" ' “ ” ‘ „ « » 「 」"),
    (Role::Not, "not never"),
    (
        Role::Limit,
        "no none nor neither nobody nothing cannot without avoid stop forbidden prohibited banned \
         disallowed denied refused declined rejected bad myth was were had old former if unless \
         until when whether except but only maybe perhaps might could would proposed proposal \
         suggested considered option alternative assumed unconfirmed ? ؟ ~ != ❌ ✗ 🚫 \
         nicht nie niemals kein keine keinen ohne verboten war wenn falls außer aber nur \
         ne pas jamais aucun sans interdit si sauf mais nunca jamás sin prohibido salvo excepto pero \
         não sem exceto non mai senza niet geen nooit inte ikke ej ei nem nu değil asla tidak jangan \
         không не нет нельзя никогда без если кроме но δεν μην لا لم لن ليس לא אל नहीं मत",
    ),
    (
        Role::Revision,
        "now later previously formerly originally initially earlier longer anymore instead however \
         actually changed replaced superseded overridden reverted reversed revoked lifted waived \
         withdrawn retracted dropped removed cancelled canceled abandoned obsolete outdated \
         deprecated correction corrected updated wrong incorrect false ignore disregard → -> => \
         jetzt früher bisher vorher geändert aufgehoben veraltet überholt \
         maintenant désormais auparavant annulé obsolète ahora anteriormente anulado obsoleto agora \
         теперь раньше ранее отменено устарело",
    ),
];

/// These are looked for anywhere in a sentence.
const UNSPACED: &[(Role, &str)] = &[
    (
        Role::Limit,
        "不 没 沒 未 别 勿 非 无 無 禁 如果 但 除 ない なく ません ず 場合 않 못 없 아니 금지 ไม่ ห้าม",
    ),
    (
        Role::Revision,
        "不再 以前 之前 原来 现在 改 取消 撤 废 廃 旧 変更 現在 이전 변경 취소 폐기 ยกเลิก",
    ),
];

fn listed(lists: &'static [(Role, &str)]) -> impl Iterator<Item = (&'static str, Role)> {
    lists.iter().flat_map(|&(role, words)| words.split(' ').map(move |word| (word, role)))
}

pub fn role(piece: &str) -> Option<Role> {
    static ROLES: LazyLock<FxHashMap<&str, Role>> = LazyLock::new(|| listed(SPACED).collect());
    ROLES.get(piece).copied()
}

pub fn unspaced_cautions(sentence: &str) -> impl Iterator<Item = Role> {
    let lists = if sentence.contains(|char| char >= 'ก') { UNSPACED } else { &[] };
    listed(lists).flat_map(move |(word, role)| sentence.matches(word).map(move |_| role))
}

pub fn refers_back(first_word: &str) -> bool {
    matches!(first_word, "it" | "this" | "that")
}
