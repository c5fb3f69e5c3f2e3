//! Runs cases in a child process, so that a crash or a hang is a fault like any other.
//!
//! A request is a question, the variant's number and the case, on lines of their own. A reply is a fault, or nothing.
//! Each ends with a zero byte.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{self, Child, ChildStdin, ChildStdout, Command, Stdio};
use std::{env, panic};

use anyhow::{Context, Result, bail};

use crate::case::Case;
use crate::fault::Fault;
use crate::subject::Subject;
use crate::variant::Variant;

/// A request that takes longer than this is taken to hang.
const PATIENCE_SECONDS: u32 = 30;

/// Starts its process when one is needed.
#[derive(Default)]
pub struct Worker {
    process: Option<(Child, ChildStdin, BufReader<ChildStdout>)>,
}

impl Worker {
    pub fn check(&mut self, case: &Case, variant: Variant) -> Result<Option<Fault>> {
        self.ask("check", case, variant)
    }

    /// See [`Subject::blame`].
    pub fn blame(&mut self, case: &Case, variant: Variant) -> Result<Option<Fault>> {
        self.ask("blame", case, variant)
    }

    fn ask(&mut self, question: &str, case: &Case, variant: Variant) -> Result<Option<Fault>> {
        let (mut child, mut requests, mut replies) = self.process.take().map_or_else(start, Ok)?;
        let number = variant.number().context("an unknown variant")?;
        send(&mut requests, &format!("{question}\n{number}\n{case}"))?;
        let Some(reply) = receive(&mut replies)? else {
            return Ok(Some(Fault::new(format!("the process ended with {}", child.wait()?), "SIGPROF means a hang")));
        };
        let fault = reply.split_once('\n').map(|(kind, detail)| Fault::new(kind, detail));
        if fault.as_ref().is_some_and(|fault| fault.kind.starts_with(PANIC)) {
            child.wait()?;
        } else {
            self.process = Some((child, requests, replies));
        }
        Ok(fault)
    }
}

const PANIC: &str = "a panic";

fn start() -> Result<(Child, ChildStdin, BufReader<ChildStdout>)> {
    let mut command = Command::new(env::current_exe()?);
    let mut child = command.arg("--worker").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (requests, replies) = child.stdin.take().zip(child.stdout.take()).context("the worker has no pipes")?;
    Ok((child, requests, BufReader::new(replies)))
}

/// The child's side. It ends when the parent closes the pipe.
pub fn serve() -> Result<()> {
    panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(ToString::to_string).unwrap_or_default();
        let fault = Fault::new(format!("{PANIC} at {place}"), panic.payload_as_str().unwrap_or_default());
        process::exit(send(&mut io::stdout(), &fault.to_string()).is_err().into());
    }));
    let mut latest: Option<Subject> = None;
    while let Some(request) = receive(&mut io::stdin().lock())? {
        let [question, number, case] = request.splitn(3, '\n').collect::<Vec<_>>()[..] else { bail!("a bad request") };
        let variant = Variant::numbered(number.parse()?).context("an unknown variant")?;
        let case: Case = case.parse()?;
        end_process_after(PATIENCE_SECONDS);
        let subject = latest.take().filter(|subject| subject.case == case).map_or_else(|| Subject::new(case), Ok);
        let answer = if question == "blame" { Subject::blame } else { Subject::check };
        let outcome = subject.and_then(|subject| answer(latest.insert(subject), variant));
        end_process_after(0);
        send(&mut io::stdout(), &outcome.err().map(|fault| fault.to_string()).unwrap_or_default())?;
    }
    Ok(())
}

/// Counts processor time, so that a busy machine raises no false alarm. Zero cancels it.
#[cfg(unix)]
#[allow(unsafe_code)]
fn end_process_after(seconds: u32) {
    let time = |seconds: u32| libc::timeval { tv_sec: seconds.into(), tv_usec: 0 };
    let timer = libc::itimerval { it_interval: time(0), it_value: time(seconds) };
    // SAFETY: the call only reads `timer`, and its signal has the default action.
    unsafe { libc::setitimer(libc::ITIMER_PROF, &timer, std::ptr::null_mut()) };
}

#[cfg(not(unix))]
fn end_process_after(_: u32) {}

fn send(pipe: &mut impl Write, message: &str) -> io::Result<()> {
    pipe.write_all(format!("{}\0", message.replace('\0', " ")).as_bytes())?;
    pipe.flush()
}

fn receive(pipe: &mut impl BufRead) -> Result<Option<String>> {
    let mut message = Vec::new();
    pipe.read_until(0, &mut message)?;
    Ok(if message.pop() == Some(0) { Some(String::from_utf8(message)?) } else { None })
}
