"""Several queues, on the null driver."""

from support.pairs import check_pair, each_pair

TWO_FAMILIES = {
    "semaphore": (
        "certain RAW",
        "buffer A concurrent=1; dispatch write A; submit signal=S; queue transfer; copy A B; "
        "submit [wait=S]",
    ),
    "fence": (
        "certain WAR",
        "buffer A concurrent=1; dispatch copy A B; submit fence=F; "
        "[wait fence F;] queue transfer; fill A",
    ),
    "ownership_needs_a_semaphore": (
        "RAW",
        "dispatch write A; barrier compute/shader_write none A from_family=0 to_family=1; "
        "submit signal=S; queue transfer; "
        "barrier none transfer/transfer_read A from_family=0 to_family=1; copy A B; "
        "submit [wait=S]",
    ),
    "image_changes_layout_once": (
        "RAW",
        "image I prepared=0; barrier none compute/shader_write I from=undefined; "
        "dispatch write_image I; "
        "barrier compute/shader_write none I from_family=0 to_family=1 to=read_only; "
        "submit signal=S; queue transfer; "
        "barrier none all/memory_read I from_family=0 to_family=1 to=read_only; fill A; "
        "[barrier;] copy A B; submit wait=S",
    ),
}

ONE_FAMILY = {
    "barrier_stays_on_its_queue": (
        "certain RAW",
        "dispatch write A; barrier; submit; [queue 1;|] dispatch copy A B",
    ),
    "idle_of_another_queue": (
        "certain RAW",
        "dispatch write A; submit; queue [1|0]; wait queue; queue 1; dispatch copy A B",
    ),
    "device_idle": (
        "certain RAW",
        "dispatch write A; submit; [wait device;] queue 1; dispatch copy A B",
    ),
    "wait_before_signal": (
        "certain WAR",
        "queue 1; dispatch copy A B; submit wait=T:1; queue 0; "
        "[submit signal=T:1;|] dispatch write A; submit [signal=T:1]",
    ),
    "through_a_third_queue": (
        "certain RAW",
        "dispatch write A; submit signal=S; queue 1; submit [wait=S] signal=R; queue 2; "
        "dispatch copy A B; submit wait=R",
    ),
    "through_a_third_queue_in_reverse": (
        "certain WAR",
        "queue 2; dispatch copy A B; submit wait=U:1; queue 1; submit wait=T:1 signal=U:1; "
        "queue 0; [submit signal=T:1;|] dispatch write A; submit [signal=T:1]",
    ),
    "through_the_host": (
        "certain RAW",
        "dispatch write A; submit fence=F; queue 1; dispatch copy A B; submit wait=T:1; "
        "[wait fence F;] host_signal T:1",
    ),
}


@each_pair(TWO_FAMILIES)
def test_two_families(lab, expected, pair):
    check_pair(lab, expected, pair, driver="null")


@each_pair(ONE_FAMILY)
def test_one_family(lab, expected, pair):
    """The null driver hands out more queues and features than it lists, so nothing validates."""
    check_pair(lab, expected, f"device queues=3; {pair}", driver="null", validation=None)
