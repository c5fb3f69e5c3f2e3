//! The `lanewright` command.

mod arguments;
mod array;
mod command_line;
mod compile;
mod devices;
mod exec;
mod explain;
mod export;
mod failure;
mod faults;
mod manual;
mod number;
mod opt;
mod output;
mod report;
mod run;
mod source;

use std::process::ExitCode;

use lanewright_runtime::Settings;

use command_line::Command;
use failure::{Failure, Result};

fn main() -> ExitCode {
    let outcome = lanewright_compiler::contain_panic(|| "the command".into(), execute);
    outcome.map_err(Failure::from).flatten().unwrap_or_else(Failure::report)
}

fn execute() -> Result<ExitCode> {
    let command = command_line::parse();
    let settings = Settings::from_environment()?;
    match command {
        Command::Compile(command) => compile::compile(&command, settings),
        Command::Run(command) => run::run(&command, settings),
        Command::Opt(command) => opt::opt(&command, settings),
        Command::Explain(command) => explain::explain(&command, settings),
        Command::Exec(command) => return exec::exec(&command),
        Command::Devices => devices::list(settings),
        Command::Completions { shell } => manual::completions(shell),
        Command::Man => manual::man(),
    }?;
    Ok(ExitCode::SUCCESS)
}
