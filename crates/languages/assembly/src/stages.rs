//! The assembler as `check` and `show` see it.

use std::collections::BTreeSet;

use dragoman_base::{Diagnostic, Language, Line, Node, Row, Section, Sources, Span, Stage, Table, View};

use crate::formats::Format;
use crate::image::{Block, Image, Word, WordKind};
use crate::machine::{Action, Machine, printable};
use crate::memory_map;
use crate::syntax::{self, OperationKind, Statement};

const STAGES: &[Stage] = &[
    Stage { name: "tokens", summary: "The scanner cuts each line into mnemonics, labels, registers and numbers." },
    Stage { name: "ast", summary: "The parser sorts each line into its labels, its operation and its operands." },
    Stage { name: "symbols", summary: "The first pass counts words, and so finds the address of each label." },
    Stage { name: "listing", summary: "The second pass packs each operation and its operands into bit fields." },
    Stage { name: "asm", summary: "The disassembler turns machine code back into source text." },
    Stage { name: "memory", summary: "The loader puts each part of the program in its place in memory." },
];

impl Language for &'static Machine {
    fn check(&self, sources: &mut Sources) -> Vec<Diagnostic> {
        Image::load(self, sources).1
    }

    fn stages(&self) -> &'static [Stage] {
        STAGES
    }

    fn show(&self, stage: &str, sources: &mut Sources) -> (View, Vec<Diagnostic>) {
        let (image, diagnostics) = Image::load(self, sources);
        let view = match stage {
            "tokens" => tokens(self, sources),
            "ast" => tree(self, sources),
            "symbols" => symbols(&image, sources),
            "listing" => listing(&image, sources),
            "asm" => disassembly(&image),
            _ => memory(&image, sources),
        };
        (view, diagnostics)
    }
}

fn source_files(sources: &Sources) -> impl Iterator<Item = &dragoman_base::SourceFile> {
    sources.files().iter().filter(|file| Format::of_path(&file.name).is_none())
}

fn table(title: &'static str, columns: &[&'static str], rows: impl Iterator<Item = Row>) -> Section {
    Section::Table(Table { title, columns: columns.to_vec(), rows: rows.collect() })
}

fn line_number(span: Span, sources: &Sources) -> String {
    sources.file(span).map(|file| file.line(span.start).to_string()).unwrap_or_default()
}

fn tokens(machine: &'static Machine, sources: &Sources) -> View {
    let rows = source_files(sources).flat_map(|file| syntax::lines(machine, file).flatten()).map(|token| Row {
        span: token.span,
        cells: vec![line_number(token.span, sources), token.kind.name().into(), token.text.into()],
    });
    table("Tokens", &["line", "kind", "text"], rows).into()
}

fn tree(machine: &'static Machine, sources: &Sources) -> View {
    let programs = source_files(sources).map(|file| {
        let statements = syntax::parse(machine, file, &mut Vec::new()).unwrap_or_default().statements;
        Node::new("Program", &file.name, file.span(), statements.iter().flat_map(statement_nodes).collect())
    });
    Section::Tree(programs.collect()).into()
}

fn statement_nodes(statement: &Statement) -> Vec<Node> {
    let labels = statement.labels.iter().map(|label| Node::new("Label", label.text, label.span, Vec::new()));
    let operation = statement.operation.iter().map(|operation| {
        let kind = match operation.kind {
            _ if operation.is_broken => "Error",
            OperationKind::Instruction => "Instruction",
            OperationKind::Directive(_) => "Directive",
        };
        let operands = operation.operands.iter();
        let operands = operands.map(|operand| Node::new(operand.kind.name(), operand.text, operand.span, Vec::new()));
        Node::new(kind, operation.name.text, operation.span, operands.collect())
    });
    labels.chain(operation).collect()
}

fn symbols(image: &Image, sources: &Sources) -> View {
    let rows = image.symbols.iter().map(|symbol| {
        let kind = image.word_at(symbol.address).map_or("", |word| if word.is_data() { "data" } else { "code" });
        let uses: Vec<String> = symbol.uses.iter().map(|&span| line_number(span, sources)).collect();
        let (address, line) = (image.machine.address_text(symbol.address), line_number(symbol.span, sources));
        Row { span: symbol.span, cells: vec![symbol.name.clone(), address, kind.into(), line, uses.join(" ")] }
    });
    table("Symbols", &["label", "address", "kind", "line", "used on"], rows).into()
}

/// The first word of each instruction, and every word of data.
fn items<'a>(machine: &Machine, block: &'a Block) -> impl Iterator<Item = (u16, &'a Word)> + use<'a> {
    block.cells().step_by(machine.instruction_words.into())
}

pub(crate) fn listing(image: &Image, sources: &Sources) -> View {
    let machine = image.machine;
    let rows = image.blocks.iter().flat_map(|block| {
        items(machine, block).map(move |(address, word)| {
            let instruction = block.instruction_at(machine, address).filter(|_| !word.is_data());
            let (code, fields) = match instruction.filter(|instruction| instruction.is_well_formed()) {
                Some(instruction) => (machine.split(instruction.bits).collect(), instruction.fields(machine)),
                None => (vec![word.value], format!("{:016b}", word.value)),
            };
            let code: Vec<String> = code.into_iter().map(|word| machine.word_text(word)).collect();
            let label = image.symbols.at(address).map(|symbol| symbol.name.clone()).unwrap_or_default();
            let (line, text) = (line_number(word.span, sources), image.disassemble(instruction, word.value));
            Row {
                span: word.span,
                cells: vec![machine.address_text(address), code.join(" "), fields, line, label, text],
            }
        })
    });
    let columns = ["address", "code", "fields", "line", "label", "instruction"];
    let mut view = View::from(table("Listing", &columns, rows));
    if machine.is_accumulator() {
        view.sections.extend(memory(image, sources).sections);
    }
    view
}

/// Source text that assembles to the same words. An address that has no label gets one made from its number.
fn disassembly(image: &Image) -> View {
    let machine = image.machine;
    let code = |block: &Block, address, word: &Word| {
        block.instruction_at(machine, address).filter(|instruction| instruction.is_well_formed() && !word.is_data())
    };
    let target = |block, address, word| {
        let instruction = code(block, address, word)?;
        instruction.form.operands.iter().any(|field| field.is_address()).then(|| instruction.op().value)
    };
    let targets =
        image.blocks.iter().flat_map(|block| block.cells().filter_map(move |(at, word)| target(block, at, word)));
    let targets: BTreeSet<u16> = targets.filter(|&target| image.word_at(target).is_some()).collect();
    let label = |address: u16| match image.symbols.at(address) {
        Some(symbol) => Some(symbol.name.clone()),
        None => targets.contains(&address).then(|| format!("L{address:04X}")),
    };
    let mut lines = Vec::new();
    for block in &image.blocks {
        let directive = |text: String| {
            (!machine.is_accumulator()).then(|| Line { span: block.span, text: format!("{:8}{text}", "") })
        };
        lines.extend(directive(format!(".ORIG x{:04X}", block.origin)));
        for (address, word) in items(machine, block) {
            // An instruction that names a word outside the program is most likely data, and could have no label.
            let is_labelled = target(block, address, word).is_none_or(|target| targets.contains(&target));
            let text = match code(block, address, word).filter(|_| is_labelled) {
                Some(instruction) => instruction.text(machine, |at| label(at).unwrap_or(machine.address_text(at))),
                None => image.disassemble(None, word.value),
            };
            let character = printable(word.value).map(|character| format!(" '{character}'")).unwrap_or_default();
            let (label, address) = (label(address).unwrap_or_default(), machine.address_text(address));
            lines.push(Line { span: word.span, text: format!("{label:7} {text:23} ; {address}{character}") });
        }
        lines.extend(directive(".END".into()));
    }
    Section::Code { function: String::new(), lines }.into()
}

fn memory(image: &Image, sources: &Sources) -> View {
    let lines = memory_map::draw(image, sources, memory_map::FULL_WIDTH, |address| {
        image.word_at(address).map_or(0, |word| word.value)
    });
    Section::Code { function: String::new(), lines }.into()
}

/// The cells that the accumulator machine's program names.
pub(crate) fn cells_named(image: &Image) -> BTreeSet<u16> {
    let ops = image.blocks.iter().flat_map(|block| {
        let code = items(image.machine, block).filter(|(_, word)| word.kind == WordKind::Instruction);
        code.filter_map(|(address, _)| Some(block.instruction_at(image.machine, address)?.op()))
    });
    ops.filter(|op| matches!(op.action, Action::Load | Action::Store)).map(|op| op.value).collect()
}
