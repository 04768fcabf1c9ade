-- Some of a job's fields stay as they were when it was submitted. Operators can still change them.

local function as_text(value)
  return type(value) == "table" and table.concat(value, ",") or value
end

---@type conduct.Policy
return {
  summary = "These stay as they were submitted: {fields}",
  why = "A job is accounted for as it was submitted.",
  settings = { fields = { "account", "wckey" } }, -- any of job's, such as partitions or qos
  pure = true,

  check = function(_, ctx)
    local before, asked = ctx.before, ctx.submitted
    if not before then return end

    for _, field in ipairs(ctx.settings.fields) do
      if as_text(asked[field]) ~= as_text(before[field]) then
        ctx.reject("A job's {field} cannot be changed.", "cancel it, and submit it again",
          { field = field })
      end
    end
  end,
}
