-- Uses every name in conduct.def.lua. The tag probe=NAME chooses what it does to a job.

local function shown(value)
  if type(value) ~= "table" then return tostring(value) end
  local items = table.move(value, 1, #value, 1, {})
  if #items == 0 then
    for key, item in pairs(value) do table.insert(items, key .. ":" .. item) end
    table.sort(items)
  end
  return "[" .. table.concat(items, "|") .. "]"
end

local function fields(object, names)
  local parts = {}
  for name in names:gmatch("%S+") do table.insert(parts, name .. "=" .. shown(object[name])) end
  return table.concat(parts, " ")
end

local rewrites, checks = {}, {}

function checks.read(job, ctx)
  for _, names in ipairs({
    "id uid gid user group groups name comment purpose exception",
    "account qos qos_list wckey mail_user partitions default_partition reservation",
    "constraint prefer nodelist exclude licenses dependency array array_tasks component",
    "std_in std_out std_err batch interactive program command",
    "held deferred requeue nice time_limit time_min max_time max_mem_per_node max_mem_per_cpu",
    "min_nodes max_nodes least_nodes nodes exclusive whole_nodes sockets_per_node threads_per_core",
    "tasks tasks_per_node tasks_per_socket tasks_per_core tasks_per_gpu overcommit",
    "cpus cpus_per_task cpus_per_node cpus_per_gpu cpu_governor",
    "mem_per_node mem_per_cpu mem_per_gpu tmp_disk",
    "gpus gpus_asked gpus_elsewhere gpus_per_job gpus_per_node gpus_per_socket gpus_per_task",
    "gpu_type shares_gpu gpu_mem least_gpu_mem gres role gpu_quota gpu_ceiling",
  }) do
    ctx.warn(fields(job, names) .. ";")
  end
end

function checks.texts(job, ctx)
  local seen
  for name, value in pairs(job.env) do seen = seen or name == "GIVEN" and value end
  ctx.warn(fields(job, "work_dir") .. " mark=" .. job.script:match("# mark: (%w+)")
    .. " line=" .. tostring(job.command_line:find("--chdir=/data", 1, true) ~= nil)
    .. " env=" .. job.env.GIVEN .. "," .. seen .. " project=" .. ctx.tag("project") .. ";")
  for _, command in ipairs(ctx.commands("sudo", "rsync")) do
    ctx.warn(fields(command, "line text words") .. ";")
  end
end

function checks.cluster(_, ctx)
  for _, kind in ipairs(ctx.kinds) do
    ctx.warn(fields(kind, "nodes count cpus sockets threads_per_core memory gpus gpu_types "
      .. "least_gpu_mem weight features partitions") .. " alike="
      .. tostring(kind.hardware == ctx.kinds[1].hardware) .. ";")
  end
  for place, card in ipairs(ctx.cards) do ctx.warn(place .. " " .. fields(card, "type memory")) end
  for _, name in ipairs({ "lab", "whole", "idle" }) do
    ctx.warn(fields(ctx.partitions[name], "name default max_time default_time min_nodes max_nodes "
      .. "gpus tier exclusive preemptible") .. ";")
  end
end

function checks.room(_, ctx)
  local kinds, smallest = ctx.candidates(), ctx.cards[1]
  ctx.warn("kinds={kinds} up={up} fits={fits} there={there} start={start} small={small};", nil, {
    kinds = #kinds, up = ctx.nodes_up(kinds), fits = { ctx.fits() }, there = ctx.fits(smallest),
    start = ctx.can_start(kinds), small = ctx.can_start(smallest),
  })
end

function checks.settings(_, ctx)
  ctx.warn(fields(ctx.settings, "flag count ratio word words time size text choice unset") .. ";")
end

function checks.library(_, ctx)
  local even = conduct.filter({ 1, 2, 3, 4 }, function(number) return number % 2 == 0 end)
  ctx.warn("{even}; {one} {first} {absent}; {part}; {time} {size}; {t:time} {s:size}.", nil, {
    even = even, one = conduct.listed("b", { "a", "b" }), absent = conduct.listed("c", { "a" }),
    first = conduct.listed({ "x", "b", "a" }, { "a", "b" }), t = 1500, s = 2048,
    part = ctx.text("a part with {count}", {}),
  })
  ctx.warn(fields(ctx, "event waited_for") .. " now=" .. math.type(ctx.now) .. ";")
end

-- What the sandbox leaves of Lua's own library.
function checks.lua(_, ctx)
  for library, names in pairs({
    [_G] = "_VERSION assert error getmetatable ipairs next pairs pcall rawequal rawget rawlen "
      .. "rawset select setmetatable tonumber tostring type xpcall",
    [string] = "byte char find format gmatch gsub len lower match pack packsize rep reverse sub "
      .. "unpack upper",
    [table] = "concat insert move pack remove sort unpack",
    [math] = "abs acos asin atan ceil cos deg exp floor fmod huge log max maxinteger min "
      .. "mininteger modf pi rad sin sqrt tan tointeger type ult",
    [utf8] = "char charpattern codepoint codes len offset",
  }) do
    for name in names:gmatch("%S+") do assert(library[name], name) end
  end
  ctx.warn("Nothing is missing.")
end

function checks.refuse(job, ctx)
  ctx.reject("This job is refused.", "use --nice={count}",
    { degree = job.nice or 0, code = "time", excusable = ctx.tag("firm") == nil })
end

function checks.excuse(_, ctx)
  if not ctx.excused() then ctx.reject("This job has no excuse.") end
end

function checks.queue(job, ctx)
  ctx.log(fields(job, "id") .. " " .. fields(ctx, "event") .. ";")
  for _, other in ipairs(ctx.jobs()) do
    ctx.log(fields(other, "id name partitions account qos interactive running time_limit cpus gpus")
      .. ";")
  end
end

function rewrites.names(job, ctx)
  job.name, job.comment, job.account, job.qos = "renamed", "probed", "physics", "long"
  job.wckey, job.mail_user, job.reservation = "key", "ana@example.org", "course"
  job.partitions, job.constraint, job.prefer = { "lab", "debug" }, "intel", "amd"
  job.nodelist, job.exclude, job.licenses = "cpu1", "cpu2", "matlab:1"
  job.dependency, job.array, job.work_dir = "singleton", "3-4", "/data"
  job.std_in, job.std_out, job.std_err = "in", "out", "err"
  job.held, job.requeue, job.nice = true, false, 7
  job.env.ADDED, job.env.GIVEN = 1, nil
  ctx.tell("It is now {name}.", { name = job.name })
end

function rewrites.sizes(job)
  job.time_limit, job.time_min, job.min_nodes, job.max_nodes = 90, 30, 2, 2
  job.tasks, job.tasks_per_node, job.tasks_per_socket, job.tasks_per_core = 4, 2, 2, 1
  job.cpus_per_task, job.cpus_per_node, job.sockets_per_node, job.threads_per_core = 3, 7, 1, 1
  job.mem_per_cpu, job.tmp_disk = 512, 100
end

function rewrites.whole(job)
  job.exclusive, job.cpu_governor, job.mem_per_node = true, "performance", math.huge
end

function rewrites.gpus(job)
  job.gpu_type, job.gpus_per_node, job.cpus_per_gpu, job.mem_per_gpu = "a100_80gb", 2, 4, 2048
  job.tasks_per_gpu, job.role, job.gpu_quota, job.gpu_ceiling = 1, "idle", 3, 5
end

function rewrites.strip(job) job.gpus = 0 end
function rewrites.card(_, ctx) ctx.use_card(ctx.cards[2]) end
function rewrites.avoid(_, ctx) ctx.keep_to({ ctx.kinds[1] }) end
function rewrites.exclude(_, ctx) ctx.keep_to({ ctx.kinds[1] }, true) end

local function hook(probes)
  return function(job, ctx)
    local probe = probes[ctx.tag("probe") or ""]
    if probe then probe(job, ctx) end
  end
end

---@type conduct.Policy
return {
  summary = "A site's own rule, with a count of {count}",
  why = "It is ours.",
  order = 20,
  code = "qos",
  pure = true,
  waivable = true,
  settings = {
    flag = false, count = 2, ratio = 1.5, word = "gpu", words = { "a", "b" },
    time = conduct.duration("8h"), size = conduct.size("20G"), text = conduct.text("hello"),
    choice = conduct.choice("first", "second"), unset = conduct.duration(),
  },
  rewrite = hook(rewrites),
  check = hook(checks),
}
