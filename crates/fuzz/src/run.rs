//! Runs cases until one panics or hangs, and says how to run that one again.

use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use crate::mutator::Mutator;

/// A case takes milliseconds. This is counted in single seconds, so a suspended machine uses up one.
const PATIENCE_SECONDS: u32 = 30;

#[derive(Debug, PartialEq)]
struct Failure {
    how: &'static str,
    seed: u64,
    input: Vec<u8>,
}

type Make = fn(&mut Mutator) -> Vec<u8>;
type Check = fn(&[u8]);

/// Gives `check` what `make` makes of each seed: `cases` of them, unless a time is set.
pub fn fuzz(cases: u64, make: Make, check: Check) {
    let number = |name| env::var(name).ok().map(|text| text.parse::<u64>().expect(name));
    let first = number("SEAMWATCH_FUZZ_SEED").unwrap_or(0);
    let deadline =
        number("SEAMWATCH_FUZZ_SECONDS").map(|it| Instant::now() + Duration::from_secs(it));
    let goes_on =
        move |seed: &u64| deadline.map_or(seed - first < cases, |end| Instant::now() < end);
    match run((first..).take_while(goes_on), PATIENCE_SECONDS, make, check) {
        Ok(count) => println!("{count} cases from seed {first}"),
        Err(Failure { how, seed, input }) => {
            let path = save(seed, &input);
            panic!("SEAMWATCH_FUZZ_SEED={seed} {how}; its input is in {}", path.display());
        }
    }
}

/// Returns how many cases passed.
fn run(
    seeds: impl Iterator<Item = u64>,
    patience: u32,
    make: Make,
    check: Check,
) -> Result<u64, Failure> {
    let (inputs, queue) = mpsc::channel::<Vec<u8>>();
    let (passed, passes) = mpsc::channel();
    thread::spawn(move || {
        queue.iter().try_for_each(|input| {
            check(&input);
            passed.send(())
        })
    });
    let mut count = 0;
    for seed in seeds {
        let input = make(&mut Mutator::new(seed));
        inputs.send(input.clone()).unwrap();
        let mut waits = (0..patience).map(|_| passes.recv_timeout(Duration::from_secs(1)));
        match waits.find(|outcome| *outcome != Err(RecvTimeoutError::Timeout)) {
            Some(Ok(())) => count += 1,
            Some(Err(_)) => return Err(Failure { how: "panicked", seed, input }),
            None => return Err(Failure { how: "hung", seed, input }),
        }
    }
    Ok(count)
}

fn save(seed: u64, input: &[u8]) -> PathBuf {
    let test = thread::current().name().unwrap_or("test").replace("::", "-");
    let path = env::temp_dir().join(format!("seamwatch-fuzz-{test}-{seed}"));
    fs::write(&path, input).unwrap();
    path
}

#[test]
fn a_panic_or_a_hang_is_reported_with_its_seed_and_input() {
    let failure = |how| Err(Failure { how, seed: 5, input: b"x".into() });
    assert_eq!(run(5..8, 30, |_| b"x".into(), |_| {}), Ok(3));
    assert_eq!(run(5..8, 30, |_| b"x".into(), |_| panic!("on purpose")), failure("panicked"));
    assert_eq!(
        run(
            5..8,
            1,
            |_| b"x".into(),
            |_| loop {
                thread::park()
            }
        ),
        failure("hung")
    );
}
