//! Reading the blocks and instructions of a function.

use std::ops::Range;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashSet;

use super::line::{Line, Parsed, Token, error};
use super::{Parser, annotation, element};
use crate::text::{HINTS, SIMPLE_OPS};
use crate::{Args, Binary, Block, Const, Exit, Function, Inst, Op, Primitive, Set, Site, Trait, Type, Unary, Value};

const EXITS: &[&str] = &["jump", "branch", "switch", "return", "unreachable"];

pub struct FunctionText<'a> {
    header: Line<'a>,
    /// It ends with the line of the `}`.
    body: Vec<Line<'a>>,
}

/// Takes the lines of the function that `header` starts.
pub fn split_off<'a>(header: Line<'a>, lines: &mut impl Iterator<Item = Line<'a>>) -> Parsed<FunctionText<'a>> {
    let mut body = Vec::new();
    for line in lines {
        let is_last = line.peek().text == "}";
        body.push(line);
        if is_last {
            return Ok(FunctionText { header, body });
        }
    }
    error(header.peek().span, "this function has no `}`")
}

impl Parser {
    pub(super) fn function(&mut self, FunctionText { mut header, body }: FunctionText) -> Parsed<()> {
        header.expect("function")?;
        let func = self.func(&mut header)?;
        let mut function = Function::new(self.module[func].name.clone(), &[], annotation(&mut header)?);
        (function.hint, function.has_rest) = (header.word_of(HINTS).unwrap_or_default(), header.eat("rest"));
        header.expect("{")?;
        header.finish()?;
        let mut reader = Reader { parser: self, function, blocks: FxHashSet::default(), values: FxHashSet::default() };
        body.iter().try_for_each(|line| reader.reserve(line.clone()))?;
        reader.blocks(body)?;
        let function = reader.function;
        if function.has_rest && function.params().is_empty() {
            return error(header.peek().span, "`rest` needs a parameter");
        }
        self.module[func] = function;
        Ok(())
    }
}

struct Reader<'p> {
    parser: &'p mut Parser,
    function: Function,
    /// Those that the text defines.
    blocks: FxHashSet<Block>,
    values: FxHashSet<Value>,
}

impl Reader<'_> {
    /// Makes room for what a line defines, before constants take numbers of their own.
    fn reserve(&mut self, mut line: Line) -> Parsed<()> {
        let mut token = line.advance();
        if let Some(block) = numbered::<Block>('b', token.text) {
            for _ in self.claim(self.function.blocks.len(), block, token)? {
                self.function.add_block(&[]);
            }
            once_only(self.blocks.insert(block), token)?;
        }
        while !line.is_done() {
            if let Some(value) = numbered::<Value>('v', token.text).filter(|_| line.peek().text == ":") {
                for _ in self.claim(self.function.values.len(), value, token)? {
                    self.function.values.push(Inst::new(Op::Const(Const::Undefined), &[], Type::Any, Site::NONE));
                }
                once_only(self.values.insert(value), token)?;
            }
            token = line.advance();
        }
        Ok(())
    }

    /// The indices that a table of this length lacks to hold `wanted`.
    fn claim(&mut self, length: usize, wanted: impl EntityRef, token: Token) -> Parsed<Range<usize>> {
        match self.parser.spare_numbers.checked_sub(wanted.index().saturating_sub(length)) {
            Some(spare) => self.parser.spare_numbers = spare,
            None => return error(token.span, "too many numbers are skipped"),
        }
        Ok(length..wanted.index() + 1)
    }

    fn blocks(&mut self, body: Vec<Line>) -> Parsed<()> {
        let mut open = None;
        for mut line in body {
            let first = line.peek().text;
            match open {
                None if first == "}" && !self.blocks.contains(&Block::ENTRY) => return line.expected("the block `b0`"),
                None if first == "}" => line.expect("}")?,
                None => open = Some(self.label(&mut line)?),
                Some(block) if EXITS.contains(&first) => {
                    self.function[block].exit = self.exit(&mut line)?;
                    open = None;
                }
                Some(block) => self.instruction(block, &mut line)?,
            }
            line.finish()?;
        }
        Ok(())
    }

    fn label(&mut self, line: &mut Line) -> Parsed<Block> {
        let block = self.block(line)?;
        if line.peek().text == "(" {
            self.function[block].params = line.list(|line| self.definition(line))?;
        }
        self.function[block].is_cold = line.eat("cold");
        line.expect(":")?;
        Ok(block)
    }

    /// Reads a value with its type, and makes it a parameter until its operation is known.
    fn definition(&mut self, line: &mut Line) -> Parsed<Value> {
        let (value, ty) = (self.value(line)?, annotation(line)?);
        let shapes = if line.peek().text == "{" { self.parser.set(line)? } else { Set::of_type(ty) };
        self.function[value] = Inst { shapes, ..Inst::new(Op::Param, &[], ty, Site::NONE) };
        Ok(value)
    }

    fn instruction(&mut self, block: Block, line: &mut Line) -> Parsed<()> {
        let value = if numbered::<Value>('v', line.peek().text).is_some() {
            let value = self.definition(line)?;
            line.expect("=")?;
            value
        } else {
            self.function.values.push(Inst::new(Op::Param, &[], Type::Void, Site::NONE))
        };
        let (is_tail, op, args) = (line.eat("tail"), self.op(line)?, self.operands(line)?);
        self.function[value] = Inst { is_tail, op, args, ..self.function[value] };
        self.function[block].insts.push(value);
        Ok(())
    }

    fn op(&mut self, line: &mut Line) -> Parsed<Op> {
        let (parser, word) = (&mut *self.parser, line.advance());
        Ok(match word.text {
            "immediate" => Op::Immediate(parser.shapes.read(line)?),
            "is_callable" => Op::Has(Trait::Callable),
            "is_open" => Op::Has(Trait::Open),
            "responds" => Op::Has(Trait::Responds(parser.name(line)?)),
            "new" => Op::New(parser.shapes.read(line)?),
            "load" => Op::Load(parser.fields.read(line)?),
            "store" => Op::Store(parser.fields.read(line)?),
            "new_array" => Op::NewArray(parser.shapes.read(line)?),
            "load_element" => Op::LoadElement(element(line)?),
            "store_element" => Op::StoreElement(element(line)?),
            "get_property" => Op::GetProperty(parser.name(line)?),
            "set_property" => Op::SetProperty(parser.name(line)?),
            "load_global" => Op::LoadGlobal(parser.globals.read(line)?),
            "store_global" => Op::StoreGlobal(parser.globals.read(line)?),
            "call" => Op::Call(parser.func(line)?),
            "invoke" => Op::Invoke(parser.name(line)?),
            "primitive" => Op::Primitive(line.take("the name of a primitive", Primitive::named)?),
            "entry" => Op::Entry(line.number()?),
            text => match one_word_op(text) {
                Some(op) => op,
                None => return error(word.span, "expected an operation or an exit"),
            },
        })
    }

    fn exit(&mut self, line: &mut Line) -> Parsed<Exit> {
        Ok(match line.advance().text {
            "jump" => Exit::Jump(self.block(line)?, if line.is_done() { Args::new() } else { self.operands(line)? }),
            "branch" => {
                let condition = self.operand(line)?;
                let mut target = || line.expect(",").and_then(|()| self.block(line));
                Exit::Branch(condition, [target()?, target()?])
            }
            "switch" => {
                let (subject, mut cases) = (self.operand(line)?, Vec::new());
                while cases.is_empty() || !line.is_done() {
                    line.expect(",")?;
                    cases.push((self.parser.set(line)?, self.block(line)?));
                }
                Exit::Switch(subject, cases)
            }
            "return" => Exit::Return(self.operand(line)?),
            _ => Exit::Unreachable,
        })
    }

    fn operands(&mut self, line: &mut Line) -> Parsed<Args> {
        Ok(line.list(|line| self.operand(line))?.into())
    }

    fn operand(&mut self, line: &mut Line) -> Parsed<Value> {
        if line.peek().text.starts_with('v') {
            return self.value(line);
        }
        let (constant, ty) = self.parser.constant(line)?;
        Ok(self.function.constant(&self.parser.module, constant, ty))
    }

    fn value(&self, line: &mut Line) -> Parsed<Value> {
        line.take("a value of this function", |text| numbered('v', text).filter(|value| self.values.contains(value)))
    }

    fn block(&self, line: &mut Line) -> Parsed<Block> {
        line.take("a block of this function", |text| numbered('b', text).filter(|block| self.blocks.contains(block)))
    }
}

fn one_word_op(word: &str) -> Option<Op> {
    let unary = Unary::ALL.iter().map(|&operator| (Op::Unary(operator), operator.name()));
    let binary = Binary::ALL.iter().map(|&operator| (Op::Binary(operator), operator.name()));
    SIMPLE_OPS.iter().copied().chain(unary).chain(binary).find(|&(_, name)| name == word).map(|(op, _)| op)
}

/// Reads `v7` or `b7`.
fn numbered<T: EntityRef>(prefix: char, text: &str) -> Option<T> {
    // An entity's largest index is reserved.
    text.strip_prefix(prefix)?.parse::<u32>().ok().filter(|&index| index < u32::MAX).map(|index| T::new(index as usize))
}

fn once_only(is_new: bool, token: Token) -> Parsed<()> {
    if is_new { Ok(()) } else { error(token.span, format!("`{}` is defined twice", token.text)) }
}
