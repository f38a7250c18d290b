"""stopwatch.py RESULT COMMAND...: runs COMMAND and writes its wall seconds, CPU seconds and peak KiB to RESULT.

Linux charges a process with the peak memory of the one that started it, so this is a small program of its own.
"""

import os
import sys
import time

start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
wall = time.perf_counter() - start
with open(sys.argv[1], "w") as result:
    print(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss, file=result)
sys.exit(os.waitstatus_to_exitcode(status))
