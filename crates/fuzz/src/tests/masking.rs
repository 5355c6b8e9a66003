//! The masking of credentials.

use seamwatch_analysis::scrub::mask;

use crate::{Mutator, fuzz};

/// Made up, and in two parts so that no scanner takes it for a leak.
const KEY: [&str; 2] = ["ghp_", "u7Qx2LmN9vRt4KcW8zYb3HsD6fJp1AeG5oTi"];

const PLACES: [&str; 6] = [
    "export DB_PASSWORD='t0p(s&cret)9' AWS_SECRET_ACCESS_KEY=\"q8Zr4/Tn1+Xw7Lk2Vb\"",
    "api_token: |\n  q8Zr4Tn1Xw7Lk2Vb\n<password>x9Kq2mVb7L</password>",
    "https://example.com/a?sig=q8Zr4Tn1%2FXw7&access_token=Lk2Vb9x#f Server=db;Pwd=x9Kq2m;",
    "sshpass -p x9Kq2m ssh a; docker login --password x9Kq2m; redis-cli -a x9Kq2m",
    "{\\\"client_secret\\\": \\\"q8Zr4Tn1Xw7\\\"} set(\"password\", 'x9Kq2m') secret => `Tn1Xw7Lk`",
    "machine example.com login me password x9Kq2m\nSet-Cookie: sid=q8Zr4Tn1Xw7; Path=/",
];

fn text(mutator: &mut Mutator) -> Vec<u8> {
    let place = *mutator.pick(&PLACES);
    let parts =
        [mutator.prose(), mutator.command(), mutator.text(place), mutator.text(&KEY.concat())];
    mutator.shuffled(&parts).join(" ").into()
}

#[test]
fn fuzz_no_text_before_a_key_keeps_it_from_being_masked() {
    fuzz(500, text, |text| {
        let text = format!("{}\n{}\n", str::from_utf8(text).unwrap(), KEY.concat());
        let masked = mask(&text);
        assert!(!masked.trim_end().ends_with(KEY[1]), "{masked}");
    });
}
