//! Putting the units side by side, and describing them to the runtime.

use cranelift_codegen::binemit::Reloc;
use dragoman_base::Sources;
use dragoman_ir::{Entries, Func, Module, Shape, Site};
use dragoman_runtime::image::{self, CallImage, MethodImage, ShapeImage, SiteImage};
use dragoman_runtime::{Image, Symbols};
use rustc_hash::FxHashMap;

use crate::layout::Layouts;
use crate::unit::{Callee, Link, Unit};
use crate::{Compiled, Routine};

/// A cache line. Where a small hot function lies within one changes its speed by a sixth.
pub const CODE_ALIGNMENT: usize = 64;

pub struct Linked {
    pub compiled: Compiled,
    starts: FxHashMap<Callee, u32>,
}

pub fn link(module: &Module, sources: &Sources, units: Vec<Unit>) -> Linked {
    let image = Image { manner: module.manner.into(), ..Image::default() };
    let mut linked = Linked { compiled: Compiled { image, routines: Vec::new() }, starts: FxHashMap::default() };
    let code = &mut linked.compiled.image.code;
    for unit in &units {
        code.resize(code.len().next_multiple_of(CODE_ALIGNMENT), 0);
        linked.starts.insert(unit.callee, code.len() as u32);
        code.extend(&unit.code);
    }
    let mut sites =
        Sites { module, sources, numbers: FxHashMap::default(), names: Symbols::default(), table: Vec::new() };
    for unit in units {
        let start = linked.starts[&unit.callee];
        let Compiled { image, routines } = &mut linked.compiled;
        unit.links.iter().for_each(|link| patch(&mut image.code, start, link, linked.starts[&link.target]));
        image.calls.extend(unit.calls.into_iter().map(|call| CallImage {
            return_address: start + call.return_offset,
            roots: call.roots,
            site: sites.number(call.site),
        }));
        let spans = unit.sites.into_iter().map(|(range, site)| (range, module[site].span)).collect();
        routines.push(Routine { name: unit.callee.name(module), code: start..start + unit.code.len() as u32, spans });
    }
    let (entry, default_entries) = (linked.start(module.entry), linked.entries(module.default_entries));
    let image = &mut linked.compiled.image;
    (image.entry, image.default_entries) = (entry, default_entries);
    (image.sites, image.names) = (sites.table, sites.names.names().to_vec());
    linked
}

fn patch(code: &mut [u8], start: u32, link: &Link, target: u32) {
    let place = (start + link.offset) as usize;
    let distance = (i64::from(target) + link.addend - place as i64) as u32;
    let word = code[place..].first_chunk_mut().expect("a relocation lies within its function");
    *word = match link.kind {
        Reloc::X86CallPCRel4 => distance,
        Reloc::Arm64Call => u32::from_le_bytes(*word) | (distance >> 2 & 0x03ff_ffff),
        kind => panic!("compiled code needs a relocation of the kind {kind}"),
    }
    .to_le_bytes();
}

impl Linked {
    fn start(&self, func: Func) -> u32 {
        self.starts[&Callee::Function(func)]
    }

    fn entries(&self, entries: Entries) -> image::Entries {
        entries.map(|entry| entry.map(|func| self.start(func)))
    }

    pub fn describe(&self, module: &Module, layouts: &Layouts, shape: Shape, symbols: &mut Symbols) -> ShapeImage {
        let data = &module[shape];
        let methods = data.methods.iter().map(|&(name, func)| MethodImage {
            symbol: symbols.intern(&module[name]).payload() as u32,
            arity: module[func].params().len() as u32 - 1,
            code: self.start(func),
        });
        ShapeImage {
            words: layouts.record(shape).words,
            raw_words: layouts.record(shape).raw_words,
            is_open: data.is_open,
            delegate: data.delegate.and_then(|field| layouts.word_in(field, shape)),
            arity: data.arity,
            entries: self.entries(data.entries),
            methods: methods.collect(),
            ..ShapeImage::new(&data.label, data.form)
        }
    }
}

/// The sites that calls refer to, with their lines worked out, since an executable has no source.
struct Sites<'a> {
    module: &'a Module,
    sources: &'a Sources,
    numbers: FxHashMap<Site, u32>,
    names: Symbols,
    table: Vec<SiteImage>,
}

impl Sites<'_> {
    fn number(&mut self, site: Site) -> Option<u32> {
        if let Some(&number) = self.numbers.get(&site) {
            return Some(number);
        }
        let data = self.module[site];
        let file = self.sources.file(data.span)?;
        let position = file.position(data.span.start);
        let image = SiteImage {
            function: self.names.intern(&self.module[data.function]).payload() as u32,
            file: self.names.intern(&file.name).payload() as u32,
            span: (data.span.start, data.span.end),
            line: position.line,
            column: position.column,
            end_line: file.line(data.span.end),
            caller: self.number(data.caller),
        };
        self.table.push(image);
        self.numbers.insert(site, self.table.len() as u32 - 1);
        Some(self.table.len() as u32 - 1)
    }
}
