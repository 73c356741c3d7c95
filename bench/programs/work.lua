-- Calls, tables, strings, sorting and errors, for about a second.
local function fib(n) return n < 2 and n or fib(n - 1) + fib(n - 2) end
local total, counts, words = fib(30), {}, {}
for i = 1, 600000 do
  local key = "k" .. (i * 7919 % 50021)
  counts[key] = (counts[key] or 0) + 1
  if i % 100 == 0 and not pcall(error, key) then total = total + 1 end
end
for key in pairs(counts) do words[#words + 1] = key end
table.sort(words, function(a, b) return a > b end)
for _ = 1, 10 do total = total + #table.concat(words, " "):gsub("%d+", "<%0>") end
print(total)
