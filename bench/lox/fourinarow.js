// Four in a row, played by alpha-beta search against itself. The style is
// procedural: global state, one board changed in place, and no allocation.
"use strict";

class Cell {
  constructor(worth) {
    this.owner = 0;
    this.worth = worth;
    this.north = null;
    this.south = null;
    this.east = null;
    this.west = null;
  }
}

class Column {
  constructor(number, free, next) {
    this.number = number;
    this.free = free;
    this.next = next;
  }
}

const WIDTH = 7;
const HEIGHT = 6;
const WIN = 100000;

let columns = null;
let score = 0;
let visited = 0;
let bestColumn = null;

function distance(a, b) {
  if (a < b) return b - a;
  return a - b;
}

// Builds a column beside the cell west, and returns its lowest cell.
function buildColumn(x, west) {
  let lowest = null;
  let below = null;
  for (let y = 0; y < HEIGHT; y = y + 1) {
    let cell = new Cell(13 - 2 * distance(x, 3) - distance(2 * y, 5));
    cell.south = below;
    if (below === null) lowest = cell;
    else below.north = cell;
    if (west !== null) {
      cell.west = west;
      west.east = cell;
      west = west.north;
    }
    below = cell;
  }
  return lowest;
}

// The central columns come first, because they cut the search off soonest.
function insertColumn(list, number, lowest) {
  if (list === null || distance(number, 3) < distance(list.number, 3)) return new Column(number, lowest, list);
  list.next = insertColumn(list.next, number, lowest);
  return list;
}

function newBoard() {
  columns = null;
  score = 0;
  let west = null;
  for (let x = 0; x < WIDTH; x = x + 1) {
    west = buildColumn(x, west);
    columns = insertColumn(columns, x, west);
  }
}

function step(cell, dx, dy) {
  if (dx > 0) cell = cell.east;
  else if (dx < 0) cell = cell.west;
  if (cell === null || dy === 0) return cell;
  if (dy > 0) return cell.north;
  return cell.south;
}

function runLength(cell, dx, dy) {
  let length = 0;
  let other = step(cell, dx, dy);
  while (other !== null && other.owner === cell.owner) {
    length = length + 1;
    other = step(other, dx, dy);
  }
  return length;
}

function completesLine(cell) {
  if (runLength(cell, 0, -1) >= 3) return true;
  for (let dy = -1; dy <= 1; dy = dy + 1) {
    if (runLength(cell, 1, dy) + runLength(cell, -1, -dy) >= 3) return true;
  }
  return false;
}

// The players are 1 and -1.
function drop(column, player) {
  let cell = column.free;
  cell.owner = player;
  column.free = cell.north;
  score = score + player * cell.worth;
  return cell;
}

function takeBack(column, cell) {
  score = score - cell.owner * cell.worth;
  cell.owner = 0;
  column.free = cell;
}

function search(player, depth, alpha, beta) {
  visited = visited + 1;
  if (depth === 0) return player * score;
  let best = null;
  let choice = null;
  for (let column = columns; column !== null && alpha < beta; column = column.next) {
    if (column.free !== null) {
      let cell = drop(column, player);
      let value = WIN + depth;
      if (!completesLine(cell)) value = -search(-player, depth - 1, -beta, -alpha);
      takeBack(column, cell);
      if (best === null || value > best) {
        best = value;
        choice = column;
        if (value > alpha) alpha = value;
      }
    }
  }
  bestColumn = choice;
  if (best === null) return 0;
  return best;
}

function play(firstDepth, secondDepth) {
  newBoard();
  let player = 1;
  for (let moves = 1; moves <= WIDTH * HEIGHT; moves = moves + 1) {
    let depth = firstDepth;
    if (player < 0) depth = secondDepth;
    search(player, depth, -2 * WIN, 2 * WIN);
    if (completesLine(drop(bestColumn, player))) return player * moves;
    player = -player;
  }
  return 0;
}

for (let game = 0; game < 4; game = game + 1) {
  visited = 0;
  console.log(play(10 - game, 7 + game));
  while (visited >= 100000) visited = visited - 99991;
  console.log(visited);
}
