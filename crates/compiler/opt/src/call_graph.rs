//! Which functions call which.

use cranelift_entity::{EntityRef, SecondaryMap};
use dragoman_ir::graph::Graph;
use dragoman_ir::{Func, Module};

pub struct CallGraph {
    /// The functions that call each other in a cycle are a group. Callees come before their callers.
    pub groups: Vec<Vec<Func>>,
    nodes: SecondaryMap<Func, Node>,
}

#[derive(Default, Clone, Copy)]
pub struct Node {
    pub group: usize,
    pub is_recursive: bool,
    /// Whether something other than a direct call can start it, which fixes its signature.
    pub is_root: bool,
    /// How many direct calls of it there are.
    pub calls: usize,
}

impl CallGraph {
    pub fn new(module: &Module) -> Self {
        // One more node stands for the runtime, which can start every root.
        let (outside, roots) = (Func::new(module.functions.len()), module.roots());
        let callees = |func: Func| if func == outside { roots.clone() } else { module[func].callees().collect() };
        let graph = Graph::new(module.functions.len() + 1, outside, callees);
        let mut groups = graph.components().split_off(1);
        groups.reverse();
        let mut nodes = SecondaryMap::new();
        for (group, members) in groups.iter().enumerate() {
            for &func in members {
                let callers = graph.predecessors(func);
                nodes[func] = Node {
                    group,
                    is_recursive: members.len() > 1 || callers.contains(&func),
                    is_root: callers.contains(&outside),
                    calls: callers.iter().filter(|&&caller| caller != outside).count(),
                };
            }
        }
        Self { groups, nodes }
    }

    pub fn callees_first(&self) -> impl DoubleEndedIterator<Item = Func> {
        self.groups.iter().flatten().copied()
    }
}

impl std::ops::Index<Func> for CallGraph {
    type Output = Node;

    fn index(&self, func: Func) -> &Node {
        &self.nodes[func]
    }
}
