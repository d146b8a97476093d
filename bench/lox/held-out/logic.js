// Logic programming: terms are unified, bindings are undone from a trail, and
// a goal is a closure that may fail, add more goals, or leave a choice open.
"use strict";

class Term {
  resolve() {
    return this;
  }

  isVariable() {
    return false;
  }

  isPair() {
    return false;
  }
}

// Its value is a number, a string or nil.
class Atom extends Term {
  constructor(value) {
    super();
    this.value = value;
  }
}

class Pair extends Term {
  constructor(head, tail) {
    super();
    this.head = head;
    this.tail = tail;
  }

  isPair() {
    return true;
  }
}

let trail = null;

class Variable extends Term {
  constructor() {
    super();
    this.binding = null;
    this.earlier = null;
  }

  resolve() {
    if (this.binding === null) return this;
    return this.binding.resolve();
  }

  isVariable() {
    return true;
  }

  bind(term) {
    this.binding = term;
    this.earlier = trail;
    trail = this;
    return true;
  }
}

function undo(mark) {
  while (trail !== mark) {
    trail.binding = null;
    trail = trail.earlier;
  }
}

function unify(a, b) {
  a = a.resolve();
  b = b.resolve();
  if (a === b) return true;
  if (a.isVariable()) return a.bind(b);
  if (b.isVariable()) return b.bind(a);
  if (a.isPair()) return b.isPair() && unify(a.head, b.head) && unify(a.tail, b.tail);
  return !b.isPair() && a.value === b.value;
}

const empty = new Atom(null);

// The goals that remain, and the choices to go back to.
let goals = null;
let choices = null;

class Choice {
  constructor(alternative) {
    this.pending = new Pair(alternative, goals);
    this.mark = trail;
    this.older = choices;
  }
}

function solve(query, found) {
  goals = null;
  choices = new Choice(query);
  while (choices !== null) {
    undo(choices.mark);
    goals = choices.pending;
    choices = choices.older;
    let holds = true;
    while (holds && goals !== null) {
      let goal = goals.head;
      goals = goals.tail;
      holds = goal();
    }
    if (holds) found();
  }
  undo(null);
}

function same(a, b) {
  function goal() {
    return unify(a, b);
  }
  return goal;
}

function both(first, second) {
  function goal() {
    goals = new Pair(second, goals);
    return first();
  }
  return goal;
}

function either(first, second) {
  function goal() {
    choices = new Choice(second);
    return first();
  }
  return goal;
}

// Taking item out of list leaves rest.
function pick(item, list, rest) {
  function goal() {
    const head = new Variable();
    const tail = new Variable();
    const others = new Variable();
    const split = both(same(list, new Pair(head, tail)), same(rest, new Pair(head, others)));
    return either(same(list, new Pair(item, rest)), both(split, pick(item, tail, others)))();
  }
  return goal;
}

function member(item, list) {
  return pick(item, list, new Variable());
}

function justBefore(a, b, list) {
  function goal() {
    const tail = new Variable();
    const later = both(same(list, new Pair(new Variable(), tail)), justBefore(a, b, tail));
    return either(same(list, new Pair(a, new Pair(b, new Variable()))), later)();
  }
  return goal;
}

function beside(a, b, list) {
  return either(justBefore(a, b, list), justBefore(b, a, list));
}

function safe(queen, placed) {
  function goal() {
    const row = queen.resolve().value;
    let gap = 1;
    for (let list = placed; list.isPair(); list = list.tail) {
      const other = list.head.resolve().value;
      if (other + gap === row || other - gap === row) return false;
      gap = gap + 1;
    }
    return true;
  }
  return goal;
}

function queens(rows, placed) {
  function goal() {
    const queen = new Variable();
    const rest = new Variable();
    const place = both(pick(queen, rows, rest), safe(queen, placed));
    return either(same(rows, empty), both(place, queens(rest, new Pair(queen, placed))))();
  }
  return goal;
}

function countdown(n) {
  if (n === 0) return empty;
  return new Pair(new Atom(n), countdown(n - 1));
}

function countSolutions(goal) {
  let count = 0;
  function found() {
    count = count + 1;
  }
  solve(goal, found);
  return count;
}

function known(value) {
  if (value === null) return new Variable();
  return new Atom(value);
}

function five(a, b, c, d, e) {
  return new Pair(a, new Pair(b, new Pair(c, new Pair(d, new Pair(e, empty)))));
}

function house(colour, owner, pet, drink, sport) {
  return five(known(colour), known(owner), known(pet), known(drink), known(sport));
}

// The five-houses puzzle: who keeps the zebra?
function zebraKeeper() {
  const first = house(null, "Norwegian", null, null, null);
  const street = five(first, new Variable(), house(null, null, null, "milk", null), new Variable(), new Variable());
  let goal = member(house("red", "English", null, null, null), street);
  function also(clue) {
    goal = both(goal, clue);
  }
  also(member(house(null, "Spanish", "dog", null, null), street));
  also(member(house("green", null, null, "coffee", null), street));
  also(member(house(null, "Ukrainian", null, "tea", null), street));
  also(justBefore(house("ivory", null, null, null, null), house("green", null, null, null, null), street));
  also(member(house(null, null, "snails", null, "golf"), street));
  also(member(house("yellow", null, null, null, "chess"), street));
  also(beside(house(null, null, null, null, "polo"), house(null, null, "fox", null, null), street));
  also(beside(house(null, null, null, null, "chess"), house(null, null, "horse", null, null), street));
  also(member(house(null, null, null, "juice", "judo"), street));
  also(member(house(null, "Japanese", null, null, "darts"), street));
  also(beside(first, house("blue", null, null, null, null), street));
  let keeper = new Variable();
  also(member(five(new Variable(), keeper, new Atom("zebra"), new Variable(), new Variable()), street));
  let answer = null;
  function found() {
    answer = keeper.resolve().value;
  }
  solve(goal, found);
  return answer;
}

for (let size = 6; size <= 8; size = size + 1) {
  console.log(countSolutions(queens(countdown(size), empty)));
}
let keeper = null;
for (let round = 0; round < 30; round = round + 1) keeper = zebraKeeper();
console.log(keeper);
