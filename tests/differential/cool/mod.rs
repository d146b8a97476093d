//! Random Cool programs. They all end, because each method has a level and calls only methods of lower levels.

mod expressions;

use crate::code::Code;
use crate::random::Random;
use crate::scope::Scope;

/// The level of `Main`.
const TOP_LEVEL: usize = 4;

/// The parent of every class that has no other. Constructors call `peek`, so it sees attributes before they are set.
const BASE: &str = r#"class Base() extends IO() {
def peek(): Int = 0;
def show(value: Any): Unit = {
value match {
case null => out_string("null")
case i: Int => out_int(i)
case s: String => out_string(s)
case b: Boolean => out_string(if (b) "true" else "false")
case a: ArrayAny => out_int(a.length())
case o: Base => out_int(o.peek())
case other: Any => out_string("other")
};
out_nl()
};
}
"#;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Type {
    Int,
    Boolean,
    String,
    Any,
    /// An array of at least four elements.
    Array,
    /// An instance of this class or of a subclass.
    Object(usize),
    /// The same, or null.
    Nullable(usize),
}

#[derive(Debug, Clone)]
struct Class {
    parent: Option<usize>,
    /// The first `parameters` of them come from the constructor's arguments.
    attributes: Vec<Type>,
    parameters: usize,
}

#[derive(Debug, Clone)]
struct Method {
    /// The class that introduces it.
    owner: usize,
    level: usize,
    parameters: Vec<Type>,
    result: Type,
}

struct Generator {
    random: Random,
    classes: Vec<Class>,
    methods: Vec<Method>,
    scope: Scope<Type>,
    /// The class, the level and the number of loops around the code that is being made.
    class: Option<usize>,
    level: usize,
    loops: usize,
    /// Whether a check that would prevent an abort is sometimes left out.
    is_careless: bool,
}

pub fn program(random: Random) -> Code {
    let (is_careless, classes, methods) = (random.one_in(3), Vec::new(), Vec::new());
    let mut generator =
        Generator { random, classes, methods, scope: Scope::new(), class: None, level: 0, loops: 0, is_careless };
    generator.plan();
    let classes: Code = (0..generator.classes.len()).map(|class| generator.class(class)).collect();
    code![BASE, classes, generator.main()]
}

impl Type {
    fn name(self) -> String {
        match self {
            Type::Array => "ArrayAny".into(),
            Type::Object(class) | Type::Nullable(class) => format!("C{class}"),
            _ => format!("{self:?}"),
        }
    }
}

impl Generator {
    /// A class's attributes are of earlier classes, or nullable, so every constructor ends.
    fn plan(&mut self) {
        for class in 0..self.random.within(2..=5) {
            let parent = (class > 0 && !self.random.one_in(4)).then(|| self.random.below(class));
            let mut attributes = self.types(3);
            let parameters = self.random.within(0..=attributes.len());
            attributes.extend(self.random.one_in(2).then_some(Type::Nullable(class)));
            self.classes.push(Class { parent, attributes, parameters });
        }
        for _ in 0..self.random.within(3..=7) {
            let owner = self.random.below(self.classes.len()).min(self.random.below(self.classes.len()));
            let method =
                Method { owner, level: self.random.below(TOP_LEVEL), parameters: self.types(4), result: self.type_() };
            self.methods.push(method);
        }
    }

    fn class(&mut self, class: usize) -> Code {
        let Class { parent, attributes, parameters } = self.classes[class].clone();
        let declared = |index: usize| format!("var a{class}_{index}: {}", attributes[index].name());
        let arguments = parent.map_or(code!["Base()"], |parent| code!["C", parent, self.literal_arguments(parent)]);
        let head =
            code!["class C", class, "(", Code::join((0..parameters).map(declared), ", "), ") extends ", arguments];
        let own = (parameters..attributes.len())
            .map(|index| code![declared(index), " = ", self.literal_below(attributes[index], class), ";\n"]);
        let own: Code = own.collect();
        let peek = format!(
            "var early{class}: Int = peek() + {};\noverride def peek(): Int = early{class} * 3 + super.peek();\n",
            class + 1
        );

        let mark = self.scope.enter();
        self.class = Some(class);
        for ancestor in self.ancestry(class) {
            self.scope.add("this", Type::Object(ancestor), false);
            for (index, &type_) in self.classes[ancestor].attributes.iter().enumerate() {
                self.scope.add(&format!("a{ancestor}_{index}"), type_, true);
            }
        }
        let methods: Code = (0..self.methods.len()).filter_map(|method| self.method(class, method)).collect();
        self.scope.leave(mark);
        code![head, " {\n", own, peek, methods, "}\n"]
    }

    /// The definition of a method, if this class introduces it or happens to override it.
    fn method(&mut self, class: usize, index: usize) -> Option<Code> {
        let method = self.methods[index].clone();
        let overrides = class != method.owner;
        if !self.ancestry(class).contains(&method.owner) || (overrides && self.random.one_in(3)) {
            return None;
        }
        let mark = self.scope.enter();
        self.level = method.level;
        let names: Vec<String> = method.parameters.iter().map(|&type_| self.scope.declare("p", type_)).collect();
        let parameters = names.iter().zip(&method.parameters).map(|(name, type_)| format!("{name}: {}", type_.name()));
        let result = method.result.name();
        let head = code![
            if overrides { "override def m" } else { "def m" },
            index,
            "(",
            Code::join(parameters, ", "),
            "): ",
            &result
        ];
        let inherited = (overrides && self.random.one_in(2)).then(|| {
            code![
                "var ",
                self.scope.declare("v", method.result),
                ": ",
                result,
                " = super.m",
                index,
                "(",
                Code::join(&names, ", "),
                ");"
            ]
            .line()
        });
        let body = self.block(method.result, 2);
        self.scope.leave(mark);
        Some(code![head, " = {\n", Code::from_iter(inherited), body, "\n};"].line())
    }

    fn main(&mut self) -> Code {
        (self.class, self.level) = (None, TOP_LEVEL);
        let statements: Code = (0..self.random.within(8..=16)).map(|_| self.statement(3)).collect();
        let results: Code = self.scope.names().map(|name| code!["show(", name, ");"].line()).collect();
        code!["class Main() extends Base() {\n{\n", statements, results, "()\n};\n}\n"]
    }

    /// A class and its ancestors, nearest first.
    fn ancestry(&self, class: usize) -> Vec<usize> {
        std::iter::successors(Some(class), |&class| self.classes[class].parent).collect()
    }

    /// A class and its descendants, none of them after an ancestor.
    fn lineage(&self, class: usize) -> Vec<usize> {
        (0..self.classes.len()).rev().filter(|&other| self.ancestry(other).contains(&class)).collect()
    }

    fn type_(&self) -> Type {
        match (self.random.below(14), self.classes.len()) {
            (0..=2, classes @ 1..) => Type::Object(self.random.below(classes)),
            (3, classes @ 1..) => Type::Nullable(self.random.below(classes)),
            (4..=5, _) => Type::Any,
            (6, _) => Type::Array,
            (7, _) => Type::String,
            (8, _) => Type::Boolean,
            _ => Type::Int,
        }
    }

    fn types(&self, most: usize) -> Vec<Type> {
        (0..self.random.within(0..=most)).map(|_| self.type_()).collect()
    }
}
