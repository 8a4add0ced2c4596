//! Questions for the user. Answers come from stdin, a terminal or not.

use std::io::{self, BufRead, IsTerminal, Read};

use anstream::println;
use anyhow::{Result, bail};
use registry::ToolGrants;
use rustix::termios::{LocalModes, OptionalActions, SpecialCodeIndex, tcgetattr, tcsetattr};

pub(super) fn show_grants(grants: &ToolGrants) {
    for grant in grants.describe() {
        println!("  - {grant}");
    }
}

/// Asks a question. Any answer but yes is an error, whose message ends with `nothing`.
pub(super) fn confirm(question: &str, nothing: &str) -> Result<()> {
    eprint!("{question} [y/N] ");
    let mut answer = String::new();
    if io::stdin().read_line(&mut answer)? == 0 {
        eprintln!();
        bail!("no answer came, so {nothing}. Pass --yes to agree without being asked");
    }
    if !["y", "yes"].contains(&&*answer.trim().to_lowercase()) {
        bail!("declined, so {nothing}");
    }
    Ok(())
}

/// Reads a line without echo.
pub(super) fn secret(prompt: &str) -> Result<String> {
    let mut stdin = io::stdin().lock();
    if !stdin.is_terminal() {
        eprintln!("{prompt}");
        let mut line = String::new();
        stdin.read_line(&mut line)?;
        return Ok(line.trim().to_owned());
    }
    let usual = tcgetattr(&stdin)?;
    let mut silent = usual.clone();
    // Ctrl-C arrives as a byte, so that the terminal is put back whatever happens.
    silent
        .local_modes
        .remove(LocalModes::ECHO | LocalModes::ICANON | LocalModes::ISIG);
    silent.special_codes[SpecialCodeIndex::VMIN] = 1;
    tcsetattr(&stdin, OptionalActions::Now, &silent)?;
    eprint!("{prompt}");
    let line = typed_line(&mut stdin);
    tcsetattr(&stdin, OptionalActions::Now, &usual)?;
    eprintln!();
    line
}

fn typed_line(terminal: &mut impl BufRead) -> Result<String> {
    const CTRL_C: u8 = 3;
    const CTRL_D: u8 = 4;
    const CTRL_U: u8 = 21;
    let mut line = Vec::new();
    for byte in terminal.bytes() {
        match byte? {
            b'\n' | b'\r' | CTRL_D => break,
            CTRL_C => bail!("interrupted, so nothing was installed"),
            CTRL_U => line.clear(),
            // Backspace takes a whole character, continuation bytes included.
            8 | 127 => while line.pop().is_some_and(|byte| byte & 0xC0 == 0x80) {},
            byte => line.push(byte),
        }
    }
    Ok(String::from_utf8(line)?.trim().to_owned())
}
