//! `build`: object code, and the files that describe it.

use dragoman_assembly::{Format, Image};
use dragoman_base::Sources;

use crate::commands::BuildArgs;
use crate::failure::{Failure, Outcome, SUCCESS};
use crate::output;
use crate::program::Program;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "LC-2 and LC-3 (the extension of OUT chooses .obj, .hex, .bin, .sym or .lst)")]
#[group(skip)]
pub struct BuildFlags {
    /// Also write the symbol table, as a .sym file beside OUT
    #[arg(long)]
    sym: bool,
    /// Also write the listing, as a .lst file beside OUT
    #[arg(long)]
    lst: bool,
}

pub(super) fn build(image: &Image, sources: &Sources, program: &Program, args: &BuildArgs) -> Outcome {
    let main = match (&args.output, &program.files[0]) {
        (Some(path), _) => path.clone(),
        (None, first) if first.as_os_str() == "-" => return Err(Failure::usage("a program from stdin needs `-o OUT`")),
        (None, first) => first.with_extension(Format::Object.extension()),
    };
    let extras = [(args.assembly.sym, Format::Symbols), (args.assembly.lst, Format::Listing)];
    let extras = extras
        .into_iter()
        .filter(|&(is_wanted, _)| is_wanted)
        .map(|(_, format)| main.with_extension(format.extension()));
    for path in std::iter::once(main.clone()).chain(extras) {
        let bytes = Format::of_path(&path).unwrap_or(Format::Object).write(image, sources).map_err(Failure::usage)?;
        output::write(&path, &program.files, &bytes)?;
    }
    Ok(SUCCESS)
}
