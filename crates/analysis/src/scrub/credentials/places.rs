//! Values that are secret by their place in a command, a header, a call or an address.

use super::value::{Among, secret_at};
use super::{Rule, Span, Start, ahead, behind, looks, starts_word};

/// What leads from a keyword up to a secret.
pub struct Place {
    keywords: &'static str,
    /// Whether other arguments of a command may stand between the keyword and `lead`.
    is_flag: bool,
    /// It starts where the keyword ends.
    lead: Start,
    holds: fn(&str) -> bool,
}

const fn flag(programs: &'static str, lead: &'static str) -> Place {
    Place { keywords: programs, is_flag: true, lead: Start::new(lead), holds: is_argument }
}

const fn after(keywords: &'static str, lead: &'static str, holds: fn(&str) -> bool) -> Place {
    Place { keywords, is_flag: false, lead: Start::new(lead), holds }
}

static PLACES: [Place; 43] = [
    flag("mysql,mariadb,7z a,7z e,7z x,unrar", "-p"),
    flag("mongo,cqlsh,cypher-shell,sshpass,useradd,usermod,twine upload", r"-p \x20?"),
    flag(
        "docker login,podman login,buildah login,skopeo login,registry login,oc login,az login,cf login",
        r"-p [\x20=]",
    ),
    flag("redis-cli,valkey-cli", r"-a \x20"),
    flag("sqlcmd,bcp ,ipmitool,mosquitto_,zip ,unzip ", r"-P \x20?"),
    flag("ldap,add-generic-password,add-internet-password", r"-w \x20"),
    flag("unlock-keychain,create-keychain", r"-p \x20"),
    flag("SecureString", r"--value [\x20=]"),
    flag("plink,pscp,psftp,putty", r"-pw \x20"),
    flag("ssh-keygen", r"-[NP] \x20"),
    flag("doctl auth", r"-t \x20"),
    flag("lftp", r"-u \x20 [\w.@-]+ ,"),
    flag("openssl", r"-[kK] \x20"),
    flag("smbclient", r#"-U \x20? ["']? [\w.\\/-]+ %"#),
    flag(
        "curl,http ,https ",
        r#"(?: -[a-zA-Z]*[uU] | -a | --(?:proxy-)?user | --auth ) [\x20=]? ["']? [\w.@$-]* :"#,
    ),
    after(
        "htpasswd",
        r"\x20 -[a-zA-Z]*(?: nb | bn ) [a-zA-Z]* \x20 [[:graph:]]+ \x20",
        is_argument,
    ),
    after(
        "htpasswd",
        r"\x20 -[a-mo-zA-Z]*b[a-mo-zA-Z]* (?: \x20 [[:graph:]]+ ){2} \x20",
        is_argument,
    ),
    after(
        "rabbitmqctl",
        r"\x20 (?: add_user | change_password ) \x20 [[:graph:]]+ \x20",
        is_argument,
    ),
    after("sqlplus", r"(?: \x20 -\w+ )* \x20 \w+ /", is_argument),
    after("-pass", r"(?: in | out )? \x20 pass:", is_argument),
    after("ConvertTo-SecureString", r"\x20 (?: -String \x20 )?", is_argument),
    after("identified ", r"(?i: (?: with \x20 \w+ \x20 )? by ) \x20", looks::mixed),
    after("identified ", r"(?: WITH \x20 \w+ \x20 )? BY \x20", is_argument),
    after("login", r"[\x20=]", is_token),
    after("pw:,pw=,pw is ", r"\x20?", is_strong),
    after("/user:,net user ,wpa_passphrase ", r"[[:graph:]]+ \x20", is_strong),
    after(" /p:", "", looks::chosen),
    after("oracle:thin:", r"\w+ /", is_argument),
    // A user's name and a password, as a pair.
    after(
        "login,credentials,creds",
        r#"(?: \x20 (?: is | are ) :? | \x20? [:=] ) \x20? [`"']? [\w.@-]+ (?: : | \x20/\x20 )"#,
        looks::chosen,
    ),
    after("credentials,creds", r#"\x20 [`"']? [\w.@-]+ (?: : | \x20/\x20 )"#, looks::chosen),
    after("auth", r#"= ["']? [\w.@-]+ [:/]"#, looks::chosen),
    after(
        "getConnection,mysqli,mysql_connect,new PDO",
        r#"(?:_connect)? \( (?: (?: ["'] [[:print:]--["']]* ["'] | [$\w.]+ ) , \x20? ){2}"#,
        is_strong,
    ),
    after("--data-file=-,--password-stdin,--with-token", r"\x20 <<< \x20?", is_argument),
    after("?code=,&code=", "", is_token),
    after("login", r"\x20 [[:graph:]]+ \s+ password \x20", is_argument),
    after(
        "auth,HTTPBasicAuth,HTTPDigestAuth,BasicAuth,basic_auth,login,NetworkCredential,\
         jwt.sign,jwt.verify,jwt.encode,jwt.decode",
        r#"\x20? =? \x20? \( (?: ["'] [[:print:]--["']]* ["'] | \w+ ) , \x20?"#,
        is_strong,
    ),
    after(
        "authoriz",
        r#"(?i:ation) [\\"'\]]{0,3} \x20* [:=,] \x20* [\\"']{0,2}
           (?: (?i: basic | bearer | token | bot | api-?key | key | ssws | negotiate ) \x20+ )?"#,
        is_credential,
    ),
    after("bearer", r"\x20+ | %20", is_credential),
    after("basic", r"\x20", is_token),
    after("sig=,signature=", "", is_token),
    after("PIN is,PIN:,PIN=,PIN code is,PIN code:", r"\x20?", is_pin),
    after(
        "hooks.slack.com/,hooks.zapier.com/",
        r"(?: services | workflows | triggers | hooks/catch ) /",
        is_path,
    ),
    after("api/webhooks/,webhookb2/", "", is_token),
];

/// Words that name the value before them.
const AFTERTHOUGHTS: &str = " as password, as the password, is the password, is my password, \
    as the api key, is the api key, is my api key, as the token, is the token, is my token";

pub fn rules() -> impl Iterator<Item = (&'static str, Rule)> {
    let placed = PLACES.iter().flat_map(|place| {
        place.keywords.split(',').map(move |keyword| (keyword, Rule::Placed(place)))
    });
    let afterthoughts = AFTERTHOUGHTS.split(',').map(|words| (words, Rule::One(said_before)));
    placed.chain(afterthoughts).chain([
        ("://", Rule::One(in_url)),
        ("@tcp(", Rule::One(in_data_source)),
        ("echo ", Rule::One(piped)),
    ])
}

impl Place {
    pub fn secret(&self, text: &str, keyword: Span) -> Option<Span> {
        let is_word = text.as_bytes()[keyword.start].is_ascii_alphanumeric();
        if is_word && !starts_word(text, keyword.start) {
            return None;
        }
        let at = match self.is_flag {
            true => flags(text, keyword.start).find_map(|flag| self.lead.end(text, flag))?,
            false => self.lead.end(text, keyword.end)?,
        };
        let among = if self.is_flag { Among::Words } else { Among::Fields };
        secret_at(text, at, among, |value| {
            let text = value.text;
            let is_code = !self.is_flag && !value.is_quoted && looks::code(text);
            (self.holds)(text) && !looks::placeholder(text) && !is_code
        })
    }
}

/// Where each flag starts, in the command that starts at `from`.
fn flags(text: &str, from: usize) -> impl Iterator<Item = usize> {
    let line = ahead(text, from, Start::REACH).as_bytes();
    let is_over = |pair: &[u8]| match *pair {
        [b'\\', b'\n'] => false,
        [_, b'\n'] | [b' ', b'|' | b'&'] | [b';' | b'.' | b'`', b' '] => true,
        _ => false,
    };
    let pairs = line.windows(2).take_while(move |pair| !is_over(pair));
    pairs.enumerate().filter(|(_, pair)| *pair == b" -").map(move |(at, _)| from + at + 1)
}

/// The same flags also take ports, folders and the names of packages.
fn is_argument(value: &str) -> bool {
    static OTHER: Start =
        Start::new(r"- | [\d.]+ : \d+ | \d{1,5} $ | (?: rint | assword | ort ) \b");
    value.len() >= 3 && !OTHER.fits(value) && !looks::ordinary(value)
}

fn is_strong(value: &str) -> bool {
    value.len() >= 6 && (looks::mixed(value) || looks::random(value))
}

fn is_credential(value: &str) -> bool {
    let is_encoded = value.ends_with('=') || looks::words(value).count() * 4 > value.len();
    value.len() >= 8 && !value.contains([' ', '[']) && (is_strong(value) || is_encoded)
}

fn is_token(value: &str) -> bool {
    value.len() >= 16 && !value.contains(' ') && looks::random(value) && !looks::uuid(value)
}

fn is_pin(value: &str) -> bool {
    (4..=8).contains(&value.len()) && value.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_path(value: &str) -> bool {
    value.len() >= 12
}

/// The password in `scheme://user:password@host`, or a token that stands for both.
fn in_url(text: &str, slashes: Span) -> Option<Span> {
    static ADDRESS: Start = Start::new(r#"(?u:[^\s"'`])* @ [\w\[${<]"#);
    static PORT: Start = Start::new(r"(?: \d{1,5} | \$\{?\w+\}? ) [/?\#,]");
    let address = &text[slashes.end..ADDRESS.end(text, slashes.end)?];
    // A password may hold an `@`, and so may a path, as in `/@scope/package`.
    let ends = || address.match_indices('@').map(|(at, _)| at);
    let end = ends().rfind(|&at| !address[..at].ends_with('/')).or_else(|| ends().next())?;
    let Some((user, password)) = address[..end].split_once(':') else {
        let is_token = !address[..end].contains('/') && is_token(&address[..end]);
        return is_token.then_some(slashes.end..slashes.end + end);
    };
    let is_web = behind(text, slashes.start, 5).contains("http");
    let is_port = PORT.fits(password) && (is_web || !looks::random(password));
    let is_host = user.contains(['/', '?', '#', '[']) || user.starts_with("git@");
    if is_port || is_host {
        return None;
    }
    let start = match password {
        "" | "x-oauth-basic" if is_token(user) => 0,
        "" => return None,
        _ => user.len() + 1,
    };
    (!looks::placeholder(password)).then_some(slashes.end + start..slashes.end + end)
}

/// Go's drivers take `user:password@tcp(host)`.
fn in_data_source(text: &str, host: Span) -> Option<Span> {
    let source = behind(text, host.start, 128).rsplit([' ', '\n', '"', '\'', '`']).next()?;
    let (_, password) = source.rsplit("://").next()?.split_once(':')?;
    let is_given = !password.is_empty() && !looks::placeholder(password);
    is_given.then_some(host.start - password.len()..host.start)
}

/// What is piped into a command that reads a secret.
fn piped(text: &str, echo: Span) -> Option<Span> {
    static FLAGS: Start = Start::new(r"(?: -[ne]\x20 )?");
    static READER: Start = Start::new(
        r#"["']? \x20? \| [[:print:]--[|;&]]*
           (?: sudo\x20-\w*S | passwd | -password-stdin | -with-token | secret\x20(?:set|put|create) )"#,
    );
    let secret = secret_at(text, FLAGS.end(text, echo.end)?, Among::Words, |value| {
        READER.fits(value.rest) && !looks::placeholder(value.text)
    });
    secret.filter(|_| starts_word(text, echo.start))
}

fn said_before(text: &str, name: Span) -> Option<Span> {
    let word = behind(text, name.start, 128).rsplit(char::is_whitespace).next()?;
    secret_at(text, name.start - word.len(), Among::Words, |value| {
        is_strong(value.text) && !looks::placeholder(value.text) && !looks::code(value.text)
    })
}
