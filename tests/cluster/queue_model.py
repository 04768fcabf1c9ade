#!/usr/bin/env python3
"""Usage: queue_model.py steps|rush SEED STEPS USER...

Random submissions, edits, holds, grants and restarts on the private cluster in $CLUSTER.

steps  Jobs run until they are cancelled. After each step, the running jobs must become exactly
       those that the invariants in docs/internals.md allow.
rush   Jobs end by themselves, and nothing is waited for. They log when they hold their GPUs.
"""
import os
import pwd
import random
import subprocess
import sys
import time
from dataclasses import dataclass

CLUSTER = os.environ["CLUSTER"]
SCRIPT = os.path.join(os.path.dirname(__file__), "../../scripts/cluster")
LIMITS = ["-t10", "--mem=1G"]
USUAL, CEILING = 2, 4
history = []


@dataclass
class Job:
    user: str
    gpus: int
    excused: bool = False
    held: bool = False
    after: str = ""  # the job that it depends on
    stuck: bool = False  # on the drained node
    editable: bool = False
    running: bool = False


def fail(text):
    sys.exit("\n".join([*history, text, run("root", "squeue", "-r", "-o%i %u %T %Q %b %r %W")]))


def run(user, *command, check=True):
    entry = pwd.getpwnam(user)
    done = subprocess.run(command, user=entry.pw_uid, group=entry.pw_gid, capture_output=True, text=True)
    if check and done.returncode != 0:
        sys.exit("\n".join([*history, f"{command} failed: {done.stderr}"]))
    return done.stdout.strip()


def do(user, *command, check=True):
    output = run(user, *command, check=check)
    history.append(f"{user}: {' '.join(command).split(' --wrap')[0]} {output}")
    return output


def wait_until(condition, what):
    deadline = time.monotonic() + 90
    while not condition():
        if time.monotonic() > deadline:
            fail(f"Still not so: {what()}")
        time.sleep(0.1)


def queue():
    """Each job's state and priority. A heterogeneous job goes by its first component."""
    rows = (line.split() for line in run("root", "squeue", "-rh", "-o%i %T %Q").splitlines())
    return {name.removesuffix("+0"): (state, int(priority)) for name, state, priority in rows}


class Lab:
    def __init__(self, seed, users, work):
        self.random = random.Random(seed)
        self.users, self.work = users, work
        self.limits = dict.fromkeys(users, USUAL)
        self.jobs = {}
        self.gates = dict.fromkeys(users, "")
        self.probes = {user: self.sbatch(user, 1, "--gres=gpu:1", "--hold") for user in users}
        do("root", "scontrol", "update", "NodeName=drained", "State=DRAIN", "Reason=test")
        for user in users:
            self.set_limit(user, USUAL)

    def sbatch(self, user, gpus, *options):
        return do(user, "sbatch", "--parsable", *LIMITS, *options, "--wrap", self.work(user, gpus))

    def pick(self, user, wanted):
        names = [name for name, job in self.jobs.items() if job.user == user and wanted(job)]
        return self.random.choice(names) if names else None

    def submit(self, user, kinds):
        kind = self.random.choice(kinds)
        kind = "plain" if kind == "het" and self.limits[user] < 2 else kind
        job = Job(user, 2 if kind == "het" else self.random.randint(1, min(self.limits[user], 3)))
        options = [f"--gres=gpu:{job.gpus}", f"--nice={self.random.choice([0, 0, 500])}"]
        if kind == "het":
            options = ["--gres=gpu:1", ":", *LIMITS, "--gres=gpu:1"]
        elif kind == "array":
            options.append("--array=1-3")
        elif kind == "held":
            job.held = True
            options.append("--hold")
        elif kind == "excused":
            job.excused = True
            options.append("--comment=exception=deadline")
        elif kind == "stuck":
            job.stuck = True
            options.append("-wdrained")
        elif kind == "dependent":
            job.after = self.gates[user] = self.gates[user] or self.sbatch(user, 0, "--hold")
            options.append(f"--dependency=afterany:{job.after}")
        job.editable = kind not in ("het", "array")
        name = self.sbatch(user, job.gpus, *options)
        for task in ("_1", "_2", "_3") if kind == "array" else ("",):
            self.jobs[name + task] = Job(**vars(job))

    def open_gate(self, user):
        if self.gates[user]:
            do(user, "scancel", self.gates[user])
            for job in self.jobs.values():
                job.after = "" if job.user == user else job.after
            self.gates[user] = ""

    def edit(self, user, check=True, resize=True):
        name = self.pick(user, lambda job: job.editable and not job.running and not self.is_too_large(job))
        if not name:
            return
        job, choice = self.jobs[name], self.random.randrange(3 if resize else 2)
        if choice == 0 or job.held:
            do(user, "scontrol", "release" if job.held else "hold", name, check=check)
            job.held = not job.held
        elif choice == 1:
            do(user, "scontrol", "update", f"JobId={name}", "Nice=2000", check=check)
        else:
            job.gpus = self.random.randint(1, min(self.limits[user], 2))
            do(user, "scontrol", "update", f"JobId={name}", f"Gres=gpu:{job.gpus}")

    def finish(self, user):
        name = self.pick(user, lambda job: job.running)
        if name:
            do(user, "scancel", name)
            del self.jobs[name]

    def set_limit(self, user, limit):
        self.limits[user] = limit
        history.append(f"{user} may have {limit}")
        with open(f"{CLUSTER}/conduct.conf.new", "w") as file:
            file.write(f"[conduct]\nstate_dir = {CLUSTER}/conduct-state\n")
            for name, most in self.limits.items():
                file.write(f"[grant {name}]\nuser = {name}\nuntil = 2999-01-01\ngpu-limit.max = {most}\n")
        os.rename(file.name, f"{CLUSTER}/conduct.conf")
        wait_until(lambda: f"gpu_quota={limit}" in run("root", "scontrol", "show", "job", self.probes[user]),
                   lambda: "waiting jobs have the new limit")

    def upset_controller(self):
        if self.random.random() < 0.5:
            do("root", "scontrol", "reconfigure")
        else:
            history.append("restart")
            subprocess.run([SCRIPT, "restart-controller", CLUSTER], check=True)

    def is_too_large(self, job):
        return job.gpus > (CEILING if job.excused else self.limits[job.user])

    def due_to_start(self, user, priorities):
        own = {name: job for name, job in self.jobs.items() if job.user == user}
        counted = sum(job.gpus for job in own.values() if job.running and not job.excused)
        total = sum(job.gpus for job in own.values() if job.running)
        waiting = [name for name, job in own.items()
                   if not (job.running or job.held or job.after or job.stuck or self.is_too_large(job))]
        limit_reached = False
        for name in sorted(waiting, key=lambda name: -priorities[name][1]):
            job = own[name]
            if limit_reached and not job.excused:
                continue
            if total + job.gpus > CEILING:
                return
            if not job.excused and counted + job.gpus > self.limits[user]:
                limit_reached = True
                continue
            counted += 0 if job.excused else job.gpus
            total += job.gpus
            yield name

    def settle(self):
        wrong = []

        def is_settled():
            seen = queue()
            due = {name for user in self.users for name in self.due_to_start(user, seen)}
            started = {name for name, job in self.jobs.items() if seen[name][0] == "RUNNING" and not job.running}
            wrong[:] = [f"{sorted(due)} should start, and {sorted(started)} did"]
            if due != started or any(state == "COMPLETING" for state, _ in seen.values()):
                return False
            for name in started:
                self.jobs[name].running = True
            return True

        wait_until(is_settled, lambda: wrong[0])


def steps(seed, count, users):
    lab = Lab(seed, users, lambda user, gpus: "exec sleep 3600")
    kinds = ["plain"] * 4 + ["het", "array", "held", "excused", "stuck", "dependent"]
    for step in range(count):
        for user in users:
            roll = lab.random.random()
            if roll < 0.42:
                lab.submit(user, kinds)
            elif roll < 0.72:
                lab.finish(user)
            elif roll < 0.88:
                lab.edit(user)
            elif roll < 0.93:
                lab.open_gate(user)
            else:
                lab.set_limit(user, lab.random.choice([1, 2, 3, 4]))
        if step % 10 == 9:
            lab.upset_controller()
        lab.settle()
    lab.upset_controller()  # which gives a job that should not start the time to do so
    lab.settle()


def rush(seed, count, users):
    log = f"{CLUSTER}/work/held"
    os.close(os.open(log, os.O_CREAT | os.O_TRUNC))
    os.chmod(log, 0o666)
    lab = Lab(seed, users, lambda user, gpus: f"echo {user} {gpus} >>{log}; sleep 0.2; echo {user} -{gpus} >>{log}")
    for step in range(count):
        for user in users:
            if lab.random.random() < 0.5:
                lab.submit(user, ["plain"] * 4 + ["het", "array", "held", "stuck", "dependent"])
            else:
                lab.edit(user, check=False, resize=False)  # the job may have started
        if step % 10 == 9:
            lab.upset_controller()

    do("root", "scancel", *lab.probes.values())
    wait_until(lambda: "UNKNOWN" not in run("root", "scontrol", "show", "nodes"), lambda: "the nodes have registered")
    do("root", "scontrol", "update", "NodeName=drained", "State=RESUME")
    for user in users:
        lab.open_gate(user)
    for name in queue():
        run("root", "scontrol", "release", name, check=False)
    wait_until(lambda: not queue(), lambda: "every job has ended")

    held, ended = dict.fromkeys(users, 0), 0
    with open(log) as lines:
        for user, gpus in map(str.split, lines):
            held[user] += int(gpus)
            ended += int(gpus) < 0
            if held[user] > USUAL:
                fail(f"{user} held {held[user]} GPUs")
    if ended != len(lab.jobs):
        fail(f"{ended} of {len(lab.jobs)} jobs ran to their end")


if __name__ == "__main__":
    {"steps": steps, "rush": rush}[sys.argv[1]](int(sys.argv[2]), int(sys.argv[3]), sys.argv[4:])
