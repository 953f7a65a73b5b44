fuzz_target(report LIBRARIES vkdeps_cli)
