//! The static area: globals, constant objects, the addresses of primitives and tables, all just below the machine.

use dragoman_ir::{
    Const, Element, Field, Form, Func, Global, Module, Name, Op, Primitive, Shape, Static, StaticData, Type,
};
use dragoman_runtime::image::{StaticOffset, Statics};
use dragoman_runtime::value::{HEAP_FLOAT_TAG, OBJECT_TAG, PAIR_TAG, header};
use dragoman_runtime::{Symbols, Value, text};
use rustc_hash::FxHashMap;

use crate::layout::{Layouts, offset_in_word};
use crate::stubs;

/// A constant as compiled code holds it.
#[derive(Debug, Clone, Copy)]
pub enum Word {
    Bits(u64),
    /// The machine's address plus this.
    Address(i64),
}

/// What has been placed so far. The pieces of an open module share it.
#[derive(Default)]
pub struct StaticArea {
    new: Statics,
    globals: FxHashMap<Global, StaticOffset>,
    objects: FxHashMap<Static, StaticOffset>,
    texts: FxHashMap<String, StaticOffset>,
    primitives: FxHashMap<&'static Primitive, StaticOffset>,
    /// These two are about the current module alone.
    boxed: FxHashMap<Const, Word>,
    field_tables: FxHashMap<Field, StaticOffset>,
    /// Objects that have a place, but no contents yet. Filling them from a list keeps a long list from recursing.
    unfilled: Vec<Static>,
}

impl StaticArea {
    /// Gives a place to all that `functions` refer to.
    pub fn place(&mut self, module: &Module, layouts: &Layouts, functions: &[Func], symbols: &mut Symbols) {
        self.boxed.clear();
        self.field_tables.clear();
        stubs::implicit_primitives().for_each(|primitive| self.place_primitive(primitive));
        for inst in functions.iter().flat_map(|&func| module[func].values.values()) {
            match inst.op {
                Op::Const(constant) if inst.ty == Type::Any => _ = self.place_boxed(module, constant, symbols),
                Op::LoadGlobal(global) | Op::StoreGlobal(global) => self.place_global(module, global, symbols),
                Op::Load(field) | Op::Store(field) => self.place_field_table(layouts, field),
                Op::Primitive(primitive) => self.place_primitive(primitive),
                _ => {}
            }
        }
        while let Some(object) = self.unfilled.pop() {
            self.fill(module, object, symbols);
        }
    }

    /// What has been placed since the last call.
    pub fn take_new(&mut self) -> Statics {
        let start = self.new.start + 8 * self.new.words.len() as u32;
        std::mem::replace(&mut self.new, Statics { start, ..Statics::default() })
    }

    pub fn boxed(&self, constant: Const) -> Word {
        self.boxed[&constant]
    }

    /// These three give offsets from the machine.
    pub fn global(&self, global: Global) -> i32 {
        -(self.globals[&global] as i32)
    }

    pub fn primitive(&self, primitive: &'static Primitive) -> i32 {
        -(self.primitives[&primitive] as i32)
    }

    /// A 32-bit offset for each shape from the field's first to its last, if they do not agree about it.
    pub fn field_table(&self, field: Field) -> Option<i32> {
        self.field_tables.get(&field).map(|&offset| -(offset as i32))
    }

    fn reserve(&mut self, words: usize) -> StaticOffset {
        self.new.words.resize(self.new.words.len() + words, 0);
        self.new.start + 8 * self.new.words.len() as u32
    }

    fn write(&mut self, block: StaticOffset, index: usize, word: Word) {
        let offset = block - 8 * index as u32;
        self.new.words[(offset - self.new.start) as usize / 8 - 1] = match word {
            Word::Bits(bits) => bits,
            Word::Address(distance) => {
                self.new.pointers.push(offset);
                distance as u64
            }
        };
    }

    fn place_bytes(&mut self, first_word: Option<u64>, bytes: &[u8]) -> StaticOffset {
        let padded = |chunk: &[u8]| chunk.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
        let words: Vec<u64> = first_word.into_iter().chain(bytes.chunks(8).map(padded)).collect();
        let block = self.reserve(words.len());
        words.into_iter().enumerate().for_each(|(index, word)| self.write(block, index, Word::Bits(word)));
        block
    }

    fn place_primitive(&mut self, primitive: &'static Primitive) {
        if !self.primitives.contains_key(&primitive) {
            let offset = self.reserve(1);
            self.primitives.insert(primitive, offset);
            self.new.primitives.push((offset, primitive.name.into()));
        }
    }

    fn place_global(&mut self, module: &Module, global: Global, symbols: &mut Symbols) {
        if !self.globals.contains_key(&global) {
            let (offset, data) = (self.reserve(1), &module[global]);
            self.globals.insert(global, offset);
            let initial = self.stored(module, data.initial, data.ty, symbols);
            self.write(offset, 0, initial);
            self.new.roots.extend((data.ty == Type::Any).then_some(offset));
        }
    }

    fn place_field_table(&mut self, layouts: &Layouts, field: Field) {
        if self.field_tables.contains_key(&field) || layouts.fixed_offset(field).is_some() {
            return;
        }
        let places = layouts.places(field);
        let shapes = places[0].0.0..=places[places.len() - 1].0.0;
        let offsets = shapes.flat_map(|shape| layouts.offset_in(field, Shape(shape)).unwrap_or(0).to_le_bytes());
        let table = self.place_bytes(None, &offsets.collect::<Vec<u8>>());
        self.field_tables.insert(field, table);
    }

    /// The word of a field or a global.
    fn stored(&mut self, module: &Module, constant: Const, ty: Type, symbols: &mut Symbols) -> Word {
        match (constant, ty) {
            (Const::Float(bits), Type::Float) => Word::Bits(bits),
            (Const::Bool(truth), Type::Bool) => Word::Bits(u64::from(truth) << (8 * offset_in_word(ty))),
            (Const::Int(number), Type::I32) => Word::Bits((number as u64) << (8 * offset_in_word(ty))),
            _ => self.place_boxed(module, constant, symbols),
        }
    }

    fn place_boxed(&mut self, module: &Module, constant: Const, symbols: &mut Symbols) -> Word {
        if let Some(&word) = self.boxed.get(&constant) {
            return word;
        }
        let bits = |value: Value| Word::Bits(value.0);
        let word = match constant {
            Const::Undefined => Word::Bits(0),
            Const::Bool(truth) => bits(Value::bool(truth)),
            Const::Int(number) => bits(Value::int(number)),
            Const::Float(number) => Value::rotated_float(f64::from_bits(number)).map(bits).unwrap_or_else(|| {
                pointer(self.place_bytes(Some(header(Shape::FLOAT, 0)), &number.to_le_bytes()), HEAP_FLOAT_TAG)
            }),
            Const::Immediate(shape, payload) => bits(Value::immediate(shape, payload.into())),
            Const::Symbol(name) => bits(symbols.intern(&module[name])),
            Const::Text(name) => self.place_text(module, name),
            Const::Static(object) => self.place_object(module, object),
        };
        self.boxed.insert(constant, word);
        word
    }

    fn place_text(&mut self, module: &Module, name: Name) -> Word {
        let content = &module[name];
        if let Some(short) = text::short(content.as_bytes()) {
            return Word::Bits(short.0);
        }
        if !self.texts.contains_key(content) {
            let block = self.place_bytes(Some(header(Shape::LITERAL_TEXT, content.len())), content.as_bytes());
            self.texts.insert(content.into(), block);
        }
        pointer(self.texts[content], OBJECT_TAG)
    }

    fn place_object(&mut self, module: &Module, object: Static) -> Word {
        let shape = module[object].shape();
        if !self.objects.contains_key(&object) {
            let block = match &module[object] {
                StaticData::Bytes(_, bytes) => self.place_bytes(Some(header(shape, bytes.len())), bytes),
                StaticData::Units(_, units) => {
                    let bytes: Vec<u8> = units.iter().flat_map(|unit| unit.to_le_bytes()).collect();
                    self.place_bytes(Some(header(shape, units.len())), &bytes)
                }
                StaticData::Values(_, values) => {
                    self.unfilled.push(object);
                    self.reserve(usize::from(shape != Shape::PAIR) + usize::from(module[shape].is_open) + values.len())
                }
            };
            self.objects.insert(object, block);
        }
        pointer(self.objects[&object], if shape == Shape::PAIR { PAIR_TAG } else { OBJECT_TAG })
    }

    fn fill(&mut self, module: &Module, object: Static, symbols: &mut Symbols) {
        let StaticData::Values(shape, values) = &module[object] else { return };
        let (block, data) = (self.objects[&object], &module[*shape]);
        let length = if data.form == Form::Array(Element::Value) { values.len() } else { 0 };
        let mut words = Vec::from_iter((data.form != Form::Pair).then_some(Word::Bits(header(*shape, length))));
        words.extend(data.is_open.then_some(Word::Bits(Value::NIL.0)));
        for (index, &value) in values.iter().enumerate() {
            let ty = data.fields.get(index).map_or(Type::Any, |&field| module[field].ty);
            words.push(self.stored(module, value, ty, symbols));
        }
        self.new.objects.extend((words.len() > 1).then_some(block));
        words.into_iter().enumerate().for_each(|(index, word)| self.write(block, index, word));
    }
}

fn pointer(block: StaticOffset, tag: u64) -> Word {
    Word::Address(tag as i64 - i64::from(block))
}
