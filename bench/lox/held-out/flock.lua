-- A flock of birds and a few hawks over a wrapping field. Each step sorts them
-- into a grid of buckets, then updates their positions and speeds in place.

-- The default trace cache is too small for some of these programs.
jit.opt.start("maxmcode=16384", "maxtrace=20000", "sizemcode=1024")

local floor = math.floor

-- A class starts with a copy of its parent's methods, so a call needs one look-up.
local function class(parent)
  local c = {}
  for name, method in pairs(parent or {}) do c[name] = method end
  c.__index = c
  return c
end

local function squareRoot(x)
  local guess = (1 + x) / 2
  for i = 0, 7 do guess = (guess + x / guess) / 2 end
  return guess
end

local SIDE = 12
local SIGHT = 10
local EXTENT = SIDE * SIGHT

local seed = 7

local function random(limit)
  seed = seed * 16807 % 2147483647
  return seed / 2147483647 * limit
end

-- The shortest way from a to b on the wrapping field.
local function offset(a, b)
  local d = b - a
  if d > EXTENT / 2 then return d - EXTENT end
  if d < -EXTENT / 2 then return d + EXTENT end
  return d
end

local function wrap(x)
  if x < 0 then return x + EXTENT end
  if x >= EXTENT then return x - EXTENT end
  return x
end

local Bucket = class()

function Bucket.new()
  local self = setmetatable({}, Bucket)
  self:init()
  return self
end

function Bucket:init()
  self.first = nil
  self.east = nil
  self.south = nil
  self.corner = nil
end

function Bucket:walk(east, south)
  local bucket = self
  for x = 0, east - 1 do bucket = bucket.east end
  for y = 0, south - 1 do bucket = bucket.south end
  return bucket
end

-- Calls visit on each bucket of the square that has this one at its top left.
function Bucket:square(side, visit)
  local row = self
  for y = 0, side - 1 do
    local bucket = row
    for x = 0, side - 1 do
      visit(bucket)
      bucket = bucket.east
    end
    row = row.south
  end
end

local function makeRing()
  local first = Bucket.new()
  local last = first
  for x = 1, SIDE - 1 do
    last.east = Bucket.new()
    last = last.east
  end
  last.east = first
  return first
end

local function makeGrid()
  local top = makeRing()
  local row = top
  for y = 1, SIDE do
    local below = top
    if y < SIDE then below = makeRing() end
    for x = 0, SIDE - 1 do row:walk(x, 0).south = below:walk(x, 0) end
    row = below
  end
  local function findCorner(bucket)
    bucket.corner = bucket:walk(SIDE - 1, SIDE - 1)
  end
  top:square(SIDE, findCorner)
  return top
end

local Flier = class()

function Flier:init(next)
  self.next = next
  self.x = random(EXTENT)
  self.y = random(EXTENT)
  self.vx = random(2) - 1
  self.vy = random(2) - 1
  self.ax = 0
  self.ay = 0
  self.bucket = nil
  self.neighbour = nil
end

function Flier:enter(grid)
  self.bucket = grid:walk(floor(self.x / SIGHT), floor(self.y / SIGHT))
  self.neighbour = self.bucket.first
  self.bucket.first = self
end

function Flier:push(x, y, weight)
  self.ax = self.ax + x * weight
  self.ay = self.ay + y * weight
end

function Flier:look()
  local me = self
  local function scan(bucket)
    local other = bucket.first
    while other ~= nil do
      local dx = offset(me.x, other.x)
      local dy = offset(me.y, other.y)
      local squared = dx * dx + dy * dy
      if other ~= me and squared < SIGHT * SIGHT then me:react(other, dx, dy, squared) end
      other = other.neighbour
    end
  end
  self.bucket.corner:square(3, scan)
end

function Flier:move()
  self.vx = self.vx + self.ax
  self.vy = self.vy + self.ay
  self.ax = 0
  self.ay = 0
  local scale = self:cruise() / squareRoot(self.vx * self.vx + self.vy * self.vy)
  self.vx = self.vx * scale
  self.vy = self.vy * scale
  self.x = wrap(self.x + self.vx)
  self.y = wrap(self.y + self.vy)
end

local Bird = class(Flier)

function Bird.new(next)
  local self = setmetatable({}, Bird)
  self:init(next)
  return self
end

function Bird:cruise()
  return 1
end

function Bird:isHunter()
  return false
end

function Bird:react(other, dx, dy, squared)
  if other:isHunter() then
    self:push(dx, dy, -0.2)
  else
    self:push(dx, dy, 0.001 - 0.08 / (squared + 0.1))
    self:push(other.vx - self.vx, other.vy - self.vy, 0.02)
  end
end

local Hawk = class(Flier)

function Hawk.new(next)
  local self = setmetatable({}, Hawk)
  self:init(next)
  return self
end

function Hawk:init(next)
  Flier.init(self, next)
  self.strikes = 0
end

function Hawk:cruise()
  return 1.4
end

function Hawk:isHunter()
  return true
end

function Hawk:react(other, dx, dy, squared)
  if other:isHunter() then return end
  self:push(dx, dy, 0.3 / (squared + 1))
  if squared < 4 then self.strikes = self.strikes + 1 end
end

local grid = makeGrid()
local fliers = nil
for i = 0, 599 do
  if i % 100 == 0 then
    fliers = Hawk.new(fliers)
  else
    fliers = Bird.new(fliers)
  end
end

local function clear(bucket)
  bucket.first = nil
end

local function advance()
  grid:square(SIDE, clear)
  local a = fliers
  while a ~= nil do
    a:enter(grid)
    a = a.next
  end
  local b = fliers
  while b ~= nil do
    b:look()
    b = b.next
  end
  local c = fliers
  while c ~= nil do
    c:move()
    c = c.next
  end
end

local function report()
  local checksum = 0
  local strikes = 0
  local flier = fliers
  while flier ~= nil do
    checksum = (checksum * 31 + floor(flier.x * 100) + floor(flier.y)) % 999983
    if flier:isHunter() then strikes = strikes + flier.strikes end
    flier = flier.next
  end
  print(checksum)
  print(strikes)
end

for minute = 0, 3 do
  for second = 0, 99 do advance() end
  report()
end
