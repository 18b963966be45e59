"""cpufreq_linefill.ko in a guest. tests/kernel/test_governor_drivers.py has the rarer cases."""
import re

import pytest

from board import COMPUTE, CPUFREQ, DRIVER, FITS_MEMORY, MEMORY

pytestmark = pytest.mark.kernel


def test_compute_goes_to_the_top_memory_lower_and_idle_to_the_bottom(board):
    board.start()
    assert board.read("linefill/budget_percent") == "5"
    assert board.read("linefill/mode") == "counters"
    board.work(2, COMPUTE)
    board.settles([1800], "top")
    board.work(2, MEMORY)
    last = board.settles(FITS_MEMORY, "budget")[-1]
    assert last["cpu"] == "2" and 0 <= int(last["slowdown_permille"]) <= 50
    assert int(last["misses"]) / int(last["instructions"]) == pytest.approx(0.3, rel=0.05)
    board.work(2, COMPUTE)
    board.settles([1800], "top")
    board.rest(2)
    board.reaches("scaling_cur_freq", 200000)
    assert re.fullmatch(r"khz=\d+ reason=\S+ cpu=2 load_permille=\d+ slowdown_permille=-?\d+",
                        board.read("linefill/decision"))


def test_clusters_decide_apart_and_each_serves_its_most_demanding_cpu(board):
    board.start()
    board.work(1, COMPUTE)
    board.work(2, MEMORY)
    board.settles(FITS_MEMORY, "budget")
    board.settles([1800], "top", policy=0)
    board.rest(2)
    board.work(0, MEMORY)
    assert "1" in {decision["cpu"] for decision in board.settles([1800], "top", policy=0)}


def test_policy_and_thermal_limits_hold(board):
    board.start()
    board.write("scaling_min_freq", 1400000)
    board.guest.write(f"{DRIVER}/thermal_khz", 1600000)
    board.work(2, COMPUTE)
    board.settles([1600], "top")
    board.guest.write(f"{DRIVER}/lowest_khz", 9999999)
    board.guest.write(f"{DRIVER}/highest_khz", 0)
    board.work(2, MEMORY)
    board.settles([1400], "budget")
    board.work(2, COMPUTE)
    board.settles([1600], "top")
    board.rest(2)
    board.reaches("scaling_cur_freq", 1400000)
    assert board.guest.read(f"{DRIVER}/lowest_khz") == "1400000"
    assert board.guest.read(f"{DRIVER}/highest_khz") == "1600000"
    board.write("scaling_min_freq", 200000)
    board.reaches("scaling_cur_freq", 200000)


def test_dead_counters_give_ondemand_and_say_so_once(board):
    """The counters are those of QEMU's own PMU, which counts no refills."""
    board.start(test_pmu=False)
    assert re.fullmatch(r"ondemand \(cpu2 (instructions|refills): .+\)",
                        board.read("linefill/mode"))
    board.work(2, MEMORY)
    board.settles([1800], "no-counters")
    board.rest(2)
    board.work(2, MEMORY, "while :; do usleep 10000; done")
    partial = [decision for decision in board.decisions() if int(decision["load_permille"]) < 940]
    assert partial
    for decision in partial:
        ondemand_mhz = 200 + 1.6 * int(decision["load_permille"])
        assert abs(int(decision["khz"]) / 1000 - ondemand_mhz) <= 101
    board.rest(2)
    board.reaches("scaling_cur_freq", 200000)
    assert sum("like ondemand" in text for _, text in board.guest.log()) == 1


def test_200_switches_with_hotplug_leave_a_clean_log(board):
    board.start()
    board.guest.load("cpufreq_ondemand")
    board.work(0, MEMORY, f"while :; do cat {CPUFREQ}/policy*/linefill/* 2>&1; usleep 50000; done")
    board.guest.run(f"""for round in $(seq 10); do
        for cpu in 1 2; do
            echo 0 >/sys/devices/system/cpu/cpu$cpu/online
            for pair in 1 2 3 4; do for governor in ondemand linefill; do
                echo $governor >{CPUFREQ}/policy0/scaling_governor
            done; done
            echo 1 >/sys/devices/system/cpu/cpu$cpu/online
            for governor in ondemand linefill; do
                echo $governor >{CPUFREQ}/policy2/scaling_governor
            done
        done; done""")
    board.rest(0)
    board.work(2, MEMORY)
    board.settles(FITS_MEMORY, "budget")
