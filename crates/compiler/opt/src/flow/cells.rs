//! The sets that functions share, and who must be told when one grows.

use cranelift_entity::{PrimaryMap, entity_impl};
use dragoman_ir::{Const, Field, Global, Name, Set, Shape, Static, StaticData};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Analysis, Instance};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Cell(u32);
entity_impl!(Cell);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Place {
    Field(Field),
    /// A field of the closures of one shape.
    Capture(Shape, Field),
    Global(Global),
    Elements(Shape),
    /// What is stored at one index of a vector of fixed length, or at an index that is not known.
    Slot(Shape, Option<i64>),
    Property(Shape, Name),
    /// The shapes on which a property of this name is stored.
    Owners(Name),
    /// All that primitives keep and give back.
    Runtime,
    /// Holds nothing. Its readers depend on which objects delegate to which.
    Hierarchy,
}

#[derive(Default)]
struct CellData {
    shapes: Set,
    readers: Vec<Instance>,
    /// The cells that receive all that this one does.
    links: Vec<Cell>,
    is_in_hierarchy: bool,
}

#[derive(Default)]
pub struct Cells {
    cells: PrimaryMap<Cell, CellData>,
    places: FxHashMap<Place, Cell>,
    subscriptions: FxHashSet<(Cell, Instance)>,
    seen_statics: FxHashSet<Static>,
    /// The only object of each shape that has just one, which is static.
    pub sole_objects: FxHashMap<Shape, Option<Static>>,
}

impl Cells {
    pub fn add(&mut self) -> Cell {
        self.cells.push(CellData::default())
    }

    pub fn shapes(&self, cell: Cell) -> Set {
        self.cells[cell].shapes
    }

    /// What a place holds, without depending on it.
    pub fn peek(&self, place: Place) -> Option<Set> {
        self.places.get(&place).map(|&cell| self.shapes(cell))
    }
}

impl Analysis<'_> {
    pub(super) fn cell(&mut self, place: Place) -> Cell {
        if let Some(&cell) = self.cells.places.get(&place) {
            return cell;
        }
        let cell = self.cells.add();
        self.cells.places.insert(place, cell);
        let initial = match place {
            Place::Global(global) => self.constant(self.module[global].initial),
            // Only primitives fill the other built-in arrays, and with nothing that a program declares.
            Place::Elements(shape) if shape.is_built_in() && shape != Shape::VECTOR => Set::BUILT_IN,
            Place::Runtime => {
                self.share_with_runtime(cell);
                Set::BUILT_IN
            }
            _ => Set::EMPTY,
        };
        self.grow(cell, initial);
        cell
    }

    /// Once a primitive moves values about, what it can reach is all one cell.
    fn share_with_runtime(&mut self, runtime: Cell) {
        let module = &*self.module;
        let shared = module.declared_shapes().filter(|&shape| module[shape].is_read_by_runtime);
        let shapes: Vec<Shape> = shared.chain([Shape::PAIR, Shape::VECTOR]).collect();
        let fields = shapes.iter().flat_map(|&shape| &module[shape].fields).map(|&field| Place::Field(field));
        let places: Vec<Place> = fields.chain(shapes.iter().map(|&shape| Place::Elements(shape))).collect();
        for place in places {
            let cell = self.cell(place);
            self.link(cell, runtime);
            self.link(runtime, cell);
        }
    }

    pub(super) fn link(&mut self, from: Cell, to: Cell) {
        self.cells.cells[from].links.push(to);
        self.grow(to, self.cells.shapes(from));
    }

    pub(super) fn read(&mut self, place: Place) -> Set {
        let cell = self.cell(place);
        self.read_cell(cell)
    }

    pub(super) fn read_all(&mut self, places: impl Iterator<Item = Place>) -> Set {
        places.fold(Set::EMPTY, |all, place| {
            self.steps_left = self.steps_left.saturating_sub(1);
            let own = self.read(place);
            self.module.sets.union(all, own)
        })
    }

    /// The current instance is evaluated again if the cell grows.
    pub(super) fn read_cell(&mut self, cell: Cell) -> Set {
        if let Some(&reader) = self.active.last()
            && self.cells.cells[cell].readers.last() != Some(&reader)
            && self.cells.subscriptions.insert((cell, reader))
        {
            self.cells.cells[cell].readers.push(reader);
        }
        self.cells.shapes(cell)
    }

    /// Reads a delegate field for a method lookup, whose result many instances share.
    pub(super) fn read_hierarchy(&mut self, field: Field) -> Set {
        let cell = self.cell(Place::Field(field));
        self.cells.cells[cell].is_in_hierarchy = true;
        self.cells.shapes(cell)
    }

    pub(super) fn write(&mut self, place: Place, shapes: Set) {
        let cell = self.cell(place);
        self.grow(cell, shapes);
    }

    pub(super) fn grow(&mut self, cell: Cell, shapes: Set) {
        let data = &mut self.cells.cells[cell];
        let grown = self.module.sets.union(data.shapes, shapes);
        if std::mem::replace(&mut data.shapes, grown) == grown {
            return;
        }
        if data.is_in_hierarchy {
            self.methods.forget();
            let hierarchy = self.cell(Place::Hierarchy);
            self.wake(hierarchy);
        }
        self.wake(cell);
        for index in 0..self.cells.cells[cell].links.len() {
            self.grow(self.cells.cells[cell].links[index], grown);
        }
        if self.cells.places.get(&Place::Runtime) == Some(&cell) {
            self.expose_vectors(cell);
        }
    }

    fn wake(&mut self, cell: Cell) {
        self.steps_left = self.steps_left.saturating_sub(self.cells.cells[cell].readers.len() / 16);
        for index in 0..self.cells.cells[cell].readers.len() {
            self.enqueue(self.cells.cells[cell].readers[index]);
        }
    }

    /// Takes note of a new object's contents.
    pub(super) fn fill(&mut self, shape: Shape, contents: &[Set]) {
        for (index, &shapes) in contents.iter().enumerate() {
            let Some(&field) = self.module[shape].fields.get(index) else {
                self.store_element(Set::only(shape), Some(Const::Int(index as i64)), shapes);
                continue;
            };
            self.write(Place::Field(field), shapes);
            if self.variants.is_capture[field] {
                self.write(Place::Capture(shape, field), shapes);
            }
        }
    }

    /// The shapes of a constant. All that it holds now exists too.
    pub(super) fn constant(&mut self, constant: Const) -> Set {
        let mut pending = SmallList::from_buf([constant]);
        while let Some(next) = pending.pop() {
            let Const::Static(object) = next else { continue };
            if !self.cells.seen_statics.insert(object) {
                continue;
            }
            let shape = self.module[object].shape();
            self.cells.sole_objects.entry(shape).and_modify(|sole| *sole = None).or_insert(Some(object));
            if let StaticData::Values(_, values) = &self.module[object] {
                pending.extend_from_slice(values);
                let contents: Vec<Set> = values.iter().map(|&value| self.module.shapes_of(value)).collect();
                self.fill(shape, &contents);
            }
        }
        self.module.shapes_of(constant)
    }
}

type SmallList = smallvec::SmallVec<[Const; 1]>;
