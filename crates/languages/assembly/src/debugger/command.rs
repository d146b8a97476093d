//! The commands, which are the same on the full screen and in a script.

use dragoman_base::spelling::closest;

use super::{Debugger, Motion, Point};
use crate::place::Place;
use crate::syntax::unquote;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Reply {
    Text(String),
    /// Words of memory, and the address of the first.
    Memory(String, u16),
    /// [`Debugger::advance`] does the rest.
    Moving,
    Quit,
}

struct Command {
    /// The name, and then its synonyms.
    names: &'static [&'static str],
    argument: &'static str,
    summary: &'static str,
    run: fn(&mut Debugger, &str) -> Result<Reply, String>,
}

#[rustfmt::skip]
const COMMANDS: &[Command] = &[
    Command { names: &["step", "s", "into"],     argument: "[N]",         summary: "step into calls",            run: step },
    Command { names: &["next", "n", "over"],     argument: "[N]",         summary: "step over calls",            run: next },
    Command { names: &["finish", "f", "out"],    argument: "",            summary: "step out of this call",      run: finish },
    Command { names: &["continue", "c", "run"],  argument: "",            summary: "run to a point or the end",  run: resume },
    Command { names: &["back", "u", "undo"],     argument: "[N]",         summary: "step backwards",             run: back },
    Command { names: &["reverse", "rc"],         argument: "",            summary: "run back to a point",        run: reverse },
    Command { names: &["break", "b"],            argument: "[WHERE]",     summary: "stop at a line or label",    run: add_breakpoint },
    Command { names: &["watch", "w"],            argument: "PLACE",       summary: "stop when it changes",       run: add_watchpoint },
    Command { names: &["delete", "d"],           argument: "[N]",         summary: "remove one point, or all",   run: delete },
    Command { names: &["points", "breakpoints"], argument: "",            summary: "list the points",            run: points },
    Command { names: &["print", "p"],            argument: "PLACE",       summary: "show a register or word",    run: print },
    Command { names: &["set"],                   argument: "PLACE=VALUE", summary: "change it",                  run: set },
    Command { names: &["registers", "r", "regs"], argument: "",           summary: "show the registers",         run: registers },
    Command { names: &["memory", "x", "mem"],    argument: "PLACE [N]",   summary: "show words of memory",       run: memory },
    Command { names: &["stack", "bt"],           argument: "",            summary: "show the active calls",      run: stack },
    Command { names: &["list", "l"],             argument: "[WHERE]",     summary: "show the source",            run: list },
    Command { names: &["map"],                   argument: "",            summary: "draw the memory map",        run: map },
    Command { names: &["input", "i"],            argument: "TEXT",        summary: "type keys; \\n is Enter", run: input },
    Command { names: &["restart"],               argument: "",            summary: "start again",                run: restart },
    Command { names: &["help", "h", "?"],        argument: "",            summary: "show this",                  run: help },
    Command { names: &["quit", "q", "exit"],     argument: "",            summary: "leave",                      run: |_, _| Ok(Reply::Quit) },
];

impl Debugger<'_> {
    /// Carries out one line. A blank line does nothing, and neither does one that starts with `#` or `;`.
    pub fn command(&mut self, line: &str) -> Result<Reply, String> {
        let line = line.trim();
        if line.is_empty() || line.starts_with(['#', ';']) {
            return Ok(Reply::Text(String::new()));
        }
        let (name, argument) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let is_named = |command: &&Command| command.names.iter().any(|known| known.eq_ignore_ascii_case(name));
        let Some(command) = COMMANDS.iter().find(is_named) else {
            return Err(match closest(name, COMMANDS.iter().map(|command| command.names[0])) {
                Some(similar) => format!("there is no command `{name}`; did you mean `{similar}`?"),
                None => format!("there is no command `{name}`; `help` lists them"),
            });
        };
        let is_required = !command.argument.is_empty() && !command.argument.starts_with('[');
        if (argument.is_empty() && is_required) || (!argument.is_empty() && command.argument.is_empty()) {
            return Err(format!("write `{}`", usage(command)));
        }
        (command.run)(self, argument.trim_start())
    }

    fn start(&mut self, is_backwards: bool, remaining: Option<u64>, depth: usize) -> Result<Reply, String> {
        self.motion = Some(Motion { is_backwards, remaining, depth, taken: 0 });
        Ok(Reply::Moving)
    }

    fn add(&mut self, point: Point) -> Result<Reply, String> {
        let number = self.number_of(point).unwrap_or_else(|| {
            self.points.push(Some(point));
            self.points.len()
        });
        Ok(Reply::Text(self.describe_point(number, point)))
    }

    /// The word that `LINE`, `FILE:LINE`, a label or an address stands for. Nothing stands for the PC.
    fn location(&self, text: &str) -> Result<u16, String> {
        let (name, line) = text.rsplit_once(':').unwrap_or(("", text));
        let Ok(line) = line.parse::<u32>() else {
            return if text.is_empty() { Ok(self.simulator.processor().pc) } else { self.image.address(text) };
        };
        let file = match name {
            "" => self.sources.file(self.image.span_at(self.simulator.processor().pc)).or(self.sources.files().first()),
            name => self.sources.files().iter().find(|file| std::path::Path::new(&file.name).ends_with(name)),
        };
        let file = file.ok_or_else(|| format!("the program has no file `{name}`"))?;
        let mut later = (line.max(1)..=file.line(file.span().end)).map(|line| file.line_span(line).start);
        let address = later.find_map(|start| self.line_addresses.get(&start).copied());
        address.ok_or_else(|| format!("{} has no code at or after line {line}; an address looks like x3000", file.name))
    }
}

fn usage(command: &Command) -> String {
    format!("{} {}", command.names[0], command.argument).trim_end().to_owned()
}

fn how_many(text: &str, default: u64) -> Result<u64, String> {
    if text.is_empty() {
        return Ok(default);
    }
    text.parse().ok().filter(|&number| number > 0).ok_or_else(|| format!("`{text}` is not a positive number"))
}

fn step(debugger: &mut Debugger, count: &str) -> Result<Reply, String> {
    debugger.start(false, Some(how_many(count, 1)?), usize::MAX)
}

fn next(debugger: &mut Debugger, count: &str) -> Result<Reply, String> {
    debugger.start(false, Some(how_many(count, 1)?), debugger.calls.len())
}

fn finish(debugger: &mut Debugger, _: &str) -> Result<Reply, String> {
    let depth = debugger.calls.len().checked_sub(1).ok_or("no call is active, so there is none to finish")?;
    debugger.start(false, Some(1), depth)
}

fn resume(debugger: &mut Debugger, _: &str) -> Result<Reply, String> {
    debugger.start(false, None, usize::MAX)
}

fn back(debugger: &mut Debugger, count: &str) -> Result<Reply, String> {
    debugger.start(true, Some(how_many(count, 1)?), usize::MAX)
}

fn reverse(debugger: &mut Debugger, _: &str) -> Result<Reply, String> {
    debugger.start(true, None, usize::MAX)
}

fn add_breakpoint(debugger: &mut Debugger, location: &str) -> Result<Reply, String> {
    debugger.add(Point::Break(debugger.location(location)?))
}

fn add_watchpoint(debugger: &mut Debugger, place: &str) -> Result<Reply, String> {
    debugger.add(Point::Watch(debugger.image.place(place)?))
}

fn delete(debugger: &mut Debugger, number: &str) -> Result<Reply, String> {
    if number.is_empty() {
        debugger.points.clear();
        return Ok(Reply::Text("Deleted every point.\n".into()));
    }
    let point = debugger.points.get_mut(how_many(number, 1)? as usize - 1).and_then(Option::take);
    point
        .map(|_| Reply::Text(format!("Deleted point {number}.\n")))
        .ok_or_else(|| format!("there is no point {number}"))
}

fn points(debugger: &mut Debugger, _: &str) -> Result<Reply, String> {
    let text: String = debugger.points().map(|(number, point)| debugger.describe_point(number, point)).collect();
    Ok(Reply::Text(if text.is_empty() { "There are no points.\n".into() } else { text }))
}

fn print(debugger: &mut Debugger, place: &str) -> Result<Reply, String> {
    Ok(Reply::Text(debugger.describe_value(debugger.image.place(place)?)))
}

fn set(debugger: &mut Debugger, assignment: &str) -> Result<Reply, String> {
    let values = debugger.image.assignment(assignment)?;
    let first = values[0].0;
    debugger.assign_all(values);
    Ok(Reply::Text(debugger.describe_value(first)))
}

fn registers(debugger: &mut Debugger, _: &str) -> Result<Reply, String> {
    Ok(Reply::Text(debugger.simulator.describe_registers()))
}

/// A register stands for the address that it holds.
fn memory(debugger: &mut Debugger, argument: &str) -> Result<Reply, String> {
    let (place, count) = argument.split_once(char::is_whitespace).unwrap_or((argument, ""));
    let start = match debugger.image.place(place)? {
        Place::Memory(address) => address,
        place => debugger.simulator.get(place),
    };
    let addresses = (start..=u16::MAX).take(how_many(count.trim(), 8)?.try_into().unwrap_or(usize::MAX));
    Ok(Reply::Memory(addresses.map(|address| debugger.memory_row(address) + "\n").collect(), start))
}

fn stack(debugger: &mut Debugger, _: &str) -> Result<Reply, String> {
    Ok(Reply::Text(debugger.frames().enumerate().map(|(index, frame)| format!("#{index} {frame}\n")).collect()))
}

fn list(debugger: &mut Debugger, location: &str) -> Result<Reply, String> {
    let rows = debugger.code_around(debugger.location(location)?, 11);
    Ok(Reply::Text(rows.iter().map(|row| format!("{}{}", row.margin, row.text).trim_end().to_owned() + "\n").collect()))
}

fn map(debugger: &mut Debugger, _: &str) -> Result<Reply, String> {
    Ok(Reply::Text(debugger.memory_map(crate::memory_map::FULL_WIDTH).into_iter().map(|line| line + "\n").collect()))
}

fn input(debugger: &mut Debugger, text: &str) -> Result<Reply, String> {
    let keys = unquote(text)
        .or_else(|| unquote(&format!("\"{text}\"")))
        .ok_or("write a quote as \\\" and a backslash as \\\\")?;
    debugger.type_keys(&keys.bytes);
    Ok(Reply::Text(format!("Typed {}.\n", crate::count(keys.bytes.len(), "key"))))
}

fn restart(debugger: &mut Debugger, _: &str) -> Result<Reply, String> {
    debugger.restart();
    Ok(Reply::Text(debugger.position()))
}

fn help(_: &mut Debugger, _: &str) -> Result<Reply, String> {
    // Without a row for `help` itself, the list fits a terminal of 24 rows.
    let rows = COMMANDS.iter().filter(|command| command.names[0] != "help").map(|command| {
        let short = command.names.get(1).filter(|name| name.len() <= 2).unwrap_or(&"");
        format!("{short:2} {:16} {}\n", usage(command), command.summary)
    });
    Ok(Reply::Text(rows.collect()))
}
