// An event-driven simulator of digital circuits. Wires tell their listeners of
// changes, gates answer after a delay, and a pairing heap orders the events.
"use strict";

class Event {
  constructor(time, serial, wire, level) {
    this.time = time;
    this.serial = serial;
    this.wire = wire;
    this.level = level;
    this.child = null;
    this.sibling = null;
  }

  precedes(other) {
    if (this.time !== other.time) return this.time < other.time;
    return this.serial < other.serial;
  }
}

function meld(a, b) {
  if (a === null) return b;
  if (b === null) return a;
  if (b.precedes(a)) return meld(b, a);
  b.sibling = a.child;
  a.child = b;
  return a;
}

// Melds the siblings in pairs from the left, then the pairs from the right.
function meldPairs(first) {
  let pairs = null;
  while (first !== null) {
    const second = first.sibling;
    let rest = null;
    if (second !== null) rest = second.sibling;
    const pair = meld(first, second);
    pair.sibling = pairs;
    pairs = pair;
    first = rest;
  }
  let heap = null;
  while (pairs !== null) {
    const next = pairs.sibling;
    pairs.sibling = null;
    heap = meld(pairs, heap);
    pairs = next;
  }
  return heap;
}

class Agenda {
  constructor() {
    this.now = 0;
    this.scheduled = 0;
    this.heap = null;
  }

  after(delay, wire, level) {
    this.scheduled = this.scheduled + 1;
    this.heap = meld(this.heap, new Event(this.now + delay, this.scheduled, wire, level));
  }

  settle() {
    while (this.heap !== null) {
      const event = this.heap;
      this.heap = meldPairs(event.child);
      this.now = event.time;
      event.wire.drive(event.level);
    }
  }
}

const agenda = new Agenda();

class Link {
  constructor(item, next) {
    this.item = item;
    this.next = next;
  }
}

class Wire {
  constructor() {
    this.level = false;
    this.listeners = null;
  }

  attach(listener) {
    this.listeners = new Link(listener, this.listeners);
  }

  drive(level) {
    if (level === this.level) return;
    this.level = level;
    for (let link = this.listeners; link !== null; link = link.next) {
      link.item.changed();
    }
  }
}

class Gate {
  constructor(a, b, delay) {
    this.a = a;
    this.b = b;
    this.delay = delay;
    this.out = new Wire();
    this.promised = false;
    a.attach(this);
    b.attach(this);
    this.changed();
  }

  changed() {
    const level = this.logic(this.a.level, this.b.level);
    if (level !== this.promised) {
      this.promised = level;
      agenda.after(this.delay, this.out, level);
    }
  }
}

class And extends Gate {
  constructor(a, b) {
    super(a, b, 3);
  }

  logic(a, b) {
    return a && b;
  }
}

class Nand extends And {
  logic(a, b) {
    return !super.logic(a, b);
  }
}

class Or extends Gate {
  constructor(a, b) {
    super(a, b, 4);
  }

  logic(a, b) {
    return a || b;
  }
}

class Xor extends Gate {
  constructor(a, b) {
    super(a, b, 5);
  }

  logic(a, b) {
    return a !== b;
  }
}

// Counts how often a wire changes, glitches included.
class Probe {
  constructor(wire) {
    this.edges = 0;
    wire.attach(this);
  }

  changed() {
    this.edges = this.edges + 1;
  }
}

// A bus is a list of wires, lowest bit first.
function makeBus(width) {
  if (width === 0) return null;
  return new Link(new Wire(), makeBus(width - 1));
}

function putNumber(bus, number) {
  for (let link = bus; link !== null; link = link.next) {
    agenda.after(1, link.item, number % 2 === 1);
    number = Math.floor(number / 2);
  }
}

function getNumber(bus) {
  if (bus === null) return 0;
  if (bus.item.level) return 1 + 2 * getNumber(bus.next);
  return 2 * getNumber(bus.next);
}

const ground = new Wire();

function adder(a, b, carry) {
  if (b === null) return new Link(carry, null);
  if (a === null) a = new Link(ground, null);
  const half = new Xor(a.item, b.item).out;
  const onward = new Nand(new Nand(a.item, b.item).out, new Nand(half, carry).out).out;
  return new Link(new Xor(half, carry).out, adder(a.next, b.next, onward));
}

function masked(bus, enable) {
  if (bus === null) return null;
  return new Link(new And(bus.item, enable).out, masked(bus.next, enable));
}

function multiplier(a, b, partial) {
  if (b === null) return partial;
  const sum = adder(partial, masked(a, b.item), ground);
  return new Link(sum.item, multiplier(a, b.next, sum.next));
}

function anyOf(bus) {
  if (bus.next === null) return bus.item;
  return new Or(bus.item, anyOf(bus.next)).out;
}

const left = makeBus(8);
const right = makeBus(8);
const product = multiplier(left, right, null);
const probe = new Probe(anyOf(masked(product, left.item)));
let seed = 1;
let wrong = 0;
for (let batch = 0; batch < 4; batch = batch + 1) {
  let checksum = 0;
  for (let i = 0; i < 300; i = i + 1) {
    seed = seed * 16807 % 2147483647;
    const x = seed % 256;
    const y = Math.floor(seed / 256) % 256;
    putNumber(left, x);
    putNumber(right, y);
    agenda.settle();
    if (getNumber(product) !== x * y) wrong = wrong + 1;
    checksum = (checksum * 31 + agenda.now + agenda.scheduled) % 999983;
  }
  console.log(checksum);
}
console.log(probe.edges);
console.log(wrong);
