-- Logic programming: terms are unified, bindings are undone from a trail, and
-- a goal is a closure that may fail, add more goals, or leave a choice open.

-- The default trace cache is too small for some of these programs.
jit.opt.start("maxmcode=16384", "maxtrace=20000", "sizemcode=1024")

-- A class starts with a copy of its parent's methods, so a call needs one look-up.
local function class(parent)
  local c = {}
  for name, method in pairs(parent or {}) do c[name] = method end
  c.__index = c
  return c
end

local Term = class()

function Term:resolve()
  return self
end

function Term:isVariable()
  return false
end

function Term:isPair()
  return false
end

-- Its value is a number, a string or nil.
local Atom = class(Term)

function Atom.new(value)
  local self = setmetatable({}, Atom)
  self:init(value)
  return self
end

function Atom:init(value)
  self.value = value
end

local Pair = class(Term)

function Pair.new(head, tail)
  local self = setmetatable({}, Pair)
  self:init(head, tail)
  return self
end

function Pair:init(head, tail)
  self.head = head
  self.tail = tail
end

function Pair:isPair()
  return true
end

local trail = nil

local Variable = class(Term)

function Variable.new()
  local self = setmetatable({}, Variable)
  self:init()
  return self
end

function Variable:init()
  self.binding = nil
  self.earlier = nil
end

function Variable:resolve()
  if self.binding == nil then return self end
  return self.binding:resolve()
end

function Variable:isVariable()
  return true
end

function Variable:bind(term)
  self.binding = term
  self.earlier = trail
  trail = self
  return true
end

local function undo(mark)
  while trail ~= mark do
    trail.binding = nil
    trail = trail.earlier
  end
end

local function unify(a, b)
  a = a:resolve()
  b = b:resolve()
  if a == b then return true end
  if a:isVariable() then return a:bind(b) end
  if b:isVariable() then return b:bind(a) end
  if a:isPair() then return b:isPair() and unify(a.head, b.head) and unify(a.tail, b.tail) end
  return not b:isPair() and a.value == b.value
end

local empty = Atom.new(nil)

-- The goals that remain, and the choices to go back to.
local goals = nil
local choices = nil

local Choice = class()

function Choice.new(alternative)
  local self = setmetatable({}, Choice)
  self:init(alternative)
  return self
end

function Choice:init(alternative)
  self.pending = Pair.new(alternative, goals)
  self.mark = trail
  self.older = choices
end

local function solve(query, found)
  goals = nil
  choices = Choice.new(query)
  while choices ~= nil do
    undo(choices.mark)
    goals = choices.pending
    choices = choices.older
    local holds = true
    while holds and goals ~= nil do
      local goal = goals.head
      goals = goals.tail
      holds = goal()
    end
    if holds then found() end
  end
  undo(nil)
end

local function same(a, b)
  local function goal()
    return unify(a, b)
  end
  return goal
end

local function both(first, second)
  local function goal()
    goals = Pair.new(second, goals)
    return first()
  end
  return goal
end

local function either(first, second)
  local function goal()
    choices = Choice.new(second)
    return first()
  end
  return goal
end

-- Taking item out of list leaves rest.
local function pick(item, list, rest)
  local function goal()
    local head = Variable.new()
    local tail = Variable.new()
    local others = Variable.new()
    local split = both(same(list, Pair.new(head, tail)), same(rest, Pair.new(head, others)))
    return either(same(list, Pair.new(item, rest)), both(split, pick(item, tail, others)))()
  end
  return goal
end

local function member(item, list)
  return pick(item, list, Variable.new())
end

local function justBefore(a, b, list)
  local function goal()
    local tail = Variable.new()
    local later = both(same(list, Pair.new(Variable.new(), tail)), justBefore(a, b, tail))
    return either(same(list, Pair.new(a, Pair.new(b, Variable.new()))), later)()
  end
  return goal
end

local function beside(a, b, list)
  return either(justBefore(a, b, list), justBefore(b, a, list))
end

local function safe(queen, placed)
  local function goal()
    local row = queen:resolve().value
    local gap = 1
    local list = placed
    while list:isPair() do
      local other = list.head:resolve().value
      if other + gap == row or other - gap == row then return false end
      gap = gap + 1
      list = list.tail
    end
    return true
  end
  return goal
end

local function queens(rows, placed)
  local function goal()
    local queen = Variable.new()
    local rest = Variable.new()
    local place = both(pick(queen, rows, rest), safe(queen, placed))
    return either(same(rows, empty), both(place, queens(rest, Pair.new(queen, placed))))()
  end
  return goal
end

local function countdown(n)
  if n == 0 then return empty end
  return Pair.new(Atom.new(n), countdown(n - 1))
end

local function countSolutions(goal)
  local count = 0
  local function found()
    count = count + 1
  end
  solve(goal, found)
  return count
end

local function known(value)
  if value == nil then return Variable.new() end
  return Atom.new(value)
end

local function five(a, b, c, d, e)
  return Pair.new(a, Pair.new(b, Pair.new(c, Pair.new(d, Pair.new(e, empty)))))
end

local function house(colour, owner, pet, drink, sport)
  return five(known(colour), known(owner), known(pet), known(drink), known(sport))
end

-- The five-houses puzzle: who keeps the zebra?
local function zebraKeeper()
  local first = house(nil, "Norwegian", nil, nil, nil)
  local street = five(first, Variable.new(), house(nil, nil, nil, "milk", nil), Variable.new(), Variable.new())
  local goal = member(house("red", "English", nil, nil, nil), street)
  local function also(clue)
    goal = both(goal, clue)
  end
  also(member(house(nil, "Spanish", "dog", nil, nil), street))
  also(member(house("green", nil, nil, "coffee", nil), street))
  also(member(house(nil, "Ukrainian", nil, "tea", nil), street))
  also(justBefore(house("ivory", nil, nil, nil, nil), house("green", nil, nil, nil, nil), street))
  also(member(house(nil, nil, "snails", nil, "golf"), street))
  also(member(house("yellow", nil, nil, nil, "chess"), street))
  also(beside(house(nil, nil, nil, nil, "polo"), house(nil, nil, "fox", nil, nil), street))
  also(beside(house(nil, nil, nil, nil, "chess"), house(nil, nil, "horse", nil, nil), street))
  also(member(house(nil, nil, nil, "juice", "judo"), street))
  also(member(house(nil, "Japanese", nil, nil, "darts"), street))
  also(beside(first, house("blue", nil, nil, nil, nil), street))
  local keeper = Variable.new()
  also(member(five(Variable.new(), keeper, Atom.new("zebra"), Variable.new(), Variable.new()), street))
  local answer = nil
  local function found()
    answer = keeper:resolve().value
  end
  solve(goal, found)
  return answer
end

for size = 6, 8 do
  print(countSolutions(queens(countdown(size), empty)))
end
local keeper = nil
for round = 0, 29 do keeper = zebraKeeper() end
print(keeper)
