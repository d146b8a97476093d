//! Putting an [`Image`] into a machine.

use std::io;

use memmap2::{Mmap, MmapMut};
use rustc_hash::FxHashMap;

use crate::image::{CallImage, LIST_ENTRY, ShapeImage, SiteImage, Statics};
use crate::shape::{BUILT_IN, Element, FIRST_DECLARED, Form};
use crate::{Image, Machine, Manner, Primitive, Shape, Value};

type Row = [usize; LIST_ENTRY + 1];

/// What the runtime keeps of the images that it has loaded.
pub(crate) struct Loaded {
    pub manner: &'static Manner,
    pub shapes: Vec<ShapeImage>,
    pub layouts: Vec<Layout>,
    /// The code and the arity of each shape's methods, by symbol.
    pub methods: FxHashMap<(Shape, u32), (usize, u32)>,
    pub roots: Vec<*mut Value>,
    pub static_objects: Vec<*mut u64>,
    /// Each call by its return address, with the index of its image's sites.
    pub calls: FxHashMap<usize, (CallImage, usize)>,
    pub sites: Vec<(Vec<SiteImage>, Vec<String>)>,
    rows: Vec<Row>,
    default_row: Row,
    static_bytes: usize,
    code: Vec<Mmap>,
}

/// What the collector needs to know of a shape.
#[derive(Clone, Copy)]
pub(crate) enum Layout {
    Record { words: u32, raw_words: u64 },
    Values,
    Raw { size_shift: u32 },
    Frame,
}

impl Layout {
    fn of(shape: &ShapeImage) -> Self {
        match shape.form {
            Form::Array(Element::Value) => Layout::Values,
            Form::Array(element) => Layout::Raw { size_shift: element.size_shift() },
            Form::Frame => Layout::Frame,
            Form::Float => Layout::Record { words: 1, raw_words: 1 },
            _ => Layout::Record { words: shape.words, raw_words: shape.raw_words },
        }
    }

    /// The size of an object, with its header.
    #[inline(always)]
    pub fn words(self, header: u64) -> usize {
        let length = (header >> 32) as usize;
        1 + match self {
            Layout::Record { words, .. } => words as usize,
            Layout::Values | Layout::Frame => length,
            Layout::Raw { size_shift } => (length << size_shift).div_ceil(8),
        }
    }
}

impl Loaded {
    pub fn new(static_bytes: usize) -> Self {
        let mut shapes: Vec<_> = BUILT_IN.iter().map(|&(name, form)| ShapeImage::new(name, form)).collect();
        shapes.resize(FIRST_DECLARED as usize, ShapeImage::new("", Form::Record));
        Self {
            manner: &crate::stop::GENERIC,
            layouts: shapes.iter().map(Layout::of).collect(),
            rows: vec![Row::default(); shapes.len()],
            shapes,
            methods: FxHashMap::default(),
            roots: Vec::new(),
            static_objects: Vec::new(),
            calls: FxHashMap::default(),
            sites: Vec::new(),
            default_row: Row::default(),
            static_bytes,
            code: Vec::new(),
        }
    }

    /// The stack map of the call that returns to `address`.
    #[inline]
    pub fn roots_at(&self, address: usize) -> &[u32] {
        self.calls.get(&address).map_or(&[], |(call, _)| &call.roots)
    }

    fn define_shape(&mut self, shape: Shape, image: ShapeImage, code: usize) {
        if shape.index() >= self.shapes.len() {
            self.shapes.resize(shape.index() + 1, ShapeImage::new("", Form::Record));
            self.layouts.resize(shape.index() + 1, Layout::Values);
            self.rows.resize(shape.index() + 1, self.default_row);
        }
        for (place, entry) in self.rows[shape.index()].iter_mut().zip(image.entries) {
            *place = entry.map_or(*place, |offset| code + offset as usize);
        }
        for method in &image.methods {
            self.methods.insert((shape, method.symbol), (code + method.code as usize, method.arity));
        }
        self.layouts[shape.index()] = Layout::of(&image);
        self.shapes[shape.index()] = image;
    }

    fn define_default_entry(&mut self, column: usize, address: usize) {
        let rows = self.rows.iter_mut().chain([&mut self.default_row]);
        rows.filter(|row| row[column] == 0).for_each(|row| row[column] = address);
    }
}

impl Machine {
    /// Copies an image's code to executable memory, loads the rest, and gives the address of its entry function.
    pub fn load(&mut self, image: Image) -> io::Result<usize> {
        let mut memory = MmapMut::map_anon(image.code.len())?;
        memory.copy_from_slice(&image.code);
        let memory = memory.make_exec()?;
        let code = memory.as_ptr() as usize;
        crate::arch::synchronize_code(&memory);
        self.loaded.code.push(memory);
        self.load_around(code, image)
    }

    /// Loads an image whose code is already at the address `code`.
    pub(crate) fn load_around(&mut self, code: usize, image: Image) -> io::Result<usize> {
        self.load_statics(&image.statics)?;
        for name in &image.symbols {
            self.symbols.intern(name);
        }
        let loaded = &mut self.loaded;
        loaded.manner = Manner::named(&image.manner).ok_or_else(|| missing(&image.manner))?;
        for (shape, description) in image.shapes {
            loaded.define_shape(shape, description, code);
        }
        for (column, entry) in image.default_entries.into_iter().enumerate() {
            if let Some(offset) = entry.filter(|_| loaded.default_row[column] == 0) {
                loaded.define_default_entry(column, code + offset as usize);
            }
        }
        let index = loaded.sites.len();
        loaded.calls.extend(image.calls.into_iter().map(|call| (code + call.return_address as usize, (call, index))));
        loaded.sites.push((image.sites, image.names));
        self.entries = loaded.rows.as_ptr().cast();
        Ok(code + image.entry as usize)
    }

    fn load_statics(&mut self, statics: &Statics) -> io::Result<()> {
        if statics.start as usize + 8 * statics.words.len() > self.loaded.static_bytes {
            return Err(io::Error::new(io::ErrorKind::OutOfMemory, "there is no room for more constants"));
        }
        let base = self.base();
        let word = |offset: u32| (base - offset as usize) as *mut u64;
        // SAFETY: the check above keeps all of these words inside the static area.
        unsafe {
            for (index, &bits) in (1..).zip(&statics.words) {
                *word(statics.start + 8 * index) = bits;
            }
            for &offset in &statics.pointers {
                *word(offset) = (*word(offset)).wrapping_add(base as u64);
            }
            for (offset, name) in &statics.primitives {
                *word(*offset) = Primitive::named(name).ok_or_else(|| missing(name))?.address() as u64;
            }
        }
        self.loaded.roots.extend(statics.roots.iter().map(|&offset| word(offset).cast::<Value>()));
        self.loaded.static_objects.extend(statics.objects.iter().map(|&offset| word(offset)));
        Ok(())
    }

    pub fn shape(&self, shape: Shape) -> &ShapeImage {
        &self.loaded.shapes[shape.index()]
    }
}

fn missing(name: &str) -> io::Error {
    io::Error::other(format!("this runtime has no `{name}`: the program was compiled by another version of Dragoman"))
}
