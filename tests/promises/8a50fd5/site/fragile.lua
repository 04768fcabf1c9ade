-- Fails on a job named crash, and on the engine's plain one. It is not pure: it keeps a count.
local calls = 0

return {
  check = function(job, ctx)
    calls = calls + 1
    if job.name == "crash" or job.name == "plain" then error("call " .. calls .. " failed") end
    if job.name == "dull" then ctx.reject("This name is dull.") end
  end,
}
