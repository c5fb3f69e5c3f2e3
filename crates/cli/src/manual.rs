//! `lanewright completions` and `lanewright man`, both made from the definition of the command line.

use std::io::{self, Write};

use clap::CommandFactory;
use clap_complete::Shell;
use clap_mangen::Man;

use crate::command_line::Command;
use crate::failure::Result;
use crate::output;

const LAST_SECTIONS: &str = r#".SH "EXIT STATUS"
0 on success, 1 if the input or the kernel is at fault, 2 if the command line or an environment variable is wrong,
and 70 for a bug in Lanewright.
.SH "SEE ALSO"
docs/cli.md in the source describes the values of arguments, and the LANEWRIGHT_ environment variables.
"#;

pub fn completions(shell: Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "lanewright", &mut script);
    output::print(script)
}

pub fn man() -> Result<()> {
    output::print(page().expect("writing to memory cannot fail"))
}

/// One page with a section for each subcommand, so that one file is enough to install.
fn page() -> io::Result<String> {
    let mut command = Command::command().disable_help_subcommand(true);
    command.build();
    let (whole, mut page) = (Man::new(command.clone()), Vec::new());
    whole.render_title(&mut page)?;
    whole.render_name_section(&mut page)?;
    whole.render_synopsis_section(&mut page)?;
    let mut page = String::from_utf8_lossy(&page).into_owned();
    for subcommand in command.get_subcommands() {
        let (part, mut text) = (Man::new(subcommand.clone()), Vec::new());
        part.render_description_section(&mut text)?;
        writeln!(text, ".PP\n{}", subcommand.clone().render_usage().to_string().replace('-', r"\-"))?;
        part.render_options_section(&mut text)?;
        if subcommand.get_after_help().is_some() {
            part.render_extra_section(&mut text)?;
        }
        page += &format!(".SH \"LANEWRIGHT {}\"\n", subcommand.get_name().to_uppercase());
        page += &String::from_utf8_lossy(&text).replace(".SH DESCRIPTION\n", "").replace(".SH ", ".SS ");
    }
    Ok(page + LAST_SECTIONS)
}
