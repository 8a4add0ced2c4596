local json = require("shop.json")
local M = {}
LIMIT = 10

--- Sums.
function M.total(items)
  local count = #items
  local function twice(a) return a * 2 end
  return twice(count)
end

function M.Cart:clear()
  self.text = [==[ ]] end ]==]
end

local function helper() end

M.empty = function() end
M["quoted"] = function() end
local shout = function(text) end

M.handlers = {
  open = function() end,
}

describe("cart", function()
  it("sums", function() end)
end)

return M
