//! Algorithms on directed graphs whose nodes are typed indices. None of them recurses, so depth is no limit.

use cranelift_entity::EntityRef;

/// A directed graph with nodes numbered from 0.
#[derive(Debug, Clone)]
pub struct Graph<N> {
    successors: Lists<N>,
    predecessors: Lists<N>,
    /// The nodes that the entry reaches, each before its successors except along back edges.
    order: Vec<N>,
    ranks: Vec<u32>,
}

/// A list for each node, all in one vector. Graphs are built so often that a vector each would show in a profile.
#[derive(Debug, Clone)]
struct Lists<N> {
    items: Vec<N>,
    extents: Vec<(u32, u32)>,
}

impl<N: EntityRef> Lists<N> {
    fn of(&self, node: N) -> &[N] {
        let (start, end) = self.extents[node.index()];
        &self.items[start as usize..end as usize]
    }
}

const UNREACHED: u32 = u32::MAX;

impl<N: EntityRef> Graph<N> {
    /// The part of a graph of `count` nodes that `entry` reaches. An edge that is given twice counts twice.
    pub fn new<I: IntoIterator<Item = N>>(count: usize, entry: N, mut successors_of: impl FnMut(N) -> I) -> Self {
        let mut successors = Lists { items: Vec::with_capacity(2 * count), extents: vec![(0, 0); count] };
        let (mut ranks, mut order) = (vec![UNREACHED; count], Vec::with_capacity(count));
        // Each node on the way down, with the successors that it has yet to visit.
        let (mut path, mut next) = (Vec::with_capacity(count.min(64)), Some(entry));
        loop {
            if let Some(node) = next.filter(|node| std::mem::replace(&mut ranks[node.index()], 0) == UNREACHED) {
                let start = successors.items.len();
                successors_of(node).into_iter().for_each(|target| successors.items.push(target));
                successors.extents[node.index()] = (start as u32, successors.items.len() as u32);
                path.push((node, start..successors.items.len()));
            }
            let Some((node, unvisited)) = path.last_mut() else { break };
            // The last successor is visited first, which puts the first one next in the reversed order.
            next = unvisited.next_back().map(|index| successors.items[index]);
            if next.is_none() {
                order.push(*node);
                path.pop();
            }
        }
        order.reverse();
        order.iter().zip(0..).for_each(|(node, rank)| ranks[node.index()] = rank);
        Self { predecessors: reversed(&successors, &order), successors, order, ranks }
    }

    pub fn successors(&self, node: N) -> &[N] {
        self.successors.of(node)
    }

    /// In the order of [`Graph::order`].
    pub fn predecessors(&self, node: N) -> &[N] {
        self.predecessors.of(node)
    }

    /// The reachable nodes in reverse postorder.
    pub fn order(&self) -> &[N] {
        &self.order
    }

    /// The place of a node in [`Graph::order`].
    pub fn rank(&self, node: N) -> u32 {
        self.ranks[node.index()]
    }

    pub fn is_reachable(&self, node: N) -> bool {
        self.rank(node) != UNREACHED
    }

    /// Whether an edge leads back to `node` from later in the order.
    pub fn is_loop_header(&self, node: N) -> bool {
        self.predecessors(node).iter().any(|&from| self.rank(from) >= self.rank(node))
    }

    /// The strongly connected components, each before those that it leads to (Kosaraju's algorithm).
    pub fn components(&self) -> Vec<Vec<N>> {
        let mut placed = vec![false; self.ranks.len()];
        let mut components = Vec::new();
        for &root in &self.order {
            if std::mem::replace(&mut placed[root.index()], true) {
                continue;
            }
            let mut members = vec![root];
            let mut next = 0;
            while let Some(&member) = members.get(next) {
                let unplaced = |from: &&N| !std::mem::replace(&mut placed[from.index()], true);
                members.extend(self.predecessors(member).iter().filter(unplaced));
                next += 1;
            }
            components.push(members);
        }
        components
    }
}

fn reversed<N: EntityRef>(successors: &Lists<N>, order: &[N]) -> Lists<N> {
    let mut lists = Lists { items: successors.items.clone(), extents: vec![(0, 0); successors.extents.len()] };
    successors.items.iter().for_each(|target| lists.extents[target.index()].1 += 1);
    let mut start = 0;
    for extent in &mut lists.extents {
        start += std::mem::replace(extent, (start, start)).1;
    }
    for &node in order {
        for target in successors.of(node) {
            let end = &mut lists.extents[target.index()].1;
            lists.items[*end as usize] = node;
            *end += 1;
        }
    }
    lists
}

/// Which nodes lie on every path from the entry to which others.
#[derive(Debug, Clone)]
pub struct Dominators<N> {
    parents: Vec<Option<N>>,
    /// The tree in preorder, with siblings in the graph's order: a node comes after all but its back edges' sources.
    preorder: Vec<N>,
    /// For each node, where its subtree starts and ends in `preorder`.
    extents: Vec<(u32, u32)>,
}

impl<N: EntityRef> Dominators<N> {
    /// Cooper, Harvey and Kennedy's iteration, carried out on ranks.
    pub fn new(graph: &Graph<N>) -> Self {
        let order = graph.order();
        let mut parent_ranks = vec![UNREACHED; order.len()];
        parent_ranks[0] = 0;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (rank, &node) in order.iter().enumerate().skip(1) {
                // Latest first, so that the many exits of one long chain are met in one climb.
                let sources = graph.predecessors(node).iter().rev().map(|&from| graph.rank(from));
                let parent = sources.filter(|&from| parent_ranks[from as usize] != UNREACHED).reduce(|mut a, mut b| {
                    while a != b {
                        let later = if a > b { &mut a } else { &mut b };
                        *later = parent_ranks[*later as usize];
                    }
                    a
                });
                let parent = parent.expect("a reachable node has an earlier predecessor");
                changed |= std::mem::replace(&mut parent_ranks[rank], parent) != parent;
            }
        }

        let mut sizes = vec![1; order.len()];
        for rank in (1..order.len()).rev() {
            sizes[parent_ranks[rank] as usize] += sizes[rank];
        }
        let count = graph.ranks.len();
        let mut tree = Self { parents: vec![None; count], preorder: order.to_vec(), extents: vec![(0, 0); count] };
        let mut next_child = vec![1; order.len()];
        tree.extents[order[0].index()] = (0, sizes[0]);
        for (rank, &node) in order.iter().enumerate().skip(1) {
            let parent = parent_ranks[rank] as usize;
            let start = next_child[parent];
            next_child[parent] += sizes[rank];
            next_child[rank] = start + 1;
            tree.parents[node.index()] = Some(order[parent]);
            tree.preorder[start as usize] = node;
            tree.extents[node.index()] = (start, start + sizes[rank]);
        }
        tree
    }

    /// The immediate dominator.
    pub fn parent(&self, node: N) -> Option<N> {
        self.parents[node.index()]
    }

    pub fn preorder(&self) -> &[N] {
        &self.preorder
    }

    /// Whether every path to the reachable node `node` passes through `ancestor`. A node dominates itself.
    pub fn dominates(&self, ancestor: N, node: N) -> bool {
        let (start, end) = self.extents[ancestor.index()];
        (start..end).contains(&self.extents[node.index()].0)
    }

    /// The nearest node that dominates both reachable nodes.
    pub fn common(&self, mut a: N, b: N) -> N {
        while !self.dominates(a, b) {
            a = self.parent(a).expect("the entry dominates every reachable node");
        }
        a
    }
}

/// The natural loops of a graph, each named by its header.
#[derive(Debug, Clone)]
pub struct Loops<N> {
    innermost: Vec<Option<N>>,
    outer: Vec<Option<N>>,
    depths: Vec<u32>,
}

impl<N: EntityRef> Loops<N> {
    pub fn new(graph: &Graph<N>, dominators: &Dominators<N>) -> Self {
        let count = graph.ranks.len();
        let mut loops = Self { innermost: vec![None; count], outer: vec![None; count], depths: vec![0; count] };
        let mut pending: Vec<N> = Vec::new();
        // Inner loops come later in the order, so they are found first and outer loops step over them.
        for &header in graph.order().iter().rev() {
            pending.extend(graph.predecessors(header).iter().filter(|&&from| dominators.dominates(header, from)));
            if !pending.is_empty() {
                loops.innermost[header.index()] = Some(header);
            }
            while let Some(node) = pending.pop() {
                if let Some(inner) = loops.innermost[node.index()] {
                    let outermost = std::iter::successors(Some(inner), |&inner| loops.outer(inner)).last();
                    if let Some(outermost) = outermost.filter(|&outermost| outermost != header) {
                        loops.outer[outermost.index()] = Some(header);
                        pending.extend(graph.predecessors(outermost));
                    }
                } else {
                    loops.innermost[node.index()] = Some(header);
                    pending.extend(graph.predecessors(node));
                }
            }
        }
        for &node in graph.order() {
            loops.depths[node.index()] = match loops.innermost(node) {
                Some(header) if header == node => 1 + loops.outer(header).map_or(0, |outer| loops.depth(outer)),
                Some(header) => loops.depth(header),
                None => 0,
            };
        }
        loops
    }

    /// The header of the smallest loop that holds `node`.
    pub fn innermost(&self, node: N) -> Option<N> {
        self.innermost[node.index()]
    }

    /// The header of the loop directly around the loop of `header`.
    pub fn outer(&self, header: N) -> Option<N> {
        self.outer[header.index()]
    }

    /// How many loops hold `node`.
    pub fn depth(&self, node: N) -> u32 {
        self.depths[node.index()]
    }

    pub fn contains(&self, header: N, node: N) -> bool {
        std::iter::successors(self.innermost(node), |&inner| self.outer(inner)).any(|around| around == header)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Clone, Copy, PartialEq, Eq)]
    struct Node(u32);
    cranelift_entity::entity_impl!(Node, "n");

    fn graph(edges: &[&[u32]]) -> Graph<Node> {
        Graph::new(edges.len(), Node(0), |node| edges[node.index()].iter().map(|&next| Node(next)))
    }

    #[test]
    fn dominance_agrees_with_its_definition() {
        let mut seed = 1u32;
        let mut random = |limit: u32| {
            seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            (seed >> 16) % limit
        };
        for _ in 0..300 {
            let edges: Vec<Vec<u32>> = (0..9).map(|_| (0..=random(2)).map(|_| random(9)).collect()).collect();
            let edges: Vec<&[u32]> = edges.iter().map(Vec::as_slice).collect();
            let whole = graph(&edges);
            let dominators = Dominators::new(&whole);
            for &removed in whole.order() {
                let mut cut = edges.clone();
                cut[removed.index()] = &[];
                for &node in whole.order() {
                    let expected = node == removed || !graph(&cut).is_reachable(node);
                    assert_eq!(dominators.dominates(removed, node), expected, "{edges:?}");
                }
            }
        }
    }

    #[test]
    fn loops_nest() {
        let graph = graph(&[&[1], &[2, 5], &[3, 4], &[2], &[1], &[]]);
        let loops = Loops::new(&graph, &Dominators::new(&graph));
        assert_eq!((0..6).map(|node| loops.depth(Node(node))).collect::<Vec<_>>(), [0, 1, 2, 2, 1, 0]);
        assert_eq!(graph.components().iter().map(Vec::len).collect::<Vec<_>>(), [1, 4, 1]);
    }
}
