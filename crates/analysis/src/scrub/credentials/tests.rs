//! Secrets are put together as the tests run, so that no scanner finds one in this file.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::*;

pub fn random(length: usize) -> String {
    "q7Zk2Xw9Lm4Rt8Vb".chars().cycle().take(length).collect()
}

pub fn issued_keys() -> Vec<String> {
    let prefixes = "sk|- sk|-ant-api03- sk|-proj- sk|_live_ gh|p_ github|_pat_ gl|pat- AI|za
        xox|b-12- hf|_ npm|_ wh|sec_ sw|_ dckr|_pat_ ya|29. ATA|TT3 1234567:|AA abc8|Q~";
    let prefixes = prefixes.split_whitespace().map(|prefix| prefix.replace('|', ""));
    let aws = format!("AK{}{}", "IA", random(16).to_uppercase());
    let jwt = format!("ey{0}{1}.ey{0}{1}.{1}", "J", random(20));
    prefixes.map(|prefix| prefix + &random(36)).chain([aws, jwt]).collect()
}

fn pem(edge: &str) -> String {
    format!("-----{edge} RSA PRIVATE {}-----", "KEY")
}

/// Where `@@` stands for a value that was drawn at random.
const KEY_PLACES: &[&str] = &[
    "curl -H 'Authorization: Bearer @@' localhost",
    r#"{"authorization": "Basic @@"}"#,
    "Authorization: @@",
    "send it as bearer @@.",
    "export AWS_SECRET_ACCESS_KEY=@@ && deploy",
    r#"{\"client_secret\":\"@@\"}"#,
    "x-api-key: @@",
    "Ocp-Apim-Subscription-Key: @@",
    "GET /v1/me?access_token=@@&page=2",
    "https://files.example.com/a?sv=2024&sig=@@&sp=r",
    "login --api-token @@ --verbose",
    "ENV['MAILER_TOKEN'] = '@@'",
    "const SIGNING_KEY: &str = \"@@\";",
    "var apiKey string = `@@`",
    "token = SecretStr(\"@@\")",
    "os.getenv(\"MAPS_KEY\", \"@@\")",
    "const token = process.env.TOKEN || '@@';",
    "${WEATHER_KEY:-@@}",
    "SESSION_SECRET_OLD=@@",
    "| API key | @@ |",
    "- **Token**: **@@**",
    "My API key for the staging account is @@, thanks.",
    "Here is the token:\n\n```\n@@\n```",
    "private_key: >-\n  @@\nregion: eu",
    "variable \"admin_token\" {\n  default = \"@@\"\n}",
    "gh secret set DEPLOY_KEY --body \"@@\"",
    "npm config set //registry.example.com/:_authToken @@",
    r#"{"auths": {"registry.example.com": {"auth": "@@"}}}"#,
    "AccountName=files;AccountKey=@@;EndpointSuffix=example.net",
    "git clone https://@@@git.example.com/shop.git",
    "Set-Cookie: sid=@@; Path=/; Domain=shop2.example.com",
    "curl -b 'theme=dark; cart=@@; lang=en' localhost",
    "vault login @@",
    "Use `@@` as the API key.",
    "API key (staging): @@",
    "csrftoken=@@; sessionid=@@",
    "https://hooks.slack.com/services/@@",
    "Here is the token you asked for: @@",
    "The key I made this morning should be @@.",
    "Use this token to sign in: @@",
    "Try this key instead: @@",
    "Unseal Key 2: @@",
    "La clave API es @@.",
    "maps_key <- '@@'",
    "next=%7B%22api_key%22%3A%22@@%22%7D",
    "<key>ApiToken</key>\n  <string>@@</string>",
    r#"<meta-data android:name="geo.API_KEY" android:value="@@"/>"#,
    "https://jobs.example.com/api/run?code=@@&page=2",
    "gh auth login --with-token <<< @@",
    "kind: Secret\nmetadata:\n  name: db\ndata:\n  first: @@\n  second: @@\ntype: Opaque",
];

/// Where `@@` stands for one that a person chose.
const PASSWORD_PLACES: &[&str] = &[
    "PGPASSWORD=@@ psql",
    "SMTP_PASS=@@",
    "MAIL_PASSWORD_STAGING=@@\nMAIL_PORT=25",
    "password := `@@`",
    "  password: @@\n  port: 5432",
    "**Passphrase:** @@",
    "我的 password: @@ 请保密",
    "数据库密码是@@，请保密",
    "Das Passwort ist @@.",
    "The password for the reporting database is @@.",
    "Change the admin password to @@, then log in.",
    "The root password has been set to @@.",
    "The password I use on staging is @@.",
    "{&quot;password&quot;:&quot;@@&quot;}",
    "plink -pw @@ build",
    "connect(user='app', password='@@', port=5432)",
    "Host=db;Password=@@;Database=shop",
    "psql postgres://app:@@@db.internal/shop",
    "redis://:@@@cache:6379",
    "amqp://me@example.com:@@@broker",
    "app:@@@tcp(db:3306)/shop",
    "db.internal:5432:shop:app:@@",
    "curl -sS -u admin:@@ https://example.com",
    "mysqldump -h db \\\n  -u app -p@@ shop",
    "podman login -p '@@' -u ci registry.example.com",
    "sshpass -p @@ ssh -p 2222 build",
    "redis-cli -h cache -a @@ ping",
    "sqlcmd -S db -U sa -P @@",
    "htpasswd -bc users ann @@",
    "keytool -list -storepass @@",
    "echo '@@' | sudo -S reboot",
    "ALTER ROLE app PASSWORD '@@';",
    "CREATE USER 'app'@'%' IDENTIFIED BY '@@';",
    "machine example.com login ann password @@",
    "<db><dbPassword>@@</dbPassword></db>",
    r#"<add key="SmtpPassword" value="@@" />"#,
    r#"{"name": "DB_PASSWORD", "value": "@@"}"#,
];

#[track_caller]
fn assert_masked(place: &str, secret: &str) {
    assert_eq!(mask(&place.replace("@@", secret)), place.replace("@@", MASK), "{secret}");
}

#[test]
fn a_keyword_is_found_once_wherever_it_lies() {
    let words = ["key", "pass", "token", "密码", "github_pat_"];
    let keywords = Keywords::new(words.into_iter().zip(0..));
    for (word, meaning) in words.into_iter().zip(0..) {
        for (before, after) in itertools::iproduct!(0..70, 0..3) {
            let text = " ".repeat(before) + &word.to_uppercase() + &"x".repeat(after);
            let mut found = Vec::new();
            keywords.find_each(&text, |span, meaning| found.push((span, meaning)));
            assert_eq!(found, [(before..before + word.len(), meaning)]);
        }
    }
}

#[test]
fn an_issued_key_is_masked_whole() {
    for key in issued_keys() {
        for place in ["密钥是@@, \\n1", "Use @@.", "first\\n@@"] {
            assert_masked(place, &key);
        }
    }
}

#[test]
fn a_random_value_is_masked_in_any_place() {
    let mut draws = Xoshiro256PlusPlus::seed_from_u64(1);
    let alphabet = b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_";
    for place in KEY_PLACES.iter().chain(PASSWORD_PLACES) {
        for letters in [16, 36, 62, 64] {
            let drawn = (0..31).map(|_| char::from(alphabet[draws.random_range(0..letters)]));
            assert_masked(place, &String::from_iter(drawn.chain(['0'])));
        }
    }
}

#[test]
fn a_password_may_be_a_word_or_hold_punctuation() {
    for place in PASSWORD_PLACES {
        for password in ["swordfish", "hunter2", "p@ss:w0rd", "T4&x(9/#*q", "$3cr3t!x", "grün%77"]
        {
            assert_masked(place, password);
        }
    }
    assert_masked("password: '@@'", "correct horse battery");
    assert_masked("Seed phrase: @@\n", "ripple oyster canal tunnel velvet orbit");
    assert_masked("requests.get(url, auth=('ann', '@@'))", "hunter2");
    assert_masked("JWT_SECRET=@@", "keyboardcat");
    assert_masked("My PIN is @@.", "4821");
}

#[test]
fn a_strong_password_is_masked_where_a_word_would_not_be() {
    for place in [
        "The login is admin:@@ for now",
        "creds: ann / @@",
        "NEO4J_AUTH=neo4j/@@",
        "| ann | Password | @@ |",
        "Password:\n@@\nThanks",
        "my password's @@",
        "page.getByLabel('Password').fill('@@')",
        r#"DriverManager.getConnection(url, "app", "@@")"#,
        "bindpw @@",
    ] {
        assert_masked(place, "Autumn31!x");
        let harmless = place.replace("@@", "required");
        assert_eq!(mask(&harmless), harmless);
    }
}

#[test]
fn a_long_secret_is_masked_to_its_end() {
    for place in ["token=@@ next", "\"password\": \"@@\"", "Cookie: id=@@; a=1"] {
        assert_masked(place, &random(5_000));
    }
}

#[test]
fn a_private_key_is_masked_even_if_it_is_cut_short() {
    let (begin, end, line) = (pem("BEGIN"), pem("END"), random(64));
    let blocks = [
        format!("{begin}\n{line}\n{line}\nAb==\n{end}"),
        format!("{begin}\\n{line}\\nAb==\\n{end}"),
        format!("{begin}\r\nProc-Type: 4,ENCRYPTED\r\n\r\n{line}\r\n{end}"),
        format!("{begin}\n    12 | # {line}\n    13 | # {line}\n    14 | # {end}"),
        format!("{begin}\n{line}\n{line}"),
    ];
    for block in blocks {
        assert_masked("Use @@ to sign.", &block);
    }
}

#[test]
fn hashes_ids_and_talk_about_secrets_are_left_alone() {
    let (hash, id) =
        ("3f2a91c07be5d4418a6f0c2e9d7b3a51c8e4f602", "0b1e6c1a-52d7-4c3e-9f10-7a2b8c9d0e1f");
    let texts = [
        &format!("commit {hash}, session_id={id}, sha256:{hash}, toolu_{}", random(24)),
        &format!("Fixed the password reset in {hash}. Rotate the token ({hash})"),
        &format!("Refresh the token\n{hash} Drop the key\n{hash}"),
        &format!("cache_key={hash} Idempotency-Key: {id} nextPageToken={hash} \"key\": \"{id}\""),
        &format!("KMS_KEY_ID={id} password_hash={hash} public key: {hash} s3_key={hash}"),
        &format!("API_KEY=\nBUILD={hash}\nPWD=/home/ann/shop"),
        &format!("Swap the token: 0x{hash}"),
        r#"auth := &transporthttp.BasicAuth{User: name}, "apiKey": "OLLAMA_API_KEY""#,
        r#"AccessToken = "urn:ietf:params:oauth:token-type:access_token""#,
        "| password | varchar(255) |\nlogin: http://localhost:3000/v2",
        "Bearer authentication is on. Send Authorization: Bearer $TOKEN",
        "let token = base64_decode(raw); if token == expected_v2 { max_tokens: 100000 }",
        "fn login(password: String), then password = os.environ['DB_PASSWORD']",
        "connect(password=user.password, api_key=settings.key2, secret=load_secret())",
        "api_key=<your key>, password=${DB_PASSWORD}, token: refreshTokenFromStore",
        "The password is required. The password is wrong, so use the --password flag.",
        "PASSWORD_MIN_LENGTH=12345 --- PASS: TestOAuth2Refresh (0.01s)",
        r#"input("Password: ") or "none", {"password": "Enter your password"}"#,
        "postgres://app:${PASSWORD}@db and ssh://git@example.com:22/repo@v2",
        "http://localhost:3000/@alice and http://localhost:3000/a?to=ann@example.com",
        "docker run --name mysql -p 3306:3306 mysql && mysql -u root -p shop",
        "cargo test login -p auth-server; mkdir -p login/forms",
        "class=\"sk-fading-circle-spinner-large\" re_compile_all_the_patterns_once_more",
        &format!("A key starts with {} and ends with {}.", pem("BEGIN"), pem("END")),
    ];
    for text in texts {
        assert_eq!(mask(text), text);
    }
}

#[test]
fn a_pattern_loses_only_what_it_spells_out() {
    assert_eq!(mask_in_pattern("mysql .* -phunter2"), r"mysql .* -p\[REDACTED\]");
    for pattern in [r"PASSWORD=\S{8,}", "PASSWORD=prod.*", "(--password admin|root)"] {
        assert_eq!(mask_in_pattern(pattern), pattern);
    }
}

/// Secrets, their surroundings and stray characters, run together.
fn jumble() -> impl Strategy<Value = String> {
    let places = KEY_PLACES.iter().chain(PASSWORD_PLACES);
    let around = places.flat_map(|place| place.split("@@")).map(str::to_owned);
    let pieces = around.chain(issued_keys()).chain([pem("BEGIN"), pem("END"), random(24)]);
    let piece =
        prop_oneof![3 => prop::sample::select(Vec::from_iter(pieces)), 1 => "[ -~é密\n]{0,3}"];
    prop::collection::vec(piece, 0..12).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn masking_twice_is_masking_once(text in jumble()) {
        let once = mask(&text);
        prop_assert_eq!(mask(&once), once.as_ref());
    }
}
