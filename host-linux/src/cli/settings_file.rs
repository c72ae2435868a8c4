//! `--config FILE`: a TOML file that stands in for flags.
//!
//! Its keys are those of a command's flags that have an environment variable. They become
//! arguments, so that a setting is read by the same code wherever it comes from.

use std::error::Error;
use std::ffi::OsString;
use std::fs::File;
use std::io::{Read, read_to_string};
use std::path::{Path, PathBuf};

use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Command, ValueHint};
use toml::de::{DeTable, DeValue};

use super::output::Failure;

const MAX_FILE_BYTES: usize = 1 << 20;
/// What the optional key `version` may say.
const VERSION: &str = "1";

/// The program's arguments, and after them those for the settings that only the file gives.
pub(super) fn arguments(mut program: Command) -> Result<Vec<OsString>, Failure> {
    let mut arguments: Vec<_> = std::env::args_os().collect();
    program.build();
    let matches = program.clone().get_matches_from(&arguments);
    if let Some((name, given)) = matches.subcommand()
        && let Ok(Some(path)) = given.try_get_one::<PathBuf>("config")
        && let Some(command) = program.find_subcommand(name)
    {
        let failed = |cause| Failure::Input(format!("{}{cause}", path.display()));
        let text = read(path).map_err(|cause| failed(format!(": {cause}")))?;
        let file = SettingsFile { command, given, folder: path.parent().unwrap_or(path) };
        arguments.extend(file.arguments(&text).map_err(|(offset, cause)| {
            let line = text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1;
            failed(format!(", line {line}: {cause}"))
        })?);
    }
    Ok(arguments)
}

fn read(path: &Path) -> Result<String, String> {
    match File::open(path).and_then(|file| read_to_string(file.take(MAX_FILE_BYTES as u64 + 1))) {
        Ok(text) if text.len() > MAX_FILE_BYTES => Err("a settings file has at most 1 MiB".into()),
        Ok(text) => Ok(text),
        Err(error) if error.kind() == std::io::ErrorKind::InvalidData => {
            Err("it is not UTF-8, as TOML must be; save it as UTF-8".into())
        }
        Err(error) => Err(format!("cannot read it: {error}")),
    }
}

struct SettingsFile<'a> {
    command: &'a Command,
    given: &'a ArgMatches,
    /// Paths in the file are relative to this.
    folder: &'a Path,
}

impl SettingsFile<'_> {
    /// An error has its offset in `text`. It never quotes a line, which may hold a secret.
    fn arguments(&self, text: &str) -> Result<Vec<OsString>, (usize, String)> {
        let table = DeTable::parse(text)
            .map_err(|it| (it.span().map_or(0, |span| span.start), it.message().to_owned()))?;
        let (mut arguments, mut seen) = (Vec::new(), Vec::new());
        for (key, value) in table.get_ref() {
            let (name, at) = (key.get_ref().replace('_', "-"), |cause| (key.span().start, cause));
            if seen.contains(&name) {
                return Err(at(format!("`{name}` is set twice")));
            }
            arguments.extend(self.setting(&name, value.get_ref()).map_err(at)?);
            seen.push(name);
        }
        Ok(arguments)
    }

    fn setting(&self, name: &str, value: &DeValue<'_>) -> Result<Vec<OsString>, String> {
        if value.is_table() {
            return Err(format!("settings are in no section; remove [{name}]"));
        }
        if name == "version" {
            let is_known = text_of(value).is_some_and(|version| version == VERSION);
            let unknown = || format!("this program reads settings of `version` {VERSION} only");
            return is_known.then(Vec::new).ok_or_else(unknown);
        }
        let is_it = |flag: &&Arg| flag.get_long() == Some(name) && flag.get_env().is_some();
        let flag = self.command.get_arguments().find(is_it).filter(|_| name != "config");
        let flag = flag.ok_or_else(|| {
            let command = self.command.get_name();
            format!("`{name}` is not a setting; `minirace {command} --help` lists them")
        })?;
        let values = match (value, flag.get_action()) {
            (DeValue::Array(values), ArgAction::Append) => {
                values.iter().map(|value| value.get_ref()).collect()
            }
            _ => vec![value],
        };
        let arguments = values.into_iter().map(|value| self.argument(flag, name, value));
        let arguments = arguments.collect::<Result<_, _>>()?;
        Ok(match self.given.value_source(flag.get_id().as_str()) {
            Some(ValueSource::CommandLine | ValueSource::EnvVariable) => Vec::new(),
            _ => arguments,
        })
    }

    fn argument(&self, flag: &Arg, name: &str, value: &DeValue<'_>) -> Result<OsString, String> {
        let text = text_of(value).ok_or_else(|| {
            format!("`{name}` takes a number or a string, and this is a TOML {}", value.type_str())
        })?;
        let mut argument = OsString::from(format!("--{name}="));
        match flag.get_value_hint() {
            ValueHint::AnyPath => argument.push(self.folder.join(&text)),
            _ => argument.push(&text),
        }
        let alone = Command::new("settings").no_binary_name(true).arg(flag.clone());
        match alone.try_get_matches_from([&argument]) {
            Ok(_) => Ok(argument),
            Err(error) => {
                let cause = error.source().map(|cause| format!(": {cause}")).unwrap_or_default();
                Err(format!("`{name}` cannot be {text:?}{cause}"))
            }
        }
    }
}

fn text_of(value: &DeValue<'_>) -> Option<String> {
    match value {
        DeValue::String(text) => Some(text.to_string()),
        DeValue::Integer(number) => {
            i128::from_str_radix(number.as_str(), number.radix()).ok().map(|it| it.to_string())
        }
        DeValue::Float(number) => Some(number.as_str().to_owned()),
        _ => None,
    }
}
