//! A compiled program, or one more piece of an open one. It holds no addresses, so it runs from memory or from a file.

use serde::{Deserialize, Serialize};

use crate::Shape;
use crate::shape::Form;

/// Calls with fewer arguments than this go straight to a function that takes as many. Other calls pass a list.
pub const LIST_ENTRY: usize = 7;

/// A place in [`Image::code`].
pub type CodeOffset = u32;

/// A place in the static area, as the number of bytes below the [`crate::Machine`].
pub type StaticOffset = u32;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Image {
    /// An executable keeps this in its text section instead.
    #[serde(skip)]
    pub code: Vec<u8>,
    pub entry: CodeOffset,
    /// The name of the [`crate::Manner`] in which faults are reported.
    pub manner: String,
    /// The symbols that this image adds, in the order of their numbers.
    pub symbols: Vec<String>,
    pub statics: Statics,
    pub shapes: Vec<(Shape, ShapeImage)>,
    /// What a dynamic call does when the callee's shape has no entry for it.
    pub default_entries: Entries,
    pub calls: Vec<CallImage>,
    pub sites: Vec<SiteImage>,
    /// The names of the files and functions in `sites`.
    pub names: Vec<String>,
}

/// The code for a dynamic call with each number of arguments, and for one with a list.
pub type Entries = [Option<CodeOffset>; LIST_ENTRY + 1];

/// Globals, constants and tables. The area grows downwards, so that a new piece moves none of the earlier ones.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Statics {
    /// The bytes that earlier images took.
    pub start: StaticOffset,
    /// From the highest address to the lowest.
    pub words: Vec<u64>,
    /// The words that point into this area, and hold their distance from the machine.
    pub pointers: Vec<StaticOffset>,
    /// The words that are to hold the address of a primitive.
    pub primitives: Vec<(StaticOffset, String)>,
    /// The globals that may point into the heap.
    pub roots: Vec<StaticOffset>,
    /// The objects into which a program could store a pointer.
    pub objects: Vec<StaticOffset>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ShapeImage {
    /// How the language prints a value of this shape, or its class.
    pub label: String,
    pub form: Form,
    /// The number of a record's words, without its header.
    pub words: u32,
    /// Which of the first 64 words hold raw numbers, which the collector must not read.
    pub raw_words: u64,
    /// Whether the first word holds properties.
    pub is_open: bool,
    /// The word that holds the object whose methods this one inherits.
    pub delegate: Option<u32>,
    /// The number of arguments that a callable shape expects.
    pub arity: Option<u32>,
    pub entries: Entries,
    pub methods: Vec<MethodImage>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct MethodImage {
    pub symbol: u32,
    pub arity: u32,
    pub code: CodeOffset,
}

/// A call instruction, and the state of its frame while the callee runs.
#[derive(Debug, Serialize, Deserialize)]
pub struct CallImage {
    pub return_address: CodeOffset,
    /// The live pointers, each as its distance in words below the frame pointer.
    pub roots: Box<[u32]>,
    pub site: Option<u32>,
}

/// A place in the source, within one function's text.
#[derive(Debug, Serialize, Deserialize)]
pub struct SiteImage {
    pub function: u32,
    pub file: u32,
    pub span: (u32, u32),
    pub line: u32,
    pub column: u32,
    pub end_line: u32,
    /// Where that function was called, if it has been inlined.
    pub caller: Option<u32>,
}

impl ShapeImage {
    pub fn new(label: &str, form: Form) -> Self {
        Self {
            label: label.into(),
            form,
            words: 0,
            raw_words: 0,
            is_open: false,
            delegate: None,
            arity: None,
            entries: Entries::default(),
            methods: Vec::new(),
        }
    }
}

impl Image {
    /// All but the code, as an executable stores it. Only the runtime that is linked into it reads this form.
    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("an image has nothing that cannot be serialized")
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        postcard::from_bytes(bytes).ok()
    }
}
