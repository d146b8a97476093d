-- Four in a row, played by alpha-beta search against itself. The style is
-- procedural: global state, one board changed in place, and no allocation.

-- The default trace cache is too small for some of these programs.
jit.opt.start("maxmcode=16384", "maxtrace=20000", "sizemcode=1024")

-- A class starts with a copy of its parent's methods, so a call needs one look-up.
local function class(parent)
  local c = {}
  for name, method in pairs(parent or {}) do c[name] = method end
  c.__index = c
  return c
end

local Cell = class()

function Cell.new(worth)
  local self = setmetatable({}, Cell)
  self:init(worth)
  return self
end

function Cell:init(worth)
  self.owner = 0
  self.worth = worth
  self.north = nil
  self.south = nil
  self.east = nil
  self.west = nil
end

local Column = class()

function Column.new(number, free, next)
  local self = setmetatable({}, Column)
  self:init(number, free, next)
  return self
end

function Column:init(number, free, next)
  self.number = number
  self.free = free
  self.next = next
end

local WIDTH = 7
local HEIGHT = 6
local WIN = 100000

local columns = nil
local score = 0
local visited = 0
local bestColumn = nil

local function distance(a, b)
  if a < b then return b - a end
  return a - b
end

-- Builds a column beside the cell west, and returns its lowest cell.
local function buildColumn(x, west)
  local lowest = nil
  local below = nil
  for y = 0, HEIGHT - 1 do
    local cell = Cell.new(13 - 2 * distance(x, 3) - distance(2 * y, 5))
    cell.south = below
    if below == nil then
      lowest = cell
    else
      below.north = cell
    end
    if west ~= nil then
      cell.west = west
      west.east = cell
      west = west.north
    end
    below = cell
  end
  return lowest
end

-- The central columns come first, because they cut the search off soonest.
local function insertColumn(list, number, lowest)
  if list == nil or distance(number, 3) < distance(list.number, 3) then return Column.new(number, lowest, list) end
  list.next = insertColumn(list.next, number, lowest)
  return list
end

local function newBoard()
  columns = nil
  score = 0
  local west = nil
  for x = 0, WIDTH - 1 do
    west = buildColumn(x, west)
    columns = insertColumn(columns, x, west)
  end
end

local function step(cell, dx, dy)
  if dx > 0 then
    cell = cell.east
  elseif dx < 0 then
    cell = cell.west
  end
  if cell == nil or dy == 0 then return cell end
  if dy > 0 then return cell.north end
  return cell.south
end

local function runLength(cell, dx, dy)
  local length = 0
  local other = step(cell, dx, dy)
  while other ~= nil and other.owner == cell.owner do
    length = length + 1
    other = step(other, dx, dy)
  end
  return length
end

local function completesLine(cell)
  if runLength(cell, 0, -1) >= 3 then return true end
  for dy = -1, 1 do
    if runLength(cell, 1, dy) + runLength(cell, -1, -dy) >= 3 then return true end
  end
  return false
end

-- The players are 1 and -1.
local function drop(column, player)
  local cell = column.free
  cell.owner = player
  column.free = cell.north
  score = score + player * cell.worth
  return cell
end

local function takeBack(column, cell)
  score = score - cell.owner * cell.worth
  cell.owner = 0
  column.free = cell
end

local function search(player, depth, alpha, beta)
  visited = visited + 1
  if depth == 0 then return player * score end
  local best = nil
  local choice = nil
  local column = columns
  while column ~= nil and alpha < beta do
    if column.free ~= nil then
      local cell = drop(column, player)
      local value = WIN + depth
      if not completesLine(cell) then value = -search(-player, depth - 1, -beta, -alpha) end
      takeBack(column, cell)
      if best == nil or value > best then
        best = value
        choice = column
        if value > alpha then alpha = value end
      end
    end
    column = column.next
  end
  bestColumn = choice
  if best == nil then return 0 end
  return best
end

local function play(firstDepth, secondDepth)
  newBoard()
  local player = 1
  for moves = 1, WIDTH * HEIGHT do
    local depth = firstDepth
    if player < 0 then depth = secondDepth end
    search(player, depth, -2 * WIN, 2 * WIN)
    if completesLine(drop(bestColumn, player)) then return player * moves end
    player = -player
  end
  return 0
end

for game = 0, 3 do
  visited = 0
  print(play(10 - game, 7 + game))
  while visited >= 100000 do visited = visited - 99991 end
  print(visited)
end
