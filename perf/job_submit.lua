-- What a site writes for Slurm's own job_submit/lua: add up the user's GPUs from slurm.jobs.
-- luacheck: std lua51, globals slurm_job_submit slurm_job_modify, read globals slurm

local LIMIT = 2
local RUNNING = 1

local function gpus_of(job)
  local tres = job.tres_per_node or job.tres_per_job or ""
  return tonumber(tres:match("gpu.*:(%d+)")) or (tres:find("gpu") and 1 or 0)
end

function slurm_job_submit(request)
  local user, gpus = request.user_id, gpus_of(request)
  for _, job in pairs(slurm.jobs) do
    if job.user_id == user and job.job_state == RUNNING then gpus = gpus + gpus_of(job) end
  end
  if gpus <= LIMIT then return slurm.SUCCESS end
  slurm.log_user("You would hold %d GPUs, and the limit is %d.", gpus, LIMIT)
  return slurm.ERROR
end

function slurm_job_modify()
  return slurm.SUCCESS
end
