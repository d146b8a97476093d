// A flock of birds and a few hawks over a wrapping field. Each step sorts them
// into a grid of buckets, then updates their positions and speeds in place.
"use strict";

function squareRoot(x) {
  let guess = (1 + x) / 2;
  for (let i = 0; i < 8; i = i + 1) guess = (guess + x / guess) / 2;
  return guess;
}

const SIDE = 12;
const SIGHT = 10;
const EXTENT = SIDE * SIGHT;

let seed = 7;

function random(limit) {
  seed = seed * 16807 % 2147483647;
  return seed / 2147483647 * limit;
}

// The shortest way from a to b on the wrapping field.
function offset(a, b) {
  const d = b - a;
  if (d > EXTENT / 2) return d - EXTENT;
  if (d < -EXTENT / 2) return d + EXTENT;
  return d;
}

function wrap(x) {
  if (x < 0) return x + EXTENT;
  if (x >= EXTENT) return x - EXTENT;
  return x;
}

class Bucket {
  constructor() {
    this.first = null;
    this.east = null;
    this.south = null;
    this.corner = null;
  }

  walk(east, south) {
    let bucket = this;
    for (let x = 0; x < east; x = x + 1) bucket = bucket.east;
    for (let y = 0; y < south; y = y + 1) bucket = bucket.south;
    return bucket;
  }

  // Calls visit on each bucket of the square that has this one at its top left.
  square(side, visit) {
    let row = this;
    for (let y = 0; y < side; y = y + 1) {
      let bucket = row;
      for (let x = 0; x < side; x = x + 1) {
        visit(bucket);
        bucket = bucket.east;
      }
      row = row.south;
    }
  }
}

function makeRing() {
  const first = new Bucket();
  let last = first;
  for (let x = 1; x < SIDE; x = x + 1) {
    last.east = new Bucket();
    last = last.east;
  }
  last.east = first;
  return first;
}

function makeGrid() {
  const top = makeRing();
  let row = top;
  for (let y = 1; y <= SIDE; y = y + 1) {
    let below = top;
    if (y < SIDE) below = makeRing();
    for (let x = 0; x < SIDE; x = x + 1) row.walk(x, 0).south = below.walk(x, 0);
    row = below;
  }
  function findCorner(bucket) {
    bucket.corner = bucket.walk(SIDE - 1, SIDE - 1);
  }
  top.square(SIDE, findCorner);
  return top;
}

class Flier {
  constructor(next) {
    this.next = next;
    this.x = random(EXTENT);
    this.y = random(EXTENT);
    this.vx = random(2) - 1;
    this.vy = random(2) - 1;
    this.ax = 0;
    this.ay = 0;
    this.bucket = null;
    this.neighbour = null;
  }

  enter(grid) {
    this.bucket = grid.walk(Math.floor(this.x / SIGHT), Math.floor(this.y / SIGHT));
    this.neighbour = this.bucket.first;
    this.bucket.first = this;
  }

  push(x, y, weight) {
    this.ax = this.ax + x * weight;
    this.ay = this.ay + y * weight;
  }

  look() {
    const me = this;
    function scan(bucket) {
      for (let other = bucket.first; other !== null; other = other.neighbour) {
        const dx = offset(me.x, other.x);
        const dy = offset(me.y, other.y);
        const squared = dx * dx + dy * dy;
        if (other !== me && squared < SIGHT * SIGHT) me.react(other, dx, dy, squared);
      }
    }
    this.bucket.corner.square(3, scan);
  }

  move() {
    this.vx = this.vx + this.ax;
    this.vy = this.vy + this.ay;
    this.ax = 0;
    this.ay = 0;
    const scale = this.cruise() / squareRoot(this.vx * this.vx + this.vy * this.vy);
    this.vx = this.vx * scale;
    this.vy = this.vy * scale;
    this.x = wrap(this.x + this.vx);
    this.y = wrap(this.y + this.vy);
  }
}

class Bird extends Flier {
  cruise() {
    return 1;
  }

  isHunter() {
    return false;
  }

  react(other, dx, dy, squared) {
    if (other.isHunter()) {
      this.push(dx, dy, -0.2);
    } else {
      this.push(dx, dy, 0.001 - 0.08 / (squared + 0.1));
      this.push(other.vx - this.vx, other.vy - this.vy, 0.02);
    }
  }
}

class Hawk extends Flier {
  constructor(next) {
    super(next);
    this.strikes = 0;
  }

  cruise() {
    return 1.4;
  }

  isHunter() {
    return true;
  }

  react(other, dx, dy, squared) {
    if (other.isHunter()) return;
    this.push(dx, dy, 0.3 / (squared + 1));
    if (squared < 4) this.strikes = this.strikes + 1;
  }
}

const grid = makeGrid();
let fliers = null;
for (let i = 0; i < 600; i = i + 1) {
  if (i % 100 === 0) fliers = new Hawk(fliers);
  else fliers = new Bird(fliers);
}

function clear(bucket) {
  bucket.first = null;
}

function advance() {
  grid.square(SIDE, clear);
  for (let a = fliers; a !== null; a = a.next) a.enter(grid);
  for (let b = fliers; b !== null; b = b.next) b.look();
  for (let c = fliers; c !== null; c = c.next) c.move();
}

function report() {
  let checksum = 0;
  let strikes = 0;
  for (let flier = fliers; flier !== null; flier = flier.next) {
    checksum = (checksum * 31 + Math.floor(flier.x * 100) + Math.floor(flier.y)) % 999983;
    if (flier.isHunter()) strikes = strikes + flier.strikes;
  }
  console.log(checksum);
  console.log(strikes);
}

for (let minute = 0; minute < 4; minute = minute + 1) {
  for (let second = 0; second < 100; second = second + 1) advance();
  report();
}
