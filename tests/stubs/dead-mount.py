#!/usr/bin/env python3
"""Mounts a FUSE filesystem on FOLDER that takes every request and answers none. Needs root.

A process that touches it hangs, and once killed stays in state D, as on a dead file server.
Ending this program releases those processes and leaves the mount stale, to be unmounted. It ends
by itself when process OWNER does.
"""

import argparse
import ctypes
import os
import select
import struct

FUSE_INIT = 26
PROTOCOL = (7, 22)  # The last version whose answer to INIT is 24 bytes long.
MAX_WRITE = 4096


def mount(device, folder, user):
    options = f"fd={device},rootmode=40000,user_id={user},group_id=0,allow_other"
    libc = ctypes.CDLL(None, use_errno=True)
    if libc.mount(b"dead", os.fsencode(folder), b"fuse.dead", 0, options.encode()) != 0:
        raise OSError(ctypes.get_errno(), f"cannot mount on {folder}")


def take_request(device):
    _, opcode, unique = struct.unpack_from("IIQ", os.read(device, 1 << 20))
    if opcode == FUSE_INIT:
        body = struct.pack("IIIIHHI", *PROTOCOL, 0, 0, 0, 0, MAX_WRITE)
        os.write(device, struct.pack("IiQ", 16 + len(body), 0, unique) + body)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", metavar="FOLDER")
    parser.add_argument("owner", metavar="OWNER", type=int)
    parser.add_argument("--user", type=int, default=0, help="the uid that it is mounted for")
    options = parser.parse_args()

    device = os.open("/dev/fuse", os.O_RDWR)
    mount(device, options.folder, options.user)
    while os.path.exists(f"/proc/{options.owner}"):
        if select.select([device], [], [], 1)[0]:
            take_request(device)


if __name__ == "__main__":
    main()
