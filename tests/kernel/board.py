"""A guest as a board with two clusters: a test cpufreq driver, and a PMU that follows its clock."""
import re
import time
from collections import Counter

import pytest

CPUFREQ = "/sys/devices/system/cpu/cpufreq"
DRIVER = "/sys/module/test_cpufreq/parameters"
PMU = "/sys/module/test_pmu/parameters"
TRACING = "/sys/kernel/tracing"
PATIENCE_S = 60

# Cycles, nanoseconds of stall and refills for 1000 instructions. MEMORY stalls for 95% of its time
# at 1800 MHz, which makes it 2.5% slower at 1200, 4% at 1000, 6.25% at 800 and 10% at 600.
COMPUTE = "1000 0 0"
MEMORY = "900 9500 300"
FITS_MEMORY = range(800, 1201)  # a step either way, since the host's load is the guest's noise


class Board:
    """policy0 has CPUs 0 and 1, and policy2 has CPU 2 alone. That is the one to watch: the tests'
    own commands stay on CPU 0, and a busy host makes an idle neighbour look loaded."""

    CPUS = 3

    def __init__(self, guest):
        self.guest = guest
        guest.run("taskset -p 1 1; echo 1 >/sys/kernel/rcu_expedited")

    def start(self, driver="", test_pmu=True):
        # The test PMU takes only the events that are opened after it is loaded.
        counters = ["test_pmu", "linefill"] if test_pmu else ["linefill", "test_pmu"]
        self.guest.load(*counters, f"test_cpufreq {driver}", "cpufreq_linefill")
        self.govern("linefill")
        self.guest.write(f"{TRACING}/events/cpufreq_linefill/enable", 1)

    def stop(self):
        self.guest.run("for pid in $(cat busy*); do kill $pid; done; rm -f busy*")
        self.govern("performance")
        self.guest.unload_all()
        self.guest.check_kernel()

    def govern(self, name):
        for policy in 0, 2:
            self.write("scaling_governor", name, policy)

    def read(self, name, policy=2):
        return self.guest.read(f"{CPUFREQ}/policy{policy}/{name}")

    def write(self, name, value, policy=2):
        self.guest.write(f"{CPUFREQ}/policy{policy}/{name}", value)

    def work(self, cpu, workload, command="while :; do :; done"):
        self.guest.write(f"{PMU}/workload", f"{cpu} {workload}")
        self.guest.run(f"""[ ! -f busy{cpu} ] || exit 0
            taskset -c {cpu} sh -c '{command}' >/dev/null &
            echo $! >busy{cpu}""")

    def rest(self, cpu):
        self.guest.run(f"kill $(cat busy{cpu}); rm busy{cpu}")

    def decisions(self, policy=2, count=30):
        """The next decisions for a busy policy, from the tracepoint."""
        self.guest.write(f"{TRACING}/events/cpufreq_linefill/filter", f"policy == {policy}")
        self.guest.write(f"{TRACING}/trace", "")
        for _ in patience():
            time.sleep(0.5)
            lines = self.guest.run(f"grep policy= {TRACING}/trace | tail -n {count}").stdout
            if lines.count("\n") >= count:
                return [dict(re.findall(r"(\w+)=(\S+)", line)) for line in lines.splitlines()]

    def settles(self, wanted_mhz, reason, policy=2):
        """Waits until most decisions in a row are for one of these frequencies, for this reason."""
        for _ in patience():
            decisions = self.decisions(policy)
            right = [decision for decision in decisions if decision["reason"] == reason and
                     int(decision["khz"]) // 1000 in wanted_mhz]
            if len(right) >= 0.7 * len(decisions):
                return right
            print(Counter((decision["khz"], decision["reason"]) for decision in decisions))

    def reaches(self, name, value, policy=2):
        for _ in patience():
            if self.read(name, policy) == str(value):
                return
            time.sleep(0.1)


def patience():
    deadline = time.monotonic() + PATIENCE_S
    while time.monotonic() < deadline:
        yield
    pytest.fail(f"not so after {PATIENCE_S} s")
