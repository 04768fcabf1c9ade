#!/usr/bin/env python3
"""Usage: data_jdupes.py DIR...

Checks `conduct data duplicates` against jdupes, which compares every byte. Deleting the spare copies
must leave one inode of each of jdupes's sets, touch no other data, and free what was promised.
"""

import json
import os
import stat
import subprocess
import sys


def report_of(*command):
    return json.loads(subprocess.check_output([*command, *map(os.path.realpath, sys.argv[1:])]))


def files_in(top):
    paths = [top] + [f"{folder}/{name}" for folder, _, names in os.walk(top) for name in names]
    return {path for path in paths if stat.S_ISREG(os.lstat(path).st_mode) and os.path.getsize(path)}


def inodes_of(paths):
    return {os.stat(path).st_ino for path in paths}


ours = report_of("conduct", "data", "duplicates", "--json", "--no-cache")
theirs = report_of("jdupes", "--recurse", "--quiet", "--hard-links", "--json")["matchSets"]
spare = {file for group in ours["groups"] for path in group["paths"][1:] for file in files_in(path)}
assert spare and theirs, "the tree holds no copies"

freed = 0
for match in theirs:
    paths = {file["filePath"] for file in match["fileList"]}
    assert len(inodes_of(paths - spare)) == 1, f"these would be left: {paths - spare} of {paths}"
    freed += (len(inodes_of(paths)) - 1) * match["fileSize"]
    spare -= paths
assert not spare, f"jdupes knows no copy of {spare}"
assert freed == ours["reclaimable"], f"jdupes would free {freed}, not {ours['reclaimable']}"
print(f"{len(theirs)} sets of equal files agree, among {ours['files']} files")
