//! Strings. One that is all ASCII is a text, whose bytes are its units; any other is wide, and left to the runtime.

use dragoman_ir::{self as ir, Binary, Element, Op, Set, Shape, StaticData, Unary, Value};
use dragoman_runtime::text;

use super::{NULL, Writer};

const SHORT: Set = Set::only(Shape::SHORT_TEXT);
const FLAT: Set = Set::built_in(&[Shape::LITERAL_TEXT, Shape::FLAT_TEXT]);
const LONG: Set = Set::built_in(&[Shape::LITERAL_TEXT, Shape::FLAT_TEXT, Shape::ROPE]);
const WIDE: Set = Set::only(Shape::WIDE_TEXT);
pub const SHAPES: Set =
    Set::built_in(&[Shape::SHORT_TEXT, Shape::LITERAL_TEXT, Shape::FLAT_TEXT, Shape::ROPE, Shape::WIDE_TEXT]);

impl Writer<'_> {
    pub(super) fn string(&mut self, text: &str) -> Value {
        if text.is_ascii() {
            return self.b.text(text);
        }
        let pairs = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let pairs = self.b.module.add_static(StaticData::Bytes(Shape::FLAT_TEXT, pairs));
        let string = self.b.module.add_static(StaticData::Values(Shape::WIDE_TEXT, vec![pairs]));
        self.b.constant(string)
    }

    pub(super) fn spell_null(&mut self, string: Value) -> Value {
        self.by_shape((string, NULL), |writer| writer.b.text("null"), |_| string)
    }

    pub(super) fn join(&mut self, left: Value, right: Value) -> Value {
        let (wide, join) = (self.b.block(), self.b.join(ir::Type::Any));
        self.b.require_shape(left, SHAPES.without(WIDE), wide);
        self.b.require_shape(right, SHAPES.without(WIDE), wide);
        self.give_primitive("text_join", &[left, right], join);
        self.b.switch_to(wide);
        self.give_primitive("cool_wide_join", &[left, right], join);
        self.b.enter_join(join)
    }

    /// What `equals` means unless it is overridden. Only strings on the heap can be equal without being identical.
    pub(super) fn same_value(&mut self, left: Value, right: Value) -> Value {
        let [long, wide, identity] = [(); 3].map(|()| self.b.block());
        let join = self.b.join(ir::Type::Bool);
        self.b.switch(right, &[(LONG, long), (WIDE, wide)], identity);
        for (block, shapes, primitive) in [(long, LONG, "text_equal"), (wide, WIDE, "cool_wide_equal")] {
            self.b.switch_to(block).require_shape(left, shapes, identity);
            self.give_primitive(primitive, &[left, right], join);
        }
        let are_one = self.b.switch_to(identity).binary(Binary::Eq, left, right);
        self.give(are_one, join);
        self.b.enter_join(join)
    }

    pub(super) fn string_length(&mut self, string: Value) -> Value {
        let [short, flat, rope, wide] = [(); 4].map(|()| self.b.block());
        let join = self.b.join(ir::Type::I32);
        self.b.switch(string, &[(SHORT, short), (FLAT, flat), (WIDE, wide)], rope);

        let payload = self.b.switch_to(short).push(Op::Payload, &[string], ir::Type::Int);
        let (bits, seven, three) = (self.b.unary(Unary::BitLength, payload), self.b.int(7), self.b.int(3));
        let rounded_up = self.b.binary(Binary::Add, bits, seven);
        let bytes = self.b.binary(Binary::Shr, rounded_up, three);
        let length = self.b.convert(bytes, ir::Type::I32);
        self.give(length, join);

        let length = self.b.switch_to(flat).length(string, ir::Type::I32);
        self.give(length, join);
        self.b.switch_to(rope);
        let length = self.rope_part(string, text::LENGTH);
        self.give(length, join);
        self.b.switch_to(wide);
        self.give_primitive("cool_wide_length", &[string], join);
        self.b.enter_join(join)
    }

    fn rope_part(&mut self, rope: Value, part: usize) -> Value {
        let index = self.b.int(part as i64);
        self.b.load_element(Element::Value, rope, index)
    }

    /// Cool has no characters, so programs take substrings of one unit instead. Those need no call.
    pub(super) fn substring(&mut self, string: Value, start: Value, end: Value) -> Value {
        let length = self.string_length(string);
        let failure = self.abort("cool_bad_substring", &[start, end, length]);
        for (comparison, low, high) in
            [(Binary::Below, start, length), (Binary::Le, start, end), (Binary::Le, end, length)]
        {
            let holds = self.b.binary(comparison, low, high);
            self.b.require(holds, failure);
        }
        let count = self.b.binary(Binary::Sub, end, start);
        let [short, flat, rope, wide, general] = [(); 5].map(|()| self.b.block());
        let (contents, join) = (self.b.join(ir::Type::Any), self.b.join(ir::Type::Any));
        self.b.switch(string, &[(SHORT, short), (FLAT, flat), (WIDE, wide)], rope);

        self.b.switch_to(short);
        let bytes = self.slice_of_short(string, start, count);
        self.give_short(bytes, join);
        self.b.switch_to(flat).jump(contents, &[string]);
        self.b.switch_to(rope);
        let flattened = self.flattened(string, general);
        self.give(flattened, contents);
        let array = self.b.enter_join(contents);
        let byte = self.single_byte(array, start, count, general);
        self.give_short(byte, join);
        for (block, primitive) in [(wide, "cool_wide_slice"), (general, "text_slice")] {
            self.b.switch_to(block);
            self.give_primitive(primitive, &[string, start, end], join);
        }
        self.b.enter_join(join)
    }

    /// The flat text that a rope has remembered since it was first read.
    fn flattened(&mut self, rope: Value, otherwise: ir::Block) -> Value {
        let (right, empty) = (self.rope_part(rope, text::RIGHT), self.b.text(""));
        let is_flattened = self.b.binary(Binary::Eq, right, empty);
        self.b.require(is_flattened, otherwise);
        self.rope_part(rope, text::LEFT)
    }

    /// A short text's payload is its bytes, with the first lowest.
    fn slice_of_short(&mut self, string: Value, start: Value, count: Value) -> Value {
        let (one, eight) = (self.b.int(1), self.b.int(8));
        let [skipped_bits, kept_bits] = [start, count].map(|bytes| {
            let bytes = self.b.convert(bytes, ir::Type::Int);
            self.b.binary(Binary::Mul, bytes, eight)
        });
        let payload = self.b.push(Op::Payload, &[string], ir::Type::Int);
        let rest = self.b.binary(Binary::Shr, payload, skipped_bits);
        let limit = self.b.binary(Binary::Shl, one, kept_bits);
        let mask = self.b.binary(Binary::Sub, limit, one);
        self.b.binary(Binary::And, rest, mask)
    }

    /// The byte at `start`, if the count is 1 and the byte is not NUL, which a short text cannot hold.
    fn single_byte(&mut self, string: Value, start: Value, count: Value, otherwise: ir::Block) -> Value {
        let (one, nul) = (self.b.i32(1), self.b.int(0));
        let is_single = self.b.binary(Binary::Eq, count, one);
        self.b.require(is_single, otherwise);
        let byte = self.b.load_element(Element::Byte, string, start);
        let fits = self.b.binary(Binary::Lt, nul, byte);
        self.b.require(fits, otherwise);
        byte
    }

    fn give_short(&mut self, payload: Value, join: ir::Block) {
        let text = self.b.push(Op::Immediate(Shape::SHORT_TEXT), &[payload], ir::Type::Any);
        self.give(text, join);
    }

    fn give_primitive(&mut self, name: &str, arguments: &[Value], join: ir::Block) {
        let result = self.b.primitive(name, arguments);
        self.give(result, join);
    }
}
