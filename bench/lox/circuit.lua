-- An event-driven simulator of digital circuits. Wires tell their listeners of
-- changes, gates answer after a delay, and a pairing heap orders the events.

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

local Event = class()

function Event.new(time, serial, wire, level)
  local self = setmetatable({}, Event)
  self:init(time, serial, wire, level)
  return self
end

function Event:init(time, serial, wire, level)
  self.time = time
  self.serial = serial
  self.wire = wire
  self.level = level
  self.child = nil
  self.sibling = nil
end

function Event:precedes(other)
  if self.time ~= other.time then return self.time < other.time end
  return self.serial < other.serial
end

local function meld(a, b)
  if a == nil then return b end
  if b == nil then return a end
  if b:precedes(a) then return meld(b, a) end
  b.sibling = a.child
  a.child = b
  return a
end

-- Melds the siblings in pairs from the left, then the pairs from the right.
local function meldPairs(first)
  local pairs = nil
  while first ~= nil do
    local second = first.sibling
    local rest = nil
    if second ~= nil then rest = second.sibling end
    local pair = meld(first, second)
    pair.sibling = pairs
    pairs = pair
    first = rest
  end
  local heap = nil
  while pairs ~= nil do
    local next = pairs.sibling
    pairs.sibling = nil
    heap = meld(pairs, heap)
    pairs = next
  end
  return heap
end

local Agenda = class()

function Agenda.new()
  local self = setmetatable({}, Agenda)
  self:init()
  return self
end

function Agenda:init()
  self.now = 0
  self.scheduled = 0
  self.heap = nil
end

function Agenda:after(delay, wire, level)
  self.scheduled = self.scheduled + 1
  self.heap = meld(self.heap, Event.new(self.now + delay, self.scheduled, wire, level))
end

function Agenda:settle()
  while self.heap ~= nil do
    local event = self.heap
    self.heap = meldPairs(event.child)
    self.now = event.time
    event.wire:drive(event.level)
  end
end

local agenda = Agenda.new()

local Link = class()

function Link.new(item, next)
  local self = setmetatable({}, Link)
  self:init(item, next)
  return self
end

function Link:init(item, next)
  self.item = item
  self.next = next
end

local Wire = class()

function Wire.new()
  local self = setmetatable({}, Wire)
  self:init()
  return self
end

function Wire:init()
  self.level = false
  self.listeners = nil
end

function Wire:attach(listener)
  self.listeners = Link.new(listener, self.listeners)
end

function Wire:drive(level)
  if level == self.level then return end
  self.level = level
  local link = self.listeners
  while link ~= nil do
    link.item:changed()
    link = link.next
  end
end

local Gate = class()

function Gate:init(a, b, delay)
  self.a = a
  self.b = b
  self.delay = delay
  self.out = Wire.new()
  self.promised = false
  a:attach(self)
  b:attach(self)
  self:changed()
end

function Gate:changed()
  local level = self:logic(self.a.level, self.b.level)
  if level ~= self.promised then
    self.promised = level
    agenda:after(self.delay, self.out, level)
  end
end

local And = class(Gate)

function And.new(a, b)
  local self = setmetatable({}, And)
  self:init(a, b)
  return self
end

function And:init(a, b)
  Gate.init(self, a, b, 3)
end

function And:logic(a, b)
  return a and b
end

local Nand = class(And)

function Nand.new(a, b)
  local self = setmetatable({}, Nand)
  self:init(a, b)
  return self
end

function Nand:logic(a, b)
  return not And.logic(self, a, b)
end

local Or = class(Gate)

function Or.new(a, b)
  local self = setmetatable({}, Or)
  self:init(a, b)
  return self
end

function Or:init(a, b)
  Gate.init(self, a, b, 4)
end

function Or:logic(a, b)
  return a or b
end

local Xor = class(Gate)

function Xor.new(a, b)
  local self = setmetatable({}, Xor)
  self:init(a, b)
  return self
end

function Xor:init(a, b)
  Gate.init(self, a, b, 5)
end

function Xor:logic(a, b)
  return a ~= b
end

-- Counts how often a wire changes, glitches included.
local Probe = class()

function Probe.new(wire)
  local self = setmetatable({}, Probe)
  self:init(wire)
  return self
end

function Probe:init(wire)
  self.edges = 0
  wire:attach(self)
end

function Probe:changed()
  self.edges = self.edges + 1
end

-- A bus is a list of wires, lowest bit first.
local function makeBus(width)
  if width == 0 then return nil end
  return Link.new(Wire.new(), makeBus(width - 1))
end

local function putNumber(bus, number)
  local link = bus
  while link ~= nil do
    agenda:after(1, link.item, number % 2 == 1)
    number = floor(number / 2)
    link = link.next
  end
end

local function getNumber(bus)
  if bus == nil then return 0 end
  if bus.item.level then return 1 + 2 * getNumber(bus.next) end
  return 2 * getNumber(bus.next)
end

local ground = Wire.new()

local function adder(a, b, carry)
  if b == nil then return Link.new(carry, nil) end
  if a == nil then a = Link.new(ground, nil) end
  local half = Xor.new(a.item, b.item).out
  local onward = Nand.new(Nand.new(a.item, b.item).out, Nand.new(half, carry).out).out
  return Link.new(Xor.new(half, carry).out, adder(a.next, b.next, onward))
end

local function masked(bus, enable)
  if bus == nil then return nil end
  return Link.new(And.new(bus.item, enable).out, masked(bus.next, enable))
end

local function multiplier(a, b, partial)
  if b == nil then return partial end
  local sum = adder(partial, masked(a, b.item), ground)
  return Link.new(sum.item, multiplier(a, b.next, sum.next))
end

local function anyOf(bus)
  if bus.next == nil then return bus.item end
  return Or.new(bus.item, anyOf(bus.next)).out
end

local left = makeBus(8)
local right = makeBus(8)
local product = multiplier(left, right, nil)
local probe = Probe.new(anyOf(masked(product, left.item)))
local seed = 1
local wrong = 0
for batch = 0, 3 do
  local checksum = 0
  for i = 0, 299 do
    seed = seed * 16807 % 2147483647
    local x = seed % 256
    local y = floor(seed / 256) % 256
    putNumber(left, x)
    putNumber(right, y)
    agenda:settle()
    if getNumber(product) ~= x * y then wrong = wrong + 1 end
    checksum = (checksum * 31 + agenda.now + agenda.scheduled) % 999983
  end
  print(checksum)
end
print(probe.edges)
print(wrong)
