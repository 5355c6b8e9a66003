//! Runs a summariser's command, and leaves none of its processes behind.

use std::io::{self, Read, Write};
use std::process::{self, Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use seamwatch_model::limits::TEXT_BYTES;
use seamwatch_model::text::shortened;

use crate::cli::signals::stop_requested;

const POLL: Duration = Duration::from_millis(10);
/// How much of the end of its standard error is kept, and how much of the last line is shown.
const COMPLAINT_BYTES: usize = 4 << 10;
const COMPLAINT_CHARS: usize = 200;
const INTERRUPTED: i32 = 130;

/// The ids of the commands that run. Each leads a process group, which Ctrl-C does not reach.
static RUNNING: Mutex<Vec<u32>> = Mutex::new(Vec::new());

pub fn end_commands_on_interrupt() -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let stop = runtime.block_on(async { stop_requested() })?;
    thread::spawn(move || {
        runtime.block_on(stop);
        // The lock is kept, so that no other command starts.
        let running = running();
        running.iter().copied().for_each(kill_group);
        process::exit(INTERRUPTED);
    });
    Ok(())
}

/// What the command prints when it is given `history` on its standard input.
pub fn run(line: &str, history: &str, timeout: Duration) -> Result<String, String> {
    let deadline = Instant::now() + timeout;
    let too_slow = || format!("it did not finish in {}", humantime::format_duration(timeout));
    let mut group = Group::start(line).map_err(|cause| format!("it cannot be started: {cause}"))?;
    let (Some(mut stdin), Some(stdout), Some(stderr)) =
        (group.0.stdin.take(), group.0.stdout.take(), group.0.stderr.take())
    else {
        return Err("it has no pipes".to_owned());
    };

    // A command need not read all that it is given.
    let input = history.to_owned();
    thread::spawn(move || stdin.write_all(input.as_bytes()));
    let most = TEXT_BYTES + 2 * history.len();
    let output = apart(move || read_at_most(stdout, most + 1));
    let complaint = apart(move || last_line(stderr));

    let status = group.wait_until(deadline).map_err(|cause| cause.to_string())?;
    let status = status.ok_or_else(too_slow)?;
    // What it left running would hold the pipes open.
    drop(group);
    let patience = deadline.saturating_duration_since(Instant::now()).max(Duration::from_secs(1));
    let output = output.recv_timeout(patience).map_err(|_| too_slow())?;
    let output = output.map_err(|cause| format!("its output cannot be read: {cause}"))?;
    if output.len() > most {
        return Err(format!("it printed more than {} MiB", most >> 20));
    }
    if !status.success() {
        return Err(match complaint.recv_timeout(patience).ok().flatten() {
            Some(complaint) => format!("it ended with {status}: {complaint}"),
            None => format!("it ended with {status}"),
        });
    }
    // `head -c` and `tail -c` may cut a character in two.
    Ok(String::from_utf8_lossy(&output).into_owned())
}

/// A shell and all that it starts, which end when this is dropped.
struct Group(Child);

impl Group {
    fn start(line: &str) -> io::Result<Self> {
        let mut command = shell(line);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut running = running();
        let child = command.spawn()?;
        running.push(child.id());
        Ok(Self(child))
    }

    fn wait_until(&mut self, deadline: Instant) -> io::Result<Option<ExitStatus>> {
        loop {
            let status = self.0.try_wait()?;
            if status.is_some() || Instant::now() >= deadline {
                return Ok(status);
            }
            thread::sleep(POLL);
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        kill_group(self.0.id());
        running().retain(|id| *id != self.0.id());
        let _ = self.0.wait();
    }
}

fn running() -> MutexGuard<'static, Vec<u32>> {
    RUNNING.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(unix)]
fn shell(line: &str) -> Command {
    use std::os::unix::process::CommandExt;

    let mut command = Command::new("sh");
    command.args(["-c", line]).process_group(0);
    command
}

#[cfg(windows)]
fn shell(line: &str) -> Command {
    use std::os::windows::process::CommandExt;

    let mut command = Command::new("cmd");
    command.arg("/C").raw_arg(line);
    command
}

/// It fails if the group has ended already.
#[cfg(unix)]
fn kill_group(leader: u32) {
    use rustix::process::{Pid, Signal, kill_process_group};

    if let Some(leader) = Pid::from_raw(leader.cast_signed()) {
        let _ = kill_process_group(leader, Signal::KILL);
    }
}

#[cfg(windows)]
fn kill_group(leader: u32) {
    let _ = Command::new("taskkill").args(["/F", "/T", "/PID", &leader.to_string()]).output();
}

/// The thread is never joined, since a process that has left the group may keep its pipe open.
fn apart<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Receiver<T> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || sender.send(work()));
    receiver
}

fn read_at_most(pipe: impl Read, bytes: usize) -> io::Result<Vec<u8>> {
    let mut read = Vec::new();
    pipe.take(bytes as u64).read_to_end(&mut read)?;
    Ok(read)
}

fn last_line(mut pipe: impl Read) -> Option<String> {
    let mut end = Vec::new();
    while let Some(piece) =
        read_at_most(&mut pipe, COMPLAINT_BYTES).ok().filter(|it| !it.is_empty())
    {
        end.drain(..end.len().saturating_sub(COMPLAINT_BYTES));
        end.extend(piece);
    }
    let end = String::from_utf8_lossy(&end);
    let line = end.lines().map(str::trim).rfind(|line| !line.is_empty())?;
    Some(shortened(line, COMPLAINT_CHARS).into_owned())
}
